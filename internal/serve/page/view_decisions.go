package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
)

const (
	shownDecisions = 20
	shownExamples  = 4
	allActions     = 200
	// A decision with no past is put first from this many flips, before they are beyond chance.
	leastNewFlips = 3
)

// tie names flip points that are alike: one agent torn between the same two things, whichever production took.
type tie struct {
	Service, Agent string
	record.Decision
}

func tieOf(c *store.Cell) tie { return tie{c.Service, c.Agent, c.Decision().Tie()} }

type decision struct {
	tie
	// Count is its flip points in the window, Of those of all the listed agents and actions. Both include hunted ones.
	Count, Of int64
	// Change is that of its share of the agent's steps. New says that the baseline never had it.
	stats.Change
	New bool
	// excess is its flips beyond what the baseline predicts, where that is worth telling.
	excess   int64
	Newest   step
	Examples []link
}

type decisionsView struct {
	Decisions []decision
	More      int
	// Total and Chart are those of one action. Without one, Actions ranks them all.
	Total   rate
	Chart   *chart
	Actions table
	RunsTo  string
}

// flips is what the overview and the list of decisions are both made of.
type flips struct {
	all, actions periods
	// decisions are the cells of the fair sample's flip points in the window.
	decisions []store.Cell
	// ties has first what is new or rose, and then the commonest.
	ties []*decision
}

func (s *screen) flips(ctx context.Context, actions store.Selection) (f flips, err error) {
	if f.all, err = s.totals(ctx); err != nil {
		return f, err
	}
	readActions := func() (err error) { f.actions, err = s.periods(ctx, actions, f.all); return err }
	err = atOnce(readActions, func() error {
		decisions, err := s.periods(ctx, s.selection(store.ByDecision, ""), f.all)
		if err != nil {
			return err
		}
		hunted, err := s.db.Totals(ctx, s.selection(store.Hunted, ""))
		f.decisions = decisions.now
		f.compare(decisions.before, hunted)
		return err
	})
	return f, err
}

func (s *screen) decisions(ctx context.Context) (any, error) {
	runs := s.At.in(viewRuns)
	if runs.Action, runs.Or = s.At.Action, s.At.Or; runs.Action == "" {
		runs.Only = onlyFlips
	}
	f, err := s.flips(ctx, s.ofAction())
	if err != nil {
		return nil, err
	}
	d := &decisionsView{RunsTo: s.address(runs)}
	d.Decisions, d.More = f.ranked(s.At, shownDecisions)
	if err := s.illustrate(ctx, d.Decisions); err != nil {
		return nil, err
	}
	if s.At.Action == "" {
		d.Actions = s.actions(allActions, f)
		return d, nil
	}
	d.Total = f.actions.total()
	d.Chart, err = s.chart(ctx, s.ofAction(), d.Total)
	return d, err
}

// compare sets the ties, each against its baseline.
func (f *flips) compare(before, hunted []store.Cell) {
	now, past := store.GroupBy(f.decisions, tieOf), store.GroupBy(before, tieOf)
	stepsNow, stepsBefore := store.GroupBy(f.all.now, agentOf), store.GroupBy(f.all.before, agentOf)
	found := store.GroupBy(hunted, tieOf)
	for t, sums := range now {
		agent := store.Key{Origin: store.Origin{Service: t.Service, Agent: t.Agent}}
		d := &decision{tie: t, Count: sums.Flips + found[t].Flips}
		if usual := stepsBefore[agent]; usual.Steps > 0 {
			d.Change = stats.OtherRuns(past[t].Clusters.Among(usual.Clusters), sums.Clusters.Among(stepsNow[agent].Clusters))
			d.New = past[t].Flips == 0
		}
		if d.Rose || (d.New && sums.Flips >= leastNewFlips) {
			d.excess = sums.Flips - int64(d.Baseline*float64(stepsNow[agent].Steps))
		}
		f.ties = append(f.ties, d)
	}
	for t, sums := range found {
		if now[t].Flips == 0 {
			f.ties = append(f.ties, &decision{tie: t, Count: sums.Flips})
		}
	}
	slices.SortFunc(f.ties, func(a, b *decision) int {
		if order := cmp.Or(cmp.Compare(b.excess, a.excess), cmp.Compare(b.Count, a.Count)); order != 0 {
			return order
		}
		return slices.Compare([]string{a.Service, a.Agent, a.Took, a.Rival, a.Class, a.Paths}, []string{b.Service, b.Agent, b.Took, b.Rival, b.Class, b.Paths})
	})
}

// ranked lists the first decisions of the agent and action at l, and counts the others.
func (f flips) ranked(l location, limit int) (ranked []decision, more int) {
	total := int64(0)
	for _, d := range f.ties {
		if !(store.Scope{Service: l.Service, Agent: l.Agent}).Matches(store.Origin{Service: d.Service, Agent: d.Agent}) || (!l.hasAction(d.Took) && !l.hasAction(d.Rival)) {
			continue
		}
		if total += d.Count; len(ranked) < limit {
			ranked = append(ranked, *d)
		} else {
			more++
		}
	}
	for i := range ranked {
		ranked[i].Of = total
	}
	return ranked, more
}

// illustrate finds the newest flip points of each decision.
func (s *screen) illustrate(ctx context.Context, decisions []decision) error {
	for i := range decisions {
		d := &decisions[i]
		of := s.selection(store.ByDecision, store.DecisionValue(d.Decision))
		of.Service, of.Agent, of.OrValue = d.Service, d.Agent, store.DecisionValue(d.Reversed())
		cards, err := s.db.Runs(ctx, store.RunQuery{Selection: of, Limit: shownExamples})
		if err != nil {
			return err
		}
		for j := range cards {
			card := &cards[j]
			at := slices.IndexFunc(card.Steps, func(step record.Step) bool {
				return step.FlipPoint && of.Matches(store.OriginOf(card, &step)) && step.Decision().Tie() == d.Decision
			})
			if at < 0 {
				continue
			}
			if d.Examples = append(d.Examples, link{Text: card.TraceID, To: s.toStep(card.TraceID, card.Steps[at].SpanID)}); d.Newest.Step == nil {
				d.Newest = s.step(card, &card.Steps[at])
			}
		}
	}
	return nil
}
