package store

import (
	"context"
	"database/sql"
	"embed" // for the migrations
	"errors"
	"fmt"
	"io/fs"
	"time"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations[n] names the file that takes the schema from version n to n+1. One that was released never changes.
var migrations, _ = fs.Glob(migrationFiles, "migrations/*.sql") // fails only on a bad pattern

// ErrNewerSchema is wrapped by the error for a store that a later release has migrated.
var ErrNewerSchema = errors.New("upgrade flippoint to use it")

func (s *Store) migrate(ctx context.Context) error {
	if err := s.database.prepare(ctx, s.db, s.create); err != nil {
		return err
	}
	// A reader needs neither the lock nor the right to write, unless there is work to do.
	var version int
	err := s.transact(ctx, &sql.TxOptions{ReadOnly: true}, func(t *tx) (err error) {
		version, err = s.versionOrZero(t)
		return err
	})
	switch {
	case err != nil || version == len(migrations):
		return err
	case version == 0 && !s.create:
		return errors.New("holds no flippoint store")
	case version > 0:
		// A large store takes longer than the request that happens to come first. Cut short, it would never open.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Hour)
		defer cancel()
	}
	return s.exclusively(ctx, func(t *tx) error {
		// Another replica may have won the lock.
		found, err := s.versionOrZero(t)
		if err != nil {
			return err
		}
		for version := found; version < len(migrations); version++ {
			statements, _ := migrationFiles.ReadFile(migrations[version]) // embedded
			if err := t.exec(s.database.spell(string(statements))); err != nil {
				return fmt.Errorf("migrate to schema version %d: %w", version+1, err)
			}
		}
		if found > 0 && found < 4 {
			if err := t.recount(); err != nil {
				return fmt.Errorf("migrate from schema version %d: %w", found, err)
			}
		}
		return t.exec(`UPDATE flippoint_schema SET version = $1`, len(migrations))
	})
}

func (s *Store) versionOrZero(t *tx) (int, error) {
	var tables int
	if err := t.row(s.database.hasTableQuery(), "flippoint_schema").Scan(&tables); err != nil || tables == 0 {
		return 0, err
	}
	return t.schemaVersion()
}

func (t *tx) schemaVersion() (version int, err error) {
	if err := t.row(`SELECT version FROM flippoint_schema`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("the store has schema version %d, and this release knows %d: %w", version, len(migrations), ErrNewerSchema)
	}
	return version, nil
}
