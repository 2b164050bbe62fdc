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

// largestExport is the size at which check is measured. The other exports are far below it.
const largestExport = 1e9

// export writes batches as JSON Lines until it has written most of them, or largestExport
// bytes. It returns the file's path and size, and the number of batches.
func (b *bench) export(most int, batch func(number int) ptrace.Traces) (path string, size, batches int) {
	file := must(os.Create(filepath.Join(b.scratch, "export.jsonl")))
	defer file.Close()
	out := bufio.NewWriter(file)
	for ; batches < most && size < largestExport; batches++ {
		line := must(new(ptrace.JSONMarshaler).MarshalTraces(batch(batches)))
		size += must(out.Write(append(line, '\n')))
	}
	failOn(out.Flush())
	return file.Name(), size, batches
}

func (b *bench) agentRun(number int) ptrace.Traces { return b.airline.Run(number).Traces(time.Now()) }

// command is a finished run of the CLI.
type command struct {
	output    gjson.Result
	wall, cpu time.Duration
	peakMiB   float64
}

// mustFindAllStable checks an analyze whose model answered every step as production did.
func (c command) mustFindAllStable(steps int) {
	if stable := len(c.output.Get(`runs.#.steps.#(flip_probability==0)#|@flatten`).Array()); stable != steps {
		failOn(fmt.Errorf("%d of %d steps were scored as stable", stable, steps))
	}
}

func runCLI(args ...string) command { return runBinary(cliBinary, args...) }

func runBinary(binary string, args ...string) (c command) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(binary, append(args, "--json")...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	failOn(cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				failOn(fmt.Errorf("flippoint %s: %w: %s", args[0], err, &stderr))
			}
			c.output, c.wall, c.cpu = gjson.ParseBytes(stdout.Bytes()), time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return c
		case <-time.After(20 * time.Millisecond):
			if usage, err := collector.UsageOf(cmd.Process.Pid); err == nil {
				c.peakMiB = float64(usage.PeakRSS) / mib
			}
		}
	}
}
