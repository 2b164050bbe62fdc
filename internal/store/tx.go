package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/record"
)

// errUnfit is wrapped by the error for a record that no retry would get stored.
var errUnfit = errors.New("unfit to store")

// tx is one transaction. Like sql.Tx, it lives no longer than its context.
type tx struct {
	ctx     context.Context
	sql     *sql.Tx
	now     time.Time
	pending pendingRollups
}

// storable replaces what PostgreSQL refuses in text. A body has its NULs escaped, and so keeps them.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(record.ValidText(text), "\x00", "\uFFFD")
		}
	}
	return args
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.changed(query, args...)
	return err
}

func (t *tx) execEach(query string, rows [][]any) error {
	for _, args := range rows {
		if err := t.exec(query, args...); err != nil {
			return err
		}
	}
	return nil
}

// rowsPerStatement is small, since the SQLite driver's time to bind grows with the square of the arguments.
const rowsPerStatement = 16

// insert sends many rows in a statement, since other writers wait through every round trip.
func (t *tx) insert(table string, rows [][]any, onConflict string) error {
	for some := range slices.Chunk(rows, rowsPerStatement) {
		var args []any
		tuples := make([]string, len(some))
		for i, row := range some {
			places := make([]string, len(row))
			for j, value := range row {
				args = append(args, value)
				places[j] = "$" + strconv.Itoa(len(args))
			}
			tuples[i] = "(" + strings.Join(places, ", ") + ")"
		}
		if err := t.exec("INSERT INTO "+table+" VALUES "+strings.Join(tuples, ", ")+" "+onConflict, args...); err != nil {
			return err
		}
	}
	return nil
}

// changed runs a statement and counts the rows that it changed.
func (t *tx) changed(query string, args ...any) (int64, error) {
	result, err := t.sql.ExecContext(t.ctx, query, storable(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (t *tx) row(query string, args ...any) *sql.Row {
	return t.sql.QueryRowContext(t.ctx, query, storable(args)...)
}

// each scans every row into the same destinations, and calls visit after each.
func (t *tx) each(query string, args, into []any, visit func()) error {
	rows, err := t.sql.QueryContext(t.ctx, query, storable(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// column reads a query of one plain column.
func column[T any](t *tx, query string, args ...any) (values []T, err error) {
	var value T
	err = t.each(query, args, []any{&value}, func() { values = append(values, value) })
	return values, err
}

// documents reads a query of one JSON column.
func documents[T any](t *tx, query string, args ...any) (values []T, err error) {
	var value T
	err = t.each(query, args, []any{fromJSON(&value)}, func() { values = append(values, value) })
	return values, err
}

// document is the first of documents, or nil.
func document[T any](t *tx, query string, args ...any) (*T, error) {
	values, err := documents[T](t, query, args...)
	if len(values) == 0 || err != nil {
		return nil, err
	}
	return &values[0], nil
}

type jsonColumn[T any] struct{ into *T }

func fromJSON[T any](into *T) sql.Scanner { return jsonColumn[T]{into} }

func (c jsonColumn[T]) Scan(src any) error {
	text, _ := src.(string)
	var value T
	if json.Unmarshal([]byte(text), &value) != nil {
		// The decoder's message may quote content.
		return fmt.Errorf("%w: a stored %T is damaged", errUnfit, value)
	}
	*c.into = value
	return nil
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("%w: it holds a number or a time that JSON cannot", errUnfit)
	}
	return string(text), nil
}
