package otlpout

import (
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/internal/record"
)

const (
	nameKey        = "gen_ai.evaluation.name"
	valueKey       = "gen_ai.evaluation.score.value"
	labelKey       = "gen_ai.evaluation.score.label"
	explanationKey = "gen_ai.evaluation.explanation"
)

func appendEvaluation(out plog.LogRecordSlice, card *record.Scorecard, step *record.Step) {
	lr := appendRecord(out, record.EventEvaluation, record.ID("evaluation", card.TraceID, step.SpanID), card.TraceID, step.Start)
	lr.SetSpanID(spanIDOf(step.SpanID))
	attrs := lr.Attributes()
	attrs.PutStr(nameKey, record.ScoreName)
	attrs.PutDouble(valueKey, *step.FlipProbability)
	attrs.PutStr(labelKey, string(step.Verdict()))
	attrs.PutStr(explanationKey, explain(step, card.K))
	putSet(attrs, "gen_ai.response.id", step.ResponseID)
	attrs.PutDouble("consistency.instability", *step.Instability)
	attrs.PutInt("consistency.k", int64(card.K))
	putSet(attrs, "consistency.class", step.Class)
	if step.ReadOnly {
		attrs.PutBool("consistency.read_only", true)
	}
	if card.Hunted {
		attrs.PutBool("consistency.hunted", true)
	}
	putAgent(lr, step.Service, step.Agent, card.ConversationID)
}

func explain(step *record.Step, k int) string {
	var samples []string
	production := ""
	for _, group := range step.Groups {
		if group.Recorded {
			production = group.Action
		}
		if group.Count == 0 {
			continue
		}
		text := fmt.Sprintf("%d of %d %s", group.Count, k, group.Action)
		if len(group.Paths) > 0 {
			text += " with another " + strings.Join(group.Paths, " and ")
		}
		samples = append(samples, text)
	}
	return strings.Join(samples, ", ") + "; production: " + production
}

// Score is an evaluation event, read back. Its ID and Time are the same at every delivery.
type Score struct {
	ID, TraceID, SpanID string
	Time                time.Time
	Value               float64
	Label, Explanation  string
	// Details are the attributes under "consistency.", such as k and class, without that prefix.
	Details map[string]any
}

// IsScore reports whether a log record is one of our evaluation events.
func IsScore(lr plog.LogRecord) bool {
	return lr.EventName() == record.EventEvaluation && textOf(lr, nameKey) == record.ScoreName && !lr.SpanID().IsEmpty()
}

// Scores reads our evaluation events out of any logs.
func Scores(ld plog.Logs) (scores []Score) {
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			for _, lr := range sl.LogRecords().All() {
				if IsScore(lr) {
					scores = append(scores, scoreOf(lr))
				}
			}
		}
	}
	return scores
}

func scoreOf(lr plog.LogRecord) Score {
	score := Score{
		ID: textOf(lr, uidKey), TraceID: lr.TraceID().String(), SpanID: lr.SpanID().String(), Time: lr.Timestamp().AsTime(),
		Label: textOf(lr, labelKey), Explanation: textOf(lr, explanationKey), Details: map[string]any{},
	}
	for key, value := range lr.Attributes().All() {
		if name, ours := strings.CutPrefix(key, "consistency."); ours && key != versionKey {
			score.Details[name] = value.AsRaw()
		} else if key == valueKey {
			score.Value = value.Double()
		}
	}
	return score
}

func textOf(lr plog.LogRecord, key string) string {
	if value, ok := lr.Attributes().Get(key); ok {
		return value.Str()
	}
	return ""
}
