package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
)

// versus compares a version and model with another of the same agent, in the same window.
type versus struct {
	Other string
	stats.Change
}

// releases lists every version and model of the agent, also where the filter picks one.
// Each is held against the other with the most steps, which is what a canary runs beside.
func (s *screen) releases(all periods) table {
	t := all.everyRelease.ranked(shownAgents, func(c *store.Cell) store.Key { return store.Key{Origin: c.Origin} }, *all.everyRelease, everyRow)
	for i := range t.Rows {
		r, l := &t.Rows[i], s.At
		l.Version, l.Model = r.Version, r.Model
		r.To, r.Current = s.address(l), s.At.Version+s.At.Model != "" && s.At.Matches(r.Origin)
		peers := slices.DeleteFunc(slices.Clone(t.Rows), func(other row) bool { return other.K != r.K || other.Key == r.Key || other.Steps == 0 })
		if len(peers) > 0 && r.Steps > 0 {
			usual := slices.MaxFunc(peers, func(a, b row) int { return cmp.Compare(a.Steps, b.Steps) })
			r.Versus = &versus{whatDiffers(usual.Origin, r.Origin), stats.OtherRuns(usual.Clusters.Rate(), r.Clusters.Rate())}
		}
	}
	return t
}

func whatDiffers(named, other store.Origin) string {
	var words []string
	if named.Version != other.Version {
		words = append(words, cmp.Or(named.Version, "no version"))
	}
	if named.Model != other.Model {
		words = append(words, cmp.Or(named.Model, "no model"))
	}
	return strings.Join(words, " on ")
}

// versusOfCurrent is nil unless the filter picks exactly one row.
func (t table) versusOfCurrent() *versus {
	if current := slices.DeleteFunc(slices.Clone(t.Rows), func(r row) bool { return !r.Current }); len(current) == 1 {
		return current[0].Versus
	}
	return nil
}
