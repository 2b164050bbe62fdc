package provider

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gobwas/glob"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/confmap"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	defaultTimeout = 5 * time.Minute
	// flexTimeout is what OpenAI advises for its flex tier.
	flexTimeout = 15 * time.Minute
	slowToken   = 50 * time.Millisecond
)

// EndpointConfig says where the prompts of some models may go.
type EndpointConfig struct {
	confighttp.ClientConfig `mapstructure:",squash"`
	// Models are globs, in which * also matches a slash.
	Models []string `mapstructure:"models"`
	// RecordedHosts are the hosts besides its own, such as a gateway, whose calls it may replay.
	RecordedHosts []string `mapstructure:"recorded_hosts"`
	// API is used for steps that do not say which API they used.
	API    genai.API           `mapstructure:"api"`
	APIKey configopaque.String `mapstructure:"api_key"`
	// Deployment is Azure's name for the model. It is sent in place of the recorded one.
	Deployment string `mapstructure:"deployment"`
	// ExtraFields are fields of a recorded body that the user knows to be safe to send to a hosted API.
	ExtraFields []string `mapstructure:"extra_fields"`
	// Flavor names the provider's software. Empty means: tell it from the URL and the responses.
	Flavor      Flavor `mapstructure:"flavor"`
	MaxInFlight int    `mapstructure:"max_in_flight"`
	// GrowInFlightTo lets more calls than MaxInFlight go at once while the endpoint copes. It is for a limit that nobody chose.
	// The runs in progress stay at MaxInFlight, so it helps only where a step takes several calls.
	GrowInFlightTo int `mapstructure:"-"`
	// RequestsPerMinute spaces calls evenly. Zero means no limit.
	RequestsPerMinute float64 `mapstructure:"requests_per_minute"`
	MaxRetries        int     `mapstructure:"max_retries"`
	// MinOutputCap is the least output cap of a replay whose request has none of its own.
	MinOutputCap int `mapstructure:"min_output_cap"`
	// ServiceTier is sent as service_tier, such as "flex".
	ServiceTier string `mapstructure:"service_tier"`
	Prices      Prices `mapstructure:"prices"`
}

// DefaultEndpointConfig lacks only the URL and the models.
func DefaultEndpointConfig() EndpointConfig {
	return EndpointConfig{
		ClientConfig: confighttp.NewDefaultClientConfig(),
		API:          genai.APIChat,
		MaxInFlight:  32,
		MaxRetries:   3,
		MinOutputCap: 1024,
	}
}

// Unmarshal applies the defaults, which the Collector cannot do for the items of a list.
func (c *EndpointConfig) Unmarshal(conf *confmap.Conf) error {
	*c = DefaultEndpointConfig()
	return conf.Unmarshal(c)
}

// Validate names the key at fault. It never quotes the URL, which may hold a key.
func (c *EndpointConfig) Validate() error {
	var errs []error
	check := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	address, err := url.Parse(strings.TrimSpace(c.Endpoint))
	check(err == nil && address.Hostname() != "" && (address.Scheme == "http" || address.Scheme == "https"),
		"endpoint must be an http or https URL, such as https://api.openai.com/v1")
	_, badProxy := url.ParseRequestURI(c.ProxyURL)
	check(badProxy == nil || c.ProxyURL == "", "proxy_url must be a URL")
	check(len(c.Models) > 0, `models must list the models whose prompts may go here, such as ["gpt-*"]`)
	for _, pattern := range c.Models {
		_, err := glob.Compile(pattern)
		check(err == nil && pattern != "", "models: %q is not a glob", pattern)
	}
	for i, host := range c.RecordedHosts {
		host = strings.TrimSpace(host)
		check(genai.Address(host, "") != genai.NoAddress && !strings.ContainsAny(host, ",?"),
			"recorded_hosts[%d] must be one host, such as gateway.internal or *.openai.azure.com", i)
	}
	for _, name := range c.ExtraFields {
		check(fieldName.MatchString(name), "extra_fields: %q is not the name of one field", name)
		check(!neverSent(name), "extra_fields: %s is never sent, since it could spoil a sample, or have the provider store, bill or run something", name)
	}
	check(c.Deployment == "" || fieldName.MatchString(c.Deployment), "deployment must be one name, such as gpt-4o-prod")
	check(c.Deployment == "" || !cloudsOwn(c.API), "deployment is for Azure, which has no %s API", c.API)
	if err == nil && c.Deployment != "" {
		_, named, found := strings.Cut(address.Path, "/deployments/")
		check(!found || strings.HasPrefix(named+"/", c.Deployment+"/"), "deployment differs from the one in endpoint")
	}
	_, known := apis[c.API]
	check(known || c.API == "", "api must be chat, responses, anthropic, gemini or bedrock, not %q", c.API)
	check(c.Flavor == "" || slices.Contains(flavors, c.Flavor), "flavor must be one of %v, not %q", flavors, c.Flavor)
	check(!strings.ContainsFunc(c.key(), unicode.IsControl), "api_key holds a line break or a control character")
	check(c.MaxInFlight > 0, "max_in_flight must be at least 1")
	check(c.Timeout >= 0, "timeout must not be negative")
	check(c.RequestsPerMinute >= 0, "requests_per_minute must not be negative")
	check(c.MaxRetries >= 0, "max_retries must not be negative")
	check(c.MinOutputCap > 0, "min_output_cap must be at least 1")
	p := c.Prices
	check(min(p.Input, p.Output, p.read(), p.write()) >= 0, "prices must not be negative")
	check(max(p.Input, p.Output, p.read(), p.write()) == 0 || p.Input > 0 && p.Output > 0, "prices needs both input and output")
	return errors.Join(errs...)
}

func (c *EndpointConfig) mostInFlight() int { return max(c.MaxInFlight, c.GrowInFlightTo) }

// key drops the line break that ends a key read from a file.
func (c *EndpointConfig) key() string { return strings.TrimSpace(string(c.APIKey)) }

func (c *EndpointConfig) timeout(outputCap int) time.Duration {
	switch {
	case c.Timeout > 0:
		return c.Timeout
	case c.ServiceTier == "flex":
		return flexTimeout
	}
	// Timing out on long answers, and drawing again, would favour the short ones.
	return min(max(defaultTimeout, time.Duration(outputCap)*slowToken), flexTimeout)
}
