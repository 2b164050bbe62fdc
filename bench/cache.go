package main

import (
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

const (
	cacheRuns       = 20
	minCachedTokens = 1024
	// cacheLatency passes before a new entry can be read, so parallel cold calls all pay to write it.
	cacheLatency = 10 * time.Millisecond
)

// promptCache bills requests as a provider with a prefix cache does. Each run gets its
// own, which starts empty: the entries of other runs, and the agent's own, would only help.
type promptCache struct {
	mu       sync.Mutex
	prefixes map[uint64]bool
	// cost is that of the input so far, in uncached tokens.
	cost float64
}

func newPromptCache() *promptCache { return &promptCache{prefixes: map[uint64]bool{}} }

func (c *promptCache) bill(r scripted.Request) {
	hash, size := fnv.New64a(), 0
	cached := 0.0
	var prefixes []uint64
	c.mu.Lock()
	for _, block := range slices.Concat(r.Get("tools").Array(), r.Get("system").Array(), r.Get("messages").Array()) {
		hash.Write([]byte(block.Raw))
		if size += len(block.Raw); size/4 >= minCachedTokens {
			prefixes = append(prefixes, hash.Sum64())
		}
		if c.prefixes[hash.Sum64()] {
			cached = float64(size) / 4
		}
	}
	c.mu.Unlock()
	if len(prefixes) > 0 {
		time.Sleep(cacheLatency)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	input := float64(len(r.Body)) / 4
	if len(prefixes) == 0 || r.API == genai.APIAnthropic && !r.Contains("cache_control") {
		c.cost += input
		return
	}
	c.cost += cached*cacheReadPrice + (input-cached)*cacheWritePrice
	// Anthropic stores only up to the breakpoint, which is the end of the request.
	if r.API == genai.APIAnthropic {
		prefixes = prefixes[len(prefixes)-1:]
	}
	for _, prefix := range prefixes {
		c.prefixes[prefix] = true
	}
}

func (b *bench) cache() {
	for _, api := range []genai.API{genai.APIChat, genai.APIAnthropic} {
		steps := 0
		path, _, _ := b.export(cacheRuns, func(number int) ptrace.Traces {
			run := b.airline.Run(number * 9)
			steps += len(run.Steps())
			return withoutAPI(run.Traces(time.Now()))
		})
		var caches sync.Map // of each run
		model := &scripted.Model{IgnoreN: true, Answer: b.asRecorded, Intercept: func(_ http.ResponseWriter, r scripted.Request) bool {
			step, _ := b.airline.Replayed([]byte(r.Body))
			cache, _ := caches.LoadOrStore(step.Run, newPromptCache())
			cache.(*promptCache).bill(r)
			return false
		}}
		server := httptest.NewServer(model)
		runCLI("analyze", path, "--endpoint", server.URL+"/v1", "--api", string(api)).mustFindAllStable(steps)
		server.Close()
		usage := model.Usage()
		output := float64(usage.Output) * outputPrice
		cost := output
		for _, cache := range caches.Range {
			cost += cache.(*promptCache).cost
		}
		report("cost of a step without n, against five cold calls: "+string(api), cost/(float64(usage.Input)+output),
			atMost(1.0/3), "%d calls for %d steps; simulated cache and prices", model.Calls(), steps)
	}
}

// withoutAPI leaves the choice to --api, by taking out the response ids that tell it.
func withoutAPI(td ptrace.Traces) ptrace.Traces {
	for _, span := range td.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		span.Attributes().Remove("gen_ai.response.id")
	}
	return td
}
