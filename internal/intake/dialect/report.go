package dialect

import (
	"cmp"
	"slices"
	"sync"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// Report is one span's account of a model call.
type Report struct {
	*spans.Span
	*spans.Facts
	above Ancestors
	// content is the span's, followed by that of the events that hold attributes.
	content spans.Attrs
	// messages are the events that hold one message each, in order.
	messages []spans.Event
	// requests are the addresses of the HTTP spans below it.
	requests []string
	// ranTools is set when a tool's span lies within this one.
	ranTools bool
	// stale is set when the recorded prompt is that of an earlier call, though the real one had grown.
	stale bool
	// lost is set when something of the span is known to be missing.
	lost genai.Reason
	// ownAnswer is what this report alone says came back, or nil. It is parsed when first asked for.
	ownAnswer func() *genai.Answer
}

// Within is what the spans below a call show of it.
type Within struct {
	// Requests are the addresses of its HTTP requests.
	Requests []string
	RanTools bool
}

// NewReport joins a call's span with its ancestors, its log events, and what lies below it.
func NewReport(span *spans.Span, above Ancestors, logs []spans.Event, within Within) *Report {
	r := &Report{
		Span: span, Facts: span.Facts, above: above, content: slices.Clip(span.Content),
		requests: within.Requests, ranTools: within.RanTools, lost: spans.PastLimit(span.Flags),
	}
	r.ownAnswer = sync.OnceValue(func() *genai.Answer {
		if answer, why := answerOf(viewsOf(r), r.API, DefaultMarkers); why == "" {
			return &answer
		}
		return nil
	})
	// Batches of logs can overtake each other. Events of one instant keep their order of arrival.
	slices.SortStableFunc(logs, func(a, b spans.Event) int { return cmp.Compare(a.Time, b.Time) })
	r.addEvents(span.Events)
	r.addEvents(logs)
	if span.Flags&spans.DroppedAttributes != 0 ||
		span.Flags&spans.DroppedEvents != 0 && !span.Content.Has(promptKeys...) && len(span.Events) > 0 {
		r.lost = cmp.Or(r.lost, genai.DroppedAttributes)
	}
	return r
}

// addEvents takes the events of one carrier. What an earlier carrier holds is a copy, and is left.
func (r *Report) addEvents(events []spans.Event) {
	if len(events) == 0 {
		return
	}
	earlier, hadMessages := map[string]bool{}, slices.ContainsFunc(r.messages, isPromptEvent)
	for _, attr := range r.content {
		earlier[attr.Key] = true
	}
	for _, event := range events {
		used := false
		if slices.Contains(attributeEvents, event.Name) {
			for _, attr := range event.Attrs {
				if !earlier[attr.Key] {
					r.content, used = append(r.content, attr), true
				}
			}
		} else if used = !hadMessages || event.Name == spans.EventChoice; used {
			r.messages = append(r.messages, event)
		}
		r.lost = cmp.Or(spans.PastLimit(event.Flags), r.lost)
		if used && event.Dropped {
			r.lost = cmp.Or(r.lost, genai.DroppedAttributes)
		}
	}
}

func isPromptEvent(event spans.Event) bool { return event.Name != spans.EventChoice }

func (r *Report) has(keys ...string) bool { return r.content.Has(keys...) }

func (r *Report) get(keys ...string) string { return r.content.Get(keys...) }

func (r *Report) failed() bool { return r.Flags&spans.Failed != 0 }

// size is about the number of bytes in the request. Attributes that repeat each other count once.
func (r *Report) size() int {
	rest := sizeOf(r.content, keyInstructions)
	if from := r.above.instructions; rest == 0 && from != nil {
		rest = sizeOf(from.Content, keyInstructions, keySystemPrompt)
	}
	tools := sizeOf(r.content, toolKeys...)
	if from := r.above.tools; tools == 0 && from != nil {
		tools = sizeOf(from.Content, keyTools)
	}
	var inputs, events int
	for _, attr := range r.content {
		if attr.Key == keyInput {
			inputs += attr.Value.Len()
		}
	}
	for _, event := range r.messages {
		if isPromptEvent(event) {
			events += event.Body.Len() + sizeOf(event.Attrs, MessageFields...)
		}
	}
	messages := max(inputs, events, sizeOf(r.content, messageKeys...))
	return max(rest+tools+messages, sizeOf(r.content, requestKeys...))
}

// sizeOf returns the length of the longest of the attributes.
func sizeOf(attrs spans.Attrs, keys ...string) (size int) {
	for _, attr := range attrs {
		if slices.Contains(keys, attr.Key) {
			size = max(size, attr.Value.Len())
		}
	}
	return size
}
