// Package queue is the sending queue of both exporters. It takes only our records: the pipeline also
// carries the application's logs, prompts among them, which a persistent queue would write to disk.
package queue

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"
)

// drainTimeout is how long the queue may take to empty at shutdown.
const drainTimeout = 3 * time.Second

// DefaultConfig has few consumers. The store's writers take turns, so more would only wait out their timeouts.
func DefaultConfig() configoptional.Optional[exporterhelper.QueueBatchConfig] {
	config := exporterhelper.NewDefaultQueueConfig()
	config.NumConsumers, config.QueueSize = 2, 10_000
	config.Batch = configoptional.Default(exporterhelper.NewDefaultBatchConfig())
	return configoptional.Some(config)
}

// While ends each push as soon as running ends.
func While(running context.Context, push consumer.ConsumeLogsFunc) consumer.ConsumeLogsFunc {
	return func(ctx context.Context, ld plog.Logs) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(running, cancel)()
		return push(ctx, ld)
	}
}

// Logs passes on only the records that Keep is true of.
type Logs struct {
	exporter.Logs
	Keep func(plog.LogRecord) bool
	// Abort makes every further push fail at once.
	Abort func()
}

// Capabilities says that the caller's logs stay as they are: the queue gets a copy.
func (*Logs) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

// ConsumeLogs queues the kept records, without their resource.
func (s *Logs) ConsumeLogs(ctx context.Context, ld plog.Logs) error {
	ours := plog.NewLogRecordSlice()
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			for _, lr := range sl.LogRecords().All() {
				if s.Keep(lr) {
					lr.CopyTo(ours.AppendEmpty())
				}
			}
		}
	}
	if ours.Len() == 0 {
		return nil
	}
	kept := plog.NewLogs()
	ours.MoveAndAppendTo(kept.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords())
	return s.Logs.ConsumeLogs(ctx, kept)
}

// Shutdown has a deadline, because the helper tries every queued batch in turn,
// and a destination that hangs would hold up the whole collector.
func (s *Logs) Shutdown(ctx context.Context) error {
	defer time.AfterFunc(drainTimeout, s.Abort).Stop()
	return s.Logs.Shutdown(ctx)
}
