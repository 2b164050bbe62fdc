package offline

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/confmap"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
)

// Nowhere is the address of an endpoint that is only there to encode requests.
const Nowhere = "http://unused.invalid"

// AddCloudAPIs lets Nowhere encode a step on the API that it used, though Gemini's and Bedrock's need endpoints of their own.
func AddCloudAPIs(config *Settings) {
	for _, api := range []genai.API{genai.APIGemini, genai.APIBedrock} {
		config.Engine.Endpoints = append(config.Engine.Endpoints, NamedEndpoint(Nowhere, api, nil))
	}
}

// NewEngine is for the commands that probe single steps. A maxTokens of 0 is no cap.
func NewEngine(config *Settings, endpoints *provider.Endpoints, maxTokens int64) *engine.Engine {
	return engine.New(config.Engine, endpoints, budget.NewTotal(maxTokens), engine.Hooks{})
}

// OpenEndpoints opens the endpoints of the settings. The caller closes them.
func OpenEndpoints(ctx context.Context, config *Settings) (*provider.Endpoints, error) {
	return provider.Open(ctx, config.Engine.Endpoints, provider.Options{Telemetry: noTelemetry()})
}

// OpenRoutes validates the config, and opens its endpoints without their keys,
// certificates or extensions, since no call is made. They are nil when it has none.
func OpenRoutes(ctx context.Context, config *Settings) (*provider.Endpoints, error) {
	configured := len(config.Engine.Endpoints) > 0
	if !configured {
		config.Engine.Endpoints = []provider.EndpointConfig{everyModel(Nowhere)}
	}
	for i, full := range config.Engine.Endpoints {
		route := everyModel(full.Endpoint)
		route.Models, route.API, route.Flavor = full.Models, full.API, full.Flavor
		route.Prices, route.ServiceTier, route.RecordedHosts = full.Prices, full.ServiceTier, full.RecordedHosts
		route.Deployment, route.ExtraFields = full.Deployment, full.ExtraFields
		config.Engine.Endpoints[i] = route
	}
	if err := confmap.Validate(config); err != nil || !configured {
		return nil, err
	}
	return OpenEndpoints(ctx, config)
}

func everyModel(address string) provider.EndpointConfig {
	endpoint := provider.DefaultEndpointConfig()
	endpoint.Endpoint, endpoint.Models = address, []string{"*"}
	return endpoint
}

// keyVariables are where the providers' own SDKs look for a key.
var keyVariables = map[genai.API]string{
	genai.APIAnthropic: "ANTHROPIC_API_KEY", genai.APIGemini: "GEMINI_API_KEY", genai.APIBedrock: "AWS_BEARER_TOKEN_BEDROCK",
}

// apiAt is the API that a base URL implies. Google's and Amazon's compatible URLs have a path.
func apiAt(baseURL string) genai.API {
	address, err := url.Parse(baseURL)
	if err != nil {
		return genai.APIChat
	}
	switch host, bare := address.Hostname(), strings.Trim(address.Path, "/") == ""; {
	case host == "api.anthropic.com":
		return genai.APIAnthropic
	case host == "generativelanguage.googleapis.com" && bare:
		return genai.APIGemini
	case strings.HasPrefix(host, "bedrock-runtime.") && bare:
		return genai.APIBedrock
	}
	return genai.APIChat
}

// NamedEndpoint is an endpoint for every model, given on the command line.
// It takes a configured endpoint's key and settings only when its URL is the same.
func NamedEndpoint(baseURL string, api genai.API, configured []provider.EndpointConfig) provider.EndpointConfig {
	endpoint := everyModel(baseURL)
	endpoint.API, endpoint.GrowInFlightTo = apiAt(baseURL), 128
	if i := slices.IndexFunc(configured, func(e provider.EndpointConfig) bool {
		return strings.TrimRight(e.Endpoint, "/") == strings.TrimRight(baseURL, "/")
	}); i >= 0 {
		if endpoint = configured[i]; endpoint.Deployment == "" { // a deployment is one model
			endpoint.Models = []string{"*"}
		}
	}
	endpoint.RecordedHosts = []string{"*"} // naming it on the command line is the user's choice
	endpoint.API = cmp.Or(api, endpoint.API)
	usual := cmp.Or(keyVariables[endpoint.API], "OPENAI_API_KEY")
	endpoint.APIKey = cmp.Or(endpoint.APIKey, configopaque.String(cmp.Or(os.Getenv("FLIPPOINT_API_KEY"), os.Getenv(usual))))
	return endpoint
}
