package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// graniteRuns are the example agent's, as record wrote them.
func (b *bench) graniteRuns() [][]*knownStep {
	if b.tuning {
		return readLines[[]*knownStep]("bench/testdata/granite-tuning.jsonl.gz")
	}
	return readLines[[]*knownStep]("bench/testdata/granite.jsonl.gz")
}

// recordedLlama measures hunting on the answers and log probabilities that llama.cpp gave.
func (b *bench) recordedLlama() {
	runs := b.graniteRuns()
	all := b.play(runs, player{binary: cliBinary})
	five := caught(all)
	p := newPanel("granite on llama.cpp", "Generated tokens, against five samples'", runs, all, func(c catch) float64 { return c.output / five.output })
	hunt := b.hunts(&p, runs)
	b.panels = append(b.panels, p)
	b.addLocalHunt("recorded", hunt.found/five.found, hunt.output/five.output)
}

func (b *bench) addLocalHunt(how string, flips, tokens float64) {
	b.summary.add(localHunt, flips, "of their true flips, "+how, atLeast(0.95))
	b.summary.add(localHunt, tokens, "of their generated tokens, "+how, atMost(0.5))
}

// liveLlama hunts on a running server. The five fixed samples of a step are the hunt's own and the
// rest, so that the two differ only where the hunt cleared a step.
func (b *bench) liveLlama() {
	if b.llama == "" {
		b.summary.skip(localHunt, "the live run needs llama.cpp; set LLAMA to its URL, or install granite-3.3-2b-instruct")
		return
	}
	var runs [][]*knownStep
	for some := range slices.Chunk(b.graniteRuns(), max(1, b.liveEvery)) {
		runs = append(runs, some[0])
	}
	steps := slices.Concat(runs...)
	var generated atomic.Int64
	proxy := httptest.NewServer(countingProxy(must(url.Parse(b.llama)), &generated))
	defer proxy.Close()
	analyze := func(runs [][]*knownStep, flags ...string) []gjson.Result {
		who := player{cliBinary, append(flags, "--max-in-flight", "2")}
		return who.analyze(b.exportKnown(runs, func(int) string { return "" }), proxy.URL, len(slices.Concat(runs...)))
	}

	var hunt, five flagCount
	var cleared [][]*knownStep
	for i, result := range analyze(runs, "--hunt") {
		hunt.add(steps[i], result)
		if result.Get("skip_reason").Str != "" {
			cleared = append(cleared, steps[i:i+1])
		}
	}
	hunting := generated.Load()
	five = hunt
	if len(cleared) > 0 {
		for i, result := range analyze(cleared, "--samples", strconv.Itoa(fullSamples-1)) {
			five.add(cleared[i][0], result)
		}
	}
	fmt.Printf("  The hunt cleared %d of %d steps, and generated %d tokens against %d.\n", len(cleared), len(steps), hunting, generated.Load())
	fmt.Printf("  It flagged %d true flip points against %d, and %d other steps against %d.\n", hunt.right, five.right, hunt.other, five.other)
	b.addLocalHunt(fmt.Sprintf("live on %d steps", len(steps)), float64(hunt.right)/float64(five.right), float64(hunting)/float64(generated.Load()))
}

// flagCount is the flagged steps that are true flip points, and the others.
type flagCount struct{ right, other int }

func (f *flagCount) add(step *knownStep, result gjson.Result) {
	switch {
	case !result.Get("flip_point").Bool():
	case step.trueFlip():
		f.right++
	default:
		f.other++
	}
}

// countingProxy adds up the generated tokens. llama.cpp counts only the first of a call's answers, which stands for the others.
func countingProxy(server *url.URL, generated *atomic.Int64) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) },
		ModifyResponse: func(r *http.Response) error {
			defer r.Body.Close()
			body, err := io.ReadAll(r.Body)
			generated.Add(gjson.GetBytes(body, "timings.predicted_n").Int() * gjson.GetBytes(body, "choices.#").Int())
			r.Body = io.NopCloser(bytes.NewReader(body))
			return err
		},
	}
}
