package engine

import (
	"context"

	"github.com/flippoint/flippoint/internal/decision"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/hunt"
	"github.com/flippoint/flippoint/internal/resample"
)

// outputWeight is about what an output token costs in input tokens, at most providers.
const outputWeight = 5

// huntStep draws one sample, and the rest only if that one dissents.
func (a *analysis) huntStep(ctx context.Context, s *sampling) error {
	recorded, err := a.rules.Compare(ctx, &s.Exchange.Request, s.answers, nil)
	if err != nil {
		return err
	}
	candidate := huntCandidate(s, recorded[0])
	if !a.picker.Pick(candidate) {
		return genai.PassedOver
	}
	if err := a.draw(ctx, s, 1); err != nil {
		return err
	}
	if len(s.groups) == 1 {
		a.picker.Observe(candidate, 0)
		return genai.Cleared
	}
	a.picker.Observe(candidate, 1)
	if a.config.Samples == 1 {
		return nil
	}
	return a.draw(ctx, s, a.config.Samples-1)
}

func huntCandidate(s *sampling, recorded decision.Group) hunt.Step {
	usage := resample.Estimate(s.Endpoint, &s.Step, 1)
	return hunt.Step{
		Group: hunt.Group{Agent: s.Step.Agent, Model: s.Step.Model, Tool: firstTool(recorded)},
		Tools: recorded.Tools, Parallel: recorded.Calls() > 1, Composed: recorded.Composes(&s.Exchange.Request),
		Cost: float64(max(1, usage.Input+outputWeight*usage.Output)),
	}
}
