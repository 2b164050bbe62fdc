package main

import (
	"fmt"
	"slices"
)

// passes is how many first passes a figure is the mean of.
const passes = 20

// yield measures flips found against cost on hosted models' answers, through an API without n.
func (b *bench) yield() {
	if b.dataDir == "" {
		b.summary.skip(flipCost, "it needs DATA, for agentdojo-repeats")
		return
	}
	runs := loadDojo(b.dataDir, b.tuning)
	all := b.play(runs, player{cliBinary, []string{"--api", "anthropic"}})
	altk := altkCatch(all)
	p := newPanel("AgentDojo, without n", "Cost, against ALTK-Evolve's", runs, all, func(c catch) float64 { return c.cost() / altk.cost() })
	p.mark("ALTK-Evolve 1.7.1", altk)
	hunt := b.hunts(&p, runs, "--api", "anthropic")
	b.panels = append(b.panels, p)

	b.summary.add(flipCost, hunt.found/altk.found, "times its flips", atLeast(1))
	b.summary.add(flipCost, hunt.cost()/altk.cost(), "of its cost", atMost(0.5))
	// ALTK-Evolve does not ask for Anthropic's cache, so it gets none.
	b.summary.add(flipCost, hunt.cachedCost()/altk.cost(), "with the cache", atMost(0.2))
	report("the hunt's cost against five samples, with the cache for both", hunt.cachedCost()/caught(all).cachedCost(), noTarget,
		"the mean prompt has %.0f tokens", altk.input/fullSamples/float64(len(slices.Concat(all...))))
	withN := caught(b.play(runs, player{cliBinary, []string{"--hunt"}}))
	altk.input /= fullSamples
	report("the hunt's cost against ALTK-Evolve's, with n for both", withN.cost()/altk.cost(), noTarget, "")
}

// hunts marks what --hunt catches, and what that of 0.1.0 does if it was given.
func (b *bench) hunts(p *panel, runs [][]*knownStep, flags ...string) catch {
	flags = append(flags, "--hunt")
	if b.picker != "" {
		picker := caught(b.play(runs, player{b.picker, flags}))
		p.mark("the picker of 0.1.0", picker)
		// A simple rule finds as few flips as the picker when it is run on a random part of the steps.
		against := func(simple point) float64 { return picker.share() / p.cost(picker) / (simple.Share / simple.Cost) }
		report("the picker's flips for the cost, against one sample and then the rest", against(p.ThenTheRest[0]), atLeast(1.25),
			"at equal recall; %.2f against one sample alone", against(p.Plain[0]))
	}
	hunt := caught(b.play(runs, player{cliBinary, flags}))
	p.mark("--hunt", hunt)
	return hunt
}

// panel is the procedures that were tried on one set of steps.
type panel struct {
	Title, CostTitle string
	cost             func(catch) float64
	// Plain draws 1 to 5 samples of every step. ThenTheRest makes them five after a dissent.
	Plain, ThenTheRest, Marks []point
}

// point is a cost, and the share of the true flip points that it buys.
type point struct {
	Name        string
	Cost, Share float64
}

// newPanel starts with the simple rules, which it works out from five samples of every step.
func newPanel(title, costTitle string, runs [][]*knownStep, all [][]*playedStep, cost func(catch) float64) panel {
	steps := slices.Concat(runs...)
	title = fmt.Sprintf("%s: %d flip points in %d steps", title, countOf(steps, (*knownStep).trueFlip), len(steps))
	fmt.Printf("  %s\n", title)
	p := panel{Title: title, CostTitle: costTitle, cost: cost}
	for first := 1; first <= fullSamples; first++ {
		plain, then := p.point(simpleRule(all, first, first)), p.point(simpleRule(all, first, fullSamples))
		p.Plain, p.ThenTheRest = append(p.Plain, plain), append(p.ThenTheRest, then)
		report(fmt.Sprintf("share found by %d of five samples", first), plain.Share, noTarget, "at a cost of %.3f, or %.3f with the rest after a dissent", plain.Cost, then.Cost)
	}
	return p
}

func (p *panel) point(c catch) point { return point{Cost: p.cost(c), Share: c.share()} }

func (p *panel) mark(name string, c catch) {
	at := p.point(c)
	at.Name = name
	p.Marks = append(p.Marks, at)
	report("share found by "+name, at.Share, noTarget, "at a cost of %.3f", at.Cost)
}
