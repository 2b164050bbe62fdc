package provider

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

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
