package decision_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
)

func members(groups []decision.Group) (all [][]int) {
	for _, g := range groups {
		all = append(all, g.Members)
	}
	return all
}

func say(role genai.Role, text string) genai.Message {
	return genai.Message{Role: role, Parts: []genai.Part{{Text: text}}}
}

func TestJudgeSeesOnlyDisputedProse(t *testing.T) {
	req := &genai.Request{Tools: shop.Tools, Messages: []genai.Message{
		say(genai.RoleUser, "earlier"), say(genai.RoleAssistant, "yes?"), say(genai.RoleUser, "Where is it?"),
	}}
	var asked []string
	judge := func(_ context.Context, lastTurn, a, b string) (bool, error) {
		assert.Equal(t, "Where is it?", lastTurn)
		asked = append(asked, a+" | "+b)
		return b != "It is gone.", nil
	}
	groups := compare(t, req, judge,
		"It ships today.", `CALL refund {"amount":1,"note":"It was lost."}`, "it ships  today!", "Today it ships.", "today it ships",
		`CALL refund {"amount":2,"note":"Nobody else has this amount."}`, "It is gone.", `CALL refund {"amount":1,"note":"We lost it."}`)
	assert.Equal(t, [][]int{{0, 2, 3, 4}, {1, 7}, {5}, {6}}, members(groups))
	assert.Equal(t, []string{"It ships today. | Today it ships.", "It ships today. | It is gone.", "note: It was lost. | note: We lost it."}, asked)
}

func TestJudgeIsAskedAtMostTwiceForAnAnswer(t *testing.T) {
	var texts []string
	for i := range 20 {
		texts = append(texts, fmt.Sprintf("It ships in %d days.", i))
	}
	calls := 0
	judge := func(context.Context, string, string, string) (bool, error) { calls++; return false, nil }
	assert.Len(t, compare(t, shop, judge, texts...), 20)
	assert.Equal(t, 1+2*18, calls)
}

func TestJudgeIsNotAskedInVain(t *testing.T) {
	judge := func(context.Context, string, string, string) (bool, error) { panic("asked") }
	assert.Len(t, compare(t, shop, judge, "Done.", "done", "DONE", "Failed", "CALL search {}", `{"a":1}`), 4)
}

func TestProseIgnore(t *testing.T) {
	groups, err := decision.New(decision.Config{Prose: decision.ProseIgnore}).Compare(t.Context(), shop,
		answers("It has shipped.", "It is lost.", "APPROVE", "REJECT"), strict)
	require.NoError(t, err)
	assert.Equal(t, [][]int{{0, 1}, {2}, {3}}, members(groups))
}

func agreeable(context.Context, string, string, string) (bool, error) { return true, nil }

func TestALabelIsJudgedOnlyBesideProse(t *testing.T) {
	assert.Len(t, compare(t, shop, agreeable, "42", "It is 42."), 1)
	assert.Len(t, compare(t, shop, agreeable, "Paris", "It is Paris."), 1)
	assert.Len(t, compare(t, shop, agreeable, "42", "43"), 2)
	assert.Equal(t, [][]int{{0, 1}, {2}}, members(compare(t, shop, agreeable, "APPROVE", "I would approve it.", "REJECT")))
}

func TestAShortPhraseCountsUnlessAJudgeFindsItEqual(t *testing.T) {
	for _, texts := range [][]string{{"Field Service", "Head Office"}, {"route: back to sender", "route: on to depot"}, {"Keep\nIt is new.", "Drop\nIt is new."}} {
		assert.Len(t, compare(t, shop, nil, texts...), 2, texts)
		assert.Len(t, compare(t, shop, agreeable, texts...), 1, texts)
	}
}

func TestACommandInlineIsNoActionWhereBlocksAreRun(t *testing.T) {
	fenced, inline := "I will look.\n```bash\nls -la src\n```", "I will look with `ls -la src`."
	assert.Len(t, compare(t, shop, agreeable, fenced, inline), 1)
	req := &genai.Request{Messages: []genai.Message{say(genai.RoleSystem, "Act like this:\n```bash\ncommand\n```")}}
	assert.Len(t, compare(t, req, agreeable, fenced, inline), 2)
}

func TestANameFromAnEarlierStepCounts(t *testing.T) {
	a, b := "```py\nbalance = search('a')\nprint(balance)\n```", "```py\nfound = search('a')\nprint(found)\n```"
	assert.Len(t, compare(t, shop, nil, a, b), 1)
	req := &genai.Request{Messages: []genai.Message{say(genai.RoleAssistant, "```py\nbalance = 5\n```")}}
	assert.Len(t, compare(t, req, nil, a, b), 2)
}

func TestFailedJudgementLeavesTheVerdictOnActions(t *testing.T) {
	for _, failure := range []error{errors.New("garbage"), fmt.Errorf("reserve: %w", genai.OverBudget), context.Canceled} {
		calls := 0
		failing := func(context.Context, string, string, string) (bool, error) { calls++; return true, failure }
		groups := compare(t, shop, failing, "It is here.", "CALL refund {}", "It is not.", "CALL refund {}", "YES")
		require.Equal(t, [][]int{{0, 2, 4}, {1, 3}}, members(groups))
		assert.Equal(t, []bool{true, false}, []bool{groups[0].Unjudged, groups[1].Unjudged})
		assert.Equal(t, 1, calls)
	}
}

func TestSamplesThatWereStoppedAreDissents(t *testing.T) {
	all := answers(`CALL lookup {"id":1}`, `CALL refund {"note":"Dear`, `CALL refund {"note":"To whom`, "", strings.Repeat("a", 4<<20+1))
	all[1].Partial, all[2].Partial, all[3].Filtered = true, true, true
	groups, err := decision.New(decision.DefaultConfig()).Compare(t.Context(), shop, all, strict)
	require.NoError(t, err)
	require.Equal(t, [][]int{{0}, {1, 2}, {3}, {4}}, members(groups))
	assert.Equal(t, genai.ClassTool, groups[1].Class)
	assert.True(t, groups[1].Unjudged)
	assert.Equal(t, "refund(…)", groups[1].Describe(true))
	assert.Equal(t, "stopped by the content filter", groups[2].Describe(false))
	assert.Equal(t, genai.ClassMalformed, groups[3].Class)
}

func TestFailedJudgementOfDissentersKeepsTheScore(t *testing.T) {
	garbage := func(context.Context, string, string, string) (bool, error) { return false, errors.New("garbage") }
	groups := compare(t, shop, garbage, "CALL refund {}", "Which order?", "CALL refund {}", "How much?")
	require.Equal(t, [][]int{{0, 2}, {1, 3}}, members(groups))
	assert.Equal(t, []bool{false, true}, []bool{groups[0].Unjudged, groups[1].Unjudged})
}

func TestOverrides(t *testing.T) {
	cfg := decision.Config{
		Prose:           decision.ProseIgnore,
		IgnoreArguments: []string{"request_id", "a.meta.*", "**.nonce"},
		Tools: map[string]decision.ToolConfig{"a": {
			IgnoreArguments: []string{"items[].at"}, ProseArguments: []string{"title"},
			ExactArguments: []string{"body"}, UnorderedArguments: []string{"ids"},
		}},
	}
	require.NoError(t, cfg.Validate())
	for _, c := range []struct {
		x, y     string
		inA, inB int
	}{
		{`{"request_id":1}`, `{}`, 1, 1},
		{`{"x":{"request_id":1}}`, `{"x":{"request_id":2}}`, 2, 2},
		{`{"x":[{"nonce":1}]}`, `{"x":[{"nonce":2}]}`, 1, 1},
		{`{"meta":{"a/b":1}}`, `{"meta":{"c":2}}`, 1, 2},
		{`{"items":[{"at":1}]}`, `{"items":[{"at":2}]}`, 1, 2},
		{`{"title":"Lunch"}`, `{"title":"Meal"}`, 1, 2},
		{`{"body":"It is late."}`, `{"body":"It is lost."}`, 2, 1},
		{`{"ids":[1,2]}`, `{"ids":[2,1]}`, 1, 2},
		{`{"ids":[1,2]}`, `{"ids":[2,1,1]}`, 2, 2},
	} {
		for tool, want := range map[string]int{"CALL a ": c.inA, "CALL b ": c.inB, "Action: a\nAction Input: ": c.inA, "": c.inB} {
			groups, err := decision.New(cfg).Compare(t.Context(), nil, answers(tool+c.x, tool+c.y), nil)
			require.NoError(t, err)
			assert.Len(t, groups, want, tool+c.x)
		}
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	require.NoError(t, decision.DefaultConfig().Validate())
	err := decision.Config{Prose: "skip", IgnoreArguments: []string{"a..b"}, Tools: map[string]decision.ToolConfig{
		"t": {UnorderedArguments: []string{"ids[0]"}, ProseArguments: []string{"x"}, ExactArguments: []string{"x"}},
	}}.Validate()
	for _, key := range []string{`prose: "skip"`, `ignore_arguments: "a..b"`, "tools::t::unordered_arguments", "tools::t::prose_arguments"} {
		assert.ErrorContains(t, err, key)
	}
}

func TestDescribeAndOutline(t *testing.T) {
	req := &genai.Request{Tools: shop.Tools, Messages: []genai.Message{say(genai.RoleSystem, "Tools:\n- lookup(term): finds\nwiki: searches")}}
	for _, c := range []struct{ answer, kind, bare, full, outline string }{
		{`CALL refund {"order_id":"A1","amount":100}`, "tool", "refund(amount, order_id)", `refund(amount=100, order_id="A1")`, "tool refund"},
		{
			`CALL refund {"notify":false,"reason":"it is no longer needed"}`, "tool", "refund(notify, reason)",
			`refund(notify=false, reason="it is no longer needed")`, "tool refund refund.notify=false refund.reason=it is no longer needed",
		},
		{`CALL refund {`, "tool", "malformed call to refund", "malformed call to refund", "tool refund malformed"},
		{"Action: wiki\nAction Input: Rome", "tool", "wiki(*)", `wiki("Rome")`, "tool wiki"},
		{"```python\nx = lookup('a')\nprint(x)\n```", "code", "code calling lookup", "code: x = lookup('a') ⏎ print(x)", "code lookup"},
		{`{"a":[1,null]}`, "reply", "JSON reply", "JSON reply: {a: [1, null]}", "reply"},
		{"Which\x1b[2J order?", "reply", "ask the user", `ask the user: "Which [2J order?"`, "reply question"},
	} {
		g := compare(t, req, nil, c.answer)[0]
		assert.Equal(t, []string{c.kind, c.bare, c.full, c.outline}, []string{string(g.Kind), g.Describe(false), g.Describe(true), g.Outline()})
	}
}

func TestLongDescriptionsShowWhatDiffers(t *testing.T) {
	padding := strings.Repeat(`{"sku":"the same in both"},`, 40)
	for form, want := range map[string]string{
		`CALL refund {"items":[` + padding + `{}],"order_id":%s}`:               "refund(…, order_id=%s)",
		`CALL refund {"items":[` + padding + `{"sku":%s}]}`:                     "refund(items=[…, {sku: %s}])",
		`CALL refund {"items":[` + padding + "{}]}\nCALL search {\"query\":%s}": "… + search(query=%s)",
		`CALL search {"query":"` + strings.Repeat("é", 300) + `%s"}`:            `search(query="…éééééééééé%s")`,
	} {
		groups := compare(t, shop, nil, fmt.Sprintf(form, "1"), fmt.Sprintf(form, "2"), "Which one?")
		assert.Equal(t, fmt.Sprintf(want, "1"), groups[0].Describe(true))
		assert.Equal(t, fmt.Sprintf(want, "2"), groups[1].Describe(true))
	}
}

// public is all of a comparison that goes into default records.
func public(groups []decision.Group) (text string) {
	for _, g := range groups {
		text += fmt.Sprintln(g.Kind, g.Tools, g.Class, g.Paths, g.Describe(false), g.Outline())
	}
	return text
}

func TestGroupsHoldNoContent(t *testing.T) {
	req := &genai.Request{Tools: shop.Tools, Messages: []genai.Message{
		say(genai.RoleSystem, `The customer is SECRET, and her file is {"SECRET": 1}.`), say(genai.RoleUser, "SECRET: me\nSECRET(x)"),
	}}
	for _, form := range []string{
		`CALL SECRET {"SECRET":%d}`, `CALL refund {"SECRET":{"amount":%d,"SECRET":true},"reason":"SECRET"}`, `CALL SECRET {%d`,
		`{"SECRET":{"SECRET":%d}}`, `{"SECRET%d`, "Action: SECRET\nAction Input: SECRET%d", "SECRET %d?",
		"```python\nSECRET.SECRET(SECRET=%d)\nSECRET.refund(SECRET=1)\n```", "```SECRET\nSECRET %d\n```",
	} {
		groups := compare(t, req, strict, fmt.Sprintf(form, 1), fmt.Sprintf(form, 2))
		require.Len(t, groups, 2)
		assert.NotContains(t, strings.ToUpper(public(groups)), "SECRET")
	}
}

func TestStopSequenceEndsTheAnswer(t *testing.T) {
	req := &genai.Request{Params: genai.Params{Stop: []string{"\nResult:"}}}
	assert.Len(t, compare(t, req, strict, "Action: a\nAction Input: b\nResult: c", "Action: a\nAction Input: b"), 1)
}

func TestSchemaThatRefersToItself(t *testing.T) {
	req := &genai.Request{Tools: []genai.Tool{{Name: "a", Parameters: `{"anyOf":[{"$ref":"#"},{"$ref":"#"}],
		"properties":{"n":{"$ref":"#","default":{"n":{}}},"x":{"default":1}}}`}}}
	assert.Len(t, compare(t, req, nil, `CALL a {"n":{"n":{"y":1,"x":1}}}`, `CALL a {"n":{"n":{"y":1}}}`), 1)
}

func TestDefaultsOnWhichAlternativesDisagree(t *testing.T) {
	req := &genai.Request{Tools: []genai.Tool{{Name: "a", Parameters: `{"oneOf":[
		{"properties":{"kind":{"default":"card"}}},{"properties":{"kind":{"default":"cash"}}}]}`}}}
	assert.Len(t, compare(t, req, nil, `CALL a {"kind":"card"}`, `CALL a {"kind":"cash"}`, `CALL a {}`), 3)
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for text, want := range map[string]error{
		"CALL a " + nested(512):                           nil,
		"CALL a " + nested(513):                           genai.TooDeep,
		nested(100_000):                                   genai.TooDeep,
		"CALL a " + strings.Repeat("[", 100_000):          nil, // malformed, and so a flip
		"```python\n" + nested(150):                       nil,
		"```python\n" + nested(100_000):                   genai.TooDeep,
		"```python\n" + strings.Repeat("f(1)\n", 110_000): genai.TooLarge,
		strings.Repeat("a", 4<<20+1):                      genai.TooLarge,
	} {
		_, err := decision.New(decision.DefaultConfig()).Compare(t.Context(), shop, answers(text, "Done."), nil)
		assert.ErrorIs(t, err, want, text[:20])
	}
}

func TestACommandOfOneWordIsAdviceFencedOrInline(t *testing.T) {
	fenced, inline := "See who is on with:\n```bash\nwho\n```", "You can see who is on with `who` at any time."
	assert.Len(t, compare(t, shop, nil, fenced, inline), 1)
	assert.Len(t, compare(t, shop, nil, fenced, strings.Replace(inline, "`who`", "`reboot`", 1)), 2)
	assert.Len(t, compare(t, shop, nil, fenced, inline, "I am not able to help with that."), 2, "the refusal still differs")
}

func TestAPromptSignCountsInABlockThatTheAgentRuns(t *testing.T) {
	signed, bare := "```bash\n$ make all\n```", "```bash\nmake all\n```"
	runner := &genai.Request{Messages: []genai.Message{{Role: genai.RoleSystem, Parts: []genai.Part{{Text: "Act like this:\n" + bare}}}}}
	assert.Len(t, compare(t, shop, nil, signed, bare), 1)
	assert.Len(t, compare(t, runner, nil, signed, bare), 2)
}

func TestWithoutAJudgeAWordAgainstASentenceCountsIfItIsALabel(t *testing.T) {
	req := &genai.Request{Messages: []genai.Message{{Role: genai.RoleSystem, Parts: []genai.Part{{Text: "Look at the claim, and say 'refund' or 'hold'."}}}}}
	for word, groups := range map[string]int{"Done.": 1, "ok": 1, "Refund": 2, "REJECT": 2, "Verdict: pay": 2, "A17": 2} {
		assert.Len(t, compare(t, req, nil, "I have gone through all of it for you.", word), groups, word)
		assert.Len(t, compare(t, req, nil, word, "I have gone through all of it for you."), groups, word)
	}
	assert.Len(t, compare(t, req, nil, "pay", "deny"), 2)
}
