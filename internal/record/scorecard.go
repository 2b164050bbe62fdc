package record

import (
	"slices"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
)

// Verdict sums up a step or a run.
type Verdict string

// The verdicts. Only a run is Partial: it has unscored steps, and no flip among the rest.
const (
	Stable  Verdict = "stable"
	Flip    Verdict = "flip"
	Partial Verdict = "partial"
)

// Scorecard is the result for one run. Its Source is that of the first step.
type Scorecard struct {
	ID             string `json:"id"`
	TraceID        string `json:"trace_id"`
	ConversationID string `json:"conversation_id,omitempty"`
	genai.Source
	Start   time.Time `json:"start"`
	K       int       `json:"k"`
	Verdict Verdict   `json:"verdict"`
	// Instability is the mean over the scored steps, or nil when there are none.
	Instability *float64 `json:"instability"`
	// Hunted marks a run of which only the steps that looked unstable were scored. It is in no rate.
	Hunted bool `json:"hunted,omitempty"`
	// Subset marks a run of which the budget paid for only some steps, picked at random. They are in the rate
	// of steps, but its verdict says less than that of a whole run.
	Subset bool `json:"subset,omitempty"`
	// Late marks further steps of a run that already has a scorecard.
	Late bool `json:"late,omitempty"`
	// Part numbers, from 1, the Parts in which a long scorecard travels. They share its ID. A whole one has neither.
	Part  int `json:"part,omitempty"`
	Parts int `json:"parts,omitempty"`
	// Tokens is what the analysis spent.
	Tokens int64  `json:"tokens"`
	Steps  []Step `json:"steps"`
}

// Summarize sets Verdict and Instability from the steps.
func (c *Scorecard) Summarize() {
	scored, flipped, instability := 0, false, 0.0
	for i := range c.Steps {
		if step := &c.Steps[i]; step.Scored() && step.Instability != nil {
			scored++
			instability += *step.Instability
			flipped = flipped || step.FlipPoint
		}
	}
	c.Verdict, c.Instability = Partial, nil
	if scored > 0 {
		c.Instability = new(instability / float64(scored))
	}
	if flipped {
		c.Verdict = Flip
	} else if scored > 0 && scored == len(c.Steps) {
		c.Verdict = Stable
	}
}

// Step is the result for one model call. It has a SkipReason or scores, never both.
type Step struct {
	SpanID     string `json:"span_id"`
	ResponseID string `json:"response_id,omitempty"`
	genai.Source
	Start time.Time  `json:"start"`
	Kind  genai.Kind `json:"kind,omitempty"`
	// Tool is the tool that production called. Of several it is the one that the samples changed, or else the first by name.
	Tool         string   `json:"tool,omitempty"`
	GuidelineIDs []string `json:"guideline_ids,omitempty"`

	Fidelity        genai.Fidelity `json:"fidelity"`
	SkipReason      genai.Reason   `json:"skip_reason"`
	FlipProbability *float64       `json:"flip_probability"`
	Instability     *float64       `json:"instability"`
	FlipPoint       bool           `json:"flip_point"`

	// LostTo is why the fair sample had skipped a step that was then hunted.
	LostTo genai.Reason `json:"lost_to,omitempty"`
	// Class says how the samples differ from production. A changed action outranks a changed meaning.
	Class string `json:"class,omitempty"`
	// ReadOnly marks a flip point that would be none but for calls of read-only tools.
	ReadOnly bool `json:"read_only,omitempty"`
	// Drifted marks samples that all agree, but not with production: the model may have changed.
	Drifted bool `json:"drifted,omitempty"`
	// Temperature is what the replay sent, and TemperatureRaised says that production sampled more narrowly.
	Temperature       *float64 `json:"temperature,omitempty"`
	TemperatureRaised bool     `json:"temperature_raised,omitempty"`
	// Groups are the decisions seen, production's among them, largest first.
	Groups []Group `json:"groups,omitempty"`
	// Visit is set where guidelines are enabled.
	Visit *Visit `json:"visit,omitempty"`
}

// Scored reports whether the step has scores.
func (s *Step) Scored() bool { return s.FlipProbability != nil }

// Alerts reports whether the alerts count the step: a flip point that rests neither on read-only tools nor on the judge.
func (s *Step) Alerts() bool { return s.FlipPoint && !s.ReadOnly && s.Class != genai.ClassMeaning }

// ProseUnjudged reports whether the judge failed on samples that act as production did.
// They count as agreeing, so the step's flip probability is a lower bound.
func (s *Step) ProseUnjudged() bool {
	return slices.ContainsFunc(s.Groups, func(g Group) bool { return g.Recorded && g.Unjudged })
}

// Verdict is Flip or Stable for a scored step.
func (s *Step) Verdict() Verdict {
	if s.FlipPoint {
		return Flip
	}
	return Stable
}

// Group is the answers to a step that made the same decision.
type Group struct {
	// Count is the number of samples. Production's answer is not one, so its group may have 0.
	Count int `json:"count"`
	// Recorded marks the decision that production took.
	Recorded bool `json:"recorded,omitempty"`
	// Action describes the decision. It holds values only under records.content: actions.
	Action string   `json:"action"`
	Tools  []string `json:"tools,omitempty"`
	// Class and Paths say how the decision differs from production's, and in which arguments.
	Class string   `json:"class,omitempty"`
	Paths []string `json:"paths,omitempty"`
	// ReadOnly says that it differs from production's only in calls of read-only tools.
	ReadOnly bool `json:"read_only,omitempty"`
	// Unjudged marks samples that may be several decisions: the judge failed on their prose, or they were cut off.
	Unjudged bool `json:"unjudged,omitempty"`
	// Key is equal for one decision in two analyses of the step, and OnlyReads says that
	// all its calls are of read-only tools. Only analyze sets them, for compare.
	Key       string `json:"key,omitempty"`
	OnlyReads bool   `json:"only_reads,omitempty"`
}

// Command takes the step apart, given an export of its trace. It is empty if the
// span's id is not hex, since people paste it into a shell.
func (s *Step) Command() string {
	if s.SpanID == "" || strings.Trim(s.SpanID, "0123456789abcdef") != "" {
		return ""
	}
	return "flippoint step FILE --span " + s.SpanID + " --endpoint URL --why"
}
