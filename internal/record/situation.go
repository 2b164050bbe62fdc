package record

import (
	"math"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/record/words"
)

const (
	// From these, two tasks count as the same request: by the cosine of their embeddings, or by
	// the share of their hashes in common. On the example's practice tasks, two that need
	// different actions reach a cosine of 0.79.
	alikeMeaning, alikeWords = 0.85, 0.6
	// alikeGist lets almost no general word differ, since "damaged" or "late" may decide the action.
	alikeGist = 0.9
	// leastResultShare is how much of a known step's tool result another must repeat.
	leastResultShare = 0.75
)

// Situation is what a step is like. It holds none of the user's words, but an embedding is content.
type Situation struct {
	// After is the tool whose result the model has just read, if any.
	After string `json:"after,omitempty"`
	// Result is the terms of that result which the agent's tool definitions also have, sorted.
	Result []string `json:"result,omitempty"`
	// Fingerprint and Embedding stand for the user's request.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Gist is the fingerprint of its general words alone, and so the same whoever asks for whatever product.
	Gist string `json:"gist,omitempty"`
	// Embedding has a signed byte for each dimension, and Embedder names the model that made it.
	Embedding []byte `json:"embedding,omitempty"`
	Embedder  string `json:"embedder,omitempty"`
}

// Key is the same for steps with the same words, whether or not they were embedded.
func (s *Situation) Key() string {
	return ID("situation", s.After, strings.Join(s.Result, " "), s.Fingerprint)
}

// Comparable reports whether two situations can be compared by meaning.
func (s *Situation) Comparable(other *Situation) bool {
	return len(s.Embedding) > 0 && len(s.Embedding) == len(other.Embedding) && s.Embedder == other.Embedder
}

// Likeness is 1 for the same request, and near 0 for an unrelated one.
func (s *Situation) Likeness(other *Situation) float64 {
	if !s.Comparable(other) {
		return dice(words.Hashes(s.Fingerprint), words.Hashes(other.Fingerprint))
	}
	var ab, aa, bb int
	for i := range s.Embedding {
		a, b := int(int8(s.Embedding[i])), int(int8(other.Embedding[i])) //nolint:gosec // the bytes are signed
		ab, aa, bb = ab+a*b, aa+a*a, bb+b*b
	}
	return float64(ab) / math.Sqrt(max(1, float64(aa)*float64(bb)))
}

// SameRequest reports whether the user asks for the same at both steps.
func (s *Situation) SameRequest(other *Situation) bool {
	if s.Comparable(other) {
		return s.Likeness(other) >= alikeMeaning
	}
	sameGist := s.Gist == "" || other.Gist == "" || dice(words.Hashes(s.Gist), words.Hashes(other.Gist)) >= alikeGist
	return sameGist && s.Likeness(other) >= alikeWords
}

// Alike reports whether two steps are so near that the same action should be right at both.
func (s *Situation) Alike(other *Situation) bool {
	return s.Fits(other) && other.Fits(s) && s.SameRequest(other)
}

// Fits reports whether step comes after the same tool as s, with a result that says what s's did.
// A step whose Result is nil has not told it.
func (s *Situation) Fits(step *Situation) bool {
	return s.After == step.After && (step.Result == nil || float64(shared(s.Result, step.Result)) >= leastResultShare*float64(len(s.Result)))
}

func dice(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	return float64(2*shared(a, b)) / float64(len(a)+len(b))
}

func shared(a, sorted []string) (n int) {
	for _, term := range a {
		if _, found := slices.BinarySearch(sorted, term); found {
			n++
		}
	}
	return n
}

// Visit is a step's situation with what production did there.
type Visit struct {
	Situation
	Action ActionKey `json:"action"`
	// Stable says that every sample did the same.
	Stable bool `json:"stable,omitempty"`
	// Last says that no later step of the run called a tool.
	Last bool `json:"last,omitempty"`
	// Run and Success are the trace and its outcome. Whoever holds both joins them.
	Run     string `json:"-"`
	Success *bool  `json:"-"`
}

// Settled reports whether the step's action is one to keep: its run passed, or it is stable and not to blame for a failure.
func (v *Visit) Settled() bool {
	if v.Success == nil {
		return v.Stable
	}
	return *v.Success || (v.Stable && !v.Last)
}

// blamed reports whether the step was the last call of a run that failed.
func (v *Visit) blamed() bool { return v.Success != nil && !*v.Success && v.Last }

// ActionKey is a hash of an action's tools and enumerated values. A dot and 12 bits
// for its other values may follow, which tell two amounts apart and name neither.
type ActionKey string

// NewActionKey takes a decision's outline, and its description with values.
func NewActionKey(outline, values string) ActionKey {
	return ActionKey(ID("action", outline)[:12] + "." + ID("values", values)[:3])
}

// Kind is the key without its values.
func (k ActionKey) Kind() ActionKey {
	kind, _, _ := strings.Cut(string(k), ".")
	return ActionKey(kind)
}

// Covers reports whether taken is this action.
func (k ActionKey) Covers(taken ActionKey) bool { return k == taken || k == taken.Kind() }
