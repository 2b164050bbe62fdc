package provider

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// topTokens is how many rivals are asked for at each token. vLLM allows 20 by default.
	topTokens = 5
	// logprobBytes is the room that a token takes in a response, with its rivals.
	logprobBytes = 1024
	// mostWeighed is the largest output cap whose tokens are sure to fit in a response.
	mostWeighed = largestResponse / (2 * logprobBytes)
)

// CanWeigh reports whether DrawWeighed may be used. Only llama.cpp and vLLM are known to give
// log probabilities for the tokens of a tool call, and other providers may refuse to be asked.
func (r *Replay) CanWeigh() bool {
	learned := r.endpoint.learned
	if flavor := learned.flavor(); flavor != LlamaCpp && flavor != VLLM || r.kind.api != genai.APIChat || r.cap.current() > mostWeighed {
		return false
	}
	temperature := r.weighingTemperature()
	// Above 1, the tokens that are not listed gain without a bound that we know.
	return temperature > 0 && temperature <= 1 && !r.body.reshapesTokens() && !learned.supportOf(r.kind).has(noLogprobs)
}

// DrawWeighed draws one sample, and a lower bound on the chance of that very answer. The bound is 0 if the server does not tell.
func (r *Replay) DrawWeighed(ctx context.Context, payer Payer) (_ genai.Answer, chance float64, err error) {
	drawn, err := r.drawOnce(ctx, payer, order{n: 1, logprobs: true})
	if err != nil {
		return genai.Answer{}, 0, err
	}
	r.warm.Store(true)
	s := drawn[0]
	if !s.Truncated {
		chance = chanceOf(s.logprobs, s.output, r.weighingTemperature())
	}
	answer, err := r.finish(ctx, payer, s)
	return answer, chance, err
}

// weighingTemperature takes a server's own default to be 1. A lower one only makes a likely answer likelier.
func (r *Replay) weighingTemperature() float64 {
	if sent, _ := r.Temperature(); sent != nil {
		return *sent
	}
	return 1
}

// neutralPenalties are the values at which these settings change nothing.
var neutralPenalties = map[string]float64{
	"frequency_penalty": 0, "presence_penalty": 0, "repetition_penalty": 1, "repeat_penalty": 1,
	"dry_multiplier": 0, "xtc_probability": 0, "dynatemp_range": 0, "mirostat": 0, "typical_p": 1,
}

// reshapesTokens reports a setting that can take chance from the likeliest token. Log probabilities
// are from before any setting. Cut-offs such as top_p and a grammar only add to the tokens that they keep.
func (b body) reshapesTokens() bool {
	return b.firstSet([]string{"logit_bias"}) != "" || slices.ContainsFunc(b, func(f field) bool {
		neutral, isPenalty := neutralPenalties[f.key]
		return isPenalty && f.value != "null" && gjson.Parse(f.value).Num != neutral
	})
}

func askLogprobs(b *body) {
	b.set("logprobs", "true")
	b.set("top_logprobs", strconv.Itoa(topTokens))
}

// chanceOf multiplies the chances of an answer's tokens at a temperature of at most 1.
// It is 0 unless all of them are listed, since one that is missing may be the doubtful one.
func chanceOf(tokens gjson.Result, generated int64, temperature float64) float64 {
	chance, listed := 1.0, int64(0)
	each(tokens, func(token gjson.Result) {
		chance *= chanceOfToken(token, temperature)
		listed++
	})
	if listed == 0 || listed < generated {
		return 0
	}
	return chance
}

func chanceOfToken(token gjson.Result, temperature float64) float64 {
	own := token.Get("logprob")
	// Weights are relative to the token's own, so that a low temperature does not round them all to 0.
	weigh := func(logprob float64) float64 { return math.Exp((logprob - own.Num) / temperature) }
	total, unlisted, least, found := 0.0, 1.0, 0.0, false
	each(token.Get("top_logprobs"), func(rival gjson.Result) {
		if logprob := rival.Get("logprob"); logprob.Type == gjson.Number {
			total += weigh(logprob.Num)
			unlisted -= math.Exp(logprob.Num)
			least, found = min(least, logprob.Num), found || logprob.Num == own.Num
		}
	})
	// llama.cpp calls a token from a draft model certain, and lists nothing beside it.
	if own.Type != gjson.Number || own.Num > 0 || !found || math.IsNaN(total) {
		return 0
	}
	// The unlisted tokens weigh most if each is as likely as the last one listed, or holds all that is left.
	if unlisted > 0 {
		largest := min(least, math.Log(unlisted))
		total += math.Exp(math.Log(unlisted) - largest + (largest-own.Num)/temperature)
	}
	return 1 / total
}
