package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/offline/analyze"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// The figures of consistency. Both look only at a result's own samples, so it costs nothing to differ from production.
const (
	tiedSteps    = "steps whose samples disagree"
	disagreement = "chance that two samples differ"
)

// Analyses compares two reports of analyze.
func Analyses(a, b *analyze.Report, margin float64) (*Report, error) {
	switch {
	case a.Hunted || b.Hunted:
		return nil, errors.New("a hunt scores only the steps that look unstable, so it has no rate to compare; analyze without --hunt")
	case a.Samples != b.Samples || a.Prose != b.Prose:
		return nil, fmt.Errorf("the results have different settings, which alone change the figures: samples %d and %d, prose %s and %s", a.Samples, b.Samples, a.Prose, b.Prose)
	case a.Temperature != b.Temperature && a.Temperature != "" && b.Temperature != "":
		return nil, fmt.Errorf("the results have temperature %.20q and %.20q, which alone changes the figures; use --recorded-sampling for both or neither", a.Temperature, b.Temperature)
	case a.Samples == 1:
		return nil, errors.New("one sample a step shows nothing of consistency; analyze with --samples 2 or more")
	}
	before, after := scoredSteps(a), scoredSteps(b)
	if all := slices.Concat(before, after); slices.ContainsFunc(all, func(s step) bool { return !s.addsUp() || s.k != all[0].k }) {
		return nil, errors.New("a step's groups do not add up to its samples; a result has been edited or damaged")
	}
	r := &Report{Margin: margin, BaselineChange: a.Change, CandidateChange: b.Change}
	if len(before) == 0 || len(after) == 0 {
		r.Verdict, r.Figures = TooLittle, []Figure{}
		r.Basis = fmt.Sprintf("nothing, since the baseline has %s and the candidate %d", console.Count(len(before), "scored step"), len(after))
		return r, nil
	}
	if shared := pairSteps(before, after); mostlyShared(len(shared), len(before), len(after)) {
		r.addPaired(shared, b.ClusterNoun())
		r.Basis += console.English.Sprintf(", of %d and %d", len(before), len(after))
		r.Decisions = decisionsOf(shared, a.Version == b.Version)
	} else {
		r.Basis = fmt.Sprintf("%s in %s with %s in %s", console.Count(len(before), "scored step"), a.Clusters(), console.Count(len(after), "other step"), b.Clusters())
		r.add(tiedSteps, stats.OtherRuns(rateOf(before, step.tied), rateOf(after, step.tied)), true)
		r.Mix = mixOf(before, after)
	}
	r.decide()
	return r, nil
}

// step is a scored step of a result.
type step struct {
	*record.Step
	trace, cluster string
	k              int
}

func scoredSteps(report *analyze.Report) (steps []step) {
	for _, card := range report.Runs {
		for i := range card.Steps {
			if card.Steps[i].Scored() {
				steps = append(steps, step{&card.Steps[i], card.TraceID, record.ClusterOf(&card), card.K})
			}
		}
	}
	return steps
}

func (s step) counts() (counts []int) {
	for _, g := range s.Groups {
		counts = append(counts, g.Count)
	}
	return counts
}

func (s step) addsUp() bool {
	left := s.k
	for _, g := range s.Groups {
		if left -= g.Count; g.Count < 0 || left < 0 {
			return false
		}
	}
	return left == 0 && s.k > 1 && s.k <= engine.MaxSamples
}

// top is the commonest decision.
func (s step) top() record.Group {
	return slices.MaxFunc(s.Groups, func(a, b record.Group) int { return a.Count - b.Count })
}

func (s step) tied() bool { return !stats.Steady(s.top().Count, s.k) }

// rateOf is the share of the steps for which is holds, by conversation or lone run.
func rateOf(steps []step, is func(step) bool) stats.Rate {
	var clusters stats.Clusters
	for _, s := range steps {
		clusters.Add(stats.SlotOf(s.cluster), 1, int64(oneIf(is(s))))
	}
	return clusters.Rate()
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// pair is a step that both results scored.
type pair struct{ before, after step }

func pairSteps(baseline, candidate []step) (shared []pair) {
	before := map[[2]string]step{}
	for _, s := range baseline {
		before[[2]string{s.trace, s.SpanID}] = s
	}
	for _, s := range candidate {
		if twin, ok := before[[2]string{s.trace, s.SpanID}]; ok {
			shared = append(shared, pair{twin, s})
		}
	}
	return shared
}

func (r *Report) addPaired(shared []pair, clusterNoun string) {
	var ties, disagreements []stats.RunPair
	places := map[string]int{}
	for _, p := range shared {
		i, known := places[p.after.cluster]
		if !known {
			i = len(ties)
			places[p.after.cluster], ties, disagreements = i, append(ties, stats.RunPair{}), append(disagreements, stats.RunPair{})
		}
		ties[i].Add(oneIf(p.before.tied()), oneIf(p.after.tied()))
		disagreements[i].Add(stats.Disagreement(p.before.counts()), stats.Disagreement(p.after.counts()))
	}
	r.Paired, r.Basis = true, fmt.Sprintf("the %s in %s that both scored", console.Count(len(shared), "step"), console.Count(len(ties), clusterNoun))
	r.add(tiedSteps, stats.SameRuns(ties), true)
	r.add(disagreement, stats.SameRuns(disagreements), true)
}
