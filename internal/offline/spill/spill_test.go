package spill_test

import (
	"io"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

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
