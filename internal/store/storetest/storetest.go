// Package storetest gives tests an empty database of each kind, and records to put in it.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

// Databases gives, by name, the functions that make a new DSN.
var Databases = map[string]func(testing.TB) string{"sqlite": SQLite, "postgres": Postgres}

// Each runs a test on each kind of database.
func Each(t *testing.T, test func(t *testing.T, dsn string)) {
	for name, dsn := range Databases {
		t.Run(name, func(t *testing.T) { test(t, dsn(t)) })
	}
}

// SQLite names a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "flippoint.db") }

// Postgres makes a schema on the server in FLIPPOINT_TEST_POSTGRES, or skips the test.
func Postgres(t testing.TB) string {
	server := os.Getenv("FLIPPOINT_TEST_POSTGRES")
	if server == "" {
		t.Skip("FLIPPOINT_TEST_POSTGRES is not set")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	db := SQL(t, server)
	_, err := db.ExecContext(t.Context(), "CREATE SCHEMA "+schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := db.ExecContext(context.Background(), "DROP SCHEMA "+schema+" CASCADE")
		require.NoError(t, err)
	})
	dsn, err := url.Parse(server)
	require.NoError(t, err)
	options := dsn.Query()
	options.Set("search_path", schema)
	dsn.RawQuery = options.Encode()
	return dsn.String()
}

// SQL connects to a database behind the store's back.
func SQL(t testing.TB, dsn string) *sql.DB {
	driver := "sqlite"
	if strings.Contains(dsn, "://") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// New returns a store that closes with the test.
func New(t testing.TB, dsn string) *store.Store {
	s, err := store.New(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// InMemory returns a store that holds a batch, and closes with the test.
func InMemory(t testing.TB, batch record.Batch) *store.Store {
	s, err := store.InMemory()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	Write(t, s, batch)
	return s
}

// Write stores a batch, all of which must be accepted.
func Write(t testing.TB, s *store.Store, batch record.Batch) {
	t.Helper()
	refused, err := s.Write(t.Context(), batch)
	require.NoError(t, err)
	require.Empty(t, refused)
}

// Approve stores guidelines and approves them.
func Approve(t testing.TB, s *store.Store, guidelines ...record.Guideline) {
	t.Helper()
	Write(t, s, record.Batch{Guidelines: guidelines})
	for _, g := range guidelines {
		_, err := s.Approve(t.Context(), store.Request{ID: g.ID, By: "tester"})
		require.NoError(t, err)
	}
}

// Start is when the records of this package happened.
var Start = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

// TraceID makes a trace id of a name.
func TraceID(name string) string { return record.ID("trace", name) }

// Guideline is a validated guideline of the agent "billing", from the trace of that name.
func Guideline(id, trace, content string) record.Guideline {
	trigger, _, _ := strings.Cut(content, ",")
	return record.Guideline{ID: id, Type: "guideline", Content: content, Metadata: record.Metadata{
		GenerationMethod: "consistency", Category: "strategy", Rationale: "The model was torn.", Trigger: trigger, Support: 1,
		TraceID: TraceID(trace), SpanID: "00000000000000a1", Status: record.Validated, Basis: record.ByOutcomes, Service: "shop", Agent: "billing", Model: "m", SeenAt: Start,
		Validation: record.Validation{
			Target: "lookup(order)", Rival: "refund(amount)", TargetRecorded: true, StableSteps: 3,
			With: record.Arm{Samples: 20}, Without: record.Arm{Samples: 20, Misses: 8},
		},
	}}
}

// Action is the key of a call to a tool.
func Action(tool string) record.ActionKey { return record.NewActionKey("tool "+tool, "") }

// Side is a guideline towards a tool that passed its tests, and has no basis yet.
func Side(id, content string, at record.Situation, tool string) record.Guideline {
	g := Guideline(id, id, content)
	meta := &g.Metadata
	meta.Status, meta.Basis, meta.AfterTool, meta.Situation = record.Undecided, "", at.After, &at
	meta.Validation.Target, meta.Validation.TargetKey, meta.Validation.Passed = tool, Action(tool).Kind(), true
	return g
}

// Visit is a run of the agent "billing" with one step.
func Visit(trace string, visit record.Visit) record.Scorecard {
	card := Scorecard(trace, Start, "s")
	card.Steps[0].Visit = &visit
	return card
}

// Scorecard is a run of the agent "billing". Each letter is a step: s stable, f a flip
// point, x skipped, and a dot for one that is in another part of the run.
func Scorecard(trace string, start time.Time, steps string) record.Scorecard {
	source := genai.Source{Service: "shop", ServiceVersion: "1", Agent: "billing", Model: "m"}
	card := record.Scorecard{TraceID: TraceID(trace), Source: source, K: 5, Verdict: record.Stable, Late: steps[0] == '.', Tokens: 1000}
	for i, letter := range steps {
		step := record.Step{
			SpanID: fmt.Sprintf("%016x", 0xa0+i), Source: source, Start: start.Add(time.Duration(i) * time.Minute),
			Kind: genai.KindTool, Tool: "lookup", Fidelity: genai.Reconstructed, FlipProbability: new(0.0), Instability: new(0.0),
			Groups: []record.Group{{Count: 5, Recorded: true, Action: "lookup(order)"}},
		}
		switch letter {
		case '.':
			continue
		case 'x':
			step = record.Step{SpanID: step.SpanID, Source: source, Start: step.Start, Fidelity: genai.Skipped, SkipReason: genai.OverBudget}
		case 'f':
			step.FlipPoint, step.Class, step.FlipProbability, step.Instability, card.Verdict = true, genai.ClassTool, new(0.4), new(8.0/15), record.Flip
			step.Groups = []record.Group{{Count: 3, Recorded: true, Action: "lookup(order)"}, {Count: 2, Action: "refund(amount)", Class: genai.ClassTool}}
		}
		card.Steps = append(card.Steps, step)
	}
	card.ID, card.Start = record.ID("scorecard", card.TraceID, card.Steps[0].SpanID), card.Steps[0].Start
	return card
}

// Trial is a graded run of the agent "billing".
func Trial(trace, task string, at time.Time, success bool) record.Trial {
	return record.Trial{
		ID: record.ID(trace, task), TraceID: TraceID(trace), Service: "shop", Agent: "billing", Time: at, TaskID: task, Success: &success, Tokens: 100,
	}
}
