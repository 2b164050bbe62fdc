package provider

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/flippoint/flippoint/internal/genai"
)

// take returns a setting and clears it, which is how an encoder says that it has dealt with it.
func take[T any](setting *T) (value T) {
	value, *setting = *setting, value
	return value
}

// encodeWhole encodes a rebuilt request, or fails if the encoder leaves out any of its settings.
func encodeWhole(w *writer, req genai.Request, format *wireFormat, flavor Flavor) (body, error) {
	b := format.encode(w, &req, flavor)
	// A replay sets these two itself.
	req.Params.Temperature, req.Params.MaxTokens = nil, 0
	if other := req.Params.Other; len(other) > 0 {
		return nil, genai.UnknownSetting.Naming(other[0].Name)
	}
	left := reflect.ValueOf(&req.Params).Elem()
	for i := range left.NumField() {
		if !left.Field(i).IsZero() {
			return nil, genai.UnknownSetting.Naming(left.Type().Field(i).Tag.Get("setting"))
		}
	}
	return b, w.err
}

// passOther writes, as they were recorded, those of the other settings that are fields of the API.
func passOther(w *writer, b *body, p *genai.Params, fields ...string) {
	for _, s := range take(&p.Other) {
		if s.JSON != "" && slices.Contains(fields, s.Name) {
			b.set(s.Name, w.recorded(s.JSON, "a setting").take())
		} else {
			p.Other = append(p.Other, s)
		}
	}
}

func (b *body) setText(key, text string) {
	if text != "" {
		b.set(key, quote(text))
	}
}

func (b *body) setTexts(key string, texts []string) {
	if len(texts) > 0 {
		b.set(key, listOf(texts, quote))
	}
}

func (b *body) setBool(key string, value *bool) {
	if value != nil {
		b.set(key, strconv.FormatBool(*value))
	}
}

func (b *body) setObject(key string, members body) {
	if len(members) > 0 {
		b.set(key, string(members.render()))
	}
}

// takeToolChoice returns the settings about tools. Without tools they change nothing, and the APIs refuse them.
func takeToolChoice(req *genai.Request) (mode, forced string, parallel *bool) {
	p := &req.Params
	mode, forced, parallel = take(&p.ToolChoice), take(&p.ForcedTool), take(&p.ParallelToolCalls)
	if len(req.Tools) == 0 {
		return "", "", nil
	}
	return mode, forced, parallel
}

// setToolChoice serves Chat Completions and Responses. nest puts an object's members where the API has them.
func setToolChoice(b *body, req *genai.Request, nest func(kind string, members body) string) {
	function := func(name string) string { return nest("function", body{{"name", quote(name)}}) }
	mode, forced, parallel := takeToolChoice(req)
	if allowed := take(&req.Params.AllowedTools); len(allowed) > 0 && len(req.Tools) > 0 {
		b.set("tool_choice", nest("allowed_tools", body{{"mode", quote(cmp.Or(mode, "auto"))}, {"tools", listOf(allowed, function)}}))
	} else if forced != "" {
		b.set("tool_choice", function(forced))
	} else {
		b.setText("tool_choice", mode)
	}
	b.setBool("parallel_tool_calls", parallel)
}

// takeOutputFormat returns the response format of Chat Completions or Responses, or "".
func takeOutputFormat(w *writer, p *genai.Params, nest func(kind string, members body) string) string {
	isJSON, output := take(&p.JSONOutput), take(&p.Output)
	switch {
	case output.Schema != "":
		format := body{{"name", `"response"`}}
		format.setText("name", output.Name)
		format.setText("description", output.Description)
		format.set("schema", w.recorded(output.Schema, "the output schema").take())
		format.setBool("strict", output.Strict)
		return nest("json_schema", format)
	case isJSON:
		return `{"type":"json_object"}`
	}
	return ""
}

// takeThinking returns Anthropic's thinking object, which several Chat Completions servers take too.
// A budget with no type is Gemini's, and is left.
func takeThinking(p *genai.Params) (thinking body) {
	if thinking.setText("type", take(&p.Thinking)); thinking != nil && p.ThinkingBudget != nil {
		thinking.set("budget_tokens", strconv.Itoa(*take(&p.ThinkingBudget)))
	}
	return thinking
}
