package decision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/engine/decision/script"
)

const maxPresetDepth = 3

// normalizer reduces the arguments of one call, or a JSON reply, to what counts.
type normalizer struct {
	ToolConfig
	reader *reader
	// keys is the tool's name, then the path to the value at hand.
	keys []string
	// call is what the arguments say of each of their strings.
	call argument
	// presets counts the defaults that the walk is inside.
	presets int
}

func (r *reader) normalize(tool string, args value, s schema) value {
	n := normalizer{ToolConfig: r.rules.config.Tools[tool], reader: r, keys: []string{tool}, call: argumentOf(tool, args)}
	return n.walk(args, s)
}

func (n *normalizer) walk(v value, s schema) value {
	switch v.kind {
	case kindObject:
		v.items = n.members(v.items, s)
	case kindArray:
		v.items = n.elements(v.items, s.element())
	case kindBool:
		v.choice = true
	case kindNumber, kindString:
		v.choice = s.enumerates(v)
		if v.kind == kindString {
			v = n.text(v, s)
		}
	}
	return v
}

func (n *normalizer) members(members []value, s schema) []value {
	kept := make([]value, 0, len(members))
	for _, m := range members {
		n.keys = append(n.keys, m.name)
		if m.kind != kindNull && !n.ignored() && !n.isAside(m) {
			sub, declared, preset := s.property(m.name)
			m.declared = declared
			m = n.walk(m, sub)
			if preset.kind == kindNull || !identical(m, n.preset(preset, sub)) {
				kept = append(kept, m)
			}
		}
		n.keys = n.keys[:len(n.keys)-1]
	}
	return kept
}

// preset normalizes a default. The defaults within it are followed only so far,
// since a schema that refers to itself could supply them without end.
func (n *normalizer) preset(v value, s schema) value {
	if n.presets++; n.presets > maxPresetDepth {
		s = schema{}
	}
	defer func() { n.presets-- }()
	return n.walk(v, s)
}

func (n *normalizer) elements(elements []value, s schema) []value {
	out := make([]value, len(elements))
	for i, e := range elements {
		out[i] = n.walk(e, s)
	}
	if last := n.argument(s).lastWord(); last == "command" || last == "cmd" {
		// These are one command's words, of which only a shell's script is code.
		for i := range out {
			if i != 2 || !script.RunsScript(out[0].text, out[1].text) {
				out[i].code = ""
			}
		}
	}
	if anyMatches(n.UnorderedArguments, n.keys[1:]) {
		sortByContent(out, func(v value) value { return v })
	}
	return out
}

func (n *normalizer) ignored() bool {
	everywhere := n.reader.rules.config.IgnoreArguments
	return anyMatches(everywhere, n.keys) || anyMatches(everywhere, n.keys[1:]) || anyMatches(n.IgnoreArguments, n.keys[1:])
}

func (n *normalizer) argument(s schema) argument {
	a := n.call
	a.path, a.schema = n.keys[1:], s
	return a
}

// text marks a string as prose or as code, if it is either.
func (n *normalizer) text(v value, s schema) value {
	a := n.argument(s)
	switch {
	case anyMatches(n.ExactArguments, a.path):
	case anyMatches(n.ProseArguments, a.path):
		v.kind = kindProse
	default:
		if v.code = n.reader.codeKey(a, v.text); v.code == "" && a.holdsProse(v.text) {
			v.kind = kindProse
		}
	}
	return v
}

// isAside reports whether a member only explains the command beside it. Like the text beside a call, it does not count.
func (n *normalizer) isAside(m value) bool {
	a := n.argument(schema{})
	if !a.runs || m.kind != kindString || len(a.path) > 1 || anyMatches(n.ExactArguments, a.path) || anyMatches(n.ProseArguments, a.path) {
		return false
	}
	return a.lastWord() == "description" || roleOf(a.lastWord()) == roleThought
}

// identical compares prose too, word for word.
func identical(a, b value) bool {
	a.name, b.name = "", ""
	return a.key() == b.key() && slices.Equal(a.appendProse(nil, ""), b.appendProse(nil, ""))
}

// sortByContent gives an unordered collection its one order.
func sortByContent[T any](items []T, content func(T) value) {
	if len(items) < 2 {
		return
	}
	type keyed struct {
		item       T
		key, prose string
	}
	sorted := make([]keyed, len(items))
	for i, item := range items {
		v := content(item)
		sorted[i] = keyed{item, v.key(), v.wording()}
	}
	slices.SortFunc(sorted, func(a, b keyed) int {
		return cmp.Or(strings.Compare(a.key, b.key), strings.Compare(a.prose, b.prose))
	})
	for i, s := range sorted {
		items[i] = s.item
	}
}
