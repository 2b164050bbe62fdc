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

// Runs returns the runs that have a step, and the trials, of the wanted traces. The runs of an export that fits
// in memory are in its order. Otherwise they are in order of time, and their steps load from a shelf, quickly
// as long as no more than inUse runs are worked on at once.
func (r Reader) Runs(feed func(tracefile.Sink) error, wanted func(traceID string) bool, inUse int) (runs []genai.Run, trials []record.Trial, err error) {
	var mu sync.Mutex
	var disk *shelf
	err = r.Read(feed, func(part Part) (err error) {
		mu.Lock()
		defer mu.Unlock()
		if disk == nil && !part.Only {
			// Go would let the heap grow to twice the runs and their results, which last to the end.
			debug.SetGCPercent(25)
			if disk, err = r.newShelf(inUse); err != nil {
				return err
			}
		}
		ended := part.Flush()
		for i, closed := range ended {
			var run genai.Run
			if ended[i] = nil; !wanted(closed.ID.String()) {
				continue
			} else if part.Only {
				run = part.Run(closed)
			} else if run, err = disk.put(closed); err != nil {
				return err
			}
			if len(run.Steps) > 0 {
				runs = append(runs, run)
			}
		}
		for _, trial := range part.FlushTrials() {
			if wanted(trial.TraceID) {
				trial.Grades = nil // they take most of its memory, and no later record will change its outcome
				trials = append(trials, trial)
			}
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
