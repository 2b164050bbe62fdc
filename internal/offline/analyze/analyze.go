// Package analyze scores every run of an export within a total budget. It calls models,
// through the engine, and touches no store.
package analyze

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
)

// Job is the runs of an export, and what may be spent on them.
type Job struct {
	Options
	config engine.Config
	router engine.Router
	runs   []genai.Run
	trials []record.Trial
}

// Options are what analyze has beyond the processor's settings.
type Options struct {
	// MaxTokens caps the whole job. Zero is no cap.
	MaxTokens int64
	Hunt      bool
	Change    offline.WhatIf
}

// New reads the runs in the files. It calls no model.
func New(files offline.Files, config *offline.Settings, endpoints *provider.Endpoints, options Options) (*Job, error) {
	runs, trials, err := files.Runs(config)
	if err == nil {
		offline.NoteUnusedTools(files.Stderr, config, offline.StepsOf(runs)...)
		err = options.Change.Apply(endpoints, offline.StepsOf(runs)...)
	}
	return &Job{options, config.Engine, engine.Router{Endpoints: endpoints}, runs, trials}, err
}

// Do reports on every run, whatever happens. Its error is about an endpoint that never worked.
func (j *Job) Do(ctx context.Context, stderr io.Writer) (*Report, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	steps := 0
	for i := range j.runs {
		steps += len(j.runs[i].Steps)
	}
	var onStep func()
	health := &health{giveUp: giveUp, alone: len(j.config.Endpoints) == 1}
	analyser := engine.New(j.config, j.router.Endpoints, budget.NewTotal(j.MaxTokens), engine.Hooks{
		OnStep:       func() { health.stepEnded(); onStep() },
		OnError:      health.failed,
		OnJudgeError: func(err error) { health.note(fmt.Errorf("the judge: %w", err)) },
	})
	plans, tokens := make([]engine.Plan, len(j.runs)), int64(0)
	for i, run := range j.runs {
		plans[i] = analyser.Plan(run)
		if tokens += plans[i].Tokens(); j.Hunt {
			plans[i] = analyser.PlanHunt(plans[i])
		}
	}
	console.English.Fprintf(stderr, "Scoring %s in %s, for about %d tokens. It costs more if a Chat Completions model gives only one sample a call.\n", console.Count(steps, "step"), console.Count(len(j.runs), "run"), tokens)
	onStep, endProgress := console.StepProgress(stderr, steps)
	results := analyser.AnalyzeAll(ctx, plans)
	endProgress()

	// Giving up on an endpoint ends the other steps as Ctrl-C would, but the endpoint is their reason.
	for i := range results {
		for k, step := range results[i].Scorecard.Steps {
			if step.SkipReason == genai.Shutdown && errors.Is(context.Cause(ctx), genai.ProviderError) {
				results[i].Scorecard.Steps[k].SkipReason = genai.ProviderError
			}
		}
	}
	if j.neverWorked(results) {
		return j.Report(results), fmt.Errorf("the endpoint never worked, so none of its steps was scored\n%w", errors.Join(health.distinct...))
	}
	for _, err := range health.distinct {
		fmt.Fprintln(stderr, "Some calls failed:", console.Safe(err.Error()))
	}
	report := j.Report(results)
	if skipped := report.Skipped; report.Scored == 0 && skipped[genai.Cleared] == 0 && skipped[genai.OverBudget]+skipped[genai.CallTooCostly] > 0 {
		j.explainCap(stderr)
	}
	return report, nil
}

// usualOutputCap is above the output cap of most calls.
const usualOutputCap = 8192

// explainCap says what it takes to score a step. A call's input is reserved by its length at most.
func (j *Job) explainCap(stderr io.Writer) {
	var dearest, enough int64
	for i := range j.runs {
		for step, endpoint := range j.router.Routed(&j.runs[i]) {
			cost := provider.EstimateWithoutN(endpoint, step, j.config.Samples).Tokens()
			dearest, enough = max(dearest, cost), max(enough, cost+int64(step.Size)+usualOutputCap)
		}
	}
	console.English.Fprintf(stderr, "Nothing was scored, because %s paid for no whole step. A step here costs up to about %d,\n"+
		"and each call must have room for the longest answer that it could get. Try --max-tokens %s.\n",
		console.Count(j.MaxTokens, "token"), dearest, strconv.FormatInt((enough/1000+1)*1000, 10))
}
