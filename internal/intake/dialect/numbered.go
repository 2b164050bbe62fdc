package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// flatEntry is a numbered key, less the part of its path that has been read.
type flatEntry struct {
	path, value string
	// index or name is the next segment.
	index int
	name  string
}

// flat builds the list that a family spells, if the report has it.
func (d *draft) flat(r *Report, family string) *node { return d.unpackList(r.get(family), 0) }

// numberedFrom reports whether no key has a number below first.
func numberedFrom(packed string, first int) bool {
	for path := range spans.Unpack(packed) {
		name, _, _ := strings.Cut(path, ".")
		if index, err := strconv.Atoi(name); err != nil || index < first {
			return false
		}
	}
	return true
}

// anyNumber, as the first number of a list, lets it begin anywhere.
const anyNumber = -1

func (d *draft) unpackList(packed string, first int) *node {
	count := 0
	for range spans.Unpack(packed) {
		count++
	}
	if count > maxValues {
		d.fail(genai.TooLarge)
	}
	if count == 0 || count > maxValues {
		return nil
	}
	entries := make([]flatEntry, 0, count)
	for path, value := range spans.Unpack(packed) {
		entries = append(entries, flatEntry{path: path, value: value})
	}
	list := d.unflatten(entries, first, 0)
	return &list
}

func (d *draft) unflatten(entries []flatEntry, start, depth int) node {
	if i := slices.IndexFunc(entries, func(e flatEntry) bool { return e.path == "" }); i >= 0 {
		return *stringNode(entries[i].value)
	}
	if depth == spans.MaxDepth {
		d.fail(genai.TooDeep)
		return node{kind: 'n'}
	}
	n := node{kind: '['}
	for i := range entries {
		e := &entries[i]
		e.name, e.path, _ = strings.Cut(e.path, ".")
		if e.index = -1; e.name != "" && isDigit(e.name[0]) {
			e.index, _ = strconv.Atoi(e.name)
		} else {
			n.kind = '{'
		}
	}
	order := func(a, b flatEntry) int {
		return cmp.Or(cmp.Compare(a.index, b.index), strings.Compare(a.name, b.name))
	}
	slices.SortStableFunc(entries, order)
	if start == anyNumber {
		start = entries[0].index
	}
	for len(entries) > 0 {
		first, size := entries[0], 1
		for size < len(entries) && entries[size].name == first.name {
			size++
		}
		if n.kind == '[' && first.index != start+len(n.split) {
			d.fail(genai.DroppedAttributes)
		}
		// OpenInference's Agents SDK instrumentation numbers calls across the whole history.
		from := 0
		if first.name == "tool_calls" {
			from = anyNumber
		}
		kid := d.unflatten(entries[:size], from, depth+1)
		kid.key = first.name
		n.split, entries = append(n.split, kid), entries[size:]
	}
	return n
}
