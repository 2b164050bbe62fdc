package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// analysis is the work on one run.
type analysis struct {
	*Engine
	run     *genai.Run
	hunting bool
	// surveying marks a run that is scored only for its stable steps.
	surveying bool
	// grant is nil for calls that belong to no run.
	grant *budget.Grant
	lane  lane
	// spent is added to by calls in parallel, and read only between steps.
	spent   genai.Usage
	spentMu sync.Mutex
	// visited is kept for the guideline writer, if there is one.
	visited []visited
}

// sampling is a step with the answers drawn so far, production's first, and their groups.
type sampling struct {
	provider.LoadedStep
	replay  *provider.Replay
	answers []genai.Answer
	groups  []decision.Group
}

func (a *analysis) scoreStep(ctx context.Context, step *genai.Step) (record.Step, error) {
	loaded, err := a.load(ctx, step)
	if err != nil {
		return record.Step{}, err
	}
	s := &sampling{LoadedStep: loaded, answers: []genai.Answer{loaded.Exchange.Answer}}
	if s.replay, err = s.Replay(a.replay); err != nil {
		return record.Step{}, err
	}
	if a.hunting {
		err = a.huntStep(ctx, s)
	} else {
		err = a.drawUpTo(ctx, s, a.config.Samples)
	}
	if err != nil {
		return record.Step{}, err
	}
	result := a.scored(s)
	if a.writer != nil {
		a.visit(ctx, step, s, &result)
	}
	return result, nil
}

func (e *Engine) load(ctx context.Context, step *genai.Step) (provider.LoadedStep, error) {
	if ctx.Err() != nil {
		// A step that would have been skipped anyway keeps that reason.
		_, err := e.router.Route(step)
		return provider.LoadedStep{}, cmp.Or(err, ctx.Err())
	}
	return e.router.Load(step)
}

func (s *sampling) drawn() int { return len(s.answers) - 1 }

// drawUpTo draws the samples that the step lacks to have k.
func (a *analysis) drawUpTo(ctx context.Context, s *sampling, k int) error {
	if s.drawn() >= k {
		return nil
	}
	samples, err := s.replay.Draw(ctx, a.samplePayer(s), k-s.drawn())
	if err != nil {
		return err
	}
	return a.add(ctx, s, samples...)
}

func (a *analysis) samplePayer(s *sampling) payer {
	if a.hunting {
		return a.payer(&s.Step, PurposeHunt)
	}
	return a.payer(&s.Step, PurposeResample)
}

// add groups all the answers anew.
func (a *analysis) add(ctx context.Context, s *sampling, samples ...genai.Answer) (err error) {
	s.answers = append(s.answers, samples...)
	s.groups, err = a.rules.Compare(ctx, &s.Exchange.Request, s.answers, a.judgeOf(s))
	return err
}

// judgeOf reports a judge's failure, which costs the step only the comparison of its prose.
func (a *analysis) judgeOf(s *sampling) decision.Judge {
	ask := a.judges.Judge(s.Endpoint, a.payer(&s.Step, PurposeJudge), s.Model)
	return func(ctx context.Context, lastTurn, one, other string) (bool, error) {
		same, err := ask(ctx, lastTurn, one, other)
		if err != nil && ctx.Err() == nil && a.hooks.OnJudgeError != nil {
			a.hooks.OnJudgeError(err)
		}
		return same, err
	}
}

func firstTool(group decision.Group) string {
	if len(group.Tools) == 0 {
		return ""
	}
	return group.Tools[0]
}
