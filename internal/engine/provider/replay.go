package provider

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// LoadedStep is a step whose request is parsed, with the endpoint that may have it.
// Scoring, guidelines and commands all replay this one shape.
type LoadedStep struct {
	genai.Step
	Exchange *genai.Exchange
	Endpoint *Endpoint
}

// ReplayOptions change what is replayed.
type ReplayOptions struct {
	// RecordedTemperature keeps a low temperature and narrow cut-offs as they are.
	RecordedTemperature bool
	// SystemAppend is added to the end of the instructions.
	SystemAppend string
	// Rewrite, if set, is given each text of the prompt, and returns the text to send.
	Rewrite func(text string) string
	// Note is said by the user at the end of the conversation, or that many of the model's turns before its end.
	Note          string
	NoteTurnsBack int
	// Reference is what the samples will be compared with. Nil means production's answer.
	Reference *genai.Answer
}

// Replay draws answers to one step. It holds the encoded request, not the Exchange.
type Replay struct {
	*prompt
	step      stepKind
	cap       *growingCap
	reference genai.Answer
	// raised and opened say what widening did: to the temperature, and to a narrow cut-off.
	raised, opened bool
	// warm is set once a call has put the prompt in the provider's cache.
	warm atomic.Bool
}

// Replay encodes the step for the API that the agent used, or fails with the Reason why it cannot be replayed.
func (s LoadedStep) Replay(options ReplayOptions) (*Replay, error) {
	e, req := s.Endpoint, s.Exchange.Request
	if e == nil {
		return nil, genai.NoEndpoint
	}
	req.API, req.Model = cmp.Or(req.API, s.API), cmp.Or(req.Model, s.Model)
	api := e.APIFor(req.API)
	if !e.mayServe(api) {
		return nil, fmt.Errorf("%w: %s has no %s API", genai.WrongAPI, e.name, api)
	}
	w := writers.Get().(*writer)
	defer w.release()
	b, err := replayable(w, &req, api, e.learned.flavor(), e)
	if err != nil {
		return nil, err
	}
	// The model that is named on the wire is one that this endpoint is configured for.
	if named := gjson.Parse(b.get("model")).Str; named != "" && e.Matches(named) {
		req.Model = named
	} else if e.Matches(req.Model) {
		b.set("model", quote(req.Model))
	} else {
		return nil, genai.NoEndpoint
	}
	r := &Replay{step: stepKind{s.Model, s.API}, reference: *cmp.Or(options.Reference, &s.Exchange.Answer)}
	recordedInput := s.Usage.Input
	if options.SystemAppend != "" {
		apis[api].instruct(&b, options.SystemAppend)
	}
	if options.Rewrite != nil {
		b.rewrite(options.Rewrite)
		recordedInput = 0
	}
	if options.Note != "" {
		apis[api].note(&b, options.Note, options.NoteTurnsBack)
	}
	if !fixedTemperature(&req, b) {
		b.setNumber("temperature", req.Params.Temperature)
		if !options.RecordedTemperature {
			r.raised, r.opened = widen(&b)
		}
	}
	r.prompt = e.newPrompt(&req, api, b)
	r.recordedInput, r.addedBytes = recordedInput, int64(len(options.SystemAppend))
	r.cap = newGrowingCap(&s, r.prompt)
	return r, nil
}

// Temperature returns the temperature that is sent, and whether sampling is wider
// than in production. Ask after Draw: a model may turn out to take no temperature.
func (r *Replay) Temperature() (sent *float64, widened bool) {
	if value := gjson.Parse(r.body.get("temperature")); value.Type == gjson.Number && !r.temperatureRefused.Load() {
		sent = new(value.Num)
	}
	return sent, r.opened || r.raised && sent != nil
}

// leastTemperature exposes near-ties that greedy decoding would hide.
const leastTemperature = 0.5

// cutoffs are the settings that keep a model to its likeliest tokens, whatever the
// temperature. The values that model makers advise for sampling are not narrow.
var cutoffs = map[string]func(value float64) (narrow bool){
	"top_p":     func(p float64) bool { return p < 0.8 },
	"typical_p": func(p float64) bool { return p < 0.8 },
	"top_k":     func(k float64) bool { return k >= 1 && k < 10 }, // 0 and -1 turn it off
	"min_p":     func(p float64) bool { return p > 0.2 },
}

// widen raises a low temperature, and leaves out the cut-offs that would hide a near-tie all the same.
func widen(b *body) (raised, opened bool) {
	if recorded := gjson.Parse(b.get("temperature")); recorded.Type == gjson.Number && recorded.Num < leastTemperature {
		b.setNumber("temperature", new(leastTemperature))
		raised = true
	}
	for key, narrow := range cutoffs {
		if recorded := gjson.Parse(b.get(key)); recorded.Type == gjson.Number && narrow(recorded.Num) {
			b.drop(key)
			opened = true
		}
	}
	return raised, opened
}

// Body is the request for one sample, as it would be sent before the endpoint has refused any field.
func (r *Replay) Body() []byte {
	c := call{prompt: r.prompt, order: order{n: 1, outputCap: r.cap.current()}, flavor: r.endpoint.learned.flavor()}
	return c.wire(c.request())
}
