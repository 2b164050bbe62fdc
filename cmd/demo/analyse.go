package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/flippoint/flippoint/internal/testkit/collector"
)

//go:embed collector.yaml
var collectorConfig string

// The files that collector.yaml names.
const (
	tracesFile = "traces.jsonl"
	storeFile  = "flippoint.db"
)

// analyse runs a collector until it has scored every run. The records stay in its store.
func analyse(ctx context.Context, o options) (*findings, error) {
	process, err := startCollector(o)
	if err != nil {
		return nil, err
	}
	defer process.Kill()

	feed := sendCaptured
	if len(o.agent) > 0 {
		feed = runAgent
	}
	found := &findings{dsn: process.Path(storeFile), log: process.Path("collector.log")}
	if found.runs, err = feed(ctx, process, o); err != nil {
		return nil, err
	}
	// A guideline's tokens are counted after its run, so wait for the export that has them.
	if err := pause(ctx, time.Second); err != nil {
		return nil, err
	}
	if found.metrics, err = process.Metrics(); err != nil {
		return nil, err
	}
	return found, process.Stop(ctx)
}

func startCollector(o options) (*collector.Process, error) {
	if err := os.MkdirAll(o.dir, 0o750); err != nil {
		return nil, err
	}
	for _, name := range []string{tracesFile, storeFile, storeFile + "-wal", storeFile + "-shm", "collector.log"} {
		if err := os.Remove(filepath.Join(o.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	binary, err := filepath.Abs("bin/otelcol-flippoint")
	if err != nil {
		return nil, err
	}
	// A captured run arrives whole, so there is nothing to wait for.
	idle := "100ms"
	if len(o.agent) > 0 {
		idle = "10m"
	}
	return collector.Start(collector.Options{
		Binary:  binary,
		Dir:     o.dir,
		Configs: []string{collectorConfig},
		Env:     []string{"DEMO_IDLE_TIMEOUT=" + idle, "DEMO_ENDPOINT=" + o.endpoint, "DEMO_API_KEY=" + os.Getenv("OPENAI_API_KEY")},
	})
}

// sendCaptured sends one run at a time. Their order decides which flip gets the
// guideline and which steps it is tried on, and so which recordings are needed.
func sendCaptured(ctx context.Context, process *collector.Process, o options) ([]*run, error) {
	runs, err := readRuns(o.traces)
	if err != nil {
		return nil, err
	}
	for i, r := range runs {
		r.refresh(time.Now(), o.model)
		if err := process.Send(r.traces); err != nil {
			return nil, err
		}
		if err := awaitRuns(ctx, process, i+1, len(runs)); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func runAgent(ctx context.Context, process *collector.Process, o options) ([]*run, error) {
	agent := exec.CommandContext(ctx, o.agent[0], o.agent[1:]...)
	agent.Env = append(os.Environ(), "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+process.Address("otlp"))
	agent.Stdout, agent.Stderr = os.Stdout, os.Stderr
	if err := agent.Run(); err != nil {
		return nil, fmt.Errorf("the agent: %w", err)
	}
	// The file exporter writes once a second.
	if err := pause(ctx, 3*time.Second); err != nil {
		return nil, err
	}
	runs, err := readRuns(process.Path(tracesFile))
	if err != nil {
		return nil, err
	}
	return runs, awaitRuns(ctx, process, len(runs), len(runs))
}

// awaitRuns waits until want runs are done with, guidelines included.
func awaitRuns(ctx context.Context, process *collector.Process, want, total int) error {
	for shown := want - 1; ; {
		scores, err := process.Metrics()
		if err != nil {
			return err
		}
		health, err := process.Telemetry()
		if err != nil {
			return err
		}
		dropped := health.Sum("otelcol_processor_consistency_runs_dropped") + health.Sum("otelcol_processor_consistency_runs_dropped_total")
		done := int(scores.Sum("consistency_runs_total") + dropped)
		if done != shown {
			shown = done
			fmt.Fprintf(os.Stderr, "\rScored %d of %d runs", done, total)
		}
		if done >= want && health.Sum("otelcol_processor_consistency_queued_runs") == 0 {
			if want == total {
				fmt.Fprint(os.Stderr, "\n\n")
			}
			return nil
		}
		if err := pause(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
