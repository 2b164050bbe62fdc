package decision

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxNameBytes        = 128
	maxValueBytes       = 80
	maxReplyBytes       = 200
	maxDescriptionBytes = 400
	ellipsis            = "…"
)

// Describe puts the decision on one short line. Without values it holds no
// content. What is too long for the line loses first what the other groups share.
func (g Group) Describe(withValues bool) string {
	d := describer{values: withValues}
	for _, other := range g.all {
		if other.action != g.action && other.action.form == g.action.form {
			d.rivals = append(d.rivals, other.action)
		}
	}
	line := d.action(g.action)
	if len(line) > maxDescriptionBytes {
		d.brief = true
		line = d.action(g.action)
	}
	return printable(line, maxDescriptionBytes)
}

type describer struct {
	values bool
	// brief leaves out the calls and values that all rivals have too.
	brief  bool
	rivals []*action
}

func (d describer) action(a *action) string {
	var bodies []value
	var sources []string
	for _, rival := range d.rivals {
		bodies, sources = append(bodies, rival.body), append(sources, strings.TrimSpace(rival.source))
	}
	var label, detail string
	switch a.form {
	case formEmpty:
		return "empty reply"
	case formRefused:
		return "malformed call"
	case formFiltered:
		return "stopped by the content filter"
	case formCalls, formTextCall:
		return d.calls(a.calls)
	case formCode:
		source := excerpt(strings.TrimSpace(a.source), sources, maxDescriptionBytes*3/4)
		label, detail = "code", strings.ReplaceAll(clip(source, maxDescriptionBytes), "\n", " ⏎ ")
		if tools := a.tools(); !d.values && len(tools) > 0 {
			label += " calling " + strings.Join(tools, ", ")
		}
	case formJSON:
		label, detail = "JSON reply", d.value(a.body, bodies)
		if a.broken {
			label = "malformed JSON reply"
		}
	case formProse:
		label, detail = "reply", `"`+textOf(a.body, bodies, maxReplyBytes)+`"`
		if asks(a.body.text) {
			label = "ask the user"
		}
	}
	if d.values {
		return label + ": " + detail
	}
	return label
}

func (d describer) calls(calls []call) string {
	var parts []string
	for i, c := range calls {
		// Calls are sorted, so a call's rivals are in its place.
		var rivals []value
		for _, rival := range d.rivals {
			if i < len(rival.calls) && rival.calls[i].name == c.name {
				rivals = append(rivals, rival.calls[i].args)
			}
		}
		if d.values && len(rivals) == len(d.rivals) && d.omits(c.args, rivals) {
			parts = append(parts, ellipsis)
		} else {
			parts = append(parts, d.call(c, rivals))
		}
	}
	return strings.Join(slices.CompactFunc(parts, bothOmitted), " + ")
}

func bothOmitted(a, b string) bool { return a == ellipsis && b == ellipsis }

func (d describer) omits(v value, rivals []value) bool {
	return d.brief && len(rivals) > 0 && !slices.ContainsFunc(rivals, func(r value) bool { return !identical(v, r) })
}

func (d describer) call(c call, rivals []value) string {
	name := c.safeName()
	if d.values {
		name = printable(c.name, maxNameBytes)
	}
	var args []string
	switch {
	case c.broken:
		return "malformed call to " + name
	case c.partial:
		args = []string{ellipsis}
	case c.args.kind != kindObject && d.values:
		args = []string{d.value(c.args, rivals)}
	case c.args.kind != kindObject:
		args = []string{"*"}
	case d.values:
		args = d.items(c.args, rivals, "=")
	default:
		for _, m := range c.args.items {
			args = append(args, m.safeName())
		}
		// The order of hidden keys would tell something of them.
		slices.Sort(args)
		args = slices.Compact(args)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// value writes v for people. rivals are the values that other groups have in its place.
func (d describer) value(v value, rivals []value) string {
	switch v.kind {
	case kindNull:
		return "null"
	case kindString, kindProse:
		return strconv.Quote(textOf(v, rivals, maxValueBytes))
	case kindBool, kindNumber:
		return textOf(v, rivals, maxValueBytes)
	case kindArray:
		return "[" + strings.Join(d.items(v, rivals, ""), ", ") + "]"
	}
	return "{" + strings.Join(d.items(v, rivals, ": "), ", ") + "}"
}

func (d describer) items(v value, rivals []value, separator string) (parts []string) {
	size := 0
	for i := 0; i < len(v.items) && size <= maxDescriptionBytes; i++ {
		item, others := v.items[i], make([]value, len(rivals))
		for j, rival := range rivals {
			if v.kind == kindObject {
				others[j] = rival.member(item.name)
			} else if i < len(rival.items) {
				others[j] = rival.items[i]
			}
		}
		if d.omits(item, others) {
			parts = append(parts, ellipsis)
			continue
		}
		part := printable(item.name, maxNameBytes) + separator + d.value(item, others)
		parts, size = append(parts, part), size+len(part)
	}
	return slices.CompactFunc(parts, bothOmitted)
}

func textOf(v value, rivals []value, n int) string {
	var texts []string
	for _, rival := range rivals {
		texts = append(texts, rival.text)
	}
	return printable(excerpt(v.text, texts, n), n)
}

// excerpt drops the opening of text, if its first n bytes would not show where it parts from its rivals.
func excerpt(text string, rivals []string, n int) string {
	shared := len(text) + 1
	for _, rival := range rivals {
		if i := 0; rival != text {
			for i < len(text) && i < len(rival) && text[i] == rival[i] {
				i++
			}
			shared = min(shared, i)
		}
	}
	if len(text) <= n || shared > len(text) || shared < n*3/4 {
		return text
	}
	return ellipsis + text[len(clip(text, shared-n/4)):]
}

// printable returns text on one line of at most n bytes, with nothing that a terminal would act on.
func printable(text string, n int) string {
	line := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, clip(text, n))
	if len(text) > n || len(line) > n {
		return clip(line, n-len(ellipsis)) + ellipsis
	}
	return line
}
