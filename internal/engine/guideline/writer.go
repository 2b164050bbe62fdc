// Package guideline turns a side of a flip point into a sentence of advice, and tests it.
// It calls models only through provider and embedding, and keeps its attempts in a Memory that the caller may save.
package guideline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/record/words"
)

const (
	// maxTaskLength bounds a task's description, in characters.
	maxTaskLength      = 300
	rememberedReadings = 256
)

// Options are a Writer's settings.
type Options struct {
	// Model writes the text, on the step's own endpoint. Empty means the step's model.
	Model string
	// WithValues lets records hold argument values and the allowed words of the task.
	WithValues bool
	Replay     provider.ReplayOptions
	// Embeddings is nil where steps are compared by their words.
	Embeddings *embedding.Client
}

// Flip is a flip point with the answers that showed it, production's first.
type Flip struct {
	Step
	Run     *genai.Run
	Answers []genai.Answer
	// Earlier and Later load the nearest settled steps of the same agent in the same run.
	Earlier, Later func() []Step
	// Causes are the parts of the prompt that were found to make the step flip.
	Causes []string
}

// Payers pay for the two kinds of call.
type Payers struct {
	Writing, Validation provider.Payer
}

// Writer makes one attempt at a guideline for each side of a flip. It is safe for concurrent use.
type Writer struct {
	options Options
	rules   *decision.Rules
	memory  *Memory
	known   known
	// readings holds the model's reading of the instructions, by the hash of the question.
	readings *lru.Cache[string, string]
}

// NewWriter returns a Writer that keeps its attempts in memory.
func NewWriter(options Options, rules *decision.Rules, memory *Memory) *Writer {
	readings, _ := lru.New[string, string](rememberedReadings) // fails only on size 0
	return &Writer{options: options, rules: rules, memory: memory, readings: readings}
}

// For returns a guideline for each side of a flip that is worth one, with the flip's step as their source.
func (w *Writer) For(ctx context.Context, flip Flip, pay Payers) (guidelines []record.Guideline, err error) {
	sides, err := w.sidesOf(ctx, flip)
	if err != nil {
		return nil, err
	}
	visits := w.known.of(agentOf(flip.Source)).visits
	for i := range sides {
		target, rival := sides[i].keys()
		sides[i].outcomes = record.OutcomesAt(visits, []*record.Situation{&flip.Visit.Situation}, target, rival)
	}
	without := &pool{draw: w.samples(flip.LoadedStep, provider.ReplayOptions{}, pay.Validation)}
	for _, s := range worthTesting(sides) {
		guideline, err := w.forSide(ctx, flip, s, without, pay)
		if guideline != nil {
			guidelines = append(guidelines, *guideline)
		}
		if err != nil {
			return guidelines, err
		}
	}
	return guidelines, nil
}

func (w *Writer) forSide(ctx context.Context, flip Flip, s side, without *pool, pay Payers) (*record.Guideline, error) {
	r := reachOf(flip, s)
	wanted := &Attempt{Flip: s.flipKey(flip), Step: &flip.Visit.Situation, agent: r.agent, key: r.target}
	if !s.byValue() {
		wanted.Target = s.target.Outline()
	}
	a, err := w.memory.once(ctx, wanted, func() (*record.Guideline, error) { return w.newAttempt(flip, s, pay).run(ctx, without) })
	guideline := w.memory.guideline(a)
	if guideline == nil {
		return nil, err
	}
	meta, v := &guideline.Metadata, &guideline.Metadata.Validation
	if v.TargetKey == "" { // an attempt of 0.1.0
		v.TargetKey, v.RivalKey = s.keys()
		v.Passed = meta.Status == record.Validated
	}
	w.source(guideline, flip)
	v.Outcomes = s.outcomes
	if a != wanted && v.Passed && v.StableSteps == 0 {
		err = w.tryLate(ctx, guideline, flip.after(s, guideline.Content, w.known.of(r.agent)), pay)
	}
	if err == nil && v.Passed && v.Hint == "" && !s.outcomes.Back() {
		v.Hint, v.Hinted, err = w.hint(ctx, flip, s, pay.Writing)
	}
	meta.Judge()
	w.memory.keep(a, *guideline, &r)
	return guideline, err
}

func reachOf(flip Flip, s side) reach {
	target, _ := s.keys()
	return reach{agentOf(flip.Source), flip.Endpoint, flip.Visit, target}
}

// source names flip as the source of a guideline.
func (w *Writer) source(guideline *record.Guideline, flip Flip) {
	meta, task := &guideline.Metadata, taskOf(&flip.Exchange.Request)
	meta.TraceID, meta.SpanID = flip.Run.TraceID.String(), flip.SpanID.String()
	meta.ConversationID, meta.SeenAt = flip.Run.ConversationID, flip.Start.UTC()
	meta.AfterTool, meta.Situation = flip.Visit.After, &flip.Visit.Situation
	meta.TaskFingerprint, meta.TaskDescription = words.Fingerprint(termsOf(task)), meta.Trigger
	if w.options.WithValues {
		task = clip(strings.Join(strings.Fields(task), " "), maxTaskLength)
		allowed := vocabularyOf(flip.Exchange.Request.Tools)
		allowed.show(task)
		meta.TaskDescription, _ = allowed.redact(task)
	}
}

// Retest tries an agent's guidelines that have met no stable step on those that a run has brought, and returns the ones that met some.
func (w *Writer) Retest(ctx context.Context, agent genai.Source, run genai.TraceID, pay Payers) (tested []record.Guideline, err error) {
	brought, id := w.known.of(agentOf(agent)), run.String()
	if brought.settled = slices.DeleteFunc(brought.settled, func(s Step) bool { return s.Visit.Run != id }); len(brought.settled) == 0 {
		return nil, nil
	}
	for a, r := range w.memory.takeUntested(agentOf(agent)) {
		guideline := w.memory.guideline(a)
		// With embeddings, a known step that took another action keeps the guideline away by itself.
		steps := slices.DeleteFunc(brought.near(*r, guideline.Content), func(s Step) bool {
			return r.source.Comparable(&s.Visit.Situation) && s.Visit.Action.Kind() != r.target.Kind()
		})
		err = errors.Join(err, w.tryLate(ctx, guideline, placedLast(steps, guideline.Content), pay))
		if w.memory.keep(a, *guideline, r); guideline.Metadata.Validation.StableSteps > 0 {
			tested = append(tested, *guideline)
		}
	}
	slices.SortFunc(tested, func(a, b record.Guideline) int { return strings.Compare(a.ID, b.ID) })
	return tested, err
}

// tryLate tests for harm a text that someone may have read, and so is not rewritten.
func (w *Writer) tryLate(ctx context.Context, guideline *record.Guideline, steps []placed, pay Payers) error {
	meta := &guideline.Metadata
	harmed, err := w.tryOn(ctx, steps, &meta.Validation, pay)
	if harmed != nil {
		meta.Status, meta.Basis = record.Rejected, ""
	}
	return err
}

func (w *Writer) ask(ctx context.Context, flip Flip, system, user string, payer provider.Payer) (string, error) {
	const room = 1024
	return flip.Endpoint.Ask(ctx, payer, provider.Question{Model: cmp.Or(w.options.Model, flip.Model), System: system, User: user, MaxTokens: room})
}

// hint is the first action that the model names when asked what the instructions call for.
func (w *Writer) hint(ctx context.Context, flip Flip, s side, payer provider.Payer) (hint string, target bool, err error) {
	question := readerPrompt(flip, s)
	reply, asked := w.readings.Get(record.ID(question))
	if !asked {
		if reply, err = w.ask(ctx, flip, readerInstructions, question, payer); err != nil {
			return "", false, err
		}
		reply = thinking.ReplaceAllString(reply, "")
		w.readings.Add(record.ID(question), reply)
	}
	hint, first, length := "none of the actions", len(reply), 0
	offer := func(label, name string, isTarget bool) {
		if at := strings.Index(reply, label); at >= 0 && (at < first || (at == first && len(label) > length)) {
			hint, target, first, length = name, isTarget, at, len(label)
		}
	}
	offer(s.label(s.target), s.target.Describe(false), true)
	offer(s.label(s.rival), s.rival.Describe(false), false)
	for _, tool := range flip.Exchange.Request.Tools {
		offer(tool.Name, tool.Name, false)
	}
	return hint, target, nil
}
