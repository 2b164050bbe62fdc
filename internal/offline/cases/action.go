package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
)

// Action is what is right at a step: some calls, a text, or any reply.
type Action struct {
	Calls []genai.ToolCall `json:"calls"`
	// AnyOtherArguments lets an answer have arguments beyond those in Calls.
	AnyOtherArguments bool `json:"any_other_arguments"`
	// Text is a reply, or an action that an agent spells out in text.
	Text string `json:"text"`
	// AnyReply is met by every answer that calls no tool.
	AnyReply bool `json:"any_reply"`
}

// ActionOf is the action that an answer takes.
func ActionOf(answer genai.Answer) Action {
	if len(answer.Calls) == 0 {
		return Action{Text: answer.Text}
	}
	calls := make([]genai.ToolCall, len(answer.Calls))
	for i, call := range answer.Calls {
		calls[i] = genai.ToolCall{Name: call.Name, Arguments: call.Arguments}
	}
	return Action{Calls: calls}
}

// Answer is an answer that takes the action. It is empty for any reply.
func (a Action) Answer() genai.Answer { return genai.Answer{Text: a.Text, Calls: a.Calls} }

func (a Action) check() error {
	given := 0
	for _, is := range []bool{len(a.Calls) > 0, a.Text != "", a.AnyReply} {
		if is {
			given++
		}
	}
	if given != 1 {
		return errors.New("expect: it needs one of calls, text and any_reply")
	}
	for _, call := range a.Calls {
		if call.Name == "" || a.AnyOtherArguments && !isObject(cmp.Or(call.Arguments, "{}")) {
			return errors.New("expect: each call needs a name, and its arguments as a JSON object")
		}
	}
	return nil
}

func isObject(json string) bool { return gjson.Valid(json) && gjson.Parse(json).IsObject() }

var (
	toolName     = regexp.MustCompile(`^[^\s(),=+]+`)
	argumentName = regexp.MustCompile(`^\s*([^\s(),=]+)\s*=\s*`)
	// bareValue is text in single quotes or in none.
	bareValue = regexp.MustCompile(`^'([^']*)'|^([^,()'"{\[]*[^\s,()'"{\[])`)
)

// ParseAction reads an action as the reports print it: refund, refund(amount=80), several of those
// joined by +, or reply. An argument that is not named may have any value.
func ParseAction(text string, tools []genai.Tool) (Action, error) {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	rest := strings.TrimSpace(text)
	if rest == string(genai.KindReply) && !slices.Contains(names, rest) {
		return Action{AnyReply: true}, nil
	}
	action := Action{AnyOtherArguments: true}
	for more := true; more; {
		call, ok := genai.ToolCall{Name: toolName.FindString(rest)}, true
		if inner, opens := strings.CutPrefix(rest[len(call.Name):], "("); opens {
			call.Arguments, rest, ok = parseArguments(inner)
		} else {
			rest = inner
		}
		rest, more = strings.CutPrefix(strings.TrimSpace(rest), "+")
		switch rest = strings.TrimSpace(rest); {
		case !ok || call.Name == "" || rest != "" && !more:
			return Action{}, fmt.Errorf(`%.80q is no action; write one such as refund, refund(id="A1", amount=80) or reply, with lists and objects as JSON`, text)
		case len(tools) > 0 && !slices.Contains(names, call.Name):
			return Action{}, fmt.Errorf("the request has no tool %.80q; it has %s", call.Name, strings.Join(names, ", "))
		case len(tools) == 0 && call.Arguments != "":
			return Action{}, errors.New("this agent spells its calls out in text, so name only the tool, or put the whole answer under expect.text in the case")
		}
		if at := slices.Index(names, call.Name); at >= 0 {
			if err := checkValue(call.Name, gjson.Parse(call.Arguments), gjson.Parse(tools[at].Parameters), false); err != nil {
				return Action{}, err
			}
		}
		action.Calls = append(action.Calls, call)
	}
	return action, nil
}

// checkValue finds a name or a choice that the tool's schema does not offer: a case that expects one could never pass.
// It lets through what a schema leaves open, or gives by a reference or as alternatives.
// A tool that lists no argument takes none, but a nested object that lists no key takes any.
func checkValue(path string, value, schema gjson.Result, nested bool) error {
	choices := schema.Get("enum")
	if value.Type == gjson.String && choices.IsArray() && !slices.ContainsFunc(choices.Array(), func(c gjson.Result) bool { return c.Str == value.Str }) {
		return fmt.Errorf("%s has no choice %.80q; it has %.400s", path, value.Str, choices.Raw)
	}
	if value.Type != gjson.JSON {
		return nil
	}
	properties, others := schema.Get("properties"), schema.Get("additionalProperties")
	listed := properties.Map()
	isOpen := !properties.IsObject() || (nested && len(listed) == 0) || others.Bool() || others.IsObject() || schema.Get(`[patternProperties,$ref,allOf,anyOf,oneOf].0`).Exists()
	for name, member := range value.ForEach {
		place, inner := path+"[]", schema.Get("items")
		if value.IsObject() {
			if place, inner = path+"."+name.Str, listed[name.Str]; !inner.Exists() && !isOpen {
				return fmt.Errorf("%s has no argument %.80q; it has %.400s", path, name.Str, properties.Get("@keys").Raw)
			}
		}
		if !inner.Exists() {
			continue
		}
		if err := checkValue(place, member, inner, true); err != nil {
			return err
		}
	}
	return nil
}

// parseArguments reads up to the closing bracket, and returns the arguments as a JSON object.
func parseArguments(text string) (json, rest string, ok bool) {
	if object, rest := jsonPrefix(text); isObject(object) {
		rest, ok = strings.CutPrefix(rest, ")")
		return object, rest, ok
	}
	var members []string
	for rest = text; argumentName.MatchString(rest); rest = strings.TrimPrefix(strings.TrimSpace(rest), ",") {
		name := argumentName.FindStringSubmatch(rest)
		rest = rest[len(name[0]):]
		value, after := jsonPrefix(rest)
		if !strings.HasPrefix(after, ",") && !strings.HasPrefix(after, ")") {
			bare := bareValue.FindStringSubmatch(rest)
			if bare == nil {
				return "", "", false
			}
			value, after = quote(bare[1]+bare[2]), rest[len(bare[0]):]
		}
		members, rest = append(members, quote(name[1])+":"+value), after
	}
	rest, ok = strings.CutPrefix(strings.TrimSpace(rest), ")")
	return "{" + strings.Join(members, ",") + "}", rest, ok
}

// jsonPrefix returns the JSON value that text begins with, and what follows it. Both are empty if there is none.
func jsonPrefix(text string) (value, rest string) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	raw, err := decoder.ReadValue()
	if err != nil {
		return "", ""
	}
	return string(raw), strings.TrimSpace(text[decoder.InputOffset():])
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// String is the action on one line, as ParseAction reads it.
func (a Action) String() string {
	if len(a.Calls) == 0 && a.Text != "" {
		return fmt.Sprintf("reply: %.200q", a.Text)
	}
	var calls []string
	for _, call := range a.Calls {
		var arguments []string
		for name, value := range gjson.Parse(call.Arguments).ForEach {
			arguments = append(arguments, name.Str+"="+value.Raw)
		}
		if len(arguments) > 0 || !a.AnyOtherArguments {
			call.Name += "(" + strings.Join(arguments, ", ") + ")"
		}
		calls = append(calls, call.Name)
	}
	return cmp.Or(strings.Join(calls, " + "), string(genai.KindReply))
}

// Grouper sorts answers to one request by decision, as decision.Rules.Compare does.
type Grouper func(ctx context.Context, answers []genai.Answer) ([]decision.Group, error)

// Misses returns the samples that do not take the action. unjudged says that some
// were let through only because the judge failed on their prose.
func (a Action) Misses(ctx context.Context, group Grouper, samples []genai.Answer) (misses []genai.Answer, unjudged bool, err error) {
	answers := []genai.Answer{a.Answer()}
	for _, sample := range samples {
		answers = append(answers, a.narrowed(sample))
	}
	groups, err := group(ctx, answers)
	if err != nil {
		return nil, false, err
	}
	for _, g := range groups {
		for _, member := range g.Members {
			if member > 0 && !a.takenBy(g, answers[member]) {
				misses = append(misses, samples[member-1])
			}
		}
	}
	return misses, groups[0].Unjudged, nil
}

func (a Action) takenBy(g decision.Group, answer genai.Answer) bool {
	switch {
	case a.AnyReply:
		return g.Kind == genai.KindReply && strings.TrimSpace(answer.Text) != ""
	case a.AnyOtherArguments && len(answer.Calls) == 0:
		// A call that is spelled out in text, or made in code, is known by its tool alone.
		return g.Class != genai.ClassCallReply && a.namesOnly(g.Tools)
	}
	return g.Members[0] == 0
}

func (a Action) namesOnly(tools []string) bool {
	return len(a.Calls) == len(tools) && !slices.ContainsFunc(a.Calls, func(c genai.ToolCall) bool {
		return c.Arguments != "" || !slices.Contains(tools, c.Name)
	})
}

// narrowed leaves out of a sample the arguments that may have any value.
func (a Action) narrowed(sample genai.Answer) genai.Answer {
	if !a.AnyOtherArguments {
		return sample
	}
	named := map[[2]string]bool{}
	for _, call := range a.Calls {
		for name := range gjson.Parse(call.Arguments).ForEach {
			named[[2]string{call.Name, name.Str}] = true
		}
	}
	sample.Calls = slices.Clone(sample.Calls)
	for i, call := range sample.Calls {
		if !isObject(call.Arguments) {
			continue
		}
		var kept []string
		for name, value := range gjson.Parse(call.Arguments).ForEach {
			if named[[2]string{call.Name, name.Str}] {
				kept = append(kept, name.Raw+":"+value.Raw)
			}
		}
		sample.Calls[i].Arguments = "{" + strings.Join(kept, ",") + "}"
	}
	return sample
}
