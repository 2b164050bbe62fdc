package provider

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// instructMessages adds text to the last of a list's leading system messages, or puts one in front.
func instructMessages(list, text, partType string) string {
	var content gjson.Result
	for _, m := range gjson.Parse(list).ForEach {
		if !genai.Role(m.Get("role").Str).Instructs() {
			break
		}
		content = m.Get("content")
	}
	switch {
	case content.Exists():
		return replaced(list, content, extended(content, text, partType))
	case list == "[]":
		return `[{"role":"system","content":` + quote(text) + `}]`
	}
	return `[{"role":"system","content":` + quote(text) + `},` + list[1:]
}

// extended returns content, a string or a list of parts, with text at its end.
func extended(content gjson.Result, text, partType string) string {
	switch {
	case content.IsArray() && content.Get("0").Exists():
		return content.Raw[:len(content.Raw)-1] + `,{"type":"` + partType + `","text":` + quote(text) + `}]`
	case content.Str != "":
		return content.Raw[:len(content.Raw)-1] + quote("\n\n" + text)[1:]
	}
	return quote(text)
}

// note adds the user's text to the history, before the model's last turnsBack turns. It goes
// at the end of the user's message there, or else, as after a tool's result, into a new one.
func (f *wireFormat) note(b *body, text string, turnsBack int) {
	history := gjson.Parse(b.get(f.history))
	if !history.IsArray() {
		b.set(f.history, extended(history, text, ""))
		return
	}
	items := history.Array()
	at := len(items)
	for i := at - 1; i > 0 && turnsBack > 0; i-- {
		if byModel(items[i]) && !byModel(items[i-1]) {
			at, turnsBack = i, turnsBack-1
		}
	}
	raw := make([]string, len(items))
	for i, item := range items {
		raw[i] = item.Raw
	}
	if at > 0 && items[at-1].Get("role").Str == "user" {
		raw[at-1] = f.extendedMessage(fieldsOf(items[at-1]), text)
	} else {
		raw = slices.Insert(raw, at, f.extendedMessage(body{{"role", `"user"`}}, text))
	}
	b.set(f.history, "["+strings.Join(raw, ",")+"]")
}

// extendedMessage returns a user's message with text at its end.
func (f *wireFormat) extendedMessage(message body, text string) string {
	switch content := message.get("content"); f {
	case &geminiAPI:
		message.set("parts", withText(message.get("parts"), text))
	case &bedrockAPI:
		message.set("content", withText(content, text))
	case &responsesAPI:
		message.set("content", extended(gjson.Parse(content), text, "input_text"))
	default:
		message.set("content", extended(gjson.Parse(content), text, "text"))
	}
	return string(message.render())
}

func byModel(item gjson.Result) bool {
	if role := item.Get("role"); role.Exists() {
		return role.Str == "assistant" || role.Str == "model"
	}
	// The Responses API gives calls, reasoning and results a type and no role.
	return !strings.HasSuffix(item.Get("type").Str, "_output")
}

// withItem returns a JSON array, which may be absent, with one more item.
func withItem(list, item string) string {
	if !strings.HasPrefix(list, "[") || !gjson.Get(list, "0").Exists() {
		return "[" + item + "]"
	}
	return list[:len(list)-1] + "," + item + "]"
}

// withText returns a list of Gemini's or Bedrock's parts with text at the end of the last, or in a part of its own.
func withText(parts, text string) string {
	last := lastItem(parts).Get("text")
	if last.Str == "" {
		return withItem(parts, `{"text":`+quote(text)+`}`)
	}
	return replaced(parts, last, extended(last, text, ""))
}
