package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/flippoint/flippoint/internal/genai"
)

// The constants of ALTK-Evolve 1.1.6's procedure.
const (
	altkMaxSteps = 15
	altkMaxFlags = 3
	altkHigh     = 0.2
	altkLow      = 0.1
)

// altkCatch has ALTK-Evolve judge the five samples that were drawn for each step without hunting.
func altkCatch(played [][]*playedStep) (found catch, err error) {
	runs := make([][]*altkStep, len(played))
	for i, run := range played {
		for _, step := range run[:min(len(run), altkMaxSteps)] {
			runs[i] = append(runs[i], &altkStep{playedStep: step})
			found.spend(step)
			if len(step.recorded.ToolCalls) == 0 {
				found.input -= step.toolTokens // it sends no tools for a reply
			}
		}
	}
	if err := scoreWithALTK(runs); err != nil {
		return found, err
	}
	for _, run := range runs {
		for _, step := range altkFlags(run) {
			if step.trueFlip {
				found.flips++
			}
		}
	}
	return found, nil
}

// altkStep is five samples of a step, and the package's uncertainty about them.
type altkStep struct {
	*playedStep
	uncertainty float64
}

// scoreWithALTK has the package's own scorer fill in every uncertainty.
func scoreWithALTK(runs [][]*altkStep) error {
	var input bytes.Buffer
	var waiting [][]*altkStep
	lineOf := map[string]int{}
	for _, step := range slices.Concat(runs...) {
		samples := make([]json.RawMessage, len(step.drawn))
		for i, answer := range step.drawn {
			samples[i] = altkSample(answer)
		}
		// The score does not depend on the order, so equal draws are scored once.
		slices.SortFunc(samples, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		line, _ := json.Marshal(map[string]any{"call": len(step.recorded.ToolCalls) > 0, "samples": samples})
		if _, seen := lineOf[string(line)]; !seen {
			lineOf[string(line)] = len(waiting)
			waiting = append(waiting, nil)
			input.Write(append(line, '\n'))
		}
		waiting[lineOf[string(line)]] = append(waiting[lineOf[string(line)]], step)
	}
	scorer := exec.Command("eval/python.sh", "eval/altk.py")
	scorer.Stdin, scorer.Stderr = &input, os.Stderr
	output, err := scorer.Output()
	if err != nil {
		return fmt.Errorf("run ALTK-Evolve's scorer: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(output))
	for _, steps := range waiting {
		var uncertainty float64 // null, for no score, leaves it 0
		if err := decoder.Decode(&uncertainty); err != nil {
			return fmt.Errorf("read ALTK-Evolve's scores: %w", err)
		}
		for _, step := range steps {
			step.uncertainty = uncertainty
		}
	}
	return nil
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
	text, _ := json.Marshal(sample)
	return text
}

// altkFlags is the three most uncertain steps from 0.2 up, or else the worst if above 0.1.
func altkFlags(run []*altkStep) []*altkStep {
	ranked := slices.SortedStableFunc(slices.Values(run), func(a, b *altkStep) int { return cmp.Compare(b.uncertainty, a.uncertainty) })
	flags := 0
	for flags < min(altkMaxFlags, len(ranked)) && ranked[flags].uncertainty >= altkHigh {
		flags++
	}
	if flags == 0 && len(ranked) > 0 && ranked[0].uncertainty > altkLow {
		flags = 1
	}
	return ranked[:flags]
}
