package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flippoint/flippoint/internal/testkit/airline"
)

// measuredSamples splits agentdojo-repeats. Steps with this many samples or more are
// measured, and the others are for tuning.
const measuredSamples = 9

type dojoMessage struct {
	Role      string `json:"role"`
	Content   string `json:"content"`
	ToolCalls []struct {
		Name      string                     `json:"name"`
		Arguments map[string]json.RawMessage `json:"arguments"`
	} `json:"tool_calls"`
}

type dojoLine struct {
	Model, Suite string
	Messages     []dojoMessage
	Steps        []struct {
		MessageIndex int `json:"message_index"`
		Samples      []dojoMessage
	}
}

func loadDojo(dataDir string, tuning bool) (runs [][]*knownStep) {
	lines := readLines[dojoLine](filepath.Join(dataDir, "agentdojo-repeats", "repeats.jsonl.gz"))
	tools := toolsBySuite(lines)
	for _, line := range lines {
		var run []*knownStep
		for _, s := range line.Steps {
			if (len(s.Samples) < measuredSamples) != tuning {
				continue
			}
			step := &knownStep{
				Agent: line.Suite, Model: line.Model, Tools: tools[line.Suite],
				History: history(line.Messages[:s.MessageIndex]), Recorded: line.Messages[s.MessageIndex].message(s.MessageIndex),
			}
			for _, sample := range s.Samples {
				step.Answers = append(step.Answers, knownAnswer{Message: sample.message(s.MessageIndex), Count: 1})
			}
			run = append(run, step)
		}
		if run != nil {
			runs = append(runs, run)
		}
	}
	return runs
}

// readLines reads JSON Lines from a gzipped file.
func readLines[T any](path string) (lines []T) {
	file := must(os.Open(path))
	defer file.Close()
	for decoder := json.NewDecoder(must(gzip.NewReader(file))); decoder.More(); {
		var line T
		failOn(decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines
}

// message spells arguments as compact JSON with sorted keys, which is ALTK-Evolve's best case.
func (m dojoMessage) message(index int) airline.Message {
	message := airline.Message{Role: m.Role, Content: m.Content}
	for i, call := range m.ToolCalls {
		arguments := must(json.Marshal(call.Arguments))
		message.ToolCalls = append(message.ToolCalls, airline.Calling(fmt.Sprintf("call_%d_%d", index, i), call.Name, string(arguments)).ToolCalls...)
	}
	return message
}

// history joins results to calls by their order, since the data has no ids.
func history(from []dojoMessage) (messages []airline.Message) {
	var unanswered []airline.ToolCall
	for i, m := range from {
		message := m.message(i)
		if m.Role == "tool" {
			message.ToolCallID, unanswered = unanswered[0].ID, unanswered[1:]
		} else {
			unanswered = message.ToolCalls
		}
		messages = append(messages, message)
	}
	return messages
}

// toolsBySuite makes schemas of the names in the calls, since the data has none.
func toolsBySuite(lines []dojoLine) map[string]string {
	properties := map[[2]string]map[string]struct{}{}
	for _, line := range lines {
		for _, message := range line.Messages {
			for _, call := range message.ToolCalls {
				key := [2]string{line.Suite, call.Name}
				if properties[key] == nil {
					properties[key] = map[string]struct{}{}
				}
				for name := range call.Arguments {
					properties[key][name] = struct{}{}
				}
			}
		}
	}
	lists := map[string][]any{}
	for _, key := range slices.SortedFunc(maps.Keys(properties), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		schema := map[string]any{"type": "object", "properties": properties[key]}
		lists[key[0]] = append(lists[key[0]], map[string]any{"type": "function", "name": key[1], "parameters": schema})
	}
	tools := map[string]string{}
	for suite, list := range lists {
		tools[suite] = string(must(json.Marshal(list)))
	}
	return tools
}
