// Package intake is the front half that the processor and the CLI share: telemetry
// goes in, and runs and trials come out. It calls no model, and reads no file but the tools files.
package intake

import (
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/buffer"
	"github.com/flippoint/flippoint/internal/intake/extract"
	"github.com/flippoint/flippoint/internal/intake/spans"
	"github.com/flippoint/flippoint/internal/intake/trial"
	"github.com/flippoint/flippoint/internal/record"
)

// Config says how telemetry is read.
type Config struct {
	Ingest extract.Config `mapstructure:",squash"`
	Trials trial.Config   `mapstructure:"trials"`
}

// DefaultConfig reads the usual attributes.
func DefaultConfig() Config {
	return Config{Ingest: extract.DefaultConfig(), Trials: trial.DefaultConfig()}
}

// Intake copies what it needs of telemetry, and holds it until each run ends. It is
// safe for concurrent use, and neither changes nor keeps the pdata that it is given.
type Intake struct {
	*buffer.Buffer
	reader *extract.Reader
	trials *trial.Tracker
	calls  *callCounter
	logger *zap.Logger
}

// New returns an empty Intake.
func New(config Config, limits buffer.Limits, set component.TelemetrySettings) (*Intake, error) {
	reader, err := extract.New(config.Ingest, set)
	if err != nil {
		return nil, err
	}
	in := &Intake{Buffer: buffer.NewBuffer(limits), reader: reader, trials: trial.New(config.Trials), logger: set.Logger}
	in.calls = newCallCounter(in.Sample())
	in.trials.ShowSpansTo(in.calls)
	return in, nil
}

// Ignores is true of our own replays, and of telemetry without a trace.
func (*Intake) Ignores(id genai.TraceID) bool { return provider.OwnTrace(id) || id == genai.TraceID{} }

// Traces reads a batch of spans.
func (in *Intake) Traces(td ptrace.Traces) {
	defer in.survive(nil)
	in.trials.Traces(td)
	in.AddSpans(in.reader.Spans(td, in))
}

// Logs reads a batch of log records.
func (in *Intake) Logs(ld plog.Logs) {
	defer in.survive(nil)
	in.trials.Logs(ld)
	in.AddEvents(in.reader.Logs(ld, in))
}

// Run makes steps of a trace that has ended. There may be none.
func (in *Intake) Run(closed *buffer.Closed) (run genai.Run) {
	defer in.survive(func() { run = unreadable(&closed.Trace) })
	run = in.reader.Run(&closed.Trace)
	run.Success = in.trials.Outcome(closed.ID)
	return run
}

// DueTrials hands over the trials that are ready by now.
func (in *Intake) DueTrials(now time.Time) []record.Trial { return in.trials.Due(now) }

// FlushTrials hands over every trial.
func (in *Intake) FlushTrials() []record.Trial { return in.trials.Flush() }

// survive, when deferred, keeps a panic of ours from ending the user's pipeline.
func (in *Intake) survive(instead func()) {
	if recover() == nil {
		return
	}
	// The panic's value stays out of the log: it may quote a span.
	in.logger.Error("Reading telemetry panicked", zap.StackSkip("stack", 2))
	if instead != nil {
		instead()
	}
}

// unreadable still gives a step for each call, so that all are counted.
func unreadable(trace *spans.Trace) genai.Run {
	run := genai.Run{TraceID: trace.ID, Late: trace.Late}
	for _, span := range trace.Spans {
		if span.Call && !span.Done {
			run.Steps = append(run.Steps, genai.Step{SpanID: span.ID, Start: time.Unix(0, span.Start), Skip: genai.InternalError})
		}
	}
	return run
}
