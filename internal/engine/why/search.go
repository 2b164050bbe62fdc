package why

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flippoint/flippoint/internal/stats"
)

// The search is a bisection that allows for noise. For each of the two main rivals it weighs
// "without part i the model nearly always takes this side" against "no part does that", and leaves
// out next the stretch of parts that holds about half the weight. The weights only pick a suspect.
// Fresh samples with and without that one part then decide, so a wrong weight blames nothing.
const (
	// batch is the samples drawn for each stretch.
	batch = 4
	// half is a little less, so that rounding never decides between equal weights.
	half = 0.47
	// A part is tried alone from the weight suspect, and a side is given up below the weight hopeless.
	suspect, hopeless = 0.7, 0.015
	// lastTry is the samples that are kept for the best suspect, should none reach that weight.
	lastTry = 96
	// level is the chance that one look blames a part which changes nothing.
	level = 0.004
)

// looks are the sizes of each arm at which a confirmation may end.
var looks = []int{12, 24, 36, 48, 64}

// trial is samples without some parts. counts is by rival, and leaves out the answers that
// are none of them: those show that the request lost something it needs, not which side it favours.
type trial struct {
	omitted, counts []int
}

type finding struct {
	part, side    int
	with, without Tally
}

type search struct {
	parts int
	draw  func(omitted []int, n int) (counts []int, err error)
	// left is the samples that may still be drawn.
	left   int
	sides  []int
	trials []trial
	// tried are the parts that have had their confirmation.
	tried map[int]bool
	// unsure is set once a confirmation has ended with no answer either way.
	unsure bool
	// whole counts, by rival, the wholeSamples fresh answers to the whole request.
	whole        []int
	wholeSamples int
	found        []finding
	random       *rand.Rand
}

func newSearch(parts int, counts []int, samples int, draw func([]int, int) ([]int, error)) *search {
	sides := make([]int, len(counts))
	for i := range sides {
		sides[i] = i
	}
	slices.SortStableFunc(sides, func(a, b int) int { return counts[b] - counts[a] })
	// A side that every sample takes has nothing to gain.
	sides = slices.DeleteFunc(sides[:2], func(side int) bool { return counts[side] == sum(counts) })
	return &search{
		parts: parts, draw: draw, left: samples, sides: sides, trials: []trial{{nil, counts}}, tried: map[int]bool{},
		// The seed is fixed, so that the same answers always lead to the same requests.
		whole: make([]int, len(counts)), random: rand.New(rand.NewPCG(1, 2)),
	}
}

// run reports whether it cleared every part that it did not find.
func (s *search) run() (cleared bool, err error) {
	reach := half
	for err == nil {
		side, weights := s.likeliestSide()
		total := sum(weights)
		if total < hopeless {
			return !s.unsure, nil
		}
		if s.left < 2*looks[0] {
			return false, nil
		}
		best := slices.Index(weights, slices.Max(weights))
		if weights[best] >= suspect || s.left <= lastTry && weights[best] >= suspect/2 {
			err = s.confirm(best, side)
			continue
		}
		omitted := s.stretch(weights, reach*total)
		var counts []int
		if counts, err = s.sample(omitted, batch); err == nil {
			s.trials = append(s.trials, trial{omitted, counts})
		}
		// Where leaving out so much derails the model, leave out less.
		if 2*sum(counts) < batch {
			reach /= 2
		} else {
			reach = min(half, reach*1.5)
		}
	}
	return false, err
}

func (s *search) sample(omitted []int, n int) ([]int, error) {
	s.left -= n
	return s.draw(omitted, n)
}

func (s *search) likeliestSide() (side int, weights []float64) {
	for _, candidate := range s.sides {
		if w := s.weigh(candidate); weights == nil || sum(w) > sum(weights) {
			side, weights = candidate, w
		}
	}
	return side, weights
}

// weigh gives each part's chance of being what keeps the model from a side. The rest is the chance that none is.
func (s *search) weigh(side int) []float64 {
	var all Tally
	without := make([]Tally, s.parts)
	for _, t := range s.trials {
		// A trial that lacked a known cause says nothing of the others.
		if slices.ContainsFunc(s.found, func(f finding) bool { return slices.Contains(t.omitted, f.part) }) {
			continue
		}
		seen := Tally{t.counts[side], sum(t.counts)}
		all = all.plus(seen, 1)
		for _, part := range t.omitted {
			without[part] = without[part].plus(seen, 1)
		}
	}
	// Without its cause, a side is expected to be missed about an eighth as often as it was at first.
	first := s.trials[0].counts
	settled := beta{max(8, 4*float64(sum(first))/float64(sum(first)-first[side])), 0.5}
	weights := make([]float64, s.parts)
	none, total := anyShare.logChance(all), 1.0
	for part, seen := range without {
		if !s.tried[part] {
			odds := settled.logChance(seen) + anyShare.logChance(all.plus(seen, -1)) - none
			weights[part] = math.Exp(min(odds, 600)) / float64(s.parts)
			total += weights[part]
		}
	}
	for part := range weights {
		weights[part] /= total
	}
	return weights
}

// stretch takes neighbours from a random start, which keeps the rest of the prompt readable.
// It leaves in the parts that are as good as cleared.
func (s *search) stretch(weights []float64, wanted float64) (omitted []int) {
	most := slices.Max(weights)
	if most >= wanted {
		return []int{slices.Index(weights, most)}
	}
	start, faint := s.random.IntN(s.parts), sum(weights)/float64(s.parts)/10
	for i := 0; i < s.parts && wanted > 0; i++ {
		if part := (start + i) % s.parts; weights[part] > faint {
			omitted, wanted = append(omitted, part), wanted-weights[part]
		}
	}
	return omitted
}

// confirm blames a part if, without it, fresh samples miss the side half as often at most, and beyond chance.
func (s *search) confirm(part, side int) error {
	s.tried[part] = true
	f := finding{part: part, side: side}
	for _, n := range looks {
		more, moreWhole := n-f.without.Samples, max(0, n-s.wholeSamples)
		if more+moreWhole > s.left {
			break
		}
		counts, err := s.sample([]int{part}, more)
		if err != nil {
			return err
		}
		f.without = f.without.plus(Tally{counts[side], more}, 1)
		if moreWhole > 0 {
			if counts, err = s.sample(nil, moreWhole); err != nil {
				return err
			}
			s.wholeSamples = n
			for rival, count := range counts {
				s.whole[rival] += count
			}
		}
		f.with = Tally{s.whole[side], s.wholeSamples}
		halved := 1-f.without.share() <= (1-f.with.share())/2
		if halved && stats.LeadByChance(f.with.misses(), f.with.Samples, f.without.misses(), n) <= level {
			s.found = append(s.found, f)
			return nil
		}
		if !halved && f.without.misses() >= 4 {
			return nil
		}
	}
	s.unsure = true
	return nil
}

func (t Tally) plus(other Tally, sign int) Tally {
	return Tally{t.Count + sign*other.Count, t.Samples + sign*other.Samples}
}

// A beta distribution is a belief about how often a side is taken.
type beta struct{ hits, misses float64 }

var anyShare = beta{1, 1}

// logChance is that of the samples, in the order in which they came.
func (b beta) logChance(t Tally) float64 {
	return logBeta(b.hits+float64(t.Count), b.misses+float64(t.misses())) - logBeta(b.hits, b.misses)
}

func logBeta(a, b float64) float64 {
	x, _ := math.Lgamma(a)
	y, _ := math.Lgamma(b)
	z, _ := math.Lgamma(a + b)
	return x + y - z
}

func sum[N int | float64](values []N) (total N) {
	for _, v := range values {
		total += v
	}
	return total
}
