// Package store keeps scorecards, trials and guidelines in SQLite or PostgreSQL, and answers
// the page's queries (queries.go). It is the only package that speaks SQL. It may import record,
// stats and genai, and the processor must never import it.
//
// Writers take turns, across processes too: every change is one transaction under
// one lock. That lets a write read a row, merge in Go and correct the rollups with
// the same SQL on both databases. Row locks would gain little, since all writers
// meet on the current hour's rollups, and they would deadlock there.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// DefaultDSN is the SQLite file that the exporter and the CLI use when given no other.
const DefaultDSN = "flippoint.db"

// ErrNotFound is wrapped by the error for an id that the store does not hold.
var ErrNotFound = errors.New("not in the store")

// Store is safe for concurrent use.
type Store struct {
	db       *sql.DB
	database database
	create   bool
	// turn queues this process's writers, so that they hold no connection while they wait.
	turn     chan struct{}
	migrated atomic.Bool
}

// New returns a Store that connects, and creates its tables, when it is first used.
// So a database that is down fails a call, and not the start.
func New(dsn string) (*Store, error) { return newStore(dsn, true) }

// InMemory returns an empty Store that touches no file, and lasts until it is closed.
func InMemory() (*Store, error) {
	db, err := sqliteMemory{}.open()
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	return &Store{db: db, database: sqliteMemory{}, create: true, turn: make(chan struct{}, 1)}, nil
}

// Open connects to a store that exists already. It creates nothing.
func Open(ctx context.Context, dsn string) (*Store, error) {
	s, err := newStore(dsn, false)
	if err != nil {
		return nil, err
	}
	if err := s.Ready(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newStore(dsn string, create bool) (*Store, error) {
	database, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	db, err := database.open()
	if err != nil {
		return nil, err
	}
	const connections = 8
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(5 * time.Minute)
	return &Store{db: db, database: database, create: create, turn: make(chan struct{}, 1)}, nil
}

// ShellWord names the store in a command that is shown: a SQLite file by its
// absolute path, and PostgreSQL by a variable, which keeps its password unsaid.
func (s *Store) ShellWord() string {
	if file, ok := s.database.(sqliteFile); ok {
		return "'" + strings.ReplaceAll(string(file), "'", `'\''`) + "'"
	}
	return `"${FLIPPOINT_DSN:?}"`
}

// Close ends the connections.
func (s *Store) Close() error { return s.db.Close() }

// Ready reports why the store cannot be used, if it cannot. Every other method begins with it.
func (s *Store) Ready(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("%s: %w", s.database, err)
	}
	s.migrated.Store(true)
	return nil
}

// query runs read on one snapshot.
func query[T any](ctx context.Context, s *Store, read func(*tx) (T, error)) (result T, err error) {
	if err := s.Ready(ctx); err != nil {
		return result, err
	}
	err = s.transact(ctx, &sql.TxOptions{ReadOnly: true, Isolation: s.database.snapshot()}, func(t *tx) error {
		result, err = read(t)
		return err
	})
	return result, err
}

// write runs do as the only writer. It may run do again, if SQLite was busy.
func (s *Store) write(ctx context.Context, do func(*tx) error) error {
	if err := s.Ready(ctx); err != nil {
		return err
	}
	// A connection that hangs must not keep this process's other writers waiting for good.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return s.exclusively(ctx, func(t *tx) error {
		// Another replica may have been upgraded since we started.
		if _, err := t.schemaVersion(); err != nil {
			return err
		}
		if err := do(t); err != nil {
			return err
		}
		return t.flushRollups()
	})
}

func (s *Store) exclusively(ctx context.Context, do func(*tx) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.transact(ctx, nil, func(t *tx) error {
		if err := s.database.lock(t); err != nil {
			return err
		}
		return do(t)
	})
}

func (s *Store) transact(ctx context.Context, options *sql.TxOptions, do func(*tx) error) error {
	return whileBusy(ctx, func() error {
		sqlTx, err := s.db.BeginTx(ctx, options)
		if err != nil {
			return err
		}
		defer func() { _ = sqlTx.Rollback() }() // does nothing after Commit
		if err := do(&tx{ctx: ctx, sql: sqlTx, now: time.Now().UTC(), pending: newPendingRollups()}); err != nil {
			return err
		}
		return sqlTx.Commit()
	})
}

// whileBusy waits for SQLite's lock here, because SQLite's own wait ignores ctx.
func whileBusy(ctx context.Context, try func() error) error {
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if last = try(); last != nil && !isBusy(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	if err != nil && isBusy(last) {
		return fmt.Errorf("another program holds the database's lock: %w", last)
	}
	return last
}
