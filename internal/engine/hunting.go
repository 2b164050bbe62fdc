package engine

import (
	"context"
	"slices"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// screenSamples must all agree with production before a step is cleared without log probabilities.
	// Two is the fewest that finds as many flips as ALTK-Evolve does with five (docs/measurements.md).
	screenSamples = 2
	// An answer rarer than tellingChance is long, or has reasoning, and would be as rare if its decision were sure.
	tellingChance = 0.01
)

// CallsPriorityTool parses a run's steps, and says whether production called a priority tool in one.
func (e *Engine) CallsPriorityTool(ctx context.Context, run genai.Run) bool {
	if len(e.config.Hunt.PriorityTools) == 0 {
		return false
	}
	return slices.ContainsFunc(run.Steps, func(step genai.Step) (calls bool) {
		// A step that fails here is reported when it is hunted.
		_ = e.survive(func() error {
			loaded, err := e.load(ctx, &step)
			if err != nil {
				return err
			}
			recorded, err := e.rules.Alone(ctx, &loaded.Exchange.Request, loaded.Exchange.Answer)
			calls = slices.ContainsFunc(recorded.Tools, func(tool string) bool { return slices.Contains(e.config.Hunt.PriorityTools, tool) })
			return err
		})
		return calls
	})
}

// huntStep clears a step that looks stable, and gives any other all of its samples.
func (a *analysis) huntStep(ctx context.Context, s *sampling) error {
	stable, err := a.looksStable(ctx, s)
	if err != nil {
		return err
	}
	if stable && s.drawn() < a.config.Samples {
		return genai.Cleared
	}
	return a.drawUpTo(ctx, s, a.config.Samples)
}

// looksStable draws as few samples as it can.
func (a *analysis) looksStable(ctx context.Context, s *sampling) (bool, error) {
	if s.replay.CanWeigh() {
		answer, chance, err := s.replay.DrawWeighed(ctx, a.samplePayer(s))
		if err == nil {
			err = a.add(ctx, s, answer)
		}
		if err != nil || len(s.groups) > 1 {
			return false, err
		}
		if chance >= tellingChance {
			// Production's decision is at least as likely as this one way of saying it.
			return 1-chance < a.config.Threshold, nil
		}
	}
	err := a.drawUpTo(ctx, s, min(screenSamples, a.config.Samples))
	return len(s.groups) == 1, err
}
