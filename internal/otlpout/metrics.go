package otlpout

import (
	"cmp"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

var (
	steps        = &instrument{name: "consistency.steps", unit: "{step}", description: "Scored steps."}
	skippedSteps = &instrument{name: "consistency.steps.skipped", unit: "{step}", description: "Steps of sampled runs that have no score."}
	unjudged     = &instrument{name: "consistency.steps.unjudged", unit: "{step}", description: "Scored steps whose prose the judge failed on."}
	runs         = &instrument{name: "consistency.runs", unit: "{run}", description: "Analysed runs."}
	scoredRuns   = &instrument{name: "consistency.scored_runs", unit: "{run}", description: "Runs in which this source has a scored step. The turns of a conversation count as one."}
	flipsSquared = &instrument{name: "consistency.run_flips_squared", unit: "{flip}", description: "Sum over runs of the square of their flip points, which gives the variance of the rate."}
	tokens       = &instrument{name: "consistency.tokens", unit: "{token}", description: "Tokens spent. The types do not overlap."}
	spend        = &instrument{name: "consistency.spend", unit: "{money}", description: "Money spent, at the endpoints' configured prices.", fractional: true}
	instability  = &instrument{
		name: "consistency.step.instability", description: "Share of differing pairs among a step's answers.",
		bounds: []float64{0, 0.2, 0.4, 0.6, 0.8},
	}
)

// Labels lists the label names that dimensions must not take.
var Labels = []string{
	"service", "service_version", "agent", "model", "k", "kind", "tool", "verdict", "class",
	"read_only", "reason", "type", "purpose", "flips", "le", "job", "instance",
}

const noClass = "none"

func readOnly(is bool) label { return label{"read_only", strconv.FormatBool(is)} }

// seedSource starts, at zero, the series that an alert compares.
func (m *Metrics) seedSource(s *source) {
	for _, verdict := range []record.Verdict{record.Stable, record.Flip, record.Partial} {
		m.get(s, runs, label{"verdict", string(verdict)})
	}
	for _, reason := range []genai.Reason{genai.OverBudget, genai.Overload, genai.ProviderError} {
		m.get(s, skippedSteps, label{"reason", string(reason)})
	}
	m.addSquares(s, 0, flipCount{}, flipCount{})
}

// CountSteps counts the steps of a scorecard that is part of the fair sample. They may come a few at a time.
func (m *Metrics) CountSteps(card *record.Scorecard) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	flipsBySource := map[*source]*flipCount{}
	for i := range card.Steps {
		step := &card.Steps[i]
		s := m.source(step.Source, now)
		if !step.Scored() {
			m.get(s, skippedSteps, label{"reason", string(step.SkipReason)}).sum++
			continue
		}
		if flipsBySource[s] == nil {
			flipsBySource[s] = &flipCount{}
		}
		if step.ProseUnjudged() {
			m.get(s, unjudged).sum++
		}
		class := noClass
		if step.FlipPoint {
			class = cmp.Or(step.Class, noClass)
			flipsBySource[s].add(step)
		}
		kind, tool := m.stepLabels(s, step, now)
		m.get(s, steps, kind, tool, label{"verdict", string(step.Verdict())}, label{"class", class}, readOnly(step.ReadOnly)).sum++
		m.get(s, instability, kind, tool).observe(exemplar{card.TraceID, step.SpanID, *step.Instability, now})
	}
	for s, flips := range flipsBySource {
		m.countInCluster(s, card, *flips, now)
	}
}

// stepLabels also starts the flip series of a new tool, so that its first flip is a rise.
func (m *Metrics) stepLabels(s *source, step *record.Step, now time.Time) (kind, tool label) {
	kind, tool = label{"kind", string(step.Kind)}, m.caps.capped("tool", step.Tool, now)
	if s.has(instability, kind, tool) {
		return kind, tool
	}
	if m.series >= maxSeries {
		tool.value = Overflow
	}
	m.get(s, steps, kind, tool, label{"verdict", string(record.Stable)}, label{"class", noClass}, readOnly(false))
	for _, class := range genai.Classes {
		m.get(s, steps, kind, tool, label{"verdict", string(record.Flip)}, label{"class", class}, readOnly(false))
	}
	return kind, tool
}

// CountRun counts a run that was analysed. Its late parts are no further runs.
// A subset is partial even with a flip, so that flip and stable are both counted of whole runs.
func (m *Metrics) CountRun(card *record.Scorecard) {
	if card.Late {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	verdict := card.Verdict
	if card.Subset {
		verdict = record.Partial
	}
	m.get(m.source(card.Source, time.Now()), runs, label{"verdict", string(verdict)}).sum++
}

// CountSpend counts one model call.
func (m *Metrics) CountSpend(of genai.Source, purpose string, spent genai.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, why := m.source(of, time.Now()), label{"purpose", purpose}
	m.get(s, tokens, label{"type", "input"}, why).sum += float64(max(0, spent.Input-spent.CacheRead-spent.CacheWrite))
	m.get(s, tokens, label{"type", "cache_read"}, why).sum += float64(spent.CacheRead)
	m.get(s, tokens, label{"type", "cache_write"}, why).sum += float64(spent.CacheWrite)
	m.get(s, tokens, label{"type", "output"}, why).sum += float64(spent.Output)
	if spent.Money > 0 {
		m.get(s, spend, why).sum += spent.Money
	}
}

var modelSpans = &instrument{name: "consistency.model_spans", unit: "{span}", description: "Spans of model calls that reached the processor."}

// spanCounts has no source, since nothing more is read of a span outside the sample.
type spanCounts struct{ sampled, unsampled *series }

func newSpanCounts(now time.Time) spanCounts {
	return spanCounts{newSeries(modelSpans, []label{{"sampled", "true"}}, now), newSeries(modelSpans, []label{{"sampled", "false"}}, now)}
}

// SetModelSpans takes the counts since the start.
func (m *Metrics) SetModelSpans(sampled, unsampled int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spans.sampled.sum, m.spans.unsampled.sum = float64(sampled), float64(unsampled)
}

func (c spanCounts) appendTo(metrics pmetric.MetricSlice, now time.Time) {
	metric := modelSpans.appendTo(metrics)
	c.sampled.appendTo(metric, nil, now)
	c.unsampled.appendTo(metric, nil, now)
}
