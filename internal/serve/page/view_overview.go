package page

import (
	"context"
	"maps"
	"slices"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

const (
	shownActions = 10
	shownAgents  = 50
	shownSkips   = 3
	shownLeads   = 2
	// runsCounted bounds the time that the share of runs takes. A file counts them all.
	runsCounted = 2000
)

type overview struct {
	Total rate
	// Runs are of the newest only, when RunsCut is set.
	Runs    record.RunFigures
	RunsCut bool
	// Ks are the sample counts in the window. Rates at different k do not compare.
	Ks    []int
	Chart *chart
	// Agents is empty when there is only one, and Releases when there are more.
	Actions, Agents, Releases table
	// Lead is the first decisions of the first row of Actions, or of all runs.
	Lead              []decision
	LeadTo, Decisions string
	Skips             []skip
	SkipsTo           string
}

func (s *screen) overview(ctx context.Context) (any, error) {
	f, err := s.flips(ctx, s.selection(store.ByAction, ""))
	if err != nil {
		return nil, err
	}
	o := &overview{Total: f.all.total(), Decisions: s.address(s.At.in(viewDecisions)), SkipsTo: s.address(s.At.in(viewSkips))}
	o.Ks = slices.Sorted(maps.Keys(store.GroupBy(f.all.now, kOf)))
	if o.Chart, err = s.chart(ctx, s.selection(store.All, ""), o.Total); err != nil {
		return nil, err
	}
	if o.Runs, o.RunsCut, err = s.runFigures(ctx); err != nil {
		return nil, err
	}
	o.Actions = s.actions(shownActions, f)
	if o.Agents = s.agents(f.all); len(o.Agents.Rows) == 1 {
		o.Agents, o.Releases = table{}, s.releases(f.all)
		o.Total.Versus = o.Releases.versusOfCurrent()
	}

	lead := s.At.in(viewDecisions)
	// The first row leads, unless it is as ever and some decision is not.
	o.Lead, _ = f.ranked(lead, shownLeads)
	if rows := o.Actions.Rows; len(rows) > 0 && (rows[0].Excess() > 0 || len(o.Lead) == 0 || o.Lead[0].excess == 0) {
		lead = s.decisionsOf(&rows[0])
		o.Lead, _ = f.ranked(lead, shownLeads)
	}
	o.LeadTo = s.address(lead)
	if err := s.illustrate(ctx, o.Lead); err != nil {
		return nil, err
	}
	o.Skips, err = s.findSkips(ctx, shownSkips)
	return o, err
}

func (s *screen) runFigures(ctx context.Context) (record.RunFigures, bool, error) {
	limit := runsCounted
	if s.InFile {
		limit = 1 << 30
	}
	runs, cut, err := s.db.RunFacts(ctx, s.At.Scope, s.Window, limit)
	return record.FiguresOf(runs), cut, err
}

// actions ranks the pairs of agent and tool that flipped. Two tools that are sides of one tie share a row.
func (s *screen) actions(limit int, f flips) table {
	decisions := map[store.Key]map[record.Decision]int64{}
	for i := range f.decisions {
		c := &f.decisions[i]
		if decisions[agentOf(c)] == nil {
			decisions[agentOf(c)] = map[record.Decision]int64{}
		}
		decisions[agentOf(c)][c.Decision()] += c.Flips
	}
	tied := map[store.Key]map[string][2]string{}
	for agent, its := range decisions {
		tied[agent] = record.TiedActions(its)
	}
	by := func(c *store.Cell) store.Key {
		key := agentOf(c)
		if pair, ok := tied[key][c.Value]; ok {
			key.Value = pair[0]
		} else {
			key.Value = c.Value
		}
		return key
	}
	t := f.actions.ranked(limit, by, f.all, func(sums store.Sums) bool { return sums.Flips > 0 })
	for i := range t.Rows {
		r := &t.Rows[i]
		r.Or = tied[agentOf(&store.Cell{Key: r.Key})][r.Action()][1]
		r.To = s.address(s.decisionsOf(r))
	}
	return t
}

func (s *screen) decisionsOf(r *row) location {
	l := s.At.in(viewDecisions).of(r.Service, r.Agent)
	l.Action, l.Or = r.Action(), r.Or
	return l
}

func (s *screen) agents(all periods) table {
	agents := all.ranked(shownAgents, agentOf, all, everyRow)
	for i, r := range agents.Rows {
		agents.Rows[i].To = s.address(s.At.of(r.Service, r.Agent))
	}
	return agents
}
