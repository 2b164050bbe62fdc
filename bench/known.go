package main

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/airline"
)

// knownStep is a real request with the answers that a real model gave to it.
type knownStep struct {
	Agent, Model string
	Temperature  float64
	MaxTokens    int64
	History      []airline.Message
	// Tools is the value of gen_ai.tool.definitions.
	Tools    string
	Recorded airline.Message
	Answers  []knownAnswer
}

// knownAnswer is an answer that came Count times.
type knownAnswer struct {
	airline.Message
	Count int
	// Logprobs has a list for each token: its own log probability, and then those of the likeliest tokens.
	Logprobs [][]float64
}

// tokens is four bytes each, where the data has no count.
func (a knownAnswer) tokens() float64 {
	if len(a.Logprobs) > 0 {
		return float64(len(a.Logprobs))
	}
	return float64(a.Answer().Size()/4 + 1)
}

// samples lists each answer as often as it came.
func (s *knownStep) samples() (all []knownAnswer) {
	for _, answer := range s.Answers {
		all = append(all, slices.Repeat([]knownAnswer{answer}, answer.Count)...)
	}
	return all
}

// dissents uses none of the product's code: the answer calls other tools, or with other arguments.
func (s *knownStep) dissents(answer knownAnswer) bool {
	return action(answer.Answer()) != action(s.Recorded.Answer())
}

// trueFlip is the truth: a fifth of the answers or more dissent.
func (s *knownStep) trueFlip() bool {
	all := s.samples()
	return 5*countOf(all, s.dissents) >= len(all)
}

func countOf[T any](all []T, is func(T) bool) (count int) {
	for _, one := range all {
		if is(one) {
			count++
		}
	}
	return count
}

func action(answer genai.Answer) string {
	var calls []string
	for _, call := range answer.Calls {
		calls = append(calls, call.Name+call.Arguments)
	}
	slices.Sort(calls)
	return strings.Join(calls, "\n")
}

// exportKnown writes the runs as an export. Span ids count the steps from 1, and tag ends each step's instructions.
func (b *bench) exportKnown(runs [][]*knownStep, tag func(number int) string) string {
	number := 0
	path, _, _ := b.export(len(runs), func(run int) ptrace.Traces {
		td := ptrace.NewTraces()
		spans := td.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for _, step := range runs[run] {
			span := spans.AppendEmpty()
			var trace pcommon.TraceID
			binary.BigEndian.PutUint64(trace[8:], uint64(run+1))
			span.SetTraceID(trace)
			span.SetSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, uint64(number+1))))
			span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Unix(int64(number+1), 0)))
			span.SetEndTimestamp(span.StartTimestamp() + 1e6)
			step.describe(span.Attributes(), tag(number))
			number++
		}
		return td
	})
	return path
}

func (s *knownStep) describe(attrs pcommon.Map, tag string) {
	messages := make([]string, len(s.History))
	for i, message := range s.History {
		if i == 0 {
			message.Content += tag
		}
		messages[i] = message.Conventional()
	}
	airline.DescribeCall(attrs, "["+strings.Join(messages, ",")+"]", s.Tools, s.Recorded)
	attrs.Remove("gen_ai.usage.input_tokens")
	attrs.PutStr("gen_ai.operation.name", "chat")
	attrs.PutStr("gen_ai.request.model", s.Model)
	attrs.PutStr("gen_ai.agent.name", s.Agent)
	attrs.PutDouble("gen_ai.request.temperature", s.Temperature)
	if s.MaxTokens > 0 {
		attrs.PutInt("gen_ai.request.max_tokens", s.MaxTokens)
	}
}
