package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const generation = "generationConfig"

// geminiAPI is Gemini's generateContent, at Google AI and on Vertex AI.
var geminiAPI = wireFormat{
	modelPath: geminiPath, history: "contents", takesN: true,
	places: []place{
		{"temperature", generation, "temperature"},
		{"top_p", generation, "topP"},
		{"top_k", generation, "topK"},
		{"max_tokens", generation, "maxOutputTokens"},
		{"n", generation, "candidateCount"},
		{"seed", generation, "seed"},
		{"logprobs", generation, "responseLogprobs"},
		{"top_logprobs", generation, "logprobs"},
		{"response_format", generation, "responseJsonSchema"},
		{"metadata", "", "labels"},
		{"service_tier", "", "serviceTier"},
	},
	fields: strings.Fields(`contents systemInstruction toolConfig safetySettings response_format generationConfig`),
	groups: map[string][]string{generation: strings.Fields(`stopSequences presencePenalty frequencyPenalty responseMimeType
		responseSchema responseModalities thinkingConfig mediaResolution audioTimestamp enableEnhancedCivicAnswers`)},
	respell: respellGemini, clientTools: func(b body) bool { return onlyMembers(b.get("tools"), "functionDeclarations") },
	encode: encodeGemini, instruct: instructGemini, adapt: adaptGemini, headers: geminiHeaders, decode: decodeGemini,
}

var versionedPath = regexp.MustCompile(`/v\d\w*(/|$)`)

// geminiPath takes the project and the location from the endpoint, never from a model's recorded name.
func geminiPath(base *url.URL, path, model string) string {
	path, _, _ = strings.Cut(path+"/", "/models/")
	path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(path, "/"), "/openai"), "/publishers/google")
	vertex := matchesAny(vertexHosts, base.Hostname()) || strings.Contains(path, "/locations/")
	version, models := "/v1beta", "/models/"
	if vertex {
		version, models = "/v1beta1", "/publishers/google/models/"
	}
	if !versionedPath.MatchString(path) {
		path += version
	}
	collection, name := "", model
	if at := strings.LastIndex(model, "/"); at >= 0 {
		collection, name = model[:at], model[at+1:]
	}
	if strings.HasSuffix(collection, "/endpoints") { // a tuned model
		models = "/endpoints/"
	}
	return path + models + segment(name) + ":generateContent"
}

func geminiHeaders(h http.Header, key string, _ call) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

func instructGemini(b *body, text string) {
	b.setMember("systemInstruction", "parts", withText(b.members("systemInstruction").get("parts"), text))
}

func adaptGemini(b *body, c call) {
	b.setCap("max_tokens", c.outputCap)
	if c.n > 1 {
		b.set("n", strconv.Itoa(c.n))
	}
	if b.has("store") {
		b.set("store", "false")
	}
}

// respellGemini puts the API's own keys in camel case. It takes snake case too, which Python's SDK records.
func respellGemini(b body) (respelled body) {
	// Below these depths lie schemas, arguments and results, whose keys are the agent's.
	depths := map[string]int{"contents": 2, "systemInstruction": 2, "tools": 1, "toolConfig": 2, generation: 1}
	for _, f := range b {
		respelled.set(camel(f.key), camelKeys(gjson.Parse(f.value), depths[camel(f.key)], false))
	}
	return respelled
}

func camelKeys(value gjson.Result, depth int, inList bool) string {
	switch {
	case depth > 0 && value.IsArray() && !inList:
		var items []string
		each(value, func(item gjson.Result) { items = append(items, camelKeys(item, depth, true)) })
		return "[" + strings.Join(items, ",") + "]"
	case depth > 0 && value.IsObject():
		var members body
		for _, f := range fieldsOf(value) {
			members.set(camel(f.key), camelKeys(gjson.Parse(f.value), depth-1, false))
		}
		return string(members.render())
	}
	return value.Raw
}

func camel(key string) string {
	words := strings.Split(key, "_")
	for i, word := range words[1:] {
		if word != "" {
			words[i+1] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

// onlyMembers reports whether list is absent, or has objects with none but these keys.
func onlyMembers(list string, keys ...string) bool {
	items := gjson.Parse(list)
	ok := items.IsArray() || items.Type == gjson.Null
	each(items, func(item gjson.Result) {
		for key, value := range item.ForEach {
			ok = ok && (value.Type == gjson.Null || slices.Contains(keys, key.Str))
		}
	})
	return ok
}

func encodeGemini(w *writer, req *genai.Request, _ Flavor) (b body) {
	system, turns := splitTurns(req.Messages)
	w.raw("[")
	for _, turn := range turns {
		role := "user"
		if turn[0].Role == genai.RoleAssistant {
			role = "model"
		} else if turn[0].Role.Instructs() {
			w.fail(genai.Unencodable, "Gemini's API takes instructions only before the history")
		}
		writeParts(w.item(`{"role":`).text(role).raw(`,"parts":`), turn, writeGeminiPart).raw("}")
	}
	b.set("contents", w.raw("]").take())
	if len(system) > 0 {
		b.set("systemInstruction", writeParts(w.raw(`{"parts":`), system, writeGeminiPart).raw(`,"role":"user"}`).take())
	}
	if len(req.Tools) > 0 {
		b.set("tools", geminiTools(w, req.Tools))
	}
	setGeminiToolChoice(&b, req)
	setGeminiGeneration(w, &b, &req.Params, req.Model)
	return b
}

func geminiTools(w *writer, tools []genai.Tool) string {
	w.raw(`[{"functionDeclarations":[`)
	for _, tool := range tools {
		format := toolFormat{schemaKey: "parametersJsonSchema", passes: "response response_json_schema responseJsonSchema"}
		if tool.Strict = nil; tool.GeminiSchema != "" {
			format.schemaKey, tool.Parameters = "parameters", tool.GeminiSchema
		}
		writeFunction(w.item("{"), &tool, format).raw("}")
	}
	return w.raw("]}]").take()
}

func setGeminiToolChoice(b *body, req *genai.Request) {
	// The API has no field for parallel calls, so the agent's framework did not send it.
	mode, forced, _ := takeToolChoice(req)
	allowed := take(&req.Params.AllowedTools)
	if forced != "" {
		allowed = []string{forced}
	}
	if mode == "required" {
		mode = "any"
	}
	if mode != "" {
		config := body{{"mode", quote(strings.ToUpper(mode))}}
		config.setTexts("allowedFunctionNames", allowed)
		b.setMember("toolConfig", "functionCallingConfig", string(config.render()))
	}
}

func setGeminiGeneration(w *writer, b *body, p *genai.Params, model string) {
	b.setNumber("top_p", take(&p.TopP))
	b.setNumber("top_k", take(&p.TopK))
	var config, thinking body
	config.setNumber("frequencyPenalty", take(&p.FrequencyPenalty))
	config.setNumber("presencePenalty", take(&p.PresencePenalty))
	config.setTexts("stopSequences", take(&p.Stop))
	if take(&p.JSONOutput) {
		config.set("responseMimeType", `"application/json"`)
	}
	if schema := take(&p.Output).Schema; genai.IsGeminiSchema(gjson.Get(schema, "type").Str) {
		config.set("responseSchema", w.recorded(schema, "the output schema").take())
	} else if schema != "" {
		b.set("response_format", w.recorded(schema, "the output schema").take())
	}
	// Older models have no levels, and each framework turns an effort into a budget of its own.
	if !strings.Contains(model, "gemini-2") {
		thinking.setText("thinkingLevel", strings.ToUpper(take(&p.ReasoningEffort)))
	}
	if budget := take(&p.ThinkingBudget); budget != nil {
		thinking.set("thinkingBudget", strconv.Itoa(*budget))
	}
	config.setObject("thinkingConfig", thinking)
	p.Other = slices.Clone(p.Other) // which the exchange shares
	for i := range p.Other {
		p.Other[i].Name = camel(p.Other[i].Name)
	}
	passOther(w, &config, p, "mediaResolution", "responseModalities")
	passOther(w, b, p, "safetySettings")
	b.setObject(generation, config)
}

func writeGeminiPart(w *writer, p *genai.Part) {
	switch p.Kind {
	case genai.PartText:
		w.item(`{"text":`).text(p.Text)
	case genai.PartReasoning:
		w.item(`{"thought":true,"text":`).text(p.Text)
	case genai.PartToolCall:
		w.item(`{"functionCall":{"name":`).text(p.Call.Name).optional("id", geminiID(p.Call))
		w.raw(`,"args":`).recorded(cmp.Or(p.Call.Arguments, "{}"), "an earlier call's input").raw("}")
	case genai.PartToolResult:
		w.item(`{"functionResponse":{"name":`).text(p.Call.Name).optional("id", geminiID(p.Call)).raw(`,"response":`)
		// The API takes only an object, and names these two keys for any other result.
		switch {
		case strings.HasPrefix(p.Text, "{") && validJSON([]byte(p.Text)):
			w.raw(p.Text).raw("}")
		case p.IsError:
			w.raw(`{"error":`).text(p.Text).raw("}}")
		default:
			w.raw(`{"output":`).text(p.Text).raw("}}")
		}
	case genai.PartMedia:
		if mediaType, data, ok := inline(p.URI); ok {
			w.item(`{"inlineData":{"mimeType":`).text(mediaType).raw(`,"data":`).text(data).raw("}")
		} else {
			w.item(`{"fileData":{"fileUri":`).text(p.URI).optional("mimeType", p.MediaType).raw("}")
		}
	}
	w.optional("thoughtSignature", cmp.Or(p.Call.Signature, p.Signature)).raw("}")
}

var madeUpID = regexp.MustCompile(`^(call_\d{1,4}|_\d+|adk-.*)$`)

// geminiID leaves out an id that ADK, an emitter or we gave a call that had none.
func geminiID(call genai.ToolCall) string {
	if madeUpID.MatchString(call.ID) || madeUpID.MatchString(strings.TrimPrefix(call.ID, call.Name)) {
		return ""
	}
	return call.ID
}

func decodeGemini(root gjson.Result) completion {
	c := completion{id: root.Get("responseId").Str}
	usage := root.Get("usageMetadata")
	c.Usage = genai.Usage{
		Input:  count(usage.Get("promptTokenCount")),
		Output: count(usage.Get("candidatesTokenCount")) + count(usage.Get("thoughtsTokenCount")),
	}
	c.Usage.CacheRead = min(count(usage.Get("cachedContentTokenCount")), c.Usage.Input)
	if root.Get("promptFeedback.blockReason").Str != "" {
		c.Answers = []genai.Answer{{Filtered: true}}
		return c
	}
	each(root.Get("candidates"), func(candidate gjson.Result) {
		var answer genai.Answer
		switch finish := candidate.Get("finishReason").Str; {
		case finish == "MAX_TOKENS", finish == "CONTINUATION":
			answer.Truncated = true
		case slices.Contains([]string{"MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"}, finish):
			answer.Malformed = true
		case genai.GeminiFiltered(finish):
			answer.Filtered = true
		case finish == "MISSING_THOUGHT_SIGNATURE":
			c.problem = gjson.Parse(`{"code":400,"message":"thought_signature"}`)
			return
		case finish != "STOP": // the fault is the provider's, so this is no sample
			return
		}
		var text strings.Builder
		each(candidate.Get("content.parts"), func(part gjson.Result) {
			if call := part.Get("functionCall"); call.Exists() {
				addCall(&answer, call.Get("id").Str, call.Get("name").Str, gjson.Parse(cmp.Or(call.Get("args").Raw, "{}")))
			} else if !part.Get("thought").Bool() {
				text.WriteString(part.Get("text").Str)
			}
		})
		if answer.Text = text.String(); len(c.Answers) < mostChoices {
			c.Answers = append(c.Answers, answer)
		}
	})
	return c
}
