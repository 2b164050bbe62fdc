package provider

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// ownPrefix begins the trace id of each of our calls. The other half is random.
	ownPrefix uint64 = 0xf11bb0147c0de5a1
	// clockSkew is how far a gateway's clock may be from ours.
	clockSkew       = 30 * time.Second
	rememberedCalls = 1 << 15
)

// OwnTrace reports whether a trace began with a call of ours, on any replica.
func OwnTrace(id genai.TraceID) bool { return binary.BigEndian.Uint64(id[:8]) == ownPrefix }

// traceparent is marked unsampled, so that a gateway need not copy the prompt to a trace backend again.
func traceparent() string {
	return fmt.Sprintf("00-%016x%016x-%016x-00", ownPrefix, rand.Uint64(), rand.Uint64()|1)
}

// ownCalls knows our recent calls by response id, for gateways that start their own traces.
type ownCalls = lru.Cache[string, interval]

type interval struct{ from, to time.Time }

func (e *Endpoint) rememberCall(id string, from time.Time) {
	if unique(id) {
		e.own.Add(strings.Clone(id), interval{from, time.Now()})
	}
}

// Made reports whether a response that was recorded at a time answered one of our own calls.
func (all *Endpoints) Made(responseID string, at time.Time) bool {
	call, ok := all.own.Peek(responseID)
	return ok && at.After(call.from.Add(-clockSkew)) && at.Before(call.to.Add(clockSkew))
}

// unique reports whether an id looks random enough to name one response. Ollama's,
// such as chatcmpl-417, come round again, and stand-in servers use constants and counters.
func unique(id string) bool {
	if len(id) < 20 || len(id) > 1024 {
		return false
	}
	// Random text keeps changing between digits, small letters and capitals. Words and numbers do not.
	changes, last := 0, 0
	for _, c := range []byte(id) {
		class := last
		switch {
		case c >= '0' && c <= '9':
			class = 1
		case c >= 'A' && c <= 'Z':
			class = 2
		case c >= 'a' && c <= 'z':
			class = 0
		}
		if class != last {
			changes++
		}
		last = class
	}
	return changes >= 6
}
