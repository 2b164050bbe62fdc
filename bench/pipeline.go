package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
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

func tailSampling(percentage int) string {
	return fmt.Sprintf(`
processors:
  tail_sampling:
    decision_wait: 5m
    policies: [{name: share, type: probabilistic, probabilistic: {sampling_percentage: %d}}]
service: {pipelines: {traces: {processors: [tail_sampling]}}}
`, percentage)
}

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
}

// turn is how many requests one collector takes before the next has the same ones:
// short against changes in the machine's speed, and long against refilling its caches.
const turn = 50

// drive sends traffic through a collector, and waits until all of it is analysed.
func (b *bench) drive(t traffic, config string) (load, error) {
	loads, err := b.driveInTurns(t, []string{config})
	if err != nil {
		return load{}, err
	}
	return loads[0], nil
}

// driveInTurns is drive for several collectors, which run side by side.
func (b *bench) driveInTurns(t traffic, configs []string, env ...string) ([]load, error) {
	processes, before := make([]*collector.Process, len(configs)), make([]collector.Usage, len(configs))
	for i, config := range configs {
		p, err := b.startCollector(config, env...)
		if err != nil {
			return nil, err
		}
		defer p.Kill()
		processes[i] = p
		if before[i], err = p.Usage(); err != nil {
			return nil, err
		}
	}
	for requests := range slices.Chunk(t, turn) {
		for _, i := range rand.Perm(len(processes)) {
			for _, body := range requests {
				if err := processes[i].Post("traces", body); err != nil {
					return nil, err
				}
			}
		}
	}
	time.Sleep(settleTime)
	loads := make([]load, len(configs))
	for i, p := range processes {
		var err error
		if loads[i], err = finalLoad(p, before[i]); err != nil {
			return nil, err
		}
	}
	return loads, nil
}

func finalLoad(p *collector.Process, before collector.Usage) (load, error) {
	health, err := p.Telemetry()
	for err == nil && health.Sum("otelcol_processor_consistency_queued_runs") > 0 {
		time.Sleep(time.Second)
		health, err = p.Telemetry()
	}
	if err != nil {
		return load{}, err
	}
	if health.Sum("otelcol_processor_consistency_runs_dropped") > 0 {
		return load{}, errors.New("the collector dropped runs, so its figures would flatter it")
	}
	after, err := p.Usage()
	l := loadBetween(before, after)
	l.calls = health.Sum("otelcol_processor_consistency_call_duration_count")
	return l, err
}

func loadBetween(before, after collector.Usage) load {
	return load{cpu: after.CPU - before.CPU, peak: float64(after.PeakRSS) / mib, idle: float64(before.RSS) / mib}
}

func (b *bench) startCollector(config string, env ...string) (*collector.Process, error) {
	dir, err := os.MkdirTemp(b.scratch, "collector")
	if err != nil {
		return nil, err
	}
	binary, err := filepath.Abs(collectorBinary)
	if err != nil {
		return nil, err
	}
	return collector.Start(collector.Options{Binary: binary, Dir: dir, Configs: []string{passThrough, config}, Env: env})
}

func (b *bench) memory() error {
	model := b.serveModel(0)
	defer model.Close()
	for _, c := range []struct {
		name       string
		percentage int
		roots      bool
		want       target
	}{
		{"at 5%", 5, true, atMost(1.0 / 8)},
		{"all sampled and held open", 100, false, atMost(1.0 / 4)},
	} {
		t := b.agentTraffic(pipelineRuns, c.roots)
		// One after another: taking turns would slow the traffic, and leave us less to hold at once.
		var loads []load
		for _, config := range []string{"{}", tailSampling(c.percentage), consistency(c.percentage, model.URL)} {
			l, err := b.drive(t, config)
			if err != nil {
				return err
			}
			loads = append(loads, l)
		}
		report("peak memory against tail_sampling, "+c.name, loads[2].peak/loads[1].peak, c.want,
			"%.0f MiB against %.0f; pass-through %.0f; %.0f MB, %.0f calls", loads[2].peak, loads[1].peak, loads[0].peak, t.megabytes(), loads[2].calls)
	}
	return nil
}
