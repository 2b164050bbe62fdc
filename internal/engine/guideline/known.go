package guideline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/record/words"
)

const (
	// nearSteps is how many stable steps of other runs a guideline is tried on, among the nearest consideredSteps.
	nearSteps, consideredSteps = 2, 16
	// These two bound the text held for that, at 16 MiB.
	maxSettledSteps = 512
	maxSettledBytes = 16 << 20
	maxSettledSize  = 256 << 10
)

// Step is a step that can be replayed, with what it was like.
type Step struct {
	provider.LoadedStep
	Visit *record.Visit
}

type agentID struct{ service, agent string }

func agentOf(source genai.Source) agentID { return agentID{source.Service, source.Agent} }

type agentVisit struct {
	agentID
	*record.Visit
}

// known is the latest steps that this process has scored. It is never saved.
type known struct {
	mu           sync.Mutex
	visits       []agentVisit
	settled      []Step
	settledBytes int
}

// Visit says what a step is like, and what production did there. With an error it lacks only the embedding.
func (w *Writer) Visit(ctx context.Context, step provider.LoadedStep, payer provider.Payer) (*record.Visit, error) {
	request := &step.Exchange.Request
	action, err := w.actionOf(ctx, request, step.Exchange.Answer)
	if err != nil {
		return nil, err
	}
	visit := &record.Visit{Situation: situationOf(request), Action: action}
	if w.options.Embeddings == nil {
		return visit, nil
	}
	visit.Embedding, err = w.options.Embeddings.Embed(ctx, taskOf(request), func(most int64) (func(int64), error) {
		settle, err := payer.Reserve(ctx, genai.Usage{Input: most})
		return func(spent int64) { settle(genai.Usage{Input: spent}) }, err
	})
	if err != nil {
		return visit, fmt.Errorf("%w: %w", genai.ProviderError, err)
	}
	if visit.Embedding != nil {
		visit.Embedder = w.options.Embeddings.Model
	}
	return visit, nil
}

func (w *Writer) actionOf(ctx context.Context, req *genai.Request, answer genai.Answer) (record.ActionKey, error) {
	alone, err := w.rules.Alone(ctx, req, answer)
	if err != nil {
		return "", err
	}
	return record.NewActionKey(alone.Outline(), alone.Describe(true)), nil
}

// Note adds a step of a run that is scored. The visit must not change afterwards.
func (w *Writer) Note(source genai.Source, visit *record.Visit) {
	k := &w.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.visits = append(k.visits, agentVisit{agentOf(source), visit})
	k.visits = k.visits[max(0, len(k.visits)-record.MaxVisits):]
}

// NoteSettled offers a settled step for later guidelines of its agent to be tried on.
// load is called unless a step like it is held already.
func (w *Writer) NoteSettled(step *genai.Step, visit *record.Visit, load func() (provider.LoadedStep, error)) {
	k := &w.known
	k.mu.Lock()
	held := slices.ContainsFunc(k.settled, func(s Step) bool {
		return agentOf(s.Source) == agentOf(step.Source) && s.Model == step.Model && (s.Visit.Stable || !visit.Stable) &&
			s.Visit.Action.Kind() == visit.Action.Kind() && identical(s.Visit, visit)
	})
	k.mu.Unlock()
	if held || step.Size > maxSettledSize {
		return
	}
	loaded, err := load()
	if err != nil {
		return
	}
	loaded.Load = nil // it holds the whole trace
	k.mu.Lock()
	defer k.mu.Unlock()
	k.settled, k.settledBytes = append(k.settled, Step{loaded, visit}), k.settledBytes+step.Size
	for len(k.settled) > maxSettledSteps || k.settledBytes > maxSettledBytes {
		k.settledBytes -= k.settled[0].Size
		k.settled = slices.Delete(k.settled, 0, 1)
	}
}

func identical(a, b *record.Visit) bool {
	return a.After == b.After && a.Fingerprint == b.Fingerprint && slices.Equal(a.Result, b.Result)
}

// survey is what was known of one agent at one time.
type survey struct {
	visits  []record.Visit
	settled []Step
	atlas   func() *record.Atlas
}

func (k *known) of(agent agentID) *survey {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := &survey{}
	for _, v := range k.visits {
		if v.agentID == agent {
			s.visits = append(s.visits, *v.Visit)
		}
	}
	for _, step := range k.settled {
		if agentOf(step.Source) == agent {
			s.settled = append(s.settled, step)
		}
	}
	s.atlas = sync.OnceValue(func() *record.Atlas { return record.NewAtlas(s.visits) })
	return s
}

// reach is where a guideline comes from, and where it steers.
type reach struct {
	agent    agentID
	endpoint *provider.Endpoint
	source   *record.Visit
	target   record.ActionKey
}

// near picks the stable steps at which a text would be served if they were new, those that
// took another action first. It keeps to the source's endpoint, since the text comes from its prompt.
func (v *survey) near(r reach, text string) (steps []Step) {
	source := &r.source.Situation
	likeness := map[*record.Visit]float64{}
	nearest := slices.DeleteFunc(slices.Clone(v.settled), func(s Step) bool {
		likeness[s.Visit] = source.Likeness(&s.Visit.Situation)
		return !s.Visit.Stable || s.Endpoint != r.endpoint || !source.Fits(&s.Visit.Situation) || identical(s.Visit, r.source)
	})
	slices.SortStableFunc(nearest, func(a, b Step) int { return cmp.Compare(likeness[b.Visit], likeness[a.Visit]) })
	var agreeing []Step
	for _, s := range nearest[:min(len(nearest), consideredSteps)] {
		at := s.Visit.Situation
		if !source.Comparable(&at) {
			if at.Embedding = nil; !source.Alike(&at) && !sharesWords(text, s) {
				continue
			}
		}
		others := v.atlas().Without(func(other *record.Visit) bool { return identical(other, s.Visit) })
		switch _, served := others.From(&at).Favours([]*record.Situation{source}, r.target, false); {
		case served && s.Visit.Action.Kind() == r.target.Kind():
			agreeing = append(agreeing, s)
		case served:
			steps = append(steps, s)
		}
	}
	steps = append(steps, agreeing...)
	return steps[:min(len(steps), nearSteps)]
}

// following finds a step of the same task as from that read the result of one of these tools next.
func (v *survey) following(from Step, tools []string) []Step {
	for _, s := range slices.Backward(v.settled) {
		if slices.Contains(tools, s.Visit.After) && from.Visit.SameRequest(&s.Visit.Situation) &&
			modelTurns(&s.Exchange.Request) == modelTurns(&from.Exchange.Request)+1 {
			return []Step{s}
		}
	}
	return nil
}

// sharesWords errs towards true, against retrieval's own rule for words.
func sharesWords(text string, s Step) bool {
	task := termsOf(taskOf(&s.Exchange.Request))
	return slices.ContainsFunc(words.Terms(text), func(term string) bool { return slices.Contains(task, term) })
}
