package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

var finishKeys = []string{"gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason"}

// answerOf returns what production got, from the first view that has it whole.
func answerOf(views []view, api genai.API, markers []string) (genai.Answer, genai.Reason) {
	var first genai.Reason
	for _, v := range views {
		if v.failed() {
			continue
		}
		// A span may have its request in one dialect and its answer in another.
		for i, dialect := range append([]*dialect{v.dialect}, dialects...) {
			if dialect.answer == nil || i > 0 && dialect == v.dialect {
				continue
			}
			answer, why := readAnswer(view{v.Report, dialect}, api, markers)
			if why == "" {
				return answer, ""
			}
			if why != genai.NoAnswer {
				first = cmp.Or(first, why)
			}
		}
		if v.has(keyOutput + "_ref") {
			first = cmp.Or(first, genai.ContentUploaded)
		}
		first = cmp.Or(first, v.lost)
	}
	return genai.Answer{}, cmp.Or(first, genai.NoAnswer)
}

// mostSilentTokens is what providers count for a turn that ends at once.
const mostSilentTokens = 3

// saidNothing tells an empty answer, which is a decision like any other, from one that the emitter lost.
func saidNothing(paid genai.Usage, finish string) bool {
	return (finish == "stop" || finish == "end_turn") && paid.Output > 0 && paid.Output <= mostSilentTokens
}

func readAnswer(v view, api genai.API, markers []string) (answer genai.Answer, why genai.Reason) {
	d := draft{choices: true}
	v.answer(&d, v.Report)
	d.blameRedaction(v.Report, markers)
	finish := cmp.Or(d.finish, v.get(finishKeys...))
	finish = strings.ToLower(cmp.Or(tryJSON(finish).first().text(), finish))
	if len(d.Messages) == 0 {
		if d.fault == "" && d.partial == genai.EmptyMessage && saidNothing(v.Usage, finish) {
			return answer, ""
		}
		return answer, cmp.Or(d.fault, genai.NoAnswer)
	}
	// What follows a tool's result answers a later call, which an SDK made within the same span.
	if end := slices.IndexFunc(d.Messages, func(m genai.Message) bool { return m.Role == genai.RoleTool }); end > 0 {
		d.Messages = d.Messages[:end]
	}
	// Several messages are choices, of which the agent took the first, but for the Responses API's items.
	if api != genai.APIResponses && d.API != genai.APIResponses {
		d.Messages = d.Messages[:1]
	}
	d.checkText(markers)
	var text strings.Builder
	for _, part := range genai.Parts(d.Messages) {
		switch part.Kind {
		case genai.PartText:
			text.WriteString(part.Text)
		case genai.PartReasoning:
			answer.Reasoned = true
		case genai.PartToolCall:
			answer.Calls = append(answer.Calls, part.Call)
		}
	}
	answer.Text = text.String()
	answer.Truncated = finish == "length" || finish == "max_tokens" || finish == "max_output_tokens"
	answer.Filtered = finish == "content_filter" || finish == "refusal" ||
		finish == "content_filtered" || finish == "guardrail_intervened" || genai.GeminiFiltered(finish)
	switch {
	case d.fault != "":
	case d.partial != "" && d.partial != genai.EmptyMessage:
		d.fail(d.partial)
	case answer.Text == "" && saidNothing(v.Usage, finish):
	case len(answer.Calls) == 0 && (answer.Text == "" || strings.HasPrefix(finish, "tool")), finish == "error":
		d.fail(genai.NoAnswer)
	}
	for _, call := range answer.Calls {
		if call.Name == "" {
			d.fail(genai.NoAnswer)
		}
	}
	return answer, d.fault
}
