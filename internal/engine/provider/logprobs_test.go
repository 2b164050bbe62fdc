package provider_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func chatWith(settings string) genai.Request {
	return exact(genai.APIChat, `{"model":"m","messages":[{"role":"user","content":"hi"}]`+settings+`}`)
}

func (r *rig) canWeigh(req genai.Request) bool {
	replay, err := r.prepare(req)
	require.NoError(r.t, err)
	return replay.CanWeigh()
}

func (r *rig) weigh(temperature float64) float64 {
	r.options.RecordedTemperature = true
	req := chatWith(fmt.Sprintf(`,"temperature":%v`, temperature))
	req.Params.Temperature = &temperature
	replay, err := r.prepare(req)
	require.NoError(r.t, err)
	_, chance, err := replay.DrawWeighed(r.t.Context(), &r.payer)
	require.NoError(r.t, err)
	return chance
}

func TestOnlyLlamaCppAndVLLMAreAskedForLogProbabilities(t *testing.T) {
	for _, flavor := range []provider.Flavor{
		provider.Generic, provider.OpenAI, provider.Azure, provider.Anthropic, provider.Gemini, provider.Groq,
		provider.OpenRouter, provider.LiteLLM, provider.Ollama, provider.VLLM, provider.LlamaCpp,
	} {
		assert.Equal(t, flavor == provider.VLLM || flavor == provider.LlamaCpp, newRig(t, flavored(flavor)).canWeigh(chatWith("")), flavor)
	}
	r := newRig(t, flavored(provider.LlamaCpp))
	assert.False(t, r.canWeigh(hello("m", genai.APIResponses)))
	assert.False(t, r.canWeigh(hello("m", genai.APIAnthropic)))
}

func TestSettingsThatLogProbabilitiesLeaveOutRuleThemOut(t *testing.T) {
	r := newRig(t, flavored(provider.LlamaCpp))
	for settings, want := range map[string]bool{
		`,"temperature":1,"top_p":0.9,"frequency_penalty":0,"repeat_penalty":1.0,"logit_bias":null,"repetition_penalty":null`: true,

		`,"temperature":1.2`:        false,
		`,"presence_penalty":0.5`:   false,
		`,"repetition_penalty":1.1`: false,
		`,"logit_bias":{"7":-3}`:    false,
	} {
		assert.Equal(t, want, r.canWeigh(chatWith(settings)), settings)
	}
}

func TestTheChanceIsACloseLowerBoundAtTheTemperature(t *testing.T) {
	r, random := newRig(t, flavored(provider.VLLM)), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		logits, temperature := make([]float64, 50), 0.05+0.95*random.Float64()
		for i := range logits {
			logits[i] = 4 * random.NormFloat64()
		}
		slices.Sort(logits)
		slices.Reverse(logits)
		softmax := func(i int, temperature float64) (chance float64) {
			for _, logit := range logits {
				chance += math.Exp((logit - logits[i]) / temperature)
			}
			return 1 / chance
		}
		token := []float64{math.Log(softmax(0, 1))}
		for i := range 5 {
			token = append(token, math.Log(softmax(i, 1)))
		}
		r.model.Logprobs = func(scripted.Request, genai.Answer) [][]float64 { return [][]float64{token, token} }
		got, want := r.weigh(temperature), math.Pow(softmax(0, temperature), 2)
		assert.LessOrEqual(t, got, want+1e-9)
		assert.InDelta(t, want, got, 0.05)
	}
	assert.Equal(t, "true 5", r.sent[0].Get("logprobs").Raw+" "+r.sent[0].Get("top_logprobs").Raw)
}

func TestLogProbabilitiesThatAreNotWholeGiveNoChance(t *testing.T) {
	const sure = `{"logprob":-0.001,"top_logprobs":[{"logprob":-0.001}]}`
	for tokens, whole := range map[string]bool{
		sure + "," + sure: true,
		sure:              false,
		"":                false,
		sure + `,{"logprob":0,"top_logprobs":[]}`:                   false,
		sure + `,{"prob":1,"top_probs":[{"prob":1}]}`:               false,
		sure + `,{"logprob":null,"top_logprobs":[{"logprob":0}]}`:   false,
		sure + `,{"logprob":-9999,"top_logprobs":[{"logprob":-1}]}`: false,
	} {
		r := newRig(t, flavored(provider.LlamaCpp))
		r.server = always(200, `{"choices":[{"message":{"content":"ok"},"logprobs":{"content":[`+tokens+`]}}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`)
		if chance := r.weigh(0.7); whole {
			assert.Greater(t, chance, 0.99)
		} else {
			assert.Zero(t, chance, tokens)
		}
	}
}

func TestAServerThatRefusesLogProbabilitiesIsNotAskedAgain(t *testing.T) {
	for _, complaint := range []string{"Requested sample logprobs of 5, which is greater than max allowed: 0", "bad request"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, flavored(provider.VLLM))
			r.server = refusing("logprobs", `{"error":{"message":"`+complaint+`"}}`)
			assert.Zero(t, r.weigh(1))
			assert.False(t, r.canWeigh(chatWith(`,"temperature":1`)))
		})
	}
}
