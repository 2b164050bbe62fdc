package provider

import (
	"net/http"
	"net/url"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// apis are the APIs that can be called. To add one, write a file like chat.go and list it here.
var apis = map[genai.API]*wireFormat{
	genai.APIChat:      &chatAPI,
	genai.APIResponses: &responsesAPI,
	genai.APIAnthropic: &anthropicAPI,
	genai.APIGemini:    &geminiAPI,
	genai.APIBedrock:   &bedrockAPI,
}

// wireFormat is how one API is written, called and read.
type wireFormat struct {
	// path follows the base URL, to which version is added where it is missing.
	version, path string
	// modelPath is set instead for a cloud's own API, which names the model in its path. Such an API
	// has a base URL to itself, and places for the settings that the others have at the top level.
	modelPath func(base *url.URL, path, model string) string
	places    []place
	// history names the field that holds the messages.
	history string
	// fields are those of a recorded body that are safe to send, besides samplingFields.
	fields []string
	// groups are the safe members of those fields that hold more settings.
	groups map[string][]string
	// takesN is set where one call can give several samples.
	takesN bool
	// leastCap is the smallest output cap that the API takes.
	leastCap int

	// respell, if set, writes a recorded body in the one spelling that the checks know.
	respell func(b body) body
	// clientTools reports whether the agent runs all of a recorded body's tools.
	clientTools func(b body) bool
	// encode writes a request that was rebuilt from a span, without its temperature and cap.
	// It takes each setting that it deals with out of req.Params.
	encode func(w *writer, req *genai.Request, flavor Flavor) body
	// ask, if set, returns go-openai's request for a question of our own.
	ask func(q Question) any
	// instruct adds text to the end of the instructions.
	instruct func(b *body, text string)
	// adapt sets the fields that are ours to choose: the cap, n, storage and the prompt cache.
	adapt func(b *body, c call)
	// headers sets the key, which may be empty, and any other header that the API needs.
	headers func(h http.Header, key string, c call)
	// decode reads a response. It leaves Answers empty when there are none.
	decode func(root gjson.Result) completion
}

// cloudsOwn reports whether only an endpoint that is set to api serves it.
func cloudsOwn(api genai.API) bool { return apis[api] != nil && apis[api].modelPath != nil }

// openAIHeaders serves Chat Completions and Responses, and Bedrock's API keys.
func openAIHeaders(h http.Header, key string, c call) {
	switch {
	case key == "":
	case c.flavor == Azure: // whose older, dated API reads a key only from this header
		h.Set(openai.AzureAPIKeyHeader, key)
	default:
		h.Set("Authorization", "Bearer "+key)
	}
}
