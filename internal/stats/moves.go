package stats

import "math"

// Steady reports whether fewer than a fifth of k samples dissent from a decision that count of them take.
func Steady(count, k int) bool { return 5*(k-count) < k }

// abandoned reports whether at most a fifth of k samples take a decision.
func abandoned(count, k int) bool { return 5*count <= k }

// Disagreement is the chance that two of a step's samples differ. counts are by decision, and add up to at least 2.
func Disagreement(counts []int) float64 { return OfGroups(counts).Instability }

// Moves counts the steps at which a baseline held a decision steady, and a candidate abandons it.
// Given its prompt, each step's samples are independent of the others', so here steps need no clusters.
type Moves struct {
	// K is the number of samples a side.
	K     int
	Moved int
	// overturned counts the ties whose commoner side the candidate abandons.
	overturned int
	// byChance is the moves to expect if each step's samples had been dealt to the two sides at random.
	byChance float64
}

// Add counts one decision of a step, by how many samples take it on each side, and reports whether it moved.
func (m *Moves) Add(baseline, candidate int) (moved bool) {
	both := baseline + candidate
	for dealt := min(both, m.K); Steady(dealt, m.K) && abandoned(both-dealt, m.K); dealt-- {
		m.byChance += chanceOfSplit(dealt, m.K, both, m.K)
	}
	if 2*baseline <= m.K || !abandoned(candidate, m.K) {
		return false
	}
	if moved = Steady(baseline, m.K); moved {
		m.Moved++
	} else {
		m.overturned++
	}
	return moved
}

// BeyondChance rules out the two ways in which the baseline's own noise can pass for a move.
// The candidate may be no different. Or it may only settle ties, of which some looked steady by luck:
// a tie of 70 to 30 gives five equal samples one time in six.
func (m *Moves) BeyondChance() bool {
	const tie, unchangedLevel = 0.7, 0.01
	var looksSteady, leads, asMany float64
	for count := m.K/2 + 1; count <= m.K; count++ {
		if leads += binomial(count, m.K, tie); Steady(count, m.K) {
			looksSteady += binomial(count, m.K, tie)
		}
	}
	left := m.Moved + m.overturned
	for moved := m.Moved; moved <= left; moved++ {
		asMany += binomial(moved, left, looksSteady/leads)
	}
	return m.Moved > 0 && asMany <= oneSided && poissonTail(m.Moved, m.byChance) <= unchangedLevel
}

func binomial(count, n int, p float64) float64 {
	return math.Exp(logChoose(n, count) + float64(count)*math.Log(p) + float64(n-count)*math.Log1p(-p))
}

// poissonTail is the chance of at least count events, where mean, which is above 0, are expected.
func poissonTail(count int, mean float64) float64 {
	tail := 1.0
	for fewer := range count {
		tail -= math.Exp(float64(fewer)*math.Log(mean) - mean - logFactorial(fewer))
	}
	return tail
}

// ShareAmong compares one of several shares in different runs. Its interval is widened,
// so that chance alone shifts any of them about one time in a hundred.
func ShareAmong(baseline, candidate Rate, shares int) Change {
	const level = 0.01
	c := OtherRuns(baseline, candidate)
	d, wider := c.Candidate-c.Baseline, math.Sqrt2*math.Erfcinv(level/float64(shares))/z95
	return changeOf(c.Baseline, c.Candidate, d-wider*(d-c.Low), d+wider*(c.High-d), c.Rose || c.Fell)
}
