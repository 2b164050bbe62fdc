package guideline

import (
	"context"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/record"
)

// tryForHarm tries a text on the steps that follow its target, and then on stable steps where it would be served.
func (a *attempt) tryForHarm(ctx context.Context, c *candidate) error {
	r := reachOf(a.flip, a.side)
	known := a.known.of(r.agent)
	harmed, err := a.tryOn(ctx, a.flip.after(a.side, c.text, known), &c.Validation, a.pay)
	if harmed == nil && err == nil {
		harmed, err = a.tryOn(ctx, placedLast(known.near(r, c.text), c.text), &c.Validation, a.pay)
		// Embeddings can keep the text from that step and its like. Words are too coarse for that.
		c.Narrow = harmed != nil && r.source.Comparable(&harmed.Visit.Situation) && !r.source.Alike(&harmed.Visit.Situation)
	}
	if harmed != nil {
		const why = "It also changed the action in this other conversation. Make its situation narrower."
		a.setbacks = append(a.setbacks, setback{text: c.text, why: why, harmed: harmed, kept: a.describe(ctx, harmed)})
	}
	return err
}

// placed is a stable step with a guideline where it would stand in that step's prompt.
type placed struct {
	Step
	provider.ReplayOptions
}

func placedLast(steps []Step, text string) (all []placed) {
	for _, step := range steps {
		all = append(all, placed{step, provider.ReplayOptions{Note: record.PromptBlock(text)}})
	}
	return all
}

// after gives the steps that follow the target, since a guideline stays in the conversation. They are
// the flip's own later steps if its run took the target, and else those of another run of the same task.
func (f Flip) after(s side, text string, known *survey) (all []placed) {
	var later []Step
	if target, _ := s.keys(); target.Covers(f.Visit.Action) {
		later = f.Later()
	}
	if len(later) == 0 {
		later = known.following(f.Step, s.target.Tools)
	}
	for _, step := range later {
		if step.Endpoint == f.Endpoint {
			back := modelTurns(&step.Exchange.Request) - modelTurns(&f.Exchange.Request)
			all = append(all, placed{step, provider.ReplayOptions{Note: record.PromptBlock(text), NoteTurnsBack: back}})
		}
	}
	return all
}

// tryOn stops at the first step that is harmed, and fills in the evidence.
func (w *Writer) tryOn(ctx context.Context, steps []placed, v *record.Validation, pay Payers) (*Step, error) {
	for _, step := range steps {
		harmed, err := w.harms(ctx, step.LoadedStep, step.ReplayOptions, pay.Validation)
		if err != nil {
			return nil, err
		}
		if v.StableSteps++; harmed {
			v.Harmed, v.Passed, v.Note = 1, false, noteHarmed
			return &step.Step, nil
		}
	}
	return nil, nil
}

func (w *Writer) describe(ctx context.Context, step *Step) string {
	alone, err := w.rules.Alone(ctx, &step.Exchange.Request, step.Exchange.Answer)
	if err != nil {
		return ""
	}
	return alone.Describe(true)
}
