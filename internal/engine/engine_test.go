package engine_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

var refund, escalate = scripted.Call("refund", "{}"), scripted.Call("escalate", "{}")

// tornModel refunds, but for two samples in five of a prompt that says "torn".
func tornModel() *scripted.Model {
	return &scripted.Model{Answer: func(req scripted.Request) genai.Answer {
		if req.Contains("torn") && req.Choice < 2 {
			return escalate
		}
		return refund
	}}
}

func newEngine(t *testing.T, model *scripted.Model, tokens int64, hooks engine.Hooks) *engine.Engine {
	endpoint := provider.DefaultEndpointConfig()
	endpoint.Endpoint, endpoint.Models = "http://model.test/v1", []string{"m"}
	endpoints, err := provider.Open(t.Context(), []provider.EndpointConfig{endpoint}, provider.Options{Transport: model})
	require.NoError(t, err)
	return engine.New(engine.DefaultConfig(), endpoints, budget.NewTotal(tokens), hooks)
}

func stepOf(prompt string, recorded genai.Answer) genai.Step {
	return genai.Step{Source: genai.Source{Model: "m"}, Size: 400, Load: func() (*genai.Exchange, error) {
		return &genai.Exchange{Answer: recorded, Request: genai.Request{
			Messages: []genai.Message{{Role: genai.RoleUser, Parts: []genai.Part{{Text: prompt}}}},
			Tools:    []genai.Tool{{Name: "refund"}, {Name: "escalate"}},
		}}, nil
	}}
}

func runOf(steps ...genai.Step) genai.Run { return genai.Run{Steps: steps} }

func skipReasons(card record.Scorecard) (reasons []genai.Reason) {
	for _, step := range card.Steps {
		reasons = append(reasons, step.SkipReason)
	}
	return reasons
}

func TestAnalyzeScoresEachStepAndAddsUpItsCalls(t *testing.T) {
	var mu sync.Mutex
	var reported genai.Usage
	model := tornModel()
	e := newEngine(t, model, 0, engine.Hooks{OnSpend: func(_ genai.Source, purpose engine.Purpose, spent genai.Usage) {
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, engine.PurposeResample, purpose)
		reported = reported.Plus(spent)
	}})

	result := e.Analyze(t.Context(), runOf(stepOf("sure", refund), stepOf("torn", refund), stepOf("sure", escalate)))

	require.Equal(t, []genai.Reason{"", "", ""}, skipReasons(result.Scorecard))
	stable, torn, drifted := result.Scorecard.Steps[0], result.Scorecard.Steps[1], result.Scorecard.Steps[2]
	assert.False(t, stable.FlipPoint)
	assert.True(t, torn.FlipPoint)
	assert.InDelta(t, 0.4, *torn.FlipProbability, 1e-9)
	assert.False(t, torn.Drifted)
	assert.True(t, drifted.Drifted)
	assert.Equal(t, 3, model.Calls())
	assert.Positive(t, reported.Tokens())
	assert.Equal(t, reported, result.Spent)
	assert.Equal(t, reported.Tokens(), result.Scorecard.Tokens)
	assert.Empty(t, result.Guidelines)
}

func TestAStepThatFailsCostsOnlyItself(t *testing.T) {
	panics, unrouted := stepOf("sure", refund), stepOf("sure", refund)
	panics.Load = func() (*genai.Exchange, error) { panic("PROMPT-MARKER") }
	unrouted.Model = "other"
	var heard []error
	e := newEngine(t, tornModel(), 0, engine.Hooks{OnError: func(err error) { heard = append(heard, err) }})

	card := e.Analyze(t.Context(), runOf(panics, unrouted, genai.Step{Skip: genai.StoredState}, stepOf("sure", refund))).Scorecard

	assert.Equal(t, []genai.Reason{genai.InternalError, genai.NoEndpoint, genai.StoredState, ""}, skipReasons(card))
	assert.ElementsMatch(t, []error{genai.InternalError, genai.NoEndpoint.Naming("other"), genai.StoredState}, heard)
}

func TestNothingIsSentForARunThatIsSkippedCancelledOrTooCostly(t *testing.T) {
	model := tornModel()
	e := newEngine(t, model, 10, engine.Hooks{})
	run := runOf(stepOf("sure", refund), genai.Step{Skip: genai.StoredState})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	// The second step keeps its own reason throughout.
	assert.Equal(t, []genai.Reason{genai.OverBudget, genai.StoredState}, skipReasons(e.Skip(run, genai.OverBudget)))
	assert.Equal(t, []genai.Reason{genai.ReasonOf(context.Canceled), genai.StoredState}, skipReasons(e.Analyze(cancelled, run).Scorecard))
	assert.Equal(t, []genai.Reason{genai.OverBudget, genai.StoredState}, skipReasons(e.Analyze(t.Context(), run).Scorecard))
	assert.Zero(t, model.Calls())
}

func TestAFailedJudgeLeavesProseUnjudged(t *testing.T) {
	var heard []error
	model := &scripted.Model{Answer: func(scripted.Request) genai.Answer { return scripted.Reply("It ships on Monday.") }}
	e := newEngine(t, model, 0, engine.Hooks{OnJudgeError: func(err error) { heard = append(heard, err) }})

	step := e.Analyze(t.Context(), runOf(stepOf("when?", scripted.Reply("We have cancelled it.")))).Scorecard.Steps[0]

	assert.Len(t, heard, 1)
	require.Len(t, step.Groups, 1)
	assert.True(t, step.Groups[0].Unjudged)
	assert.False(t, step.FlipPoint)
}

func TestEstimateCountsOnlyStepsThatCanBeSent(t *testing.T) {
	e := newEngine(t, tornModel(), 0, engine.Hooks{})
	run := runOf(stepOf("sure", refund), genai.Step{Skip: genai.StoredState, Size: 4000})

	assert.Equal(t, []genai.Usage{{Input: 100, Output: 500}, {}}, e.Plan(run).Steps)
	assert.Equal(t, []genai.Usage{{Input: 100, Output: 200}, {}}, e.PlanHunt(e.Plan(run)).Steps)
}

// longStep has a prompt of 20,000 tokens. Only its request shows the API.
func longStep(api genai.API) genai.Step {
	step := stepOf(strings.Repeat("word", 20_000), refund)
	load := step.Load
	step.Size, step.Usage.Input = 80_000, 20_000
	step.Load = func() (*genai.Exchange, error) {
		exchange, err := load()
		exchange.Request.API = api
		return exchange, err
	}
	return step
}

func TestATotalPaysForWholeStepsWhereNIsNotTaken(t *testing.T) {
	for _, api := range []genai.API{genai.APIChat, genai.APIResponses} {
		// A total too small for one step is known to be so after one call.
		for total, calls := range map[int64]int{90_000: 1, 180_000: 5, 380_000: 15} {
			model := tornModel()
			model.IgnoreN = true
			e := newEngine(t, model, total, engine.Hooks{})
			plans := make([]engine.Plan, 8)
			for i := range plans {
				plans[i] = e.Plan(runOf(longStep(api), longStep(api)))
			}
			scored := 0
			for _, result := range e.AnalyzeAll(t.Context(), plans) {
				for _, reason := range skipReasons(result.Scorecard) {
					if reason == "" {
						scored++
					}
				}
			}
			assert.Equal(t, calls, model.Calls(), "%s, %d", api, total)
			assert.Equal(t, calls/5, scored, "%s, %d", api, total)
		}
	}
}

func TestATotalThatNeedsNBuysAScoreWhereItWorks(t *testing.T) {
	e := newEngine(t, tornModel(), 70_000, engine.Hooks{})
	card := e.Analyze(t.Context(), runOf(longStep(""), longStep(""))).Scorecard
	assert.Equal(t, []genai.Reason{"", ""}, skipReasons(card))
}

func TestAPlanLearnsThatASpanWithNoAPIWentToOneWithoutN(t *testing.T) {
	e, run := newEngine(t, tornModel(), 0, engine.Hooks{}), runOf(longStep(genai.APIResponses))
	spent := e.Analyze(t.Context(), run).Spent
	plan := e.Plan(run)
	assert.InEpsilon(t, spent.Tokens(), plan.Tokens(), 0.05)
}
