package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/buffer"
)

const httpBatches = 2000

func (b *bench) cpu() {
	want := atMost(1.3)
	b.summary.add(agentCPU, b.addedCPU("agent spans", b.agentTraffic(pipelineRuns, true), want), "times", want)
}

func (b *bench) httpCPU() {
	b.addedCPU("HTTP spans, eight a trace", httpTraffic(httpBatches, webShape{perTrace: 8}), atMost(1.06))
	b.addedCPU("HTTP spans, one a trace, with session.id", httpTraffic(httpBatches, webShape{perTrace: 1, sessions: true}), atMost(1.06))
}

func (b *bench) addedCPU(name string, t traffic, want target) float64 {
	model := b.serveModel()
	defer model.Close()
	var seconds, ratios, noise series
	calls := 0.0
	for range b.rounds {
		// The second pass-through shows how far two equal collectors differ.
		loads := b.driveInTurns(t, []string{"{}", "{}", consistency(5, model.URL)}, "GOGC=off", "GOMEMLIMIT=512MiB")
		first, second, ours := loads[0].cpu.Seconds(), loads[1].cpu.Seconds(), loads[2].cpu.Seconds()
		through := (first + second) / 2
		seconds, ratios, noise = append(seconds, through), append(ratios, ours/through), append(noise, second/first)
		calls = loads[2].calls
	}
	report("CPU against pass-through at 5%, "+name, ratios.median(), want, "%s; pass-through %.2f s, against itself %s; %.0f MB, %.0f calls",
		ratios, seconds.median(), noise, t.megabytes(), calls)
	return ratios.median()
}

// series is one measure in each round.
type series []float64

func (s series) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

func (s series) String() string {
	return fmt.Sprintf("%.3f (%.3f to %.3f)", s.median(), slices.Min(s), slices.Max(s))
}

func (b *bench) allocations() {
	in := must(intake.New(intake.DefaultConfig(), buffer.Limits{SkipShare: 1}, component.TelemetrySettings{Logger: zap.NewNop()}))
	agent := b.agentRun(0)
	removeRoots(agent) // the root names a task, which makes the run a trial
	for _, c := range []struct {
		name  string
		batch ptrace.Traces
	}{{"agent spans", agent}, {"HTTP spans", httpBatch(rand.New(rand.NewPCG(1, 2)), webShape{perTrace: 8})}} {
		const repeats = 1000
		start := time.Now()
		allocations := testing.AllocsPerRun(repeats, func() { in.Traces(c.batch) })
		report("allocations for an unsampled batch of "+c.name, allocations, atMost(0),
			"%d spans, %v each", c.batch.SpanCount(), time.Since(start)/time.Duration(repeats*c.batch.SpanCount()))
	}
}
