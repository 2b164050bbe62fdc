package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/airline"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// stepTag ends the instructions, before the number by which the model knows the step.
const stepTag = "\n\nStep "

// playedStep is one occurrence of a step. It has a model of its own, which counts its tokens.
type playedStep struct {
	*dojoStep
	number int
	served scripted.Model
	// flagged is what analyze said.
	flagged bool
	// uncertainty is what ALTK-Evolve makes of the same samples.
	uncertainty float64

	mu         sync.Mutex
	drawn      []genai.Answer
	toolTokens float64
}

func newPlayedStep(step *dojoStep, number int, seed uint64, ignoreN bool) *playedStep {
	p := &playedStep{dojoStep: step, number: number}
	random := rand.New(rand.NewPCG(seed, uint64(number)))
	p.served.IgnoreN = ignoreN
	p.served.Answer = func(r scripted.Request) genai.Answer {
		p.mu.Lock()
		defer p.mu.Unlock()
		answer := step.samples[random.IntN(len(step.samples))]
		p.drawn, p.toolTokens = append(p.drawn, answer), float64(len(r.Get("tools").Raw))/4
		return answer
	}
	return p
}

func (p *playedStep) addTo(spans ptrace.SpanSlice, run int) {
	span := spans.AppendEmpty()
	var trace pcommon.TraceID
	binary.BigEndian.PutUint64(trace[8:], uint64(run+1))
	span.SetTraceID(trace)
	span.SetSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, uint64(p.number+1))))
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Unix(int64(p.number+1), 0)))
	span.SetEndTimestamp(span.StartTimestamp() + 1e6)
	messages := make([]string, len(p.history))
	for i, message := range p.history {
		if i == 0 {
			message.Content += stepTag + strconv.Itoa(p.number)
		}
		messages[i] = message.Conventional()
	}
	attrs := span.Attributes()
	airline.DescribeCall(attrs, "["+strings.Join(messages, ",")+"]", p.tools, p.recorded)
	attrs.PutStr("gen_ai.operation.name", "chat")
	attrs.PutStr("gen_ai.request.model", p.model)
	attrs.PutStr("gen_ai.agent.name", p.suite)
}

// play has the built CLI analyse the runs in their order. Each sample comes from its step's real answers.
func (b *bench) play(runs [][]*dojoStep, seed uint64, ignoreN bool, flags ...string) [][]*playedStep {
	played := make([][]*playedStep, len(runs))
	var steps []*playedStep
	path, _, _ := b.export(len(runs), func(run int) ptrace.Traces {
		td := ptrace.NewTraces()
		spans := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for _, step := range runs[run] {
			p := newPlayedStep(step, len(steps), seed, ignoreN)
			p.addTo(spans, run)
			played[run], steps = append(played[run], p), append(steps, p)
		}
		return td
	})
	server := httptest.NewServer(&scripted.Model{Intercept: func(w http.ResponseWriter, r scripted.Request) bool {
		instructions := r.Get("messages.0.content").Str
		number, _ := strconv.Atoi(instructions[strings.LastIndexByte(instructions, ' ')+1:])
		r.HTTP.Body = io.NopCloser(strings.NewReader(r.Body))
		steps[number].served.ServeHTTP(w, r.HTTP)
		return true
	}})
	defer server.Close()
	c := runCLI(slices.Concat([]string{"analyze", path, "--endpoint", server.URL + "/v1", "--prose", "ignore"}, flags)...)
	results := c.output.Get("runs.#.steps|@flatten").Array()
	if len(results) != len(steps) {
		failOn(fmt.Errorf("analyze reported %d of %d steps", len(results), len(steps)))
	}
	for _, result := range results {
		if why := genai.Reason(result.Get("skip_reason").Str); why != "" && why != genai.Cleared {
			failOn(fmt.Errorf("a step was skipped: %w", why))
		}
		id := must(strconv.ParseUint(result.Get("span_id").Str, 16, 64))
		steps[id-1].flagged = result.Get("flip_point").Bool()
	}
	return played
}
