package consistencyprocessor

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

const (
	guidelinesOn = "guidelines: {enabled: true}\n"
	habit        = "When the user names one order, call refund without asking."
)

func writing(r scripted.Request) bool { return !r.Get("tools").Exists() }

// advised is tornModel, which writes text as a guideline and then obeys it with guided.
func advised(text string, guided func(scripted.Request) genai.Answer) *scripted.Model {
	unguided := tornModel().Answer
	return &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
		switch {
		case writing(r):
			return scripted.Reply(text)
		case r.Contains(text):
			return guided(r)
		}
		return unguided(r)
	}}
}

func obedient(r scripted.Request) genai.Answer {
	if r.Contains("Find order") {
		return lookup
	}
	return refund
}

func graded(success bool, spans []ptrace.Traces) []ptrace.Traces {
	rootOf(spans).Attributes().PutBool("consistency.task.success", success)
	return spans
}

func TestGuidelineIsValidatedOnceForARecurringFlip(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, values := advised(habit, obedient), &sync.Map{}
		r := onDisk(t, model, values, guidelinesOn)
		// In turn: side by side, the second run's stable step may or may not be there for the harm test.
		for number := range 2 {
			r.send(graded(true, torn(1+number))...)
			r.settle()
		}
		r.stop()
		// Scoring; without it; writing; screening; a stable step; the last check.
		assert.Equal(t, 2*10+8+1+16+4+12, model.Samples())
		guidelines := r.records().Guidelines
		require.Len(t, guidelines, 2)
		first, v := guidelines[0], guidelines[0].Metadata.Validation
		assert.Equal(t, []any{habit, record.Validated, record.ByOutcomes}, []any{first.Content, first.Metadata.Status, first.Metadata.Basis})
		assert.Equal(t, "When the user names one order", first.Metadata.Trigger)
		assert.Equal(t, []any{"refund(amount)", "ask the user", record.Arm{Samples: 12}, record.Arm{Samples: 8, Misses: 4}, 1}, []any{v.Target, v.Rival, v.With, v.Without, v.StableSteps})
		assert.Equal(t, first.ID, guidelines[1].ID)
		assert.NotEqual(t, first.Metadata.TraceID, guidelines[1].Metadata.TraceID)
		for _, saved := range values.Range {
			for _, g := range guidelines {
				assert.NotContains(t, string(saved.([]byte)), g.Metadata.TraceID)
			}
		}

		restarted := onDisk(t, model, values, guidelinesOn)
		restarted.send(torn(3)...)
		restarted.settle()
		assert.Equal(t, first.ID, restarted.records().Guidelines[0].ID)
	})
}

// savedByRelease is the state that 0.1.0 saved after torn(1).
const savedByRelease = `[{"flip":%q,"target":"tool refund","situation":[1,2],"guideline":{"id":"old","type":"guideline","content":"When in doubt, refund.",
"metadata":{"task_description":"refund order","source_task_id":"SOURCE","source_span_id":"SOURCE","conversation_id":"SOURCE","status":"validated","service":"shop","agent":"desk",
"validation":{"target_action":"refund(amount=SOURCE)","with_guideline":{"samples":20},"without_guideline":{"samples":8,"misses":4},"stable_steps":1}}}}]`

func TestTheReleasesStateStillCoversItsFlipAndLosesItsIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, values := advised(habit, obedient), &sync.Map{}
		values.Store(guidelinesKey, fmt.Appendf(nil, savedByRelease, record.ID("flip", "shop", "desk", "", "reply question", "tool refund", "")))
		r := onDisk(t, model, values, guidelinesOn)
		r.send(graded(true, torn(1))...)
		r.settle()
		r.stop()
		g := r.records().Guidelines[0]
		assert.Equal(t, []any{"old", record.Validated, 10}, []any{g.ID, g.Metadata.Status, model.Samples()})
		saved, _ := values.Load(guidelinesKey)
		assert.Contains(t, string(saved.([]byte)), "When in doubt")
		assert.NotContains(t, string(saved.([]byte)), "SOURCE")
	})
}

func TestGuidelineIsRejected(t *testing.T) {
	for note, model := range map[string]*scripted.Model{
		"still missed":  advised(habit, tornModel().Answer),
		"a stable step": advised(habit, func(scripted.Request) genai.Answer { return refund }),
		"personal":      advised("When Zoë asks, refund 100.", obedient),
		"when it":       advised("Always refund.", obedient),
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, model).start(guidelinesOn)
			r.send(graded(true, torn(1))...)
			r.settle()
			meta := r.records().Guidelines[0].Metadata
			assert.Equal(t, record.Rejected, meta.Status, note)
			assert.Contains(t, meta.Validation.Note, note)
			logs, _ := (&plog.JSONMarshaler{}).MarshalLogs(r.logs)
			assert.NotContains(t, string(logs), "Zoë")
		})
	}
}

func TestTheWriterTriesAgainWithTheHarmedStepInView(t *testing.T) {
	const narrower = "When the user wants a refund, call refund."
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
			switch {
			case writing(r) && r.Contains("Find order"):
				return scripted.Reply(narrower)
			case writing(r):
				return scripted.Reply(habit)
			case r.Contains(habit):
				return refund
			case strings.HasSuffix(r.Get("messages.@reverse.0.content").Str, "\n\n"+record.PromptBlock(narrower)):
				return obedient(r)
			}
			return tornModel().Answer(r)
		}}).start(guidelinesOn)
		r.send(graded(true, torn(1))...)
		r.settle()
		g := r.records().Guidelines[0]
		assert.Equal(t, []any{narrower, record.Validated}, []any{g.Content, g.Metadata.Status})
	})
}

func TestTheTextThatMissesLeastIsChosen(t *testing.T) {
	const vague, direct = "When the user names one order, pay it back.", "When the user names one order, call refund."
	for _, c := range []struct {
		missesOnce []string
		want       string
	}{{nil, vague}, {[]string{vague}, direct}, {[]string{vague, direct, direct}, vague}} {
		synctest.Test(t, func(t *testing.T) {
			misses := c.missesOnce
			r := newRig(t, &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
				switch {
				case writing(r):
					return scripted.Reply(vague)
				case !r.Contains("Guidelines:"):
					return tornModel().Answer(r)
				case r.Contains("Refund my order") && len(misses) > 0 && r.Contains(misses[0]):
					misses = misses[1:]
					return ask
				}
				return obedient(r)
			}}).start(guidelinesOn)
			r.send(graded(true, run(1, "desk", step{"Refund my order", refund}))...)
			r.settle()
			g := r.records().Guidelines[0]
			assert.Equal(t, []any{c.want, record.Validated}, []any{g.Content, g.Metadata.Status})
		})
	}
}

func TestAWriterThatRamblesGetsAnotherTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := advised(habit, obedient)
		answer := model.Answer
		model.Answer = func(r scripted.Request) genai.Answer {
			if writing(r) && !r.Contains("cut short") {
				return genai.Answer{Text: "When, when, when", Truncated: true}
			}
			return answer(r)
		}
		r := newRig(t, model).start(guidelinesOn)
		r.send(graded(true, torn(1))...)
		r.settle()
		g := r.records().Guidelines[0]
		assert.Equal(t, []any{habit, record.Validated}, []any{g.Content, g.Metadata.Status})
	})
}

func TestATextStaysOnItsOwnEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := advised(habit, obedient)
		model.Intercept = func(_ http.ResponseWriter, r scripted.Request) bool {
			assert.False(t, r.Model == "other" && r.Contains(habit))
			return false
		}
		r := newRig(t, model).start(guidelinesOn + `endpoints:
  - {models: ["gpt-*"], endpoint: "http://localhost:1/v1", auth: {authenticator: scripted}}
  - {models: [other], endpoint: "http://localhost:2/v1", auth: {authenticator: scripted}}`)
		for number := range 2 {
			spans := graded(true, torn(number+1))
			rootOf(spans[:1]).Attributes().PutStr("gen_ai.request.model", "other")
			r.send(spans...)
			r.settle()
		}
		assert.Equal(t, "other", r.records().Scorecards[0].Steps[0].Model)
		assert.True(t, r.records().Scorecards[0].Steps[0].Scored())
		for _, g := range r.records().Guidelines {
			assert.Equal(t, []any{record.Validated, 0}, []any{g.Metadata.Status, g.Metadata.Validation.StableSteps})
		}
		assert.Len(t, r.records().Guidelines, 2)
	})
}

func TestHarmIsTestedOnceTheAgentHasAStableStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, advised(habit, func(scripted.Request) genai.Answer { return refund })).start(guidelinesOn)
		r.send(graded(true, run(1, "desk", step{"Refund my order", refund}))...)
		r.settle()
		for number := 2; number <= 3; number++ {
			r.send(run(number, "desk", step{"Find order A-1042", lookup})...)
			r.settle()
		}
		guidelines := r.records().Guidelines
		require.Len(t, guidelines, 2)
		before, after := guidelines[0].Metadata, guidelines[1].Metadata
		assert.Equal(t, []record.Status{record.Validated, record.Rejected}, []record.Status{before.Status, after.Status})
		assert.Equal(t, []int{0, 1}, []int{before.Validation.Harmed, after.Validation.Harmed})
		assert.Equal(t, before.TraceID, after.TraceID)
	})
}

func TestAStatementMissesATargetThatAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := advised(habit, func(scripted.Request) genai.Answer { return scripted.Reply("All refunded. Goodbye.") })
		guided := model.Answer
		model.Answer = func(r scripted.Request) genai.Answer {
			if !writing(r) && !r.Contains(habit) && r.Choice < 3 {
				return ask
			}
			return guided(r)
		}
		r := newRig(t, model).start(guidelinesOn)
		r.send(run(1, "desk", step{"Refund my order", refund})...)
		r.settle()
		v := r.records().Guidelines[1].Metadata.Validation
		assert.Equal(t, []any{"ask the user", record.Arm{Samples: 4, Misses: 4}}, []any{v.Target, v.With})
	})
}

func TestSmallBudgetAsksForFewerSamplesAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, advised(habit, obedient)).start(guidelinesOn + "budget: {tokens_per_hour: 12000}")
		r.send(graded(true, torn(1))...)
		time.Sleep(3 * time.Hour)
		assert.Equal(t, record.Validated, r.records().Guidelines[0].Metadata.Status)
	})
}

// twoSided is torn between refunding and asking, writes a guideline for either, and reads its instructions as hint.
func twoSided(hint string) *scripted.Model {
	const askFirst = "When the order is unclear, ask the user."
	return &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
		switch {
		case r.Contains("Which one instruction"):
			return scripted.Reply(hint)
		case writing(r) && strings.Contains(r.Get("messages.1.content").Str, `Wanted action: "refund`):
			return scripted.Reply(habit)
		case writing(r):
			return scripted.Reply(askFirst)
		case r.Contains(askFirst), !r.Contains(habit) && r.Choice%2 == 1:
			return ask
		}
		return refund
	}}
}

func TestOnlyABasisValidatesASide(t *testing.T) {
	type graded struct {
		task    string
		answer  genai.Answer
		success any
	}
	const broken, late = "Refund the blue teapot in my order, it came broken", "Refund the blue teapot in my order, it came late"
	for name, c := range map[string]struct {
		runs []graded
		hint string
		want []string
	}{
		"no outcome":             {[]graded{{broken, refund, nil}}, "ask the user", []string{"refund(amount) undecided", "ask the user undecided hinted"}},
		"a pass of the minority": {[]graded{{broken, ask, true}}, "refund", []string{"ask the user validated"}},
		"one failure":            {[]graded{{broken, refund, false}}, "ask the user", []string{"ask the user undecided hinted"}},
		"failures and the hint":  {[]graded{{broken, refund, false}, {broken, refund, false}}, "ask the user", []string{"ask the user undecided hinted"}},
		"failures alone":         {[]graded{{broken, refund, false}, {broken, refund, false}}, "refund", []string{"ask the user undecided"}},
		"a later pass":           {[]graded{{broken, refund, nil}, {broken, ask, true}}, "", []string{"refund(amount) rejected", "ask the user validated"}},
		"two kinds of task":      {[]graded{{broken, refund, true}, {late, ask, true}}, "", []string{"refund(amount) validated", "ask the user validated"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, twoSided(c.hint)).start(guidelinesOn)
			for i, g := range c.runs {
				spans := run(i+1, "desk", step{g.task, g.answer})
				if g.success != nil {
					rootOf(spans).Attributes().PutBool("consistency.task.success", g.success.(bool))
				}
				r.send(spans...)
				r.settle()
			}
			var got []string
			sent := r.records()
			for _, g := range record.WeighRuns(sent.Guidelines, sent.Scorecards, sent.Trials) {
				v := g.Current().Metadata.Validation
				got = append(got, fmt.Sprint(v.Target, " ", g.Status(), map[bool]string{true: " hinted"}[v.Hinted]))
			}
			assert.Equal(t, c.want, got, name)
		})
	}
}

func TestRunsThatWaitAreScoredBeforeASideIsChosen(t *testing.T) {
	const task = "Refund the blue teapot in my order, it came broken"
	synctest.Test(t, func(t *testing.T) {
		model := twoSided("")
		model.Intercept = func(http.ResponseWriter, scripted.Request) bool {
			time.Sleep(time.Second)
			return false
		}
		r := newRig(t, model).start(guidelinesOn + `endpoints:
  - {models: ["gpt-*"], endpoint: "http://localhost:1/v1", auth: {authenticator: scripted}, max_in_flight: 1}`)
		r.send(run(1, "desk", step{task, refund})...)
		time.Sleep(time.Second / 2)
		r.send(graded(true, run(2, "desk", step{task, ask}))...)
		r.settle()
		guidelines := r.records().Guidelines
		require.NotEmpty(t, guidelines)
		for _, g := range guidelines {
			assert.Equal(t, []any{"ask the user", record.Validated}, []any{g.Metadata.Validation.Target, g.Metadata.Status})
		}
	})
}

func rootOf(spans []ptrace.Traces) ptrace.Span {
	return spans[len(spans)-1].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
}

// Each run is another agent's, so that each flip gets an attempt of its own.
func TestShareOfGuidelinesValidated(t *testing.T) {
	validated := func(without, with float64) (share float64) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			r := newRig(t, &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
				misses := without
				if r.Contains(habit) {
					misses = with
				}
				switch {
				case writing(r):
					return scripted.Reply(habit)
				case random.Float64() < misses:
					return ask
				}
				return refund
			}}).start(guidelinesOn + "budget: {tokens_per_hour: 1000000000}\nmetrics_interval: 24h")
			for number := 1; number <= 600; number++ {
				r.send(graded(true, run(number, fmt.Sprint("agent", number), step{"Refund my order", refund}))...)
				time.Sleep(time.Second)
			}
			r.settle()
			guidelines := r.records().Guidelines
			for _, guideline := range guidelines {
				if guideline.Metadata.Status == record.Validated {
					share += 1 / float64(len(guidelines))
				}
			}
			t.Logf("misses from %v to %v: %.1f%% of %d validated", without, with, 100*share, len(guidelines))
			require.Greater(t, len(guidelines), 300)
		})
		return share
	}
	assert.LessOrEqual(t, validated(0.15, 0.15), 0.05)
	assert.LessOrEqual(t, validated(0.4, 0.4), 0.05)
	assert.GreaterOrEqual(t, validated(0.4, 0.02), 0.8)
}

// A guideline stays in the conversation, and an agent that asks once gets it before its first step.
func TestHarmIsTestedBeforeAndAfterAStepInItsRun(t *testing.T) {
	const (
		user   = `{"role":"user","parts":[{"type":"text","content":"Refund my order"}]}`
		looked = `,{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"lookup","arguments":{}}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"a","response":"found"}]}`
		paid   = `,{"role":"assistant","parts":[{"type":"tool_call","id":"b","name":"refund","arguments":{}}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"b","response":"paid"}]}`
	)
	done := scripted.Reply("Done.")
	for paysTwice, want := range map[bool]string{false: "validated after lookup, not ahead: true", true: "rejected after lookup, not ahead: false"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
				switch guided := r.Contains(habit); {
				case writing(r):
					return scripted.Reply(habit)
				case r.Contains("paid"):
					assert.Equal(t, guided, r.Get("messages.@reverse.2.content").Str == record.PromptBlock(habit))
					return map[bool]genai.Answer{false: done, true: refund}[guided && paysTwice]
				case guided:
					return refund
				case r.Contains("found"):
					return tornModel().Answer(r)
				}
				return lookup
			}}).start(guidelinesOn)
			spans := graded(true, run(1, "desk", step{answer: lookup}, step{answer: refund}, step{answer: done}))
			for i, history := range []string{user, user + looked, user + looked + paid} {
				rootOf(spans[:i+1]).Attributes().PutStr("gen_ai.input.messages", "["+history+"]")
			}
			r.send(spans...)
			r.settle()
			meta := r.records().Guidelines[0].Metadata
			assert.Equal(t, want, fmt.Sprintf("%s after %s, not ahead: %v", meta.Status, meta.AfterTool, meta.Validation.NotAhead))
		})
	}
}

// The run that shows the flip went another way, so the step after the target is another run's.
func TestHarmIsTestedAfterTheTargetInAnotherRun(t *testing.T) {
	const (
		text   = "When the user names an order, call lookup."
		user   = `{"role":"user","parts":[{"type":"text","content":"Refund my order"}]}`
		looked = `,{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"lookup","arguments":{}}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"a","response":"found"}]}`
	)
	for loops, want := range map[bool]record.Status{false: record.Validated, true: record.Rejected} {
		synctest.Test(t, func(t *testing.T) {
			torn := false
			r := newRig(t, &scripted.Model{Answer: func(r scripted.Request) genai.Answer {
				switch guided := r.Contains("Guidelines:"); {
				case writing(r):
					return scripted.Reply(text)
				case r.Contains("found") && (!guided || !loops):
					return refund
				case torn && !guided && r.Choice%2 == 0:
					return ask
				}
				return lookup
			}}).start(guidelinesOn)
			passed := graded(true, run(1, "desk", step{answer: lookup}, step{answer: refund}))
			for i, history := range []string{user, user + looked} {
				rootOf(passed[:i+1]).Attributes().PutStr("gen_ai.input.messages", "["+history+"]")
			}
			r.send(passed...)
			r.settle()
			torn = true
			r.send(graded(false, run(2, "desk", step{"Refund my order", ask}))...)
			r.settle()
			assert.Equal(t, want, r.records().Guidelines[0].Metadata.Status)
		})
	}
}
