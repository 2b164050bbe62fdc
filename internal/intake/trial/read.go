package trial

import (
	"strings"
	"unique"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// maxLabel is the longest name or id that is kept as it is, in bytes.
const maxLabel = 256

// Observer knows model calls. It shares the Tracker's search, so that the pipeline's other spans are searched once.
type Observer interface {
	Keys() []string
	// See gets every span that has one of Keys, and some others. It returns the model, if the span calls one.
	See(ptrace.Span) (model string)
}

// ShowSpansTo must come before any batch. Without an Observer, trials name no model.
func (t *Tracker) ShowSpansTo(observer Observer) {
	t.observer = observer
	for _, key := range observer.Keys() {
		t.keyFilter.Add(key)
	}
}

// Traces reads a batch, and keeps no reference to it.
func (t *Tracker) Traces(td ptrace.Traces) {
	for _, rs := range td.ResourceSpans().All() {
		from := t.origin(rs.Resource())
		for _, ss := range rs.ScopeSpans().All() {
			t.spans(ss.Spans(), &from)
		}
	}
}

func (t *Tracker) spans(all ptrace.SpanSlice, from *origin) {
	for i := range all.Len() {
		span := all.At(i)
		if t.mayMatter(span.Attributes()) || span.Events().Len() > 0 {
			t.span(span, from)
		}
		if t.awaitingRoot.Load() > 0 && span.ParentSpanID().IsEmpty() {
			t.rootArrived(genai.TraceID(span.TraceID()))
		}
	}
}

// Logs reads the evaluation events of a batch.
func (t *Tracker) Logs(ld plog.Logs) {
	for _, rl := range ld.ResourceLogs().All() {
		for _, sl := range rl.ScopeLogs().All() {
			for _, lr := range sl.LogRecords().All() {
				name := lr.EventName()
				if name == "" {
					if value, ok := lr.Attributes().Get("event.name"); ok {
						name = value.Str()
					}
				}
				if name != record.EventEvaluation {
					continue
				}
				at := lr.Timestamp()
				if at == 0 {
					at = lr.ObservedTimestamp()
				}
				t.evaluation(genai.TraceID(lr.TraceID()), lr.Attributes(), at)
			}
		}
	}
}

// origin is what a resource says of its spans.
type origin struct {
	resource           pcommon.Resource
	task, class, split string
}

func (t *Tracker) origin(resource pcommon.Resource) origin {
	attrs := resource.Attributes()
	return origin{resource, text(attrs, t.cfg.TaskAttribute), text(attrs, t.cfg.ClassAttribute), text(attrs, t.cfg.SplitAttribute)}
}

// spanAttrs is what one pass over a span's attributes finds.
type spanAttrs struct {
	usage
	names
	task, success string
}

// role is what an attribute tells. A user's key may have several.
type role uint16

const (
	roleTask role = 1 << iota
	roleSuccess
	roleClass
	roleSplit
	roleInput
	roleOutput
	roleResponse
	roleAgent
	roleOperation
)

func (c *Config) roles() map[string]role {
	roles := map[string]role{}
	for r, keys := range map[role][]string{
		roleTask:      {c.TaskAttribute},
		roleSuccess:   {c.SuccessAttribute},
		roleClass:     {c.ClassAttribute},
		roleSplit:     {c.SplitAttribute},
		roleInput:     {"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt", "ai.usage.inputTokens", "ai.usage.promptTokens"},
		roleOutput:    {"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"},
		roleResponse:  {"gen_ai.response.id"},
		roleAgent:     {"gen_ai.agent.name"},
		roleOperation: {"gen_ai.operation.name", "openinference.span.kind"},
	} {
		for _, key := range keys {
			roles[key] |= r
		}
	}
	return roles
}

// mayMatter is all the work that most spans cost.
func (t *Tracker) mayMatter(attrs pcommon.Map) bool {
	for key := range attrs.All() {
		if t.keyFilter.MayHold(key) {
			return true
		}
	}
	return false
}

func (t *Tracker) readAttrs(attrs pcommon.Map) (s spanAttrs) {
	var input, output int64
	var response string
	for key, value := range attrs.All() {
		if !t.keyFilter.MayHold(key) {
			continue
		}
		r := t.roles[key]
		if r&roleTask != 0 {
			s.task = value.AsString()
		}
		if r&roleSuccess != 0 {
			s.success = value.AsString()
		}
		if r&roleClass != 0 {
			s.class = value.AsString()
		}
		if r&roleSplit != 0 {
			s.split = value.AsString()
		}
		switch {
		case r&roleInput != 0:
			input = count(value)
		case r&roleOutput != 0:
			output = count(value)
		case r&roleResponse != 0:
			response = value.Str()
		case r&roleAgent != 0:
			s.agent = value.Str()
		case r&roleOperation != 0:
			switch value.Str() {
			case "invoke_agent", "invoke_workflow", "AGENT", "CHAIN":
				s.total = true
			}
		}
	}
	s.tokens = input + output
	if response != "" {
		// Some servers give every response one id, so the usage must agree as well.
		s.response = xxhash.Sum64String(response) + uint64(input)<<24 + uint64(output)
	}
	return s
}

// count takes a double too, since JavaScript has no other number.
func count(value pcommon.Value) int64 {
	const most = 1 << 40
	return min(max(value.Int(), int64(value.Double()), 0), most)
}

func (t *Tracker) span(span ptrace.Span, from *origin) {
	trace := genai.TraceID(span.TraceID())
	if trace == (genai.TraceID{}) {
		return
	}
	model := ""
	if t.observer != nil {
		model = t.observer.See(span)
	}
	if t.cfg.Unused {
		return
	}
	s := t.readAttrs(span.Attributes())
	if s.task == "" && (s.tokens > 0 || s.success != "" || s.agent != "") {
		s.task = from.task
	}
	if s.task != "" || s.success != "" {
		t.merge(trace, t.describe(span, &s, from), true)
	}
	for _, event := range span.Events().All() {
		if event.Name() == record.EventEvaluation {
			t.evaluation(trace, event.Attributes(), event.Timestamp())
		}
	}
	if s.tokens > 0 || s.agent != "" || s.class != "" || s.split != "" || model != "" {
		s.span, s.parent = genai.SpanID(span.SpanID()), genai.SpanID(span.ParentSpanID())
		shared := unique.Make(names{label(s.agent), label(s.class), label(s.split), label(model)})
		t.remember(trace, &spanFacts{s.usage, uint64(span.StartTimestamp()), shared})
	}
}

func (t *Tracker) describe(span ptrace.Span, s *spanAttrs, from *origin) record.Trial {
	resource := from.resource.Attributes()
	part := record.Trial{
		ConversationID: label(text(span.Attributes(), "gen_ai.conversation.id")),
		Service:        label(text(resource, "service.name")),
		ServiceVersion: label(text(resource, "service.version")),
		Time:           span.StartTimestamp().AsTime(),
		TaskID:         label(s.task),
		TaskClass:      label(from.class),
		Split:          label(from.split),
	}
	if grade, ok := t.cfg.grade(s.success); ok {
		grade.Time = span.EndTimestamp().AsTime()
		part.Success = new(grade.Pass)
		part.Grades = map[string]record.Grade{record.Stated: grade}
	}
	return part
}

func (t *Tracker) evaluation(trace genai.TraceID, attrs pcommon.Map, at pcommon.Timestamp) {
	name, grade, ok := t.cfg.evaluation(attrs)
	if !ok || trace == (genai.TraceID{}) {
		return
	}
	grade.Time = at.AsTime()
	// The resource is the grader's, and says nothing of the agent.
	t.merge(trace, record.Trial{
		Time:      at.AsTime(),
		TaskID:    label(text(attrs, t.cfg.TaskAttribute)),
		TaskClass: label(text(attrs, t.cfg.ClassAttribute)),
		Split:     label(text(attrs, t.cfg.SplitAttribute)),
		Success:   new(grade.Pass),
		Grades:    map[string]record.Grade{label(name): grade},
	}, false)
}

// label bounds a name, and keeps long ones apart by their hash.
func label(name string) string {
	if len(name) <= maxLabel {
		return name
	}
	return strings.ToValidUTF8(name[:maxLabel/2], "") + "…" + record.ID(name)
}
