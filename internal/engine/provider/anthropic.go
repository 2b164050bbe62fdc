package provider

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// anthropicAPI is Anthropic's Messages, for which go-openai has no types.
var anthropicAPI = wireFormat{
	version: "/v1", path: "/messages", history: "messages", fields: anthropicFields, clientTools: typedClientTools,
	encode: encodeAnthropic, instruct: instructAnthropic, adapt: adaptAnthropic, headers: anthropicHeaders, decode: decodeAnthropic,
}

func instructAnthropic(b *body, text string) {
	b.set("system", extended(gjson.Parse(b.get("system")), text, "text"))
}

func adaptAnthropic(b *body, c call) {
	b.setCap("max_tokens", c.outputCap)
	b.drop("store")
	if c.wantsPromptCache() {
		setBreakpoints(b)
	}
}

func anthropicHeaders(h http.Header, key string, c call) {
	h.Set("Anthropic-Version", "2023-06-01")
	if c.betas != "" {
		h.Set("Anthropic-Beta", c.betas)
	}
	if key != "" {
		h.Set("X-Api-Key", key)
		if c.flavor != Anthropic && c.flavor != Azure { // vLLM reads only this one
			h.Set("Authorization", "Bearer "+key)
		}
	}
}

func encodeAnthropic(w *writer, req *genai.Request, _ Flavor) body {
	b := body{{"model", quote(req.Model)}}
	instructions, turns := splitTurns(req.Messages)
	if len(instructions) > 0 {
		b.set("system", writeAnthropicContent(w, instructions).take())
	}
	w.raw("[")
	for _, turn := range turns {
		writeAnthropicContent(w.item(`{"role":`).text(turnRole(turn)).raw(`,"content":`), turn).raw("}")
	}
	b.set("messages", w.raw("]").take())

	p := &req.Params
	if len(req.Tools) > 0 {
		b.set("tools", w.tools(req.Tools, toolFormat{open: "{", schemaKey: "input_schema", noSchema: `{"type":"object","properties":{}}`, end: "}", passes: "input_examples"}))
	}
	setAnthropicToolChoice(&b, req)
	b.setNumber("top_p", take(&p.TopP))
	b.setNumber("top_k", take(&p.TopK))
	// The API has no field for these, so the agent's framework did not send them.
	p.FrequencyPenalty, p.PresencePenalty = nil, nil
	b.setTexts("stop_sequences", take(&p.Stop))
	b.setObject("thinking", takeThinking(p))
	var output body
	output.setText("effort", take(&p.ReasoningEffort))
	if schema := take(&p.Output).Schema; schema != "" {
		take(&p.JSONOutput)
		output.set("format", w.raw(`{"type":"json_schema","schema":`).recorded(schema, "the output schema").raw("}").take())
	}
	b.setObject("output_config", output)
	passOther(w, &b, p, "betas", "cache_control", "inference_geo")
	return b
}

func setAnthropicToolChoice(b *body, req *genai.Request) {
	mode, forced, parallel := takeToolChoice(req)
	oneAtATime := parallel != nil && !*parallel && mode != "none"
	var choice body
	switch {
	case forced != "":
		choice = body{{"type", `"tool"`}, {"name", quote(forced)}}
	case mode == "required":
		choice = body{{"type", `"any"`}}
	case mode != "" || oneAtATime:
		choice = body{{"type", quote(cmp.Or(mode, "auto"))}}
	default:
		return
	}
	if oneAtATime {
		choice.set("disable_parallel_tool_use", "true")
	}
	b.set("tool_choice", string(choice.render()))
}

func writeAnthropicContent(w *writer, turn []genai.Message) *writer {
	if parts := turn[0].Parts; len(turn) == 1 && len(parts) == 1 && parts[0].Kind == genai.PartText {
		return w.text(parts[0].Text)
	}
	return writeParts(w, turn, writeAnthropicBlock)
}

func writeAnthropicBlock(w *writer, p *genai.Part) {
	switch p.Kind {
	case genai.PartText:
		if p.Text != "" { // the API refuses an empty block, so the agent sent none
			w.item(`{"type":"text","text":`).text(p.Text).raw("}")
		}
	case genai.PartToolCall:
		w.item(`{"type":"tool_use","id":`).text(p.Call.ID).raw(`,"name":`).text(p.Call.Name)
		w.raw(`,"input":`).recorded(cmp.Or(p.Call.Arguments, "{}"), "an earlier call's input").raw("}")
	case genai.PartToolResult:
		w.item(`{"type":"tool_result","tool_use_id":`).text(p.Call.ID).raw(`,"content":`).text(p.Text)
		if p.IsError {
			w.raw(`,"is_error":true`)
		}
		w.raw("}")
	case genai.PartReasoning:
		if p.Redacted {
			w.item(`{"type":"redacted_thinking","data":`).text(p.Signature).raw("}")
			return
		}
		w.item(`{"type":"thinking","thinking":`).text(p.Text).raw(`,"signature":`).text(p.Signature).raw("}")
	case genai.PartMedia:
		kind := "image"
		if mediaType := mediaTypeOf(p); mediaType == pdf {
			kind = "document"
		} else if !strings.HasPrefix(mediaType, "image") {
			w.fail(genai.Unencodable, "the Messages API has no block for this kind of media")
		}
		w.item(`{"type":`).text(kind)
		if mediaType, data, ok := inline(p.URI); ok {
			w.raw(`,"source":{"type":"base64","media_type":`).text(mediaType).raw(`,"data":`).text(data).raw("}}")
		} else {
			w.raw(`,"source":{"type":"url","url":`).text(p.URI).raw("}}")
		}
	}
}

func decodeAnthropic(root gjson.Result) completion {
	c := completion{Usage: usageBesideCache(root.Get("usage"), "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")}
	content, stop := root.Get("content"), root.Get("stop_reason").Str
	if !content.IsArray() {
		return c
	}
	answer := genai.Answer{
		Text:      textOf(content),
		Truncated: stop == "max_tokens" || stop == "model_context_window_exceeded" || stop == "pause_turn",
		Malformed: stop == "schema_enforcement_failed",
		Filtered:  stop == "refusal",
	}
	each(content, func(block gjson.Result) {
		if block.Get("type").Str == "tool_use" {
			addCall(&answer, block.Get("id").Str, block.Get("name").Str, block.Get("input"))
		}
	})
	c.Answers = []genai.Answer{answer}
	return c
}
