package engine

import (
	"cmp"
	"slices"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

func stepRecord(step *genai.Step) record.Step {
	return record.Step{
		SpanID:       step.SpanID.String(),
		ResponseID:   step.ResponseID,
		Source:       step.Source,
		Start:        step.Start.UTC(),
		GuidelineIDs: step.GuidelineIDs,
	}
}

func skipped(step *genai.Step, why genai.Reason) record.Step {
	result := stepRecord(step)
	result.Fidelity, result.SkipReason = genai.Skipped, why
	return result
}

// GroupRecords describes the groups of production's answer and its samples, largest first.
// With a request, each also gets what compare needs to match it with another analysis.
func GroupRecords(groups []decision.Group, withValues bool, keyedBy *genai.Request) []record.Group {
	records := make([]record.Group, len(groups))
	keys := decision.Keys(keyedBy, groups)
	for i, group := range groups {
		records[i] = record.Group{
			Count:     len(group.Members),
			Action:    group.Describe(withValues),
			Tools:     group.Tools,
			Class:     group.Class,
			Paths:     group.Paths,
			ReadOnly:  group.ReadOnly,
			Unjudged:  group.Unjudged,
			Key:       keys[i],
			OnlyReads: keyedBy != nil && group.OnlyReads(),
		}
	}
	records[0].Recorded = true
	records[0].Count--
	slices.SortStableFunc(records, func(a, b record.Group) int { return b.Count - a.Count })
	return records
}

func (e *Engine) scored(s *sampling) record.Step {
	result := stepRecord(&s.Step)
	var keyedBy *genai.Request
	if e.config.Records.Keys {
		keyedBy = &s.Exchange.Request
	}
	result.Groups = GroupRecords(s.groups, e.withValues(), keyedBy)
	sizes := make([]int, len(s.groups))
	for i, group := range s.groups {
		sizes[i] = len(group.Members)
	}
	scores := stats.OfGroups(sizes)
	result.Kind, result.Tool, result.Fidelity = s.groups[0].Kind, firstTool(s.groups[0]), s.Exchange.Fidelity
	result.FlipProbability, result.Instability = &scores.FlipProbability, &scores.Instability
	result.Drifted = scores.Drifted && !s.groups[1].Unjudged
	result.FlipPoint = scores.FlipProbability >= e.config.Threshold
	if cause := e.cause(s.groups[1:]); cause != nil {
		result.Class, result.Tool = cause.Class, cmp.Or(cause.Changed, result.Tool)
		result.ReadOnly = result.FlipPoint && cause.ReadOnly
	}
	result.Temperature, result.TemperatureRaised = s.replay.Temperature()
	return result
}

// The weights of a dissent. An alert leaves out the flip points that need one of the lighter two.
const (
	ofMeaning = iota
	ofReading
	ofWriting
)

func weightOf(dissent decision.Group) int {
	switch {
	case dissent.Class == genai.ClassMeaning:
		return ofMeaning
	case dissent.ReadOnly:
		return ofReading
	}
	return ofWriting
}

// cause is the dissent that names a step. Dissents are added up, weightiest and largest first, until
// they make a flip point, and the cause is the largest of the last weight that this took.
func (e *Engine) cause(dissents []decision.Group) (cause *decision.Group) {
	sorted := slices.SortedStableFunc(slices.Values(dissents), func(a, b decision.Group) int {
		return cmp.Or(weightOf(b)-weightOf(a), len(b.Members)-len(a.Members))
	})
	samples := 0
	for _, dissent := range sorted {
		if cause == nil || weightOf(dissent) != weightOf(*cause) {
			cause = &dissent
		}
		if samples += len(dissent.Members); float64(samples)/float64(e.config.Samples) >= e.config.Threshold {
			break
		}
	}
	return cause
}

func (e *Engine) scorecard(run *genai.Run, steps []record.Step) record.Scorecard {
	card := record.Scorecard{
		TraceID:        run.TraceID.String(),
		ConversationID: run.ConversationID,
		K:              e.config.Samples,
		Verdict:        record.Partial,
		Late:           run.Late,
		Steps:          steps,
	}
	if len(steps) == 0 {
		return card
	}
	card.ID = record.ID("scorecard", card.TraceID, steps[0].SpanID)
	card.Source, card.Start = steps[0].Source, steps[0].Start
	card.Summarize()
	return card
}
