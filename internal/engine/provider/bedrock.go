package provider

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	inference  = "inferenceConfig"
	additional = "additionalModelRequestFields"
)

// bedrockAPI is Bedrock's Converse. The sigv4auth extension signs its calls, or they carry an API key.
var bedrockAPI = wireFormat{
	modelPath: bedrockPath, history: "messages",
	places: []place{
		{"model", "", "modelId"},
		{"temperature", inference, "temperature"},
		{"top_p", inference, "topP"},
		{"max_tokens", inference, "maxTokens"},
		{"top_k", additional, "top_k"},
		{"thinking", additional, "thinking"},
		{"service_tier", "serviceTier", "type"},
		{"speed", "", "performanceConfig"},
		{"metadata", "", "requestMetadata"},
	},
	fields: strings.Fields(`messages system toolConfig outputConfig inferenceConfig additionalModelRequestFields additionalModelResponseFieldPaths`),
	groups: map[string][]string{inference: {"stopSequences"}, additional: strings.Fields(`anthropic_beta output_config
		reasoning_effort reasoning_config reasoningConfig inferenceConfig`)},
	clientTools: func(b body) bool { return onlyMembers(b.members("toolConfig").get("tools"), "toolSpec", "cachePoint") },
	encode:      encodeBedrock, instruct: instructBedrock, adapt: adaptBedrock, headers: openAIHeaders, decode: decodeBedrock,
}

func bedrockPath(_ *url.URL, path, model string) string {
	path, _, _ = strings.Cut(path, "/model/")
	return path + "/model/" + segment(model) + "/converse"
}

// bedrockOutput gives the schema as a string, as the API wants it.
func bedrockOutput(output genai.OutputFormat) string {
	schema := body{{"schema", quote(output.Schema)}}
	schema.setText("name", output.Name)
	schema.setText("description", output.Description)
	return `{"textFormat":{"type":"json_schema","structure":{"jsonSchema":` + string(schema.render()) + `}}}`
}

func instructBedrock(b *body, text string) { b.set("system", withText(b.get("system"), text)) }

// cachesAtBedrock matches the models that cache a prompt only up to a cache point. Older ones refuse it.
var cachesAtBedrock = regexp.MustCompile(`claude-(3-7|[a-z]+-[4-9])`)

func adaptBedrock(b *body, c call) {
	b.setCap("max_tokens", c.outputCap)
	if !c.wantsPromptCache() || !cachesAtBedrock.MatchString(c.model) || b.count(`"cachePoint"`) > 0 {
		return
	}
	last := lastItem(b.get("messages"))
	if content := last.Get("content"); content.IsArray() && last.Get("role").Str == "user" {
		b.set("messages", replaced(b.get("messages"), content, withItem(content.Raw, `{"cachePoint":{"type":"default"}}`)))
	}
}

func encodeBedrock(w *writer, req *genai.Request, _ Flavor) (b body) {
	system, turns := splitTurns(req.Messages)
	if len(system) > 0 {
		b.set("system", writeParts(w, system, writeBedrockBlock).take())
	}
	w.raw("[")
	for _, turn := range turns {
		writeParts(w.item(`{"role":`).text(turnRole(turn)).raw(`,"content":`), turn, writeBedrockBlock).raw("}")
	}
	b.set("messages", w.raw("]").take())
	setBedrockTools(w, &b, req)

	p := &req.Params
	b.setNumber("top_p", take(&p.TopP))
	if stop := take(&p.Stop); len(stop) > 0 {
		b.setMember(inference, "stopSequences", listOf(stop, quote))
	}
	if output := take(&p.Output); output.Schema != "" {
		take(&p.JSONOutput)
		b.set("outputConfig", bedrockOutput(output))
	}
	// Converse passes the rest on to the model, under the model's own names.
	var own body
	if !strings.Contains(req.Model, "amazon.nova") { // whose name for it is another
		b.setNumber("top_k", take(&p.TopK))
	}
	b.setObject("thinking", takeThinking(p))
	if effort := take(&p.ReasoningEffort); effort != "" && claude.MatchString(req.Model) {
		own.setMember("output_config", "effort", quote(effort))
	} else {
		own.setText("reasoning_effort", effort)
	}
	passOther(w, &own, p, "anthropic_beta")
	b.setObject(additional, own)
	return b
}

func setBedrockTools(w *writer, b *body, req *genai.Request) {
	mode, forced, parallel := takeToolChoice(req)
	if len(req.Tools) == 0 {
		return
	}
	w.raw("[")
	for _, tool := range req.Tools {
		if tool.Strict != nil && !*tool.Strict { // some models refuse the field
			tool.Strict = nil
		}
		tool.Parameters = `{"json":` + cmp.Or(tool.Parameters, `{"type":"object","properties":{}}`) + "}"
		writeFunction(w.item(`{"toolSpec":{`), &tool, toolFormat{schemaKey: "inputSchema"}).raw("}}")
	}
	config := body{{"tools", w.raw("]").take()}}
	switch {
	case forced != "":
		config.set("toolChoice", `{"tool":{"name":`+quote(forced)+`}}`)
	case mode == "required":
		config.set("toolChoice", `{"any":{}}`)
	case mode == "auto":
		config.set("toolChoice", `{"auto":{}}`)
	default: // Converse has no "none", so it is left, and skips the step
		req.Params.ToolChoice = mode
	}
	if parallel != nil && !*parallel {
		req.Params.ParallelToolCalls = parallel
	}
	b.setObject("toolConfig", config)
}

func writeBedrockBlock(w *writer, p *genai.Part) {
	switch p.Kind {
	case genai.PartText:
		if p.Text != "" { // the API refuses an empty block, so the agent sent none
			w.item(`{"text":`).text(p.Text).raw("}")
		}
	case genai.PartToolCall:
		w.item(`{"toolUse":{"toolUseId":`).text(p.Call.ID).raw(`,"name":`).text(p.Call.Name)
		w.raw(`,"input":`).recorded(cmp.Or(p.Call.Arguments, "{}"), "an earlier call's input").raw("}}")
	case genai.PartToolResult:
		if w.item(`{"toolResult":{"toolUseId":`).text(p.Call.ID); p.IsJSON {
			w.raw(`,"content":[{"json":`).recorded(p.Text, "a tool's result").raw("}]")
		} else {
			w.raw(`,"content":[{"text":`).text(p.Text).raw("}]")
		}
		if p.IsError {
			w.raw(`,"status":"error"`)
		}
		w.raw("}}")
	case genai.PartReasoning:
		if p.Redacted {
			w.item(`{"reasoningContent":{"redactedContent":`).text(p.Signature).raw("}}")
		} else {
			w.item(`{"reasoningContent":{"reasoningText":{"text":`).text(p.Text).optional("signature", p.Signature).raw("}}}")
		}
	case genai.PartMedia:
		// A document needs a name, which the model reads and the span lacks.
		mediaType, data, _ := inline(p.URI)
		format, isImage := strings.CutPrefix(mediaType, "image/")
		if !isImage {
			w.fail(genai.Unencodable, "of media, only inline images can be rebuilt for Converse")
		}
		w.item(`{"image":{"format":`).text(format).raw(`,"source":{"bytes":`).text(data).raw("}}}")
	}
}

func decodeBedrock(root gjson.Result) completion {
	c := completion{tier: root.Get("serviceTier.type").Str, Usage: usageBesideCache(root.Get("usage"),
		"inputTokens", "outputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")}
	stop := root.Get("stopReason").Str
	if stop == "" {
		return c
	}
	answer := genai.Answer{
		Truncated: stop == "max_tokens" || stop == "model_context_window_exceeded",
		Malformed: strings.HasPrefix(stop, "malformed_"),
		Filtered:  stop == "content_filtered" || stop == "guardrail_intervened",
	}
	var text strings.Builder
	each(root.Get("output.message.content"), func(block gjson.Result) {
		if use := block.Get("toolUse"); use.Exists() {
			addCall(&answer, use.Get("toolUseId").Str, use.Get("name").Str, use.Get("input"))
		}
		text.WriteString(block.Get("text").Str)
		each(block.Get("citationsContent.content"), func(cited gjson.Result) { text.WriteString(cited.Get("text").Str) })
	})
	answer.Text = text.String()
	c.Answers = []genai.Answer{answer}
	return c
}
