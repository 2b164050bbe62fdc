package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/store/storetest"
	"github.com/flippoint/flippoint/internal/testkit/airline"
	"github.com/flippoint/flippoint/internal/testkit/collector"
)

func conversation(prompt string, steps int) airline.Trial {
	messages := []airline.Message{{Role: "system", Content: prompt}}
	for i := range steps {
		messages = append(messages, airline.Message{Role: "user", Content: fmt.Sprint("And ", i, "?")}, airline.Message{Role: "assistant", Content: "Yes, that is fine too."})
	}
	return airline.Trial{Messages: messages}
}

func TestFleetTakesTheLargestRealRuns(t *testing.T) {
	needFleet(t)
	w := newWorld(t)
	w.play(conversation(strings.Repeat("one ", 1_000_000), 2), conversation("Be brief.", 1000), conversation(strings.Repeat("x", 33<<20), 1))
	p := w.startShipped(ignoreProse)
	steps := w.send(p, 0, 1)

	long := w.data.Run(1)
	whole := long.Traces(time.Now())
	from := whole.ResourceSpans().At(0)
	for _, span := range from.ScopeSpans().At(0).Spans().All() {
		// It is estimated from the JSON, which for such short messages is mostly envelope.
		span.Attributes().Remove("gen_ai.usage.input_tokens")
		one := ptrace.NewTraces()
		to := one.ResourceSpans().AppendEmpty()
		from.Resource().CopyTo(to.Resource())
		span.CopyTo(to.ScopeSpans().AppendEmpty().Spans().AppendEmpty())
		require.NoError(t, p.Send(one))
	}
	steps = append(steps, long.Steps()...)
	tooLarge := w.send(p, 2, 3)

	w.awaitCounted(len(steps) + 1)
	w.stop(p)
	want := plantedCounts(steps)
	want["too_large"] = 1
	require.Equal(t, want, w.backend.steps())
	w.requireNothingLost(slices.Concat(steps, tooLarge))
}

// TestFleetSizing logs the costs behind the sizing figures in docs/measurements.md.
func TestFleetSizing(t *testing.T) {
	needFleet(t)
	w, dsn := newWorld(t), storetest.Postgres(t)
	w.env = append(w.env, "FLIPPOINT_DSN="+dsn)
	const asAnalyser = `{exporters: {nop: }, service: {pipelines: {traces: {exporters: [nop]}}}, processors: {consistency: {metrics_interval: 15s}}}`
	cpuOf := func(p *collector.Process, work func() (n int)) time.Duration {
		before, err := p.Usage()
		require.NoError(t, err)
		n := work()
		after, err := p.Usage()
		require.NoError(t, err)
		return (after.CPU - before.CPU) / time.Duration(n)
	}
	runs := len(w.data.Trials)
	sendAll := func(p *collector.Process) (spans, bytes, steps int) {
		for n := range runs {
			run := w.data.Run(n)
			traces := run.Traces(time.Now())
			require.NoError(t, p.Send(traces))
			spans, bytes, steps = spans+traces.SpanCount(), bytes+new(ptrace.ProtoMarshaler).TracesSize(traces), steps+len(run.Steps())
		}
		return spans, bytes, steps
	}

	idle := w.startShipped(asAnalyser, `processors: {consistency: {sampling_percentage: 0}}`)
	var spans, bytes, steps int
	t.Log("CPU for a span of an unsampled run:", cpuOf(idle, func() int { spans, bytes, steps = sendAll(idle); return spans }))
	t.Logf("%d runs: %d spans, %d steps, %d bytes", runs, spans, steps, bytes)
	w.stop(idle)

	usual := w.startShipped(asAnalyser, `processors: {consistency: {sampling_percentage: 5}}`)
	t.Log("CPU for a span with no GenAI, at 5%:", cpuOf(usual, func() (sent int) {
		for ; sent < 500_000; sent += 500 {
			require.NoError(t, usual.Send(ordinarySpans(sent, 500)))
		}
		return sent
	}))
	w.stop(usual)

	busy := w.startShipped(asAnalyser, ignoreProse)
	t.Log("CPU for a scored step:", cpuOf(busy, func() int {
		sendAll(busy)
		w.awaitScorecards(runs)
		w.awaitStored(dsn)
		return steps
	}))
	usage, err := busy.Usage()
	require.NoError(t, err)
	w.stop(busy)
	require.Equal(t, steps, w.model.Calls())
	var size int
	require.NoError(t, storetest.SQL(t, dsn).QueryRow(`SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
		WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`).Scan(&size))
	t.Logf("peak %d MiB; %d tokens a step; %d bytes of PostgreSQL a run", usage.PeakRSS>>20, w.model.Usage().Tokens()/int64(steps), size/runs)
}

func ordinarySpans(first, count int) ptrace.Traces {
	traces := ptrace.NewTraces()
	spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for n := first; n < first+count; n++ {
		span := spans.AppendEmpty()
		span.SetName("GET /orders")
		span.SetTraceID(pcommon.TraceID(fmt.Appendf(nil, "%016d", n/10)))
		span.SetSpanID(pcommon.SpanID(fmt.Appendf(nil, "%08d", n)))
		for i := range 10 {
			span.Attributes().PutStr(fmt.Sprint("http.attribute.", i), "an ordinary value")
		}
	}
	return traces
}
