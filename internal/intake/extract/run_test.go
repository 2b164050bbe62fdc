package extract_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/extract"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

func agent(name string) attrs {
	return attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.request.model": "m", input: list(ask)}
}

func stepIDs(run genai.Run) (ids []int) {
	for _, step := range run.Steps {
		ids = append(ids, int(step.SpanID[7]))
	}
	return ids
}

func TestStructuredValuesKeepOrderAndDigits(t *testing.T) {
	answer := list(says("assistant", `{"type":"tool_call","id":"c1","name":"find","arguments":{"z":9007199254740993,"a":"<é>"}}`))
	asText := chat.with(attrs{
		instructions: list(text("Be brief.")), definitions: tools, output: answer,
		"gen_ai.request.temperature": 0.0, "gen_ai.request.stop_sequences": []any{"END"}, "gen_ai.request.max_tokens": 64,
	})
	asValues := asText.with(attrs{
		instructions: structured(list(text("Be brief."))), input: structured(list(ask)), definitions: structured(tools), output: structured(answer),
	})
	want := &genai.Exchange{
		Fidelity: genai.Reconstructed,
		Request: genai.Request{
			Model: "m",
			Messages: []genai.Message{
				{Role: genai.RoleSystem, Parts: []genai.Part{{Text: "Be brief."}}},
				{Role: genai.RoleUser, Parts: []genai.Part{{Text: "Where is A-1?"}}},
			},
			Tools:  []genai.Tool{{Name: "find", Description: "Find it.", Parameters: schema}},
			Params: genai.Params{Temperature: new(0.0), Stop: []string{"END"}, MaxTokens: 64},
		},
		Answer: genai.Answer{Calls: []genai.ToolCall{{ID: "c1", Name: "find", Arguments: `{"z":9007199254740993,"a":"<é>"}`}}},
	}
	assert.Equal(t, want, load(t, runOf(newReader(t), span{id: 1, attrs: asText})))
	assert.Equal(t, want, load(t, runOf(newReader(t), span{id: 1, attrs: asValues})))
}

func TestInstructionsAndToolsComeFromTheAgentSpan(t *testing.T) {
	boss := span{id: 1, attrs: agent("boss").with(attrs{instructions: list(text("Lead.")), definitions: tools})}
	under := func(between, call attrs) genai.Request {
		return load(t, runOf(newReader(t), span{id: 3, parent: 2, attrs: call}, span{id: 2, parent: 1, attrs: between}, boss)).Request
	}
	inherited := under(nil, chat)
	assert.Equal(t, "Lead.", inherited.Messages[0].Parts[0].Text)
	assert.Equal(t, schema, inherited.Tools[0].Parameters)
	assert.Equal(t, inherited, under(nil, chat.with(attrs{definitions: `[{"type":"function","name":"find"}]`})))

	own := under(nil, chat.with(attrs{input: list(says("system", text("Obey.")), ask)}))
	assert.Len(t, own.Messages, 2)
	assert.Equal(t, "Obey.", own.Messages[0].Parts[0].Text)

	for _, between := range []attrs{agent("helper"), {"gen_ai.operation.name": "execute_tool"}} {
		apart := under(between, chat)
		assert.Len(t, apart.Messages, 1)
		assert.Empty(t, apart.Tools)
	}
}

func TestAStepIsNotReplayedWithoutTheInstructionsOfItsAgent(t *testing.T) {
	reader, orphan := newReader(t), span{id: 2, parent: 1, attrs: chat}
	earlier := runOf(reader, orphan)
	assert.Equal(t, []string{rebuilt}, outcomes(earlier), "nothing shows that it had any")
	runOf(reader, orphan, span{id: 1, attrs: agent("boss").with(attrs{instructions: list(text("Lead."))})})
	assert.Equal(t, []string{string(genai.NoAgentSpan)}, outcomes(runOf(reader, orphan)))
	assert.Equal(t, []string{string(genai.NoAgentSpan)}, outcomes(earlier), "an export's order does not matter")
	orphan.attrs = chat.with(attrs{instructions: list(text("Obey."))})
	assert.Equal(t, []string{rebuilt}, outcomes(runOf(reader, orphan)))
}

func TestLabels(t *testing.T) {
	reader := newReader(t, func(cfg *extract.Config) {
		cfg.AgentAttributes, cfg.Dimensions = []string{"langgraph_node", "gen_ai.agent.name"}, []string{"tenant", "region", "absent"}
	})
	run := runOf(reader,
		span{id: 1, attrs: attrs{"tenant": 42, "gen_ai.conversation.id": "talk", "consistency.guideline.ids": []any{"g1", "g2"}}},
		span{id: 2, parent: 1, attrs: chat},
		span{id: 3, parent: 1, attrs: agent("boss")},
		span{id: 4, parent: 3, attrs: chat.with(attrs{"tenant": "own", "consistency.guideline.ids": "g3, g4"})},
		span{id: 5, parent: 3, attrs: chat.with(attrs{"metadata": `{"langgraph_node":"plan"}`})},
		span{id: 6, parent: 3, attrs: chat.with(attrs{"langsmith.metadata.langgraph_node": "act"})},
	)
	require.Len(t, run.Steps, 4)
	assert.Equal(t, "talk", run.ConversationID)
	assert.Equal(t, genai.Source{
		Service: "shop", ServiceVersion: "7", Agent: "shop", Model: "m", Dimensions: map[string]string{"tenant": "42", "region": "eu"},
	}, run.Steps[0].Source)
	assert.Equal(t, []string{"g1", "g2"}, run.Steps[0].GuidelineIDs)
	assert.Equal(t, []string{"g3", "g4"}, run.Steps[1].GuidelineIDs)
	assert.Equal(t, "own", run.Steps[1].Dimensions["tenant"])
	assert.Equal(t, []string{"boss", "plan", "act"}, []string{run.Steps[1].Agent, run.Steps[2].Agent, run.Steps[3].Agent})
}

func TestReportsOfOneCallAreOneStep(t *testing.T) {
	bare := chat.with(attrs{input: nil, output: nil})
	id := func(a attrs, id string) attrs { return a.with(attrs{responseID: id}) }
	other := chat.with(attrs{input: list(ask, replies, ask), output: list(says("assistant", text("In Bergen.")))})
	failed := func(s ptrace.Span) { s.Status().SetCode(ptrace.StatusCodeError) }
	for name, c := range map[string]struct {
		spans []span
		want  []int
	}{
		"three nested": {[]span{
			{id: 1, start: 1, end: 9, attrs: chat}, {id: 2, parent: 1, start: 2, end: 8, attrs: body}, {id: 3, parent: 2, start: 3, end: 7, attrs: bare},
		}, []int{2}},
		"nested across HTTP": {[]span{
			{id: 1, start: 1, end: 9, attrs: id(chat, "a")}, {id: 2, parent: 1}, {id: 3, parent: 2, service: "gateway", attrs: id(chat, "b")},
		}, []int{1}},
		"siblings by id":     {[]span{{id: 1, attrs: id(bare, "a")}, {id: 2, attrs: id(chat, "a")}}, []int{2}},
		"siblings by answer": {[]span{{id: 1, start: 1, end: 9, emitter: "x", attrs: chat}, {id: 2, start: 2, end: 8, emitter: "y", attrs: body}}, []int{2}},
		"retries": {[]span{
			{id: 1, start: 1, end: 99, attrs: chat}, {id: 2, parent: 1, attrs: chat, change: failed}, {id: 3, parent: 1, attrs: chat},
		}, []int{3}},
		"a wrapper with sums": {[]span{
			{id: 1, start: 1, end: 99, attrs: bare.with(attrs{"gen_ai.usage.output_tokens": 6})},
			{id: 2, parent: 1, attrs: chat.with(attrs{"gen_ai.usage.output_tokens": 3})},
			{id: 3, parent: 1, attrs: other.with(attrs{"gen_ai.usage.output_tokens": 3})},
		}, []int{2, 3}},
		"parallel samples":  {[]span{{id: 1, start: 1, end: 9, attrs: chat}, {id: 2, start: 2, end: 8, attrs: chat}}, []int{1, 2}},
		"one after another": {[]span{{id: 1, emitter: "x", attrs: chat}, {id: 2, emitter: "y", attrs: chat}}, []int{1, 2}},
		"an id reused":      {[]span{{id: 1, attrs: id(chat, "a")}, {id: 2, attrs: id(other, "a")}}, []int{1, 2}},
		"an id reused at once": {[]span{
			{id: 1, start: 1, end: 9, attrs: id(chat, "a")}, {id: 2, start: 1, end: 9, attrs: id(chat.with(attrs{input: list(says("user", text("Where is B-2?")))}), "a")},
		}, []int{1, 2}},
		"a guard within": {[]span{{id: 1, start: 1, end: 99, attrs: chat}, {id: 2, parent: 1, attrs: other}}, []int{1, 2}},
		"a tool's own call": {[]span{
			{id: 1, start: 1, end: 99, attrs: agentic.with(attrs{output: list(calls)})}, {id: 2, parent: 1, attrs: toolRun}, {id: 3, parent: 2, attrs: chat},
		}, []int{1, 3}},
	} {
		run := runOf(newReader(t), c.spans...)
		assert.Equal(t, c.want, stepIDs(run), name)
		for _, step := range run.Steps {
			assert.Contains(t, []string{exact, rebuilt}, outcome(step), name)
			assert.Equal(t, "shop", step.Service, name)
		}
	}
}

func TestAnotherReportMendsALoss(t *testing.T) {
	outer := span{id: 1, start: 1, end: 99, attrs: agentic.with(attrs{input: list(ask)[:20]})}
	inner := span{id: 2, parent: 1, attrs: agentic.with(attrs{definitions: nil})}
	request := load(t, runOf(newReader(t), outer, inner)).Request
	assert.Len(t, request.Messages, 3)
	assert.Len(t, request.Tools, 1)
}

func TestLateReportOfADoneCallIsNoStep(t *testing.T) {
	reader := newReader(t)
	all := copyAll(reader, traces(
		span{id: 1, attrs: chat.with(attrs{responseID: "a"})}, span{id: 2, attrs: chat.with(attrs{responseID: "a"})},
		span{id: 4, parent: 3, attrs: chat}, span{id: 3, end: 99, attrs: chat}, span{id: 5, attrs: chat},
	))
	all[0].Content, all[0].Done = nil, true
	all[2].Content, all[2].Done = nil, true
	run := reader.Run(&spans.Trace{Spans: all, Late: true})
	assert.True(t, run.Late)
	assert.Equal(t, []int{5}, stepIDs(run))
}

func TestParentCycle(t *testing.T) {
	run := runOf(newReader(t),
		span{id: 1, parent: 2}, span{id: 2, parent: 1}, span{id: 3, parent: 1, attrs: chat}, span{id: 4, parent: 4, attrs: chat}, span{id: 5, attrs: chat})
	assert.Equal(t, []string{"parent_cycle", "parent_cycle", rebuilt}, outcomes(run))
}

func TestConditionsCountOnAncestors(t *testing.T) {
	all := []span{
		{id: 1, attrs: agent("boss")}, {id: 2, parent: 1, attrs: chat}, {id: 3, parent: 1, attrs: chat.with(attrs{"test": true})}, {id: 4, attrs: chat},
	}
	steps := func(include, exclude []string) []int {
		return stepIDs(runOf(newReader(t, func(cfg *extract.Config) { cfg.Include, cfg.Exclude = include, exclude }), all...))
	}
	boss, test := []string{`span.attributes["gen_ai.agent.name"] == "boss"`}, []string{`attributes["test"] == true`}
	assert.Equal(t, []int{2, 3}, steps(boss, nil))
	assert.Equal(t, []int{4}, steps(nil, boss))
	assert.Equal(t, []int{2}, steps(boss, test))
	assert.Empty(t, steps(nil, []string{`IsMatch(resource.attributes["service.name"], "^sh")`}))
}
