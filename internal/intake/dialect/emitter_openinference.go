package dialect

import "github.com/flippoint/flippoint/internal/genai"

const (
	flatInput     = "llm.input_messages."
	flatOutput    = "llm.output_messages."
	flatTools     = "llm.tools."
	keyInvocation = "llm.invocation_parameters"
)

// openInference is OpenInference's numbered keys.
var openInference = dialect{
	keys: keys{
		messages: []string{flatInput},
		tools:    []string{flatTools},
		other:    []string{flatOutput, keyInvocation},
	},
	tools: (*draft).openInferenceTools,
	settings: func(d *draft, r *Report) {
		if d.settled != r && (opensWith(r.content, keyInvocation, "{") || r.has(keyMLflowInvocation)) {
			d.invocationSettings(r, d.json(r.get(keyInvocation, keyMLflowInvocation)))
		}
	},
	nearness: 1,
	shows: func(r *Report) bool {
		return r.has(flatInput) || opensWith(r.content, keyInputValue, openInferenceHidden)
	},
	request: func(d *draft, r *Report) {
		if !r.has(flatInput) {
			d.fail(genai.Redacted)
			return
		}
		// Where these are cut, the numbered keys cannot stand in for them.
		if isAgentsSDK(r) {
			d.json(r.get(keyInputValue))
			d.json(r.get(keyOutputValue))
		}
		d.flatHistory(r, flatInput, d.openInferenceMessage)
		d.autoGenRoles(r)
		d.checkLengths(r, flatInput)
		d.invocation(r)
		// smolagents has its stop sequences, and LlamaIndex and google-genai their tool choice, only among the arguments of their own calls.
		if opensWith(r.content, keyInputValue, `{"messages":["`) || opensWith(r.content, keyInputValue, `{"contents":`) {
			d.settings(tryJSON(r.get(keyInputValue)))
		}
	},
	answer: func(d *draft, r *Report) {
		if r.has(flatOutput) {
			d.fail(r.lost)
			d.checkLengths(r, flatOutput)
		} else if opensWith(r.content, keyOutputValue, openInferenceHidden) {
			d.fail(genai.Redacted)
		}
		for m := range d.flat(r, flatOutput).each {
			d.openInferenceMessage(m, genai.RoleAssistant)
		}
		d.autoGenThought(r)
	},
}

const openInferenceHidden = "__REDACTED__"

func (d *draft) openInferenceMessage(m *node, role genai.Role) {
	if m.get("message") != nil && len(m.kids()) > 1 {
		d.autoGenEntry(m, role)
		return
	}
	m = m.within("message")
	contents := m.get("contents")
	for content := range contents.each {
		if content.get("tool_call") != nil {
			content.split = append(content.kids(), node{key: "type", value: "tool_call", kind: '"'})
		} else {
			*content = *content.within("message_content")
		}
	}
	// A result from Anthropic's API is a user message with a call's id.
	if named := m.get("role"); named != nil && m.get("tool_call_id") != nil {
		named.value = "tool"
	}
	d.message(m, role)
}

// invocation reads llm.invocation_parameters, which is the request less its messages.
func (d *draft) invocation(r *Report) {
	parameters := d.json(r.get(keyInvocation, keyMLflowInvocation))
	d.invocationSettings(r, parameters)
	if !d.hasInstructions() {
		d.lead(parameters.get("system", "instructions"))
	}
	d.tools(parameters.get("tools", "functions"))
}

func (d *draft) invocationSettings(r *Report, parameters *node) {
	switch {
	case parameters.get("context_window") != nil: // LlamaIndex describes its model here, not its request
		d.setCap(parameters.get("num_output"))
	case parameters.get("created_at") != nil: // the Agents SDK's response
		d.readSettings(r, echoIn(parameters))
	default:
		d.readSettings(r, parameters)
	}
}

func (d *draft) openInferenceTools(r *Report) {
	for tool := range d.flat(r, flatTools).each {
		tool = tool.within("tool")
		if schema := tool.get("json_schema"); schema != nil {
			tool = schema
		}
		d.tools(tool)
	}
}
