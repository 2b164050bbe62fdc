package store

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// The page reads two things that are derived from each scorecard as it is stored. A cell is
// the sums of the steps under one Key in one bucket of time, and gives the rates. A mark says that
// a run has steps under a Key, and gives the lists of runs.

// Grains are the bucket lengths at which cells are kept, finest first. Buckets are
// aligned to the Unix epoch.
var Grains = []time.Duration{5 * time.Minute, time.Hour, 24 * time.Hour}

// Facet is a way to split the steps of a run. Its text is stored.
type Facet string

// The facets.
const (
	// All has one cell, and one mark, for each origin in a run.
	All Facet = "all"
	// ByAction splits scored steps by their action. Only a flip point leaves a mark.
	ByAction Facet = "action"
	// BySkip splits skipped steps by reason.
	BySkip Facet = "skip"
	// ByGuideline repeats the cell of All for each guideline id that the run carried. It leaves no mark.
	ByGuideline Facet = "guideline"
	// ByDecision splits flip points by DecisionValue, and Hunted those of hunted runs. Both leave a mark of ByDecision.
	ByDecision Facet = "decision"
	Hunted     Facet = "hunted"
	// ByVerdict has no cell. It marks each origin with a scored step in a run as flip or stable.
	ByVerdict Facet = "verdict"
)

// Origin is who made a step, and how many samples scored it.
type Origin struct {
	Service, Agent, Version, Model string
	K                              int
}

// OriginOf returns the origin of a step of card.
func OriginOf(card *record.Scorecard, step *record.Step) Origin {
	return Origin{step.Service, step.Agent, step.ServiceVersion, step.Model, card.K}
}

// Key names a cell within its bucket. As a mark, it says that a run has such steps.
type Key struct {
	Origin
	Facet Facet
	Value string
}

// Sums are plain sums over steps. Copies share Clusters, so add only to sums that began as zero.
type Sums struct {
	Steps, Flips int64
	Clusters     stats.Clusters
	// Reworded counts the flip points where only prose or read-only calls changed, and
	// Drifted those whose samples all agreed against production.
	Reworded, Drifted int64
	Skipped           int64
}

// Cell is the sums under a key. Time is the start of its bucket, in UTC.
type Cell struct {
	Time time.Time
	Key
	Sums
}

// Add adds other to s.
func (s *Sums) Add(other Sums) { s.add(other, 1) }

// Without returns the sums of the runs of s that are not in part.
func (s Sums) Without(part Sums) Sums {
	s.Clusters = maps.Clone(s.Clusters)
	s.add(part, -1)
	return s
}

// Estimate is the flip-point rate with its interval.
func (s Sums) Estimate() stats.Estimate { return s.Clusters.Rate().Estimate() }

func (s *Sums) add(o Sums, sign int64) {
	s.Steps += sign * o.Steps
	s.Flips += sign * o.Flips
	s.Reworded += sign * o.Reworded
	s.Drifted += sign * o.Drifted
	s.Skipped += sign * o.Skipped
	s.Clusters.Merge(o.Clusters, sign)
}

// GroupBy adds up the cells that share a name. A group of one cell shares its Clusters.
func GroupBy[Name comparable](cells []Cell, name func(*Cell) Name) map[Name]Sums {
	groups, copied := make(map[Name]Sums, len(cells)), map[Name]bool{}
	for i := range cells {
		key := name(&cells[i])
		sums, begun := groups[key]
		if !begun {
			groups[key] = cells[i].Sums
			continue
		}
		if !copied[key] {
			sums.Clusters, copied[key] = maps.Clone(sums.Clusters), true
		}
		sums.Add(cells[i].Sums)
		groups[key] = sums
	}
	return groups
}

// Sum adds up cells.
func Sum(cells []Cell) (total Sums) {
	for i := range cells {
		total.Add(cells[i].Sums)
	}
	return total
}

// DecisionValue is the stored form of a decision.
func DecisionValue(d record.Decision) string {
	text, _ := json.Marshal([]string{record.ValidText(d.Took), record.ValidText(d.Rival), record.ValidText(d.Class), record.ValidText(d.Paths)})
	return string(text)
}

// Decision is that of a key under ByDecision or Hunted.
func (k Key) Decision() record.Decision {
	parts := make([]string, 0, 4)
	for _, part := range gjson.Parse(k.Value).ForEach {
		parts = append(parts, part.Str)
	}
	parts = parts[:4] // DecisionValue wrote as many
	return record.Decision{Took: parts[0], Rival: parts[1], Class: parts[2], Paths: parts[3]}
}

// Cells is what a scorecard adds, at every grain, to the bucket that holds its Start.
// A hunted run is no fair sample, and adds nothing to a rate.
func Cells(card *record.Scorecard) map[Key]Sums {
	cells, guided, slot := map[Key]Sums{}, map[Key]bool{}, card.Slot()
	count := func(key Key, step *record.Step) {
		sums := cells[key]
		sums.count(slot, step)
		cells[key] = sums
	}
	for i := range card.Steps {
		step := &card.Steps[i]
		origin := OriginOf(card, step)
		if step.FlipPoint {
			key := Key{origin, ByDecision, DecisionValue(step.Decision())}
			if card.Hunted {
				key.Facet = Hunted
			}
			count(key, step)
		}
		if step = inFairSample(card, step); step == nil {
			continue
		}
		count(Key{origin, All, ""}, step)
		count(splitOf(origin, step), step)
		for _, id := range step.GuidelineIDs {
			guided[Key{origin, ByGuideline, id}] = true
		}
	}
	for key := range guided {
		cells[key] = cells[Key{key.Origin, All, ""}]
	}
	return cells
}

// inFairSample is the step as the metrics count it, or nil if they do not.
func inFairSample(card *record.Scorecard, step *record.Step) *record.Step {
	switch {
	case !card.Hunted:
		return step
	case step.LostTo != "":
		return &record.Step{SkipReason: step.LostTo}
	}
	return nil
}

func splitOf(origin Origin, step *record.Step) Key {
	if step.Scored() {
		return Key{origin, ByAction, step.Action()}
	}
	return Key{origin, BySkip, string(step.SkipReason)}
}

func (s *Sums) count(slot int, step *record.Step) {
	if !step.Scored() {
		s.Skipped++
		return
	}
	s.Steps++
	if !step.FlipPoint {
		s.Clusters.Add(slot, 1, 0)
		return
	}
	s.Flips++
	s.Clusters.Add(slot, 1, 1)
	if !step.Alerts() {
		s.Reworded++
	}
	if step.Drifted {
		s.Drifted++
	}
}

// Marks are the distinct keys under which Runs finds a scorecard, a hunted one too.
func Marks(card *record.Scorecard) []Key {
	var marks []Key
	seen, flipped := map[Key]bool{}, map[Origin]bool{}
	mark := func(key Key) {
		if !seen[key] {
			seen[key], marks = true, append(marks, key)
		}
	}
	for i := range card.Steps {
		step := &card.Steps[i]
		origin := OriginOf(card, step)
		mark(Key{origin, All, ""})
		if step.FlipPoint {
			flipped[origin] = true
			mark(splitOf(origin, step))
			mark(Key{origin, ByDecision, DecisionValue(step.Decision())})
		}
		if fair := inFairSample(card, step); fair != nil && !fair.Scored() {
			mark(splitOf(origin, fair))
		}
	}
	for i := range card.Steps {
		if step := &card.Steps[i]; step.Scored() && card.SpeaksForItsRun() {
			key := Key{OriginOf(card, step), ByVerdict, string(record.Stable)}
			if flipped[key.Origin] {
				key.Value = string(record.Flip)
			}
			mark(key)
		}
	}
	return slices.Clip(marks)
}
