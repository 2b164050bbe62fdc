package stats

import (
	"math"
	"math/rand/v2"
)

// Change is a candidate's figure against its baseline's.
type Change struct {
	Baseline, Candidate float64
	// Low and High are a 95% interval of the candidate less the baseline.
	Low, High float64
	// Rose and Fell say that the interval is all above 0, or all below. Each is
	// true by chance alone about one time in forty.
	Rose, Fell bool
}

const (
	oneSided = 0.025
	// fewRuns is the most runs that have too few ways to be swapped: five cannot reach oneSided at all.
	fewRuns = 9
)

// changeOf draws the verdict from the interval, so that the two never disagree.
// Where the data cannot show a change, the interval is widened to hold 0.
func changeOf(baseline, candidate, low, high float64, canTell bool) Change {
	if !canTell {
		low, high = min(low, 0), max(high, 0)
	}
	return Change{Baseline: baseline, Candidate: candidate, Low: max(low, -1), High: min(high, 1), Rose: low > 0, Fell: high < 0}
}

// RunPair is the steps of one run that two analyses both scored, and a sum over them from each.
type RunPair struct {
	Steps               int
	Baseline, Candidate float64
}

// Add counts one step.
func (p *RunPair) Add(baseline, candidate float64) {
	p.Steps, p.Baseline, p.Candidate = p.Steps+1, p.Baseline+baseline, p.Candidate+candidate
}

// SameRuns compares a mean over steps. By chance alone, each run was as likely to
// have its two results the other way round, however its steps depend on each other.
// Between few runs, a change also counts if it would between unrelated ones.
func SameRuns(runs []RunPair) Change {
	var test shuffle
	var before, after Rate
	for _, run := range runs {
		d := run.Candidate - run.Baseline
		test.add(run.Baseline, run.Candidate, float64(run.Steps), []outcome{{d, 0.5}, {-d, 0.5}})
		before.Add(int64(run.Steps), int64(math.Round(run.Baseline)))
		after.Add(int64(run.Steps), int64(math.Round(run.Candidate)))
	}
	paired := test.change(test.weight)
	if paired.Rose || paired.Fell || len(runs) > fewRuns {
		return paired
	}
	a, b := before.sample(), after.sample()
	a.share, b.share = paired.Baseline, paired.Candidate
	if apart := unpaired(a, b); apart.Rose || apart.Fell {
		return apart
	}
	return paired
}

// OtherRuns compares the flip-point rates of different runs.
func OtherRuns(baseline, candidate Rate) Change {
	return unpaired(baseline.sample(), candidate.sample())
}

// SameTasks compares Pass^k, which for k = 1 is Mean@k, on tasks that are in the same
// order in both lists and have at least k trials. By chance alone, a task's successes
// were as likely to fall on any of its trials, in either list.
func SameTasks(baseline, candidate []Task, k int) Change {
	var test shuffle
	observations := 0
	for i, a := range baseline {
		b := candidate[i]
		successes := a.Successes + b.Successes
		var splits []outcome
		for c := max(0, successes-a.Trials); c <= min(successes, b.Trials); c++ {
			chance := chanceOfSplit(c, b.Trials, successes, a.Trials)
			// With thousands of trials, most splits never happen and would only slow each deal.
			if chance > 1e-9 {
				splits = append(splits, outcome{allPass(c, b.Trials, k) - allPass(successes-c, a.Trials, k), chance})
			}
		}
		test.add(allPass(a.Successes, a.Trials, k), allPass(b.Successes, b.Trials, k), 1, splits)
		observations += min(a.Trials, b.Trials) / k
	}
	return test.change(float64(observations))
}

// OtherTasks compares Pass^k on different tasks, which all have at least k trials.
func OtherTasks(baseline, candidate []Task, k int) Change {
	value := func(c, n int) float64 { return allPass(c, n, k) }
	return unpaired(overTasks(baseline, k, value), overTasks(candidate, k, value))
}

// unpaired is Newcombe's interval for a difference, made of the two shares' own intervals.
func unpaired(baseline, candidate sample) Change {
	a, b := baseline.estimate(), candidate.estimate()
	d := b.Value - a.Value
	// One run says nothing of how runs differ, and two a side fall wholly apart by chance one time in 16.
	enough := min(baseline.units, candidate.units) > 1 && max(baseline.units, candidate.units) > 2
	return changeOf(a.Value, b.Value, d-math.Hypot(b.Value-b.Low, a.High-a.Value), d+math.Hypot(b.High-b.Value, a.Value-a.Low), enough)
}

// outcome is one way in which chance could have dealt a run or a task.
type outcome struct {
	difference, chance float64
}

// shuffle is a permutation test over independent units.
type shuffle struct {
	baseline, candidate, weight, variance float64
	// units holds those whose difference can vary.
	units [][]outcome
}

func (s *shuffle) add(baseline, candidate, weight float64, outcomes []outcome) {
	s.baseline, s.candidate, s.weight = s.baseline+baseline, s.candidate+candidate, s.weight+weight
	variance := 0.0
	for _, o := range outcomes {
		variance += o.chance * o.difference * o.difference
	}
	if variance > 0 {
		s.variance += variance
		s.units = append(s.units, outcomes)
	}
}

func (s *shuffle) change(observations float64) Change {
	if s.weight == 0 {
		return Change{Low: -1, High: 1}
	}
	baseline, candidate := s.baseline/s.weight, s.candidate/s.weight
	d := candidate - baseline
	// With no difference seen, there is still room for one that so many observations would miss.
	half := math.Hypot(z95*math.Sqrt(s.variance)/s.weight, 1-math.Pow(2*oneSided, 1/observations))
	z := s.surprise()
	if z > z95 && half >= math.Abs(d) {
		// The test is exact where the normal curve is not, so it sets the width.
		half = math.Abs(d) * z95 / z
	}
	return changeOf(baseline, candidate, d-half, d+half, z > z95)
}

// surprise is the normal quantile of the test's one-sided p-value, or 0 once that is sure to be within chance.
func (s *shuffle) surprise() float64 {
	const deals, manyUnits, rounding = 10_000, 500, 1e-9
	seen := s.candidate - s.baseline
	z := math.Abs(seen) / math.Sqrt(s.variance)
	switch {
	case !(z > 1):
		return 0
	case len(s.units) > manyUnits:
		return z
	}
	// The seed is fixed, so that the same two files always get the same verdict.
	random := rand.New(rand.NewPCG(1, 2))
	asFar := 0
	for range deals {
		sum := 0.0
		for _, outcomes := range s.units {
			sum += deal(outcomes, random.Float64())
		}
		if math.Copysign(1, seen)*sum >= math.Abs(seen)-rounding {
			if asFar++; asFar >= oneSided*deals {
				return 0
			}
		}
	}
	return math.Sqrt2 * math.Erfcinv(2*share(asFar+1, deals+1))
}

func deal(outcomes []outcome, u float64) float64 {
	for _, o := range outcomes {
		if u -= o.chance; u < 0 {
			return o.difference
		}
	}
	return outcomes[len(outcomes)-1].difference
}

func logChoose(n, k int) float64 { return logFactorial(n) - logFactorial(k) - logFactorial(n-k) }

func logFactorial(n int) float64 {
	v, _ := math.Lgamma(float64(n + 1))
	return v
}
