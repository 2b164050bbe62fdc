package page

import (
	"context"
	"slices"

	"github.com/flippoint/flippoint/internal/record"
)

type runView struct {
	runLine
	Timeline                []step
	TraceTo, ConversationTo string
	// Outcome is passed or failed. Both are empty where they are not known.
	Task, Outcome string
}

func outcomeOf(trial *record.Trial) (task, outcome string) {
	if trial == nil {
		return "", ""
	}
	if task = trial.TaskID; trial.Mixed {
		task = "several"
	} else if trial.TaskClass != "" {
		task += " (" + trial.TaskClass + ")"
	}
	if passed := trial.Outcome(); passed != nil {
		outcome = map[bool]string{true: "passed", false: "failed"}[*passed]
	}
	return task, outcome
}

// run joins the scorecards of a trace into one timeline. It is nil when there are none.
func (s *screen) run(ctx context.Context, traceID string) (any, error) {
	cards, err := s.db.Scorecards(ctx, traceID)
	if err != nil || len(cards) == 0 {
		return nil, err
	}
	trial, err := s.db.Trial(ctx, traceID)
	if err != nil {
		return nil, err
	}
	s.view.title, s.view.template = "Run", "run"
	whole := cards[0]
	whole.Steps, whole.Tokens = nil, 0
	r := &runView{TraceTo: s.config.traceLink(whole.TraceID, ""), ConversationTo: s.toConversation(whole.ConversationID)}
	r.Task, r.Outcome = outcomeOf(trial)
	for i := range cards {
		whole.Tokens += cards[i].Tokens
		whole.Subset = whole.Subset || cards[i].Subset
		for j := range cards[i].Steps {
			r.Timeline = append(r.Timeline, s.step(&cards[i], &cards[i].Steps[j]))
		}
	}
	slices.SortStableFunc(r.Timeline, func(a, b step) int { return a.Start.Compare(b.Start) })
	before := whole.Source
	for i := range r.Timeline {
		at := &r.Timeline[i]
		at.Number, at.After, at.Changed = i+1, elapsed(at.Start.Sub(whole.Start)), at.Agent != before.Agent || at.Model != before.Model
		before, whole.Steps = at.Source, append(whole.Steps, *at.Step)
	}
	r.runLine = s.runLine(&whole, everyone)
	return r, nil
}
