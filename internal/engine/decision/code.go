package decision

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flippoint/flippoint/internal/engine/decision/python"
	"github.com/flippoint/flippoint/internal/engine/decision/script"
	"github.com/flippoint/flippoint/internal/genai"
)

var proseLanguages = []string{"text", "txt", "plain", "plaintext", "markdown", "md"}

// readBlocks returns the code in the blocks, else their JSON or YAML, else nil.
func (r *reader) readBlocks(blocks []block) *action {
	var code []block
	var values []value
	for i, b := range blocks {
		r.noteHeading(i, b.above, b.info)
		source := strings.TrimSpace(b.source)
		if b.language == "json" || b.language == "" {
			if v, err := r.parse(source); err == nil {
				values = append(values, v)
				continue
			}
			if len(code) == 0 && (b.language == "json" || jsonOpening.MatchString(source)) {
				return brokenJSON(source)
			}
		}
		if languages[b.language] == "yaml" || b.language == "" && isYAML(source) {
			if v, ok := parseYAML(dedent(b.source)); ok {
				values = append(values, v)
				continue
			}
		}
		if !slices.Contains(proseLanguages, b.language) && (b.language != "" || !isDraft(source)) {
			code = append(code, b)
		}
	}
	switch {
	case len(code) > 0:
		a := r.readCode(code)
		if len(values) > 0 {
			a.quoted = r.normalize(replyName, oneValue(values), schema{})
		}
		return a
	case len(values) > 0:
		return r.jsonAction(oneValue(values))
	}
	return nil
}

// isDraft reports whether a fence with no label holds a text for a person. Code opens in lower case, or with a sign.
func isDraft(source string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(source))
	return unicode.IsLetter(first) && !unicode.IsLower(first) && isWriting(source)
}

// bareCall tells `refund(1)` from "Paris (France)", which is Python too.
var bareCall = regexp.MustCompile(`\w\(`)

// readBareCode reads a reply that is nothing but SQL, Python or YAML, with no fence, or returns nil.
func (r *reader) readBareCode(text string) *action {
	switch {
	case !endsSentence(text) && isSQL(text):
		return r.readCode([]block{{language: langSQL, source: text}})
	case !endsSentence(text) && isPython(text):
		return r.readCode([]block{{language: langPython, source: text}})
	case isYAML(clip(text, examinedBytes)):
		return r.readBlocks([]block{{language: "yaml", source: text}})
	}
	return nil
}

// readCode reads the blocks as one program. A block with no label that is not Python, SQL or XML is taken for shell.
func (r *reader) readCode(blocks []block) *action {
	a := &action{form: formCode, source: blocks[0].source, body: value{kind: kindArray}}
	add := func(name, text string) {
		a.body.items = append(a.body.items, value{kind: kindString, name: name, text: text})
	}
	var pending strings.Builder
	flush := func() {
		if pending.Len() == 0 {
			return
		}
		program := r.readPython(pending.String())
		add(langPython, program.Key)
		for _, text := range program.Prose {
			a.body.items = append(a.body.items, value{kind: kindProse, name: "answer", text: text})
		}
		for _, c := range program.Calls {
			a.calls = append(a.calls, r.codeCall(c))
		}
		pending.Reset()
	}
	for _, b := range blocks {
		language := cmp.Or(languageNamed(b.language), guessLanguage(b.source), guessMarkup(b.source), langShell)
		// In a block that the agent runs, a prompt sign is an error.
		if language == "console" || language == langShell && !r.expectsCode() {
			language, b.source = langShell, script.WithoutPrompts(b.source)
		}
		if language == langPython {
			pending.WriteString(dedent(b.source))
			continue
		}
		flush()
		add(language, sourceKey(language, dedent(b.source)))
	}
	flush()
	return a
}

// dedent removes the first line's indentation from every line, and ends the last line.
func dedent(source string) string {
	start := len(source) - len(strings.TrimLeft(source, " \t\n"))
	indent := source[strings.LastIndexByte(source[:start], '\n')+1 : start]
	return strings.ReplaceAll(source[start:], "\n"+indent, "\n") + "\n"
}

func (r *reader) readPython(source string) python.Program {
	if len(source) > maxCodeBytes {
		r.err = errTooLarge
		return python.Program{}
	}
	in := r.pythonContext()
	in.IsProse = argument{tool: python.FinalAnswer}.holdsProse
	program, err := python.Read(source, in)
	if err != nil {
		r.err = fmt.Errorf("%w: %w", genai.TooDeep, err)
	}
	maps.Copy(r.variables, program.Variables)
	return program
}

func (r *reader) pythonContext() python.Context {
	return python.Context{IsTool: r.isTool, UsedBefore: r.assignedBefore}
}

func (r *reader) isTool(name string) bool { return r.declares(name) || r.instructs(name) }

// codeCall describes a call that code makes. It serves to class a difference, not to find one.
func (r *reader) codeCall(c python.Call) call {
	out := call{name: c.Name, args: value{kind: kindObject}}
	for _, name := range []string{c.Name, c.Name[strings.LastIndexByte(c.Name, '.')+1:]} {
		if r.isTool(name) {
			out.name, out.declared = name, true
			break
		}
	}
	s := r.schema(out.name)
	for i, arg := range c.Arguments {
		m := value{kind: kindString, name: cmp.Or(arg.Keyword, strconv.Itoa(i)), text: arg.Key}
		_, m.declared, _ = s.property(m.name)
		out.args.items = append(out.args.items, m)
	}
	out.args.sortMembers()
	return out
}

// pythonArguments reads the arguments of a call, where all are literals. One
// positional argument is the input itself, and keywords make an object.
func (r *reader) pythonArguments(source string) (value, bool) {
	if len(source) > maxCodeBytes {
		return value{}, false
	}
	text, ok := python.ArgumentsAsJSON(source)
	if !ok {
		return value{}, false
	}
	v, err := r.parse(text)
	return unquoted(v), err == nil
}
