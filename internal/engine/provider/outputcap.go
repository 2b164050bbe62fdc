package provider

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// Caps tighter than capFactor times the recorded answer cut off the samples that differ most.
	capFactor = 4
	// largestCap bounds what a wrong count in a span can make a call reserve.
	largestCap = 1 << 17
	// mostRoom is where an answer counts as endless, for an agent with no cap of its own.
	mostRoom = 1 << 16
	// redraws bounds the search for another answer as long as one that was cut.
	redraws = 8
)

// growingCap is the output cap of one step's calls. It starts small, since every call reserves it from the budget.
type growingCap struct {
	mu               sync.Mutex
	least, now, most int
}

// newGrowingCap starts at four times the recorded answer, or at what the model has lately needed.
// It never grows above the agent's own cap, beyond which production could not have gone.
func newGrowingCap(s *LoadedStep, p *prompt) *growingCap {
	floor, agentsCap := p.endpoint.cfg.MinOutputCap, s.Exchange.Request.Params.MaxTokens
	recorded := min(cmp.Or(max(s.Usage.Output, 0), int64(s.Exchange.Answer.Size()/bytesPerToken)), largestCap/capFactor)
	least := max(capFactor*int(recorded), floor)
	if agentsCap > 0 {
		// The agent's cap stands, unless it is so generous that reserving it would starve other calls.
		least = min(agentsCap, max(least, capFactor*floor))
	}
	// Anthropic wants the cap above the thinking budget, which it includes.
	if thinking := int(count(gjson.Get(p.body.get("thinking"), "budget_tokens"))); thinking > 0 {
		least = cmp.Or(min(least+thinking, cmp.Or(int(count(gjson.Parse(p.body.get("max_tokens")))), agentsCap)), least+thinking)
	}
	least = max(least, p.format.leastCap)
	most := max(least, min(cmp.Or(agentsCap, mostRoom), largestCap))
	return &growingCap{least: least, now: min(max(least, p.endpoint.learned.outputCapOf(p.model)), most), most: most}
}

func (g *growingCap) current() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.now
}

// growPast reports whether there is now more room than a cap that proved too small.
func (g *growingCap) growPast(outputCap int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = min(max(g.now, capFactor*outputCap), g.most)
	return g.now > outputCap
}

// shrinkBelow reports whether there is a smaller cap to try than one that the model or the budget refused.
func (g *growingCap) shrinkBelow(outputCap int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.most = max(g.least, min(g.most, outputCap/2))
	g.now = min(g.now, g.most)
	return g.now < outputCap
}

// finish finds out what a sample that our cap cut off would have done. Where there is
// no more room to give, the agent too would have got a cut answer, and that stands.
func (r *Replay) finish(ctx context.Context, payer Payer, s sample) (_ genai.Answer, err error) {
	for s.Truncated && err == nil {
		if s.Partial = callsAnotherTool(s.Answer, r.reference); s.Partial || !r.cap.growPast(s.outputCap) {
			break
		}
		// Only long answers are redrawn, so to lose the step here, as to the budget
		// or to a proxy's timeout, would lose it for its answers.
		if s, err = r.drawAsLongAs(ctx, payer, s); ctx.Err() != nil {
			return genai.Answer{}, ctx.Err()
		}
	}
	return s.Answer, nil
}

// drawAsLongAs replaces a cut sample with one that the same cap would have cut too.
// To take just the next answer would favour short ones, which dissent less.
func (r *Replay) drawAsLongAs(ctx context.Context, payer Payer, cut sample) (longest sample, err error) {
	for range redraws {
		drawn, err := r.drawOnce(ctx, payer, order{n: 1})
		if err != nil || drawn[0].outputCap <= cut.outputCap {
			return cut, err
		}
		s := drawn[0]
		r.endpoint.learned.learnOutputCap(r.model, s.outputCap)
		if unmeasured := s.output == 0; unmeasured || s.Truncated || s.output >= int64(cut.outputCap) {
			return s, nil
		}
		if s.output > longest.output {
			longest = s
		}
	}
	return longest, nil
}

// callsAnotherTool reports whether a cut answer has begun a call that reference does not make.
func callsAnotherTool(cut, reference genai.Answer) bool {
	left := slices.Clone(reference.Calls)
	for i, call := range cut.Calls {
		at := slices.IndexFunc(left, func(c genai.ToolCall) bool {
			// The cut may have fallen within the last name.
			return c.Name == call.Name || i == len(cut.Calls)-1 && strings.HasPrefix(c.Name, call.Name)
		})
		if at < 0 {
			return true
		}
		left = slices.Delete(left, at, at+1)
	}
	return false
}
