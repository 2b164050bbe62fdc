package cases

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func FuzzAnyTextSurvivesACase(f *testing.F) {
	for _, text := range []string{
		"plain", "two\nlines\n", " lead\n  ing", "trail \ning", "\n\n", "a\r\nb", "a\n\tb", "null", "no", "1e3", "2024-01-01", "<<", "a: b # c",
		"---\n...", "\x00\x1b\x7f", "a\u0085b\u2028\nc\ufeff", "😀\nline", `{"a": "b"}`, strings.Repeat("long  words ", 40),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		exchange := genai.Exchange{Fidelity: genai.Reconstructed, Answer: scripted.Call("f", text), Request: genai.Request{
			Model: "m", Params: genai.Params{Temperature: new(0.0), TopP: new(1e-7), ParallelToolCalls: new(false), Stop: []string{text}},
			Messages: []genai.Message{{Role: genai.RoleUser, Parts: []genai.Part{{Text: text}, {Kind: genai.PartMedia, URI: text}}}},
		}}
		saved := Case{Expect: ActionOf(exchange.Answer), Step: genai.Step{Load: func() (*genai.Exchange, error) { return &exchange, nil }}}
		path := filepath.Join(t.TempDir(), "case.yaml")
		require.NoError(t, saved.Save(path))
		c, err := Load(path)
		require.NoError(t, err)
		loaded, _ := c.Step.Load()
		assert.Equal(t, exchange, *loaded)
		assert.Equal(t, saved.Expect, c.Expect)
	})
}

func TestABodyIsSavedOnceAndReadBack(t *testing.T) {
	for api, body := range map[genai.API]string{
		genai.APIChat:    `{"model":"m","top_p":0.90,"messages":[{"role":"user","content":"Hello"}]}`,
		genai.APIGemini:  `{"contents":[{"role":"user","parts":[{"text":"Hello"}]}],"generationConfig":{"topP":0.90}}`,
		genai.APIBedrock: `{"modelId":"m","messages":[{"role":"user","content":[{"text":"Hello"}]}],"inferenceConfig":{"topP":0.90}}`,
	} {
		req := genai.Request{Model: "m", API: api, Body: body, Messages: []genai.Message{{Role: genai.RoleUser, Parts: []genai.Part{{Text: "Hello"}}}}}
		saved := Case{Expect: Action{AnyReply: true}, Step: genai.Step{Load: func() (*genai.Exchange, error) { return &genai.Exchange{Request: req}, nil }}}
		path := filepath.Join(t.TempDir(), "case.yaml")
		require.NoError(t, saved.Save(path))
		text, err := offline.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(text, "Hello"), "so that an edit cannot miss the copy that is sent")
		c, err := Load(path)
		require.NoError(t, err)
		loaded, _ := c.Step.Load()
		req.Params.TopP = new(0.9)
		assert.Equal(t, req, loaded.Request)
	}
}

func FuzzNoInputPanics(f *testing.F) {
	f.Add("case: 1\nexpect: {any_reply: true}\nrequest: {model: m, api: chat}\nbody: {model: m, messages: [{role: user, content: hi}]}")
	f.Add("a: &a [*a]")
	f.Add(`f(a=1, b='x y') + g({"c":[1]})`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parse(text)
		if action, err := ParseAction(text, []genai.Tool{{Name: "f"}, {Name: "g"}}); err == nil {
			_ = action.String()
			for _, call := range action.Calls {
				assert.Contains(t, []string{"f", "g"}, call.Name)
			}
		}
	})
}

func TestActions(t *testing.T) {
	both := genai.Answer{Calls: append(scripted.Call("note", "{}").Calls, scripted.Call("pay", `{"to":"A 1","sum":5}`).Calls...)}
	samples := []genai.Answer{
		scripted.Call("pay", `{"to":"A 1","sum":5.0}`), scripted.Call("pay", `{"to":"B2","sum":5}`), scripted.Call("pay", `{"to":`),
		both, scripted.Reply("Which one?"), scripted.Reply(""),
	}
	req := &genai.Request{Tools: []genai.Tool{{Name: "pay"}, {Name: "note"}}}
	group := func(ctx context.Context, answers []genai.Answer) ([]decision.Group, error) {
		return decision.New(decision.DefaultConfig()).Compare(ctx, req, answers, nil)
	}
	for text, taking := range map[string][]int{
		"pay": {0, 1}, " pay() ": {0, 1}, "pay(sum=5)": {0, 1}, `pay(to="A 1", sum=5)`: {0}, "pay(to=A 1)": {0}, "pay(to='B2' )": {1},
		`pay({"to": "B2"})`: {1}, "pay(sum=6)": {}, "pay(sum=5) + note": {3}, "reply": {4},
	} {
		action, err := ParseAction(text, req.Tools)
		require.NoError(t, err, text)
		misses, _, err := action.Misses(t.Context(), group, samples)
		require.NoError(t, err)
		assert.Len(t, misses, len(samples)-len(taking), text)
		for _, i := range taking {
			assert.NotContains(t, misses, samples[i], text)
		}
	}
	for _, text := range []string{"pay(", "pay(5)", "pay note", "pay +", "pay(a={b: 1})", "pay(a=)", "send"} {
		_, err := ParseAction(text, req.Tools)
		assert.Error(t, err, text)
	}

	req.Tools, req.Messages = nil, []genai.Message{{Role: genai.RoleSystem, Parts: []genai.Part{{Text: "search: Finds pages\nlookup: Finds words"}}}}
	spelled := []genai.Answer{scripted.Reply("Action: search\nAction Input: cats"), scripted.Reply("Action: lookup\nAction Input: cats")}
	action, err := ParseAction("search", nil)
	require.NoError(t, err)
	misses, _, err := action.Misses(t.Context(), group, spelled)
	require.NoError(t, err)
	assert.Equal(t, spelled[1:], misses)
}

func TestAnActionTakesOnlyWhatItsToolOffers(t *testing.T) {
	tools := []genai.Tool{
		{Name: "pay", Parameters: `{"properties":{"sum":{},"a.b":{},"by":{"enum":["card","cash"]},"items":{"items":{"properties":{"id":{}}}},"notes":{"type":"object"}}}`},
		{Name: "orders.ping", Parameters: `{"properties":{}}`},
		{Name: "log", Parameters: `{"properties":{"fields":{"properties":{}}}}`},
		{Name: "tag", Parameters: `{"properties":{"id":{}},"additionalProperties":true}`},
		{Name: "either", Parameters: `{"properties":{"id":{}},"anyOf":[{"properties":{"name":{}}}]}`},
	}
	for text, fault := range map[string]string{
		`pay(sum=5, a.b=1, by=card, items=[{"id":1}], notes={"any":1})`: "",
		`tag(colour=red) + either(name=A) + log(fields={"a":1})`:        "",
		`orders.ping(a=1)`:               `orders.ping has no argument "a"`,
		`pay(summ=5)`:                    `pay has no argument "summ"; it has ["sum","a.b","by","items","notes"]`,
		`tag + pay({"Sum":5})`:           `pay has no argument "Sum"`,
		`pay(items=[{"id":1},{"di":2}])`: `pay.items[] has no argument "di"`,
		`pay(by=crad)`:                   `pay.by has no choice "crad"; it has ["card","cash"]`,
	} {
		if _, err := ParseAction(text, tools); fault == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, fault, text)
		}
	}
}
