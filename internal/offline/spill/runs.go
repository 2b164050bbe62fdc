package spill

import (
	"bytes"
	"cmp"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
	"github.com/flippoint/flippoint/internal/record"
)

// Go lets the heap grow to twice what is live, and the runs and their results last to the end.
// So it is told to collect sooner, and sooner still once there are many steps.
const (
	gcPercent       = 50
	manySteps       = 20_000
	gcPercentOfMany = 25
)

// Runs returns the runs that have a step and are wanted, and all trials. The runs of an export that fits
// in memory are in its order. Otherwise they are in order of time, and their steps load from a shelf, quickly
// as long as no more than inUse runs are worked on at once. wanted is called by one goroutine at a time.
func (r Reader) Runs(feed func(tracefile.Sink) error, wanted func(genai.Run) bool, inUse int) (runs []genai.Run, trials []record.Trial, err error) {
	var mu sync.Mutex
	var disk *shelf
	steps := 0
	debug.SetGCPercent(gcPercent)
	err = r.Read(feed, func(part Part) (err error) {
		mu.Lock()
		defer mu.Unlock()
		if disk == nil && !part.Only {
			if disk, err = r.newShelf(inUse); err != nil {
				return err
			}
		}
		in, ended := part.Intake, part.Flush()
		if !part.Only {
			in = disk.in
		}
		for i, closed := range ended {
			run := in.Run(closed)
			if ended[i] = nil; len(run.Steps) == 0 || !wanted(run) {
				continue
			}
			if runs, steps = append(runs, run), steps+len(run.Steps); !part.Only {
				if err := disk.put(closed, run.Steps); err != nil {
					return err
				}
			}
		}
		if steps > manySteps {
			debug.SetGCPercent(gcPercentOfMany)
		}
		for _, trial := range part.FlushTrials() {
			trial.Grades = nil // they take most of its memory, and no later record will change its outcome
			trials = append(trials, trial)
		}
		return nil
	})
	if disk != nil {
		slices.SortFunc(runs, func(a, b genai.Run) int {
			return cmp.Or(a.Steps[0].Start.Compare(b.Steps[0].Start), bytes.Compare(a.TraceID[:], b.TraceID[:]))
		})
		slices.SortFunc(trials, func(a, b record.Trial) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.TraceID, b.TraceID)) })
	}
	addOutcomes(runs, trials)
	return runs, trials, err
}

// addOutcomes asks the trials, since an intake knows only the outcomes of its latest runs.
func addOutcomes(runs []genai.Run, trials []record.Trial) {
	outcomes := make(map[string]*bool, len(trials))
	for i := range trials {
		outcomes[trials[i].TraceID] = trials[i].Outcome()
	}
	for i := range runs {
		runs[i].Success = outcomes[runs[i].TraceID.String()]
	}
}
