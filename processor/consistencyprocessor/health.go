package consistencyprocessor

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/processor/consistencyprocessor/internal/metadata"
)

// logEvery is how often one kind of trouble is logged. The metrics count every case.
const logEvery = 10 * time.Minute

// health reports on the processor itself, through the Collector's own telemetry.
type health struct {
	meters *metadata.TelemetryBuilder
	logger *zap.Logger

	mu       sync.Mutex
	loggedAt map[string]time.Time
}

func newHealth(set component.TelemetrySettings) (*health, error) {
	meters, err := metadata.NewTelemetryBuilder(set)
	return &health{meters: meters, logger: set.Logger, loggedAt: map[string]time.Time{}}, err
}

func (h *health) buffered(bytes int64, openRuns int) {
	h.meters.ProcessorConsistencyBuffered.Record(context.Background(), bytes)
	h.meters.ProcessorConsistencyOpenRuns.Record(context.Background(), int64(openRuns))
}

func (h *health) queued(runs int64) {
	h.meters.ProcessorConsistencyQueuedRuns.Add(context.Background(), runs)
}

func (h *health) called(endpoint string, took time.Duration, failed bool) {
	outcome := "ok"
	if failed {
		outcome = "failed"
	}
	labels := metric.WithAttributes(attribute.String("endpoint", endpoint), attribute.String("outcome", outcome))
	h.meters.ProcessorConsistencyCallDuration.Record(context.Background(), took.Seconds(), labels)
}

func (h *health) droppedRun(why genai.Reason) {
	h.meters.ProcessorConsistencyRunsDropped.Add(context.Background(), 1, metric.WithAttributes(attribute.String("reason", string(why))))
}

func (h *health) droppedRecords(records int) {
	if records > 0 {
		h.meters.ProcessorConsistencyRecordsDropped.Add(context.Background(), int64(records))
	}
}

// failed tells the operator, now and then, why steps go unscored and what to change.
func (h *health) failed(err error) {
	reason := genai.ReasonOf(err)
	switch reason {
	case genai.Shutdown, genai.OwnCall, genai.Cleared:
		return
	}
	if h.due(string(reason)) {
		h.logger.Info("Steps are skipped", zap.String("reason", string(reason)), zap.String("fix", reason.Fix()), zap.Error(err))
	}
}

func (h *health) judgeFailed(err error) {
	if h.due("judge") {
		h.logger.Info("The judge failed, so steps are scored on their actions alone",
			zap.String("fix", "Choose a stronger judge.model, or set prose: ignore."), zap.Error(err))
	}
}

// due reports whether a kind of trouble should be logged now.
func (h *health) due(trouble string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if at, logged := h.loggedAt[trouble]; logged && time.Since(at) < logEvery {
		return false
	}
	h.loggedAt[trouble] = time.Now()
	return true
}
