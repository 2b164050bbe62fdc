package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

var classWords = map[string]string{
	genai.ClassTool:      "another tool",
	genai.ClassArgument:  "another argument",
	genai.ClassCallReply: "call versus reply",
	genai.ClassCallCount: "extra or missing call",
	genai.ClassMalformed: "malformed answer",
	genai.ClassMeaning:   "another meaning",
}

// step is a model call, ready to show.
type step struct {
	*record.Step
	Anchor, Name, Difference string
	// State is flip, stable or skipped.
	State   string
	K       int
	Hunted  bool
	Choices []choice
	// Hidden says that two choices read the same, because their values were not recorded.
	Hidden, InFile bool
	Fix            string
	To, TraceTo    string
	// Number, After and Changed place the step in its run. Changed marks another agent or model than before.
	Number  int
	After   string
	Changed bool
}

// choice is a group of answers that do the same.
type choice struct {
	record.Group
	Pieces     []piece
	Difference string
	Share      float64
}

// piece is part of the text of an action. The arguments that differ are marked.
type piece struct {
	Text   string
	Marked bool
}

func stateOf(from *record.Step) string {
	if !from.Scored() {
		return "skipped"
	}
	return string(from.Verdict())
}

func (s *screen) step(card *record.Scorecard, from *record.Step) step {
	shown := step{
		Step: from, Anchor: anchorOf(card.TraceID, from.SpanID), Name: from.Action(), State: stateOf(from),
		Difference: cmp.Or(classWords[from.Class], from.Class), K: card.K, Hunted: card.Hunted,
		InFile: s.InFile, Fix: s.fix(from.SkipReason), To: s.toStep(card.TraceID, from.SpanID), TraceTo: s.config.traceLink(card.TraceID, from.SpanID),
	}
	var paths []string
	for _, group := range from.Groups {
		paths = append(paths, group.Paths...)
	}
	for i, group := range from.Groups {
		c := choice{Group: group, Difference: cmp.Or(classWords[group.Class], group.Class), Share: ratio(group.Count, card.K)}
		if c.Pieces = markArguments(group.Action, group.Paths); group.Recorded {
			c.Pieces = markArguments(group.Action, paths)
			shown.Choices = slices.Insert(shown.Choices, 0, c)
		} else {
			shown.Choices = append(shown.Choices, c)
		}
		shown.Hidden = shown.Hidden || slices.ContainsFunc(from.Groups[:i], func(g record.Group) bool {
			return g.Action == group.Action && !strings.ContainsAny(g.Action, "=:")
		})
	}
	return shown
}

func (s *screen) toRun(traceID string) string {
	l := s.At.in(viewRun)
	l.ID = traceID
	return s.address(l)
}

func (s *screen) toStep(traceID, spanID string) string {
	to := s.toRun(traceID)
	if to == "" {
		return ""
	}
	address, _, _ := strings.Cut(to, "#")
	return address + "#" + anchorOf(traceID, spanID)
}

// markArguments splits a description such as refund(id="a, b", amount=5), marking each
// argument that a path such as refund.amount leads into. Joined, the pieces are the description.
func markArguments(action string, paths []string) (pieces []piece) {
	var tool string
	depth, start, quoted := 0, 0, false
	cut := func(end int, argument bool) {
		text := action[start:end]
		name, _, _ := strings.Cut(text, "=")
		marked := argument && slices.ContainsFunc(paths, func(path string) bool {
			rest, found := strings.CutPrefix(path, tool+"."+name)
			return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
		})
		if n := len(pieces) - 1; n >= 0 && !marked && !pieces[n].Marked {
			pieces[n].Text += text
		} else {
			pieces = append(pieces, piece{text, marked})
		}
		start = end
	}
	for i := 0; i < len(action) && len(paths) > 0; i++ {
		switch c := action[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[' || c == '{':
			if depth++; depth == 1 {
				tool = strings.TrimPrefix(action[start:i], ") + ")
				cut(i+1, false)
			}
		case c == ')' || c == ']' || c == '}':
			if depth--; depth == 0 {
				cut(i, true)
			}
		case depth == 1 && strings.HasPrefix(action[i:], ", "):
			cut(i, true)
			cut(i+2, false)
		}
	}
	cut(len(action), depth > 0)
	return pieces
}
