package provider

import (
	"cmp"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// responsesAPI is OpenAI's Responses.
var responsesAPI = wireFormat{
	path: "/responses", history: "input", leastCap: 16, fields: responsesFields, clientTools: typedClientTools,
	encode: encodeResponses, ask: askResponses, instruct: instructResponses, adapt: adaptResponses, headers: openAIHeaders, decode: decodeResponses,
}

func askResponses(q Question) any {
	return openai.CreateResponseRequest{Model: q.Model, Input: q.messages()}
}

func instructResponses(b *body, text string) {
	instructions, input := gjson.Parse(b.get("instructions")), gjson.Parse(b.get("input"))
	if instructions.Str == "" && genai.Role(input.Get("0.role").Str).Instructs() {
		b.set("input", instructMessages(input.Raw, text, "input_text"))
	} else {
		b.set("instructions", extended(instructions, text, "input_text"))
	}
}

func adaptResponses(b *body, c call) {
	b.setCap("max_output_tokens", c.outputCap)
	storesUnlessTold := c.flavor == OpenAI || c.flavor == Azure
	if c.has(noStore) && !storesUnlessTold || c.flavor == Gemini {
		b.drop("store")
	} else {
		b.set("store", "false")
	}
}

func encodeResponses(w *writer, req *genai.Request, _ Flavor) body {
	b := body{{"model", quote(req.Model)}}
	messages := req.Messages
	if id := take(&req.Params.PreviousResponse); id != "" {
		b.setText(previousResponse, id)
		// As an item, the instructions would come after the stored history.
		if len(messages) > 0 && messages[0].Role == genai.RoleSystem {
			if _, text, onlyText := visible(&messages[0]); onlyText {
				b.setText("instructions", text)
				messages = messages[1:]
			}
		}
	}
	w.raw("[")
	for i := range messages {
		writeResponsesItems(w, &messages[i])
	}
	b.set("input", w.raw("]").take())

	p := &req.Params
	if len(req.Tools) > 0 {
		b.set("tools", responsesTools(w, req.Tools))
	}
	setToolChoice(&b, req, nestResponses)
	b.setNumber("top_p", take(&p.TopP))
	// The API has no field for these, so the agent's framework did not send them.
	p.TopK, p.FrequencyPenalty, p.PresencePenalty, p.Stop = nil, nil, nil, nil
	p.Output.Strict = cmp.Or(p.Output.Strict, new(false))
	var text, reasoning body
	if format := takeOutputFormat(w, p, nestResponses); format != "" {
		text.set("format", format)
	}
	text.setText("verbosity", take(&p.Verbosity))
	b.setObject("text", text)
	reasoning.setText("effort", take(&p.ReasoningEffort))
	b.setObject("reasoning", reasoning)
	passOther(w, &b, p, "reasoning", "truncation", "max_tool_calls", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options")
	return b
}

func nestResponses(kind string, members body) string {
	return string(append(body{{"type", quote(kind)}}, members...).render())
}

// responsesTools writes the tools, with the neighbours that share a namespace inside it.
func responsesTools(w *writer, tools []genai.Tool) string {
	format := toolFormat{open: `{"type":"function",`, schemaKey: "parameters", noSchema: "null", end: "}", passes: "output_schema", strictUnlessTold: true, namespaces: true}
	var items []string
	for len(tools) > 0 {
		space, n := tools[0].Namespace, 1
		for n < len(tools) && tools[n].Namespace == space {
			n++
		}
		list := w.tools(tools[:n], format)
		if tools = tools[n:]; space.Name == "" {
			items = append(items, list[1:len(list)-1])
		} else {
			items = append(items, nestResponses("namespace", body{{"name", quote(space.Name)}, {"description", quote(space.Description)}, {"tools", list}}))
		}
	}
	return "[" + strings.Join(items, ",") + "]"
}

// writeResponsesItems writes a message as items, since calls, results and reasoning each stand alone.
func writeResponsesItems(w *writer, m *genai.Message) {
	if m.Role != genai.RoleAssistant && m.Role != genai.RoleTool {
		w.item(`{"role":`).text(string(m.Role)).raw(`,"content":`)
		if _, text, onlyText := visible(m); onlyText {
			w.text(text).raw("}")
		} else {
			writeResponsesParts(w, m).raw("}")
		}
		return
	}
	for i := range m.Parts {
		switch p := &m.Parts[i]; p.Kind {
		case genai.PartText:
			if p.Text != "" {
				w.item(`{"role":"assistant","content":`).text(p.Text).optional("phase", m.Phase).raw("}")
			}
		case genai.PartToolCall:
			w.item(`{"type":"function_call","call_id":`).text(p.Call.ID).raw(`,"name":`).text(unqualified(p.Call.Namespace, p.Call.Name))
			w.optional("namespace", p.Call.Namespace).raw(`,"arguments":`).text(p.Call.Arguments).raw("}")
		case genai.PartToolResult:
			w.item(`{"type":"function_call_output","call_id":`).text(p.Call.ID).raw(`,"output":`).text(p.Text).raw("}")
		case genai.PartReasoning:
			if p.Signature == "" {
				w.fail(genai.MissingReasoning, "a reasoning item lacks its encrypted content")
			}
			w.item(`{"type":"reasoning","summary":[`)
			if p.Text != "" {
				w.raw(`{"type":"summary_text","text":`).text(p.Text).raw("}")
			}
			w.raw(`],"encrypted_content":`).text(p.Signature).raw("}")
		case genai.PartMedia:
			w.fail(genai.Unencodable, "an earlier answer holds media")
		}
	}
}

func writeResponsesParts(w *writer, m *genai.Message) *writer {
	w.raw("[")
	for i := range m.Parts {
		p := &m.Parts[i]
		_, _, isInline := inline(p.URI)
		switch mediaType := mediaTypeOf(p); {
		case p.Kind == genai.PartText:
			w.item(`{"type":"input_text","text":`).text(p.Text).raw("}")
		case p.Kind == genai.PartMedia && strings.HasPrefix(mediaType, "image"):
			w.item(`{"type":"input_image","image_url":`).text(p.URI).optional("detail", cmp.Or(p.Detail, "auto")).raw("}")
		case p.Kind == genai.PartMedia && mediaType == pdf && isInline:
			w.item(`{"type":"input_file","filename":"document.pdf","file_data":`).text(p.URI).raw("}")
		case p.Kind == genai.PartMedia && mediaType == pdf:
			w.item(`{"type":"input_file","file_url":`).text(p.URI).raw("}")
		default:
			w.fail(genai.Unencodable, "the Responses API has no part for this kind of content")
		}
	}
	return w.raw("]")
}

func decodeResponses(root gjson.Result) completion {
	c := completion{Usage: openAIUsage(root.Get("usage"), "input_tokens", "output_tokens")}
	status, output := root.Get("status").Str, root.Get("output")
	if !output.IsArray() || status != "" && status != "completed" && status != "incomplete" {
		return c
	}
	filtered := root.Get("incomplete_details.reason").Str == "content_filter"
	answer := genai.Answer{Filtered: filtered, Truncated: status == "incomplete" && !filtered}
	var text strings.Builder
	each(output, func(item gjson.Result) {
		id, name := item.Get("call_id").Str, genai.Qualified(item.Get("namespace").Str, item.Get("name").Str)
		switch kind := item.Get("type").Str; kind {
		case "message":
			text.WriteString(textOf(item.Get("content")))
		case "function_call":
			addCall(&answer, id, name, item.Get("arguments"))
		case "custom_tool_call":
			addCall(&answer, id, name, item.Get("input"))
		case "computer_call", "local_shell_call", "shell_call", "apply_patch_call":
			action := cmp.Or(item.Get("action").Raw, item.Get("actions").Raw, item.Get("operation").Raw)
			addCall(&answer, id, strings.TrimSuffix(kind, "_call"), gjson.Parse(action))
		}
	})
	answer.Text = text.String()
	c.Answers = []genai.Answer{answer}
	return c
}
