package consistencystoreexporter

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"go.yaml.in/yaml/v3"

	"github.com/flippoint/flippoint/exporter/consistencystoreexporter/internal/metadata"
	"github.com/flippoint/flippoint/exporter/internal/queue"
	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
	"github.com/flippoint/flippoint/internal/store/storetest"
	"github.com/flippoint/flippoint/internal/testkit/collector"
)

func parse(t *testing.T, text string) (*Config, error) {
	var raw map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &raw))
	config := defaultConfig().(*Config)
	if err := confmap.NewFromStringMap(raw).Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func TestConfig(t *testing.T) {
	for text, fault := range map[string]string{
		`{}`:                             "",
		`http: {enabled: false}`:         "",
		`http: {endpoint: "[::1]:8890"}`: "",
		`http: {endpoint: "0.0.0.0:8890", auth: {authenticator: bearertokenauth}}`:    "",
		`{retention: 0, trace_url: "https://t.example/{trace_id}", pass_k: {k: [8]}}`: "",

		`http: {endpoint: "0.0.0.0:8890"}`:         "needs an authenticator",
		`http: {endpoint: ":8890"}`:                "needs an authenticator",
		`http: {endpoint: "localhost.example:80"}`: "needs an authenticator",
		`http: {endpoint: "http://localhost:80"}`:  "host:port",
		`http: {cors: {allowed_origins: ["*"]}}`:   "http.cors",
		`retention: 30`:                            "retention must be a duration with a unit",
		`retention: -1h`:                           "retention",
		`dsn: ""`:                                  "dsn",
		`trace_url: "https://t.example"`:           "trace_url",
		`pass_k: {k: [0]}`:                         "pass_k",
		`dns: x.db`:                                "dns",
	} {
		if _, err := parse(t, text); fault == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, fault, text)
		}
	}
	config, err := parse(t, `pass_k: {k: [8]}`)
	require.NoError(t, err)
	assert.Equal(t, []int{8}, config.Server.PassK.K)
}

func started(t *testing.T, text string) (exporter.Logs, *observer.ObservedLogs) {
	config, err := parse(t, text)
	require.NoError(t, err)
	set := exportertest.NewNopSettings(metadata.Type)
	core, logged := observer.New(zap.InfoLevel)
	set.Logger = zap.New(core)
	e, err := NewFactory().CreateLogs(t.Context(), set, config)
	require.NoError(t, err)
	require.NoError(t, e.Start(t.Context(), componenttest.NewNopHost()))
	return e, logged
}

func logsOf(traces ...string) plog.Logs {
	var batch record.Batch
	for _, trace := range traces {
		batch.Scorecards = append(batch.Scorecards, storetest.Scorecard(trace, storetest.Start, "sf"))
	}
	return otlpout.Logs(batch, pcommon.NewResource())
}

func holds(t *testing.T, dsn, trace string) bool {
	s, err := store.Open(t.Context(), dsn)
	require.NoError(t, err)
	defer s.Close()
	_, err = s.Run(t.Context(), storetest.TraceID(trace))
	return err == nil
}

func TestLifecycle(t *testing.T) {
	storetest.Each(t, func(t *testing.T, dsn string) {
		address := collector.FreeAddress()
		for _, trace := range []string{"a", "b"} {
			e, logged := started(t, "dsn: "+dsn+"\nhttp: {endpoint: "+address+"}")
			logs := logsOf("spoiled", trace)
			records := logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords()
			records.At(2).Body().SetStr(`{"steps": "SECRET"}`)
			logs.MarkReadOnly()
			require.NoError(t, e.ConsumeLogs(t.Context(), logs))

			response, err := http.Get("http://" + address + "/v1/guidelines?task=x")
			require.NoError(t, err)
			body, _ := io.ReadAll(response.Body)
			require.NoError(t, response.Body.Close())
			assert.Contains(t, string(body), `"guidelines":[]`)

			require.NoError(t, e.Shutdown(t.Context()))
			assert.True(t, holds(t, dsn, trace))
			refusals := logged.FilterField(zap.Int("records", 1)).All()
			require.Len(t, refusals, 1)
			assert.NotContains(t, refusals[0].ContextMap()["error"], "SECRET")
		}
	})
}

func TestOnlyOurRecordsAreQueued(t *testing.T) {
	queued := new(consumertest.LogsSink)
	logs := logsOf("a")
	logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().AppendEmpty().Body().SetStr("a prompt")
	require.NoError(t, (&queue.Logs{Logs: sinkExporter{LogsSink: queued}, Keep: isStored}).ConsumeLogs(t.Context(), logs))
	assert.Equal(t, []int{4, 1}, []int{logs.LogRecordCount(), queued.LogRecordCount()})
}

type sinkExporter struct {
	component.StartFunc
	component.ShutdownFunc
	*consumertest.LogsSink
}

func TestOutageAndRetention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		obstacle := filepath.Join(t.TempDir(), "volume")
		require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
		dsn := filepath.Join(obstacle, "flippoint.db")
		e, logged := started(t, "dsn: "+dsn+"\nhttp: {enabled: false}\nretention: 24h")
		require.NoError(t, e.ConsumeLogs(t.Context(), logsOf("a")))
		time.Sleep(time.Hour)
		assert.Equal(t, 1, logged.FilterLevelExact(zap.ErrorLevel).Len())

		require.NoError(t, os.Remove(obstacle))
		time.Sleep(23 * time.Hour)
		assert.True(t, holds(t, dsn, "a"))
		assert.Equal(t, 1, logged.FilterMessage("The store is back").Len())
		time.Sleep(3 * time.Hour)
		assert.False(t, holds(t, dsn, "a"))
		require.NoError(t, e.Shutdown(t.Context()))
	})
}

func TestTakenPortStopsNothing(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	dsn := storetest.SQLite(t)
	e, logged := started(t, "dsn: "+dsn+"\nhttp: {endpoint: "+taken.Addr().String()+"}")
	require.NoError(t, e.ConsumeLogs(t.Context(), logsOf("a")))
	require.NoError(t, e.Shutdown(t.Context()))
	assert.True(t, holds(t, dsn, "a"))
	assert.Equal(t, 1, logged.FilterMessageSnippet("in use").Len())
}
