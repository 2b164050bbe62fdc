package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// Action is the tool that production called, or else its kind of answer in brackets, which no tool's name has.
func (s *Step) Action() string { return cmp.Or(s.Tool, actionOf(s.Kind)) }

func actionOf(kind genai.Kind) string { return "(" + string(cmp.Or(kind, genai.KindReply)) + ")" }

// Decision is what a flip point is torn between. It holds no values, so
// the same flip over another customer's order is the same decision.
type Decision struct {
	// Took is production's Action, and Rival that of the samples. They are equal where only arguments or prose differ.
	Took, Rival  string
	Class, Paths string
}

// Decision is that of a flip point.
func (s *Step) Decision() Decision {
	var taken, rival Group
	for _, g := range slices.Backward(s.Groups) {
		if g.Recorded {
			taken = g
		} else if g.Class == s.Class {
			rival = g
		}
	}
	d := Decision{Took: s.Action(), Rival: s.Action(), Class: s.Class, Paths: strings.Join(rival.Paths, ", ")}
	switch added := slices.IndexFunc(rival.Tools, func(tool string) bool { return !slices.Contains(taken.Tools, tool) }); {
	case added >= 0:
		d.Rival = rival.Tools[added]
	case len(rival.Tools) > 0 && !slices.Contains(rival.Tools, d.Took):
		d.Rival = rival.Tools[0]
	case len(rival.Tools) == 0 && s.Class == genai.ClassCallReply:
		d.Rival = actionOf(genai.KindReply)
	}
	return d
}

// Reversed is the same tie, where production took the other side.
func (d Decision) Reversed() Decision {
	d.Took, d.Rival = d.Rival, d.Took
	return d
}

// Tie is the same for a decision and its reverse.
func (d Decision) Tie() Decision {
	if d.Rival < d.Took {
		return d.Reversed()
	}
	return d
}

// TiedActions takes one agent's flip points, and finds the actions that are two sides of one tie:
// production took each against the other, and that is most of the flips of one of them. Apart,
// the rarer side would read as a problem of its own. Both actions map to the pair, in order of name.
func TiedActions(flips map[Decision]int64) map[string][2]string {
	against, ofAction := map[Decision]int64{}, map[string]int64{}
	for d, n := range flips {
		against[Decision{Took: d.Took, Rival: d.Rival}] += n
		ofAction[d.Took] += n
	}
	tied := map[string][2]string{}
	for _, d := range slices.SortedFunc(maps.Keys(against), func(a, b Decision) int {
		return cmp.Or(cmp.Compare(against[b], against[a]), cmp.Compare(a.Took, b.Took), cmp.Compare(a.Rival, b.Rival))
	}) {
		free := tied[d.Took] == [2]string{} && tied[d.Rival] == [2]string{}
		if free && d.Took != d.Rival && against[d.Reversed()] > 0 && 2*against[d] > ofAction[d.Took] {
			pair := [2]string{d.Tie().Took, d.Tie().Rival}
			tied[d.Took], tied[d.Rival] = pair, pair
		}
	}
	return tied
}
