package consistencystoreexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/exporter/consistencystoreexporter/internal/metadata"
	"github.com/flippoint/flippoint/exporter/internal/queue"
	"github.com/flippoint/flippoint/internal/record"
)

// NewFactory returns the factory of the consistency_store exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, defaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createLogs(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
	config := cfg.(*Config)
	telemetry, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	e := &storeExporter{config: config, settings: set.TelemetrySettings, telemetry: telemetry}
	e.running, e.stop = context.WithCancel(context.Background())
	queued, err := exporterhelper.NewLogs(ctx, set, cfg, queue.While(e.running, e.push),
		exporterhelper.WithStart(e.start), exporterhelper.WithShutdown(e.shutdown),
		exporterhelper.WithTimeout(config.Timeout), exporterhelper.WithQueue(config.Queue), exporterhelper.WithRetry(config.Retry))
	return &queue.Logs{Logs: queued, Keep: isStored, Abort: e.stop}, err
}

func isStored(lr plog.LogRecord) bool {
	name := lr.EventName()
	return name == record.EventScorecard || name == record.EventGuideline || name == record.EventTrial
}
