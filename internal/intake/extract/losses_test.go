package extract_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/intake/extract"
)

var (
	agentic = chat.with(attrs{input: list(ask, calls, returns), definitions: tools})
	flat    = attrs{
		"llm.request.type": "chat", "gen_ai.request.model": "m",
		"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Where is A-1?",
		"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": "In Oslo.",
	}
	body = attrs{
		"openinference.span.kind": "LLM", "llm.model_name": "m",
		"input.value":                       `{"model":"m","messages":[{"role":"user","content":"Where is A-1?"}]}`,
		"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Where is A-1?",
		"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "In Oslo.",
	}
)

func asks(parts string) attrs { return chat.with(attrs{input: list(says("user", parts))}) }

func TestLossesAreCaught(t *testing.T) {
	cut := func(s string, n int) string { return s[:n] }
	long := strings.Repeat("word ", 100)
	silent := func(tokens int) attrs {
		return chat.with(attrs{
			output: list(says("assistant", text(""))), "gen_ai.response.finish_reasons": []any{"stop"}, "gen_ai.usage.output_tokens": tokens,
		})
	}
	for name, c := range map[string]struct {
		attrs attrs
		want  string
	}{
		"capture off":                {chat.with(attrs{input: nil, output: nil}), "no_content"},
		"parts without text":         {asks(`{"type":"text"}`), "no_content"},
		"no messages":                {chat.with(attrs{input: "[]"}), "no_content"},
		"no answer":                  {chat.with(attrs{output: nil}), "no_answer"},
		"an empty answer":            {silent(2), rebuilt},
		"a lost answer":              {silent(40), "no_answer"},
		"an answer without its text": {silent(2).with(attrs{output: list(says("assistant", `{"type":"text"}`))}), "no_content"},
		"an answer of no parts":      {silent(1).with(attrs{output: list(says("assistant", ""))}), rebuilt},
		"a short answer, unrecorded": {silent(1).with(attrs{output: nil}), "no_answer"},
		"lost parts":                 {silent(40).with(attrs{output: list(says("assistant", ""))}), "no_answer"},
		"failed before its messages": {chat.with(attrs{"error.type": "timeout", input: nil, output: nil}), "no_answer"},
		"failed call":                {chat.with(attrs{"error.type": "timeout"}), "no_answer"},
		"answer lost calls":          {agentic.with(attrs{"gen_ai.response.finish_reasons": []any{"tool_calls"}}), "no_answer"},
		"no model":                   {chat.with(attrs{"gen_ai.request.model": "unknown"}), "no_model"},
		"cut input":                  {chat.with(attrs{input: cut(list(ask), 50)}), "truncated"},
		"cut with a mark":            {chat.with(attrs{input: cut(list(ask), 15) + "...[truncated]"}), "truncated"},
		"cut answer":                 {chat.with(attrs{output: cut(list(replies), 50)}), "truncated"},
		"cut tools":                  {agentic.with(attrs{definitions: cut(tools, 60)}), "truncated"},
		"cut instructions":           {chat.with(attrs{instructions: cut(list(text(long)), 60)}), "truncated"},
		"cut flat text":              {flat.with(attrs{"gen_ai.prompt.0.content": strings.Repeat("é", 1024)}), "truncated"},
		"two texts cut alike":        {flat.with(attrs{"gen_ai.prompt.0.content": cut(long, 100), "gen_ai.completion.0.content": cut("A "+long, 100)}), "truncated"},
		"cut body and text": {body.with(attrs{
			"input.value":                          cut(`{"model":"m","messages":[{"role":"user","content":"`+long, 333),
			"llm.input_messages.0.message.content": cut(long, 333),
		}), "truncated"},
		"gap in messages":    {flat.with(attrs{"gen_ai.prompt.2.role": "user", "gen_ai.prompt.2.content": "?"}), "dropped_attributes"},
		"gap in parts":       {body.with(attrs{"input.value": nil, "llm.input_messages.0.message.content": nil, "llm.input_messages.0.message.contents.1.message_content.text": "?"}), "dropped_attributes"},
		"gap in tools":       {flat.with(attrs{"llm.request.functions.1.name": "f", "llm.request.functions.1.parameters": schema}), "dropped_attributes"},
		"marker in a text":   {asks(text("I am [REDACTED].")), "redacted"},
		"marker for a value": {chat.with(attrs{input: "[REDACTED]"}), "redacted"},
		"masked value":       {chat.with(attrs{input: "****"}), "redacted"},
		"masked within":      {asks(text("My card is ****, thanks")), "redacted"},
		"marker in answer":   {chat.with(attrs{output: list(says("assistant", text("<elided>")))}), "redacted"},
		"marker for tools":   {agentic.with(attrs{definitions: "[REDACTED]"}), "redacted"},
		"hidden inputs":      {body.with(attrs{"input.value": "__REDACTED__", "llm.input_messages.0.message.role": nil, "llm.input_messages.0.message.content": nil}), "redacted"},
		"no tools":           {agentic.with(attrs{definitions: nil}), noSchemas},
		"answer calls":       {chat.with(attrs{output: list(calls)}), noSchemas},
		"names only":         {chat.with(attrs{definitions: `[{"type":"function","name":"find"}]`}), noSchemas},
		"fewer tools":        {agentic.with(attrs{"litellm.request.tools.declared": 9}), "missing_tools"},
		"server tool":        {chat.with(attrs{definitions: `[{"type":"web_search","name":"web"}]`}), "server_tools"},
		"built-in tool":      {chat.with(attrs{definitions: `[{"function_declarations":` + tools + `,"google_search":{}}]`}), "server_tools"},
		"cut, and paid for":  {flat.with(attrs{"gen_ai.prompt.0.content": long, "gen_ai.usage.prompt_tokens": 400}), "truncated"},
		"server call":        {agentic.with(attrs{output: list(says("assistant", `{"type":"server_tool_call","name":"web"},`+text("Oslo")))}), "server_tools"},
		"lost schema":        {chat.with(attrs{"gen_ai.output.type": "json"}), "no_output_schema"},
		"empty parts":        {asks(""), "empty_message"},
		"flat without text":  {flat.with(attrs{"gen_ai.prompt.0.content": nil}), "empty_message"},
		"result alone":       {agentic.with(attrs{input: list(ask, returns)}), "unpaired_tool_call"},
		"call alone":         {agentic.with(attrs{input: list(ask, calls, ask)}), "unpaired_tool_call"},
		"reused id, one end": {agentic.with(attrs{input: list(ask, calls, returns, returns)}), "unpaired_tool_call"},
		"unknown role":       {chat.with(attrs{input: list(ask, says("critic", text("No.")))}), "unknown_role"},
		"unknown part":       {asks(`{"type":"hologram"}`), "unknown_part"},
		"previous response":  {chat.with(attrs{"gen_ai.request.previous_response.id": "resp_1"}), rebuilt},
		"previous response, and its history too": {
			chat.with(attrs{"gen_ai.request.previous_response.id": "resp_1", input: list(says("assistant", text("Hello.")), says("user", text("Hi.")))}),
			"stored_conversation",
		},
		"stored in a body":   {body.with(attrs{"input.value": `{"model":"m","input":"Go on","conversation":"conv_1"}`}), "stored_conversation"},
		"blob without bytes": {asks(`{"type":"blob","modality":"image","mime_type":"image/png"}`), "media_omitted"},
		"hidden image":       {asks(`{"type":"image_url","image_url":{"url":"__REDACTED__"}}`), "media_omitted"},
		"uploaded":           {chat.with(attrs{input: nil, input + "_ref": "s3://bucket/a.json"}), "content_uploaded"},
		"answer as a repr":   {chat.with(attrs{output: list(says("assistant", text("ResponseFunctionToolCall(arguments='{}', name='f')")))}), "object_as_text"},
		"messages as a repr": {chat.with(attrs{input: "[{'role': 'user', 'content': 'Hi'}]"}), "object_as_text"},
		"text completion":    {chat.with(attrs{"gen_ai.operation.name": "text_completion"}), "text_completion"},
		"prose for JSON":     {chat.with(attrs{input: "Where is A-1?"}), "unreadable"},
		"deep JSON":          {chat.with(attrs{input: strings.Repeat("[", 1_000_000)}), "too_deep"},
		"deep structure":     {chat.with(attrs{input: structured(strings.Repeat("[", 600) + strings.Repeat("]", 600))}), "too_deep"},
		"deep key":           {flat.with(attrs{"gen_ai.prompt.1" + strings.Repeat(".a", 600): "x"}), "too_deep"},
		"huge attribute":     {chat.with(attrs{input: strings.Repeat("x", 33<<20)}), "too_large"},
		"too many values":    {chat.with(attrs{input: "[" + strings.Repeat("0,", 2_000_001) + "0]"}), "too_large"},
	} {
		assert.Equal(t, []string{c.want}, outcomes(runOf(newReader(t), span{id: 1, attrs: c.attrs})), name)
	}
}

func TestWholeStepsAreNotSkipped(t *testing.T) {
	result := func(response string) attrs {
		return agentic.with(attrs{input: list(ask, calls, says("tool", `{"type":"tool_call_response","id":"c0","response":`+response+`}`))})
	}
	for name, a := range map[string]attrs{
		"no tools":                chat,
		"empty result":            agentic,
		"null result":             result(`null`),
		"result as a repr":        result(`"{'type': 'order', 'name': 'A-1'}"`),
		"result of typed rows":    result(`[{"type":"text","id":1,"label":"a"},{"type":"image","size":3}]`),
		"reused ids":              agentic.with(attrs{input: list(ask, calls, returns, calls, returns)}),
		"undeclared tool":         agentic.with(attrs{output: list(says("assistant", `{"type":"tool_call","name":"made_up"}`))}),
		"malformed arguments":     agentic.with(attrs{output: list(says("assistant", `{"type":"tool_call","name":"find","arguments":"{\"a\":"}`))}),
		"tool without a schema":   agentic.with(attrs{definitions: strings.TrimSuffix(tools, "]") + `,{"name":"now","description":"The time."}]`}),
		"tools on purpose none":   chat.with(attrs{definitions: "[]"}),
		"bracket instructions":    chat.with(attrs{instructions: "[Role] You help."}),
		"JSON instructions":       chat.with(attrs{instructions: `{"persona":"clerk"}`}),
		"ellipsis":                asks(text("Well...")),
		"card as people write":    asks(text("Card **** **** 1234, **bold****twice**\n****\n")),
		"JSON mode":               asks(text("Answer in JSON.")).with(attrs{"gen_ai.output.type": "json"}),
		"image":                   asks(`{"type":"blob","mime_type":"image/png","content":"aGk="},{"type":"uri","uri":"https://a.test/b.png"}`),
		"only the answer's model": chat.with(attrs{"gen_ai.request.model": nil, "gen_ai.response.model": "m"}),
		"no operation name":       chat.with(attrs{"gen_ai.operation.name": nil}),
		"million tokens":          asks(text(strings.Repeat("word ", 1_000_000))),
		"flat":                    flat,
		"round but accounted":     flat.with(attrs{"gen_ai.prompt.0.content": strings.Repeat("word ", 400), "gen_ai.usage.prompt_tokens": 410}),
		"round and a sentence":    flat.with(attrs{"gen_ai.prompt.0.content": strings.Repeat("word ", 99) + "done."}),
		"round and dense":         flat.with(attrs{"gen_ai.prompt.0.content": strings.Repeat("word ", 100), "gen_ai.usage.prompt_tokens": 160}),
		"reasoning from .NET":     chat.with(attrs{output: list(says("assistant", text("Oslo")+`,{"type":"Microsoft.Extensions.AI.TextReasoningContent","content":{"text":""}}`))}),
		"cut body, whole keys":    body.with(attrs{"input.value": `{"model":"m","messages":[{"role":"user","con`}),
	} {
		assert.Equal(t, []string{rebuilt}, outcomes(runOf(newReader(t), span{id: 1, attrs: a})), name)
	}
}

func TestDroppedAttributesSpoilAllButABody(t *testing.T) {
	dropped := func(s ptrace.Span) { s.SetDroppedAttributesCount(3) }
	whole := body.with(attrs{"output.value": `{"choices":[{"message":{"role":"assistant","content":"In Oslo."}}]}`})
	run := runOf(newReader(t),
		span{id: 1, attrs: flat, change: dropped}, span{id: 2, attrs: chat, change: dropped}, span{id: 3, attrs: whole, change: dropped})
	assert.Equal(t, []string{"dropped_attributes", "dropped_attributes", exact}, outcomes(run))
}

func TestRedactionMarkersAreConfigurable(t *testing.T) {
	reader := newReader(t, func(cfg *extract.Config) { cfg.RedactionMarkers = []string{"<PERSON>"} })
	run := runOf(reader, span{id: 1, attrs: asks(text("I am <PERSON>"))}, span{id: 2, attrs: asks(text("Write [REDACTED]"))})
	assert.Equal(t, []string{"redacted", rebuilt}, outcomes(run))
}

func TestEveryStepOfARunIsSearchedForMarkers(t *testing.T) {
	clean, marked := asks(text("I am Ada")), asks(text("I am [REDACTED]"))
	grown := asks(text("I am Ada") + "," + text("of [REDACTED]"))
	run := runOf(newReader(t), span{id: 1, attrs: clean}, span{id: 2, attrs: grown}, span{id: 3, attrs: marked}, span{id: 4, attrs: marked})
	assert.Equal(t, []string{rebuilt, "redacted", "redacted", "redacted"}, outcomes(run))
}

// A step that only talks shows no sign of tools, but a later step of the same prompt does.
func TestToolsShowInEarlierRuns(t *testing.T) {
	reader := newReader(t)
	runOf(reader, span{id: 1, attrs: chat.with(attrs{output: list(calls)})})
	run := runOf(reader, span{id: 1, attrs: chat}, span{id: 2, attrs: asks(text("Title this chat."))}, span{id: 3, service: "other", attrs: chat})
	assert.Equal(t, []string{noSchemas, rebuilt, rebuilt}, outcomes(run))
}

func TestToolsShowInOtherSteps(t *testing.T) {
	other := asks(text("Title this chat."))
	run := runOf(newReader(t),
		span{id: 1, attrs: chat}, span{id: 2, attrs: chat.with(attrs{input: list(ask, replies, ask), output: list(calls)})}, span{id: 3, attrs: other})
	assert.Equal(t, []string{noSchemas, noSchemas, rebuilt}, outcomes(run))

	// An emitter that records tools is believed when it records none.
	run = runOf(newReader(t), span{id: 1, attrs: agentic}, span{id: 2, attrs: agentic.with(attrs{definitions: nil})})
	assert.Equal(t, []string{rebuilt, rebuilt}, outcomes(run))
}
