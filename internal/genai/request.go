// Package genai holds the types that the other packages pass around:
// what a model was asked, what it answered, and the steps of a run.
// It imports none of ours, and does no I/O.
package genai

import (
	"iter"
	"slices"
	"strings"
)

// API is a provider's wire protocol.
type API string

// The APIs on which a step can be replayed.
const (
	APIChat      API = "chat"
	APIResponses API = "responses"
	APIAnthropic API = "anthropic"
	APIGemini    API = "gemini"
	APIBedrock   API = "bedrock"
)

// Request is what the model was asked.
type Request struct {
	Model string
	// API is the protocol that the agent used, or empty when the span does not say.
	API API
	// Body is the request as it was sent on API, when the span holds it. A replay
	// prefers it; the fields below are filled either way.
	Body string
	// BodyOnly is set when the fields below lack something that Body has, such as a
	// kind of block that they cannot hold. The step can then be replayed only on API.
	BodyOnly bool
	// Messages begins with the instructions, as system messages.
	Messages []Message
	Tools    []Tool
	Params   Params
}

// Role says who wrote a message.
type Role string

// The roles that a replay can carry.
const (
	RoleSystem    Role = "system"
	RoleDeveloper Role = "developer"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	// RoleTool messages hold exactly one PartToolResult.
	RoleTool Role = "tool"
)

// Instructs is true of the roles in which an agent gives its instructions.
func (r Role) Instructs() bool { return r == RoleSystem || r == RoleDeveloper }

// Message is one turn of the history.
type Message struct {
	Role Role
	// Name is the name that was sent with the message. On a result it is the tool's.
	Name string
	// Phase tells an assistant's commentary from its final answer, in the Responses API.
	Phase string
	Parts []Part
}

// SplitInstructions returns the instructions with which a history begins, and the rest.
func SplitInstructions(messages []Message) (instructions, rest []Message) {
	n := 0
	for n < len(messages) && messages[n].Role.Instructs() {
		n++
	}
	return messages[:n], messages[n:]
}

// Parts yields each part of the messages, with the role that wrote it.
func Parts(messages []Message) iter.Seq2[Role, *Part] {
	return func(yield func(Role, *Part) bool) {
		for _, m := range messages {
			for i := range m.Parts {
				if !yield(m.Role, &m.Parts[i]) {
					return
				}
			}
		}
	}
}

// PartKind says which fields of a Part are set.
type PartKind uint8

// The kinds of Part.
const (
	PartText       PartKind = iota // Text, and at Gemini Signature
	PartToolCall                   // Call
	PartToolResult                 // Text, IsError, IsJSON, Call.ID, and Call.Name where known
	PartReasoning                  // Text, Signature, Redacted
	PartMedia                      // MediaType, URI (a data: URI for inline bytes), Detail
)

// Part is a piece of a message.
type Part struct {
	Kind PartKind
	// IsError marks the result of a tool that failed.
	IsError bool
	// IsJSON marks a result that Bedrock got as a JSON block, and not as text.
	IsJSON bool
	// Redacted marks reasoning that the provider encrypted whole. Signature holds its data.
	Redacted  bool
	Text      string
	Call      ToolCall
	Signature string
	MediaType string
	URI       string
	// Detail is the resolution at which the model sees an image.
	Detail string
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID string
	// Name is as Qualified writes it, so that calls into different namespaces differ.
	Name      string
	Namespace string
	// Arguments is JSON text as the model wrote it, so it may not parse.
	Arguments string
	// Signature is the provider's proof of the hidden reasoning behind the call.
	Signature string
}

// Tool is a function that the agent runs itself.
type Tool struct {
	// Name is as Qualified writes it.
	Name        string
	Description string
	Namespace   Namespace
	// Other is a JSON object with the members of the definition that have no field here, or empty.
	Other string
	// Parameters is a JSON Schema, as text to keep its key order and numbers.
	Parameters string
	// GeminiSchema is what Parameters was made from, where the agent wrote it in Gemini's own kind of schema.
	GeminiSchema string
	Strict       *bool
	// ReadOnly is MCP's readOnlyHint. It is never sent to a model.
	ReadOnly bool
	// File is the tools file that the tool was read from, when no span recorded it.
	File string `json:"-"`
}

// Namespace is a group of tools in the Responses API.
type Namespace struct{ Name, Description string }

// Qualified returns a tool's name with its namespace, if it has one: orders.cancel.
func Qualified(namespace, name string) string {
	if namespace == "" || name == "" {
		return name
	}
	return namespace + "." + name
}

// Answer is what the model said, in production or in a sample.
type Answer struct {
	Text  string
	Calls []ToolCall
	// Reasoned marks a recorded answer that came with reasoning.
	Reasoned bool
	// Malformed marks an answer that the provider refused as a bad tool call.
	Malformed bool
	// Truncated marks an answer that ran into the output cap.
	Truncated bool
	// Partial marks a truncated sample whose calls so far already differ from
	// production's. Only their names count.
	Partial bool
	// Filtered marks an answer that the provider's content filter stopped.
	Filtered bool
}

// Size is the length of all that the answer says, in bytes.
func (a Answer) Size() int {
	size := len(a.Text)
	for _, call := range a.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return size
}

// The classes say how a decision differs from production's. The list is fixed, since it is a metric label.
const (
	ClassTool      = "other_tool"
	ClassArgument  = "other_argument"
	ClassCallReply = "call_vs_reply"
	ClassCallCount = "extra_or_missing_call"
	ClassMalformed = "malformed"
	// ClassMeaning is a difference in prose alone, and the only class that the judge can give.
	ClassMeaning = "other_meaning"
)

// Classes lists every class.
var Classes = []string{ClassTool, ClassArgument, ClassCallReply, ClassCallCount, ClassMalformed, ClassMeaning}

// Usage is what a call consumed.
type Usage struct {
	// Input includes CacheRead and CacheWrite.
	Input      int64
	CacheRead  int64
	CacheWrite int64
	Output     int64
	// Money is the cost at the endpoint's prices, or zero where it has none.
	Money float64
}

// Tokens is the amount that counts against a token budget.
func (u Usage) Tokens() int64 { return u.Input + u.Output }

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:      u.Input + v.Input,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Output:     u.Output + v.Output,
		Money:      u.Money + v.Money,
	}
}

// LastUserText is the last thing that the user wrote, or "".
func (r *Request) LastUserText() string {
	for _, m := range slices.Backward(r.Messages) {
		var texts []string
		for _, p := range m.Parts {
			if m.Role == RoleUser && p.Kind == PartText {
				texts = append(texts, p.Text)
			}
		}
		if len(texts) > 0 {
			return strings.Join(texts, "\n")
		}
	}
	return ""
}
