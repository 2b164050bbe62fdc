// Package console writes the commands' reports, in which text from a span stays text.
// It may touch only the writer that it is given.
package console

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/stats"
)

// Report is a command's result. Its JSON form is that of its fields.
type Report interface{ Print(w io.Writer) }

// controlsTerminal is true of the characters that move a terminal's cursor or reorder its text.
func controlsTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe makes untrusted text safe to print on one line.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !controlsTerminal(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}

// JSON writes value indented, and also escapes the control characters that JSON allows raw.
// Unlike encoding/json, whose rules it follows, it does not hold all of the text in memory.
func JSON(w io.Writer, value any) error {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := jsontext.NewEncoder(escaper{out}, jsonv1.DefaultOptionsV1(), jsontext.WithIndent("  "), jsontext.EscapeForHTML(false))
	return errors.Join(json.MarshalEncode(encoder, value), out.Flush())
}

// escaper is given whole tokens, so it never sees half of a character.
type escaper struct{ out *bufio.Writer }

func (e escaper) Write(text []byte) (int, error) {
	for _, r := range string(text) {
		if r > '~' && controlsTerminal(r) {
			fmt.Fprintf(e.out, `\u%04x`, r)
		} else if _, err := e.out.WriteRune(r); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

// Table aligns rows of untrusted cells.
type Table struct {
	*tabwriter.Writer
}

// NewTable returns a Table that is written to w by Flush.
func NewTable(w io.Writer) Table { return Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Row adds a row.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Safe(English.Sprint(cell))
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

// English writes numbers with separators between the thousands.
var English = message.NewPrinter(language.English)

// Count gives "1 step" or "1,200 steps".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return English.Sprintf("%d %s", n, noun)
}

// Percent words a share with its interval.
func Percent(e stats.Estimate) string {
	return fmt.Sprintf("%.1f%% (95%% interval %.1f%% to %.1f%%)", 100*e.Value, 100*e.Low, 100*e.High)
}

// Skipped lists reasons, commonest first, each with its fix.
func Skipped(w io.Writer, indent string, skipped map[genai.Reason]int) {
	reasons := slices.Sorted(maps.Keys(skipped))
	slices.SortStableFunc(reasons, func(a, b genai.Reason) int { return skipped[b] - skipped[a] })
	for _, why := range reasons {
		fmt.Fprintf(w, "%s%s skipped: %s\n%[1]s  %[4]s\n", indent, Count(skipped[why], "step"), why, why.CommandFix())
	}
}

// WithFix adds to an error the fix of the Reason that it carries.
func WithFix(err error) error {
	if why, ok := errors.AsType[genai.Reason](err); ok {
		return fmt.Errorf("%w\n%s", err, why.CommandFix())
	}
	return err
}

// NoSteps is the whole report on an export that holds no step.
const NoSteps = "No model calls were found. flippoint needs the spans of a GenAI emitter; docs/emitters.md lists them."
