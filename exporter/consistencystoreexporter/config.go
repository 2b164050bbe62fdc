package consistencystoreexporter

import (
	"errors"
	"fmt"
	"net"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/flippoint/flippoint/exporter/internal/queue"
	"github.com/flippoint/flippoint/internal/serve"
	"github.com/flippoint/flippoint/internal/store"
)

// Config is the exporter's settings.
type Config struct {
	// DSN is the path of a SQLite file, or a PostgreSQL connection string.
	DSN configopaque.String `mapstructure:"dsn"`
	// Retention is how long a record is kept after it was stored. 0 keeps it for ever.
	Retention time.Duration                                    `mapstructure:"retention"`
	HTTP      configoptional.Optional[confighttp.ServerConfig] `mapstructure:"http"`
	Server    serve.Config                                     `mapstructure:",squash"`

	Timeout exporterhelper.TimeoutConfig                             `mapstructure:",squash"`
	Queue   configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	Retry   configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
}

func defaultConfig() component.Config {
	http := confighttp.NewDefaultServerConfig()
	http.NetAddr.Endpoint = "localhost:8890"
	// The helper drops a batch when its retries run out.
	retry := configretry.NewDefaultBackOffConfig()
	retry.InitialInterval, retry.MaxInterval, retry.MaxElapsedTime = time.Second, 10*time.Second, 0
	return &Config{
		DSN:       store.DefaultDSN,
		Retention: 30 * 24 * time.Hour,
		HTTP:      configoptional.Some(http),
		Server:    serve.DefaultConfig(),
		Timeout:   exporterhelper.TimeoutConfig{Timeout: time.Minute},
		Queue:     queue.DefaultConfig(),
		Retry:     retry,
	}
}

// Validate names the key at fault.
func (c *Config) Validate() error {
	if c.Retention != 0 && c.Retention < time.Second {
		return errors.New("retention must be a duration with a unit, such as 720h, or 0 to keep everything")
	}
	return errors.Join(store.CheckDSN(string(c.DSN)), checkHTTP(c.HTTP.Get()))
}

func checkHTTP(http *confighttp.ServerConfig) error {
	if http == nil {
		return nil
	}
	endpoint := http.NetAddr.Endpoint
	if _, _, err := net.SplitHostPort(endpoint); err != nil {
		return fmt.Errorf("http.endpoint must be host:port, such as localhost:8890, not %q", endpoint)
	}
	switch {
	case http.CORS.HasValue():
		return errors.New("http.cors is not supported: no other web page may read the store")
	case !serve.IsLoopback(endpoint) && !http.Auth.HasValue():
		return fmt.Errorf("http.endpoint %q is open to other machines, so it needs an authenticator in http.auth", endpoint)
	}
	return nil
}
