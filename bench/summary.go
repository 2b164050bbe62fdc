package main

import (
	"fmt"
	"strings"
)

// goal is a row of the table that ends a run.
type goal int

const (
	flipCost goal = iota
	localHunt
	analyzeTime
	peakMemory
	agentCPU
	analyzeMemory
	pageTime
	metricsTime
)

var goalTitles = []string{
	flipCost:      "Cost of finding as many true flips as ALTK-Evolve, without n, first pass",
	localHunt:     "Hunting on real llama.cpp, against five fixed samples",
	analyzeTime:   "analyze on 200 runs, a model without n at 500 ms, against ALTK-Evolve",
	peakMemory:    "Peak memory at 5%, against pass-through",
	agentCPU:      "CPU on agent spans at 5%, against pass-through",
	analyzeMemory: "analyze on a 1 GB export",
	pageTime:      "The page with 1,000 agents and 2,000 tools",
	metricsTime:   "/metrics with 125,000 trials",
}

// summary holds the lines of each row.
type summary map[goal][]string

// add puts a figure in a row, which may hold several. The unit follows the value, as in "MiB" or "of the flips".
func (s summary) add(row goal, value float64, unit string, want target) {
	s[row] = append(s[row], fmt.Sprintf("%.3g %s: %s", value, unit, want(value)))
}

// skip says why a row has no figure.
func (s summary) skip(row goal, why string) {
	fmt.Printf("  Skipped: %s.\n", why)
	s[row] = append(s[row], "SKIPPED: "+why)
}

func (s summary) print() {
	fmt.Println("\nsummary")
	for row, title := range goalTitles {
		lines := s[goal(row)]
		if len(lines) == 0 {
			lines = []string{"not run"}
		}
		fmt.Printf("  %-74s %s\n", title, strings.Join(lines, "\n"+strings.Repeat(" ", 77)))
	}
}
