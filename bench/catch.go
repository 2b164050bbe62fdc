package main

import "slices"

// fullSamples is what a step gets without hunting, from flippoint and from ALTK-Evolve.
const fullSamples = 5

// catch is the true flip points that a procedure found, of how many, and the tokens that it spent.
type catch struct {
	found, trueFlips float64
	input, output    float64
	// cachedInput is the input as a prompt cache bills it. Only a procedure that was run has it.
	cachedInput float64
}

func (c catch) share() float64      { return c.found / c.trueFlips }
func (c catch) cost() float64       { return c.input + c.output*outputPrice }
func (c catch) cachedCost() float64 { return c.cachedInput + c.output*outputPrice }

// add counts a step as if only its first samples had been drawn.
func (c *catch) add(step *playedStep, samples int, flagged bool) {
	for _, answer := range step.drawn[:samples] {
		c.input += float64(step.served.Usage().Input) / float64(len(step.drawn))
		c.output += answer.tokens()
	}
	if step.trueFlip() {
		c.trueFlips++
		if flagged {
			c.found++
		}
	}
}

// caught is what analyze found and spent.
func caught(runs [][]*playedStep) (c catch) {
	for _, run := range runs {
		c.cachedInput += run[0].cache.cost
		for _, step := range run {
			c.add(step, len(step.drawn), step.flagged)
		}
	}
	return c
}

// simpleRule looks at each step's first samples, and pays for onDissent of them if one dissents.
// The runs were played with fullSamples.
func simpleRule(runs [][]*playedStep, first, onDissent int) (c catch) {
	for _, step := range slices.Concat(runs...) {
		if step.flagged && slices.ContainsFunc(step.drawn[:first], step.dissents) {
			c.add(step, onDissent, true)
		} else {
			c.add(step, first, false)
		}
	}
	return c
}
