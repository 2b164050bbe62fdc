package consistencystoreexporter

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"

	"github.com/flippoint/flippoint/exporter/consistencystoreexporter/internal/metadata"
	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/serve"
	"github.com/flippoint/flippoint/internal/store"
)

// retryInterval spaces out attempts to reach the database and to take the port.
const retryInterval = 5 * time.Second

type storeExporter struct {
	config    *Config
	settings  component.TelemetrySettings
	telemetry *metadata.TelemetryBuilder

	// running ends when all work must stop.
	running    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
	// These are set by start.
	host  component.Host
	store *store.Store

	health struct {
		sync.Mutex
		failing bool
	}
}

// start touches no database: one that is down must not keep the collector's other pipelines from running.
func (e *storeExporter) start(ctx context.Context, host component.Host) (err error) {
	if e.store, err = store.New(string(e.config.DSN)); err != nil {
		return err
	}
	e.host = host
	warm := e.store.Ready
	if config := e.config.HTTP.Get(); config != nil {
		handler := serve.New(e.store, e.config.Server, config.Auth.HasValue(), func(err error) {
			e.settings.Logger.Warn("Could not read the store", zap.Error(err))
		})
		if err := e.serve(ctx, config, handler); err != nil {
			return err
		}
		warm = handler.Warm
	}
	e.background.Go(func() { e.maintain(warm) })
	return nil
}

func (e *storeExporter) shutdown(context.Context) error {
	e.stop()
	e.background.Wait()
	e.telemetry.Shutdown()
	if e.store == nil {
		return nil
	}
	return e.store.Close()
}

// push fails only for what a retry can cure. A record that is unfit is counted and left out.
func (e *storeExporter) push(ctx context.Context, ld plog.Logs) error {
	if err := e.running.Err(); err != nil {
		return err
	}
	batch, unreadable := otlpout.Records(ld)
	refused, err := e.store.Write(ctx, batch)
	if e.report(err); err != nil {
		return err
	}
	stored := batch.Len() - len(refused)
	if lost := ld.LogRecordCount() - stored; lost > 0 {
		e.telemetry.ExporterConsistencyStoreRecordsRefused.Add(ctx, int64(lost))
		e.settings.Logger.Warn("Left out records that cannot be stored", zap.Int("records", lost), zap.Error(errors.Join(append(refused, unreadable)...)))
	}
	return nil
}

// report tells the log and the collector's health check when the database fails, and when it is back.
func (e *storeExporter) report(err error) {
	e.health.Lock()
	defer e.health.Unlock()
	if e.running.Err() != nil || e.health.failing == (err != nil) {
		return
	}
	if e.health.failing = err != nil; e.health.failing {
		e.settings.Logger.Error("The store cannot be used; records wait in the sending queue", zap.Error(err))
		componentstatus.ReportStatus(e.host, componentstatus.NewRecoverableErrorEvent(err))
		return
	}
	e.settings.Logger.Info("The store is back")
	componentstatus.ReportStatus(e.host, componentstatus.NewEvent(componentstatus.StatusOK))
}

// maintain opens the database as soon as it can, and from then on applies the retention.
func (e *storeExporter) maintain(open func(context.Context) error) {
	for {
		err := open(e.running)
		if e.report(err); err == nil {
			break
		}
		if !e.wait(retryInterval) {
			return
		}
	}
	for retention := e.config.Retention; retention > 0; {
		if _, err := e.store.Expire(e.running, time.Now().Add(-retention)); err != nil && e.running.Err() == nil {
			e.settings.Logger.Warn("Could not remove the records that are past retention", zap.Error(err))
		}
		if !e.wait(min(retention/2, time.Hour)) {
			return
		}
	}
}

// wait returns false when the exporter stops first.
func (e *storeExporter) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-e.running.Done():
		return false
	}
}
