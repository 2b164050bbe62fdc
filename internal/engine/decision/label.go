package decision

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flippoint/flippoint/internal/engine/decision/decimal"
	"github.com/flippoint/flippoint/internal/engine/decision/script"
	"github.com/flippoint/flippoint/internal/genai"
)

// label is what a reply in prose states so plainly that it counts without a judge. Most prose has none.
type label struct {
	text string
	// firm marks a verdict of one word, or advised commands. No judge can make two such labels equal.
	firm bool
}

func (a *action) label() label {
	if a.form != formProse {
		return label{}
	}
	if found := slices.Concat(verdicts(a.body.text), commands(a.body.text)); len(found) > 0 {
		return label{strings.Join(found, "\n"), true}
	}
	return label{text: phrase(a.body.text)}
}

// phrase finds a few words that stand alone and make no sentence, as `Tech Support` does, or one bare word on the first line.
func phrase(text string) string {
	line, below, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if line = strings.Trim(line, " *"); below != "" && (!isToken(line) || strings.TrimRightFunc(line, unicode.IsPunct) != line) {
		return ""
	}
	key, rest, keyed := strings.Cut(line, ": ")
	if keyed = keyed && isToken(key); keyed {
		line = rest
	}
	if strings.Contains(line, ", ") && endsSentence(line) {
		return "" // clauses, as in "Yes, three left."
	}
	line = canonicalProse(clip(line, examinedBytes))
	fields := strings.Fields(line)
	words, _ := countWords(line)
	isSentence := !keyed && len(fields) == maxLabelWords && slices.ContainsFunc(fields, func(w string) bool { return functionWords[w] })
	if max(words, len(fields)) > maxLabelWords || isSentence || asks(line) {
		return ""
	}
	return line
}

const maxLabelWords = 3

// isUnasked reports whether a short reply is plain words that the prompt does not offer as an answer.
func isUnasked(reply string, req *genai.Request) bool {
	if len(req.Messages) == 0 || isCapitals(reply) || strings.ContainsAny(reply, "`:_\n") ||
		strings.ContainsFunc(reply, unicode.IsDigit) || strings.ContainsFunc(reply, isUnspaced) {
		return false
	}
	wanted := strings.FieldsFunc(strings.ToLower(reply), isSign)
	phrase := " " + strings.Join(wanted, " ") + " "
	return !slices.ContainsFunc(req.Messages, func(m genai.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p genai.Part) bool {
			// Most texts lack one of the words, and need not be split into theirs.
			text := strings.ToLower(p.Text)
			return !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) }) &&
				strings.Contains(" "+strings.Join(strings.FieldsFunc(text, isSign), " ")+" ", phrase)
		})
	})
}

// verdicts finds `APPROVE`, alone or before its reasons, and lines such as `Verdict: approve`.
func verdicts(text string) (found []string) {
	lines := strings.Split(script.Lines(bold.ReplaceAllString(text, "$1$2")), "\n")
	if word := oneWord(lines[0]); word != "" && len(lines) == 1 {
		return []string{word}
	}
	var keys []string
	allKeyed := !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(line, ": ") })
	for i, line := range lines {
		isField := allKeyed || yamlKey.MatchString(line)
		if !isField && i > 0 && i < len(lines)-1 {
			continue
		}
		key, rest, keyed := strings.Cut(line, ": ")
		opening := line[:strings.IndexAny(line+".", ".:—–(")]
		opening, _, _ = strings.Cut(opening, " - ")
		keyed = keyed && len(strings.Fields(key)) <= 2 && isWord(strings.Fields(key + " -")[0])
		if word := oneWord(rest); keyed && word != "" && (isField || !strings.ContainsFunc(word, unicode.IsDigit)) {
			found, keys = append(found, word), append(keys, strings.ToLower(key))
		} else if word := oneWord(opening); word != "" && isCapitals(opening) && roleOf(word) == roleUnknown {
			found, keys = append(found, word), append(keys, "")
		}
	}
	for i := 0; i < len(found) && len(found) > 1; i++ {
		found[i] += " " + keys[i]
	}
	slices.Sort(found)
	return found
}

// oneWord returns the one spelling of a text that is a word, an id, a number or a few words in capitals, or else "".
func oneWord(text string) string {
	const maxUnspaced = 4
	text = strings.TrimRight(strings.TrimLeft(text, " \t`\"'“#"), " \t.!。\"'`”")
	if number, err := parseJSON(text); err == nil && number.kind == kindNumber {
		return decimal.Canonical(number.text)
	}
	switch {
	case isCapitals(text) && !strings.ContainsFunc(text, unicode.IsDigit) && len(strings.Fields(text)) <= maxLabelWords:
		return strings.ToLower(text)
	case isToken(text), utf8.RuneCountInString(text) <= maxUnspaced && !strings.Contains(text, " "):
		return canonicalProse(text)
	}
	return ""
}

func isSign(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }

func isCapitals(text string) bool {
	return len(text) > 1 && text == strings.ToUpper(text) && text != strings.ToLower(text)
}

// setOff lists the lines that a text has in fences, and what it has between backticks.
func setOff(text string) (found []string) {
	if len(text) > maxCodeBytes || !strings.Contains(text, "`") {
		return nil
	}
	add := func(source string) {
		if source = strings.TrimPrefix(strings.TrimSpace(source), "$ "); source != "" {
			found = append(found, source)
		}
	}
	for i, piece := range strings.Split(text, "```") {
		if _, body, labelled := strings.Cut(piece, "\n"); i%2 == 1 && labelled {
			if !isDraft(body) {
				for line := range strings.Lines(body) {
					add(line)
				}
			}
			continue
		}
		for j, span := range strings.Split(piece, "`") {
			if (i+j)%2 == 1 {
				add(span)
			}
		}
	}
	return found
}

// commands lists the commands that a text sets off. One word alone may as well be a name.
func commands(text string) (found []string) {
	const maxParsed = 256
	for i, source := range setOff(text) {
		if i >= maxParsed {
			found = append(found, source)
		} else if language := guessLanguage(source); language != "" && strings.Contains(source, " ") {
			found = append(found, sourceKey(language, source))
		} else if isCommand(source) {
			found = append(found, script.Shell(source))
		}
	}
	return found
}

// advice is what a text sets off: the commands in it, and all of it as written.
type advice struct{ commands, written []string }

func adviceIn(text string) advice { return advice{commands(text), setOff(text)} }

// isAdvice reports whether text has the commands that another answer advises, and its blocks hold no more. A
// command of one word gives no label that would keep it apart from other prose, so all the others must set it off.
func isAdvice(text string, others []advice) bool {
	lines := 0
	for _, b := range findBlocks(text) {
		lines += strings.Count(script.Lines(b.source), "\n") + 1
	}
	own := adviceIn(text)
	advises := func(other advice) bool { return slices.Equal(own.commands, other.commands) }
	departs := func(other advice) bool { return !slices.Equal(own.written, other.written) }
	return len(own.commands) >= max(lines, 1) && slices.ContainsFunc(others, advises) ||
		len(own.written) >= max(lines, 1) && !slices.ContainsFunc(others, departs)
}
