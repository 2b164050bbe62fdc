package guideline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

// ErrSteady is the error for a step at which the model always did as wished.
var ErrSteady = errors.New("the model took the expected action in every sample, so a guideline has nothing to improve")

// Wish is a person's choice of the right action at a step.
type Wish struct {
	// Text is the person's own guideline. Empty lets the model write one.
	Text string
	// Example takes the action. It is used if no real answer does.
	Example genai.Answer
	// Misses returns the answers that do not take it.
	Misses func(context.Context, []genai.Answer) ([]genai.Answer, error)
}

// Check refuses a text that would be refused from the model.
func (wish Wish) Check(req *genai.Request) error {
	if wish.Text == "" {
		return nil
	}
	allowed := vocabularyOf(req.Tools)
	allowed.byPerson = true
	for _, message := range req.Messages {
		allowed.show(textOf(message))
	}
	if fault := faultOf(wish.Text, allowed); fault != "" {
		return fmt.Errorf("%s A guideline is one sentence of plain words, such as \"When several orders match, ask which.\"", fault)
	}
	return nil
}

// ForWish puts a guideline for a person's choice through the same tests as any other.
func (w *Writer) ForWish(ctx context.Context, flip Flip, wish Wish, pay Payers) (*record.Guideline, error) {
	if err := wish.Check(&flip.Exchange.Request); err != nil {
		return nil, err
	}
	count := func(ctx context.Context, samples []genai.Answer) (int, error) {
		misses, err := wish.Misses(ctx, samples)
		return len(misses), err
	}
	// The test reads these samples again. Here they show what the model does instead.
	without := &pool{draw: w.samples(flip.LoadedStep, provider.ReplayOptions{}, pay.Validation)}
	if _, err := baseline(ctx, trialOf(without.reader(), count)); err != nil {
		return nil, err
	}
	s, recorded, err := w.sideOf(ctx, flip, wish, without.drawn)
	if err != nil {
		return nil, err
	}
	a := w.newAttempt(flip, s, pay)
	a.own, a.count, a.recorded = strings.Join(strings.Fields(wish.Text), " "), count, recorded
	guideline, err := a.run(ctx, without)
	w.source(guideline, flip)
	if meta := &guideline.Metadata; meta.Validation.Passed {
		meta.Basis = record.ByPerson
		meta.Judge()
	}
	return guideline, err
}

// sideOf sets the wished action against the commonest miss. recorded says that production took the wished one.
func (w *Writer) sideOf(ctx context.Context, flip Flip, wish Wish, samples []genai.Answer) (s side, recorded bool, err error) {
	var hits, misses []genai.Answer
	for i, answer := range slices.Concat([]genai.Answer{flip.Exchange.Answer}, samples) {
		missed, err := wish.Misses(ctx, []genai.Answer{answer})
		if err != nil {
			return s, false, err
		}
		if misses = append(misses, missed...); len(missed) == 0 {
			hits, recorded = append(hits, answer), recorded || i == 0
		}
	}
	options, err := w.optionsOf(ctx, &flip.Exchange.Request, slices.Concat(append(hits, wish.Example)[:1], misses))
	if err != nil {
		return s, false, err
	}
	if len(options) < 2 {
		return s, false, ErrSteady
	}
	rival := slices.MaxFunc(options[1:], func(a, b option) int { return len(a.Members) - len(b.Members) })
	return side{target: options[0], rival: rival}, recorded, nil
}

// TryBlock puts a block of guidelines at the end of the instructions of every stable step that is known of an agent.
func (w *Writer) TryBlock(ctx context.Context, agent genai.Source, block string, payer provider.Payer) (tried int, harmed []genai.Step, err error) {
	for _, step := range w.known.of(agentOf(agent)).settled {
		if !step.Visit.Stable {
			continue
		}
		harms, err := w.harms(ctx, step.LoadedStep, provider.ReplayOptions{SystemAppend: block}, payer)
		if err != nil {
			return tried, harmed, err
		}
		if tried++; harms {
			harmed = append(harmed, step.Step)
		}
	}
	return tried, harmed, nil
}
