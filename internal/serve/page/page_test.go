package page

import (
	"bytes"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
	"github.com/flippoint/flippoint/internal/store/storetest"
)

var (
	linked = Config{TraceURL: "https://traces.example/trace/{trace_id}?span={span_id}"}
	tags   = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)
	hrefs  = regexp.MustCompile(`href="([?#][^"]*)"`)
)

func handlerOf(t testing.TB, batch record.Batch) http.Handler {
	return Handler(storetest.InMemory(t, batch), linked, func(err error) { t.Error(err) })
}

func get(h http.Handler, query string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	r.URL.RawQuery = query
	h.ServeHTTP(w, r)
	return w
}

// words is what a reader sees.
func words(w *httptest.ResponseRecorder) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(w.Body.String(), " "))), " ")
}

// runOf has a step for each letter: f flips, s is stable, and x is skipped.
func runOf(id string, ago time.Duration, tool, letters string) record.Scorecard {
	card := record.Scorecard{ID: id, TraceID: id, Source: genai.Source{Service: "shop", Agent: "support"}, Start: time.Now().Add(-ago), K: 5}
	for i, letter := range letters {
		step := record.Step{SpanID: id + string(rune('a'+i)), Source: card.Source, Start: card.Start, Tool: tool, FlipPoint: letter == 'f', FlipProbability: new(0.0), Instability: new(0.0)}
		if letter == 'x' {
			step.FlipProbability, step.Instability, step.SkipReason = nil, nil, genai.Truncated
		}
		card.Steps = append(card.Steps, step)
	}
	return card
}

func guidelineOf(id string) record.Guideline {
	return record.Guideline{ID: id, Content: "Look first.", Metadata: record.Metadata{TraceID: "a", SpanID: "aa", Service: "shop", Agent: "support", Status: record.Validated}}
}

func runsOf(n int, ago time.Duration, tool, letters string) (cards []record.Scorecard) {
	for i := range n {
		cards = append(cards, runOf(record.ID(tool, ago.String(), letters, string(rune(i))), ago, tool, letters))
	}
	return cards
}

func TestWhatRoseComesBeforeWhatAlwaysFlips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batch record.Batch
		for _, cards := range [][]record.Scorecard{
			runsOf(100, 48*time.Hour, "search", "ffss"), runsOf(100, 48*time.Hour, "refund", "ssss"),
			runsOf(100, time.Minute, "search", "ffss"), runsOf(50, time.Minute, "refund", "ffsx"),
		} {
			batch.Scorecards = append(batch.Scorecards, cards...)
		}
		text := words(get(handlerOf(t, batch), "agent=support&window=1h"))
		assert.Contains(t, text, "54.5% of steps flip ▲ up from 25.0%")
		assert.Regexp(t, `refund support 100 of 150 ▲ 66.7% was 0% .* search support 200 of 400 50.0% was 50.0%`, text)
		assert.Contains(t, text, "truncated support 50 steps "+genai.Truncated.Fix())
	})
}

func TestHuntedRunsShowButAreInNoRate(t *testing.T) {
	hunted := runOf("hunted", time.Minute, "cancel", "ff")
	hunted.Hunted = true
	h := handlerOf(t, record.Batch{Scorecards: []record.Scorecard{hunted, runOf("fair", time.Minute, "refund", "ssss")}})
	text := words(get(h, ""))
	assert.Contains(t, text, "0 of 4 steps flipped")
	assert.Regexp(t, "Start here .* cancel .* hunted, so in no rate", text)
	assert.Contains(t, words(get(h, "view=runs")), "hunted 2 flips")
}

func TestASubsetSaysThatItIsOne(t *testing.T) {
	const note = "its steps were picked at random"
	subset, whole := runOf("subset", time.Minute, "cancel", "sx"), runOf("whole", time.Minute, "refund", "ss")
	subset.Subset = true
	h := handlerOf(t, record.Batch{Scorecards: []record.Scorecard{subset, whole}})
	assert.Contains(t, words(get(h, "view=runs")), "subset 1 skipped")
	assert.Contains(t, words(get(h, "view=run&id="+subset.TraceID)), note)
	assert.NotContains(t, words(get(h, "view=run&id="+whole.TraceID)), note)
}

func TestSilenceIsNotStable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Contains(t, words(get(handlerOf(t, record.Batch{}), "")), "No run has arrived yet")
		h := handlerOf(t, record.Batch{Scorecards: []record.Scorecard{
			runOf("a", 20*time.Hour, "refund", "ss"), runOf("b", 10*time.Hour, "refund", "ss"), runOf("c", time.Minute, "refund", "xx"),
		}})
		assert.Contains(t, words(get(h, "window=1h")), "The rate is unknown, not zero.")
		assert.Contains(t, words(get(h, "agent=other")), "nothing was measured")
		day := get(h, "")
		assert.Contains(t, words(day), "No step has been scored since")
		assert.Regexp(t, `class="line" d="M[^M"]+M[^M"]+"`, day.Body.String(), "the line breaks where nothing was scored")
	})
}

func TestOldDataShowsByDefault(t *testing.T) {
	atEpoch := runOf("b", 0, "refund", "ss")
	atEpoch.Start = time.Unix(0, 0)
	h := handlerOf(t, record.Batch{Scorecards: []record.Scorecard{runOf("a", 1000*time.Hour, "refund", "fs"), atEpoch}})
	assert.Contains(t, words(get(h, "")), "1 of 4 steps flipped")
}

func TestLateStepsJoinTheirRun(t *testing.T) {
	late := runOf("b", time.Minute, "second", "f")
	late.TraceID, late.Late = "a", true
	h := handlerOf(t, record.Batch{Scorecards: []record.Scorecard{late, runOf("a", time.Hour, "first", "s")}})
	assert.Regexp(t, `1 flip .* 1 first stable .* 2 second flip point \+59m`, words(get(h, "view=run&id=+A")))
}

func TestAMissingHarmTestShowsUntilItIsMade(t *testing.T) {
	untested := guidelineOf("g1")
	untested.Metadata.Agent = ""
	harmless, harmful := untested, untested
	harmless.Metadata.Validation.StableSteps = 2
	harmful.Metadata.Status, harmful.Metadata.Validation = record.Rejected, record.Validation{StableSteps: 1, Harmed: 1}
	for want, sent := range map[string][]record.Guideline{
		"validated harm untested":              {untested},
		"validated · .* Changed 0 of 2 stable": {untested, harmless, untested},
		"rejected · .* Changed 1 of 1 stable":  {untested, harmful, untested},
	} {
		batch := record.Batch{Scorecards: runsOf(1, time.Minute, "a", "f"), Guidelines: sent}
		assert.Regexp(t, want, words(get(handlerOf(t, batch), "view=guidelines")))
	}
}

func TestGuidelineRatesAndPassK(t *testing.T) {
	batch := record.Batch{Scorecards: append(runsOf(30, time.Minute, "a", "ffss"), runsOf(20, time.Minute, "b", "sssss")...)}
	for i := 30; i < 50; i++ {
		batch.Scorecards[i].Steps[1].GuidelineIDs = []string{"g1"}
	}
	for _, id := range []string{"g1", "--dsn"} {
		batch.Guidelines = append(batch.Guidelines, guidelineOf(id))
	}
	// tau-bench's published GPT-4o result, by successes in four trials, and one task with a single trial.
	for successes, tasks := range []int{14, 12, 10, 4, 10} {
		for n := range 4 * tasks {
			batch.Trials = append(batch.Trials, record.Trial{
				TraceID: strconv.Itoa(1000*successes + n), TaskID: count(100*successes + n/4), TaskClass: []string{"hard", "easy"}[successes/4],
				Time: time.Now().Add(-time.Minute), Success: new(n%4 < successes), Tokens: 10,
			})
		}
	}
	batch.Trials = append(batch.Trials, record.Trial{TraceID: "one", TaskID: "one", Time: time.Now().Add(-time.Minute), Success: new(true)})
	h := handlerOf(t, batch)

	text := words(get(h, "view=guidelines"))
	assert.Regexp(t, `Without 50.0% of 120 steps .* With 0% of 100 steps .* Lower with it`, text)
	assert.Contains(t, text, "guidelines approve g1")
	assert.NotContains(t, text, "approve --dsn")
	assert.Empty(t, new(screen).command("approve", "$(id)", ""), "even if a store took such an id")
	text = words(get(h, "view=passk"))
	assert.Contains(t, text, "k = 4 · 50 tasks · 200 trials · 2,000 tokens spent by the agent · 1 task left out")
	assert.Regexp(t, `every run passes 0.200 0.\d+ to 0.\d+ .* one run passes 0.420 .* at least one passes 0.720 .* easy 10 1.000`, text)
	assert.Contains(t, words(get(h, "view=passk&k=2")), "every run passes 0.273")
}

func TestBadAddresses(t *testing.T) {
	h := handlerOf(t, record.Batch{Scorecards: runsOf(1, time.Minute, "a", "f")})
	for query, want := range map[string]string{
		"window=soon": "window must be", "window=99y": "window must be", "from=yesterday": "from must be", "k=0": "k must be",
		"from=2000&to=1000": "before to", "page=1e9": "page must be", "agent=%ff": "agent is not text", "a=%zz": "damaged",
		"view=nope": "no such view", "view=run&id=0": "No run with that id", "view=conversation": "No run with that id",
	} {
		w := get(h, query)
		assert.Equal(t, 4, w.Code/100, query)
		assert.Contains(t, words(w), want)
	}
	assert.Contains(t, words(get(h, "from=2026-03-02T15:00:00+02:00&to=1772460000000")), "Mar 2, 13:00 – 14:00 UTC")
}

func TestAnOutageIsReportedButNotShown(t *testing.T) {
	var heard error
	dsn := storetest.SQLite(t)
	broken := storetest.New(t, dsn)
	storetest.Write(t, broken, storetest.Traffic(1, time.Now(), time.Hour))
	// The first query still works, and the error of the second names the secret.
	_, err := storetest.SQL(t, dsn).ExecContext(t.Context(), `DROP TABLE flippoint_cells; CREATE VIEW flippoint_cells AS SELECT * FROM secret`)
	require.NoError(t, err)
	w := get(Handler(broken, Config{}, func(err error) { heard = err }), "")
	assert.Equal(t, http.StatusServiceUnavailable, w.Code)
	assert.NotContains(t, w.Body.String(), "secret")
	assert.ErrorContains(t, heard, "secret")
}

func TestAPanicInAParallelReadCostsOnlyItsRequest(t *testing.T) {
	s := &screen{} // which has no store
	_, err := s.periods(t.Context(), store.Selection{Window: store.Always}, periods{})
	assert.ErrorContains(t, err, "panicked")
}

func TestEveryLinkOfAFileLeadsSomewhere(t *testing.T) {
	for _, runs := range []int{0, 30, 600} {
		var file bytes.Buffer
		batch := storetest.Traffic(runs, time.Now(), day)
		require.NoError(t, WriteFile(&file, batch, Config{}))
		flipped := int(record.FiguresOf(record.RunFacts(batch.Scorecards, nil)).Flipped.Count)
		ids := map[string]int{}
		for _, id := range regexp.MustCompile(` id="(\w+)"`).FindAllStringSubmatch(file.String(), -1) {
			ids["#"+id[1]]++
		}
		for _, href := range hrefs.FindAllStringSubmatch(file.String(), -1) {
			require.Equal(t, 1, ids[href[1]], href[1])
		}
		t.Logf("%d runs: %d KB", runs, file.Len()>>10)
		assert.Equal(t, runs > maxFileViews, strings.Contains(file.String(), "cannot be opened here"))
		assert.Equal(t, max(flipped, min(runs, maxFileViews)), strings.Count(file.String(), `class="timeline"`))
	}
}

func TestAFileNamesWhatItLeavesOut(t *testing.T) {
	var file bytes.Buffer
	fit, unfit := runOf("a", time.Hour, "refund", "fs"), runOf("b", time.Hour, "refund", "ss")
	require.NoError(t, WriteFile(&file, record.Batch{Scorecards: []record.Scorecard{fit, {}}}, Config{}), "a run with no steps has nothing to show")
	file.Reset()
	unfit.Tokens = -1
	require.ErrorContains(t, WriteFile(&file, record.Batch{Scorecards: []record.Scorecard{fit, unfit}}, Config{}), "of trace b")
	assert.Contains(t, file.String(), "50.0%")
}

func TestTraceURL(t *testing.T) {
	require.NoError(t, linked.Validate())
	assert.Equal(t, "https://traces.example/trace/..%2Fa?span=b%26c", linked.traceLink("../a", "b&c"))
	for _, bad := range []string{"https://traces.example/", "javascript:{trace_id}", "traces.example/{trace_id}"} {
		assert.ErrorContains(t, Config{TraceURL: bad}.Validate(), "trace_url")
	}
}

func marked(action string, paths ...string) (whole, marks string) {
	for _, p := range markArguments(action, paths) {
		if whole += p.Text; p.Marked {
			marks += "<" + p.Text + ">"
		}
	}
	return whole, marks
}

func TestMarkArguments(t *testing.T) {
	for action, want := range map[string]string{
		`pay(amount, amounts, id)`:                 `<amount>`,
		`pay(note="a, amount=1 \")", amount=2)`:    `<amount=2>`,
		`pay(items=[{n: 1, m: 2}, {n: 3}], id=1)`:  `<items=[{n: 1, m: 2}, {n: 3}]>`,
		`look(amount=1) + pay(id=1, amount="cut …`: `<amount="cut …>`,
		`pay(…, amount=2)`:                         `<amount=2>`,
		`reply: "pay(amount)"`:                     ``,
	} {
		_, marks := marked(action, "pay.amount", "pay.items[].n")
		assert.Equal(t, want, marks)
	}
}

func FuzzMarkArguments(f *testing.F) {
	f.Add(`a(b="c\"", d=[1, 2]) + e(f)`, "a.d[]")
	f.Fuzz(func(t *testing.T, action, path string) {
		whole, _ := marked(action, path)
		require.Equal(t, action, whole)
	})
}

func FuzzAddress(f *testing.F) {
	h := Handler(storetest.InMemory(f, storetest.Traffic(20, time.Now(), 3*day)), linked, func(err error) { panic(err) })
	for _, query := range append(storetest.Pages, "from=0&to=2200-01-01T00:00:00Z", "to=0&window=10y", "view=guidelines&page=9", "view=passk&k=10000") {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) { require.Less(t, get(h, query).Code, 500) })
}
