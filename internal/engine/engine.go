// Package engine analyses runs: a run goes in, and a scorecard and guidelines come
// out. The processor and the CLI both drive it. It sees no pdata, files or SQL, and reaches models only through provider.
package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/engine/guideline"
	"github.com/flippoint/flippoint/internal/engine/judge"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// Hooks let a caller follow the work. Each may be nil, and is called concurrently.
type Hooks struct {
	// OnStep is called once for each step, scored or not.
	OnStep func()
	// OnSpend is called after each model call.
	OnSpend func(genai.Source, Purpose, genai.Usage)
	// OnError gets what ended a step or a guideline. It wraps a genai.Reason, and holds no content.
	OnError func(error)
	// OnJudgeError hears why a step's prose went unjudged. It holds no content.
	OnJudgeError func(error)
	// OnCounted gets each step of the fair sample once, as soon as its result is known, in a part of its run's scorecard.
	OnCounted func(part *record.Scorecard)
	// OnScorecard is called as soon as a run is scored, before its guidelines are written.
	OnScorecard func(record.Scorecard)
	Logger      *zap.Logger
	// Memory holds earlier attempts at guidelines.
	Memory *guideline.Memory
}

// Result is all that came of a run.
type Result struct {
	Scorecard  record.Scorecard
	Guidelines []record.Guideline
	Spent      genai.Usage
}

// Engine analyses runs. It is safe for concurrent use, and limits its own concurrency.
type Engine struct {
	config Config
	router Router
	budget *budget.Budget
	hooks  Hooks
	rules  *decision.Rules
	judges *judge.Panel
	replay provider.ReplayOptions
	// writer is nil unless guidelines are enabled.
	writer *guideline.Writer

	mu    sync.Mutex
	lanes map[*provider.Endpoint]chan struct{}
}

// New returns an Engine that spends from funds.
func New(config Config, endpoints *provider.Endpoints, funds *budget.Budget, hooks Hooks) *Engine {
	if hooks.Logger == nil {
		hooks.Logger = zap.NewNop()
	}
	if hooks.Memory == nil {
		hooks.Memory = guideline.NewMemory(nil)
	}
	e := &Engine{
		config: config,
		router: Router{endpoints},
		budget: funds,
		hooks:  hooks,
		rules:  decision.New(config.Decision),
		judges: judge.NewPanel(config.Judge),
		replay: provider.ReplayOptions{RecordedTemperature: config.Temperature == TemperatureRecorded},
		lanes:  map[*provider.Endpoint]chan struct{}{},
	}
	if config.Guidelines.Enabled {
		options := guideline.Options{Model: config.Guidelines.Model, WithValues: e.withValues(), Replay: e.replay, Embeddings: embedding.New(config.Guidelines.Embeddings)}
		e.writer = guideline.NewWriter(options, e.rules, hooks.Memory)
	}
	return e
}

// Analyze scores every step of a run, without asking the budget to admit it.
func (e *Engine) Analyze(ctx context.Context, run genai.Run) Result {
	plan := e.Plan(run)
	return e.Carry(ctx, plan, e.budget.GrantAll(plan.Run))
}

// Skip gives the scorecard of a run that is not analysed.
func (e *Engine) Skip(run genai.Run, why genai.Reason) record.Scorecard {
	steps := make([]record.Step, len(run.Steps))
	for i := range run.Steps {
		step := &run.Steps[i]
		_, err := e.router.Route(step)
		if err == nil {
			err = why
		}
		e.report(err)
		steps[i] = skipped(step, genai.ReasonOf(err))
	}
	return e.scorecard(&run, steps)
}

// Carry carries out as much of a plan as was granted, and closes the grant. A nil grant skips the run.
// A hunt scores only the steps that its first samples do not clear.
func (e *Engine) Carry(ctx context.Context, plan Plan, grant *budget.Grant) Result {
	if grant == nil {
		card := e.Skip(plan.run, genai.ReasonOf(cmp.Or[error](ctx.Err(), genai.OverBudget)))
		card.Hunted = plan.Hunt
		return Result{Scorecard: card}
	}
	defer grant.Close()
	a := &analysis{Engine: e, run: &plan.run, hunting: plan.Hunt, surveying: plan.surveying, grant: grant}
	a.lane.places = e.placesFor(a.run)
	defer a.lane.leave()

	steps, granted := make([]record.Step, len(a.run.Steps)), make([]bool, len(a.run.Steps))
	for _, i := range grant.Steps {
		granted[i] = true
	}
	refused := false
	do := func(i int, work func() (record.Step, error)) {
		err := e.guard(func() (err error) {
			steps[i], err = work()
			return err
		})
		if err != nil {
			steps[i] = skipped(&a.run.Steps[i], genai.ReasonOf(err))
		}
		refused = refused || errors.Is(err, genai.OverBudget)
		a.count(steps[i : i+1])
	}
	for i := range steps {
		if !granted[i] {
			do(i, func() (record.Step, error) {
				_, err := e.router.Route(&a.run.Steps[i])
				return record.Step{}, cmp.Or[error](err, genai.OverBudget)
			})
		}
	}
	// A whole run goes in order, so that each step finds the one before it in the provider's prompt cache.
	for _, i := range grant.Steps {
		do(i, func() (record.Step, error) { return a.scoreInTurn(ctx, &plan, i) })
	}
	slices.SortStableFunc(a.visited, func(x, y visited) int { return x.step.Start.Compare(y.step.Start) })
	a.noteVisits(ctx, steps)
	for i := range plan.Lost {
		steps[i].LostTo = plan.Lost[i].SkipReason
	}
	card := e.scorecard(a.run, steps)
	card.Hunted, card.Subset, card.Tokens = a.hunting, grant.Random && refused, a.spent.Tokens()
	if e.hooks.OnScorecard != nil {
		e.hooks.OnScorecard(card)
	}
	guidelines := a.writeGuidelines(ctx)
	return Result{Scorecard: card, Guidelines: guidelines, Spent: a.spent}
}

func (a *analysis) scoreInTurn(ctx context.Context, plan *Plan, step int) (record.Step, error) {
	keepLane := a.lane.yieldSoon()
	end, err := a.grant.Begin(ctx, step, func() (expected, worst genai.Usage) { return a.price(plan, step) })
	keepLane()
	if err != nil {
		return record.Step{}, err
	}
	defer end()
	a.lane.take(ctx)
	return a.scoreStep(ctx, &a.run.Steps[step])
}

func (a *analysis) count(ended []record.Step) {
	if a.hooks.OnStep != nil {
		a.hooks.OnStep()
	}
	if a.hooks.OnCounted != nil && !a.hunting {
		a.hooks.OnCounted(&record.Scorecard{
			TraceID: a.run.TraceID.String(), ConversationID: a.run.ConversationID, Start: a.run.Steps[0].Start, Late: a.run.Late, Steps: ended,
		})
	}
}

// guard runs one step's work, and reports how it ended.
func (e *Engine) guard(work func() error) error {
	err := e.survive(work)
	e.report(err)
	return err
}

// survive keeps a panic from costing more than the work in which it happens.
func (e *Engine) survive(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			// The panic's value stays out of the log: it may quote the span.
			e.hooks.Logger.Error("Analysing a step panicked", zap.StackSkip("stack", 2))
			err = genai.InternalError
		}
	}()
	return work()
}

func (e *Engine) report(err error) {
	if err != nil && e.hooks.OnError != nil {
		e.hooks.OnError(err)
	}
}

func (e *Engine) withValues() bool { return e.config.Records.Content == ContentActions }
