// Command bench measures flippoint beside what it is meant to beat, in one run.
// docs/performance.md gives the method. Run it through `make bench`.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/testkit/airline"
)

const (
	collectorBinary = "bin/otelcol-flippoint"
	cliBinary       = "bin/flippoint"
	mib             = 1 << 20
)

// Prices are multiples of the input price, as OpenAI and Anthropic document them.
const (
	outputPrice     = 5
	cacheReadPrice  = 0.1
	cacheWritePrice = 1.25
)

type bench struct {
	dataDir string
	scratch string
	airline *airline.Data
	// rounds is how often each timed measure is repeated.
	rounds int
	tuning bool
}

type section struct {
	name string
	run  func(*bench) error
}

var sections = []section{
	{"yield", (*bench).yield},
	{"cache", (*bench).cache},
	{"memory", (*bench).memory},
	{"cpu", (*bench).cpu},
	{"allocations", (*bench).allocations},
	{"analyze", (*bench).analyze},
	{"check", (*bench).check},
	{"commands", (*bench).commands},
	{"scaling", (*bench).scaling},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{}
	flag.StringVar(&b.dataDir, "data", "", "folder with agentdojo-repeats and tau-bench-airline")
	flag.IntVar(&b.rounds, "rounds", 9, "repeats of each CPU measure")
	flag.BoolVar(&b.tuning, "tuning", false, "measure yield on the steps kept for tuning")
	only := flag.String("only", "", "comma-separated sections to run")
	flag.Parse()
	if b.airline, err = airline.Load(b.dataDir); err != nil {
		return err
	}
	if b.airline.Synthetic {
		fmt.Println("No data folder was given: the runs are a synthetic stand-in for tau-bench.")
	}
	if b.scratch, err = os.MkdirTemp("", "flippoint-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	for _, s := range sections {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), s.name) {
			continue
		}
		fmt.Printf("\n%s\n", s.name)
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// report prints one figure with its target, and the measurements behind it.
func report(measure string, value float64, want target, detail string, args ...any) {
	fmt.Printf("  %-72s %8.3g  %-22s %s\n", measure, value, want(value), fmt.Sprintf(detail, args...))
}

type target func(value float64) string

func noTarget(float64) string { return "" }

func atMost(limit float64) target {
	return func(value float64) string { return verdict(value <= limit, "<=", limit) }
}

func atLeast(limit float64) target {
	return func(value float64) string { return verdict(value >= limit, ">=", limit) }
}

func verdict(met bool, relation string, limit float64) string {
	word := "MISSED"
	if met {
		word = "met"
	}
	return fmt.Sprintf("%s (%s %.3g)", word, relation, limit)
}
