package record

import (
	"fmt"
	"slices"

	"github.com/flippoint/flippoint/internal/stats"
)

const (
	// earlyBlame is what a failure weighs against a step after which the agent went on calling tools.
	earlyBlame = 0.25
	// enoughBlame is the weight of failures that shows an action to be wrong.
	enoughBlame = 2
	// byChance is how often a lead in passed runs may be luck.
	byChance = 0.1
)

// Tally counts graded runs.
type Tally struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// PassedLater and FailedLater are those of each that called another tool after this step.
	PassedLater int `json:"passed_later,omitempty"`
	FailedLater int `json:"failed_later,omitempty"`
}

func (t Tally) String() string { return fmt.Sprintf("%d of %d", t.Passed, t.runs()) }

func (t Tally) runs() int { return t.Passed + t.Failed }

func (t Tally) blame() float64 { return float64(t.Failed) - (1-earlyBlame)*float64(t.FailedLater) }

// beats is true of an action that passes where the other never has, or passes clearly more often.
func (t Tally) beats(other Tally) bool {
	if other.Passed == 0 && t.Passed > 0 && float64(t.Passed) >= t.blame() {
		return true
	}
	return stats.LeadByChance(t.Passed, t.runs(), other.Passed, other.runs()) <= byChance
}

// Outcomes is the graded runs that came to a step like a guideline's sources, by the action that they took there.
type Outcomes struct {
	Target Tally `json:"target"`
	Others Tally `json:"others"`
}

// Runs counts them all.
func (o Outcomes) Runs() int { return o.Target.runs() + o.Others.runs() }

// Back reports whether the outcomes show the target to be right. That the others fail
// does not show it, since a third action may be the right one.
// Where others pass too, a target that has never failed is right all the same, if it
// ended its runs. One that did not may be a needless lookup.
func (o Outcomes) Back() bool {
	t, others := o.Target, o.Others
	flawless := t.Failed == 0 && t.PassedLater == 0 && t.Passed > 0 && t.Passed >= others.Passed && t != others
	return flawless || t.beats(others)
}

// Contradict reports whether the outcomes show the target to be wrong.
func (o Outcomes) Contradict() bool {
	fails := o.Target.blame() >= enoughBlame && o.Target.blame() > float64(o.Target.Passed)
	return !o.Target.beats(o.Others) && (fails || o.Others.beats(o.Target))
}

// Discourage reports whether the target is not worth a test until other outcomes come.
func (o Outcomes) Discourage() bool {
	return o.Contradict() || (o.Target.Passed == 0 && o.Target.blame() >= 1)
}

// OutcomesAt counts each run once for each side that it took. Where the target has
// values, only rival counts against it: other runs rightly have other ids and amounts.
func OutcomesAt(visits []Visit, sources []*Situation, target, rival ActionKey) (o Outcomes) {
	type side struct {
		run   string
		tally *Tally
	}
	counted := map[side]bool{}
	for i := range visits {
		v, tally := &visits[i], &o.Others
		if target.Covers(v.Action) {
			tally = &o.Target
		} else if target != target.Kind() && !rival.Covers(v.Action) {
			continue
		}
		if v.Success == nil || counted[side{v.Run, tally}] || !slices.ContainsFunc(sources, v.Alike) {
			continue
		}
		counted[side{v.Run, tally}] = true
		all, later := &tally.Failed, &tally.FailedLater
		if *v.Success {
			all, later = &tally.Passed, &tally.PassedLater
		}
		if *all++; !v.Last {
			*later++
		}
	}
	return o
}

// Recount takes newly counted outcomes. The record's own count stands while the runs
// are on their way, and once they have expired.
func (v *Validation) Recount(o Outcomes) {
	if o.Runs() >= v.Outcomes.Runs() || o.Contradict() {
		v.Outcomes = o
	}
	v.Contradicted = v.Outcomes.Contradict()
}

// Judge gives a text that passed its tests the status that its outcomes call for.
func (m *Metadata) Judge() {
	v := &m.Validation
	if !v.Passed {
		return
	}
	v.Contradicted, v.Note = v.Outcomes.Contradict(), ""
	switch {
	case m.Basis == ByPerson:
		m.Status = Validated
	case v.Outcomes.Back():
		m.Status, m.Basis = Validated, ByOutcomes
	case v.Contradicted:
		m.Status, m.Basis, v.Note = Rejected, "", "The outcomes of runs speak against the target."
	default:
		m.Status, m.Basis = Undecided, ""
	}
}

// Weigh brings the statuses of one agent's guidelines up to date with its graded steps, and with each other.
func Weigh(guidelines []*MergedGuideline, visits []Visit) {
	for _, g := range guidelines {
		for i := range g.Texts {
			text := &g.Texts[i]
			v := &text.Metadata.Validation
			if v.TargetKey == "" {
				continue
			}
			if v.Recount(OutcomesAt(visits, g.Sources(), v.TargetKey, v.RivalKey)); !text.OnceApproved {
				text.Metadata.Judge()
			}
		}
	}
	statuses, bases := make([]Status, len(guidelines)), make([]Basis, len(guidelines))
	for i, g := range guidelines {
		statuses[i], bases[i] = g.Status(), g.Current().Metadata.Basis
	}
	for i, g := range guidelines {
		for j, other := range guidelines {
			chosen := statuses[i] == Undecided && statuses[j] == Approved
			disputed := statuses[i] == Validated && statuses[j] == Validated
			if (chosen || disputed) && g.Opposes(other) {
				g.yield(chosen, bases[j])
			}
		}
	}
}

// WeighRuns merges guideline records, and weighs them by the runs that they came with, as a store would.
func WeighRuns(records []Guideline, cards []Scorecard, trials []Trial) []MergedGuideline {
	outcomes, visits := map[string]*bool{}, map[[2]string][]Visit{}
	for _, trial := range JoinTrials(trials) {
		outcomes[trial.TraceID] = trial.Success
	}
	for _, card := range cards {
		for i := range card.Steps {
			if step := &card.Steps[i]; step.Visit != nil {
				visit, agent := *step.Visit, [2]string{step.Service, step.Agent}
				visit.Run, visit.Success = card.TraceID, outcomes[card.TraceID]
				visits[agent] = append(visits[agent], visit)
			}
		}
	}
	merged := MergeGuidelines(records)
	for agent, own := range ByAgent(merged) {
		Weigh(own, visits[agent])
	}
	return merged
}

// ByAgent groups the guidelines that can be weighed by their service and agent.
func ByAgent(guidelines []MergedGuideline) map[[2]string][]*MergedGuideline {
	groups := map[[2]string][]*MergedGuideline{}
	for i := range guidelines {
		if g := &guidelines[i]; len(g.Sources()) > 0 {
			agent := [2]string{g.Service, g.Agent}
			groups[agent] = append(groups[agent], g)
		}
	}
	return groups
}

// yield marks the texts of a guideline whose opposite is approved, or is backed as well.
// A person's choice yields only to another such choice.
func (g *MergedGuideline) yield(toApproved bool, opposite Basis) {
	for i := range g.Texts {
		switch meta := &g.Texts[i].Metadata; {
		case toApproved && meta.Status == Undecided:
			meta.Status, meta.Validation.Note = Rejected, "A person approved the other side of this flip."
		case meta.Basis == ByOutcomes, meta.Basis == ByPerson && opposite == ByPerson && !toApproved:
			meta.Status, meta.Basis, meta.Validation.Note = Undecided, "", "The other side of this flip has a basis too."
		}
	}
}

// Opposes reports whether two guidelines of an agent steer to different actions at steps that are alike.
func (g *MergedGuideline) Opposes(other *MergedGuideline) bool {
	a, b := &g.Current().Metadata.Validation, &other.Current().Metadata.Validation
	if a.TargetKey == "" || b.TargetKey == "" || a.TargetKey == b.TargetKey {
		return false
	}
	if a.TargetKey.Kind() == b.TargetKey.Kind() && a.TargetKey != b.RivalKey && b.TargetKey != a.RivalKey {
		return false
	}
	theirs := other.Sources()
	return slices.ContainsFunc(g.Sources(), func(s *Situation) bool { return slices.ContainsFunc(theirs, s.Alike) })
}
