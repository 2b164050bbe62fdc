package analyze

import (
	"slices"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/version"
)

// Report is the result of analyze, which compare reads back.
type Report struct {
	// Version is flippoint's. The keys of two versions' groups need not agree.
	Version     string               `json:"version"`
	Change      offline.WhatIf       `json:"change,omitzero"`
	Samples     int                  `json:"samples"`
	Threshold   float64              `json:"threshold"`
	Prose       string               `json:"prose"`
	Temperature string               `json:"temperature"`
	Hunted      bool                 `json:"hunted"`
	Steps       int                  `json:"steps"`
	Scored      int64                `json:"scored"`
	FlipPoints  int64                `json:"flip_points"`
	Skipped     map[genai.Reason]int `json:"skipped"`
	// Widened counts the scored steps that were sampled more widely than in production, and WidenedFlips their flip points.
	Widened      int `json:"temperature_raised"`
	WidenedFlips int `json:"temperature_raised_flip_points"`
	// Unjudged counts the scored steps whose prose the judge failed on.
	Unjudged int `json:"unjudged"`
	// Note says what widening means for the figures.
	Note string `json:"note,omitempty"`
	// FlipPointRate is nil after a hunt, and when nothing was scored.
	FlipPointRate *stats.Estimate `json:"flip_point_rate"`
	// RunFigures has no runs after a hunt.
	RunFigures record.RunFigures  `json:"run_figures"`
	Tokens     int64              `json:"tokens"`
	Money      float64            `json:"money,omitempty"`
	Runs       []record.Scorecard `json:"runs"`
	Guidelines []Guideline        `json:"guidelines"`

	// Records is what a collector would have sent to the store, for the page.
	Records record.Batch `json:"-"`
	// ListAll has Print list the runs without a flip point, however many they are.
	ListAll bool `json:"-"`
}

// Guideline is a guideline once, however often its flip recurred.
type Guideline struct {
	record.Guideline
	Status      record.Status `json:"status"`
	TraceID     string        `json:"trace_id"`
	Occurrences int           `json:"occurrences"`
}

// Report sums up the results of the job's runs.
func (j *Job) Report(results []engine.Result) *Report {
	a := &Report{
		Version: version.Version, Change: j.Change,
		Samples: j.config.Samples, Threshold: j.config.Threshold, Prose: j.config.Decision.Prose, Temperature: j.config.Temperature, Hunted: j.Hunt,
		Skipped: map[genai.Reason]int{}, Runs: make([]record.Scorecard, 0, len(results)), Guidelines: []Guideline{},
	}
	for _, result := range results {
		a.Runs = append(a.Runs, result.Scorecard)
		a.Records.Guidelines = append(a.Records.Guidelines, result.Guidelines...)
		a.Tokens += result.Spent.Tokens()
		a.Money += result.Spent.Money
		a.Steps += len(result.Scorecard.Steps)
		for _, step := range result.Scorecard.Steps {
			if step.ProseUnjudged() {
				a.Unjudged++
			}
			if !step.Scored() {
				a.Skipped[step.SkipReason]++
			} else if step.TemperatureRaised {
				a.Widened++
				if step.FlipPoint {
					a.WidenedFlips++
				}
			}
		}
	}
	for _, merged := range record.WeighRuns(a.Records.Guidelines, a.Runs, j.trials) {
		g := merged.Record()
		a.Guidelines = append(a.Guidelines, Guideline{g, g.Metadata.Status, g.Metadata.TraceID, merged.Seen})
	}
	a.Records.Scorecards, a.Records.Trials = a.Runs, j.trials
	a.RunFigures = record.FiguresOf(record.RunFacts(a.Runs, j.trials))
	rate := record.RateOf(a.Runs)
	a.Scored, a.FlipPoints = rate.Steps, rate.Flips
	if rate.Steps > 0 && !a.Hunted {
		a.FlipPointRate = new(rate.Estimate())
	}
	if a.Widened > 0 {
		a.Note = console.English.Sprintf(widenedNote, a.Widened, console.Count(a.Scored, "scored step"), console.Count(a.WidenedFlips, "flip point"))
	}
	return a
}

const widenedNote = `Sampling was widened on %d of %s, where it found %s.
Production used a low temperature there, or a narrow top_p or top_k, which hides near-ties.
Such a flip shows that the model is nearly tied, not how often production changes its answer.
To sample as production did, add --recorded-sampling, or set "temperature: recorded" in the config.`

func (a *Report) inConversations() bool {
	return slices.ContainsFunc(a.Runs, func(card record.Scorecard) bool { return card.ConversationID != "" })
}

// ClusterNoun names what is independent. It counts a run that is in no conversation as one of its own.
func (a *Report) ClusterNoun() string {
	if a.inConversations() {
		return "conversation"
	}
	return "run"
}

// Clusters says how many conversations or runs have a scored step.
func (a *Report) Clusters() string {
	clusters := map[string]bool{}
	for i := range a.Runs {
		if scored, _ := a.Runs[i].Tally(); scored > 0 {
			clusters[record.ClusterOf(&a.Runs[i])] = true
		}
	}
	return console.Count(len(clusters), a.ClusterNoun())
}
