package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// The constants of ALTK-Evolve 1.7.1's procedure.
const (
	altkMaxSteps = 15
	altkMaxFlags = 5
	altkHigh     = 0.15
)

// altkCatch has ALTK-Evolve judge the five samples that were drawn for each step without hunting.
func altkCatch(runs [][]*playedStep) (found catch) {
	judged := make([][]*playedStep, len(runs))
	for i, run := range runs {
		judged[i] = run[:min(len(run), altkMaxSteps)]
	}
	scoreWithALTK(slices.Concat(judged...))
	for _, run := range judged {
		flags := altkFlags(run)
		for _, step := range run {
			found.add(step, len(step.drawn), slices.Contains(flags, step))
		}
	}
	return found
}

// scoreWithALTK has the package's own scorer fill in every uncertainty.
func scoreWithALTK(steps []*playedStep) {
	// The score does not depend on the order, so equal draws are scored once.
	byLine := map[string][]*playedStep{}
	for _, step := range steps {
		samples := make([]json.RawMessage, len(step.drawn))
		for i, answer := range step.drawn {
			samples[i] = altkSample(answer.Answer())
		}
		slices.SortFunc(samples, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		line := string(must(json.Marshal(map[string]any{"call": len(step.Recorded.ToolCalls) > 0, "samples": samples})))
		byLine[line] = append(byLine[line], step)
	}
	lines := slices.Sorted(maps.Keys(byLine))
	scorer := exec.Command("eval/python.sh", "eval/altk.py")
	scorer.Stdin, scorer.Stderr = strings.NewReader(strings.Join(lines, "\n")+"\n"), os.Stderr
	output, err := scorer.Output()
	if err != nil {
		failOn(fmt.Errorf("run ALTK-Evolve's scorer: %w", err))
	}
	scores := json.NewDecoder(bytes.NewReader(output))
	for _, line := range lines {
		var uncertainty float64 // null, for no score, leaves it 0
		failOn(scores.Decode(&uncertainty))
		for _, step := range byLine[line] {
			step.uncertainty = uncertainty
		}
	}
}

func altkSample(answer genai.Answer) json.RawMessage {
	var sample any = answer.Text
	if len(answer.Calls) > 0 {
		var calls []any
		for _, call := range answer.Calls {
			calls = append(calls, map[string]any{
				"id": call.ID, "type": "function", "function": map[string]string{"name": call.Name, "arguments": call.Arguments},
			})
		}
		sample = calls
	}
	return must(json.Marshal(sample))
}

// altkFlags is the five most uncertain steps from 0.15 up, or else the worst if above 0.
func altkFlags(run []*playedStep) []*playedStep {
	ranked := slices.SortedStableFunc(slices.Values(run), func(a, b *playedStep) int { return cmp.Compare(b.uncertainty, a.uncertainty) })
	flags := 0
	for flags < min(altkMaxFlags, len(ranked)) && ranked[flags].uncertainty >= altkHigh {
		flags++
	}
	if flags == 0 && len(ranked) > 0 && ranked[0].uncertainty > 0 {
		flags = 1
	}
	return ranked[:flags]
}
