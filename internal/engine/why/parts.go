package why

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/flippoint/flippoint/internal/genai"
)

// blank stands for a text that has lost every sentence, since some APIs refuse an empty one.
const blank = "..."

// prompt is the texts of a request, cut into sentences.
type prompt struct {
	req *genai.Request
	// parts are the sentences that may be left out. One that is repeated is one part, and goes everywhere at once.
	parts []string
	// pieces holds each text's sentences with the space after them, so that they join to the text.
	pieces map[string][]string
}

// promptOf takes the texts from the encoded request, so every part is one that a replay can leave out.
func promptOf(step Step) (*prompt, error) {
	p := &prompt{req: &step.Exchange.Request, pieces: map[string][]string{}}
	// Without its one sentence, the user's request would be no request.
	known := map[string]bool{strings.TrimSpace(p.req.LastUserText()): true}
	options := step.Options
	options.Rewrite = func(text string) string {
		p.pieces[text] = split(text)
		for _, piece := range p.pieces[text] {
			if part := strings.TrimSpace(piece); !known[part] && strings.ContainsFunc(part, unicode.IsLetter) {
				known[part], p.parts = true, append(p.parts, part)
			}
		}
		return text
	}
	_, err := step.Replay(options)
	return p, err
}

// split cuts at the ends of sentences and of lines, by Unicode's rules.
func split(text string) (pieces []string) {
	for state := -1; text != ""; {
		var piece string
		piece, text, state = uniseg.FirstSentenceInString(text, state)
		pieces = append(pieces, piece)
	}
	return pieces
}

// without returns the rewrite that leaves out some parts, or nil for none.
func (p *prompt) without(omitted []int) func(string) string {
	if len(omitted) == 0 {
		return nil
	}
	gone := map[string]bool{}
	for _, i := range omitted {
		gone[p.parts[i]] = true
	}
	return func(text string) string {
		var kept strings.Builder
		touched := false
		for _, piece := range p.pieces[text] {
			if !gone[strings.TrimSpace(piece)] {
				kept.WriteString(piece)
				continue
			}
			touched = true
			if inLine := kept.Len() > 0 && !strings.HasSuffix(kept.String(), "\n"); inLine && strings.HasSuffix(piece, "\n") {
				kept.WriteString("\n")
			}
		}
		switch {
		case !touched:
			return text
		case strings.TrimSpace(kept.String()) == "":
			return blank
		}
		return kept.String()
	}
}

// place says where a part first stands.
func (p *prompt) place(part string) string {
	holds := func(text string) bool {
		return strings.Contains(text, part) && slices.ContainsFunc(split(text), func(piece string) bool { return strings.TrimSpace(piece) == part })
	}
	for i, m := range p.req.Messages {
		switch {
		case !slices.ContainsFunc(m.Parts, func(p genai.Part) bool { return holds(p.Text) }):
		case m.Role.Instructs():
			return "the instructions"
		default:
			return fmt.Sprintf("message %d, from the %s", i+1, m.Role)
		}
	}
	for _, tool := range p.req.Tools {
		if holds(tool.Description) {
			return "the description of " + tool.Name
		} else if strings.Contains(tool.Parameters, part) {
			return "the parameters of " + tool.Name
		}
	}
	return "the request"
}
