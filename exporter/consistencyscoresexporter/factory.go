package consistencyscoresexporter

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/flippoint/flippoint/exporter/consistencyscoresexporter/internal/metadata"
	"github.com/flippoint/flippoint/exporter/internal/queue"
	"github.com/flippoint/flippoint/internal/otlpout"
)

// NewFactory returns the factory of the consistency_scores exporter.
func NewFactory() exporter.Factory {
	return exporter.NewFactory(metadata.Type, defaultConfig, exporter.WithLogs(createLogs, metadata.LogsStability))
}

func createLogs(ctx context.Context, set exporter.Settings, cfg component.Config) (exporter.Logs, error) {
	config := cfg.(*Config)
	e := &scoresExporter{config: config, settings: set.TelemetrySettings}
	running, abort := context.WithCancel(context.Background())
	queued, err := exporterhelper.NewLogs(ctx, set, cfg, queue.While(running, e.push),
		exporterhelper.WithStart(e.start), exporterhelper.WithShutdown(func(context.Context) error { abort(); return nil }),
		exporterhelper.WithTimeout(exporterhelper.TimeoutConfig{}), // each request has the client's
		exporterhelper.WithQueue(config.Queue), exporterhelper.WithRetry(config.Retry))
	return &queue.Logs{Logs: queued, Keep: otlpout.IsScore, Abort: abort}, err
}
