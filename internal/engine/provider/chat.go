package provider

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// chatAPI is OpenAI's Chat Completions, which most other servers speak too.
var chatAPI = wireFormat{
	path: "/chat/completions", history: "messages", takesN: true, fields: chatFields, clientTools: typedClientTools,
	encode: encodeChat, ask: askChat, instruct: instructChat, adapt: adaptChat, headers: openAIHeaders, decode: decodeChat,
}

func askChat(q Question) any {
	return openai.ChatCompletionRequest{Model: q.Model, Messages: q.messages()}
}

// instructChat extends the last of the leading system messages, since many chat templates allow only one.
func instructChat(b *body, text string) {
	b.set("messages", instructMessages(b.get("messages"), text, "text"))
}

func adaptChat(b *body, c call) {
	if takesCompletionCap(*b, c) != c.has(otherCapField) {
		b.setCap("max_completion_tokens", c.outputCap)
	} else {
		b.setCap("max_tokens", c.outputCap)
	}
	if c.n > 1 {
		b.set("n", strconv.Itoa(c.n))
	}
	if c.logprobs && !c.has(noLogprobs) {
		askLogprobs(b)
	}
	if c.has(noStore) || c.flavor == Gemini {
		b.drop("store")
	} else if b.has("store") || c.flavor == OpenAI || c.flavor == Azure {
		b.set("store", "false")
	}
	// Claude caches a prompt only when asked to, and each gateway is asked in its own way.
	if c.wantsPromptCache() && claude.MatchString(c.model) {
		if c.flavor == OpenRouter {
			setBreakpoints(b)
		} else if c.flavor == LiteLLM && !b.has("cache_control") && b.count(`"cache_control"`) == 0 {
			b.set("cache_control_injection_points", `[{"location":"message","index":-1}]`)
		}
	}
}

// takesCompletionCap reports whether the cap belongs in max_completion_tokens, and not in the older max_tokens.
func takesCompletionCap(b body, c call) bool {
	switch {
	case c.flavor == Ollama: // which ignores the newer field
		return false
	case b.has("max_tokens") || b.has("max_completion_tokens"):
		return gjson.Parse(b.get("max_completion_tokens")).Type == gjson.Number || !b.has("max_tokens")
	}
	return c.flavor == OpenAI || c.flavor == Azure || c.flavor == Groq || c.flavor != OpenRouter && openAIReasoner.MatchString(c.model)
}

func encodeChat(w *writer, req *genai.Request, flavor Flavor) body {
	b := body{{"model", quote(req.Model)}}
	w.raw("[")
	for i := range req.Messages {
		writeChatMessage(w, &req.Messages[i], flavor)
	}
	b.set("messages", w.raw("]").take())

	p := &req.Params
	if len(req.Tools) > 0 {
		b.set("tools", w.tools(req.Tools, toolFormat{open: `{"type":"function","function":{`, schemaKey: "parameters", end: "}}"}))
	}
	setToolChoice(&b, req, nestChat)
	b.setNumber("top_p", take(&p.TopP))
	switch flavor {
	case OpenAI, Azure, Groq: // which refuse top_k, so the agent's framework did not send it
		take(&p.TopK)
	case Gemini: // which has it only in its own API
	default:
		b.setNumber("top_k", take(&p.TopK))
	}
	b.setNumber("frequency_penalty", take(&p.FrequencyPenalty))
	b.setNumber("presence_penalty", take(&p.PresencePenalty))
	b.setTexts("stop", take(&p.Stop))
	if format := takeOutputFormat(w, p, nestChat); format != "" {
		b.set("response_format", format)
	}
	b.setText("verbosity", take(&p.Verbosity))
	b.setObject("thinking", takeThinking(p))
	setGeminiBudget(&b, p, flavor)
	passOther(w, &b, p, "logit_bias", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "reasoning", "reasoning_format", "provider",
		"min_p", "typical_p", "top_a", "repetition_penalty", "repeat_penalty", "chat_template_kwargs", "enable_thinking")
	// OpenRouter's reasoning object holds the effort too.
	if effort := take(&p.ReasoningEffort); !b.has("reasoning") {
		b.setText("reasoning_effort", effort)
	}
	return b
}

// setGeminiBudget writes Gemini's thinking budget for the servers that have a field for it.
func setGeminiBudget(b *body, p *genai.Params, flavor Flavor) {
	switch {
	case p.ThinkingBudget == nil:
	case flavor == Gemini:
		b.set("extra_body", `{"google":{"thinking_config":{"thinking_budget":`+strconv.Itoa(*take(&p.ThinkingBudget))+`}}}`)
	case flavor == LiteLLM:
		b.set("thinking", `{"type":"enabled","budget_tokens":`+strconv.Itoa(*take(&p.ThinkingBudget))+`}`)
	}
}

func nestChat(kind string, members body) string {
	return string(body{{"type", quote(kind)}, {kind, string(members.render())}}.render())
}

func writeChatMessage(w *writer, m *genai.Message, flavor Flavor) {
	calls, results := 0, 0
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Kind == genai.PartToolCall {
			calls++
		} else if p.Kind == genai.PartToolResult {
			results++
			w.item(`{"role":"tool"`).optional("tool_call_id", p.Call.ID).optional("name", m.Name).raw(`,"content":`).text(p.Text).raw("}")
		}
	}
	shown, text, onlyText := visible(m)
	if results > 0 && shown == 0 {
		return
	}
	w.item(`{"role":`).text(string(m.Role)).optional("name", m.Name).raw(`,"content":`)
	switch {
	case shown == 0 && calls > 0:
		w.raw("null")
	case onlyText:
		w.text(text)
	default:
		writeChatParts(w, m)
	}
	writeChatReasoning(w, m, flavor)
	if calls > 0 {
		w.raw(`,"tool_calls":[`)
		for i := range m.Parts {
			if p := &m.Parts[i]; p.Kind == genai.PartToolCall {
				writeChatCall(w, &p.Call)
			}
		}
		w.raw("]")
	}
	w.raw("}")
}

func writeChatCall(w *writer, call *genai.ToolCall) {
	w.item(`{"id":`).text(call.ID).raw(`,"type":"function","function":{"name":`).text(call.Name)
	w.raw(`,"arguments":`).text(call.Arguments).raw("}")
	if call.Signature != "" {
		w.raw(`,"extra_content":{"google":{"thought_signature":`).text(call.Signature).raw("}}")
	}
	w.raw("}")
}

func writeChatParts(w *writer, m *genai.Message) {
	w.raw("[")
	for i := range m.Parts {
		p := &m.Parts[i]
		if p.Kind == genai.PartText {
			w.item(`{"type":"text","text":`).text(p.Text).raw("}")
		}
		if p.Kind != genai.PartMedia {
			continue
		}
		mediaType := mediaTypeOf(p)
		_, data, isInline := inline(p.URI)
		switch format, isAudio := strings.CutPrefix(mediaType, "audio/"); {
		case strings.HasPrefix(mediaType, "image"):
			w.item(`{"type":"image_url","image_url":{"url":`).text(p.URI).optional("detail", p.Detail).raw("}}")
		case isInline && isAudio:
			w.item(`{"type":"input_audio","input_audio":{"data":`).text(data)
			w.raw(`,"format":`).text(strings.Replace(format, "mpeg", "mp3", 1)).raw("}}")
		case isInline && mediaType == pdf:
			w.item(`{"type":"file","file":{"filename":"document.pdf","file_data":`).text(p.URI).raw("}}")
		default:
			w.fail(genai.Unencodable, "Chat Completions has no part for this kind of media")
		}
	}
	w.raw("]")
}

// writeChatReasoning uses the field in which each server hands reasoning out. OpenAI's Chat has none.
func writeChatReasoning(w *writer, m *genai.Message, flavor Flavor) {
	var thoughts string
	signed := false
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Kind == genai.PartReasoning {
			thoughts += p.Text
			signed = signed || p.Signature != ""
		}
	}
	if !signed {
		switch flavor {
		case OpenAI, Azure, Anthropic, Gemini:
		case OpenRouter, Groq, Ollama, VLLM:
			w.optional("reasoning", thoughts)
		default:
			w.optional("reasoning_content", thoughts)
		}
		return
	}
	list, open, openRedacted := `,"thinking_blocks":[`, `{"type":"thinking","thinking":`, `{"type":"redacted_thinking","data":`
	if flavor == OpenRouter {
		list, open, openRedacted = `,"reasoning_details":[`, `{"type":"reasoning.text","text":`, `{"type":"reasoning.encrypted","data":`
	} else if flavor != LiteLLM && flavor != Generic {
		w.fail(genai.MissingReasoning, "this endpoint's Chat Completions cannot carry signed reasoning")
	}
	w.raw(list)
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Redacted {
			w.item(openRedacted).text(p.Signature).raw("}")
		} else if p.Kind == genai.PartReasoning {
			w.item(open).text(p.Text).optional("signature", p.Signature).raw("}")
		}
	}
	w.raw("]")
}

func decodeChat(root gjson.Result) completion {
	response := fieldsOf(root)
	c := completion{Usage: openAIUsage(response.parsed("usage"), "prompt_tokens", "completion_tokens")}
	each(response.parsed("choices"), func(item gjson.Result) {
		choice := fieldsOf(item)
		said := choice.parsed("message")
		message, finish := fieldsOf(said), strings.ToLower(choice.parsed("finish_reason").Str)
		answer := genai.Answer{
			Text:      cmp.Or(textOf(message.parsed("content")), message.parsed("refusal").Str),
			Truncated: finish == "length" || finish == "max_tokens" || finish == "model_length",
			// Gemini says so in its finish reason, which OpenRouter passes on as the native one.
			Malformed: strings.Contains(finish+strings.ToLower(choice.parsed("native_finish_reason").Str), "malformed_function_call"),
		}
		filtered := strings.HasPrefix(finish, "content_filter")
		if !answer.Malformed && (finish == "error" || finish == "abort" || !said.IsObject() && !filtered && !answer.Truncated) {
			c.problem = choice.parsed("error")
			return
		}
		if len(c.Answers) == mostChoices {
			return
		}
		answer.Filtered = filtered && !answer.Malformed
		each(message.parsed("tool_calls"), func(call gjson.Result) {
			function, arguments := call.Get("function"), "arguments"
			if !function.Exists() {
				function, arguments = call.Get("custom"), "input"
			}
			addCall(&answer, call.Get("id").Str, function.Get("name").Str, function.Get(arguments))
		})
		if legacy := message.parsed("function_call"); legacy.IsObject() && len(answer.Calls) == 0 {
			addCall(&answer, "", legacy.Get("name").Str, legacy.Get("arguments"))
		}
		if c.Answers = append(c.Answers, answer); len(c.Answers) == 1 {
			c.logprobs = choice.parsed("logprobs").Get("content")
		}
	})
	// llama.cpp, known by its timings, counts the output of the first choice only.
	if first := count(response.parsed("timings").Get("predicted_n")); first == c.Usage.Output && len(c.Answers) > 1 {
		c.Usage.Output *= int64(len(c.Answers))
	}
	return c
}
