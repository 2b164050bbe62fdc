package dialect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	keyLangfuseInput      = "langfuse.observation.input"
	keyLangfuseOutput     = "langfuse.observation.output"
	keyLangfuseUsage      = "langfuse.observation.usage_details"
	keyLangfuseParameters = "langfuse.observation.model.parameters"
	// LangfuseMetadata begins the key of each member of an observation's metadata.
	LangfuseMetadata  = "langfuse.observation.metadata."
	keyLangfuseFormat = LangfuseMetadata + "response_format"
	keyLangfuseSchema = LangfuseMetadata + "text_format"
	keyLangfuseModel  = "langfuse.observation.model.name"
)

// langfuse is Langfuse's SDKs, through their OpenAI wrapper or their LangChain callback.
var langfuse = dialect{
	keys: keys{
		requests: []string{keyLangfuseInput},
		other:    []string{keyLangfuseOutput, keyLangfuseUsage, keyLangfuseParameters, keyLangfuseFormat, keyLangfuseSchema},
	},
	nearness: 1,
	shows: func(r *Report) bool {
		return hasLangfuseJSON(r) || r.API == genai.APIResponses && r.has(keyLangfuseInput)
	},
	request: func(d *draft, r *Report) {
		if !hasLangfuseJSON(r) {
			d.add(genai.RoleUser, "", []genai.Part{textPart(r.get(keyLangfuseInput))})
			d.langfuseSettings(r)
			return
		}
		input := d.json(r.get(keyLangfuseInput))
		// A download keeps the body that another instrumentation recorded.
		if apiOf(input, r.API) != "" {
			d.requestBody(r, r.content.Text(keyLangfuseInput))
			return
		}
		if d.langfuseInput(input); len(d.Messages) > 0 {
			d.restoreIntegers(func() []genai.Tool { return d.Tools })
			d.langfuseSettings(r)
		}
	},
	answer: (*draft).langfuseAnswer,
}

func (d *draft) langfuseAnswer(r *Report) {
	text := r.get(keyLangfuseOutput)
	output, why := parseJSON(text)
	switch {
	case opensJSON(text) && why != "" && why != genai.Unreadable:
		d.fail(why)
	case output.get("choices", "output").isArray() && output.get("id") != nil:
		d.response(output)
	case output.first().get("role", "tool_calls") != nil || isResponsesOutput(text):
		for m := range output.each {
			d.langfuseMessage(m, genai.RoleAssistant)
		}
		d.restoreIntegers(sync.OnceValue(func() []genai.Tool {
			var request draft
			request.langfuseInput(tryJSON(r.get(keyLangfuseInput)))
			return request.Tools
		}))
	// Code that records a call by hand may give the answer's blocks or calls alone.
	case isBlockList(output) || output.isArray() && output.first().get("function").isObject():
		d.add(genai.RoleAssistant, "", d.parts(output))
	// Of a stream without calls, only the text is kept.
	case text != "":
		d.add(genai.RoleAssistant, "", []genai.Part{textPart(text)})
	}
}

// langfuseMessage adds a message of an API's, or one of LangChain's, whose calls have args.
func (d *draft) langfuseMessage(m *node, role genai.Role) {
	if m.get("tool_calls").first().get("args") != nil && m.get("role") != nil {
		d.langChainMessage(m)
	} else {
		d.message(m, role)
	}
}

// hasLangfuseJSON is false for a bare text, which is a whole prompt only in the Responses API.
func hasLangfuseJSON(r *Report) bool {
	return opensWith(r.content, keyLangfuseInput, "{") || opensWith(r.content, keyLangfuseInput, "[{")
}

// langfuseInput reads a list of messages, alone or in an object with the tools.
func (d *draft) langfuseInput(input *node) {
	if input.isObject() && input.get("role") == nil {
		if input.get("messages", "input") != nil {
			d.body(resumed{}, input)
		}
		return
	}
	for m := range input.each {
		// The LangChain callback appends each tool's definition as a message.
		if content := m.get("content"); m.str("role") == "tool" && m.get("tool_call_id") == nil && content.isObject() {
			d.tools(content)
		} else {
			d.langfuseMessage(m, "")
		}
	}
	// LangChain has a tool's name on its result, and does not send it.
	for i, m := range d.Messages {
		if m.Role == genai.RoleTool && len(d.Tools) > 0 {
			d.Messages[i].Name = ""
		}
	}
}

// langfuseDefaults are what the OpenAI wrapper records for a setting that the agent did not send.
var langfuseDefaults = map[string]string{
	"temperature": "1", "top_p": "1", "frequency_penalty": "0", "presence_penalty": "0", "max_tokens": "Infinity",
}

func (d *draft) langfuseSettings(r *Report) {
	if parameters := d.json(r.get(keyLangfuseParameters)); parameters.isObject() {
		sent := slices.DeleteFunc(slices.Clone(parameters.kids()), func(p node) bool { return langfuseDefaults[p.key] == p.text() })
		d.settings(&node{kind: '{', split: sent})
	}
	switch format := d.json(Unquoted(r.get(keyLangfuseFormat, keyLangfuseSchema))); {
	// A class given to the SDK's parse methods is recorded as its own schema, not the stricter one that is sent.
	case format.get("properties") != nil:
		d.fail(genai.NoOutputSchema)
	case format != nil:
		d.setOutputFormat(format.within("format"))
	}
}

// langfuseReasoned looks for reasoning tokens, under the names of the two OpenAI APIs, of LangChain and of a download.
func langfuseReasoned(r *Report) bool {
	counts := gjson.GetMany(r.get(keyLangfuseUsage), "*_details.reasoning_tokens", "output_reasoning*")
	return slices.ContainsFunc(counts, func(count gjson.Result) bool { return count.Int() > 0 })
}

// isResponsesOutput spots the items of a Responses answer, which Langfuse records without their envelope.
func isResponsesOutput(output string) bool {
	item := gjson.Parse(output)
	if item.IsArray() {
		item = item.Get("0")
	}
	kind := item.Get("type").Str
	return item.IsObject() && (kind == "function_call" || kind == "reasoning" || kind == "message" && item.Get("status").Exists())
}

var quotedInteger = regexp.MustCompile(`"(\w+)": ?"(-?[1-9]\d{15,})"`)

// restoreIntegers undoes the quotes that Langfuse puts around an integer too large for JavaScript,
// in the arguments for which the tool's schema takes a number.
func (d *draft) restoreIntegers(tools func() []genai.Tool) {
	for _, part := range genai.Parts(d.Messages) {
		call := &part.Call
		call.Arguments = quotedInteger.ReplaceAllStringFunc(call.Arguments, func(member string) string {
			match, all := quotedInteger.FindStringSubmatch(member), tools()
			if at := toolNamed(all, call.Name); at >= 0 {
				if kind := gjson.Get(all[at].Parameters, "properties."+match[1]+".type").Str; kind == "integer" || kind == "number" {
					return strings.TrimSuffix(member, `"`+match[2]+`"`) + match[2]
				}
			}
			return member
		})
	}
}
