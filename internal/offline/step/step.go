// Package step takes one step apart: its request, its rival answers and the cause of its tie.
// It calls a model only through the engine, and what it draws enters no rate.
package step

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/engine/why"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/cases"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// find reads the step with a span id. It keeps a run of each agent too, against which a change's agents are checked.
func find(files offline.Files, config *offline.Settings, span string) (runs []genai.Run, trace genai.TraceID, found *genai.Step, err error) {
	steps, agents := 0, map[string]bool{}
	files.Keep = func(run genai.Run) (keep bool) {
		for _, step := range run.Steps {
			keep = keep || !agents[step.Agent] || offline.SameID(span, step.SpanID.String())
			steps, agents[step.Agent] = steps+1, true
		}
		return keep
	}
	config.Intake.Trials.Unused = true
	if runs, _, err = files.Runs(config); err != nil {
		return nil, trace, nil, err
	}
	for _, run := range runs {
		for i := range run.Steps {
			if !offline.SameID(span, run.Steps[i].SpanID.String()) {
				continue
			}
			if found != nil {
				return nil, trace, nil, fmt.Errorf("the runs %s and %s both have a span %s; choose one with --trace", trace, run.TraceID, span)
			}
			trace, found = run.TraceID, &run.Steps[i]
		}
	}
	if found == nil {
		err = fmt.Errorf("no model call has the span id %.40q, of the %s in the files\n'flippoint analyze' prints the span id of each flip", span, console.Count(steps, "step"))
	}
	return runs, trace, found, err
}

// Report is one step, with what was asked of it. It holds content.
type Report struct {
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
	genai.Source
	Change offline.WhatIf `json:"change,omitzero"`
	// User is the last thing that the user wrote.
	User    string  `json:"user"`
	Samples int     `json:"samples"`
	Groups  []Group `json:"groups"`
	// Tools are those that the groups call, as the request describes them.
	Tools   []Tool `json:"tools"`
	Widened bool   `json:"temperature_raised"`
	*why.Result
	Tokens int64  `json:"tokens"`
	Saved  *Saved `json:"saved,omitempty"`
	// Body is the request for one sample.
	Body []byte `json:"-"`

	trace   genai.TraceID
	probe   *engine.Probe
	samples []genai.Answer
}

// Group is a decision with its share of the samples.
type Group struct {
	record.Group
	Share stats.Estimate `json:"share"`
}

// Tool is a tool's name and description.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Saved is the case that was written.
type Saved struct {
	Path   string `json:"path"`
	Expect string `json:"expect"`
}

// Options say which step is opened, how it is changed, and what may be spent on it.
type Options struct {
	Span   string
	Change offline.WhatIf
	// MaxTokens caps all calls together. Zero is no cap.
	MaxTokens int64
}

// Open finds a step in the files, and starts the report on it. It calls no model.
func Open(files offline.Files, config *offline.Settings, endpoints *provider.Endpoints, options Options) (*Report, error) {
	runs, trace, step, err := find(files, config, options.Span)
	if err != nil {
		return nil, err
	}
	offline.NoteUnusedTools(files.Stderr, config, step)
	if err := options.Change.Apply(endpoints, offline.StepsOf(runs)...); err != nil {
		return nil, err
	}
	probe, err := offline.NewEngine(config, endpoints, options.MaxTokens).Probe(step)
	if err != nil {
		return nil, fmt.Errorf("span %s cannot be replayed: %w", step.SpanID, console.WithFix(err))
	}
	return &Report{
		TraceID: trace.String(), SpanID: step.SpanID.String(), Source: step.Source, Change: options.Change, Body: probe.Body,
		User: probe.Exchange.Request.LastUserText(), Groups: []Group{}, Tools: []Tool{}, trace: trace, probe: probe,
	}, nil
}

// Save writes the step as a case. With an empty expect, production's action is the right one.
func (r *Report) Save(path, expect string) (err error) {
	c := cases.Case{TraceID: r.trace, Step: r.probe.Step, Expect: cases.ActionOf(r.probe.Exchange.Answer)}
	if expect != "" {
		if c.Expect, err = cases.ParseAction(expect, r.probe.Exchange.Request.Tools); err != nil {
			return fmt.Errorf("--expect: %w", err)
		}
	} else if answer := r.probe.Exchange.Answer; answer.Size() == 0 || answer.Truncated || answer.Malformed || answer.Filtered {
		return fmt.Errorf("production's answer to span %s is empty, cut short or broken; name the right action with --expect", r.SpanID)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	if err := c.Save(path); err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	r.Saved = &Saved{path, c.Expect.String()}
	return nil
}

// Sample asks the model n times, and sorts the answers.
func (r *Report) Sample(ctx context.Context, n int) error {
	replay, err := r.probe.Replay(r.probe.Options())
	if err == nil {
		r.samples, err = replay.Draw(ctx, r.probe.Payer(), n)
	}
	if err != nil {
		return console.WithFix(err)
	}
	groups, err := r.probe.Group(ctx, slices.Concat([]genai.Answer{r.probe.Exchange.Answer}, r.samples))
	if err != nil {
		return console.WithFix(err)
	}
	_, r.Widened = replay.Temperature()
	r.Samples, r.Tokens = n, r.probe.Spent().Tokens()
	for _, g := range engine.GroupRecords(groups, true, nil) {
		r.Groups = append(r.Groups, Group{g, stats.Share(g.Count, n)})
		for _, tool := range r.probe.Exchange.Request.Tools {
			if shown := (Tool{tool.Name, tool.Description}); slices.Contains(g.Tools, tool.Name) && !slices.Contains(r.Tools, shown) {
				r.Tools = append(r.Tools, shown)
			}
		}
	}
	return nil
}

// Explain looks for the cause of the tie that Sample showed, within most samples in all.
func (r *Report) Explain(ctx context.Context, most int, stderr io.Writer) error {
	fmt.Fprintf(stderr, "Leaving out parts of the request, for at most %s. --max-tokens caps the cost.\n", console.Count(most, "sample"))
	p := r.probe
	result, err := why.Explain(ctx, why.Step{LoadedStep: p.LoadedStep, Options: p.Options(), Payer: p.Payer(), Group: p.Group}, r.samples, most)
	r.Result, r.Tokens = &result, p.Spent().Tokens()
	return console.WithFix(err)
}
