package genai

import (
	"encoding/hex"
	"time"
)

// TraceID identifies a run.
type TraceID [16]byte

func (id TraceID) String() string { return hex.EncodeToString(id[:]) }

// SpanID identifies a span within its trace.
type SpanID [8]byte

func (id SpanID) String() string { return hex.EncodeToString(id[:]) }

// Run is the model calls under one trace id, in start order.
type Run struct {
	TraceID        TraceID
	ConversationID string
	// Late marks steps that arrived after the rest of their run was analysed.
	Late bool
	// Success is the graded outcome, or nil when none is known.
	Success *bool
	Steps   []Step
}

// Source says who made a step. It labels metrics and records.
type Source struct {
	Service        string `json:"service"`
	ServiceVersion string `json:"service_version,omitempty"`
	Agent          string `json:"agent"`
	Model          string `json:"model,omitempty"`
	// Dimensions holds the configured attributes that the step has.
	Dimensions map[string]string `json:"dimensions,omitempty"`
}

// Step is one model call, however many spans report it.
type Step struct {
	Source
	SpanID SpanID
	Start  time.Time
	// API is the protocol that the agent used, or empty when the span does not say.
	API        API
	ResponseID string
	// Destination is where production sent the call.
	Destination Destination
	// GuidelineIDs are the guidelines that the agent says it had in its prompt.
	GuidelineIDs []string
	// Usage is what production paid, where it was recorded.
	Usage Usage
	// Size is about the number of bytes in the request.
	Size int
	// Skip is set when it is known without loading that the step cannot be replayed.
	Skip Reason
	// Load parses the step, or fails with a Reason. It is deferred because every
	// step repeats the history: a whole run, parsed, is quadratic in its length.
	// It is safe for concurrent use, and nil when Skip is set.
	Load func() (*Exchange, error)
}

// Exchange is a request with the answer that production got.
type Exchange struct {
	Request  Request
	Answer   Answer
	Fidelity Fidelity
}

// Fidelity says how close a replay is to the original request.
type Fidelity string

// The levels of Fidelity.
const (
	Exact         Fidelity = "exact"
	Reconstructed Fidelity = "reconstructed"
	Skipped       Fidelity = "skipped"
)

// Kind is the sort of thing that an answer does.
type Kind string

// The kinds of step.
const (
	KindTool  Kind = "tool"
	KindCode  Kind = "code"
	KindReply Kind = "reply"
)
