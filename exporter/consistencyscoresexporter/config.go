package consistencyscoresexporter

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/flippoint/flippoint/exporter/internal/queue"
)

const (
	phoenix  = "phoenix"
	langfuse = "langfuse"
)

// Config is the exporter's settings.
type Config struct {
	// Viewer is phoenix or langfuse.
	Viewer string                  `mapstructure:"viewer"`
	Client confighttp.ClientConfig `mapstructure:",squash"`
	// APIKey is Phoenix's, and the other three are Langfuse's.
	APIKey      configopaque.String `mapstructure:"api_key"`
	PublicKey   string              `mapstructure:"public_key"`
	SecretKey   configopaque.String `mapstructure:"secret_key"`
	Environment string              `mapstructure:"environment"`

	Queue configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	Retry configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
}

func defaultConfig() component.Config {
	client := confighttp.NewDefaultClientConfig()
	client.Timeout = 30 * time.Second
	// A score was paid for, so it waits out an outage.
	retry := configretry.NewDefaultBackOffConfig()
	retry.MaxElapsedTime = 0
	return &Config{Client: client, Queue: queue.DefaultConfig(), Retry: retry}
}

var environmentName = regexp.MustCompile(`^[a-z0-9_-]*$`)

// Validate names the key at fault.
func (c *Config) Validate() error {
	u, err := url.Parse(c.Client.Endpoint)
	switch {
	case c.Viewer != phoenix && c.Viewer != langfuse:
		return fmt.Errorf("viewer must be phoenix or langfuse, not %q", c.Viewer)
	case err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || u.RawQuery != "":
		return errors.New("endpoint must be the viewer's address, such as http://localhost:6006 or https://cloud.langfuse.com")
	case c.Viewer == phoenix && c.PublicKey+string(c.SecretKey)+c.Environment != "":
		return errors.New("public_key, secret_key and environment are for Langfuse; Phoenix takes api_key")
	case c.Viewer == langfuse && (c.APIKey != "" || c.PublicKey == "" || c.SecretKey == ""):
		return errors.New("viewer langfuse needs the project's public_key and secret_key, and no api_key")
	case !environmentName.MatchString(c.Environment) || strings.HasPrefix(c.Environment, langfuse):
		return errors.New(`environment takes lower-case letters, digits, - and _, and must not begin with "langfuse"`)
	}
	return nil
}

// address also takes, as the endpoint, the one to which the user sends spans.
func (c *Config) address(path string) string {
	base := strings.TrimRight(c.Client.Endpoint, "/")
	return strings.TrimSuffix(strings.TrimSuffix(base, "/v1/traces"), "/api/public/otel") + path
}
