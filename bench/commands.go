package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// check reads 1 GB exports with check, and scores all their steps with analyze.
func (b *bench) check() {
	model := b.serveModel()
	defer model.Close()
	for _, shape := range []struct {
		name string
		run  func(number int) ptrace.Traces
	}{{"agent runs", b.agentRun}, {"one-step runs", b.oneStepRun}, {"documents", b.documentRun}} {
		path, size, runs := b.export(math.MaxInt, shape.run)
		checked := runCLI("check", path)
		steps := int(checked.output.Get("steps").Int())
		if read := int(checked.output.Get("runs").Int()); read != runs || int(checked.output.Get("replayable").Int()) != steps {
			failOn(fmt.Errorf("check read %d of %d runs, or skipped steps", read, runs))
		}
		report("check on 1 GB of "+shape.name+", MB/s", float64(size)/1e6/checked.wall.Seconds(), atLeast(100), "%.1f s, %.1f s of CPU", checked.wall.Seconds(), checked.cpu.Seconds())
		report("check on 1 GB of "+shape.name+", peak MiB", checked.peakMiB, atMost(300), "%d runs", runs)

		analysed, want := runCLI("analyze", path, "--endpoint", model.URL+"/v1"), atMost(400)
		if scored := int(analysed.output.Get("scored").Int()); scored != steps {
			failOn(fmt.Errorf("analyze scored %d of %d steps", scored, steps))
		}
		report("analyze on 1 GB of "+shape.name+", peak MiB", analysed.peakMiB, want, "%d steps in %.0f s, %.0f s of CPU", steps, analysed.wall.Seconds(), analysed.cpu.Seconds())
		b.summary.add(analyzeMemory, analysed.peakMiB, "MiB on "+shape.name, want)
		failOn(os.Remove(path))
	}
}

// documentRun is a run's first step, about 200 kB of text that no other run shares.
func (b *bench) documentRun(number int) ptrace.Traces {
	run, random := b.airline.Run(number), rand.New(rand.NewPCG(1, uint64(number)))
	var document []byte
	for len(document) < 200_000 {
		document = append(strconv.AppendUint(document, random.Uint64N(1e9), 36), ' ')
	}
	run.Messages = run.Messages[:3]
	run.Messages[1].Content += "\n\n" + string(document)
	return run.Traces(time.Now())
}

// oneStepRun is a run's first step, under instructions of one line. The model does not know it, so it flips.
func (b *bench) oneStepRun(number int) ptrace.Traces {
	run := b.airline.Run(number)
	run.Messages = run.Messages[:3]
	run.Messages[0].Content = fmt.Sprint("You serve an airline's customers. This is conversation ", number)
	return run.Traces(time.Now())
}

// commands times the rest of the CLI on a small and a large input.
func (b *bench) commands() {
	model := b.serveModel()
	defer model.Close()
	for _, runs := range []int{10, 1000} {
		spans, _, _ := b.export(runs, b.agentRun)
		size, result := fmt.Sprint(runs, " runs"), filepath.Join(b.scratch, "result.json")
		analysed := timeCLI(size, "analyze", spans, "--endpoint", model.URL+"/v1", "--html", filepath.Join(b.scratch, "page.html"))
		failOn(os.WriteFile(result, []byte(analysed.output.Raw), 0o600))
		timeCLI(size, "compare", result, result)
		timeCLI(size, "passk", spans, "--k", "1")

		last, cases := b.airline.Run(runs - 1).Steps()[0].SpanID.String(), must(os.MkdirTemp(b.scratch, "cases"))
		timeCLI(size, "step", spans, "--span", last, "--endpoint", model.URL+"/v1", "--save", filepath.Join(cases, "0.yaml"))
		saved := must(os.ReadFile(filepath.Join(cases, "0.yaml")))
		for number := range runs {
			failOn(os.WriteFile(filepath.Join(cases, fmt.Sprint(number, ".yaml")), saved, 0o600))
		}
		timeCLI(fmt.Sprint(runs, " cases"), "test", cases, "--endpoint", model.URL+"/v1")
	}
}

func timeCLI(size string, args ...string) command {
	c := runCLI(args...)
	report("seconds of CPU for "+args[0]+", "+size, c.cpu.Seconds(), noTarget, "%v of wall time, %.0f MiB", c.wall.Round(time.Millisecond), c.peakMiB)
	return c
}
