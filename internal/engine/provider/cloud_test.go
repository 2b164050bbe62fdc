package provider_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

const (
	gemini, bedrock = genai.APIGemini, genai.APIBedrock
	geminiHi        = `"contents":[{"role":"user","parts":[{"text":"hi"}]}]`
	bedrockHi       = `"messages":[{"role":"user","content":[{"text":"hi"}]}]`
)

func on(api genai.API) setting { return func(c *provider.EndpointConfig) { c.API = api } }

func TestCloudAddresses(t *testing.T) {
	const (
		studio  = "https://generativelanguage.googleapis.com"
		vertex  = "https://europe-west4-aiplatform.googleapis.com/v1/projects/ours/locations/europe-west4"
		runtime = "https://bedrock-runtime.eu-north-1.amazonaws.com"
	)
	for _, c := range []struct {
		api                   genai.API
		endpoint, model, want string
	}{
		{gemini, studio, "gemini-x", studio + "/v1beta/models/gemini-x:generateContent"},
		{gemini, studio + "/v1/", "models/gemini-x", studio + "/v1/models/gemini-x:generateContent"},
		{gemini, studio + "/v1beta/openai/", "gemini-x", studio + "/v1beta/models/gemini-x:generateContent"},
		{gemini, studio + "/v1beta/models/other:generateContent", "gemini-x", studio + "/v1beta/models/gemini-x:generateContent"},
		{gemini, studio, "x:delete?a#", studio + "/v1beta/models/x%3Adelete%3Fa%23:generateContent"},
		{gemini, vertex, "projects/theirs/locations/us/publishers/google/models/gemini-x", vertex + "/publishers/google/models/gemini-x:generateContent"},
		{gemini, vertex, "projects/theirs/locations/us/endpoints/42", vertex + "/endpoints/42:generateContent"},
		{gemini, "https://aiplatform.googleapis.com", "gemini-x", "https://aiplatform.googleapis.com/v1beta1/publishers/google/models/gemini-x:generateContent"},
		{bedrock, runtime, "eu.amazon.nova-pro-v1:0", runtime + "/model/eu.amazon.nova-pro-v1%3A0/converse"},
		{bedrock, runtime + "/", "arn:aws:bedrock:eu:1:inference-profile/p", runtime + "/model/arn%3Aaws%3Abedrock%3Aeu%3A1%3Ainference-profile%2Fp/converse"},
		{bedrock, runtime, "..", runtime + "/model/_/converse"},
	} {
		call := newRig(t, at(c.endpoint), on(c.api)).mustDraw(hello(c.model, c.api), 1)[0]
		assert.Equal(t, c.want, call.HTTP.URL.String())
		assert.False(t, call.Get("model").Exists())
		header := call.HTTP.Header
		assert.Equal(t, map[genai.API]string{gemini: "KEY-MARKER|", bedrock: "|Bearer KEY-MARKER"}[c.api], header.Get("X-Goog-Api-Key")+"|"+header.Get("Authorization"))
	}
}

func TestRecordedCloudBodies(t *testing.T) {
	for _, c := range []struct {
		api            genai.API
		recorded, sent string
	}{
		{
			gemini,
			`{"contents":[{"parts":[{"function_call":{"args":{"a_b":1.50}},"thought_signature":"S"}]}],"labels":{"a":"b"},"store":true,"service_tier":"priority",
				"generation_config":{"temperature":0,"top_k":1,"top_p":0.95,"seed":7,"candidate_count":1,"max_output_tokens":9999,"thinking_config":{"thinking_budget":0}}}`,
			`{"contents":[{"parts":[{"functionCall":{"args":{"a_b":1.50}},"thoughtSignature":"S"}]}],"store":false,"systemInstruction":{"parts":[{"text":"Also."}]},
				"generationConfig":{"temperature":0.5,"topP":0.95,"candidateCount":2,"maxOutputTokens":1024,"thinkingConfig":{"thinking_budget":0}}}`,
		},
		{
			bedrock,
			`{"modelId":"nova",` + bedrockHi + `,"system":[{"text":"Be."}],"inferenceConfig":{"temperature":0.1,"topP":0.1},"additionalModelRequestFields":{"top_k":1},
				"requestMetadata":{"a":"b"},"performanceConfig":{"latency":"optimized"},"serviceTier":{"type":"priority"}}`,
			`{` + bedrockHi + `,"system":[{"text":"Be.\n\nAlso."}],"inferenceConfig":{"temperature":0.5,"maxTokens":1024}}`,
		},
		{
			bedrock,
			`{"modelId":"claude-haiku-4-5",` + bedrockHi + `,"inferenceConfig":{"maxTokens":64000},"additionalModelRequestFields":{"thinking":{"type":"enabled","budget_tokens":8000}}}`,
			`{"messages":[{"role":"user","content":[{"text":"hi"},{"cachePoint":{"type":"default"}}]}],"system":[{"text":"Also."}],
				"inferenceConfig":{"maxTokens":9024},"additionalModelRequestFields":{"thinking":{"type":"enabled","budget_tokens":8000}}}`,
		},
	} {
		r := newRig(t, on(c.api), flavored(provider.LiteLLM))
		r.options.SystemAppend = "Also."
		assert.JSONEq(t, c.sent, r.mustDraw(exact(c.api, c.recorded), 2)[0].Body)
	}
}

func TestRebuiltCloudSamplingIsWidened(t *testing.T) {
	for api, want := range map[genai.API]string{
		gemini:  `{"generationConfig":{"temperature":0.5,"maxOutputTokens":1024},"serviceTier":"flex"}`,
		bedrock: `{"inferenceConfig":{"temperature":0.5,"maxTokens":1024},"serviceTier":{"type":"flex"}}`,
	} {
		r, req := newRig(t, on(api), func(c *provider.EndpointConfig) { c.ServiceTier = "flex" }), hello("m", "")
		req.Params = genai.Params{Temperature: new(0.0), TopP: new(0.1), TopK: new(1.0)}
		assert.Equal(t, want, r.mustDraw(req, 1)[0].Get("{generationConfig,inferenceConfig,additionalModelRequestFields,serviceTier}").Raw)
	}
}

func TestWhatIsNeverSentToACloud(t *testing.T) {
	noTools := refundDesk(bedrock)
	noTools.Params = genai.Params{ToolChoice: "none"}
	for reason, requests := range map[genai.Reason][]genai.Request{
		genai.ServerTools: {
			exact(gemini, `{`+geminiHi+`,"tools":[{"function_declarations":[],"google_search":{}}]}`),
			exact(gemini, `{`+geminiHi+`,"tools":{"codeExecution":{}}}`),
			exact(bedrock, `{`+bedrockHi+`,"toolConfig":{"tools":[{"systemTool":{"name":"nova_grounding"}}]}}`),
		},
		genai.UnknownField: {
			exact(gemini, `{`+geminiHi+`,"continuation_token":"t"}`), exact(gemini, `{`+geminiHi+`,"generationConfig":{"routingConfig":{}}}`),
			exact(bedrock, `{`+bedrockHi+`,"guardrailConfig":{}}`),
			exact(bedrock, `{`+bedrockHi+`,"additionalModelRequestFields":{"tools":[{"type":"web_search_20250305"}]}}`),
			exact(bedrock, `{`+bedrockHi+`,"additionalModelRequestFields":{"thread":{"type":"create"}}}`),
		},
		genai.StoredState:    {hello("arn:aws:bedrock:eu:1:prompt/P", bedrock)},
		genai.UnknownSetting: {noTools},
	} {
		for i, req := range requests {
			r := newRig(t, on(req.API))
			_, err := r.draw(req, 1)
			assert.ErrorIs(t, err, reason, "request %d", i)
			assert.Empty(t, r.sent)
		}
	}
}

func TestCloudAnswers(t *testing.T) {
	for _, api := range []genai.API{gemini, bedrock} {
		call := genai.Answer{Text: "Refunding.", Calls: []genai.ToolCall{{Name: "refund", Arguments: `{"id":9007199254740993}`}}}
		for _, want := range []genai.Answer{call, {Filtered: true}, {Malformed: true}, {}} {
			r := newRig(t, on(api))
			r.model.Answer = func(scripted.Request) genai.Answer { return want }
			answers, err := r.draw(hello("m", api), 2)
			require.NoError(t, err)
			assert.Equal(t, []genai.Answer{want, want}, answers)
			assert.Equal(t, r.model.Usage(), r.payer.spent)
		}

		r := newRig(t, on(api))
		r.model.Reasoning = func(scripted.Request, genai.Answer) int { return 6000 }
		answers, err := r.draw(hello("m", api), 1)
		require.NoError(t, err)
		assert.Equal(t, []genai.Answer{{Text: "ok"}}, answers)
		assert.Equal(t, []string{"1024", "4096", "16384"}, values(r.sent, "[generationConfig.maxOutputTokens,inferenceConfig.maxTokens].0"))
	}
}

func TestCloudResponsesAsTheyAreDocumented(t *testing.T) {
	for _, c := range []struct {
		api    genai.API
		status int
		body   string
		answer genai.Answer
		usage  genai.Usage
		err    error
	}{
		{
			api: gemini, status: 200, answer: genai.Answer{Calls: []genai.ToolCall{{Name: "f", Arguments: "{}"}}}, usage: genai.Usage{Input: 130, CacheRead: 100, Output: 52},
			body: `{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"functionCall":{"name":"f"}}]},"finishReason":"STOP"}],
				"usageMetadata":{"promptTokenCount":130,"cachedContentTokenCount":100,"candidatesTokenCount":2,"thoughtsTokenCount":50}}`,
		},
		{api: gemini, status: 200, body: `{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{"promptTokenCount":9}}`, answer: genai.Answer{Filtered: true}, usage: genai.Usage{Input: 9}},
		{api: gemini, status: 200, body: `{"candidates":[{"finishReason":"MISSING_THOUGHT_SIGNATURE"}]}`, err: genai.MissingReasoning},
		{api: gemini, status: 200, body: `{"candidates":[{"finishReason":"OTHER"}]}`, err: genai.ProviderError},
		{
			api: bedrock, status: 200, answer: genai.Answer{Text: "a"}, usage: genai.Usage{Input: 130, CacheRead: 100, CacheWrite: 20, Output: 2},
			body: `{"output":{"message":{"content":[{"reasoningContent":{"reasoningText":{"text":"hm"}}},{"text":"a"}]}},"stopReason":"end_turn",
				"usage":{"inputTokens":10,"outputTokens":2,"cacheReadInputTokens":100,"cacheWriteInputTokens":20}}`,
		},
		{api: bedrock, status: 424, body: `{"message":"Model produced invalid sequence as part of ToolUse."}`, answer: genai.Answer{Malformed: true}},
		{api: bedrock, status: 403, body: `{"message":"The request signature we calculated does not match. 'POST /model/m/converse'"}`, err: genai.EndpointPaused},
		{api: bedrock, status: 403, body: `{"Message":"You don't have access to the model."}`, err: genai.ProviderRefused},
	} {
		r := newRig(t, on(c.api), func(c *provider.EndpointConfig) { c.MaxRetries = 0 })
		r.server = always(c.status, c.body)
		answers, err := r.draw(hello("m", c.api), 1)
		require.ErrorIs(t, err, c.err, c.body)
		if err == nil {
			assert.Equal(t, []genai.Answer{c.answer}, answers)
		}
		if c.usage.Input > 0 {
			assert.Equal(t, c.usage, r.payer.spent)
		}
	}
}

func TestCloudsRefuseWhatWeAdd(t *testing.T) {
	r := newRig(t, on(gemini))
	r.server = refusing("generationConfig.candidateCount", `{"error":{"code":400,"message":"Multiple candidates is not enabled for this model"}}`)
	assert.Len(t, r.mustDraw(hello("m", gemini), 3), 4)

	r = newRig(t, on(bedrock))
	r.server = refusing("messages.0.content.1.cachePoint", `{"message":"This model does not support prompt caching."}`)
	assert.Len(t, r.mustDraw(hello("claude-haiku-4-5", bedrock), 3), 4)
}

func TestCloudQuestions(t *testing.T) {
	for api, want := range map[genai.API]string{
		gemini: `{` + geminiHi + `,"systemInstruction":{"parts":[{"text":"Judge."}]},
			"generationConfig":{"temperature":0,"maxOutputTokens":50}}`,
		bedrock: `{` + bedrockHi + `,"system":[{"text":"Judge."}],"inferenceConfig":{"temperature":0,"maxTokens":50}}`,
	} {
		r := newRig(t, on(api))
		reply, err := r.endpoint.Ask(t.Context(), &r.payer,
			provider.Question{Model: "claude-haiku-4-5", System: "Judge.", User: "hi", MaxTokens: 50})
		require.NoError(t, err)
		assert.Equal(t, "ok", reply)
		assert.Equal(t, "claude-haiku-4-5", r.sent[0].Model)
		assert.JSONEq(t, want, r.sent[0].Body)
	}
}

func TestCloudImagesAreReservedByCount(t *testing.T) {
	for _, api := range []genai.API{gemini, bedrock} {
		r, req := newRig(t, on(api)), hello("m", api)
		req.Messages[0].Parts = append(req.Messages[0].Parts, genai.Part{Kind: genai.PartMedia, URI: "data:image/png;base64," + strings.Repeat("A", 1<<20)})
		r.mustDraw(req, 1)
		assert.InDelta(t, 16_800, r.payer.reserved[0].Input, 400)
	}
}

func TestACloudStepGoesToACompatibleEndpointOnItsAPI(t *testing.T) {
	for _, api := range []genai.API{gemini, bedrock} {
		req := hello("m", api)
		req.Body = `{"unread":true}`
		assert.Equal(t, "PROMPT-MARKER", newRig(t).mustDraw(req, 1)[0].Get("messages.0.content").Str)

		_, err := newRig(t, on(api)).draw(hello("m", genai.APIChat), 1)
		assert.ErrorIs(t, err, genai.WrongAPI)
	}
}

func TestAThinkingBudgetReachesGeminiOnChat(t *testing.T) {
	req := hello("gemini-2.5-flash", gemini)
	req.Params = genai.Params{ThinkingBudget: new(800), Temperature: new(0.7)}
	for flavor, path := range map[provider.Flavor]string{provider.Gemini: "extra_body.google.thinking_config.thinking_budget", provider.LiteLLM: "thinking.budget_tokens"} {
		assert.Equal(t, "[800,0.7]", newRig(t, flavored(flavor)).mustDraw(req, 1)[0].Get("["+path+",temperature]").Raw)
	}
}
