package decision

import (
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// mostTraced bounds the searches through one prompt.
const mostTraced = 64

// Calls is how many calls the decision makes.
func (g Group) Calls() int { return len(g.action.calls) }

// Composes reports whether some argument is nowhere in the messages, so that the model had to word or work it out.
func (g Group) Composes(req *genai.Request) bool {
	var texts []string
	for _, c := range g.action.calls {
		texts = c.args.appendScalars(texts)
	}
	return slices.ContainsFunc(texts, func(text string) bool { return !mentions(req, text) })
}

func (v value) appendScalars(texts []string) []string {
	if v.text != "" && len(texts) < mostTraced {
		texts = append(texts, v.text)
	}
	for _, item := range v.items {
		texts = item.appendScalars(texts)
	}
	return texts
}

func mentions(req *genai.Request, text string) bool {
	for _, part := range genai.Parts(req.Messages) {
		if strings.Contains(part.Text, text) || strings.Contains(part.Call.Arguments, text) {
			return true
		}
	}
	return false
}
