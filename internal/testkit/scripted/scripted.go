// Package scripted is a stand-in model for tests. A function decides each answer.
package scripted

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// Model serves every API that replays speak, as an
// http.Handler or, with no network, as an http.RoundTripper. A token is four bytes.
type Model struct {
	// Answer is called once for each sample, concurrently. Nil replies "ok".
	Answer func(Request) genai.Answer
	// Intercept, if set, sees each call first, and returns true once it has written
	// a response of its own. It may block, to stand for latency.
	Intercept func(http.ResponseWriter, Request) bool
	// Reasoning, if set, gives the hidden tokens before an answer. The model then
	// also keeps to the request's output cap.
	Reasoning func(Request, genai.Answer) int
	// Logprobs, if set, makes the model pass for llama.cpp. It has a list for each token of an
	// answer: the token's own log probability, and then those of the likeliest tokens.
	Logprobs func(Request, genai.Answer) [][]float64
	// IgnoreN makes every call give one sample.
	IgnoreN bool

	calls, samples, input, output atomic.Int64
}

// Request is a call to the model.
type Request struct {
	HTTP  *http.Request
	API   genai.API
	Model string
	Body  string
	// Choice is the index of the sample within its call.
	Choice int
}

// Get reads the body by a gjson path.
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Contains reports whether the body holds text, as a JSON string would spell it or as it is.
func (r Request) Contains(text string) bool {
	return strings.Contains(r.Body, text) || strings.Contains(r.Body, strings.Trim(string(gjson.AppendJSONString(nil, text)), `"`))
}

// Reply is an answer in prose.
func Reply(text string) genai.Answer { return genai.Answer{Text: text} }

// Call is an answer that calls one tool.
func Call(name, arguments string) genai.Answer {
	return genai.Answer{Calls: []genai.ToolCall{{ID: "call_1", Name: name, Arguments: arguments}}}
}

// Calls counts the requests, intercepted ones too.
func (m *Model) Calls() int { return int(m.calls.Load()) }

// Samples counts the answers given.
func (m *Model) Samples() int { return int(m.samples.Load()) }

// Usage is the sum of what the responses reported.
func (m *Model) Usage() genai.Usage {
	return genai.Usage{Input: m.input.Load(), Output: m.output.Load()}
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	call := m.calls.Add(1)
	req := Request{HTTP: r, API: genai.APIChat, Body: string(body)}
	req.Model = req.Get("model").Str
	if strings.HasSuffix(r.URL.Path, "/responses") {
		req.API = genai.APIResponses
	} else if strings.HasSuffix(r.URL.Path, "/messages") {
		req.API = genai.APIAnthropic
	} else if model, ok := strings.CutSuffix(r.URL.Path, ":generateContent"); ok {
		req.API, req.Model = genai.APIGemini, path.Base(model)
	} else if model, ok := strings.CutSuffix(r.URL.Path, "/converse"); ok {
		_, req.Model, _ = strings.Cut(model, "/model/")
		req.API = genai.APIBedrock
	}
	if m.Intercept != nil && m.Intercept(w, req) {
		return
	}
	n := 1
	if !m.IgnoreN {
		n = max(1, int(req.Get("[n,generationConfig.candidateCount].0").Int()))
	}
	usage := genai.Usage{Input: int64(len(body)+3) / 4}
	answers := make([]genai.Answer, n)
	for req.Choice = range n {
		answer := Reply("ok")
		if m.Answer != nil {
			answer = m.Answer(req)
		}
		answer, tokens := m.withinCap(req, answer)
		answers[req.Choice] = answer
		usage.Output += tokens
	}
	var logprobs [][]float64
	if m.Logprobs != nil {
		w.Header().Set("Server", "llama.cpp")
		if req.Get("logprobs").Bool() {
			logprobs = m.Logprobs(req, answers[0])
			usage.Output = int64(len(logprobs))
		}
	}
	m.samples.Add(int64(n))
	m.input.Add(usage.Input)
	m.output.Add(usage.Output)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(withLogprobs(response(req, call, answers, usage), logprobs)) // the caller may have hung up
}

func (m *Model) withinCap(req Request, answer genai.Answer) (_ genai.Answer, tokens int64) {
	tokens = int64(answer.Size()/4 + 1)
	if m.Reasoning == nil {
		return answer, tokens
	}
	hidden := int64(m.Reasoning(req, answer))
	outputCap := req.Get("[max_tokens,max_completion_tokens,max_output_tokens,generationConfig.maxOutputTokens,inferenceConfig.maxTokens].0").Int()
	if hidden+tokens <= outputCap {
		return answer, hidden + tokens
	}
	left := int(4 * max(0, outputCap-hidden))
	take := func(text string) string {
		text = text[:min(left, len(text))]
		left -= len(text)
		return text
	}
	cut := genai.Answer{Truncated: true, Text: take(answer.Text)}
	for _, call := range answer.Calls {
		if call.Name, call.Arguments = take(call.Name), take(call.Arguments); call.Name != "" {
			cut.Calls = append(cut.Calls, call)
		}
	}
	return cut, outputCap
}

// RoundTrip answers in the caller's goroutine, so it works under testing/synctest.
func (m *Model) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
