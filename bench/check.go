package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/testkit/airline"
)

const checkBytes = 1e9

func (b *bench) check() error {
	path := filepath.Join(b.scratch, "check.jsonl")
	defer os.Remove(path)
	for _, c := range []struct {
		name string
		run  func(number int) airline.Run
	}{{"agent runs", b.airline.Run}, {"one-step runs", b.oneStepRun}} {
		runs := 0
		size, err := writeExport(path, func(written, size int) (ptrace.Traces, bool) {
			runs = written
			return c.run(written).Traces(time.Now()), size < checkBytes
		})
		if err != nil {
			return err
		}
		done, err := runCLI("check", path)
		if err != nil {
			return err
		}
		if read := int(done.output.Get("runs").Int()); read != runs || done.output.Get("replayable").Int() != done.output.Get("steps").Int() {
			return fmt.Errorf("check read %d of %d runs, or skipped steps", read, runs)
		}
		measure := "check on 1 GB of " + c.name
		report(measure+", MB/s", float64(size)/1e6/done.wall.Seconds(), atLeast(100), "%.1f s, %.1f s of CPU", done.wall.Seconds(), done.cpu.Seconds())
		report(measure+", peak MiB", done.peakMiB, atMost(300), "%d runs", runs)
	}
	return nil
}

// oneStepRun is a run's first step, under instructions of one line.
func (b *bench) oneStepRun(number int) airline.Run {
	run := b.airline.Run(number)
	run.Messages = run.Messages[:3]
	run.Messages[0].Content = fmt.Sprint("You serve an airline's customers. This is conversation ", number)
	return run
}
