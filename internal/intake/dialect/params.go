package dialect

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// Each recorded setting is read into a field, or is known to change nothing, or goes into
// Params.Other, where an encoder must write it or skip the step. None is passed over.

// A param is a setting, under its attributes' names and under its names in a request.
type param struct {
	attributes, members []string
	// set reads a value, unless the setting is known already.
	set func(*draft, *node)
}

// otherSettings is the family of the convention's request attributes that no param names.
const otherSettings = "gen_ai.request."

func params() []param {
	names := strings.Fields
	return []param{
		number("temperature", "temperature", func(p *genai.Params) **float64 { return &p.Temperature }),
		number("top_p", "topP", func(p *genai.Params) **float64 { return &p.TopP }),
		number("top_k", "topK", func(p *genai.Params) **float64 { return &p.TopK }),
		number("frequency_penalty", "frequencyPenalty", func(p *genai.Params) **float64 { return &p.FrequencyPenalty }),
		number("presence_penalty", "presencePenalty", func(p *genai.Params) **float64 { return &p.PresencePenalty }),
		{
			names("gen_ai.request.max_tokens ai.settings.maxOutputTokens ai.settings.maxTokens"),
			names("max_completion_tokens max_tokens max_output_tokens num_predict"), (*draft).setCap,
		},
		{
			names("gen_ai.request.stop_sequences llm.chat.stop_sequences ai.settings.stopSequences"),
			names("stop stop_sequences"), (*draft).setStop,
		},
		{names("gen_ai.request.tool_choice " + keyVercelChoice), names("tool_choice function_calling_config"), (*draft).setToolChoice},
		{nil, names("parallel_tool_calls"), func(d *draft, n *node) {
			d.Params.ParallelToolCalls = cmp.Or(d.Params.ParallelToolCalls, n.boolean())
		}},
		{
			names("gen_ai.request.reasoning.level llm.request.reasoning_effort ai.settings.reasoning"),
			names("reasoning_effort reasoning effort thinking_level"), (*draft).setEffort,
		},
		{names("anthropic.thinking.type"), names("thinking reasoning_config"), (*draft).setThinking},
		{names("anthropic.thinking.budget_tokens"), names("thinking_budget"), (*draft).setThinkingBudget},
		{nil, names("verbosity"), func(d *draft, n *node) { d.Params.Verbosity = cmp.Or(d.Params.Verbosity, n.text()) }},
		{names("gen_ai.request.structured_output_schema"), names("response_json_schema response_schema"), (*draft).setOutputSchema},
		{
			names("gen_ai.output.type gen_ai.openai.request.response_format"),
			names("response_format format output_format response_mime_type"), (*draft).setOutputFormat,
		},
		{names("llm.request.repetition_penalty"), nil, func(d *draft, n *node) { d.setting("repetition_penalty", n) }},
		// These show that the provider holds part of the prompt.
		{
			names("gen_ai.request.previous_response.id openai.request.previous_response_id"),
			names("previous_response_id"), func(d *draft, n *node) { d.follow(n.text()) },
		},
		{nil, names("conversation cached_content"), func(d *draft, _ *node) { d.fail(genai.StoredState) }},
		{nil, names("prompt"), func(d *draft, n *node) {
			if n.get("id") != nil {
				d.fail(genai.StoredState)
			}
		}},
		// These only group other settings.
		{nil, names("text output_config generation_config inference_config thinking_config tool_config kwargs"), (*draft).settings},
		{nil, names("model_kwargs extra_body extra_args additional_model_request_fields google"), (*draft).extraSettings},
		// A name is the framework's own, and an object is OpenRouter's choice of upstream.
		{nil, names("provider"), func(d *draft, n *node) {
			if n.isObject() {
				d.other("provider", n.raw)
			}
		}},
		{nil, inert, func(*draft, *node) {}},
	}
}

var (
	toolLists        = []string{"tools", "functions"}
	instructionTexts = []string{"system", "instructions", "system_instruction"}
)

// inert are the members of a request, or of a framework's arguments, that need no carrying.
var inert = slices.Concat(
	// What is read elsewhere.
	toolLists, instructionTexts, strings.Fields(`model model_name model_id base_model_id messages input contents tools_to_call_from`),
	// What a replay leaves out of any request: docs/providers.md lists it.
	strings.Fields(`stream streaming is_stream stream_options stream_usage stream_cursor include_usage seed n choice.count candidate_count
		logprobs top_logprobs response_logprobs prediction store background metadata labels service_tier speed user safety_identifier`),
	// What only changes how much of its reasoning the model shows.
	strings.Fields(`include response_include include_thoughts reasoning_summary`),
	// What a client needs in order to reach the server.
	strings.Fields(`base_url api_base api_key api_version azure_endpoint azure_deployment deployment_name openai_api_version
		openai_api_type organization custom_llm_provider region_name project location headers extra_headers extra_query
		http_options timeout request_timeout default_request_timeout max_retries num_retries retry keep_alive fallbacks`),
	// What a framework keeps for itself.
	strings.Fields(`_type id ls_structured_output_format structured_output_format automatic_function_calling model_impl
		callbacks cache caching drop_params litellm_call_id litellm_logging_obj`),
)

// These have each param's reader by its attributes, and by its members as fold spells them.
var attributeSetters, memberSetters = map[string]func(*draft, *node){}, map[string]func(*draft, *node){}

// indexParams fills the setters, and returns the attributes.
func indexParams() (attributes []string) {
	for _, p := range params() {
		for _, name := range p.members {
			memberSetters[name], memberSetters[fold(name)] = p.set, p.set
		}
		for _, name := range p.attributes {
			attributeSetters[name], attributes = p.set, append(attributes, name)
		}
	}
	for _, name := range langSmithSettings {
		attributeSetters[langSmithMetadata+name] = func(d *draft, n *node) { d.setting(name, n) }
		attributes = append(attributes, langSmithMetadata+name)
	}
	return attributes
}

// fold makes one name of top_p and topP.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func number(name, camel string, field func(*genai.Params) **float64) param {
	return param{
		[]string{"gen_ai.request." + name, "llm." + name, "ai.settings." + camel},
		[]string{name},
		func(d *draft, n *node) { *field(&d.Params) = cmp.Or(*field(&d.Params), finite(n)) },
	}
}

func finite(n *node) *float64 {
	f, err := strconv.ParseFloat(n.text(), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return nil
	}
	return &f
}

// unset spots what SDKs and frameworks record for a setting that they do not send.
func unset(n *node) bool {
	text := n.text()
	return text == "" || text == "[]" || text == "None" || text == "NOT_GIVEN" || strings.Contains(head(text), ".Omit object at ")
}

// settings reads those of a request body, or of an object like one.
func (d *draft) settings(body *node) {
	if d.nesting++; d.nesting > maxNesting {
		d.fail(genai.TooDeep)
	} else if body.isObject() {
		for i := range body.kids() {
			d.setting(body.split[i].key, &body.split[i])
		}
	} else if body != nil {
		d.cannotCarry(body.key)
	}
	d.nesting--
}

// extraSettings reads what a client merges into the body last. No dialect looks there for tools or instructions.
func (d *draft) extraSettings(extra *node) {
	if content := extra.get(slices.Concat(toolLists, instructionTexts)...); !unset(content) {
		d.cannotCarry(content.key)
	}
	d.settings(extra)
}

// maxOther bounds the settings that are kept by name. No API takes so many.
const maxOther = 64

func (d *draft) setting(name string, value *node) {
	set, known := memberSetters[name]
	if !known {
		set, known = memberSetters[fold(name)]
	}
	switch {
	case unset(value):
	case known:
		set(d, value)
	default:
		d.other(name, jsonOf(value))
	}
}

// jsonOf returns the JSON of a value, which may be an attribute's bare text.
func jsonOf(n *node) string {
	if n.isString() && n.raw == n.value && tryJSON("["+n.raw+"]").first().text() != n.raw {
		return string(gjson.AppendJSONString(nil, n.raw))
	}
	return n.raw
}

func (d *draft) other(name, json string) {
	switch other := d.Params.Other; {
	case slices.Contains(d.ignored, name), slices.ContainsFunc(other, func(s genai.Setting) bool { return s.Name == name }):
	case len(other) == maxOther:
		d.leaveOut(genai.UnknownSetting)
	default:
		d.Params.Other = append(d.Params.Other, genai.Setting{Name: name, JSON: json})
	}
}

// cannotCarry notes a setting whose value no field can hold.
func (d *draft) cannotCarry(name string) { d.other(name, "") }

// strange returns the first member of an object that has a value and is none of the known ones.
func strange(n *node, known ...string) string {
	for i := range n.kids() {
		if member := &n.split[i]; n.isObject() && !slices.Contains(known, member.key) && !unset(member) {
			return member.key
		}
	}
	return ""
}

// recordedSettings reads those in a span's attributes.
func (d *draft) recordedSettings(attrs spans.Attrs) {
	for _, attr := range attrs {
		if set := attributeSetters[attr.Key]; set != nil {
			if value := attributeNode(attr.Key, attr.Value.String()); !unset(value) {
				set(d, value)
			}
		} else if attr.Key == otherSettings {
			for name, text := range spans.Unpack(attr.Value.String()) {
				switch value := attributeNode(name, text); {
				case slices.Contains(toolLists, name) && len(d.Tools) == 0 && !attrs.Has(toolKeys...):
					d.tools(value)
				case slices.Contains(instructionTexts, name) && !d.hasInstructions():
					d.lead(value)
				default:
					d.setting(name, value)
				}
			}
		}
	}
}

func attributeNode(key, text string) *node {
	n := cmp.Or(tryJSON(text), stringNode(text))
	n.key = key
	return n
}

// follow notes the stored response that the messages continue. Only the Responses API can read one.
func (d *draft) follow(id string) {
	if d.API = cmp.Or(d.API, genai.APIResponses); d.API != genai.APIResponses {
		d.fail(genai.StoredState)
	}
	d.Params.PreviousResponse = cmp.Or(d.Params.PreviousResponse, id)
}

func (d *draft) setCap(n *node) {
	if f := finite(n); f != nil && *f > 0 && *f < math.MaxInt32 {
		d.Params.MaxTokens = cmp.Or(d.Params.MaxTokens, int(*f))
	}
}

func (d *draft) setStop(n *node) {
	if d.Params.Stop == nil {
		for stop := range n.each {
			d.Params.Stop = append(d.Params.Stop, stop.text())
		}
	}
}
