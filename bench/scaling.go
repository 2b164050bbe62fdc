package main

import (
	"fmt"
	"net/http/httptest"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/airline"
	"github.com/flippoint/flippoint/internal/testkit/collector"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// linear is the most that a cost may grow for each time the bytes do. The margin is for noise.
var linear = atMost(1.25)

func (b *bench) scaling() error {
	model := httptest.NewServer(&scripted.Model{})
	defer model.Close()
	config := consistency(100, model.URL)
	for _, c := range []struct {
		name  string
		small int
		drive func(size int) (load, float64, error)
	}{
		{"steps in a run", 100, func(steps int) (load, float64, error) {
			t := b.longRun(steps)
			l, err := b.drive(t, config)
			return l, t.megabytes(), err
		}},
		{"open runs", 400, func(runs int) (load, float64, error) {
			t := b.agentTraffic(runs, false)
			l, err := b.drive(t, config)
			return l, t.megabytes(), err
		}},
		{"stored steps", 20_000, b.storeSteps},
	} {
		small, smallBytes, err := c.drive(c.small)
		if err != nil {
			return err
		}
		large, largeBytes, err := c.drive(10 * c.small)
		if err != nil {
			return err
		}
		growth := largeBytes / smallBytes
		report("growth of CPU over that of bytes, 10x the "+c.name, large.cpu.Seconds()/small.cpu.Seconds()/growth, linear,
			"%.2f to %.2f s for %.0f to %.0f MB", small.cpu.Seconds(), large.cpu.Seconds(), smallBytes, largeBytes)
		report("growth of memory over that of bytes, 10x the "+c.name, (large.peak-large.idle)/(small.peak-small.idle)/growth, linear,
			"%.0f to %.0f MiB above idle", small.peak-small.idle, large.peak-large.idle)
	}
	return nil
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

const storeConfig = `
exporters: {consistency_store: {sending_queue: {enabled: false}, http: {endpoint: "{{store}}"}}}
service: {pipelines: {logs: {receivers: [otlp], exporters: [consistency_store]}}}
`

// storeSteps fills a new SQLite store through the collector, then opens its page.
func (b *bench) storeSteps(steps int) (l load, megabytes float64, err error) {
	p, err := b.startCollector(storeConfig)
	if err != nil {
		return l, 0, err
	}
	defer p.Kill()
	before, err := p.Usage()
	if err != nil {
		return l, 0, err
	}
	if megabytes, err = fillStore(p, steps); err != nil {
		return l, 0, err
	}
	if _, err := p.Get("store", "/"); err != nil {
		return l, 0, err
	}
	after, err := p.Usage()
	return loadBetween(before, after), megabytes, err
}

func fillStore(p *collector.Process, steps int) (megabytes float64, err error) {
	const stepsPerRun, runsPerBatch = 10, 40
	for run := 0; run < steps/stepsPerRun; {
		var batch record.Batch
		for ; len(batch.Scorecards) < runsPerBatch; run++ {
			batch.Scorecards = append(batch.Scorecards, scorecard(run, stepsPerRun))
		}
		logs := otlpout.Logs(batch, pcommon.NewResource())
		megabytes += float64((&plog.ProtoMarshaler{}).LogsSize(logs)) / 1e6
		if err := p.SendLogs(logs); err != nil {
			return 0, err
		}
	}
	return megabytes, nil
}

func scorecard(run, steps int) record.Scorecard {
	id := record.ID(strconv.Itoa(run))
	card := record.Scorecard{
		ID: id, TraceID: id, Source: genai.Source{Service: airline.Service, Agent: airline.Agent, Model: airline.Model},
		Start: time.Now().Add(-time.Duration(run) * time.Second), K: 5, Verdict: record.Stable, Instability: new(0.0),
	}
	for i := range steps {
		tool := "tool_" + strconv.Itoa(i)
		card.Steps = append(card.Steps, record.Step{
			SpanID: fmt.Sprintf("%016x", i+1), Source: card.Source, Start: card.Start, Kind: genai.KindTool, Tool: tool,
			Fidelity: genai.Reconstructed, FlipProbability: new(0.0), Instability: new(0.0),
			Groups: []record.Group{{Count: 5, Recorded: true, Action: tool + "()", Tools: []string{tool}}},
		})
	}
	return card
}
