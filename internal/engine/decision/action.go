package decision

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// form is the way in which an answer acts. Answers of two forms always differ:
// an agent that waits for a tool call does not run one that is spelled out in text.
type form byte

const (
	formProse form = iota
	formEmpty
	formRefused  // the provider would not return the call
	formFiltered // its content filter stopped the answer
	formCalls
	formTextCall
	formJSON
	formCode
)

// action is what one answer does.
type action struct {
	form form
	// calls are sorted, except in code, where they are the calls that it makes.
	calls []call
	// body is a reply's prose or JSON, or the key of code.
	body value
	// quoted is the data beside the body, such as JSON within the sentences of a reply.
	quoted value
	// source is code as it was written, and text the whole reply that held it.
	source, text string
	// variables has a key for the value that Python leaves in each top-level name, and for
	// the heading of each block. They count where two answers have one under the same name.
	variables map[string]string
	// broken marks JSON that does not parse; body then holds its text.
	broken bool
}

type call struct {
	name string
	// declared says that the request offers the tool, so its name is no content.
	declared bool
	// broken marks arguments that do not parse; args then holds their text.
	broken bool
	// partial marks a call of an answer that was cut off. It has no args.
	partial  bool
	readOnly bool
	args     value
}

func (c call) content() value {
	broken := value{kind: kindBool, text: strconv.FormatBool(c.broken)}
	return value{kind: kindArray, name: c.name, items: []value{{kind: kindString, text: c.name}, broken, c.args}}
}

// content is all that counts in the action.
func (a *action) content() value {
	v := value{kind: kindArray, items: []value{a.body, a.quoted}}
	if a.form != formCode {
		for _, c := range a.calls {
			v.items = append(v.items, c.content())
		}
	}
	return v
}

// key is equal for two actions exactly when they are equal but for their prose.
func (a *action) key() string { return string(a.content().appendKey([]byte{byte(a.form)})) }

// prose is what a judge would have to read.
func (a *action) prose() string {
	if a.form == formProse {
		return strings.Join(a.quoted.appendProse([]string{a.body.text}, "text"), "\n")
	}
	return strings.Join(a.content().appendProse(nil, "text"), "\n")
}

func (a *action) kind() genai.Kind {
	switch a.form {
	case formCalls, formTextCall, formRefused:
		return genai.KindTool
	case formCode:
		return genai.KindCode
	}
	return genai.KindReply
}

func (a *action) malformed() bool {
	brokenCall := slices.ContainsFunc(a.calls, func(c call) bool { return c.broken })
	return brokenCall || a.broken || a.form == formRefused || a.form == formFiltered || a.form == formEmpty
}

// reader turns the answers to one request into actions.
type reader struct {
	rules   *Rules
	req     *genai.Request
	schemas map[string]schema
	// output, instructed and assigned are worked out from req when first needed.
	output     *schema
	instructed map[string]bool
	assigned   map[string]bool
	// variables are those of the answer at hand.
	variables map[string]string
	inFinal   bool
	// err is set once an answer is past a limit.
	err error
}

// The limits on one answer. The longest that models write are about 500 kB.
const (
	maxAnswerBytes = 4 << 20
	maxCodeBytes   = 512 << 10
)

var errTooLarge = fmt.Errorf("%w: an answer is over 4 MiB, or its code over 512 KiB", genai.TooLarge)

func (r *reader) read(answer genai.Answer) *action {
	r.variables = map[string]string{}
	a := r.readAnswer(answer)
	if a != nil {
		a.variables = r.variables
	}
	return a
}

func (r *reader) readAnswer(answer genai.Answer) *action {
	switch {
	case answer.Size() > maxAnswerBytes:
		r.err = errTooLarge
		return nil
	case answer.Malformed:
		return &action{form: formRefused}
	case answer.Filtered:
		return &action{form: formFiltered}
	}
	form := formCalls
	if len(answer.Calls) == 0 {
		if answer = fromHarmony(answer); len(answer.Calls) == 0 {
			return r.readText(answer.Text)
		}
		form = formTextCall
	}
	a := &action{form: form, calls: make([]call, len(answer.Calls))}
	for i, c := range answer.Calls {
		if answer.Partial {
			a.calls[i] = call{name: c.Name, declared: r.declares(c.Name), partial: true}
		} else {
			a.calls[i] = r.readCall(c.Name, c.Arguments)
		}
	}
	sortByContent(a.calls, call.content)
	return a
}

func (r *reader) readCall(name, arguments string) call {
	arguments = strings.TrimSpace(arguments)
	if arguments == "" {
		return r.call(name, value{})
	}
	args, err := r.parse(arguments)
	if err != nil {
		return call{name: name, declared: r.declares(name), broken: true, args: value{kind: kindString, text: arguments}}
	}
	return r.call(name, args)
}

func (r *reader) call(name string, args value) call {
	if args.kind == kindNull {
		args.kind = kindObject
	}
	args.name = ""
	return call{name: name, declared: r.declares(name), readOnly: r.readOnly(name), args: r.normalize(name, args, r.schema(name))}
}

func (r *reader) schema(tool string) schema {
	if _, parsed := r.schemas[tool]; !parsed && r.declares(tool) {
		r.schemas[tool] = parseSchema(r.req.Tools[r.toolNamed(tool)].Parameters)
	}
	return r.schemas[tool]
}
