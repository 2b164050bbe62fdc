package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// Emitters mix the providers' and the convention's shapes freely, even within one
// message, so one reader takes them all and tells them apart by their keys.

var roles = map[string]genai.Role{
	"system": genai.RoleSystem, "developer": genai.RoleDeveloper,
	"user": genai.RoleUser, "human": genai.RoleUser,
	"assistant": genai.RoleAssistant, "model": genai.RoleAssistant, "ai": genai.RoleAssistant,
	"tool": genai.RoleTool, "function": genai.RoleTool,
}

func (d *draft) messages(list *node) {
	d.Messages = slices.Grow(d.Messages, len(list.items()))
	for m := range list.each {
		d.message(m, "")
	}
}

// message adds m, whose role is the given one unless it names its own.
func (d *draft) message(m *node, role genai.Role) {
	if !m.isObject() {
		d.fail(diagnose(m.text()))
		return
	}
	if named := m.str("role"); named != "" {
		role = roles[strings.ToLower(named)]
	} else if d.responsesItem(m) {
		return
	}
	if role == "" {
		d.leaveOut(genai.UnknownRole)
		return
	}
	d.finish = cmp.Or(d.finish, m.str("finish_reason"))
	content := m.get("parts", "content", "contents")
	parts := d.parts(content)
	if role == genai.RoleTool && !slices.ContainsFunc(parts, isResult) {
		// Emitters leave out an empty content, and an empty result is real.
		call := genai.ToolCall{ID: m.str("tool_call_id", "id"), Name: m.str("name")}
		if content.isArray() && len(parts) == 0 && call.ID == "" {
			d.leaveOut(genai.EmptyMessage)
		}
		d.add(role, "", []genai.Part{{Kind: genai.PartToolResult, Call: call, Text: d.resultText(d.joinText(parts)), IsError: failed(m)}})
		d.Messages[len(d.Messages)-1].Name = call.Name
		return
	}
	if role == genai.RoleAssistant {
		parts = d.assistantParts(m, parts)
	}
	d.add(role, m.str("name"), parts)
	if role == genai.RoleAssistant {
		d.setPhase(m)
	}
}

// setPhase gives the last message the phase that the Responses API marks an assistant's text with.
func (d *draft) setPhase(from *node) {
	if phase := from.str("phase"); phase != "" && len(d.Messages) > 0 {
		d.Messages[len(d.Messages)-1].Phase = phase
	}
}

// assistantParts adds what Chat Completions keeps beside the content.
func (d *draft) assistantParts(m *node, parts []genai.Part) []genai.Part {
	if thinking := m.get("thinking_blocks"); thinking != nil {
		parts = append(d.parts(thinking), parts...)
	} else if reasoning := m.str("reasoning_content"); reasoning != "" {
		parts = slices.Insert(parts, 0, genai.Part{Kind: genai.PartReasoning, Text: reasoning})
	}
	if refusal := m.str("refusal"); refusal != "" && len(parts) == 0 {
		parts = append(parts, textPart(refusal))
	}
	if !slices.ContainsFunc(parts, isCall) {
		for call := range d.decoded(m.get("tool_calls", "function_call")).each {
			parts = append(parts, d.toolCall(call))
		}
	}
	if slices.ContainsFunc(parts, isCall) {
		parts = slices.DeleteFunc(parts, func(p genai.Part) bool { return p.Kind == genai.PartText && p.Text == "" })
	}
	return parts
}

// add appends a message. Each tool result in it becomes a message of its own.
func (d *draft) add(role genai.Role, name string, parts []genai.Part) {
	if len(parts) == 0 {
		d.leaveOut(genai.EmptyMessage)
	}
	if role != genai.RoleAssistant && slices.ContainsFunc(parts, isCall) {
		d.leaveOut(genai.UnknownRole)
	}
	for len(parts) > 0 {
		n, m := 1, genai.Message{Role: genai.RoleTool}
		if !isResult(parts[0]) {
			if n = slices.IndexFunc(parts, isResult); n < 0 {
				n = len(parts)
			}
			if m.Role, m.Name = role, name; role == genai.RoleTool {
				m.Role = genai.RoleUser
			}
		}
		m.Parts, parts = parts[:n:n], parts[n:]
		if last := len(d.Messages) - 1; m.Role == genai.RoleAssistant && last >= 0 && d.unfinished(d.Messages[last]) {
			d.Messages[last].Parts = append(d.Messages[last].Parts, m.Parts...)
		} else {
			d.Messages = append(d.Messages, m)
		}
	}
}

// unfinished spots a turn that the Responses API spreads over several items.
func (d *draft) unfinished(m genai.Message) bool {
	last := m.Parts[len(m.Parts)-1]
	return m.Role == genai.RoleAssistant && (isCall(last) && !d.choices || last.Kind == genai.PartReasoning)
}

func isCall(p genai.Part) bool   { return p.Kind == genai.PartToolCall }
func isResult(p genai.Part) bool { return p.Kind == genai.PartToolResult }

func (d *draft) hasInstructions() bool {
	return slices.ContainsFunc(d.Messages, func(m genai.Message) bool { return m.Role.Instructs() })
}

// responsesItem adds m if it is one of the Responses API's items that have no role.
func (d *draft) responsesItem(m *node) bool {
	switch m.str("type") {
	case "", "message":
		return false
	case "function_call_output":
		d.add(genai.RoleTool, "", d.part(nil, m))
	default:
		if parts := d.part(nil, m); len(parts) > 0 {
			d.add(genai.RoleAssistant, "", parts)
		}
	}
	return true
}
