package trial

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

type attrs = map[string]any

func traceID(n int) (id pcommon.TraceID) {
	binary.BigEndian.PutUint64(id[8:], uint64(n))
	return id
}

func oneSpan(trace int, id, parent byte, with attrs) ptrace.Traces {
	td := ptrace.NewTraces()
	rs := td.ResourceSpans().AppendEmpty()
	rs.Resource().Attributes().PutStr("service.name", "shop")
	span := rs.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetTraceID(traceID(trace))
	span.SetSpanID(pcommon.SpanID{id})
	span.SetParentSpanID(pcommon.SpanID{parent})
	span.SetStartTimestamp(pcommon.Timestamp(id))
	span.SetEndTimestamp(1000)
	_ = span.Attributes().FromRaw(with)
	return td
}

func call(input, output int, response string) attrs {
	return attrs{"gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output, "gen_ai.response.id": response}
}

func evaluated(trace int, at pcommon.Timestamp, name string, score any) plog.Logs {
	ld := plog.NewLogs()
	lr := ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	lr.SetEventName(record.EventEvaluation)
	lr.SetTraceID(traceID(trace))
	lr.SetTimestamp(at)
	key := "gen_ai.evaluation.score.value"
	if _, isLabel := score.(string); isLabel {
		key = "gen_ai.evaluation.score.label"
	}
	_ = lr.Attributes().FromRaw(attrs{"gen_ai.evaluation.name": name, key: score})
	return ld
}

func settled() time.Time { return time.Now().Add(settleTime) }

func TestOrderAndRepeatsChangeNothing(t *testing.T) {
	batches := []ptrace.Traces{
		oneSpan(1, 1, 0, attrs{"consistency.task.id": 7, "consistency.task.success": "TRUE", "consistency.task.class": "refund"}),
		oneSpan(1, 2, 1, attrs{"gen_ai.agent.name": "clerk", "gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 999}),
		oneSpan(1, 3, 2, call(100, 10, "")),
		oneSpan(1, 4, 3, call(100, 10, "")),  // nested report
		oneSpan(1, 5, 2, call(200, 20, "b")), // sibling reports
		oneSpan(1, 6, 2, call(200, 20, "b")),
		oneSpan(1, 7, 2, call(300, 30, "b")), // another call, from a server with one id
		oneSpan(2, 1, 0, call(5, 5, "")),
	}
	batches = append(batches, batches...)
	random := rand.New(rand.NewPCG(1, 1))
	ids := map[string]bool{}
	for range 20 {
		random.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
		tracker := New(DefaultConfig())
		for _, td := range batches {
			tracker.Traces(td)
		}
		trials := tracker.Due(settled())
		require.Len(t, trials, 1)
		got := trials[0]
		assert.Equal(t, []any{"7", "refund", "clerk", "shop", true, int64(660)},
			[]any{got.TaskID, got.TaskClass, got.Agent, got.Service, *got.Success, got.Tokens})
		ids[got.ID] = true
		for _, td := range batches {
			tracker.Traces(td)
		}
		assert.Empty(t, tracker.Flush())
	}
	assert.Len(t, ids, 1)
}

func TestOutcomeHoursLater(t *testing.T) {
	tracker := New(DefaultConfig())
	tracker.Traces(oneSpan(1, 2, 1, attrs{"consistency.task.id": "a", "llm.token_count.prompt": 40.0}))
	assert.Empty(t, tracker.Due(settled()), "the run is still going")
	tracker.Traces(oneSpan(1, 1, 0, nil))
	parts := tracker.Due(settled())
	require.Len(t, parts, 1)
	assert.False(t, parts[0].Graded())
	assert.Empty(t, tracker.Due(time.Now().Add(3*time.Hour)))
	assert.Empty(t, tracker.runs)

	tracker.Logs(evaluated(1, 5000, "task_success", 1.0))
	assert.Equal(t, new(true), tracker.Outcome(genai.TraceID(traceID(1))))
	parts = append(parts, tracker.Due(settled())...)
	require.Len(t, parts, 2)
	joined := parts[1].Merge(parts[0])
	assert.Equal(t, joined, parts[0].Merge(parts[1]).Merge(parts[1]))
	assert.Equal(t, []any{"a", "shop", true, int64(40)}, []any{joined.TaskID, joined.Agent, *joined.Success, joined.Tokens})
}

func TestWhichEvaluationsGrade(t *testing.T) {
	for name, c := range map[string]struct {
		only   string
		stated any
		logs   []plog.Logs
		want   *bool
	}{
		"our own":         {logs: []plog.Logs{evaluated(1, 1, record.ScoreName, "pass")}},
		"another measure": {logs: []plog.Logs{evaluated(1, 1, "toxicity", 0.0)}},
		"a label":         {logs: []plog.Logs{evaluated(1, 1, "rubric", "Fail")}, want: new(false)},
		"partial credit":  {logs: []plog.Logs{evaluated(1, 1, "reward", 0.5)}, want: new(false)},
		"all must pass":   {logs: []plog.Logs{evaluated(1, 1, "a", "fail"), evaluated(1, 2, "b", "pass")}, want: new(false)},
		"graded again":    {logs: []plog.Logs{evaluated(1, 2, "a", "pass"), evaluated(1, 1, "a", "fail")}, want: new(true)},
		"the chosen one":  {only: "b", logs: []plog.Logs{evaluated(1, 1, "a", "fail"), evaluated(1, 1, "b", 1)}, want: new(true)},
		"attribute first": {stated: true, logs: []plog.Logs{evaluated(1, 9999, "a", "fail")}, want: new(true)},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := DefaultConfig()
			cfg.EvaluationName = c.only
			tracker := New(cfg)
			tracker.Traces(oneSpan(1, 1, 0, attrs{"consistency.task.id": "a", "consistency.task.success": c.stated}))
			for _, ld := range c.logs {
				tracker.Logs(ld)
			}
			assert.Equal(t, c.want, tracker.Flush()[0].Success)
		})
	}
}

func TestATraceOfTwoTasksIsNoTrial(t *testing.T) {
	tracker := New(DefaultConfig())
	long := strings.Repeat("é", maxLabel)
	tracker.Traces(oneSpan(1, 2, 1, attrs{"consistency.task.id": long + "a", "consistency.task.success": true}))
	tracker.Traces(oneSpan(1, 3, 1, attrs{"consistency.task.id": long + "b", "consistency.task.success": true}))
	got := tracker.Flush()[0]
	assert.False(t, got.Graded())
	assert.LessOrEqual(t, len(got.TaskID), maxLabel)
}

func TestLostSpansMakeTokensUnknown(t *testing.T) {
	tracker := New(DefaultConfig())
	tracker.Traces(oneSpan(1, 2, 1, call(1, 1, "")))
	other := oneSpan(2, 2, 1, call(1, 1, ""))
	for range maxRecent {
		tracker.Traces(other)
	}
	tracker.Traces(oneSpan(1, 3, 1, call(1, 1, "")))
	tracker.Traces(oneSpan(1, 1, 0, attrs{"consistency.task.id": "a"}))
	assert.Zero(t, tracker.Flush()[0].Tokens)
}

func TestANameLastsAsLongAsItsSpan(t *testing.T) {
	tracker := New(DefaultConfig())
	other := oneSpan(2, 2, 1, attrs{"gen_ai.agent.name": "other"})
	for _, trace := range []int{1, 3} {
		tracker.Traces(oneSpan(trace, 2, 1, attrs{"gen_ai.agent.name": "first"}))
		for range maxRecent - 2 {
			tracker.Traces(other)
		}
		tracker.Traces(oneSpan(trace, 1, 0, attrs{"consistency.task.id": "a"}))
		assert.Equal(t, "first", tracker.Flush()[0].Agent)
	}
}

func TestTheBoundLosesNoTrial(t *testing.T) {
	tracker := New(DefaultConfig())
	const n = maxTrials + 50
	for i := 1; i <= n; i++ {
		tracker.Traces(oneSpan(i, 1, 0, attrs{"consistency.task.id": fmt.Sprint(i)}))
	}
	tracker.Logs(evaluated(1, 1, "success", 1))
	assert.Len(t, tracker.runs, maxTrials)
	trials := tracker.Flush()
	assert.Len(t, trials, n)
	assert.True(t, trials[0].Graded())
}

func TestOtherSpansCostNoAllocation(t *testing.T) {
	tracker := New(DefaultConfig())
	tracker.Traces(oneSpan(9, 2, 1, attrs{"consistency.task.id": "a"}))
	model := call(10, 10, "id")
	model["gen_ai.agent.name"] = "clerk"
	batches := []ptrace.Traces{oneSpan(1, 1, 0, attrs{"http.route": "/"}), oneSpan(1, 2, 1, model)}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		for _, td := range batches {
			tracker.Traces(td)
		}
	}))
}

func TestSplitAndPartialScoresComeFromOneReading(t *testing.T) {
	for _, c := range []struct {
		scores  []float64
		partial bool
	}{{[]float64{0.5}, true}, {[]float64{0}, false}, {[]float64{1}, false}, {[]float64{1, 0.5}, true}, {[]float64{0.5, 0}, false}, {[]float64{0, 0.5}, false}} {
		for _, names := range [][]string{{"reward", "reward"}, {"reward", "goal"}} {
			cfg := DefaultConfig()
			cfg.SplitAttribute = "suite"
			tracker := New(cfg)
			tracker.Traces(oneSpan(1, 3, 1, attrs{"suite": "later"}))
			tracker.Traces(oneSpan(1, 2, 1, attrs{"suite": "first"}))
			tracker.Traces(oneSpan(1, 1, 0, attrs{"consistency.task.id": "a", "consistency.task.class": "refund"}))
			for i, score := range c.scores {
				tracker.Logs(evaluated(1, 1, names[i], score))
			}
			got := tracker.Flush()[0]
			assert.Equal(t, []any{"refund", "first", c.partial}, []any{got.TaskClass, got.Split, got.FailedWithPartialScore()}, "%v %v", c, names)
		}
	}
}
