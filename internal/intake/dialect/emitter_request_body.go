package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

const (
	keyInputValue  = "input.value"
	keyOutputValue = "output.value"
)

// requestBody is the request as it was sent, which OpenInference's client instrumentations
// write to input.value.
var requestBody = dialect{
	keys:     keys{requests: []string{keyInputValue}, other: []string{keyOutputValue}},
	nearness: 3,
	shows:    func(r *Report) bool { return opensWith(r.content, keyInputValue, "{") && !isLangChain(r) },
	request:  func(d *draft, r *Report) { d.requestBody(r, r.content.Text(keyInputValue)) },
	answer:   func(d *draft, r *Report) { d.response(tryJSON(r.get(keyOutputValue))) },
}

// requestBody adds recorded, if it is the body of a request to an API.
func (d *draft) requestBody(r *Report, recorded spans.Text) {
	text := d.resume(recorded)
	body := d.json(text.unread)
	if body.get("contents") != nil {
		d.geminiBody(body)
	} else if body.get("modelId") != nil && body.get("messages").isArray() {
		d.converseBody(text, body)
	} else if api := apiOf(body, r.API); api != "" {
		d.API, d.Model, d.Body = api, body.str("model"), text.String()
		d.body(text, body)
	} else if prompt := body.get("prompt"); body.get("model") != nil && prompt != nil && !prompt.isObject() && !r.has(flatInput) {
		d.fail(genai.TextCompletion)
	}
}

// opensWith looks at the start of an attribute, with the spaces taken out.
func opensWith(attrs spans.Attrs, key, prefix string) bool {
	for _, attr := range attrs {
		if attr.Key == key && len(attr.Value) > 0 {
			start := attr.Value[0].Value()
			return strings.HasPrefix(squeeze(start[:min(len(start), 64)]), prefix)
		}
	}
	return false
}

// apiOf returns the API that body is a request for, or "" if it is a framework's own input.
func apiOf(body *node, recorded genai.API) genai.API {
	first := body.get("messages").first()
	switch {
	case !body.get("model").isString():
		return ""
	case first == nil && body.get("input", "previous_response_id") != nil:
		return genai.APIResponses
	case first.get("role") == nil || first.get("parts") != nil:
		return ""
	case recorded == genai.APIAnthropic || body.get("system") != nil || body.get("tools").first().get("input_schema") != nil:
		return genai.APIAnthropic
	}
	return genai.APIChat
}

// body reads a request of any of the three APIs, parsed from text.unread.
func (d *draft) body(text resumed, body *node) {
	if parts := d.parts(body.get("system", "instructions")); len(parts) > 0 {
		d.add(genai.RoleSystem, "", parts)
	}
	input := body.get("messages", "input")
	// Blocks that the SDK returned, and the agent sent back, may have been printed instead of encoded.
	for m := range input.each {
		if content := m.get("content"); content.isArray() && slices.ContainsFunc(content.kids(), func(p node) bool { return !p.isObject() }) {
			d.fail(genai.ObjectAsText)
		}
	}
	if input.isString() {
		d.add(genai.RoleUser, "", d.parts(input))
	} else {
		d.resumeMessages(text, input)
	}
	d.tools(body.get("tools", "functions"))
	d.settings(body)
}

// response reads a response of any API.
func (d *draft) response(body *node) {
	switch choice := body.get("choices").first(); {
	case choice.get("message") != nil:
		d.finish = choice.str("finish_reason")
		d.message(choice.get("message"), genai.RoleAssistant)
	case body.get("output").isArray() && body.get("id") != nil:
		d.API, d.finish = genai.APIResponses, body.get("incomplete_details").str("reason")
		d.messages(body.get("output"))
	case body.get("candidates") != nil || body.get("content").get("parts") != nil:
		d.geminiAnswer(cmp.Or(body.get("candidates").first(), body))
	case body.get("output").get("message") != nil:
		d.finish = body.str("stopReason")
		d.message(body.get("output").get("message"), genai.RoleAssistant)
	case body.str("role") == "assistant":
		d.finish = cmp.Or(body.str("stop_reason"), d.finish)
		d.message(body, genai.RoleAssistant)
	}
}

// ReadBody reads a request that was saved as its body on an API.
func ReadBody(api genai.API, model, body string) (genai.Request, error) {
	d := draft{Request: genai.Request{API: api, Model: model, Body: body}}
	switch text, parsed := (resumed{unread: body}), d.json(body); api {
	case genai.APIGemini:
		d.geminiBody(parsed)
	case genai.APIBedrock:
		d.converseBody(text, parsed)
	default:
		d.body(text, parsed)
	}
	if d.pairTools(false); d.fault != "" {
		return genai.Request{}, d.fault
	}
	d.BodyOnly = d.partial != ""
	return d.Request, nil
}
