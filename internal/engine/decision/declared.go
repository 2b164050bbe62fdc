package decision

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flippoint/flippoint/internal/genai"
)

// declares reports whether the request has a schema for the tool.
func (r *reader) declares(name string) bool { return r.toolNamed(name) >= 0 }

func (r *reader) toolNamed(name string) int {
	return slices.IndexFunc(r.req.Tools, func(t genai.Tool) bool { return t.Name == name })
}

func (r *reader) readOnly(name string) bool {
	hinted := slices.ContainsFunc(r.req.Tools, func(t genai.Tool) bool { return t.Name == name && t.ReadOnly })
	return r.rules.config.ReadOnly(genai.Tool{Name: name, ReadOnly: hinted})
}

// declaration matches the start of a line that presents a tool: `- search(query)`,
// `def search(`, `<search>`, `(1) Search[entity]` or `search: Finds pages`.
var declaration = regexp.MustCompile(`^\s*(?:[-*>]|\d+\.|\(\d+\)|(?:async )?def)?\s*[*\x60<]*([A-Za-z][\w.]*)[*\x60]*(?:[(\[>]|: | - )`)

// instructs reports whether the instructions present name as a tool, which is
// how agents that act through text declare theirs. Only the system and developer
// messages are read, since what the user writes is content.
func (r *reader) instructs(name string) bool {
	if r.instructed != nil {
		return r.instructed[name]
	}
	r.instructed = map[string]bool{}
	for role, p := range genai.Parts(r.req.Messages) {
		if !role.Instructs() {
			continue
		}
		for line := range strings.Lines(p.Text) {
			if match := declaration.FindStringSubmatch(clip(line, maxNameBytes)); match != nil {
				r.instructed[match[1]] = true
			}
		}
	}
	return r.instructed[name]
}

// assignedBefore reports whether the conversation has `name = `, as it does once an earlier step has set a variable.
func (r *reader) assignedBefore(name string) bool {
	if r.assigned != nil {
		return r.assigned[name]
	}
	r.assigned = map[string]bool{}
	for _, m := range r.req.Messages {
		for i := 0; i < len(m.Parts) && m.Role == genai.RoleAssistant; i++ {
			for before := range strings.SplitSeq(m.Parts[i].Text+strings.ReplaceAll(m.Parts[i].Call.Arguments, `\n`, " "), " = ") {
				rest := strings.TrimRightFunc(before, func(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c) })
				r.assigned[before[len(rest):]] = true
			}
		}
	}
	return r.assigned[name]
}

// expectsCode reports whether the instructions show a block of code, as those of an agent that runs its blocks do.
func (r *reader) expectsCode() bool {
	return slices.ContainsFunc(r.req.Messages, func(m genai.Message) bool {
		return m.Role.Instructs() && slices.ContainsFunc(m.Parts, func(p genai.Part) bool {
			return strings.Contains(p.Text, "```") || blockOpening.MatchString(p.Text)
		})
	})
}
