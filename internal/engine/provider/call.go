package provider

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/flippoint/flippoint/internal/genai"
)

// Payer is asked before every attempt for the most that it can cost, and told afterwards what it did cost.
type Payer interface {
	Reserve(ctx context.Context, most genai.Usage) (settle func(spent genai.Usage), err error)
}

// downAfter is the number of calls lost in a row after which retries only add to the load and the bill.
const downAfter = 16

// order asks for up to n answers, of at most outputCap tokens each.
type order struct {
	n, outputCap int
	logprobs     bool
}

// call is one attempt at a prompt.
type call struct {
	*prompt
	order
	flavor Flavor
	// support is what the model is taken to accept. Each refusal narrows it.
	support
}

// send makes one successful call, for a replay or a question. It pays for each attempt, retries failures
// of transport, and leaves out fields that are refused. Whatever the model itself said is returned as it is.
func (p *prompt) send(ctx context.Context, payer Payer, o order) (completion, error) {
	e := p.endpoint
	c := call{prompt: p, order: o}
	refusedBefore := false
	waits := backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 30 * time.Second}
	waits.Reset()
	for retries := 0; ; {
		known := e.learned.supportOf(p.kind) // other calls may have learned more meanwhile
		c.quirks |= known.quirks
		c.provenChoices, c.flavor = known.provenChoices, e.learned.flavor()
		c.n = min(c.n, e.choices(p.kind), cmp.Or(c.maxChoices, c.n))
		sent := c.request()
		got, f, err := c.attempt(ctx, payer, sent)
		if err != nil {
			return completion{}, err
		}
		if f == nil {
			e.lost.Store(0)
			e.learned.learn(p.kind, c.support, c.n, len(got.Answers))
			p.temperatureRefused.Store(c.has(noTemperature))
			return got, nil
		}
		again := false
		switch f.remedy {
		case countMalformed:
			// With n above 1 the provider shows only that one answer was bad. The others are drawn again.
			return completion{Answers: []genai.Answer{{Malformed: true}}}, nil
		case reword:
			// A refusal that names no field may be a passing error, so it counts only when it repeats.
			if again = c.dropNamedField(sent, f.complaint); !again && refusedBefore {
				again = c.dropUnproven()
			} else if !again {
				refusedBefore, again = true, true
				err = sleep(ctx, waits.NextBackOff())
			}
		case bypassGateway:
			again = !sent.has("cache") && !c.has(bypassCache)
			c.quirks |= bypassCache
		case retry:
			retries++
			if again = e.mayRetry(f, retries); again {
				err = sleep(ctx, max(f.retryAfter, waits.NextBackOff()))
			}
		case giveUp, pause:
		}
		if err != nil || !again {
			return completion{}, cmp.Or(err, f.at(e.name))
		}
	}
}

func (e *Endpoint) mayRetry(f *failure, retries int) bool {
	if f.reason == genai.RateLimited { // which costs nothing, and often lasts out the minute
		return retries <= 2*e.cfg.MaxRetries
	}
	if e.lost.Load() >= downAfter {
		return false
	}
	if retries > e.cfg.MaxRetries {
		e.lost.Add(1)
	}
	return retries <= e.cfg.MaxRetries
}

// attempt pays for and sends one request. An error means that the caller, the payer or a pause stopped it.
func (c call) attempt(ctx context.Context, payer Payer, sent body) (completion, *failure, error) {
	e := c.endpoint
	most := c.mostCost(sent.size())
	leave, err := e.gate.enter(ctx, payer, most)
	if err != nil {
		return completion{}, nil, err
	}
	spent := most
	defer func() { leave(spent) }()

	start := time.Now()
	var got completion
	header, content, f := c.post(ctx, c.wire(sent), most.Output)
	if f == nil {
		got, f = c.read(header, content)
	}
	if f == nil && !c.kind.own {
		f = c.stale(header, got.id, sent.has("cache"))
	}
	switch {
	case got.Usage.Input > 0:
		got.Usage = e.onTier(c.prices.Of(got.Usage), got.tier)
		spent = got.Usage
		c.paidInput.Store(spent.Input)
	case f != nil && f.free:
		spent = genai.Usage{}
	default:
		got.Usage = genai.Usage{}
	}
	if f != nil && ctx.Err() != nil {
		return completion{}, nil, ctx.Err()
	}
	e.rememberCall(got.id, start)
	if e.onCall != nil {
		e.onCall(e.name, time.Since(start), f != nil && f.remedy != countMalformed)
	}
	// The gate learns of a refusal before the slot is freed, so that no waiting call slips through.
	e.gate.window.resize(start, f)
	switch {
	case f != nil && f.remedy == pause:
		e.gate.shut(f.at(e.name), f.retryAfter)
	case f != nil && f.remedy == retry:
		e.gate.hold(f.retryAfter)
	case header != nil:
		e.gate.reopen(start)
	}
	return got, f, nil
}

func (c call) read(header http.Header, content []byte) (completion, *failure) {
	got, f := decode(c.kind.api, header, content)
	c.endpoint.learned.recognise(flavorOfResponse(header, got.fingerprint))
	got.Answers = got.Answers[:min(c.n, len(got.Answers))]
	// llama.cpp calls a response completed even when it stopped at the cap.
	if f == nil && c.kind.api == genai.APIResponses && got.Usage.Output == int64(c.outputCap) {
		got.Answers[0].Truncated = true
	}
	return got, f
}
