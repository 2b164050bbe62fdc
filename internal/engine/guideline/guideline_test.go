package guideline

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func missing(random *rand.Rand, rate float64) trial {
	return func(_ context.Context, n int) (misses int, _ error) {
		for range n {
			if random.Float64() < rate {
				misses++
			}
		}
		return misses, nil
	}
}

// passedShare runs the last check alone. A text must also pass its screening, so fewer pass in all.
func passedShare(t *testing.T, without, with float64) (share, samples float64) {
	const attempts = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	for range attempts {
		unguided, err := baseline(t.Context(), missing(random, without))
		require.NoError(t, err)
		guided, err := lastCheck(t.Context(), missing(random, with), unguided)
		require.NoError(t, err)
		if samples += float64(unguided.Samples+guided.Samples) / attempts; improves(guided, unguided) {
			share += 1.0 / attempts
		}
	}
	return share, samples
}

func TestTheRuleTellsAGuidelineFromAPlacebo(t *testing.T) {
	worst := 0.0
	for rate := 0.05; rate < 0.7; rate += 0.05 {
		share, _ := passedShare(t, rate, rate)
		worst = max(worst, share)
	}
	t.Logf("placebo at worst %.3f", worst)
	assert.LessOrEqual(t, worst, 0.05)
	for without, least := range map[float64]float64{0.8: 0.98, 0.4: 0.98, 0.3: 0.93, 0.2: 0.78, 0.1: 0.3} {
		share, samples := passedShare(t, without, 0.02)
		t.Logf("from %v to 0.02: %.3f, for %.0f samples", without, share, samples)
		assert.GreaterOrEqual(t, share, least)
	}
}

func TestHarmIsToldFromAStepThatWasNeverStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	share := func(with, without float64) (found float64) {
		for range 5000 {
			harmed, err := harms(t.Context(), missing(random, with), missing(random, without))
			require.NoError(t, err)
			if harmed {
				found += 1.0 / 5000
			}
		}
		t.Logf("misses from %v to %v: harm found in %.3f", without, with, found)
		return found
	}
	assert.Greater(t, share(0.6, 0), 0.95)
	assert.Less(t, share(0.02, 0.02), 0.01)
	assert.Less(t, share(0.2, 0.2), 0.2)
}

func message(role genai.Role, text string) genai.Message {
	return genai.Message{Role: role, Parts: []genai.Part{{Text: text}}}
}

var conversation = &genai.Request{
	Tools: []genai.Tool{{
		Name: "refund_v2", Description: "Refund an order whose status is pending.",
		Parameters: `{"properties":{"order_id":{"type":"string"},"reason":{"enum":["damaged","late"]}}}`,
	}},
	Messages: []genai.Message{
		message(genai.RoleSystem, "You handle refunds for Nordlys. The limit is 500.\nMemory: the user takes metformin for diabetes."),
		message(genai.RoleUser, "Hi, I'm Zoë Müller, with priya, tim, sam, andy, sally and Иван. My teapot in order A-1042 is cracked. Ring 555-010-7788, see notes/claim.txt or https://shop.example/u/kq7zt"),
		{Role: genai.RoleAssistant, Parts: []genai.Part{{Kind: genai.PartToolCall, Call: genai.ToolCall{Name: "refund_v2"}}}},
		message(genai.RoleTool, `{"customer": "ana lopez", "user_id": "mia_li_3668", "owner": "田中", "status": "Pending", "cents": 4900, "booking": "HATHAT",
			"note": "write to\nzed@example.com\nelmwood lane", "card": "4111 1111 1111 1111", "friend": "Ren\u00e9e"}`),
	},
}

func TestOnlyAllowedWordsPass(t *testing.T) {
	allowed := vocabularyOf(conversation.Tools)
	for _, m := range conversation.Messages {
		allowed.show(textOf(m))
	}
	for leak := range strings.SplitSeq("Zoë|zoe|Müller|muller|A-1042|1042|zed@example.com|zed|elmwood|notes/claim.txt|ana|Lopez|mia_li_3668|Mia|田中さん|Tanaka|Иван|иван|"+
		"priya|tim|Sam|andy|sally|4900|$49.00|500|HATHAT|zoë müller|(555) 010 7788|5550107788|+1.555.010.7788|4111-1111-1111-1111|kq7zt|metformin|diabetes|diabetic|renee|zoeMuller|nordlys|teapot|📞|"+
		"ivan|tanaka|mueller|five five five|55 01|insulin|antidepressants|pregnant|42", "|") {
		for _, text := range []string{"When it is about " + leak + ", ask first.", "When unsure, wait. " + leak + " can be asked."} {
			assert.Contains(t, faultOf(text, allowed), "personal", text)
		}
	}
	for _, general := range []string{
		"When several orders match, confirm the order id before refunding.",
		"When two or more orders match, ask a follow-up question. Never guess, and don't hesitate.",
		"When an item was shipped or cancelled, try replacing it.",
		"After a search, confirm that it returned the right record.",
		`When a pending order is cracked, call refund_v2 with reason "damaged" and the order ID. Refund only once.`,
	} {
		assert.Empty(t, faultOf(general, allowed), general)
	}
}

func TestAPersonMayUseAnyWordOfTheirOwn(t *testing.T) {
	assert.NoError(t, Wish{Text: "When crockery is over 30 days old, ask first."}.Check(conversation))
	assert.ErrorContains(t, Wish{Text: "When priya asks, refund."}.Check(conversation), "priya")
}

func TestASituationHoldsOnlyTheToolsOwnWords(t *testing.T) {
	s := situationOf(conversation)
	assert.Equal(t, []any{"refund_v2", []string{"pend", "status"}}, []any{s.After, s.Result})

	guided := *conversation
	guided.Messages = slices.Clone(conversation.Messages)
	guided.Messages[1] = message(genai.RoleUser, textOf(guided.Messages[1])+"\n\n"+record.PromptBlock("When sailing, wear boots."))
	guided.Messages = append(guided.Messages, message(genai.RoleUser, record.PromptBlock("When flying, sit down.")))
	assert.Equal(t, s, situationOf(&guided), "a guideline is no part of the situation")
}

func TestTheWriterSeesWhatMattersAfterAHandoff(t *testing.T) {
	req := genai.Request{
		Tools: []genai.Tool{{Name: "refund", Description: "Pay money back"}, {Name: "replace", Description: "Send a new one"}},
		Messages: []genai.Message{
			message(genai.RoleSystem, strings.Repeat("Be polite.\n", 200)+"If it is broken: replace."),
			message(genai.RoleUser, "My lamp is broken"),
		},
	}
	for range 8 {
		req.Messages = append(req.Messages, message(genai.RoleTool, "transferred"))
	}
	flip := Flip{Causes: []string{"the line about money"}}
	flip.Exchange = &genai.Exchange{Request: req}
	w := NewWriter(Options{}, decision.New(decision.Config{}), nil)
	options, err := w.optionsOf(t.Context(), &req, []genai.Answer{scripted.Call("replace", "{}"), scripted.Call("refund", "{}")})
	require.NoError(t, err)
	prompt := writerPrompt(flip, side{target: options[0], rival: options[1]}, nil)
	for _, want := range []string{"My lamp is broken", "Pay money back", "Send a new one", `Its instruction: "If it is broken: replace."`, "the line about money"} {
		assert.Contains(t, prompt, want)
	}
	assert.NotContains(t, prompt, "Be polite")
}

func TestSentence(t *testing.T) {
	const want = "When orders match, ask."
	for _, reply := range []string{
		want, `"` + want + `"`, "- " + want, "1. " + want, "**Guideline:** " + want, "When orders\nmatch,\x1b ask.\n\nThis helps.",
		"Here is a guideline for when it is torn:\n" + want, `{"text":"` + want + `"}`, `{"guidelines":["` + want + `"]}`,
		`[{"trigger":"When orders match","content":"` + want + `"}]`,
		"<think>hm</think>\n" + want, "```json\n{\"content\": \"" + want + "\"}\n```",
	} {
		assert.Equal(t, want, sentence(reply), reply)
	}
	assert.Equal(t, "When orders match", trigger(want))
}

func TestUnfitText(t *testing.T) {
	for _, text := range []string{"", "Refund it.", "When " + strings.Repeat("long ", 100)} {
		assert.NotEmpty(t, faultOf(text, vocabularyOf(nil)))
	}
	for _, text := range []string{"Ask before refunding.", "For refund requests, call refund."} {
		assert.Empty(t, faultOf(text, vocabularyOf(nil)))
	}
}
