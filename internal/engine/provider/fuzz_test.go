package provider

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func TestDecodeTakesWhatServersReallySend(t *testing.T) {
	call := genai.Answer{Calls: []genai.ToolCall{{Name: "f", Arguments: `{"id":9007199254740993}`}}}
	for response, want := range map[string]genai.Answer{
		`{"tool_calls":[{"function":{"name":"f","arguments":{"id":9007199254740993}}}]}`:          call,
		`{"function_call":{"name":"f","arguments":"{\"id\":9007199254740993}"}}`:                  call,
		`{"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"a"}]}`:                {Text: "a"},
		`{"content":null,"refusal":"no","tool_calls":null,"function_call":null,"reasoning":"hm"}`: {Text: "no"},
		`{"tool_calls":[{"function":{}}]}`:                                                        {Malformed: true},
	} {
		c, f := decode(genai.APIChat, nil, []byte(`{"error":null,"choices":[{"message":`+response+`}]}`))
		require.Nil(t, f)
		assert.Equal(t, []genai.Answer{want}, c.Answers)
	}
}

func FuzzResponse(f *testing.F) {
	f.Add(`{"choices":[{"message":{"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]}}],"usage":{"prompt_tokens":5,"completion_tokens":1e99,"prompt_tokens_details":{"cached_tokens":9}}}`, "1")
	f.Add(`{"status":"incomplete","output":[{"type":"message","content":[{"type":"output_text","text":"a"}]},{"type":"shell_call","action":{}}]}`, "NaN")
	f.Add(`{"content":[{"type":"tool_use","name":"f","input":{}}],"usage":{"input_tokens":-1,"output_tokens":1,"cache_read_input_tokens":"NaN"}}`, "1e400")
	f.Add(`{"candidates":[{"finishReason":"STOP","content":{"parts":[{"functionCall":{}}]}}],"stopReason":"x","usageMetadata":{"cachedContentTokenCount":9}}`, "")
	f.Add(`{"choices":[{"message":{},"logprobs":{"content":[{"logprob":-1e999,"top_logprobs":[{"logprob":-1e999},{"logprob":1e999}]}]}}]}`, "")
	f.Add(`[{"error":{"code":429,"details":[{"reason":"x"}]}}]`, "Sat, 01 Jan 9999 00:00:20 GMT")
	f.Fuzz(func(t *testing.T, response, wait string) {
		header := http.Header{"Retry-After": {wait}}
		for api := range apis {
			c, failed := decode(api, header, []byte(response))
			require.Equal(t, failed == nil, len(c.Answers) > 0)
			chance := chanceOf(c.logprobs, 0, 0.5)
			require.True(t, chance >= 0 && chance <= 1, chance)
			u := c.Usage
			require.GreaterOrEqual(t, min(u.Output, u.CacheRead, u.CacheWrite, u.Input-u.CacheRead-u.CacheWrite), int64(0))
		}
		after := statusFailure(http.StatusTooManyRequests, header, []byte(response)).retryAfter
		require.True(t, after >= 0 && after <= longestRetryAfter)
	})
}

func FuzzRecordedBody(f *testing.F) {
	f.Add(`{"model":"claude","system":[{"type":"text","text":"a"}],"messages":[{"role":"system","content":[{"type":"image"}]}],"provider":{"a":1},"extra_body":{"seed":1}}`)
	f.Add(` { "model" : "m", "instructions": null, "input" : [ {"role":"developer","content":"a"} ], "thinking":{"budget_tokens":1e30}, "betas":["a"] } `)
	f.Add(`{"contents":[{"parts":[{"inline_data":{"mime_type":"image/png"}}]}],"system_instruction":{"parts":[{"text":"a"}]},"generation_config":{"seed":1,"top_k":1}}`)
	f.Add(`{"modelId":"claude-x-4","system":[ ],"messages":[{"role":"user","content":[ {"text":"a"} ]}],"additionalModelRequestFields":{"thinking":{}}}`)
	endpoints := map[genai.API]*Endpoint{}
	for api := range apis {
		cfg := configFor("http://model.test", api, "*")
		cfg.Flavor = OpenRouter
		endpoints[api] = mustOpen(f, &scripted.Model{}, cfg).all[0]
	}
	f.Fuzz(func(t *testing.T, recorded string) {
		for api, e := range endpoints {
			exchange := &genai.Exchange{Request: genai.Request{Model: "m", API: api, Body: recorded}}
			replay, err := LoadedStep{Exchange: exchange, Endpoint: e}.Replay(ReplayOptions{SystemAppend: `"`})
			if err != nil {
				require.NotEqual(t, genai.InternalError, genai.ReasonOf(err))
				continue
			}
			c := call{prompt: replay.prompt, order: order{n: 1, outputCap: 1024}, flavor: OpenRouter}
			sent := c.request()
			require.True(t, validJSON(c.wire(sent)), "%s", c.wire(sent))
			require.False(t, sent.has("seed") || sent.has("stream"))
			require.Positive(t, c.mostCost(len(sent.render())).Input)
		}
	})
}
