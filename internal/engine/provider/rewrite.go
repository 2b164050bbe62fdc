package provider

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// textKeys hold, in any of the APIs, the text that a model reads: instructions, messages, results and descriptions.
var textKeys = []string{"system", "instructions", "input", "content", "text", "output", "result", "description"}

// rewrite passes each text of the prompt through edit, and leaves every other byte as it is.
// It works on the encoded request, so it serves recorded bodies and every API alike.
func (b body) rewrite(edit func(text string) string) {
	for i, f := range b {
		if strings.HasPrefix(f.value, "[") || strings.HasPrefix(f.value, "{") || slices.Contains(textKeys, f.key) {
			b[i].value = rewriteValue(f.key, f.value, edit)
		}
	}
}

func rewriteValue(key, json string, edit func(string) string) string {
	var out strings.Builder
	copied := 0
	decoder := jsontext.NewDecoder(strings.NewReader(json), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return out.String() + json[copied:]
			}
			continue
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return json
		}
		text, _ := jsontext.AppendUnquote(nil, raw)
		switch within, nth := decoder.StackIndex(decoder.StackDepth()); {
		case within == '{' && nth%2 == 1:
			key = string(text)
		case within != '[' && slices.Contains(textKeys, key):
			if edited := edit(string(text)); edited != string(text) {
				end := int(decoder.InputOffset())
				out.WriteString(json[copied:end-len(raw)] + quote(edited))
				copied = end
			}
		}
	}
}
