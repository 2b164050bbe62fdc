package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/testkit/airline"
)

// A step's recorded answers are drawn in calls of eight, the slots of examples/model/serve.sh.
const (
	recordedCalls = 4
	recordedAsk   = `"n":8,"logprobs":true,"top_logprobs":5`
)

// record runs an agent that takes one task at a time against b.llama, and writes each of its runs
// to path as a line, with more answers of the model at every step.
func (b *bench) record(path string, agent []string) {
	if b.llama == "" || len(agent) == 0 {
		failOn(errors.New("-record needs -llama, and the agent's command after the flags"))
	}
	var runs [][]*knownStep
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := must(io.ReadAll(r.Body))
		response := b.complete(request)
		if step := b.knownStepOf(request, response); step != nil {
			if !slices.ContainsFunc(step.History, func(m airline.Message) bool { return m.Role == "assistant" }) {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], step)
		}
		w.Header().Set("Content-Type", "application/json")
		must(w.Write(response))
	}))
	defer proxy.Close()
	cmd := exec.Command(agent[0], agent[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "OPENAI_BASE_URL="+proxy.URL), os.Stdout, os.Stderr
	failOn(cmd.Run())

	var out bytes.Buffer
	zipped := must(gzip.NewWriterLevel(&out, gzip.BestCompression))
	for _, run := range runs {
		failOn(json.NewEncoder(zipped).Encode(run))
	}
	failOn(zipped.Close())
	failOn(os.WriteFile(path, out.Bytes(), 0o600))
}

func (b *bench) complete(request []byte) []byte {
	response, err := http.Post(b.llama+"/chat/completions", "application/json", bytes.NewReader(request))
	failOn(err)
	defer response.Body.Close()
	body := must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		failOn(fmt.Errorf("llama.cpp answered %s: %s", response.Status, body))
	}
	return body
}

// knownStepOf is nil for a step whose own answer was cut off within a call, which a span cannot hold.
func (b *bench) knownStepOf(request, response []byte) *knownStep {
	asked := gjson.ParseBytes(request)
	recorded, whole := answerOf(gjson.GetBytes(response, "choices.0"))
	if !whole {
		return nil
	}
	step := &knownStep{
		Agent: "help-desk", Model: asked.Get("model").Str, Temperature: asked.Get("temperature").Num, MaxTokens: asked.Get("max_tokens").Int(),
		Tools: asked.Get(`tools.#.{type,function.name,function.description,function.parameters}`).Raw, Recorded: recorded.Message,
	}
	failOn(json.Unmarshal([]byte(asked.Get("messages").Raw), &step.History))
	for range recordedCalls {
		for _, choice := range gjson.GetBytes(b.complete(slices.Concat([]byte("{"+recordedAsk+","), request[1:])), "choices").Array() {
			answer, _ := answerOf(choice)
			step.count(answer)
		}
	}
	return step
}

// count keeps one copy of the answers that are spelled alike.
func (s *knownStep) count(answer knownAnswer) {
	for i, known := range s.Answers {
		if known.Content == answer.Content && slices.Equal(known.ToolCalls, answer.ToolCalls) && slices.EqualFunc(known.Logprobs, answer.Logprobs, slices.Equal) {
			s.Answers[i].Count++
			return
		}
	}
	s.Answers = append(s.Answers, answer)
}

// answerOf drops what only adds to the file's size: ids, spaces in JSON, and the fourth decimal.
func answerOf(choice gjson.Result) (answer knownAnswer, whole bool) {
	answer, whole = knownAnswer{Count: 1}, true
	failOn(json.Unmarshal([]byte(choice.Get("message").Raw), &answer.Message))
	for i := range answer.ToolCalls {
		call := &answer.ToolCalls[i]
		call.ID = fmt.Sprint("call_", i)
		if arguments := call.Function.Arguments; gjson.Valid(arguments) {
			call.Function.Arguments = gjson.Get(arguments, "@ugly").Raw
		} else {
			whole = false
		}
	}
	for _, token := range choice.Get("logprobs.content").Array() {
		var logprobs []float64
		for _, logprob := range token.Get("[logprob,top_logprobs.#.logprob]|@flatten").Array() {
			logprobs = append(logprobs, math.Round(logprob.Num*1000)/1000)
		}
		answer.Logprobs = append(answer.Logprobs, logprobs)
	}
	return answer, whole
}
