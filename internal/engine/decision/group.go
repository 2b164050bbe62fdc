package decision

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// Group is the answers that make one decision. No exported field holds content.
type Group struct {
	// Members are indexes into the answers, ascending.
	Members []int
	Kind    genai.Kind
	// Tools are the tools called, sorted and each once. Undeclared stands for those that the request does not offer.
	Tools []string
	// Class, one of genai.Classes, and Paths say how the group differs from the first.
	Class string
	Paths []string
	// Changed is the tool of a call that the first group makes and this one does not, if there is one.
	Changed string
	// ReadOnly says that the group differs from the first only in calls of read-only tools.
	ReadOnly bool
	// Unjudged marks a group that may be several decisions: the judge failed on its prose, or its answers were cut off.
	Unjudged bool

	action *action
	// all holds the first reading of every group, so that a description can show where they part.
	all []*reading
}

func (a *action) tools() []string {
	var names []string
	for _, c := range a.calls {
		// Code calls many functions that are no tools.
		if c.declared || a.form != formCode {
			names = append(names, c.safeName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// asks reports whether a reply closes with a question.
func asks(text string) bool {
	return strings.ContainsAny(text[strings.LastIndexByte(text, '\n')+1:], "?？")
}

// Outline is the part of the decision that can recur in other runs: its kind,
// its tools, and the booleans and enumerated values among its declared arguments.
func (g Group) Outline() string {
	a := g.action
	choices := a.body.appendChoices(nil, replyName)
	for _, c := range a.calls {
		choices = c.args.appendChoices(choices, c.safeName())
	}
	slices.Sort(choices)
	parts := slices.Concat([]string{string(g.Kind)}, g.Tools, slices.Compact(choices))
	if a.malformed() {
		parts = append(parts, "malformed")
	} else if a.form == formProse && asks(a.body.text) {
		parts = append(parts, "question")
	}
	return strings.Join(parts, " ")
}

func (v value) appendChoices(choices []string, path string) []string {
	if v.choice {
		return append(choices, path+"="+printable(v.text, maxValueBytes))
	}
	for _, item := range v.items {
		if v.kind == kindArray {
			choices = item.appendChoices(choices, path)
		} else if item.declared {
			choices = item.appendChoices(choices, path+"."+item.safeName())
		}
	}
	return choices
}

// Keys name the groups' decisions, prose aside, so that two analyses of one step can be matched.
// They are keyed by the conversation, without which nobody can try guesses at a value.
// The instructions and tools play no part, since a change may replace them. Without a request they are empty.
func Keys(req *genai.Request, groups []Group) []string {
	keys := make([]string, len(groups))
	if req == nil {
		return keys
	}
	conversation := sha256.New()
	for role, p := range genai.Parts(req.Messages) {
		if !role.Instructs() {
			_, _ = io.WriteString(conversation, p.Text+p.Call.ID+p.URI)
		}
	}
	for i, g := range groups {
		mac := hmac.New(sha256.New, conversation.Sum(nil))
		_, _ = io.WriteString(mac, g.action.key())
		keys[i] = hex.EncodeToString(mac.Sum(nil)[:8])
	}
	return keys
}

// OnlyReads reports whether the decision is calls of read-only tools.
func (g Group) OnlyReads() bool {
	return len(g.action.calls) > 0 && !slices.ContainsFunc(g.action.calls, func(c call) bool { return !c.readOnly })
}
