package provider

import (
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
