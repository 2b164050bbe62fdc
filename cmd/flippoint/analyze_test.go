package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline/analyze"
	"github.com/flippoint/flippoint/internal/offline/compare"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/airline"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func address(t *testing.T, model *scripted.Model) string {
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func serve(t *testing.T, model *scripted.Model) string { return "--endpoint=" + address(t, model) }

// deskModel is torn over the refund, and agrees with production elsewhere.
func deskModel() *scripted.Model {
	return &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
		switch {
		case r.Contains("Paid 100") && r.Choice < 2:
			return scripted.Call("refund", `{"amount":80}`)
		case r.Contains("Paid 100"):
			return scripted.Call("refund", `{"amount":100}`)
		case r.Contains("Refund order"):
			return scripted.Call("find_order", `{"id":"A1"}`)
		}
		return scripted.Reply("4")
	}}
}

// airlineModel repeats production, but for the first sample of the steps that flips picks.
func airlineModel(data *airline.Data, flips func(airline.Step, scripted.Request) bool) *scripted.Model {
	return &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
		step, _ := data.Replayed([]byte(r.Body))
		switch {
		case r.Choice == 0 && flips(step, r):
			return scripted.Call("something_else", "{}")
		case len(step.Answer.ToolCalls) > 0:
			call := step.Answer.ToolCalls[0].Function
			return scripted.Call(call.Name, call.Arguments)
		}
		return scripted.Reply(step.Answer.Content)
	}}
}

func never(airline.Step, scripted.Request) bool { return false }

func TestScorecard(t *testing.T) {
	model := deskModel()
	url := serve(t, model)
	report := decoded[analyze.Report](t, succeed(t, "", "analyze", desk, url, "--json"))
	assert.Equal(t, model.Usage().Tokens(), report.Tokens)
	step := report.Runs[0].Steps[1]
	assert.Equal(t, []any{"2222222222222222", 0.4, true}, []any{step.SpanID, *step.FlipProbability, step.FlipPoint})

	// The token count follows the bytes of a request, which are not this package's to fix.
	golden(t, "analyze.txt", strings.Replace(withoutFixes(succeed(t, "", "analyze", desk, url)), console.Count(report.Tokens, "token"), "N tokens", 1))
	assert.NotContains(t, succeed(t, "", "analyze", desk, url, "--no-values"), "=80")
}

func TestHTML(t *testing.T) {
	model := deskModel()
	url, path := serve(t, model), filepath.Join(t.TempDir(), "report.html")
	assert.Equal(t, 2, flippoint(t.Context(), "", "analyze", desk, url, "--html", filepath.Join(path, "x")).code)
	assert.Zero(t, model.Calls(), "a bad path costs no tokens")

	succeed(t, "", "analyze", desk, url, "--html", path, "--trace-url=https://traces.example/{trace_id}")
	html, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `amount.*80`, string(html))
	assert.Contains(t, string(html), "flippoint step FILE --span 2222222222222222 ")
	assert.Contains(t, string(html), "https://traces.example/"+strings.Repeat("1", 32))
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	var mu sync.Mutex
	var key string
	model := deskModel()
	model.Intercept = func(_ http.ResponseWriter, r scripted.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		key = r.HTTP.Header.Get("Authorization") + r.HTTP.Header.Get("X-Api-Key")
		return false
	}
	url, other := address(t, model), serve(t, model)
	t.Setenv("FLIPPOINT_API_KEY", "")
	t.Setenv("OPENAI_API_KEY", "openai")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic")
	t.Setenv("TEAM_KEY", "12345")
	t.Setenv("K", "3")
	block := fmt.Sprintf(`{samples: "${env:K}", endpoints: [{models: ["gpt-*"], endpoint: %q, api_key: "${env:TEAM_KEY}"}]}`, url)
	whole := written(t, "collector.yaml", "exporters: {otlp: {token: '${vault:x}'}}\nprocessors:\n  consistency/prod: "+block)
	for _, c := range []struct {
		key     string
		samples int
		args    []string
	}{
		{"Bearer openai", 5, []string{other}},
		{"anthropic", 5, []string{other, "--api=anthropic"}},
		{"Bearer 12345", 3, []string{"--config", whole}},
		{"Bearer 12345", 2, []string{"--config", written(t, "block.yaml", block), "--samples=2", "--endpoint", url}},
		{"Bearer openai", 3, []string{"--config", whole, other}},
	} {
		report := decoded[analyze.Report](t, succeed(t, "", append([]string{"analyze", desk, "--json", "--prose=ignore"}, c.args...)...))
		assert.Equal(t, c.samples, report.Runs[0].K, c.args)
		assert.Contains(t, key, c.key, c.args)
	}
}

func TestAnEndpointThatNeverWorkedFailsTheCommand(t *testing.T) {
	spans := export(t, airline.Synthetic(1, 40), 40)
	for status, want := range map[int]genai.Reason{401: genai.EndpointPaused, 404: genai.WrongAPI, 500: genai.ProviderError} {
		model := &scripted.Model{Intercept: func(w http.ResponseWriter, _ scripted.Request) bool {
			w.Header().Set("X-Should-Retry", "false")
			http.Error(w, "secret", status)
			return true
		}}
		got := flippoint(t.Context(), spans, "analyze", "-", serve(t, model), "--json", "--max-in-flight=2")
		assert.Equal(t, 2, got.code)
		assert.Regexp(t, fmt.Sprint("(?s)the endpoint never worked.*answered ", status), got.stderr)
		assert.NotContains(t, got.stderr+got.stdout, "secret")
		report := decoded[analyze.Report](t, got.stdout)
		assert.Equal(t, map[genai.Reason]int{want: report.Steps}, report.Skipped)
		if want != genai.WrongAPI {
			assert.Less(t, model.Calls(), report.Steps/2, "it stops trying")
		}
	}
}

func TestAnInterruptPrintsWhatWasScored(t *testing.T) {
	data := airline.Synthetic(1, 5)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var calls atomic.Int64
	model := airlineModel(data, never)
	model.Intercept = func(_ http.ResponseWriter, r scripted.Request) bool {
		if calls.Add(1) <= 3 {
			return false
		}
		interrupt()
		<-r.HTTP.Context().Done()
		return true
	}
	got := flippoint(ctx, export(t, data, 5), "analyze", "-", serve(t, model), "--json", "--max-in-flight=1")
	assert.Equal(t, 130, got.code)
	report := decoded[analyze.Report](t, got.stdout)
	assert.Len(t, report.Runs, 5)
	assert.Equal(t, map[genai.Reason]int{genai.Shutdown: report.Steps - 3}, report.Skipped)
}

func TestACapFinishesWholeRunsInOrder(t *testing.T) {
	data := airline.Synthetic(1, 30)
	spans := export(t, data, 30)
	for _, ignoreN := range []bool{false, true} {
		model := airlineModel(data, never)
		model.IgnoreN = ignoreN
		url := serve(t, model)
		limit := decoded[analyze.Report](t, succeed(t, spans, "analyze", "-", url, "--json")).Tokens / 2
		before := model.Usage().Tokens()
		report := decoded[analyze.Report](t, succeed(t, spans, "analyze", "-", url, "--json", fmt.Sprint("--max-tokens=", limit)))
		spent := model.Usage().Tokens() - before
		assert.LessOrEqual(t, spent, limit)
		assert.Greater(t, spent, limit*3/4)
		first := slices.IndexFunc(report.Runs, func(run record.Scorecard) bool { return run.Verdict != record.Stable })
		require.Positive(t, first)
		assert.Zero(t, record.RateOf(report.Runs[first:]).Steps)
		assert.Equal(t, []genai.Reason{genai.OverBudget}, slices.Collect(maps.Keys(report.Skipped)))
	}
}

func TestAHuntGivesNoRate(t *testing.T) {
	data := airline.Synthetic(1, 30)
	replies := func(step airline.Step, _ scripted.Request) bool { return len(step.Answer.ToolCalls) == 0 }
	hunted := succeed(t, export(t, data, 30), "analyze", "-", serve(t, airlineModel(data, replies)), "--json", "--hunt")
	report := decoded[analyze.Report](t, hunted)
	assert.Nil(t, report.FlipPointRate)
	assert.Positive(t, report.FlipPoints)
	assert.EqualValues(t, int64(report.Steps)-report.FlipPoints, report.Skipped[genai.Cleared])
	assert.Contains(t, flippoint(t.Context(), hunted, "compare", "-", written(t, "b.json", hunted)).stderr, "without --hunt")
}

func TestAPromptChangeIsGated(t *testing.T) {
	data := airline.Synthetic(1, 20)
	url := serve(t, airlineModel(data, func(step airline.Step, r scripted.Request) bool {
		return step.Index%7 == 0 || (step.Index%3 == 0 && r.Contains("Be bold.\nNever ask."))
	}))
	analyze := func(runs int, args ...string) string {
		return written(t, "result.json", succeed(t, export(t, data, runs), append([]string{"analyze", "-", url, "--json"}, args...)...))
	}
	rule := "--system-append=" + written(t, "rule.txt", "\ufeffBe bold.\r\nNever ask.\r\n")
	before, after, brief := analyze(20), analyze(20, rule), analyze(2, rule)
	for _, c := range []struct {
		code    int
		verdict string
		args    []string
	}{
		{1, compare.Worse, []string{before, after}},
		{0, compare.Better, []string{after, before}},
		{0, compare.NoChange, []string{before, before, "--strict"}},
		{0, compare.TooLittle, []string{before, brief}},
		{1, compare.TooLittle, []string{before, brief, "--strict"}},
	} {
		got := flippoint(t.Context(), "", append([]string{"compare", "--json"}, c.args...)...)
		assert.Equal(t, []any{c.code, c.verdict}, []any{got.code, decoded[compare.Report](t, got.stdout).Verdict})
	}
	assert.Contains(t, flippoint(t.Context(), "", "compare", before, analyze(1, "--samples=6")).stderr, "different settings")
}

func TestGuidelines(t *testing.T) {
	const advice = "When an order had shipping costs, refund the full price."
	model := deskModel()
	torn := model.Answer
	var asked atomic.Int64
	model.Answer = func(r scripted.Request) genai.Answer {
		switch {
		case r.Contains("Unwanted action"):
			return scripted.Reply(advice)
		case r.Contains(advice):
			r.Choice = 2
		case r.Contains("Paid 100"):
			r.Choice = int(asked.Add(1) % 5)
		}
		return torn(r)
	}
	url := serve(t, model)
	report := decoded[struct{ Guidelines []map[string]any }](t, succeed(t, "", "analyze", desk, url, "--guidelines", "--json"))
	require.Len(t, report.Guidelines, 2)
	got := report.Guidelines[0]
	assert.Equal(t, "rejected", report.Guidelines[1]["status"], "the same text does not steer to the other side")
	assert.Equal(t, []any{advice, "undecided", strings.Repeat("1", 32)}, []any{got["content"], got["status"], got["trace_id"]})
	assert.Contains(t, succeed(t, "", "analyze", desk, url, "--guidelines"), "Guideline for clerk, undecided\n  "+advice)
}

func TestWidenedSamplingIsSaid(t *testing.T) {
	raw, err := os.ReadFile(desk)
	require.NoError(t, err)
	spans := regexp.MustCompile(`("gen_ai.request.temperature": )[\d.]+`).ReplaceAllString(string(raw), "${1}0")
	url := serve(t, deskModel())
	assert.Regexp(t, `(?s)Sampling was widened on 2 of \d scored steps, where it found 1 flip point\..*--recorded-sampling`, succeed(t, spans, "analyze", "-", url))
	widened, recorded := succeed(t, spans, "analyze", "-", url, "--json"), succeed(t, spans, "analyze", "-", url, "--json", "--recorded-sampling")
	with, without := decoded[analyze.Report](t, widened), decoded[analyze.Report](t, recorded)
	assert.Equal(t, []any{2, 1, 0, ""}, []any{with.Widened, with.WidenedFlips, without.Widened, without.Note})
	assert.Contains(t, with.Note, "nearly tied")
	assert.Zero(t, *without.Runs[0].Steps[0].Temperature)

	got := flippoint(t.Context(), "", "compare", written(t, "a.json", widened), written(t, "b.json", recorded))
	assert.Equal(t, 2, got.code)
	assert.Contains(t, got.stderr, "for both or neither")
}

func TestAFailedJudgeIsSaid(t *testing.T) {
	var answers atomic.Int64
	url := serve(t, &scripted.Model{Answer: func(scripted.Request) genai.Answer {
		return scripted.Reply(fmt.Sprintf("That makes %d in all.", answers.Add(1)))
	}})
	report := decoded[analyze.Report](t, succeed(t, "", "analyze", desk, url, "--json"))
	assert.Equal(t, 2, report.Unjudged, "the steps at which production replied")
	assert.EqualValues(t, 4, report.Scored)
	assert.False(t, report.Runs[0].Steps[0].Drifted, "unjudged replies are not known to agree")
	assert.Contains(t, succeed(t, "", "analyze", desk, url), "The judge failed on the prose of 2 steps.")
}
