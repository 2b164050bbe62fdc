// Package offline is what the commands share: reading files and settings. Each command is a
// package below it, with its report and the report's text. They may read files and drive the
// intake and the engine, but know nothing of flags or exit codes.
package offline

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/buffer"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/offline/spill"
	"github.com/flippoint/flippoint/internal/record"
)

// noTelemetry is for the parts that are shared with the collector. Their failures reach us as reasons.
func noTelemetry() component.TelemetrySettings {
	return component.TelemetrySettings{
		Logger:         zap.NewNop(),
		MeterProvider:  metricnoop.NewMeterProvider(),
		TracerProvider: tracenoop.NewTracerProvider(),
	}
}

// NewIntake returns an intake with no limits.
func NewIntake(config *Settings) (*intake.Intake, error) {
	return intake.New(config.Intake, buffer.Limits{}, noTelemetry())
}

// NewReader returns a reader that holds about 100 MiB of runs at a time.
func NewReader(config *Settings) spill.Reader {
	return spill.Reader{MaxBytes: 100 << 20, NewIntake: func() (*intake.Intake, error) { return NewIntake(config) }}
}

// Files are the files and folders that a command was given. The path "-" is Stdin.
type Files struct {
	Paths []string
	Stdin io.Reader
	// Stderr gets a progress bar, and the names of the files in folders that were passed over.
	Stderr io.Writer
	// Traces, if there are any, are the ids of the only runs that Runs returns.
	Traces []string
	// Keep, if set, chooses among those runs.
	Keep func(genai.Run) bool
}

// Each opens the files in turn.
func (f Files) Each(use func(*tracefile.File) error) error {
	progress, done := console.ByteProgress(f.Stderr, tracefile.Size(f.Paths))
	var skipped []string
	source := tracefile.Source{Stdin: f.Stdin, Progress: progress, Skipped: func(path string) { skipped = append(skipped, path) }}
	err := source.Each(f.Paths, use)
	done()
	for _, path := range skipped {
		fmt.Fprintf(f.Stderr, "Passed over %s: not a trace or log export\n", console.Safe(path))
	}
	return err
}

// Export decodes the files on one core while sink works on another.
func (f Files) Export(sink tracefile.Sink) (err error) {
	pipe := relay{sink, make(chan func(), 4)}
	go func() {
		defer close(pipe.batches)
		err = f.Each(func(file *tracefile.File) error { return file.Export(pipe) })
	}()
	for deliver := range pipe.batches {
		deliver()
	}
	return err
}

type relay struct {
	sink    tracefile.Sink
	batches chan func()
}

func (r relay) Traces(td ptrace.Traces) { r.batches <- func() { r.sink.Traces(td) } }
func (r relay) Logs(ld plog.Logs)       { r.batches <- func() { r.sink.Logs(ld) } }

// Runs returns the runs that have a step, and the trials. Where the files do not fit in memory,
// the runs are in order of time, and their steps load from disk.
func (f Files) Runs(config *Settings) (runs []genai.Run, trials []record.Trial, err error) {
	named := func(trace string) bool {
		return len(f.Traces) == 0 || slices.ContainsFunc(f.Traces, func(id string) bool { return SameID(id, trace) })
	}
	missing := slices.Clone(f.Traces)
	wanted := func(run genai.Run) bool {
		missing = slices.DeleteFunc(missing, func(id string) bool { return SameID(id, run.TraceID.String()) })
		return named(run.TraceID.String()) && (f.Keep == nil || f.Keep(run))
	}
	inUse := 0
	for _, endpoint := range config.Engine.Endpoints {
		inUse += endpoint.MaxInFlight
	}
	if runs, trials, err = NewReader(config).Runs(f.Export, wanted, inUse); err != nil {
		return nil, nil, err
	}
	if len(missing) > 0 {
		return nil, nil, fmt.Errorf("--trace: the files have no model call under the trace id %.40q", missing[0])
	}
	return runs, slices.DeleteFunc(trials, func(t record.Trial) bool { return !named(t.TraceID) }), nil
}

// SameID reports whether a user typed an id. Trace viewers show ids in either case, after 0x, or without leading zeros.
func SameID(typed, id string) bool {
	return strings.TrimLeft(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "0x"), "0") == strings.TrimLeft(id, "0")
}

// StepsOf lists the steps of the runs, so that they can be changed in place.
func StepsOf(runs []genai.Run) (steps []*genai.Step) {
	for _, run := range runs {
		for i := range run.Steps {
			steps = append(steps, &run.Steps[i])
		}
	}
	return steps
}

// ReadFile reads a text file, however an editor saved it.
func ReadFile(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return lineEnds.Replace(text), nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText reads a prompt from a file.
func ReadText(path string) (string, error) {
	text, err := ReadFile(path)
	if text = strings.TrimSpace(text); err == nil && text == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
}
