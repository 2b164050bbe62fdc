// Command bench measures flippoint beside what it is meant to beat, in one run.
// docs/measurements.md gives the method. Run it through `make bench`.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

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
	rounds  int
	tuning  bool
	summary summary
	// llama is the URL of a llama.cpp server with granite-3.3-2b-instruct, up to /v1.
	llama     string
	liveEvery int
	// picker is the path of flippoint 0.1.0, whose hunt picked its steps.
	picker   string
	panels   []panel
	plotPath string
}

type section struct {
	name string
	run  func(*bench)
}

// summarySections fill the summary, and run by default.
var summarySections = []section{
	{"yield", (*bench).yield},
	{"recorded-llama", (*bench).recordedLlama},
	{"llama", (*bench).liveLlama},
	{"memory", (*bench).memory},
	{"cpu", (*bench).cpu},
	{"analyze", (*bench).analyze},
	{"check", (*bench).check},
	{"store", (*bench).store},
}

var allSections = slices.Concat(summarySections, []section{
	{"cache", (*bench).cache},
	{"http-cpu", (*bench).httpCPU},
	{"allocations", (*bench).allocations},
	{"commands", (*bench).commands},
	{"scaling", (*bench).scaling},
})

func sectionsNamed(names string) (chosen []section) {
	switch names {
	case "":
		return summarySections
	case "all":
		return allSections
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(allSections, func(s section) bool { return s.name == name })
		if i < 0 {
			failOn(fmt.Errorf("no section is called %q; bench/main.go lists them", name))
		}
		chosen = append(chosen, allSections[i])
	}
	return chosen
}

func main() {
	b := &bench{summary: summary{}}
	flag.StringVar(&b.dataDir, "data", "", "folder with agentdojo-repeats and tau-bench-airline")
	flag.IntVar(&b.rounds, "rounds", 5, "repeats of each measure of CPU or memory")
	flag.BoolVar(&b.tuning, "tuning", false, "measure yield on the steps kept for tuning")
	flag.StringVar(&b.picker, "picker", "", "the flippoint binary of 0.1.0, to plot its hunt too")
	flag.StringVar(&b.plotPath, "plot", "build/hunting.svg", "where to write the plot of flips against cost")
	flag.StringVar(&b.llama, "llama", "", "the URL of llama.cpp with granite-3.3-2b-instruct, up to /v1")
	flag.IntVar(&b.liveEvery, "live-every", 3, "hunt live in one run of this many")
	recordTo := flag.String("record", "", "only record to this file the answers for the agent whose command follows the flags")
	only := flag.String("only", "", "comma-separated sections to run, or all; by default, those of the summary")
	flag.Parse()
	defer exitOnFailure()
	if *recordTo != "" {
		b.record(*recordTo, flag.Args())
		return
	}
	if b.airline = must(airline.Load(b.dataDir)); b.airline.Synthetic {
		fmt.Println("No data folder was given: the runs are a synthetic stand-in for tau-bench.")
	}
	b.scratch = must(os.MkdirTemp("", "flippoint-bench"))
	defer os.RemoveAll(b.scratch)
	for _, s := range sectionsNamed(*only) {
		fmt.Printf("\n%s\n", s.name)
		began := time.Now()
		s.run(b)
		fmt.Printf("  (%s)\n", time.Since(began).Round(time.Second))
	}
	b.writePlot()
	b.summary.print()
}

// failure is any error, since none leaves a figure worth having. It travels as a
// panic, so that deferred calls still stop the collectors and remove the files.
type failure struct{ error }

func failOn(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	failOn(err)
	return value
}

func exitOnFailure() {
	switch cause := recover().(type) {
	case nil:
	case failure:
		fmt.Fprintln(os.Stderr, "bench:", cause)
		os.Exit(1)
	default:
		panic(cause)
	}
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
