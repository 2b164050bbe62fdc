package analyze

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
)

// mostListed is how many runs are listed in full, and how many rows rank the flips.
const mostListed = 10

// Print ends with the summary, which is what stays on the screen.
func (a *Report) Print(w io.Writer) {
	if a.Steps == 0 {
		fmt.Fprintln(w, console.NoSteps)
		return
	}
	unlisted := map[record.Verdict]int{}
	for i := range a.Runs {
		if !a.ListAll && len(a.Runs) > mostListed && a.Runs[i].Verdict != record.Flip {
			unlisted[a.Runs[i].Verdict]++
			continue
		}
		console.Run(w, &a.Runs[i])
		fmt.Fprintln(w)
	}
	if len(unlisted) > 0 {
		console.English.Fprintf(w, "Not listed without --all: %s, and %d with steps that have no score.\n\n", console.Count(unlisted[record.Stable], "stable run"), unlisted[record.Partial])
	}
	for i := range a.Guidelines {
		console.Guideline(w, &a.Guidelines[i].Guideline, nil)
		fmt.Fprintln(w)
	}
	if len(a.Runs) > 1 && a.FlipPoints > 0 {
		printRanking(w, a.Runs)
		fmt.Fprintln(w)
	}
	if len(a.Skipped) > 0 {
		console.Skipped(w, "", a.Skipped)
		fmt.Fprintln(w)
	}
	console.Change(w, a.Change.String())
	console.English.Fprintf(w, "Scored %d of %s in %s, for %s", a.Scored, console.Count(a.Steps, "step"), console.Count(len(a.Runs), "run"), console.Count(a.Tokens, "token"))
	if a.Money > 0 {
		console.English.Fprintf(w, " (%.2f at the configured prices)", a.Money)
	}
	fmt.Fprintln(w, ".")
	switch {
	case a.FlipPointRate != nil:
		fmt.Fprintf(w, "%s: a rate of %s.\n", console.Count(a.FlipPoints, "flip point"), console.Percent(*a.FlipPointRate))
		if a.inConversations() {
			fmt.Fprintf(w, "The interval rests on %s, since the turns of one may flip together.\n", a.Clusters())
		}
		printRunFigures(w, a.RunFigures)
	case a.Hunted:
		fmt.Fprintf(w, "%s. A hunt scores only the steps that look unstable, so it gives no rate.\n", console.Count(a.FlipPoints, "flip point"))
	}
	if a.FlipPoints > 0 {
		fmt.Fprintln(w, "To find the cause of one, run flippoint step FILE --span ID --why on the same endpoint.")
	}
	if a.Change.String() != "" && a.FlipPoints > 0 {
		fmt.Fprintln(w, "A flip is a difference from production, so the change itself can cause one. To judge the change,\nsave this and a run without it with --json, and give both to flippoint compare.")
	}
	if a.Unjudged > 0 {
		fmt.Fprintf(w, "\nThe judge failed on the prose of %s. Only actions were compared there, so a change of meaning may be missed.\n"+
			"Set judge.model to a stronger model in the config, or add --prose ignore.\n", console.Count(a.Unjudged, "step"))
	}
	if a.Note != "" {
		fmt.Fprintf(w, "\n%s\n", a.Note)
	}
}

func printRunFigures(w io.Writer, f record.RunFigures) {
	line := func(what string, s record.Share) {
		if s.Of > 0 {
			console.English.Fprintf(w, "%s: %d of %d, or %s.\n", what, s.Count, s.Of, console.Percent(s.Estimate))
		}
	}
	if f.Flipped.Of > 1 {
		line("Runs with a flip point", f.Flipped)
		line("Runs that failed, of those with a flip point and an outcome", f.FailedWithFlip)
		line("Runs that failed, of those without one", f.FailedWithoutFlip)
	}
}

// tiedActions is record.TiedActions for each agent.
func tiedActions(runs []record.Scorecard) map[string]map[string][2]string {
	decisions := map[string]map[record.Decision]int64{}
	for _, card := range runs {
		for _, step := range card.Steps {
			if decisions[step.Agent] == nil {
				decisions[step.Agent] = map[record.Decision]int64{}
			}
			if step.FlipPoint {
				decisions[step.Agent][step.Decision()]++
			}
		}
	}
	tied := map[string]map[string][2]string{}
	for agent, its := range decisions {
		tied[agent] = record.TiedActions(its)
	}
	return tied
}

func printRanking(w io.Writer, runs []record.Scorecard) {
	type place struct{ agent, action string }
	scored, flips, tied := map[place]int{}, map[place]int{}, tiedActions(runs)
	for _, card := range runs {
		for _, step := range card.Steps {
			at := place{step.Agent, step.Action()}
			if pair, ok := tied[at.agent][at.action]; ok {
				at.action = pair[0] + " or " + pair[1]
			}
			if step.Scored() {
				scored[at]++
			}
			if step.FlipPoint {
				flips[at]++
			}
		}
	}
	ranked := slices.SortedFunc(maps.Keys(flips), func(a, b place) int {
		return cmp.Or(flips[b]-flips[a], cmp.Compare(a.agent, b.agent), cmp.Compare(a.action, b.action))
	})
	t := console.NewTable(w)
	t.Row("AGENT", "PRODUCTION'S ACTION", "FLIP POINTS", "SCORED STEPS")
	for _, at := range ranked[:min(len(ranked), mostListed)] {
		t.Row(at.agent, at.action, flips[at], scored[at])
	}
	_ = t.Flush()
}
