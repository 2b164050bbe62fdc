package engine_test

import (
	"math"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// hunt returns the last step's result, and the samples that each of its calls asked for.
// A run before it shows what the server is.
func hunt(t *testing.T, model *scripted.Model, prompt string) (step record.Step, asked []int64) {
	model.Intercept = func(_ http.ResponseWriter, req scripted.Request) bool {
		if req.Contains(prompt) {
			asked = append(asked, max(1, req.Get("n").Int()))
		}
		return false
	}
	e := newEngine(t, model, 0, engine.Hooks{})
	card := e.AnalyzeAll(t.Context(), []engine.Plan{
		e.PlanHunt(e.Plan(runOf(stepOf("first", refund)))), e.PlanHunt(e.Plan(runOf(stepOf(prompt, refund)))),
	})[1].Scorecard
	assert.True(t, card.Hunted)
	assert.False(t, card.SpeaksForItsRun())
	return card.Steps[0], asked
}

func TestAHuntDrawsTheOtherSamplesOnlyAfterADissent(t *testing.T) {
	step, asked := hunt(t, tornModel(), "sure")
	assert.Equal(t, genai.Cleared, step.SkipReason)
	assert.Equal(t, []int64{2}, asked)

	step, asked = hunt(t, tornModel(), "torn")
	assert.True(t, step.FlipPoint)
	assert.Equal(t, []int64{2, 3}, asked)
}

func TestAHuntGoesByTheChanceOfOneAnswer(t *testing.T) {
	token := func(chance float64) []float64 {
		return []float64{math.Log(chance), math.Log(chance), math.Log(1 - chance)}
	}
	for name, c := range map[string]struct {
		prompt   string
		logprobs [][]float64
		reason   genai.Reason
		asked    []int64
	}{
		"too likely to be a flip point": {"sure", [][]float64{token(0.9), token(0.9)}, genai.Cleared, []int64{1}},
		"in doubt, though it agrees":    {"sure", [][]float64{token(0.9), token(0.85)}, "", []int64{1, 4}},
		"a sure dissent":                {"torn", [][]float64{token(0.99)}, "", []int64{1, 4}},
		"too long to tell":              {"sure", [][]float64{token(0.1), token(0.2), token(0.3)}, genai.Cleared, []int64{1, 1}},
		"not given":                     {"sure", nil, genai.Cleared, []int64{1, 1}},
	} {
		model := tornModel()
		model.Logprobs = func(scripted.Request, genai.Answer) [][]float64 { return c.logprobs }
		step, asked := hunt(t, model, c.prompt)
		assert.Equal(t, c.reason, step.SkipReason, name)
		assert.Equal(t, c.asked, asked, name)
	}
}

func TestTheFairSampleNeverAsksForLogProbabilities(t *testing.T) {
	model := tornModel()
	model.Logprobs = func(scripted.Request, genai.Answer) [][]float64 {
		t.Error("they were asked for")
		return nil
	}
	newEngine(t, model, 0, engine.Hooks{}).Analyze(t.Context(), runOf(stepOf("sure", refund), stepOf("sure", refund)))
	assert.Equal(t, 10, model.Samples())
}
