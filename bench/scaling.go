package main

import (
	"fmt"
	"net/http/httptest"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/testkit/airline"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// linear is the most that a cost may grow for each time the bytes do. The margin is for noise.
var linear = atMost(1.25)

func (b *bench) scaling() {
	model := httptest.NewServer(&scripted.Model{})
	defer model.Close()
	config := consistency(100, model.URL)
	reportGrowth("steps in a run", b.drive(b.longRun(100), config), b.drive(b.longRun(1000), config))
	reportGrowth("open runs", b.drive(b.agentTraffic(400, false), config), b.drive(b.agentTraffic(4000, false), config))
}

func reportGrowth(of string, small, large load) {
	growth := large.megabytes / small.megabytes
	report("growth of CPU over that of bytes, 10x the "+of, large.cpu.Seconds()/small.cpu.Seconds()/growth, linear,
		"%.2f to %.2f s for %.0f to %.0f MB", small.cpu.Seconds(), large.cpu.Seconds(), small.megabytes, large.megabytes)
	report("growth of memory over that of bytes, 10x the "+of, (large.peak-large.idle)/(small.peak-small.idle)/growth, linear,
		"%.0f to %.0f MiB above idle", small.peak-small.idle, large.peak-large.idle)
}

// longRun is one conversation, with a request for each span.
func (b *bench) longRun(steps int) (t traffic) {
	run := b.airline.Run(0)
	run.Messages = run.Messages[:1:1]
	for i := range steps {
		run.Messages = append(run.Messages,
			airline.Message{Role: "user", Content: fmt.Sprintf("What is the status of flight HAT%03d today, and at which gate does it board?", i)},
			airline.Message{Role: "assistant", Content: "ok"})
	}
	whole := run.Traces(time.Now()).ResourceSpans().At(0)
	for _, span := range whole.ScopeSpans().At(0).Spans().All() {
		td := ptrace.NewTraces()
		rs := td.ResourceSpans().AppendEmpty()
		whole.Resource().CopyTo(rs.Resource())
		span.MoveTo(rs.ScopeSpans().AppendEmpty().Spans().AppendEmpty())
		t.add(td)
	}
	return t
}
