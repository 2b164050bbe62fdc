// Package stats is the arithmetic behind every figure. It does no I/O.
package stats

import "math"

// Step is how much the answers to one step disagree.
type Step struct {
	// FlipProbability is the share of samples that differ from production.
	FlipProbability float64
	// Instability is the share of differing pairs among the samples and production.
	Instability float64
	// Drifted marks samples that all agree, but not with production.
	Drifted bool
}

// OfGroups scores a step from the sizes of its groups of equal decisions. The
// first group is production's, and its size includes production's answer.
func OfGroups(sizes []int) Step {
	answers, equalPairs := 0, 0
	for _, size := range sizes {
		answers += size
		equalPairs += pairs(size)
	}
	return Step{
		FlipProbability: float64(answers-sizes[0]) / float64(answers-1),
		Instability:     float64(pairs(answers)-equalPairs) / float64(pairs(answers)),
		Drifted:         len(sizes) == 2 && sizes[0] == 1,
	}
}

func pairs(n int) int { return n * (n - 1) / 2 }

// Share is the share of n independent samples that took an action.
func Share(took, n int) Estimate {
	if n == 0 {
		return Estimate{High: 1}
	}
	return sample{share: share(took, n), worth: float64(n), units: 1}.estimate()
}

// LeadByChance is the one-sided p-value of Fisher's exact test: how often a of n
// would lead b of m by as much, were both drawn at one rate.
func LeadByChance(a, n, b, m int) (p float64) {
	for k := a; k <= min(n, a+b); k++ {
		p += chanceOfSplit(k, n, a+b, m)
	}
	return p
}

// chanceOfSplit is the chance that exactly c of the marked samples fall among n, and the rest among the others.
func chanceOfSplit(c, n, marked, others int) float64 {
	return math.Exp(logChoose(n, c) + logChoose(others, marked-c) - logChoose(n+others, marked))
}
