package provider

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// completion is the outcome of one call.
type completion struct {
	// Answers has at least one answer, and no more than were asked for.
	Answers []genai.Answer
	// Usage is as the provider reported it, and zero where it did not.
	Usage genai.Usage

	id, tier, fingerprint string
	// logprobs lists the tokens of the first answer, if they were asked for.
	logprobs gjson.Result
	// problem is an error that the response holds in place of an answer.
	problem gjson.Result
}

// mostTokens keeps absurd counts from overflowing a sum.
const mostTokens = 1 << 32

func count(r gjson.Result) int64 { return int64(min(max(r.Num, 0), mostTokens)) }

// openAIUsage reads a usage whose input total includes the cached tokens.
func openAIUsage(usage gjson.Result, input, output string) genai.Usage {
	if usage.Get(output).Type != gjson.Number {
		return genai.Usage{}
	}
	details := usage.Get(input + "_details")
	u := genai.Usage{Input: count(usage.Get(input)), Output: count(usage.Get(output))}
	// Gemini and xAI count hidden reasoning only in the total.
	u.Output = max(u.Output, count(usage.Get("total_tokens"))-u.Input)
	u.CacheRead = min(count(details.Get("cached_tokens")), u.Input)
	// LiteLLM passes on Anthropic's name for cache writes.
	written := max(count(details.Get("cache_write_tokens")), count(usage.Get("cache_creation_input_tokens")))
	u.CacheWrite = min(written, u.Input-u.CacheRead)
	return u
}

// usageBesideCache reads a usage whose input count leaves the cached tokens out.
func usageBesideCache(usage gjson.Result, input, output, read, written string) genai.Usage {
	if usage.Get(output).Type != gjson.Number {
		return genai.Usage{}
	}
	u := genai.Usage{CacheRead: count(usage.Get(read)), CacheWrite: count(usage.Get(written)), Output: count(usage.Get(output))}
	u.Input = count(usage.Get(input)) + u.CacheRead + u.CacheWrite
	return u
}

// textOf reads content that is a string or a list of typed parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	each(content, func(part gjson.Result) {
		switch part.Get("type").Str {
		case "text", "output_text":
			text.WriteString(part.Get("text").Str)
		case "refusal":
			text.WriteString(part.Get("refusal").Str)
		}
	})
	return text.String()
}

// mostCalls bounds the memory that a response of empty objects could take.
const mostCalls = 1024

// addCall takes arguments as JSON text or, as some servers send them, as an object.
func addCall(answer *genai.Answer, id, name string, arguments gjson.Result) {
	if name == "" || len(answer.Calls) == mostCalls {
		answer.Malformed = true
		return
	}
	answer.Calls = append(answer.Calls, genai.ToolCall{ID: id, Name: name, Arguments: arguments.String()})
}

func decode(api genai.API, header http.Header, response []byte) (completion, *failure) {
	if !validJSON(response) {
		return completion{}, &failure{reason: genai.ProviderError, remedy: retry, what: "answered with something other than JSON"}
	}
	root := gjson.ParseBytes(response)
	c := apis[api].decode(root)
	fields := fieldsOf(root)
	c.id, c.tier = cmp.Or(c.id, fields.parsed("id").Str), cmp.Or(c.tier, fields.parsed("service_tier").Str)
	c.fingerprint = fields.parsed("system_fingerprint").Str
	if len(c.Answers) > 0 {
		return c, nil
	}
	for _, problem := range []gjson.Result{root.Get("error"), c.problem} {
		if problem.Type != gjson.Null {
			return c, failureInside(problem, header)
		}
	}
	return c, &failure{reason: genai.ProviderError, remedy: retry, what: "sent no answer in the format of the " + string(api) + " API"}
}
