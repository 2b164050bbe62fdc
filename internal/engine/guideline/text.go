package guideline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// maxLength bounds a guideline, in characters.
const maxLength = 400

var (
	thinking    = regexp.MustCompile(`(?s)^.*</think>`)
	fence       = regexp.MustCompile("(?m)^```\\w*$")
	preamble    = regexp.MustCompile(`(?i)^([-*•]\s+|\d+[.)]\s+)?(\**(guideline|rule)( \(naming [^)]*\))?\**:\**\s*)?`)
	triggerText = regexp.MustCompile(`(?i)(\b(when(ever)?|if|before|after|once|unless|while|until)\b|^(for|on|upon|in case)\b)[^,.;:]*`)
)

// sentence takes the advice out of a model's reply, as one line of printable text:
// the first paragraph, or text in its JSON, that has a trigger.
func sentence(reply string) string {
	reply = strings.TrimSpace(fence.ReplaceAllString(thinking.ReplaceAllString(reply, ""), "\n"))
	candidates := strings.Split(strings.ReplaceAll(reply, ":\n", ":\n\n"), "\n\n")
	if jsontext.Value(reply).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		parsed := gjson.Parse(reply)
		candidates = slices.Concat(textsIn(parsed.Get("@dig:content")), textsIn(parsed.Get("@dig:guideline")), textsIn(parsed))
	}
	first := ""
	for _, candidate := range candidates {
		words := strings.FieldsFunc(candidate, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
		line := preamble.ReplaceAllString(strings.Join(words, " "), "")
		if inner, quoted := strings.CutPrefix(line, `"`); quoted {
			line = strings.TrimSuffix(inner, `"`)
		}
		if trigger(line) != "" && !strings.HasSuffix(line, ":") {
			return line
		}
		first = cmp.Or(first, line)
	}
	return first
}

func textsIn(value gjson.Result) (texts []string) {
	switch value.Type {
	case gjson.String:
		texts = []string{value.Str}
	case gjson.JSON:
		for _, inner := range value.ForEach {
			texts = append(texts, textsIn(inner)...)
		}
	}
	return texts
}

// trigger is the clause of a guideline that says when it applies.
func trigger(text string) string { return strings.TrimSpace(triggerText.FindString(text)) }

func startsUpper(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

// faultOf says why a text cannot be a guideline, or "" if it can.
func faultOf(text string, allowed *vocabulary) string {
	switch _, refused := allowed.redact(text); {
	case len(refused) > 0:
		return fmt.Sprintf("The text held a word that may be personal. Leave out %q.", refused)
	case trigger(text) == "":
		return "The text did not say when it applies."
	case utf8.RuneCountInString(text) > maxLength:
		return "The text was too long."
	}
	return ""
}

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	count := 0
	for i := range text {
		if count++; count == n && utf8.RuneCountInString(text[i:]) > 1 {
			return text[:i] + "…"
		}
	}
	return text
}
