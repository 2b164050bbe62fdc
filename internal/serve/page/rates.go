package page

import (
	"cmp"
	"context"
	"slices"

	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
)

const (
	// baselineLength is that of the alerting rules.
	baselineLength = 7 * day
	leastRuns      = 10
)

// rate is a flip-point rate beside its baseline, which may have no steps.
type rate struct {
	store.Sums
	stats.Estimate
	Before     store.Sums
	Usual      float64
	Rose, Fell bool
	// Versus is set on one release of an agent that has others.
	Versus *versus
}

func rateOf(now, before store.Sums) rate {
	current := now.Clusters.Rate()
	change := stats.OtherRuns(before.Clusters.Rate(), current)
	return rate{now, current.Estimate(), before, change.Baseline, change.Rose, change.Fell, nil}
}

// Few reports whether a percentage would mislead, for lack of independent runs.
func (r rate) Few() bool { return r.Clusters.Rate().Runs < leastRuns }

// ActionShare is the rate that the alerts watch.
func (r rate) ActionShare() float64 { return ratio(r.Flips-r.Reworded, r.Steps) }

// Coverage is the share of steps that have a score.
func (r rate) Coverage() float64 { return ratio(r.Steps, r.Steps+r.Skipped) }

// Excess is the flips beyond what the baseline predicts, where that is more than chance.
func (r rate) Excess() int64 {
	if !r.Rose {
		return 0
	}
	return r.Flips - int64(r.Usual*float64(r.Steps)+0.5)
}

// periods is the cells of the window, and of the baseline before it.
type periods struct {
	now, before []store.Cell
	// The rest is set by totals. everyRelease is the same agents under all their versions and models.
	// borrows says that the filter picks a release with no past, so its baseline is theirs.
	everyRelease *periods
	borrows      bool
}

// totals is the cells of whole runs.
func (s *screen) totals(ctx context.Context) (p periods, err error) {
	of := s.selection(store.All, "")
	of.Version, of.Model = "", ""
	now, err := s.db.Totals(ctx, of)
	if err != nil {
		return p, err
	}
	picked := func(c *store.Cell) bool { return s.At.Matches(c.Origin) }
	p.now, p.everyRelease = keep(now, picked), &periods{now: now}
	if of.Scope != s.At.Scope {
		p.everyRelease.now = sharing(now, p.now, agentOf)
	}
	before, err := s.baseline(ctx, of, p.everyRelease.now)
	p.everyRelease.before, p.before = before, sharing(keep(before, picked), p.now, kOf)
	if p.borrows = store.Sum(p.before).Steps == 0; p.borrows {
		p.before = sharing(sharing(before, p.now, agentOf), p.now, kOf)
	}
	return p, err
}

// periods splits the totals, all, by a facet. It reads the two at once.
func (s *screen) periods(ctx context.Context, of store.Selection, all periods) (p periods, err error) {
	past := of
	if all.borrows {
		past.Version, past.Model = "", ""
	}
	err = atOnce(
		func() (err error) { p.now, err = s.db.Totals(ctx, of); return err },
		func() (err error) { p.before, err = s.baseline(ctx, past, all.now); return err })
	if all.borrows {
		p.before = sharing(p.before, all.now, agentOf)
	}
	return p, err
}

// baseline has only the values of k that now has: another k gives another rate.
func (s *screen) baseline(ctx context.Context, of store.Selection, now []store.Cell) ([]store.Cell, error) {
	if !s.stored.From.Before(s.Window.From) {
		return nil, nil
	}
	// From the start of a day, which spares the store the finer buckets there.
	of.Window = store.Window{From: s.Window.From.Add(-baselineLength).Truncate(day), To: s.Window.From}
	before, err := s.db.Totals(ctx, of)
	return sharing(before, keep(now, func(c *store.Cell) bool { return c.Steps > 0 }), kOf), err
}

func kOf(c *store.Cell) int { return c.K }

func keep(cells []store.Cell, wanted func(*store.Cell) bool) []store.Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c store.Cell) bool { return !wanted(&c) })
}

// sharing keeps the cells whose name some of the others have too.
func sharing[Name comparable](cells, others []store.Cell, name func(*store.Cell) Name) []store.Cell {
	names := map[Name]bool{}
	for i := range others {
		names[name(&others[i])] = true
	}
	return keep(cells, func(c *store.Cell) bool { return names[name(c)] })
}

func (p periods) total() rate { return rateOf(store.Sum(p.now), store.Sum(p.before)) }

// row is a line of a table of rates. Its key has the fields that the table splits by.
type row struct {
	store.Key
	rate
	// New marks a row with no past. Its baseline is then its agent's.
	New bool
	// Current marks the row that the filter picks.
	Current bool
	// Or is the second action of a tie.
	Or, To string
	// Scale is the rate at the right edge of the row's bar.
	Scale float64
}

func agentOf(c *store.Cell) store.Key {
	return store.Key{Origin: store.Origin{Service: c.Service, Agent: c.Agent}}
}

// table is the first rows of a ranking.
type table struct {
	Rows []row
	More int
}

func everyRow(store.Sums) bool { return true }

// ranked puts first what rose, by its excess, and then the rest by their flips.
// agents is the cells of whole runs, which give a new row its baseline.
func (p periods) ranked(limit int, by func(*store.Cell) store.Key, agents periods, listed func(store.Sums) bool) table {
	before, usual := store.GroupBy(p.before, by), store.GroupBy(agents.before, agentOf)
	var rows []*row
	for key, now := range store.GroupBy(p.now, by) {
		if !listed(now) {
			continue
		}
		baseline := before[key]
		isNew := baseline.Steps == 0
		if isNew {
			baseline = usual[agentOf(&store.Cell{Key: key})]
		}
		rows = append(rows, &row{Key: key, rate: rateOf(now, baseline), New: isNew && baseline.Steps > 0})
	}
	slices.SortFunc(rows, func(a, b *row) int {
		if order := cmp.Or(cmp.Compare(b.Excess(), a.Excess()), cmp.Compare(b.Flips, a.Flips), cmp.Compare(b.Steps, a.Steps)); order != 0 {
			return order
		}
		return cmp.Or(slices.Compare([]string{a.Service, a.Agent, a.Value, a.Version, a.Model}, []string{b.Service, b.Agent, b.Value, b.Version, b.Model}), a.K-b.K)
	})
	t, scale := table{More: max(0, len(rows)-limit)}, 0.1
	for _, r := range first(rows, limit) {
		t.Rows = append(t.Rows, *r)
	}
	for i := range t.Rows {
		if r := &t.Rows[i]; r.Steps > 0 {
			scale = max(scale, min(r.High, 2*r.Estimate.Value), r.Usual)
		}
	}
	for i := range t.Rows {
		t.Rows[i].Scale = min(1, 1.05*scale)
	}
	return t
}

// Bar is the row's rate and interval, as shares of the width of its bar.
func (r row) Bar() bar {
	return bar{stats.Estimate{Value: r.Estimate.Value / r.Scale, Low: r.Low / r.Scale, High: r.High / r.Scale}, r.Usual / r.Scale, r.Before.Steps > 0, r.Rose}
}

// Action is the row's tool, in a table of actions.
func (r row) Action() string { return r.Value }

// Share is the row's rate.
func (r row) Share() float64 { return r.Estimate.Value }

type bar struct {
	stats.Estimate
	Usual          float64
	HasUsual, Rose bool
}
