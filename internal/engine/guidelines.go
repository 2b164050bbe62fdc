package engine

import (
	"context"
	"slices"

	"github.com/flippoint/flippoint/internal/engine/guideline"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// How many settled steps of its own run a guideline is tried on.
const earlierSteps, laterSteps = 1, 2

// visited is a scored step that waits for the end of its run. Its request is parsed
// again then, so that a long run never holds many.
type visited struct {
	step  *genai.Step
	visit *record.Visit
	// answers is set at a flip point.
	answers []genai.Answer
}

// visit keeps what the guideline writer needs of a step. A failure here leaves the step its score.
func (a *analysis) visit(ctx context.Context, step *genai.Step, s *sampling, result *record.Step) {
	_ = a.guard(func() (err error) {
		result.Visit, err = a.writer.Visit(ctx, s.LoadedStep, a.payer(step, PurposeGuideline))
		return err
	})
	if result.Visit == nil {
		return
	}
	v := visited{step: step, visit: result.Visit}
	if v.visit.Stable = len(s.groups) == 1; result.FlipPoint {
		v.answers = s.answers
	}
	a.visited = append(a.visited, v)
}

// noteVisits completes the visits of a scored run, and hands them to the writer.
func (a *analysis) noteVisits(ctx context.Context, steps []record.Step) {
	last := true
	for _, step := range slices.Backward(steps) {
		if step.Visit != nil {
			step.Visit.Last, step.Visit.Run, step.Visit.Success = last, a.run.TraceID.String(), a.run.Success
		}
		last = last && step.Scored() && step.Kind == genai.KindReply
	}
	for _, v := range a.visited {
		if a.writer.Note(v.step.Source, v.visit); v.visit.Settled() {
			_ = a.survive(func() error {
				a.writer.NoteSettled(v.step, v.visit, func() (provider.LoadedStep, error) { return a.load(ctx, v.step) })
				return nil
			})
		}
	}
}

// firm is true of a step whose decision no guideline should change.
func (v visited) firm() bool { return v.visit.Stable && v.visit.Settled() }

// The guard reports a failure here, and the steps keep their scores.
func (a *analysis) writeGuidelines(ctx context.Context) (guidelines []record.Guideline) {
	if a.surveying {
		return nil
	}
	// The runs that wait go first. Their scores should not wait for a guideline's many calls,
	// and their outcomes and stable steps say which side to test, and where.
	if slices.ContainsFunc(a.visited, func(v visited) bool { return v.answers != nil }) {
		a.lane.leave()
		a.lane.take(ctx)
	}
	retested := map[[2]string]bool{}
	for _, v := range a.visited {
		if agent := [2]string{v.step.Service, v.step.Agent}; v.firm() && !retested[agent] && ctx.Err() == nil {
			retested[agent] = true
			_ = a.guard(func() error {
				tested, err := a.writer.Retest(ctx, v.step.Source, a.run.TraceID, a.guidelinePayers(v.step))
				guidelines = append(guidelines, tested...)
				return err
			})
		}
	}
	for i, v := range a.visited {
		if v.answers == nil {
			continue
		}
		_ = a.guard(func() error {
			flip, err := a.flipAt(ctx, i)
			if err != nil {
				return err
			}
			written, err := a.writer.For(ctx, flip, a.guidelinePayers(v.step))
			guidelines = append(guidelines, written...)
			return err
		})
	}
	return guidelines
}

func (a *analysis) flipAt(ctx context.Context, i int) (guideline.Flip, error) {
	at := a.visited[i]
	loaded, err := a.load(ctx, at.step)
	settled := func(among []visited, most int) func() []guideline.Step {
		return func() (steps []guideline.Step) {
			for _, v := range among {
				if len(steps) < most && v.visit.Settled() && v.step.Service == at.step.Service && v.step.Agent == at.step.Agent {
					if loaded, err := a.load(ctx, v.step); err == nil {
						steps = append(steps, guideline.Step{LoadedStep: loaded, Visit: v.visit})
					}
				}
			}
			return steps
		}
	}
	// A guideline for the answer to a user's message is asked for with that message, and so comes no earlier.
	var before []visited
	if at.visit.After != "" {
		before = a.visited[:i]
	}
	return guideline.Flip{
		Step: guideline.Step{LoadedStep: loaded, Visit: at.visit}, Run: a.run, Answers: at.answers,
		Earlier: settled(before, earlierSteps), Later: settled(a.visited[i+1:], laterSteps),
	}, err
}

func (a *analysis) guidelinePayers(step *genai.Step) guideline.Payers {
	return guideline.Payers{Writing: a.payer(step, PurposeGuideline), Validation: a.payer(step, PurposeValidation)}
}
