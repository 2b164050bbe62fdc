// Package otlpout turns results into OTLP metrics and log records, and reads the records back.
// It may import record and genai, and leaves sending to the Collector components.
package otlpout

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/internal/record"
)

// ScopeName is the instrumentation scope of everything that we emit.
const ScopeName = "github.com/flippoint/flippoint"

// The attributes on every record.
const (
	uidKey     = "log.record.uid"
	versionKey = "consistency.record.version"
)

// mostAttributes is what an evaluation event has, and so no record's list has to grow.
const mostAttributes = 15

// Logs makes a log record of each record, and an evaluation event of each scored step.
func Logs(batch record.Batch, resource pcommon.Resource) plog.Logs {
	ld := plog.NewLogs()
	rl := ld.ResourceLogs().AppendEmpty()
	resource.CopyTo(rl.Resource())
	sl := rl.ScopeLogs().AppendEmpty()
	sl.Scope().SetName(ScopeName)
	out := sl.LogRecords()
	for i := range batch.Scorecards {
		card := &batch.Scorecards[i]
		for j := range card.Steps {
			if card.Steps[j].Scored() {
				appendEvaluation(out, card, &card.Steps[j])
			}
		}
		for _, part := range card.Split(maxBodyBytes) {
			appendScorecard(out, &part)
		}
	}
	for i := range batch.Guidelines {
		guideline := &batch.Guidelines[i]
		meta := &guideline.Metadata
		lr := appendRecord(out, record.EventGuideline, guideline.DeliveryID(), meta.TraceID, meta.SeenAt)
		lr.SetSpanID(spanIDOf(meta.SpanID))
		setBody(lr, guideline)
		lr.Attributes().PutStr("consistency.guideline.id", guideline.ID)
		lr.Attributes().PutStr("consistency.guideline.status", string(meta.Status))
		putAgent(lr, meta.Service, meta.Agent, meta.ConversationID)
	}
	for i := range batch.Trials {
		trial := &batch.Trials[i]
		lr := appendRecord(out, record.EventTrial, trial.ID, trial.TraceID, trial.Time)
		setBody(lr, trial)
		putAgent(lr, trial.Service, trial.Agent, trial.ConversationID)
	}
	return ld
}

func appendScorecard(out plog.LogRecordSlice, card *record.Scorecard) {
	uid := card.ID
	if card.Part > 1 {
		uid = record.ID(card.ID, card.Steps[0].SpanID)
	}
	lr := appendRecord(out, record.EventScorecard, uid, card.TraceID, card.Start)
	setBody(lr, card)
	lr.Attributes().PutStr("consistency.verdict", string(card.Verdict))
	putAgent(lr, card.Service, card.Agent, card.ConversationID)
}

func appendRecord(out plog.LogRecordSlice, event, id, traceID string, at time.Time) plog.LogRecord {
	lr := out.AppendEmpty()
	lr.SetEventName(event)
	lr.SetTimestamp(pcommon.NewTimestampFromTime(at))
	lr.SetObservedTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	lr.SetSeverityNumber(plog.SeverityNumberInfo)
	lr.SetTraceID(traceIDOf(traceID))
	lr.Attributes().EnsureCapacity(mostAttributes)
	lr.Attributes().PutStr(uidKey, id)
	lr.Attributes().PutInt(versionKey, record.Version)
	return lr
}

// The ids in records are hex that we wrote ourselves.
func traceIDOf(text string) (id pcommon.TraceID) {
	raw, _ := hex.DecodeString(text)
	copy(id[:], raw)
	return id
}

func spanIDOf(text string) (id pcommon.SpanID) {
	raw, _ := hex.DecodeString(text)
	copy(id[:], raw)
	return id
}

func setBody(lr plog.LogRecord, body any) {
	// Records are plain data, with finite numbers and times from Unix nanoseconds.
	text, _ := json.Marshal(body)
	lr.Body().SetStr(string(text))
}

func putAgent(lr plog.LogRecord, service, agent, conversation string) {
	putSet(lr.Attributes(), "consistency.service.name", service)
	putSet(lr.Attributes(), "gen_ai.agent.name", agent)
	putSet(lr.Attributes(), "gen_ai.conversation.id", conversation)
}

func putSet(attrs pcommon.Map, key, value string) {
	if value != "" {
		attrs.PutStr(key, value)
	}
}

// CountRecords counts the scorecards or their parts, guidelines and trials in what Logs returned.
func CountRecords(ld plog.Logs) (n int) {
	for _, lr := range recordsOf(ld).All() {
		if lr.EventName() != record.EventEvaluation {
			n++
		}
	}
	return n
}

// Records reads our records out of any logs. A record that cannot be read is
// reported in the error, and the rest are still returned.
func Records(ld plog.Logs) (record.Batch, error) {
	var batch record.Batch
	var errs []error
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			for _, lr := range sl.LogRecords().All() {
				switch lr.EventName() {
				case record.EventScorecard:
					errs = append(errs, decode(lr, &batch.Scorecards))
				case record.EventGuideline:
					errs = append(errs, decode(lr, &batch.Guidelines))
				case record.EventTrial:
					errs = append(errs, decode(lr, &batch.Trials))
				}
			}
		}
	}
	return batch, errors.Join(errs...)
}

func decode[T any](lr plog.LogRecord, into *[]T) error {
	version, ok := lr.Attributes().Get(versionKey)
	if !ok || version.Int() != record.Version {
		return fmt.Errorf("%s record of trace %s: %s is not %d", lr.EventName(), lr.TraceID(), versionKey, record.Version)
	}
	var value T
	if err := json.Unmarshal([]byte(lr.Body().AsString()), &value); err != nil {
		// The decoder's own message may quote the body.
		return fmt.Errorf("%s record of trace %s: the body is not such a record", lr.EventName(), lr.TraceID())
	}
	*into = append(*into, value)
	return nil
}
