package decision

import (
	"cmp"
	"maps"
	"slices"

	"github.com/flippoint/flippoint/internal/genai"
)

const maxPaths = 16

// difference classes a decision that is not the reference's, and lists the arguments at fault.
func difference(reference, other *reading) (class string, paths []string) {
	a, b := reference.action, other.action
	d := differ{paths: map[string]bool{}}
	switch {
	case reference.key == other.key && conflict(reference, other):
		return genai.ClassArgument, nil
	case reference.key == other.key:
		d.prose = true
		return genai.ClassMeaning, d.actions(a, b)
	case a.malformed() || b.malformed():
		return genai.ClassMalformed, nil
	case a.form != b.form && (a.kind() == genai.KindReply || b.kind() == genai.KindReply):
		return genai.ClassCallReply, nil
	case a.form != b.form && a.kind() == b.kind():
		return genai.ClassMalformed, nil // a call, against one spelled out in text
	case a.form != b.form:
		return genai.ClassTool, nil
	}
	name := func(c call) string { return c.name }
	onlyA, onlyB := without(a.calls, b.calls, name), without(b.calls, a.calls, name)
	switch {
	case len(onlyA) > 0 && len(onlyB) > 0:
		return genai.ClassTool, nil
	case len(onlyA) > 0 || len(onlyB) > 0:
		return genai.ClassCallCount, nil
	}
	return genai.ClassArgument, d.actions(a, b)
}

// changedCalls names the reference's call that the other answer lacks, a writing one before any
// other, and reports whether all the calls in which the two differ only read. Calls in code, and
// those that are broken or cut off, are never marked as reading: more may hang on them.
func changedCalls(reference, other *reading) (tool string, readOnly bool) {
	a, b := reference.action, other.action
	identity := func(c call) string { return c.content().key() }
	if reference.key == other.key {
		identity = func(c call) string { return c.content().key() + c.content().wording() }
	}
	writes := func(c call) bool { return !c.readOnly }
	lost, gained := without(a.calls, b.calls, identity), without(b.calls, a.calls, identity)
	readOnly = a.form == b.form && len(lost)+len(gained) > 0 && !slices.ContainsFunc(slices.Concat(lost, gained), writes)
	lost = slices.DeleteFunc(lost, func(c call) bool { return a.form == formCode && !c.declared })
	if len(lost) > 0 {
		tool = lost[max(0, slices.IndexFunc(lost, writes))].safeName()
	}
	return tool, readOnly
}

// without returns the calls that are left when each of others takes away one like it.
func without(calls, others []call, identity func(call) string) []call {
	counts := map[string]int{}
	for _, c := range others {
		counts[identity(c)]++
	}
	var left []call
	for _, c := range calls {
		id := identity(c)
		if counts[id]--; counts[id] < 0 {
			left = append(left, c)
		}
	}
	return left
}

// differ collects the paths at which two actions with the same tools differ.
type differ struct {
	// prose says to look at the prose, which otherwise counts as equal.
	prose bool
	paths map[string]bool
}

func (d differ) actions(a, b *action) []string {
	if a.form == formJSON {
		d.values(replyName, a.body, b.body)
	}
	left, right := a.calls, b.calls
	if !d.prose {
		key := func(c call) string { return c.content().key() }
		left, right = without(a.calls, b.calls, key), without(b.calls, a.calls, key)
	}
	byName := map[string][]call{}
	for _, c := range right {
		byName[c.name] = append(byName[c.name], c)
	}
	for _, c := range left {
		if rivals := byName[c.name]; len(rivals) > 0 && (c.declared || a.form != formCode) {
			d.values(c.safeName(), c.args, rivals[0].args)
			byName[c.name] = rivals[1:]
		}
	}
	return slices.Sorted(maps.Keys(d.paths))
}

func (d differ) values(path string, a, b value) {
	switch {
	case len(d.paths) >= maxPaths:
	case a.kind == kindObject && b.kind == kindObject:
		for _, m := range a.items {
			d.values(path+"."+m.safeName(), m, b.member(m.name))
		}
		for _, m := range b.items {
			if a.member(m.name).kind == kindNull {
				d.values(path+"."+m.safeName(), value{}, m)
			}
		}
	case a.kind == kindArray && b.kind == kindArray && len(a.items) == len(b.items):
		for i := range a.items {
			d.values(path+"[]", a.items[i], b.items[i])
		}
	case a.key() != b.key(), d.prose && a.kind == kindProse && canonicalProse(a.text) != canonicalProse(b.text):
		d.paths[clip(path, maxDescriptionBytes)] = true
	}
}

// Undeclared stands for a tool that the request does not offer. The model made
// its name up, possibly from the user's data.
const Undeclared = "(undeclared)"

func (c call) safeName() string {
	if !c.declared {
		return Undeclared
	}
	return printable(c.name, maxNameBytes)
}

// safeName hides a key that no schema declares: maps are keyed by ids and e-mail addresses.
func (v value) safeName() string {
	if !v.declared {
		return "*"
	}
	return cmp.Or(printable(v.name, maxNameBytes), `""`)
}
