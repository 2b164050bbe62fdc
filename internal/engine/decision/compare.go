// Package decision says whether a model's answers do the same thing.
//
// Each answer is reduced, on its own, to an action: a key for all that must
// match exactly, and the prose that is left. Answers are grouped by key, and a
// judge then splits the groups whose prose differs in more than layout.
//
// It calls nothing but the Judge that it is given, and imports genai alone.
package decision

import (
	"context"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// Judge says whether two texts mean the same. lastTurn is the message that they answer.
type Judge func(ctx context.Context, lastTurn, a, b string) (same bool, err error)

// Compare groups answers by decision, in order of first appearance, so the
// first group is that of answers[0], the reference. It calls judge at most twice for
// an answer, and never again after an error. Without a judge, prose counts as equal. The only error, a
// genai.Reason, is a reference past the limits: to fail on anything else would drop steps for flipping.
func (r *Rules) Compare(ctx context.Context, req *genai.Request, answers []genai.Answer, judge Judge) ([]Group, error) {
	if req == nil {
		req = &genai.Request{}
	}
	if r.config.Prose == ProseIgnore {
		judge = nil
	}
	in := reader{rules: r, req: req, schemas: map[string]schema{}}
	var distinct []*reading
	readings := make([]*reading, len(answers))
	for i, answer := range answers {
		if twin := slices.IndexFunc(answers[:i], func(a genai.Answer) bool { return sameBytes(a, answer) }); twin >= 0 {
			readings[i] = readings[twin]
			continue
		}
		readings[i] = &reading{action: in.read(answer), partial: answer.Partial}
		if in.err != nil && i == 0 {
			return nil, in.err
		}
		if in.err != nil {
			readings[i].action, in.err = &action{form: formRefused}, nil
		}
		distinct = append(distinct, readings[i])
	}
	if len(distinct) > 1 {
		in.asProse(distinct, judge != nil)
		for _, d := range distinct {
			d.key, d.label, d.wording = d.action.key(), d.action.label(), canonicalProse(d.action.prose())
		}
	}
	g := grouping{judge: judge, req: req, placed: map[[4]string]int{}}
	for i, reading := range readings {
		g.add(ctx, i, reading)
	}
	for i := range g.groups {
		g.groups[i].all = g.firsts
	}
	return g.groups, nil
}

// Alone reads the decision of one answer.
func (r *Rules) Alone(ctx context.Context, req *genai.Request, answer genai.Answer) (Group, error) {
	groups, err := r.Compare(ctx, req, []genai.Answer{answer}, nil)
	if err != nil {
		return Group{}, err
	}
	return groups[0], nil
}

// reading is an action with what identifies its decision.
type reading struct {
	action       *action
	key, wording string
	label        label
	partial      bool
}

func sameBytes(a, b genai.Answer) bool {
	return a.Malformed == b.Malformed && a.Filtered == b.Filtered && a.Partial == b.Partial &&
		(len(a.Calls) > 0 || a.Text == b.Text) &&
		slices.EqualFunc(a.Calls, b.Calls, func(x, y genai.ToolCall) bool {
			return x.Name == y.Name && x.Arguments == y.Arguments
		})
}

// asProse reads as prose the answers that may only be another way to write a reply in prose: advice that
// fences the commands which another has inline, and for the judge, "42" beside "It is 42".
func (r *reader) asProse(readings []*reading, judged bool) {
	var advised []advice
	for _, reading := range readings {
		if reading.action.form == formProse {
			advised = append(advised, adviceIn(reading.action.body.text))
		}
	}
	for _, reading := range readings {
		switch a := reading.action; {
		case len(advised) == 0:
		case judged && a.form == formJSON && (a.body.kind == kindNumber || a.body.kind == kindBool):
			reading.action = proseAction(a.body.text)
		case a.form == formCode && isAdvice(a.text, advised) && !r.expectsCode():
			reading.action = proseAction(a.text)
		}
	}
}

// lastTurn is the text of the message that the model was answering.
func lastTurn(req *genai.Request) string {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role != genai.RoleUser && m.Role != genai.RoleTool {
			continue
		}
		var texts []string
		for _, p := range m.Parts {
			if p.Kind == genai.PartText || p.Kind == genai.PartToolResult {
				texts = append(texts, p.Text)
			}
		}
		return strings.Join(texts, "\n")
	}
	return ""
}
