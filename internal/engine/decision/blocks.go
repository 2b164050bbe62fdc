package decision

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// block is a piece of a reply that is set off as code.
type block struct {
	language, source string
	// above is the text before it, and info what follows the language on the line of its fence.
	above, info string
}

// blockOpening matches a fence, or a tag in which an agent expects code.
var blockOpening = regexp.MustCompile("(?m)(`{3,}|^[ \t]*~{3,})[ \t]*([\\w+#-]*)[^\n`]*\n|```([^\n`]+)```|<(code|execute|execute_ipython|execute_bash|python)>")

// findBlocks returns the blocks that come before any invented observation. The
// last may be open, as a stop sequence is not part of the answer.
func findBlocks(text string) (blocks []block) {
	for strings.ContainsAny(text, "`~<") {
		at := blockOpening.FindStringSubmatchIndex(text)
		if at == nil || len(blocks) > 0 && hasObservation(text[:at[1]], true) {
			break
		}
		part := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		before, rest := text[:at[0]], text[at[1]:]
		var b block
		switch {
		case part(1) != "":
			b.language, b.above, b.info = strings.ToLower(part(2)), before, text[at[5]:at[1]]
			b.source, rest = cutFence(rest, strings.TrimSpace(part(1)), b.language)
		case part(4) == "":
			b.source = part(3)
			if language, source, ok := strings.Cut(b.source, " "); ok && (language == "json" || languages[language] != "") {
				b = block{language: language, source: source}
			}
		case mentionsTag(before, part(0), rest):
		default:
			b.language = cmp.Or(languages[part(4)], "python")
			var closed bool
			b.source, rest, closed = strings.Cut(rest, "</"+part(4)+">")
			if (closed || !strings.Contains(b.source, "=")) && inSentence(before, b.source, rest) {
				b.source = ""
			}
		}
		if text = rest; strings.TrimSpace(b.source) != "" {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// cutFence splits text at the fence that closes it, which is none within a Python string or an inner block.
func cutFence(text, fence, language string) (source, rest string) {
	isPython := language == "" || languages[language] == "python"
	offset, inner, quote := 0, 0, ""
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		opens := quote == "" && strings.HasPrefix(trimmed, fence)
		if isPython {
			quote = openQuote(line, quote)
		}
		switch {
		case opens && !isPython && isToken(trimmed) && unicode.IsLetter(rune(strings.TrimLeft(trimmed+" ", "`~")[0])):
			// A labelled fence opens a block within the block, as in a script that writes Markdown.
			inner++
		case opens && inner > 0:
			inner--
		case opens:
			end := offset + strings.Index(line, fence)
			return text[:end], text[end+len(fence):]
		case quote == "" && inner == 0 && strings.HasSuffix(trimmed, fence):
			return text[:offset+strings.LastIndex(line, fence)], text[offset+len(line):]
		}
		offset += len(line)
	}
	return text, ""
}

// openQuote returns the triple quote that is open after a line of Python, given the one before it.
func openQuote(line, quote string) string {
	for i := 0; i < len(line) && (quote != "" || line[i] != '#'); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case quote != "" && strings.HasPrefix(line[i:], quote):
			i, quote = i+len(quote)-1, ""
		case quote == "" && (c == '"' || c == '\''):
			if quote = line[i : i+1]; strings.HasPrefix(line[i:], quote+quote+quote) {
				i, quote = i+2, line[i:i+3]
			}
		}
	}
	if len(quote) == 1 {
		return ""
	}
	return quote
}

// mentionsTag reports whether a sentence only speaks of the tag: "I will use a <code> block."
func mentionsTag(before, tag, after string) bool {
	if opensLine(before) {
		return false
	}
	source, _, _ := strings.Cut(clip(after, examinedBytes), "</"+tag[1:])
	line, _, _ := strings.Cut(source, "\n")
	reopened := strings.Contains(source, tag) || strings.Contains(source, "\n```")
	if line = strings.TrimSpace(line); line == "" {
		return strings.HasPrefix(strings.TrimSpace(source), tag)
	}
	return endsSentence(line) && !strings.Contains(line, "#") || reopened && !strings.ContainsAny(line, "(=")
}

func opensLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// inSentence tells the <code> of an HTML reply from that of an action.
func inSentence(before, source, after string) bool {
	after = strings.TrimLeft(after, " \t")
	endsLine := after == "" || after[0] == '\n'
	return !strings.Contains(source, "\n") && (!endsLine || !opensLine(before) && !strings.Contains(source, "("))
}

// hasObservation reports whether a line of text opens an observation. After an action, `Result:` does too.
func hasObservation(text string, acted bool) bool {
	for line := range strings.Lines(text) {
		if observation.MatchString(line) || acted && resultLabel.MatchString(line) {
			return true
		}
	}
	return false
}

// noteHeading keeps what says where the nth block or JSON value of a reply goes: a file's name
// on the line of its fence, or a line of one word above it, as in `refund` or `src/a.py`.
func (r *reader) noteHeading(n int, above, info string) {
	above = strings.TrimSpace(above)
	line := strings.TrimLeft(above[strings.LastIndexByte(above, '\n')+1:], "# ")
	words := strings.FieldsFunc(info, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`="':`, c) })
	name := strings.Trim(line, "*`:")
	heading := ""
	switch at := slices.IndexFunc(words, isFileName); {
	case at >= 0:
		heading = words[at]
	case name == "" || !isToken(name):
	case isFileName(name) && !endsSentence(name), r.declares(name), r.instructs(name) && roleOf(strings.ToLower(name)) == roleUnknown:
		heading = name
	// "Sure!", "**Result**" and "## Plan" only lead in. A server's special tokens may surround a tool's name.
	case strings.HasSuffix(name, "|>"), strings.HasSuffix(name, "｜>"),
		strings.HasSuffix("\n"+above, "\n"+name) && strings.TrimRightFunc(name, isSign) == name:
		heading = strings.ToLower(name)
	}
	if heading != "" {
		r.variables["heading "+strconv.Itoa(n)] = heading
	}
}
