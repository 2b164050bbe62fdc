package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// stepTag ends the instructions with the number by which the scripted model knows the step.
var stepTag = regexp.MustCompile(` \[step (\d+)\]`)

// playedStep is one occurrence of a step. It has a model of its own, which draws from the step's real answers.
type playedStep struct {
	*knownStep
	served scripted.Model
	cache  *promptCache
	// flagged is what analyze said.
	flagged bool
	// uncertainty is what ALTK-Evolve makes of the same samples.
	uncertainty float64

	mu    sync.Mutex
	drawn []knownAnswer
}

func newPlayedStep(step *knownStep, random *rand.Rand, cache *promptCache) *playedStep {
	p, samples := &playedStep{knownStep: step, cache: cache}, step.samples()
	p.served.Answer = func(scripted.Request) genai.Answer {
		p.mu.Lock()
		defer p.mu.Unlock()
		answer := samples[random.IntN(len(samples))]
		p.drawn = append(p.drawn, answer)
		return answer.Answer()
	}
	if step.Answers[0].Logprobs != nil {
		p.served.Logprobs = func(scripted.Request, genai.Answer) [][]float64 { return p.drawn[len(p.drawn)-1].Logprobs }
	}
	return p
}

// player is a binary, and how it is run.
type player struct {
	binary string
	flags  []string
}

// play has analyze make first passes over the runs, each in a new process and a new order.
// Every player is dealt the same answers to a step, so that chance hardly separates them.
func (b *bench) play(runs [][]*knownStep, who player) (played [][]*playedStep) {
	for seed := range uint64(passes) {
		shuffled := slices.Clone(runs)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(runs), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		played = append(played, b.playOnce(shuffled, seed, who)...)
	}
	return played
}

func (b *bench) playOnce(runs [][]*knownStep, seed uint64, who player) [][]*playedStep {
	played := make([][]*playedStep, len(runs))
	var steps []*playedStep
	for i, run := range runs {
		cache := newPromptCache()
		for _, step := range run {
			p := newPlayedStep(step, rand.New(rand.NewPCG(seed, uint64(len(steps)+1))), cache)
			played[i], steps = append(played[i], p), append(steps, p)
		}
	}
	server := httptest.NewServer(&scripted.Model{Intercept: func(w http.ResponseWriter, r scripted.Request) bool {
		tag := stepTag.FindStringSubmatch(r.Body)
		step := steps[must(strconv.Atoi(tag[1]))]
		r.Body = strings.Replace(r.Body, tag[0], "", 1)
		step.cache.bill(r)
		r.HTTP.Body = io.NopCloser(strings.NewReader(r.Body))
		step.served.ServeHTTP(w, r.HTTP)
		return true
	}})
	defer server.Close()
	path := b.exportKnown(runs, func(number int) string { return fmt.Sprintf(" [step %d]", number) })
	for i, result := range who.analyze(path, server.URL+"/v1", len(steps)) {
		steps[i].flagged = result.Get("flip_point").Bool()
	}
	return played
}

// analyze reads what exportKnown wrote, and returns the result of each step, in their order.
func (p player) analyze(path, endpoint string, steps int) []gjson.Result {
	c := runBinary(p.binary, slices.Concat([]string{"analyze", path, "--endpoint", endpoint, "--prose", "ignore"}, p.flags)...)
	results := c.output.Get("runs.#.steps|@flatten").Array()
	if len(results) != steps {
		failOn(fmt.Errorf("analyze reported %d of %d steps", len(results), steps))
	}
	ordered := make([]gjson.Result, steps)
	for _, result := range results {
		if why := result.Get("skip_reason").Str; why != "" && !strings.HasPrefix(why, "hunt_") {
			failOn(fmt.Errorf("a step was skipped as %s", why))
		}
		ordered[must(strconv.ParseUint(result.Get("span_id").Str, 16, 64))-1] = result
	}
	return ordered
}
