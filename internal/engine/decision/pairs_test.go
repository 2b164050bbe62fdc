package decision_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
)

var shop = &genai.Request{Tools: []genai.Tool{
	{Name: "refund", Parameters: `{"type":"object","properties":{
		"order_id":{},"amount":{"type":"number"},"note":{"type":"string"},"notify":{"default":true},
		"reason":{"enum":["it is no longer needed","it was ordered by mistake"]},
		"items":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/Item"}},{"type":"null"}]}},
		"$defs":{"Item":{"properties":{"sku":{},"count":{"default":1}}}}}`},
	{Name: "search", Parameters: `{"properties":{"query":{}}}`},
}}

// answer reads a text in which each line `CALL name arguments` is a tool call.
func answer(text string) (a genai.Answer) {
	var rest strings.Builder
	for line := range strings.Lines(text) {
		if c, ok := strings.CutPrefix(line, "CALL "); ok {
			name, arguments, _ := strings.Cut(strings.TrimSpace(c), " ")
			a.Calls = append(a.Calls, genai.ToolCall{Name: name, Arguments: arguments})
		} else {
			rest.WriteString(line)
		}
	}
	a.Text = rest.String()
	return a
}

func answers(texts ...string) (all []genai.Answer) {
	for _, text := range texts {
		all = append(all, answer(text))
	}
	return all
}

// strict is a scripted judge to which any two texts differ.
func strict(context.Context, string, string, string) (bool, error) { return false, nil }

func compare(t testing.TB, req *genai.Request, judge decision.Judge, texts ...string) []decision.Group {
	t.Helper()
	groups, err := decision.New(decision.DefaultConfig()).Compare(t.Context(), req, answers(texts...), judge)
	require.NoError(t, err)
	return groups
}

// A pair is written `=== verdict: name`, an answer, `---`, and another. The
// verdict is `same`, or a class and its paths.
type pair struct{ name, verdict, a, b string }

func pairs(t testing.TB) (all []pair) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, entry := range strings.Split("\n"+string(text), "\n=== ")[1:] {
			header, body, _ := strings.Cut(entry, "\n")
			verdict, name, _ := strings.Cut(header, ": ")
			a, b, found := strings.Cut(body, "\n---")
			require.True(t, found, header)
			all = append(all, pair{filepath.Base(file) + "/" + name, verdict, a, b})
		}
	}
	return all
}

func TestPairs(t *testing.T) {
	for _, p := range pairs(t) {
		t.Run(p.name, func(t *testing.T) {
			verdict := func(judge decision.Judge, texts ...string) string {
				groups := compare(t, shop, judge, texts...)
				if len(groups) == 1 {
					return "same"
				}
				return strings.Join(append([]string{groups[1].Class}, groups[1].Paths...), " ")
			}
			assert.Equal(t, p.verdict, verdict(strict, p.a, p.b))
			assert.Equal(t, p.verdict, verdict(strict, p.b, strings.ReplaceAll(p.a, "\n", "\r\n")), "reversed, with CRLF")
			if strings.HasPrefix(p.verdict, genai.ClassMeaning) {
				p.verdict = "same"
			}
			assert.Equal(t, p.verdict, verdict(nil, p.a, p.b), "without a judge")
		})
	}
}
