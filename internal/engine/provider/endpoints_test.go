package provider

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func configFor(url string, api genai.API, models ...string) EndpointConfig {
	cfg := DefaultEndpointConfig()
	cfg.Endpoint, cfg.API, cfg.Models = url, api, models
	return cfg
}

func mustOpen(t testing.TB, model *scripted.Model, configs ...EndpointConfig) *Endpoints {
	all, err := Open(t.Context(), configs, Options{Transport: model})
	require.NoError(t, err)
	return all
}

type freePayer struct{}

func (freePayer) Reserve(context.Context, genai.Usage) (func(genai.Usage), error) {
	return func(genai.Usage) {}, nil
}

func TestFor(t *testing.T) {
	gemini := configFor("http://gemini.test", "", "g*")
	gemini.Flavor = Gemini
	all := mustOpen(t, &scripted.Model{}, gemini,
		configFor("http://chat.test", genai.APIChat, "g*", "org/*", "*:8b"), configFor("http://messages.test", genai.APIAnthropic, "*"))
	for _, c := range []struct {
		model string
		api   genai.API
		want  string
	}{
		{"g", "", "gemini"},
		{"g", genai.APIChat, "gemini"},
		{"g", genai.APIAnthropic, "messages"},
		{"g", genai.APIResponses, "chat"},
		{"org/team/model", "", "chat"},
		{"org/team/model", genai.APIAnthropic, "chat"},
		{"library/llama:8b", "", "chat"},
		{"other/model", genai.APIChat, "messages"},
	} {
		assert.Equal(t, "http://"+c.want+".test", all.For(c.model, c.api).name, c)
	}
	assert.Nil(t, mustOpen(t, &scripted.Model{}, gemini).For("other", ""))
}

func unmarshal(keys map[string]any) (cfg EndpointConfig, err error) {
	conf := confmap.NewFromStringMap(map[string]any{"endpoint": "http://model.test", "models": []any{"*"}})
	if err = conf.Merge(confmap.NewFromStringMap(keys)); err == nil {
		err = conf.Unmarshal(&cfg)
	}
	if err == nil {
		err = cfg.Validate()
	}
	return cfg, err
}

func TestConfigErrorsNameTheKey(t *testing.T) {
	for key, value := range map[string]any{
		"endpoint": "user:MARKER@model.test", "proxy_url": "MARKER", "models": []any{"[a"}, "api": "completions", "flavor": "sweet",
		"api_key": "MAR\nKER", "max_in_flight": 0, "timeout": "-1s", "requests_per_minute": -1, "max_retries": -1,
		"min_output_cap": 0, "prices": map[string]any{"input": 1}, "modles": "typo",
	} {
		_, err := unmarshal(map[string]any{key: value})
		require.ErrorContains(t, err, key)
		assert.NotContains(t, err.Error(), "MAR")
	}
}

func TestConfigHasDefaultsAndTheHTTPClientsKeys(t *testing.T) {
	cfg, err := unmarshal(map[string]any{"timeout": "7s", "headers": map[string]any{"x-team": "a"}, "api_key": "key\n"})
	require.NoError(t, err)
	assert.Equal(t, genai.APIChat, cfg.API)
	assert.Equal(t, 32, cfg.MaxInFlight)
	assert.Equal(t, "7s", cfg.timeout(1024).String())
	assert.Len(t, cfg.Headers, 1)
	assert.True(t, cfg.Keepalive.HasValue())
	assert.Equal(t, "key", cfg.key())
}

func TestEveryFlavorHasAnExample(t *testing.T) {
	for _, flavor := range flavors[1:] {
		conf, err := confmaptest.LoadConf(filepath.Join("..", "..", "..", "config", "providers", string(flavor)+".yaml"))
		require.NoError(t, err)
		conf, err = conf.Sub("processors::consistency")
		require.NoError(t, err)
		var example struct {
			Endpoints []EndpointConfig `mapstructure:"endpoints"`
		}
		require.NoError(t, conf.Unmarshal(&example))
		assert.Equal(t, flavor, mustOpen(t, &scripted.Model{}, example.Endpoints...).all[0].learned.flavor())
	}
}

func TestAskSendsTheInstructionsAndTheQuestion(t *testing.T) {
	for api, paths := range map[genai.API]string{
		genai.APIChat: "[messages.0.content,messages.1.content]", genai.APIResponses: "[input.0.content,input.1.content]", genai.APIAnthropic: "[system,messages.0.content]",
	} {
		var sent scripted.Request
		model := &scripted.Model{Intercept: func(_ http.ResponseWriter, req scripted.Request) bool { sent = req; return false }}
		reply, err := mustOpen(t, model, configFor("http://model.test", api, "*")).all[0].Ask(t.Context(), freePayer{}, Question{Model: "m", System: "Be brief.", User: "Same?"})
		require.NoError(t, err)
		assert.Equal(t, "ok", reply)
		assert.Equal(t, `["Be brief.","Same?"]`, sent.Get(paths).Raw)
	}
}

// go-openai's own client would drop these zero values, and its encoder would escape the brackets.
func TestAskIsGreedyAndStoresNothing(t *testing.T) {
	for _, api := range []genai.API{genai.APIChat, genai.APIResponses} {
		var sent scripted.Request
		model := &scripted.Model{Intercept: func(_ http.ResponseWriter, req scripted.Request) bool { sent = req; return false }}
		cfg := configFor("http://model.test", api, "*")
		cfg.Flavor = OpenAI
		_, err := mustOpen(t, model, cfg).all[0].Ask(t.Context(), freePayer{}, Question{Model: "m", User: "<a> & \xff"})
		require.NoError(t, err)
		assert.Equal(t, "[0,false]", sent.Get("[temperature,store,stream]").Raw)
		assert.Contains(t, sent.Body, `[{"role":"user","content":"<a> & `+"\ufffd"+`"}]`)
	}
}

func TestAskMakesRoomForReasoning(t *testing.T) {
	model := &scripted.Model{Answer: func(req scripted.Request) genai.Answer {
		if req.Get("max_tokens").Int() < 1000 {
			return genai.Answer{Truncated: true}
		}
		return scripted.Reply("ok")
	}}
	e := mustOpen(t, model, configFor("http://model.test", "", "*")).all[0]
	for range 2 {
		_, err := e.Ask(t.Context(), freePayer{}, Question{Model: "thinker", User: "Same?", MaxTokens: 50})
		require.NoError(t, err)
	}
	assert.Equal(t, 3, model.Calls())
}

func TestPricesMayAllBeZero(t *testing.T) {
	config := DefaultEndpointConfig()
	config.Endpoint, config.Models = "http://localhost/v1", []string{"*"}
	config.Prices = Prices{CacheRead: new(0.0), CacheWrite: new(0.0)}
	require.NoError(t, config.Validate())
	config.Prices.CacheRead = new(0.1)
	assert.ErrorContains(t, config.Validate(), "needs both input and output")
}
