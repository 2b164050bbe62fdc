package consistencyprocessor

import (
	"context"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/processor"
)

// shared is the one analyzer behind all the instances of a processor id.
//
// The Collector creates an instance for each pipeline, creates all before it starts
// any, and starts receivers last. So the first Start knows every pipeline, and can
// start the analyzer; a sink only waits for its own instance's Start, which comes
// after that of everything downstream.
//
// The first Shutdown of any instance stops the analyzer. Counting references and
// stopping at the last one is simpler, and loses data: unrelated pipelines stop in
// random order, so the exporter of the scores may be gone by then. At the first,
// every sink is still alive. Spans can still come until the last Shutdown, and
// nothing can report them then: a successor after a reload counts their steps.
type shared struct {
	config    *Config
	settings  processor.Settings
	pipelines pipelines

	starting, stopping sync.Once
	// instances counts those that have not been shut down.
	instances atomic.Int64
	// running is nil before Start, after the last Shutdown, and when there is nowhere to report.
	running atomic.Pointer[analyzer]
}

// pipelines is where the processor id is used.
type pipelines struct {
	readsSpans bool
	metrics    []*metricsSink
	records    []*recordSink
}

func (s *shared) start(ctx context.Context, host component.Host) (err error) {
	s.starting.Do(func() {
		logger := s.settings.Logger
		if len(s.pipelines.metrics)+len(s.pipelines.records) == 0 {
			logger.Warn("The processor is in no metrics or logs pipeline, so it has nowhere to report and analyses nothing")
			return
		}
		if !s.pipelines.readsSpans {
			logger.Warn("The processor is in no traces pipeline, so it sees no spans")
		}
		config := *s.config
		config.Intake.Trials.Unused = len(s.pipelines.records) == 0
		if len(s.pipelines.records) == 0 && (config.Engine.Guidelines.Enabled || config.Engine.Hunt.Share > 0) {
			logger.Warn("Guidelines and hunting are off: their results are records, and the processor is in no logs pipeline")
			config.Engine.Guidelines.Enabled, config.Engine.Hunt.Share = false, 0
		}
		var a *analyzer
		if a, err = startAnalyzer(ctx, &config, s.settings, host, s.pipelines); err == nil {
			s.running.Store(a)
		}
	})
	return err
}

// stop is called once for each instance.
func (s *shared) stop() {
	s.stopping.Do(func() {
		s.starting.Do(func() {})
		if a := s.running.Load(); a != nil {
			a.stop()
		}
	})
	if s.instances.Add(-1) == 0 {
		if a := s.running.Swap(nil); a != nil {
			a.leave()
		}
	}
}
