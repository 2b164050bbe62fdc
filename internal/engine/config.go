package engine

import (
	"errors"
	"fmt"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/engine/judge"
	"github.com/flippoint/flippoint/internal/engine/provider"
)

// MaxSamples is the most samples that a step can be given.
const MaxSamples = 128

// The values of Config.Temperature and RecordsConfig.Content.
const (
	TemperatureRaised   = "raised"
	TemperatureRecorded = "recorded"
	ContentNone         = "none"
	ContentActions      = "actions"
)

// Config says how steps are analysed.
type Config struct {
	// Samples is k, the number of fresh answers drawn for a step.
	Samples int `mapstructure:"samples"`
	// Threshold is the flip probability from which a step is a flip point.
	Threshold float64 `mapstructure:"threshold"`
	// Temperature is "raised", which lifts a recorded temperature to 0.5, or "recorded".
	Temperature string                    `mapstructure:"temperature"`
	Decision    decision.Config           `mapstructure:",squash"`
	Judge       judge.Config              `mapstructure:"judge"`
	Records     RecordsConfig             `mapstructure:"records"`
	Guidelines  GuidelinesConfig          `mapstructure:"guidelines"`
	Hunt        HuntConfig                `mapstructure:"hunt"`
	Endpoints   []provider.EndpointConfig `mapstructure:"endpoints"`
}

// RecordsConfig says what records may hold.
type RecordsConfig struct {
	// Content is "none", or "actions" to include the values in each decision.
	Content string `mapstructure:"content"`
	// Keys gives each group a key by which compare knows it again.
	Keys bool `mapstructure:"-"`
}

// GuidelinesConfig says whether flips become guidelines.
type GuidelinesConfig struct {
	Enabled bool `mapstructure:"enabled"`
	// Model writes the text, on the step's own endpoint. Empty means the step's model.
	Model string `mapstructure:"model"`
	// Embeddings compares steps by meaning. The store needs the same model.
	Embeddings embedding.Config `mapstructure:"embeddings"`
}

// HuntConfig sets up the search for flips outside the fair sample.
type HuntConfig struct {
	// Share is the part of the collector's budget that goes to hunting.
	Share float64 `mapstructure:"share"`
	// PriorityTools give the runs that called one a share of their own.
	PriorityTools []string `mapstructure:"priority_tools"`
}

// DefaultConfig has everything but the endpoints.
func DefaultConfig() Config {
	return Config{
		Samples:     5,
		Threshold:   0.2,
		Temperature: TemperatureRaised,
		Decision:    decision.DefaultConfig(),
		Records:     RecordsConfig{Content: ContentNone},
	}
}

// Validate checks this struct's own keys. confmap.Validate reaches the nested ones.
func (c *Config) Validate() error {
	var errs []error
	if c.Samples < 1 || c.Samples > MaxSamples {
		errs = append(errs, fmt.Errorf("samples must be from 1 to %d, not %d", MaxSamples, c.Samples))
	}
	if !(c.Threshold > 0 && c.Threshold <= 1) {
		errs = append(errs, fmt.Errorf("threshold must be above 0 and at most 1, not %v", c.Threshold))
	}
	if c.Temperature != TemperatureRaised && c.Temperature != TemperatureRecorded {
		errs = append(errs, fmt.Errorf("temperature must be %q or %q, not %q", TemperatureRaised, TemperatureRecorded, c.Temperature))
	}
	if c.Records.Content != ContentNone && c.Records.Content != ContentActions {
		errs = append(errs, fmt.Errorf("records.content must be %q or %q, not %q", ContentNone, ContentActions, c.Records.Content))
	}
	if !(c.Hunt.Share >= 0 && c.Hunt.Share < 1) {
		errs = append(errs, fmt.Errorf("hunt.share must be at least 0 and below 1, not %v", c.Hunt.Share))
	}
	if len(c.Endpoints) == 0 {
		errs = append(errs, errors.New("endpoints must list at least one endpoint"))
	}
	return errors.Join(errs...)
}
