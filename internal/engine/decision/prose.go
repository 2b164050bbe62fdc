package decision

import (
	"slices"
	"strings"
	"unicode"
)

// argument is the place of a string within a call or a JSON reply.
type argument struct {
	tool   string
	path   []string
	schema schema
	// target is the file that the call names, and stated the language.
	target, stated string
	// runs says that the call runs code, and labels that it gives a label.
	runs, labels bool
	// classifies says that it is a reply which calls that label by name.
	classifies bool
}

// argumentOf notes what a call's arguments say about one another.
func argumentOf(tool string, args value) argument {
	a := argument{tool: tool, target: targetFile(args), stated: languageNamed(args.member("language").text)}
	words := nameWords(tool)
	runner := languageIn(words) != "" || anyOf(words, "run", "exec", "execute")
	for _, m := range args.items {
		member := a
		member.path = []string{m.name}
		last := member.lastWord()
		a.runs = a.runs || runner && (slices.Contains(commandWords, last) || m.kind == kindString && member.language(m.text) != "")
		isWord := m.text != "" && isToken(m.text) && !strings.ContainsFunc(m.text, unicode.IsDigit)
		named := last == "label" || last == "category"
		a.labels, a.classifies = a.labels || named || tool == replyName && isWord, a.classifies || named && tool == replyName
	}
	return a
}

// role is what a name says of the string under it.
type role uint8

const (
	roleUnknown role = iota // prose if it is written out in full sentences
	roleExact               // never prose
	roleText                // prose if it is four words or a sentence
	roleMessage             // prose, unless it is plainly data or a name
	roleThought             // prose, even in a tool that takes only exact input
)

var roles = func() map[string]role {
	m := map[string]role{}
	for r, names := range map[role]string{
		roleThought: `thought thinking reasoning rationale explanation justification reflection analysis critique scratchpad`,
		roleMessage: `message msg body summary comment note reply feedback greeting caption memo remark
			utterance speech speak say apology announcement tweet clarification`,
		roleText: `text content description reason question answer response detail instruction prompt plan subject
			observation review recommendation suggestion criticism finish respond ask`,
		roleExact: `id uuid key token secret password hash sku number name username title label tag category type status
			query q search keyword term filter pattern regex selector xpath expression formula sql statement cypher graphql
			code script source snippet program command cmd arg patch diff json yaml xml str string old new find replace replacement
			path file filename dir directory folder url uri link email phone address street city location
			origin destination recipient sender user author company product to from cc date time timestamp`,
	} {
		for name := range strings.FieldsSeq(names) {
			m[name] = r
		}
	}
	return m
}()

// holdsProse decides from one answer alone, so comparison stays an equivalence.
// In doubt it says no: prose taken for data is flagged where it can be seen,
// while data taken for prose would hide a changed action.
func (a argument) holdsProse(text string) bool {
	r := a.role()
	if r == roleExact || a.schema.constrains() {
		return false
	}
	words, lower := countWords(text)
	// Beside a status, or in a call, one word may be a code that the agent acts on.
	if a.lastWord() == "reason" && (a.labels && words >= 2 || a.classifies && words == 1 && !isCapitals(text)) {
		return true // the label is the decision
	}
	if r != roleThought && (a.isOperand(r) || isName(text)) || a.isFileContent(r) {
		return false
	}
	switch r {
	case roleUnknown:
		return isWriting(text)
	case roleText:
		return (words >= 2 && lower >= 1 && (words >= 4 || endsSentence(text)) || words >= 8) && !isData(text)
	case roleMessage:
		// A lone word is a label.
		return (words >= 2 && lower >= 1 || words >= 4 || endsSentence(text)) && !isData(text)
	}
	// Thoughts are full of sums and identifiers.
	return lower >= 3 && !isSQL(text) || !isData(text)
}

// role goes by the last word of the name, so message_id is an id and
// user_message a message. The schema's description settles what that leaves open.
func (a argument) role() role {
	if len(a.path) == 0 && a.tool != replyName {
		return bareRole(a.tool)
	}
	words, r := a.words(), roleOf(a.lastWord())
	for i, w := range words {
		switch {
		case i > 0 && (w == "to" || w == "for" || w == "of") && roleOf(words[i-1]) > roleExact:
			r = roleOf(words[i-1]) // message_to_user
		case i < len(words)-1 && makesExact(w, words[len(words)-1]):
			return roleExact
		}
	}
	noun := describedNoun(a.schema.keyword("description").text)
	switch described := roleOf(noun); {
	case r == roleUnknown && described != roleUnknown && !a.isInput():
		return min(described, roleText)
	case r != roleThought && described == roleExact && !slices.Contains(vagueNouns, noun):
		return roleExact
	case r != roleUnknown || !a.isInput():
		return r
	case described >= roleMessage:
		return roleText
	case a.tool == replyName:
		return roleExact
	}
	return bareRole(a.tool)
}

// vagueNouns name data, but can also open the description of prose: "The email to send".
var vagueNouns = strings.Fields(`email string str user product status new old recipient sender author company`)

// makesExact reports whether a word before the last makes data of a name:
// query_text and new_content are data, and search_summary and new_comment are not.
func makesExact(qualifier, last string) bool {
	switch qualifier {
	case "old", "match", "exact":
		return true
	case "new":
		return slices.Contains(contentNames, last) || last == "body"
	case "query", "search", "sql", "code", "script", "command":
		return roleOf(last) < roleMessage || last == "body" || last == "message" || last == "msg"
	}
	return false
}

// words are those of the argument's name.
func (a argument) words() []string {
	if len(a.path) == 0 {
		return nil
	}
	return nameWords(a.path[len(a.path)-1])
}

func (a argument) lastWord() string {
	words := a.words()
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// isInput reports whether the name says no more than a bare input does.
func (a argument) isInput() bool { return strings.TrimSuffix(a.lastWord(), "s") == "input" }

// isUnnamed reports whether only the tool can say what the string is.
func (a argument) isUnnamed() bool {
	return a.tool != replyName && (len(a.path) == 0 || a.isInput() || a.lastWord() == "text")
}

func roleOf(word string) role {
	if r, ok := roles[word]; ok {
		return r
	}
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return roles[stem+"y"]
	}
	return roles[strings.TrimSuffix(word, "s")]
}

// describedNoun reads the noun phrase with which a description opens: "The SQL
// query to run" describes a query, and "A short summary of the query" a summary.
func describedNoun(description string) (noun string) {
	opening, _, _ := strings.Cut(clip(description, 120), ".")
	for _, w := range nameWords(opening) {
		if w != "a" && w != "an" && w != "the" && functionWords[w] {
			break
		}
		if roleOf(w) != roleUnknown {
			noun = w
		}
	}
	return noun
}

// nameWords splits snake_case, camelCase and the like into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range clip(name, 200) {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		} else {
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}
