package airline

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// The labels that every run carries.
const (
	Service = "airline"
	Agent   = "airline-agent"
	Model   = "gpt-4o"
)

// runTag ends the system prompt, before the run's number. Some trials begin alike, and
// a scripted model must be able to tell from a request which step it is answering.
const runTag = "\n\nConversation number: "

// Run is a trial, played as one trace.
type Run struct {
	Trial
	Number  int
	TraceID pcommon.TraceID
	tools   string
}

// Step is one model call of a run.
type Step struct {
	// Run is the run's number, and Index the place of Answer among its messages.
	Run, Index int
	SpanID     pcommon.SpanID
	Answer     Message
}

// Run plays trial number modulo len(Trials). Each number has a trace id of its own,
// so counting on gives any amount of traffic.
func (d *Data) Run(number int) Run {
	run := Run{Trial: d.Trials[number%len(d.Trials)], Number: number, tools: d.tools}
	run.TraceID = pcommon.TraceID(digest(number, 0))
	run.Messages = slices.Clone(run.Messages)
	run.Messages[0].Content += runTag + strconv.Itoa(number)
	return run
}

// Steps lists the model calls in order.
func (r Run) Steps() []Step {
	var steps []Step
	for i, message := range r.Messages {
		if message.Role == "assistant" {
			steps = append(steps, Step{r.Number, i, spanID(r.Number, i), message})
		}
	}
	return steps
}

// Replayed returns the step that a Chat Completions or Messages request body repeats.
func (d *Data) Replayed(body []byte) (Step, bool) {
	messages := gjson.GetBytes(body, "messages")
	instructions, index := messages.Get("0.content"), int(messages.Get("#").Int())
	if messages.Get("0.role").Str != "system" {
		instructions, index = gjson.GetBytes(body, "system.0.text"), index+1
	}
	_, tail, _ := strings.Cut(instructions.String(), runTag)
	var number int
	if _, err := fmt.Sscan(tail, &number); err != nil {
		return Step{}, false
	}
	recorded := d.Trials[number%len(d.Trials)].Messages
	if index >= len(recorded) || recorded[index].Role != "assistant" {
		return Step{}, false
	}
	return Step{number, index, spanID(number, index), recorded[index]}, true
}

func digest(run, index int) []byte {
	sum := sha256.Sum256(fmt.Append(nil, run, index))
	return sum[:]
}

func spanID(run, index int) pcommon.SpanID { return pcommon.SpanID(digest(run, index)[16:]) }

// ChatTools are the run's tools as a Chat Completions request has them.
func (r Run) ChatTools() (tools []map[string]any) {
	for _, tool := range gjson.Parse(r.tools).Array() {
		tools = append(tools, map[string]any{"type": "function", "function": tool.Value()})
	}
	return tools
}
