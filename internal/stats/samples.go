package stats

import "math"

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
