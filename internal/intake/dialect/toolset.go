package dialect

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"
	"unique"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// toolSet is a list of tools as one source has it, and what is wrong with that.
type toolSet struct {
	list  []genai.Tool
	fault genai.Reason
}

// completeTools settles the request's tools. Where the span lacks them or their schemas, they come
// from another report of the call, the agent's span, or the agent's tools file.
func (c *Call) completeTools(d *draft, r *Report, answer genai.Answer) {
	own := toolSet{list: d.Tools}
	if len(own.list) == 0 {
		own = c.toolsOf(r)
	}
	if own.fault == genai.ServerTools || own.fault == genai.UnknownPart {
		d.fail(own.fault)
		return
	}
	used := usedTools(d.Messages, answer)
	declared := liteLLMDeclared(r)
	whole := func(s toolSet) bool {
		return s.fault == "" && anySchema(s.list) && len(s.list) >= declared && !slices.ContainsFunc(s.list, func(t genai.Tool) bool {
			// A tool may really have no schema, but then it has a description, and takes no arguments.
			return t.Parameters == "" && (t.Description == "" || used[t.Name])
		})
	}
	if d.Tools = own.list; whole(own) {
		return
	}
	// known is the fullest list of names, which any other source has to cover.
	known := own
	for other := range c.otherTools(r) {
		if whole(other) {
			if tools, ok := cover(known, other.list, declared); ok {
				d.Tools = tools
				return
			}
		}
		if len(known.list) == 0 {
			known = toolSet{other.list, cmp.Or(known.fault, other.fault)}
		}
	}
	evident := len(known.list) > 0 || known.fault != "" || declared > 0 || len(answer.Calls) > 0 || r.has(keyTools+"_ref")
	if !evident && (r.get(keyTools) == "[]" && len(used) == 0 || c.peers.recorders[r.Emitter]) {
		return
	}
	if file := c.supplied.Tools; file != nil && known.fault != genai.ServerTools {
		var ok bool
		d.Tools, ok = cover(known, file, declared)
		if !ok || slices.ContainsFunc(answer.Calls, func(c genai.ToolCall) bool { return toolNamed(d.Tools, c.Name) < 0 }) {
			d.fail(genai.WrongToolsFile)
		}
		return
	}
	switch {
	case known.fault != "":
		d.fail(known.fault)
	case len(known.list) > 0 && len(known.list) < declared:
		d.fail(genai.MissingTools)
	case evident || len(used) > 0 || c.peers.usedTools(r, d.Messages):
		d.fail(genai.NoToolSchemas)
	}
}

func (c *Call) toolsOf(r *Report) toolSet {
	return c.parseTools(r.content, false, func(d *draft) { d.recordedTools(r) })
}

// parsedTools is a toolSet with the text that it came from.
type parsedTools struct {
	from      spans.Text
	inherited bool
	toolSet
}

// recentTools holds parsed tools by the length of their text.
type recentTools [16]atomic.Pointer[parsedTools]

// parseTools remembers its results, as the steps of an agent mostly have the same tools.
func (c *Call) parseTools(attrs spans.Attrs, inherited bool, read func(*draft)) toolSet {
	var from spans.Text
	for _, attr := range attrs {
		if slices.Contains(toolKeys, attr.Key) || attr.Key == keyPydantic || attr.Key == keyToolNames {
			from = append(append(from, unique.Make(attr.Key)), attr.Value...)
		}
	}
	if from == nil {
		return toolSet{}
	}
	slot := &c.reader.recentTools[from.Len()%len(c.reader.recentTools)]
	last := slot.Load()
	if last == nil || last.inherited != inherited || !slices.Equal(last.from, from) {
		var d draft
		read(&d)
		if anyRedacted(d.Tools, c.reader.markers) {
			d.fail(genai.Redacted)
		}
		last = &parsedTools{from, inherited, toolSet{d.Tools, cmp.Or(d.fault, d.partial)}}
		slot.Store(last)
	}
	return toolSet{slices.Clone(last.list), last.fault}
}

func (c *Call) otherTools(r *Report) iter.Seq[toolSet] {
	return func(yield func(toolSet) bool) {
		for _, other := range c.besides(r) {
			if other.lost == "" && !yield(c.toolsOf(other)) {
				return
			}
		}
		if from := r.above.tools; from != nil {
			set := c.parseTools(from.Content, true, func(d *draft) { d.tools(d.decoded(d.json(from.Content.Get(keyTools, keyToolNames)))) })
			set.fault = cmp.Or(spans.PastLimit(from.Flags), set.fault)
			yield(set)
		}
	}
}

// cover takes from source the tools that are known by name, in their order. It takes
// all of source when the names are not all known.
func cover(known toolSet, source []genai.Tool, declared int) ([]genai.Tool, bool) {
	byName := make(map[string]genai.Tool, len(source))
	for _, tool := range source {
		byName[tool.Name] = tool
	}
	tools := slices.Clone(known.list)
	for i, tool := range tools {
		full, ok := byName[tool.Name]
		if tool.Parameters == "" {
			if !ok {
				return nil, false
			}
			tools[i] = full
		}
	}
	if len(tools) == 0 || len(tools) < declared || known.fault != "" {
		return slices.Clone(source), declared == 0 || len(source) == declared
	}
	return tools, true
}

func toolNamed(tools []genai.Tool, name string) int {
	return slices.IndexFunc(tools, func(t genai.Tool) bool { return t.Name == name })
}

// usedTools has each tool that was called, and whether it was given arguments.
func usedTools(messages []genai.Message, answer genai.Answer) map[string]bool {
	used := map[string]bool{}
	note := func(c genai.ToolCall) { used[c.Name] = used[c.Name] || len(c.Arguments) > len("{ }") }
	for _, part := range genai.Parts(messages) {
		if part.Kind == genai.PartToolCall {
			note(part.Call)
		}
	}
	for _, c := range answer.Calls {
		note(c)
	}
	return used
}
