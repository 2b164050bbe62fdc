package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/testkit/collector"
)

const (
	pipelineRuns = 2000
	// settleTime is long enough for a run to end after its root span.
	settleTime = 4 * time.Second
)

const passThrough = `
receivers: {otlp: {protocols: {http: {endpoint: "{{otlp}}"}}}, nop: }
exporters: {nop: }
service: {pipelines: {traces: {receivers: [otlp], exporters: [nop]}}}
`

// consistency has the default settings, but for a budget that refuses nothing.
func consistency(percentage int, modelURL string) string {
	return fmt.Sprintf(`
processors:
  consistency:
    sampling_percentage: %d
    budget: {tokens_per_hour: 1000000000000}
    endpoints: [{models: ["*"], endpoint: "%s/v1"}]
service:
  pipelines:
    traces: {processors: [consistency]}
    metrics/consistency: {receivers: [nop], processors: [consistency], exporters: [nop]}
    logs/consistency: {receivers: [nop], processors: [consistency], exporters: [nop]}
`, percentage, modelURL)
}

// load is what a collector took to handle some traffic.
type load struct {
	cpu time.Duration
	// peak is its resident high-water mark, and idle what it held before the traffic.
	peak, idle float64
	calls      float64
	// megabytes is the size of the traffic.
	megabytes float64
}

// turn is how many requests one collector takes before the next has the same ones:
// short against changes in the machine's speed, and long against refilling its caches.
const turn = 50

// drive sends traffic through a collector, and waits until all of it is analysed.
func (b *bench) drive(t traffic, config string) load { return b.driveInTurns(t, []string{config})[0] }

// driveInTurns is drive for several collectors, which run side by side.
func (b *bench) driveInTurns(t traffic, configs []string, env ...string) (loads []load) {
	processes, before := make([]*collector.Process, len(configs)), make([]collector.Usage, len(configs))
	for i, config := range configs {
		processes[i] = b.startCollector(config, env...)
		defer processes[i].Kill()
		before[i] = must(processes[i].Usage())
	}
	for requests := range slices.Chunk(t, turn) {
		for _, i := range rand.Perm(len(processes)) {
			for _, body := range requests {
				failOn(processes[i].Post("traces", body))
			}
		}
	}
	time.Sleep(settleTime)
	for i, p := range processes {
		loads = append(loads, finalLoad(p, before[i]))
		loads[i].megabytes = t.megabytes()
	}
	return loads
}

func finalLoad(p *collector.Process, before collector.Usage) load {
	health := must(p.Telemetry())
	for health.Sum("otelcol_processor_consistency_queued_runs") > 0 {
		time.Sleep(time.Second)
		health = must(p.Telemetry())
	}
	if health.Sum("otelcol_processor_consistency_runs_dropped") > 0 {
		failOn(errors.New("the collector dropped runs, so its figures would flatter it"))
	}
	if strings.Contains(p.Log(), "panicked") {
		failOn(errors.New("the collector skipped steps after a panic, so its figures would flatter it"))
	}
	l := loadBetween(before, must(p.Usage()))
	l.calls = health.Sum("otelcol_processor_consistency_call_duration_count")
	return l
}

func loadBetween(before, after collector.Usage) load {
	return load{cpu: after.CPU - before.CPU, peak: float64(after.PeakRSS) / mib, idle: float64(before.RSS) / mib}
}

func (b *bench) startCollector(config string, env ...string) *collector.Process {
	dir := must(os.MkdirTemp(b.scratch, "collector"))
	return must(collector.Start(collector.Options{Binary: must(filepath.Abs(collectorBinary)), Dir: dir, Configs: []string{passThrough, config}, Env: env}))
}

func (b *bench) memory() {
	model := b.serveModel()
	defer model.Close()
	measure := func(name string, t traffic, percentage, rounds int, want target) float64 {
		var ratios, through, ours series
		for i := range rounds {
			// One after another: taking turns would slow the traffic, and leave us less to hold at once.
			through, ours = append(through, b.drive(t, "{}").peak), append(ours, b.drive(t, consistency(percentage, model.URL)).peak)
			ratios = append(ratios, ours[i]/through[i])
		}
		report("peak memory against pass-through, "+name, ratios.median(), want,
			"%s; %.0f MiB against %.0f; %.0f MB", ratios, ours.median(), through.median(), t.megabytes())
		return ratios.median()
	}
	want := atMost(1.25)
	b.summary.add(peakMemory, measure("at 5%", b.agentTraffic(pipelineRuns, true), 5, b.rounds, want), "times", want)
	measure("all sampled and held open", b.agentTraffic(pipelineRuns, false), 100, 1, noTarget)
}
