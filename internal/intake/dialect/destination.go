package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// Where a call went. Each key is kept, since one span may name both an SDK and the provider behind it.
var (
	addressKeys  = []string{keyServer, "url.full", "http.url", "gen_ai.openai.api_base"}
	providerKeys = []string{
		"gen_ai.provider.name", "gen_ai.system", "ai.model.provider", keyLLMProvider,
		"langsmith.metadata.ls_provider", "traceloop.association.properties.ls_provider",
		LangfuseMetadata + "ls_provider", "mlflow.llm.provider",
	}
	// addressParameters are a client's settings, which some emitters put among the request's.
	addressParameters = []string{"base_url", "api_base", "azure_endpoint"}
)

const (
	keyServer      = "server.address"
	keyLLMProvider = "llm.provider"
)

// namesHostedProviders are the emitters that set llm.provider from the client's URL, and
// leave it out for a host that they do not know.
var namesHostedProviders = []string{"openinference.instrumentation.openai", "@arizeai/openinference-instrumentation-openai"}

// destination is where the span says that its call went. No path or credential is kept.
func (f *Clues) destination(emitter string) (to genai.Destination) {
	addAddress := func(text, port string) {
		if text = strings.TrimSpace(spans.Clip(text)); !isUnknown(text) {
			to.Addresses = append(to.Addresses, short(genai.Address(text, port)))
		}
	}
	compatible := slices.Contains(namesHostedProviders, emitter)
	for _, c := range f.others {
		switch {
		case c.key == keyServer:
			addAddress(c.text, f.value[factPort])
		case slices.Contains(addressKeys, c.key):
			addAddress(c.text, "")
		case c.key == keyInvocation:
			for _, value := range gjson.GetMany(c.text, addressParameters...) {
				addAddress(value.Str, "")
			}
		case slices.Contains(providerKeys, c.key) && !isUnknown(c.text):
			if name := strings.ToLower(strings.TrimSpace(short(c.text))); name != "" {
				to.Providers = append(to.Providers, name)
			}
			compatible = compatible && c.key != keyLLMProvider
		}
	}
	if compatible {
		to.Providers = append(to.Providers, genai.OpenAICompatible)
	}
	return to
}

// modelPaths end the path of a call to a model, and of none that fetches a token or a tokenizer.
var modelPaths = []string{
	"/chat/completions", "/responses", "/messages", ":generateContent", ":streamGenerateContent",
	":rawPredict", ":streamRawPredict", "/converse", "/converse-stream", "/invoke", "/invoke-with-response-stream", "/api/chat",
}

// ModelRequest returns the address of an HTTP client's request to a model, since the call above it may have none.
func (f *Clues) ModelRequest() string {
	for _, c := range f.others {
		url, _, _ := strings.Cut(c.text, "?")
		if slices.Contains(addressKeys, c.key) && slices.ContainsFunc(modelPaths, func(path string) bool { return strings.HasSuffix(url, path) }) {
			return genai.Address(spans.Clip(url), "")
		}
	}
	return ""
}

// destination gathers what the call's reports say. A failed attempt may have gone elsewhere than the one that answered.
func (c *Call) destination() genai.Destination {
	answered := c.answered()
	var addresses, providers []string
	for _, r := range c.Reports {
		if r.failed() != answered {
			addresses = append(append(addresses, r.requests...), r.Destination.Addresses...)
			providers = append(providers, r.Destination.Providers...)
		}
	}
	slices.Sort(addresses)
	slices.Sort(providers)
	return genai.Destination{Addresses: slices.Compact(addresses), Providers: slices.Compact(providers)}
}
