package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
	"github.com/flippoint/flippoint/internal/store/storetest"
)

// The figures are worked out by hand from the small batch, which is delivered twice.
func TestQueries(t *testing.T) {
	opens := map[string]func(*testing.T) *store.Store{"memory": func(t *testing.T) *store.Store { return storetest.InMemory(t, record.Batch{}) }}
	for name, dsn := range storetest.Databases {
		opens[name] = func(t *testing.T) *store.Store { return storetest.New(t, dsn(t)) }
	}
	for name, open := range opens {
		t.Run(name, func(t *testing.T) {
			source := open(t)
			t.Run("empty", func(t *testing.T) { testEmpty(t, source) })
			storetest.Write(t, source, small())
			storetest.Write(t, source, small())
			for name, test := range map[string]func(*testing.T, *store.Store){
				"extent": testExtent, "totals": testTotals, "series": testSeries, "runs": testRuns,
				"guidelines": testGuidelines, "tasks": testTasks,
			} {
				t.Run(name, func(t *testing.T) { test(t, source) })
			}
		})
	}
}

var (
	always  = store.Window{From: at(-24 * time.Hour), To: at(72 * time.Hour)}
	billing = store.Origin{Service: "shop", Agent: "billing", Version: "1", Model: "m", K: 5}
	newer   = store.Origin{Service: "shop", Agent: "billing", Version: "2", Model: "m2", K: 5}
	search  = store.Origin{Service: "site", Agent: "search", K: 5}
)

func at(d time.Duration) time.Time { return time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(d) }

// sums is that of steps in the cluster of a card of small: s is a stable one, and f a flip point.
func sums(id, steps string) store.Sums {
	cards := small().Scorecards
	card := cards[slices.IndexFunc(cards, func(c record.Scorecard) bool { return c.ID == id })]
	card.Steps = nil
	for _, letter := range steps {
		card.Steps = append(card.Steps, storetest.ScoredStep(billing, "any", map[rune]string{'f': "other_tool"}[letter]))
	}
	return store.Cells(&card)[store.Key{Origin: billing, Facet: store.All}]
}

func testEmpty(t *testing.T, source *store.Store) {
	first, last, err := source.Extent(t.Context())
	require.NoError(t, err)
	assert.True(t, first.IsZero() && last.IsZero())
	all := store.Selection{Window: always, Facet: store.All}
	none := func(got any, err error) {
		t.Helper()
		require.NoError(t, err)
		assert.Empty(t, got)
	}
	none(source.TotalsAt(t.Context(), store.CellQuery{Selection: all, Grain: time.Hour}))
	none(source.Series(t.Context(), store.CellQuery{Selection: all, Grain: time.Hour}))
	none(source.Runs(t.Context(), store.RunQuery{Selection: all, Limit: 5}))
	none(source.Scorecards(t.Context(), storetest.TraceID("a")))
	none(source.Conversation(t.Context(), "chat", 5))
	none(source.Guidelines(t.Context(), store.Scope{}))
	none(source.Tasks(t.Context(), store.Scope{}, always))
}

func testExtent(t *testing.T, source *store.Store) {
	first, last, err := source.Extent(t.Context())
	require.NoError(t, err)
	assert.WithinDuration(t, at(0), first, 0)
	assert.WithinDuration(t, at(30*time.Hour), last, 0, "the last graded trial")
}

func testTotals(t *testing.T, source *store.Store) {
	cell := func(o store.Origin, f store.Facet, value string, s store.Sums) store.Cell {
		return store.Cell{Key: store.Key{Origin: o, Facet: f, Value: value}, Sums: s}
	}
	runA, runC := sums("a", "sffs"), sums("c", "sf")
	runA.Skipped, runA.Drifted, runC.Reworded = 1, 1, 1
	ofBilling, refunds, replies := sums("b", "s"), sums("a", "ff"), sums("c", "f")
	refunds.Add(sums("b", "s"))
	ofBilling.Add(runA)
	refunds.Drifted, replies.Reworded = 1, 1
	for name, c := range map[string]struct {
		of   store.Selection
		want []store.Cell
	}{
		"all": {store.Selection{Facet: store.All}, []store.Cell{
			cell(billing, store.All, "", ofBilling), cell(newer, store.All, "", runC), cell(search, store.All, "", sums("b", "f")),
		}},
		"version": {store.Selection{Facet: store.ByAction, Scope: store.Scope{Version: "2"}}, []store.Cell{
			cell(newer, store.ByAction, "(reply)", replies), cell(newer, store.ByAction, "refund", sums("c", "s")),
		}},
		"value":     {store.Selection{Facet: store.ByAction, Value: "refund", Scope: store.Scope{Model: "m"}}, []store.Cell{cell(billing, store.ByAction, "refund", refunds)}},
		"skips":     {store.Selection{Facet: store.BySkip}, []store.Cell{cell(billing, store.BySkip, "truncated", store.Sums{Skipped: 1})}},
		"guideline": {store.Selection{Facet: store.ByGuideline}, []store.Cell{cell(newer, store.ByGuideline, "g1", runC)}},
		"nobody":    {store.Selection{Facet: store.All, Scope: store.Scope{Service: "site", Agent: "billing"}}, nil},
		"no globs":  {store.Selection{Facet: store.All, Scope: store.Scope{Agent: "%"}}, nil},
	} {
		c.of.Window = always
		for _, grain := range store.Grains {
			got, err := source.TotalsAt(t.Context(), store.CellQuery{Selection: c.of, Grain: grain})
			require.NoError(t, err)
			assert.ElementsMatch(t, c.want, got, "%s at %s", name, grain)
		}
	}
	for window, steps := range map[store.Window]int64{
		{From: at(0), To: at(5 * time.Minute)}:                          3,
		{From: at(5 * time.Minute), To: at(25 * time.Hour)}:             3,
		{From: at(-time.Minute), To: at(25*time.Hour + 10*time.Minute)}: 8,
	} {
		cells, err := source.Totals(t.Context(), store.Selection{Facet: store.All, Window: window})
		require.NoError(t, err)
		assert.Equal(t, steps, store.Sum(cells).Steps, window)
	}

	// A trace has two parts, an hour apart. A conversation spans two days, two agents and two versions.
	var want stats.Rate
	want.Add(4, 2)
	want.Add(4, 2)
	cells, err := source.Totals(t.Context(), store.Selection{Facet: store.All, Window: store.Window{From: at(0), To: at(26 * time.Hour)}})
	require.NoError(t, err)
	assert.Equal(t, want, store.Sum(cells).Clusters.Rate())
}

func testSeries(t *testing.T, source *store.Store) {
	for grain, want := range map[time.Duration][][2]int64{ // minute and steps
		5 * time.Minute: {{0, 3}, {5, 2}, {65, 1}, {1500, 2}},
		time.Hour:       {{0, 5}, {60, 1}, {1500, 2}},
		24 * time.Hour:  {{0, 6}, {1440, 2}},
	} {
		cells, err := source.Series(t.Context(), store.CellQuery{Selection: store.Selection{Window: always, Facet: store.All}, Grain: grain})
		require.NoError(t, err)
		var got [][2]int64
		for _, c := range cells {
			assert.Zero(t, c.Key)
			got = append(got, [2]int64{int64(c.Time.Sub(at(0)) / time.Minute), c.Steps})
		}
		assert.Equal(t, want, got, grain)
	}
}

func testRuns(t *testing.T, source *store.Store) {
	ids := func(cards []record.Scorecard, err error) (ids string) {
		t.Helper()
		require.NoError(t, err)
		for _, card := range cards {
			ids += card.ID
		}
		return ids
	}
	for want, of := range map[string]store.Selection{
		"cdab": {Window: always, Facet: store.All},
		"cdba": {Window: always, Facet: store.ByAction},
		"da":   {Window: always, Facet: store.ByAction, Value: "refund"},
		"b":    {Window: always, Facet: store.ByAction, Scope: store.Scope{Agent: "search"}},
		"a":    {Window: always, Facet: store.BySkip, Value: "truncated"},
		"c":    {Window: always, Facet: store.All, Scope: store.Scope{Service: "shop", Version: "2", Model: "m2"}},
		"ab":   {Window: store.Window{From: at(5 * time.Minute), To: at(2 * time.Hour)}, Facet: store.All},
	} {
		assert.Equal(t, want, ids(source.Runs(t.Context(), store.RunQuery{Selection: of, Limit: 10})))
	}
	paged := store.RunQuery{Selection: store.Selection{Window: always, Facet: store.All}, Offset: 1, Limit: 3}
	assert.Equal(t, "dab", ids(source.Runs(t.Context(), paged)), "b has two marks and a has a late part, but each takes one place")
	assert.Equal(t, "ae", ids(source.Scorecards(t.Context(), storetest.TraceID("a"))))
	assert.Equal(t, "cb", ids(source.Conversation(t.Context(), "chat", 10)))
	assert.Equal(t, "c", ids(source.Conversation(t.Context(), "chat", 1)))

	assert.Equal(t, "b", ids(source.RunsWithPrefix(t.Context(), storetest.TraceID("b")[:8], 10)))
	facts, cut, err := source.RunFacts(t.Context(), store.Scope{}, always, 99)
	require.NoError(t, err)
	want := record.FiguresOf(record.RunFacts(append(small().Scorecards[1:4], record.Join(small().Scorecards[0], small().Scorecards[4])), small().Trials))
	assert.Equal(t, []any{want, false}, []any{record.FiguresOf(facts), cut})

	whole, err := source.Scorecards(t.Context(), storetest.TraceID("b"))
	require.NoError(t, err)
	assert.Equal(t, small().Scorecards[1:2], whole)
}

func testGuidelines(t *testing.T, source *store.Store) {
	all, err := source.Guidelines(t.Context(), store.Scope{})
	require.NoError(t, err)
	assert.Len(t, all, 2)
	got, err := source.Guidelines(t.Context(), store.Scope{Service: "shop", Agent: "billing", Version: "other", Model: "other"})
	require.NoError(t, err)
	require.Len(t, got, 1)
	assert.Equal(t, record.MergeGuidelines(small().Guidelines), all, "the store merges by the rule that analyze uses")
	want := small().Guidelines[0]
	assert.Equal(t, []any{want.ID, want.Content, record.Validated, want.Metadata.Validation, 2},
		[]any{got[0].ID, got[0].Current().Content, got[0].Status(), got[0].Current().Metadata.Validation, got[0].Seen})
}

func testTasks(t *testing.T, source *store.Store) {
	first := record.Task{Service: "shop", Agent: "billing", Class: "refunds", Task: stats.Task{ID: "t1", Trials: 2, Successes: 1, Tokens: 200}}
	second := record.Task{Service: "shop", Agent: "billing", Task: stats.Task{ID: "t2", Trials: 1, Successes: 1, Tokens: 100}}
	ungraded := record.Task{Service: "shop", Agent: "billing", Task: stats.Task{ID: "t3"}}
	check := func(scope store.Scope, window store.Window, want ...record.Task) {
		t.Helper()
		got, err := source.Tasks(t.Context(), scope, window)
		require.NoError(t, err)
		assert.ElementsMatch(t, slices.Clone(want), got)
	}
	check(store.Scope{}, always, first, second, ungraded)
	check(store.Scope{Model: "other"}, always)
	check(store.Scope{Version: "2"}, always, second, ungraded)
	check(store.Scope{Agent: "search"}, always)
	check(store.Scope{}, store.Window{From: at(0), To: at(3 * time.Hour)}, first)
	check(store.Scope{}, store.Window{From: at(39 * time.Hour), To: at(42 * time.Hour)}, ungraded,
		record.Task{Service: "shop", Agent: "billing", Task: stats.Task{ID: "t2"}})
}

// small has a run with two agents (b), a hunted one (d), a late part of a (e), and repeats.
func small() record.Batch {
	a := storetest.ScorecardOf("a", at(0), storetest.ScoredStep(billing, "lookup", ""), storetest.ScoredStep(billing, "refund", "other_argument"),
		storetest.ScoredStep(billing, "refund", "other_tool"), storetest.SkippedStep(billing, genai.Truncated))
	a.Steps[2].Drifted = true
	b := storetest.ScorecardOf("b", at(5*time.Minute), storetest.ScoredStep(billing, "refund", ""), storetest.ScoredStep(search, "find", "other_argument"))
	c := storetest.ScorecardOf("c", at(25*time.Hour), storetest.ScoredStep(newer, "refund", ""), storetest.ScoredStep(newer, "", "other_meaning"))
	b.ConversationID, c.ConversationID, c.Steps[1].GuidelineIDs = "chat", "chat", []string{"g1"}
	d := storetest.ScorecardOf("d", at(2*time.Hour), storetest.ScoredStep(billing, "refund", "other_tool"), storetest.SkippedStep(billing, genai.Cleared))
	d.Hunted = true
	e := storetest.ScorecardOf("e", at(66*time.Minute), storetest.ScoredStep(billing, "lookup", ""))
	e.TraceID, e.Late = a.TraceID, true

	guideline := func(id string, status record.Status, card *record.Scorecard) record.Guideline {
		step := card.Steps[1]
		return record.Guideline{ID: id, Type: "guideline", Content: "Text of " + id, Metadata: record.Metadata{
			Support: 1, TraceID: card.TraceID, SpanID: step.SpanID, Status: status, Service: step.Service, Agent: step.Agent, SeenAt: step.Start,
			Validation: record.Validation{Target: "refund(amount)", Rival: "reply", With: record.Arm{Samples: 20}, Without: record.Arm{Samples: 8, Misses: 4}},
		}}
	}
	g1 := guideline("g1", record.Validated, &a)

	trial := func(trace, task, class string, o store.Origin, when time.Duration, success *bool) record.Trial {
		return record.Trial{
			ID: record.ID(trace, task), TraceID: storetest.TraceID(trace), Service: o.Service, ServiceVersion: o.Version, Agent: o.Agent,
			Time: at(when), TaskID: task, TaskClass: class, Success: success, Tokens: 100,
		}
	}
	passed := trial("a", "t1", "refunds", billing, time.Hour, new(true))
	return record.Batch{
		Scorecards: []record.Scorecard{a, b, c, d, e, a},
		Guidelines: []record.Guideline{g1, guideline("g1", record.Validated, &c), g1, guideline("g2", record.Rejected, &b)},
		Trials: []record.Trial{
			passed, passed,
			trial("b", "", "", store.Origin{Service: "grader"}, 9*time.Hour, new(false)),
			trial("b", "t1", "refunds", billing, 2*time.Hour, nil),
			trial("c", "t2", "", newer, 30*time.Hour, new(true)),
			trial("ungraded", "t2", "", newer, 40*time.Hour, nil),
			trial("never graded", "t3", "", newer, 41*time.Hour, nil),
		},
	}
}
