package engine

import (
	"context"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// Plan is a run with what each of its steps is expected to cost, as the budget wants it.
type Plan struct {
	budget.Run
	// Lost is set for a hunt of a run that the fair sample has counted as skipped: it is the steps of that count.
	Lost []record.Step
	run  genai.Run
	// priced are the run's steps, each with the size that its tokens follow from.
	priced    []genai.Step
	samples   int
	surveying bool
}

// Plan prices the samples of a run.
func (e *Engine) Plan(run genai.Run) Plan {
	p := Plan{run: run, priced: e.priced(run.Steps), samples: e.config.Samples}
	if len(run.Steps) > 0 {
		first, seed := &run.Steps[0], fnv.New64a()
		_, _ = seed.Write(slices.Concat(run.TraceID[:], first.SpanID[:])) // never fails
		p.Agent, p.Seed = first.Service+"\x00"+first.Agent, seed.Sum64()
	}
	return e.withCosts(p)
}

// PlanHunt prices the same run for a hunt, which clears most steps with their first samples.
func (e *Engine) PlanHunt(p Plan) Plan {
	p.Hunt, p.samples = true, min(screenSamples, p.samples)
	return e.withCosts(p)
}

func (e *Engine) withCosts(p Plan) Plan {
	p.Steps = make([]genai.Usage, len(p.priced))
	for i := range p.Steps {
		p.Steps[i], _ = e.price(&p, i)
	}
	return p
}

// price changes as the endpoint shows whether it takes n.
func (e *Engine) price(p *Plan, step int) (expected, worst genai.Usage) {
	endpoint, err := e.router.Route(&p.priced[step])
	if err != nil {
		return expected, worst
	}
	return provider.Estimate(endpoint, &p.priced[step], p.samples), provider.EstimateAtWorst(endpoint, &p.priced[step], p.samples)
}

// Tokens is zero when no step can be sent.
func (p *Plan) Tokens() (sum int64) {
	for _, step := range p.Steps {
		sum += step.Tokens()
	}
	return sum
}

// priced parses the steps whose size may be that of media. Each step repeats the
// history, so if the largest of them has none, the others are not looked at.
func (e *Engine) priced(steps []genai.Step) []genai.Step {
	var doubtful []int
	for i := range steps {
		if provider.MayBeMostlyMedia(&steps[i]) {
			doubtful = append(doubtful, i)
		}
	}
	if len(doubtful) == 0 {
		return steps
	}
	slices.SortFunc(doubtful, func(a, b int) int { return steps[b].Size - steps[a].Size })
	priced := slices.Clone(steps)
	for _, i := range doubtful {
		// A step that fails here is reported when its turn comes.
		err := e.survive(func() error {
			loaded, err := e.router.Load(&steps[i])
			if err == nil {
				priced[i] = *loaded.Priced()
			}
			return err
		})
		if err == nil && priced[i].Size == steps[i].Size {
			break
		}
	}
	return priced
}

// AnalyzeAll starts runs in order, as far as a total budget goes, and has a result for every one.
func (e *Engine) AnalyzeAll(ctx context.Context, plans []Plan) []Result {
	asked, lanes := make([]budget.Run, len(plans)), 0
	for i := range plans {
		asked[i] = plans[i].Run
	}
	for _, endpoint := range e.config.Endpoints {
		lanes += endpoint.MaxInFlight
	}
	results, ended, done := make([]Result, len(plans)), make(chan struct{}, len(plans)), 0
	var work sync.WaitGroup
	for i, grant := range e.budget.AdmitInOrder(ctx, asked) {
		work.Go(func() {
			results[i] = e.Carry(ctx, plans[i], grant)
			ended <- struct{}{}
		})
		// A hunt's first run goes alone, since its answers show whether the server has log probabilities.
		for running := i + 1 - done; running >= max(lanes, 1) || plans[i].Hunt && done == 0; running-- {
			<-ended
			done++
		}
	}
	work.Wait()
	return results
}
