package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/testkit/collector"
)

const (
	analyzeRuns    = 200
	analyzeLatency = 500 * time.Millisecond
)

// writeExport writes batches as JSON Lines, until next has no more, and returns the file's size.
func writeExport(path string, next func(written, size int) (ptrace.Traces, bool)) (size int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	for written := 0; ; written++ {
		td, ok := next(written, size)
		if !ok {
			return size, out.Flush()
		}
		line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(td)
		if err != nil {
			return 0, err
		}
		n, _ := out.Write(append(line, '\n')) // Flush reports a failure
		size += n
	}
}

// export writes airline runs for as long as more says so, and returns their steps.
func (b *bench) export(path string, more func(runs, size int) bool) (steps []int, size int, err error) {
	size, err = writeExport(path, func(runs, size int) (ptrace.Traces, bool) {
		if !more(runs, size) {
			return ptrace.Traces{}, false
		}
		run := b.airline.Run(runs)
		steps = append(steps, len(run.Steps()))
		return run.Traces(time.Now()), true
	})
	return steps, size, err
}

// command is a finished run of the CLI.
type command struct {
	output    gjson.Result
	wall, cpu time.Duration
	peakMiB   float64
}

// foundAllStable checks an analyze whose model answered every step as production did.
func (c command) foundAllStable(steps int) error {
	if stable := len(c.output.Get(`runs.#.steps.#(flip_probability==0)#|@flatten`).Array()); stable != steps {
		return fmt.Errorf("%d of %d steps were scored as stable", stable, steps)
	}
	return nil
}

func runCLI(args ...string) (c command, err error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(cliBinary, append(args, "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				return c, fmt.Errorf("flippoint %s: %w: %s", args[0], err, &stderr)
			}
			c.output, c.wall, c.cpu = gjson.ParseBytes(stdout.Bytes()), time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return c, nil
		case <-time.After(20 * time.Millisecond):
			if usage, err := collector.UsageOf(cmd.Process.Pid); err == nil {
				c.peakMiB = float64(usage.PeakRSS) / mib
			}
		}
	}
}

func (b *bench) analyze() error {
	path := filepath.Join(b.scratch, "analyze.jsonl")
	steps, _, err := b.export(path, func(runs, _ int) bool { return runs < analyzeRuns })
	if err != nil {
		return err
	}
	model := b.serveModel(analyzeLatency)
	defer model.Close()
	c, err := runCLI("analyze", path, "--endpoint", model.URL+"/v1")
	if err != nil {
		return err
	}
	all, altkCalls := 0, 0
	for _, n := range steps {
		all, altkCalls = all+n, altkCalls+min(n, altkMaxSteps)
	}
	if err := c.foundAllStable(all); err != nil {
		return err
	}
	// One call after another, with no time for its own work: the least that it could take.
	sequential := time.Duration(altkCalls) * analyzeLatency
	report("wall time of analyze, against ALTK-Evolve's procedure", c.wall.Seconds()/sequential.Seconds(), atMost(0.1),
		"%.0f s for %d steps, against its %d calls x %v = %.0f s", c.wall.Seconds(), all, altkCalls, analyzeLatency, sequential.Seconds())
	return nil
}
