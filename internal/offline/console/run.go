package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// Run shows each step that had a dissent, and sums up the stretches between them.
func Run(w io.Writer, card *record.Scorecard) {
	scored, flips := card.Tally()
	fmt.Fprintf(w, "Run %s  %s  %s\n", Safe(card.TraceID), Safe(card.Agent), Safe(card.Model))
	fmt.Fprintf(w, "  %s, %d scored, %s\n", Count(len(card.Steps), "step"), scored, Count(flips, "flip point"))
	if card.Subset && scored > 0 {
		fmt.Fprintln(w, "  The budget could not pay for the whole run, so its steps were picked at random.")
	}
	t := NewTable(w)
	for i := 0; i < len(card.Steps); {
		step, first := &card.Steps[i], i+1
		if i++; hasDissent(step) {
			printDissent(t, card, step, first)
			continue
		}
		for i < len(card.Steps) && !hasDissent(&card.Steps[i]) && card.Steps[i].SkipReason == step.SkipReason {
			i++
		}
		steps := fmt.Sprintf("  step %d", first)
		if i > first {
			steps = fmt.Sprintf("  steps %d-%d", first, i)
		}
		switch {
		case step.Scored():
			t.Row(steps, "stable", actions(card.Steps[first-1:i]))
		case step.SkipReason == genai.NoEndpoint:
			t.Row(steps, "skipped", genai.NoEndpoint.NamingModel(step.Model).Error())
		default:
			t.Row(steps, "skipped", string(step.SkipReason))
		}
	}
	_ = t.Flush()
}

func hasDissent(step *record.Step) bool { return step.Scored() && *step.FlipProbability > 0 }

func printDissent(t Table, card *record.Scorecard, step *record.Step, number int) {
	verdict := "stable"
	if step.FlipPoint {
		verdict = "FLIP"
	}
	note := fmt.Sprintf("%.0f%% of samples differ from production; span %s", 100**step.FlipProbability, step.SpanID)
	if step.ReadOnly {
		note += "; read-only"
	}
	if step.Agent != card.Agent {
		note += "; agent " + step.Agent
	}
	t.Row(fmt.Sprintf("  step %d", number), verdict, note)
	for _, group := range step.Groups {
		t.Row("", "", fmt.Sprintf("%d of %d %s", group.Count, card.K, Decision(group)))
	}
	if step.Drifted {
		t.Row("", "", "The samples agree with each other: the model or its prompt may have changed.")
	}
}

// Decision is a group's action, and how it stands to production's.
func Decision(group record.Group) string {
	switch {
	case group.Recorded:
		return group.Action + "  <- production"
	case group.Class == genai.ClassMalformed:
		return group.Action + "  (differs in form)"
	case len(group.Paths) > 0:
		return group.Action + "  (differs in " + strings.Join(group.Paths, ", ") + ")"
	}
	return group.Action
}

// Change names what was changed in the recorded requests, if anything was.
func Change(w io.Writer, flags string) {
	if flags != "" {
		fmt.Fprintf(w, "Replayed with %s\n", Safe(flags))
	}
}

// Action is what production did, in a word.
func Action(step *record.Step) string {
	return cmp.Or(step.Tool, string(step.Kind), string(genai.KindReply))
}

func actions(steps []record.Step) string {
	const most = 5
	var names []string
	for i := range steps[:min(len(steps), most)] {
		names = append(names, Action(&steps[i]))
	}
	if len(steps) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}
