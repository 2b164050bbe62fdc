package provider

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// mostChoices is OpenAI's limit on n.
	mostChoices = 128
	remembered  = 1024
	// A server can be upgraded at any time, and to find out costs one refusal.
	supportLife = time.Hour
	// To learn a cap again costs answers, so it is kept longer.
	outputCapLife = 24 * time.Hour
)

// quirk is a set of ways in which a model needs its requests changed.
type quirk uint16

const (
	otherCapField quirk = 1 << iota
	noTemperature
	noStore
	noCacheControl
	noServiceTier
	noGatewayFields
	noLogprobs
	// bypassCache is set once a response has come from a gateway's cache.
	bypassCache
	// reasonsFirst is set once a question's whole cap has gone on reasoning.
	reasonsFirst
)

// support is what a model's responses have shown it to accept.
type support struct {
	quirks quirk
	// maxChoices is zero until a call has given fewer samples than it asked for.
	maxChoices int
	// provenChoices is the most samples that a call has given.
	provenChoices int
}

func (s support) has(q quirk) bool { return s.quirks&q != 0 }

// requestKind is the requests for which one lesson holds. What a model takes can depend
// on its other settings: vLLM refuses n at temperature 0, and Claude a temperature when it thinks.
type requestKind struct {
	model    string
	api      genai.API
	settings string
	// own marks our own questions, whose lessons must not change replays.
	own bool
}

func kindOf(model string, api genai.API, b body) requestKind {
	var settings strings.Builder
	for _, key := range []string{"temperature", "top_p", "reasoning_effort", "reasoning", "thinking"} {
		value := b.get(key)
		settings.WriteString(value[:min(len(value), 128)] + " ")
	}
	for _, key := range []string{"tools", "response_format"} {
		settings.WriteString(strconv.FormatBool(b.has(key)))
	}
	return requestKind{model: model, api: api, settings: settings.String()}
}

// learned is what an endpoint's responses have shown of its software and its models.
type learned struct {
	software   atomic.Value // Flavor
	mu         sync.Mutex   // orders updates
	byRequest  lessons[requestKind, support]
	outputCaps lessons[string, int]
	// perCall is how many samples a call gave at the last replay of such a step.
	perCall lessons[stepKind, int]
}

// stepKind is what a span shows before its request is parsed, which may then name another model or API.
type stepKind struct {
	model string
	api   genai.API
}

func newLearned(flavor Flavor) *learned {
	l := &learned{byRequest: newLessons[requestKind, support](), outputCaps: newLessons[string, int](), perCall: newLessons[stepKind, int]()}
	l.software.Store(flavor)
	return l
}

func (l *learned) flavor() Flavor { return l.software.Load().(Flavor) }

// recognise names the software behind a URL that told nothing.
func (l *learned) recognise(flavor Flavor) {
	if flavor != Generic {
		l.software.CompareAndSwap(Generic, flavor)
	}
}

func (l *learned) supportOf(kind requestKind) support { return l.byRequest.get(kind).value }

// learn keeps the quirks of a call that worked. What failed teaches nothing, since the prompt may be at fault.
func (l *learned) learn(kind requestKind, worked support, asked, got int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := l.byRequest.get(kind)
	if entry.until.IsZero() {
		entry.until = time.Now().Add(supportLife)
	}
	known := &entry.value
	known.quirks |= worked.quirks
	known.provenChoices = max(known.provenChoices, got)
	if got < asked {
		worked.maxChoices = got
	}
	if worked.maxChoices > 0 {
		known.maxChoices = worked.maxChoices
	}
	if known.maxChoices > 0 { // a call that gave more shows the limit to be higher
		known.maxChoices = max(known.maxChoices, known.provenChoices)
	}
	l.byRequest.Add(kind, entry)
}

func (l *learned) learnPerCall(kind stepKind, samples int) {
	l.perCall.Add(kind, lesson[int]{samples, time.Now().Add(supportLife)})
}

func (l *learned) outputCapOf(model string) int { return l.outputCaps.get(model).value }

func (l *learned) learnOutputCap(model string, tokens int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if tokens > l.outputCapOf(model) {
		l.outputCaps.Add(model, lesson[int]{tokens, time.Now().Add(outputCapLife)})
	}
}

type lesson[V any] struct {
	value V
	until time.Time
}

// lessons expire. Their keys come from spans, so their number is bounded too.
type lessons[K comparable, V any] struct{ *lru.Cache[K, lesson[V]] }

func newLessons[K comparable, V any]() lessons[K, V] {
	cache, _ := lru.New[K, lesson[V]](remembered) // fails only on a size below 1
	return lessons[K, V]{cache}
}

func (l lessons[K, V]) get(key K) lesson[V] {
	if known, _ := l.Get(key); time.Now().Before(known.until) {
		return known
	}
	return lesson[V]{}
}
