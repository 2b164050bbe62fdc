package record

import (
	"cmp"
	"math"
	"slices"
)

// These were chosen on the example's practice tasks; docs/measurements.md has the figures.
const (
	// leastCosine keeps a guideline from requests about something else.
	leastCosine = 0.35
	// leastLead is how far the target's steps must be ahead of every other action's.
	leastLead = 0.15
	// supportSteps is how many different requests speak for an action.
	supportSteps = 4
	// unseenSteps holds the centre near zero while few steps are known.
	unseenSteps = 4
	// leastDice is where fingerprints stop meeting by chance.
	leastDice = 0.3
)

// MaxVisits is how many of an agent's latest steps an Atlas is made of.
const MaxVisits = 2000

// Atlas is the steps of one agent whose actions worked or failed. It says where a guideline belongs, for
// retrieval and for the test of harm alike.
//
// All requests to one agent resemble each other, so embeddings are compared after
// their mean is taken away. One neighbour often misleads, so an action counts by the mean of several.
type Atlas struct {
	places []place
	// centres has the mean for each embedder.
	centres map[space][]float32
}

type space struct {
	embedder   string
	dimensions int
}

func spaceOf(s *Situation) space { return space{s.Embedder, len(s.Embedding)} }

type place struct {
	*Visit
	centred []float32
}

// NewAtlas keeps pointers into visits.
func NewAtlas(visits []Visit) *Atlas {
	a := &Atlas{centres: map[space][]float32{}}
	counts, counted := map[space]float32{}, map[string]bool{}
	for i := range visits {
		if v := &visits[i]; len(v.Embedding) > 0 && !counted[string(v.Embedding)] {
			in := spaceOf(&v.Situation)
			if a.centres[in] == nil {
				a.centres[in] = make([]float32, in.dimensions)
			}
			for d, x := range unit(signed(v.Embedding)) {
				a.centres[in][d] += x
			}
			counted[string(v.Embedding)] = true
			counts[in]++
		}
	}
	for in, centre := range a.centres {
		for d := range centre {
			centre[d] /= counts[in] + unseenSteps
		}
	}
	for i := range visits {
		if visits[i].Settled() || visits[i].blamed() {
			a.places = append(a.places, place{&visits[i], a.centred(&visits[i].Situation)})
		}
	}
	return a
}

func signed(embedding []byte) []float32 {
	vector := make([]float32, len(embedding))
	for d, b := range embedding {
		vector[d] = float32(int8(b)) //nolint:gosec // the bytes are signed
	}
	return vector
}

func dot(a, b []float32) float64 {
	var sum float32
	for d := range a {
		sum += a[d] * b[d]
	}
	return float64(sum)
}

func unit(vector []float32) []float32 {
	length := float32(math.Sqrt(max(dot(vector, vector), 1e-12)))
	for d := range vector {
		vector[d] /= length
	}
	return vector
}

func (a *Atlas) centred(s *Situation) []float32 {
	vector := unit(signed(s.Embedding))
	for d, x := range a.centres[spaceOf(s)] {
		vector[d] -= x
	}
	return unit(vector)
}

// Without is the atlas as it would be had some steps never come. It keeps the centre.
func (a *Atlas) Without(unseen func(*Visit) bool) *Atlas {
	return &Atlas{slices.DeleteFunc(slices.Clone(a.places), func(p place) bool { return unseen(p.Visit) }), a.centres}
}

// View is an Atlas as seen from one step.
type View struct {
	atlas   *Atlas
	step    *Situation
	centred []float32
	// worked and failed have the steps that fit this one, by their kind of action, nearest first.
	worked, failed map[ActionKey][]neighbour
}

type neighbour struct {
	*Situation
	centred  []float32
	nearness float64
}

func nearestFirst(a, b neighbour) int { return cmp.Compare(b.nearness, a.nearness) }

// From looks around a step. Steps that cannot be compared with it by its own means are left out.
func (a *Atlas) From(step *Situation) *View {
	v := &View{atlas: a, step: step, centred: a.centred(step), worked: map[ActionKey][]neighbour{}, failed: map[ActionKey][]neighbour{}}
	for _, p := range a.places {
		if p.Fits(step) && (len(step.Embedding) == 0 || step.Comparable(&p.Situation)) {
			steps := v.failed
			if p.Settled() {
				steps = v.worked
			}
			steps[p.Action.Kind()] = append(steps[p.Action.Kind()], v.neighbour(&p.Situation, p.centred))
		}
	}
	for _, byKind := range []map[ActionKey][]neighbour{v.worked, v.failed} {
		for _, steps := range byKind {
			slices.SortStableFunc(steps, nearestFirst)
		}
	}
	return v
}

func (v *View) neighbour(s *Situation, centred []float32) neighbour {
	if v.step.Comparable(s) {
		return neighbour{s, centred, dot(v.centred, centred)}
	}
	return neighbour{s, centred, v.step.Likeness(s)}
}

// Favours says whether a guideline with these sources belongs at the step, and how near it is.
// A narrow one belongs only where the step is alike a source. A step with no embedding
// must also match the guideline's words, which is for the caller to check.
func (v *View) Favours(sources []*Situation, target ActionKey, narrow bool) (nearness float64, ok bool) {
	byWords := len(v.step.Embedding) == 0
	var own []neighbour
	for _, source := range sources {
		if source.Fits(v.step) && (byWords || v.step.Comparable(source)) {
			own = append(own, v.neighbour(source, v.atlas.centred(source)))
		}
	}
	if len(own) == 0 {
		return 0, false
	}
	source := slices.MinFunc(own, nearestFirst)
	if same := v.step.SameRequest(source.Situation); same || narrow || byWords {
		return source.nearness, (same || !narrow) && !v.rivalIsNearer(target, source)
	}
	// Any step at which the target worked speaks for it, and a nearer one at which it failed against.
	own = append(own, v.worked[target.Kind()]...)
	slices.SortStableFunc(own, nearestFirst)
	if failed := v.failed[target.Kind()]; len(failed) > 0 && failed[0].nearness > own[0].nearness {
		return 0, false
	}
	rivalSupport := 0.0
	for kind, steps := range v.worked {
		if kind != target.Kind() {
			rivalSupport = max(rivalSupport, v.support(steps))
		}
	}
	return source.nearness, !v.rivalIsNearer(target, own[0]) && v.step.Likeness(own[0].Situation) >= leastCosine && v.support(own)-rivalSupport >= leastLead
}

func (v *View) rivalIsNearer(target ActionKey, than neighbour) bool {
	for kind, steps := range v.worked {
		if near := steps[0].nearness; kind != target.Kind() && near > than.nearness && (len(v.step.Embedding) > 0 || near >= leastDice) {
			return true
		}
	}
	return false
}

// support is the step's nearness to the mean of the nearest different requests among steps.
func (v *View) support(steps []neighbour) float64 {
	var counted []*Situation
	mean := make([]float32, len(v.centred))
	for _, s := range steps {
		if len(counted) == supportSteps {
			break
		}
		if !slices.ContainsFunc(counted, s.SameRequest) {
			counted = append(counted, s.Situation)
			for d, x := range s.centred {
				mean[d] += x
			}
		}
	}
	return dot(v.centred, unit(mean))
}
