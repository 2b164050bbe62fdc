package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

const mostExamples = 3

// Decisions is what became of the baseline's decisions, step by step.
type Decisions struct {
	// Steady counts the steps that the baseline held steady.
	Steady int `json:"steady"`
	// Moved lists those of them whose decision the candidate abandons, and BeyondChance says that noise cannot explain them.
	Moved        []Shift `json:"moved"`
	BeyondChance bool    `json:"beyond_chance"`
	// Settled lists the baseline's ties that the candidate holds steady, and Unsettled the reverse.
	Settled   []Shift `json:"settled"`
	Unsettled []Shift `json:"unsettled"`
}

// Shift is the steps of an agent that went from one action, or tie, to another.
type Shift struct {
	Agent string `json:"agent"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Writes is set when a tool that is not read-only, or code, is at stake.
	Writes bool `json:"writes"`
	Steps  int  `json:"steps"`
	// ToProduction counts the steps at which the candidate's commonest decision is production's.
	ToProduction int       `json:"to_production"`
	Examples     []Example `json:"examples"`
}

// Example is one step, with its commonest decision on each side.
type Example struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
	From    string `json:"from"`
	To      string `json:"to"`
}

func decisionsOf(shared []pair, keysAgree bool) *Decisions {
	d, moves := &Decisions{}, stats.Moves{K: shared[0].before.k}
	moved, settled, unsettled := shifts{}, shifts{}, shifts{}
	for _, p := range shared {
		same := func(a, b record.Group) bool { return sameDecision(a, b, keysAgree) }
		hasMoved := false
		for _, a := range p.before.Groups {
			taken := 0
			for _, b := range p.after.Groups {
				if same(a, b) {
					taken += b.Count
				}
			}
			hasMoved = moves.Add(a.Count, taken) || hasMoved
		}
		for _, b := range p.after.Groups {
			if !slices.ContainsFunc(p.before.Groups, func(a record.Group) bool { return same(a, b) }) {
				moves.Add(0, b.Count)
			}
		}
		if !p.before.tied() {
			d.Steady++
		}
		switch {
		case hasMoved:
			moved.add(p)
		case p.before.tied() && !p.after.tied():
			settled.add(p)
		case !p.before.tied() && p.after.tied():
			unsettled.add(p)
		}
	}
	d.Moved, d.Settled, d.Unsettled, d.BeyondChance = moved.sorted(), settled.sorted(), unsettled.sorted(), moves.BeyondChance()
	return d
}

// sameDecision matches a group of the baseline with one of the candidate. Each was compared with
// production's answer, prose and all. Two that both differ from it are matched without their prose.
func sameDecision(a, b record.Group, keysAgree bool) bool {
	hasValues := func(g record.Group) bool { return strings.Contains(g.Action, "=") || strings.Contains(g.Action, ": ") }
	switch {
	case a.Recorded || b.Recorded:
		return a.Recorded == b.Recorded
	case keysAgree && a.Key != "" && b.Key != "":
		// Replaced tools may spell one decision's key in two ways. A description that is whole still matches.
		return a.Key == b.Key || a.Class == b.Class && hasValues(a) && a.Action == b.Action && !strings.Contains(a.Action, "…")
	case a.Class != b.Class || !slices.Equal(a.Tools, b.Tools):
		return false
	}
	// Without keys, as from 0.1.0, only the descriptions can tell two wrong arguments apart.
	return a.Class != genai.ClassArgument || slices.Equal(a.Paths, b.Paths) && (!hasValues(a) || !hasValues(b) || a.Action == b.Action)
}

// nameOf is a decision without its values: its tools, or what sort of answer it is.
func nameOf(g record.Group) string {
	if len(g.Tools) > 0 && !strings.HasPrefix(g.Action, "malformed") {
		return strings.Join(g.Tools, " + ")
	}
	return g.Action[:strings.IndexAny(g.Action+":", ":(")]
}

func writes(g record.Group) bool {
	return !g.OnlyReads && !g.ReadOnly && (len(g.Tools) > 0 || nameOf(g) == string(genai.KindCode))
}

// rivals are the decision that a step holds steady, or the two commonest in its tie.
func (s step) rivals() []record.Group {
	if !s.tied() {
		return []record.Group{s.top()}
	}
	return slices.SortedStableFunc(slices.Values(s.Groups), func(a, b record.Group) int { return b.Count - a.Count })[:2]
}

func tieName(rivals []record.Group) string {
	if len(rivals) == 1 {
		return nameOf(rivals[0])
	}
	a, b := nameOf(rivals[0]), nameOf(rivals[1])
	if a == b {
		return a + ", tied on " + difference(rivals[0], rivals[1])
	}
	return min(a, b) + " or " + max(a, b)
}

// difference names what parts two decisions of one name.
func difference(a, b record.Group) string {
	if paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Paths, b.Paths)))); len(paths) > 0 {
		return strings.Join(paths, ", ")
	}
	if a.Class == genai.ClassMalformed || b.Class == genai.ClassMalformed {
		return "form"
	}
	if len(a.Tools) > 0 {
		return "arguments"
	}
	return "content"
}

type shifts map[[3]string]*Shift

func (all shifts) add(p pair) {
	before, after := p.before.rivals(), p.after.rivals()
	from, to := tieName(before), tieName(after)
	if from == to {
		to += ", other " + difference(before[0], after[0])
	}
	key := [3]string{p.before.Agent, from, to}
	if all[key] == nil {
		all[key] = &Shift{Agent: p.before.Agent, From: from, To: to}
	}
	s := all[key]
	s.Steps++
	s.Writes = s.Writes || slices.ContainsFunc(slices.Concat(before, after), writes)
	if after[0].Recorded {
		s.ToProduction++
	}
	if len(s.Examples) < mostExamples {
		s.Examples = append(s.Examples, Example{p.after.trace, p.after.SpanID, before[0].Action, after[0].Action})
	}
}

// sorted puts writing tools first, and then the commonest.
func (all shifts) sorted() []Shift {
	list := []Shift{}
	for _, s := range all {
		list = append(list, *s)
	}
	slices.SortFunc(list, func(a, b Shift) int {
		return cmp.Or(cmp.Compare(oneIf(b.Writes), oneIf(a.Writes)), b.Steps-a.Steps, slices.Compare([]string{a.Agent, a.From, a.To}, []string{b.Agent, b.From, b.To}))
	})
	return list
}
