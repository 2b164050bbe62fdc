package spill_test

import (
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/buffer"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/spill"
	"github.com/flippoint/flippoint/internal/testkit/airline"
)

// A reader with no room keeps only the traces of its first batch in memory.
const noRoom, roomForAll = 1, 1 << 40

func reader(maxBytes int64) spill.Reader {
	return spill.Reader{MaxBytes: maxBytes, NewIntake: func() (*intake.Intake, error) {
		return intake.New(intake.DefaultConfig(), buffer.Limits{}, componenttest.NewNopTelemetrySettings())
	}}
}

func all(genai.Run) bool { return true }

type loaded struct {
	genai.Step
	Exchange *genai.Exchange
	Err      error
}

func loadAll(runs []genai.Run) map[genai.TraceID][]loaded {
	steps := map[genai.TraceID][]loaded{}
	for _, run := range runs {
		for _, step := range run.Steps {
			l := loaded{Step: step}
			if l.Load = nil; step.Load != nil {
				l.Exchange, l.Err = step.Load()
			}
			steps[run.TraceID] = append(steps[run.TraceID], l)
		}
	}
	return steps
}

// reversed feeds the latest run first.
func reversed(runs int) func(tracefile.Sink) error {
	return func(sink tracefile.Sink) error {
		data := airline.Synthetic(1, runs)
		for i := range runs {
			sink.Traces(data.Run(i).Traces(time.Unix(1e9-60*int64(i), 0)))
		}
		return nil
	}
}

func TestEveryCaptureLoadsFromDiskAsFromMemory(t *testing.T) {
	folders, err := filepath.Glob("../../../testdata/*-captures/*/traces.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, path := range folders {
		files := offline.Files{Paths: []string{filepath.Dir(path)}, Stderr: io.Discard}
		// The first run fills the memory.
		feed := func(sink tracefile.Sink) error {
			require.NoError(t, reversed(1)(sink))
			return files.Export(sink)
		}
		want, _, err := reader(roomForAll).Runs(feed, all, 1)
		require.NoError(t, err)
		got, _, err := reader(noRoom).Runs(feed, all, 1)
		require.NoError(t, err)
		assert.Equal(t, loadAll(want), loadAll(got), path)
	}
}

func TestRunsFromDiskAreInOrderOfTimeAndKeepTheirTrials(t *testing.T) {
	const runs = 12
	inMemory, wantTrials, err := reader(roomForAll).Runs(reversed(runs), all, 1)
	require.NoError(t, err)
	onDisk, trials, err := reader(noRoom).Runs(reversed(runs), all, 1)
	require.NoError(t, err)
	require.Len(t, onDisk, runs)
	assert.ElementsMatch(t, wantTrials, trials)
	for i, run := range onDisk {
		want := inMemory[runs-1-i]
		require.NotNil(t, want.Success)
		assert.Equal(t, []any{want.TraceID, want.Success}, []any{run.TraceID, run.Success})
	}
}

// asFromMemory compares the steps of telemetry that has waited on disk with those of the same that has not.
func asFromMemory(t *testing.T, send func(tracefile.Sink)) []genai.Message {
	feed := func(sink tracefile.Sink) error {
		err := reversed(1)(sink) // which fills the memory
		send(sink)
		return err
	}
	want, _, err := reader(roomForAll).Runs(feed, all, 1)
	require.NoError(t, err)
	got, _, err := reader(noRoom).Runs(feed, all, 1)
	require.NoError(t, err)
	assert.Equal(t, loadAll(want), loadAll(got))
	step := loadAll(got)[genai.TraceID{1}][0]
	require.NoError(t, step.Err)
	return step.Exchange.Request.Messages
}

// oneCall is a model call whose messages come as log events.
func oneCall() (ptrace.Traces, ptrace.Span) {
	td := ptrace.NewTraces()
	span := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetTraceID([16]byte{1})
	span.SetSpanID([8]byte{1})
	span.Attributes().PutStr("gen_ai.operation.name", "chat")
	span.Attributes().PutStr("gen_ai.request.model", "m")
	return td, span
}

// itsEvents gives each event a resource of its own, as a batch processor does.
func itsEvents(asked int) (ld plog.Logs, last plog.LogRecord) {
	ld = plog.NewLogs()
	add := func(name string, body map[string]any) {
		last = ld.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
		last.SetTraceID([16]byte{1})
		last.SetSpanID([8]byte{1})
		last.SetEventName(name)
		_ = last.Body().FromRaw(body)
	}
	for range asked {
		add("gen_ai.user.message", map[string]any{"content": "Hello?"})
	}
	add("gen_ai.choice", map[string]any{"finish_reason": "stop", "message": map[string]any{"content": "Hello."}})
	return ld, last
}

func TestValuesTooDeepForProtobufWaitOnDiskToo(t *testing.T) {
	for name, place := range map[string]func(ptrace.Traces, ptrace.Span, plog.LogRecord) pcommon.Map{
		"resource": func(td ptrace.Traces, _ ptrace.Span, _ plog.LogRecord) pcommon.Map {
			return td.ResourceSpans().At(0).Resource().Attributes()
		},
		"span": func(_ ptrace.Traces, s ptrace.Span, _ plog.LogRecord) pcommon.Map { return s.Attributes() },
		"span event": func(_ ptrace.Traces, s ptrace.Span, _ plog.LogRecord) pcommon.Map {
			return s.Events().AppendEmpty().Attributes()
		},
		"log":  func(_ ptrace.Traces, _ ptrace.Span, lr plog.LogRecord) pcommon.Map { return lr.Attributes() },
		"body": func(_ ptrace.Traces, _ ptrace.Span, lr plog.LogRecord) pcommon.Map { return lr.Body().Map() },
	} {
		for _, depth := range []int{30, 35, 500} {
			t.Run(fmt.Sprint(name, depth), func(t *testing.T) {
				asFromMemory(t, func(sink tracefile.Sink) {
					td, span := oneCall()
					ld, last := itsEvents(1)
					inner := place(td, span, last)
					for range depth {
						inner = inner.PutEmptyMap("a")
					}
					inner.PutStr("a", "b")
					sink.Traces(td)
					sink.Logs(ld)
				})
			})
		}
	}
}

func TestAMessageThatWasSentTwiceComesBackTwice(t *testing.T) {
	assert.Len(t, asFromMemory(t, func(sink tracefile.Sink) {
		td, _ := oneCall()
		ld, _ := itsEvents(2)
		sink.Traces(td)
		sink.Logs(ld)
	}), 2)
}

func TestOnlyALargeExportNeedsTMPDIR(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, _, err := reader(roomForAll).Runs(reversed(2), all, 1)
	require.NoError(t, err)
	_, _, err = reader(noRoom).Runs(reversed(2), all, 1)
	assert.ErrorContains(t, err, "TMPDIR cannot hold the rest")
}

func TestARunKeepsNothingOfItsLoadedSteps(t *testing.T) {
	liveBytes := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	empty := liveBytes()
	runs, _, err := reader(roomForAll).Runs(reversed(200), all, 1)
	require.NoError(t, err)
	held := liveBytes()
	loadAll(runs)
	assert.Less(t, liveBytes()-held, (held-empty)/10)
	runtime.KeepAlive(runs)
}
