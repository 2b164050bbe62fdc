package provider

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// Change is what the user wants to try on recorded steps. Its zero value changes nothing.
type Change struct {
	Model string
	// API is the one that Model is asked on. Empty leaves the choice to apiFor.
	API genai.API
	// System replaces the instructions, and SystemAppend is added to their end.
	System, SystemAppend string
	// Tools replace the request's tools.
	Tools []genai.Tool
}

// Changed returns the step as the agent would have made it after a change. Production's answer stays.
// So does its host, so the new model's endpoint must still be one that may have the prompt.
func (all *Endpoints) Changed(step genai.Step, c Change) genai.Step {
	if step.Skip != "" || c.Model+c.System+c.SystemAppend == "" && c.Tools == nil {
		return step
	}
	recorded := step
	step.Size += len(c.System) + len(c.SystemAppend)
	if c.Model+c.System != "" || c.Tools != nil {
		step.Usage.Input = 0 // production counted another prompt, or with another tokenizer
	} else if step.Usage.Input > 0 {
		step.Usage.Input += int64(len(c.SystemAppend) / bytesPerToken)
	}
	apiFor := func(api genai.API) genai.API { return api }
	if c.Model != "" {
		step.Model = c.Model
		e, _ := all.Route(&step, cmp.Or(c.API, step.API))
		if e == nil {
			return step // the router will say why
		}
		if e.cfg.Deployment != "" && c.Model != recorded.Model && e.Matches(recorded.Model) {
			step.Skip, step.Load = genai.NoEndpoint, nil // the deployment would answer with the recorded model
			return step
		}
		apiFor = func(api genai.API) genai.API { return cmp.Or(c.API, e.apiFor(c.Model, recorded.Model, api)) }
		step.API = apiFor(step.API)
	}
	step.Load = func() (*genai.Exchange, error) {
		loaded, err := recorded.Load()
		if err != nil {
			return nil, err
		}
		changed, req := *loaded, loaded.Request
		req.API, req.Model = cmp.Or(req.API, recorded.API), cmp.Or(req.Model, recorded.Model)
		if changed.Request, err = c.applied(req, apiFor(req.API)); changed.Request.Body == "" {
			changed.Fidelity = genai.Reconstructed
		}
		return &changed, err
	}
	return step
}

// apiFor keeps a step on its recorded API where that is sure to serve the new model, since less is then rebuilt.
func (e *Endpoint) apiFor(model, recordedModel string, recorded genai.API) genai.API {
	flavor := e.learned.flavor()
	likely := family(model) == family(recordedModel) || recorded == genai.APIResponses && (flavor == OpenAI || flavor == Azure)
	if recorded != "" && likely && e.cfg.API == genai.APIChat && e.mayServe(recorded) {
		return recorded
	}
	return e.cfg.API
}

var firstWord = regexp.MustCompile(`^(?:[a-z-]+\.)*([a-z]*)`)

// family is the first word of a model's name, such as gpt or claude, after any region or vendor.
func family(model string) string {
	return firstWord.FindStringSubmatch(path.Base(strings.ToLower(model)))[1]
}

// applied changes a request's fields, and its recorded body alike. It writes to nothing that req shares.
func (c Change) applied(req genai.Request, api genai.API) (genai.Request, error) {
	if err := c.portable(&req, api); err != nil {
		return req, err
	}
	if api != req.API {
		req.API, req.Body = api, ""
	}
	req.Model = cmp.Or(c.Model, req.Model)
	if c.Tools != nil {
		req.Tools = c.Tools
	}
	req.Messages = c.instructed(req.Messages)
	if req.Body == "" || apis[api] == nil {
		return req, nil
	}
	b, err := parseRecorded(req.Body, api)
	if err != nil {
		return req, err
	}
	if b.has("model") && c.Model != "" {
		b.set("model", quote(c.Model))
	}
	if c.System != "" {
		clearInstructions(&b, apis[api])
		apis[api].instruct(&b, c.System)
	}
	if c.SystemAppend != "" {
		apis[api].instruct(&b, c.SystemAppend)
	}
	if c.Tools != nil {
		err = replaceTools(&b, req)
	}
	req.Body = string(b.lowered(apis[api].places).render())
	return req, err
}

// portable refuses a change that would quietly lose part of the request.
func (c Change) portable(req *genai.Request, api genai.API) error {
	lacks := func(name string) bool {
		return name != "" && !slices.ContainsFunc(c.Tools, func(t genai.Tool) bool { return t.Name == name })
	}
	switch {
	case api != req.API && req.BodyOnly:
		return fmt.Errorf("%w: the request has blocks that only the %s API takes", genai.NotPortable, req.API)
	case c.Tools != nil && (lacks(req.Params.ForcedTool) || slices.ContainsFunc(req.Params.AllowedTools, lacks)):
		return fmt.Errorf("%w: the request forces a tool that the new tools lack", genai.NotPortable)
	case api != req.API && req.API != "" && apis[api] != nil && dropsSetting(req, api):
		return fmt.Errorf("%w: the %s API has no field for the request's stop, top_k or penalties", genai.NotPortable, api)
	case c.Model == "" || family(c.Model) == family(req.Model) && (api == req.API || req.API == ""):
		return nil
	}
	for _, p := range genai.Parts(req.Messages) {
		if p.Signature != "" || p.Call.Signature != "" {
			return fmt.Errorf("%w: the history has reasoning that is signed for the recorded model", genai.NotPortable)
		}
	}
	return nil
}

// dropsSetting finds what an encoder passes over, as it may for an agent that used its API and so never sent it.
func dropsSetting(req *genai.Request, api genai.API) bool {
	p, bare := &req.Params, genai.Request{Model: req.Model}
	without, _ := encodeSettings(bare, api)
	for _, bare.Params = range []genai.Params{{Stop: p.Stop}, {TopK: p.TopK}, {FrequencyPenalty: p.FrequencyPenalty}, {PresencePenalty: p.PresencePenalty}} {
		number := cmp.Or(bare.Params.TopK, bare.Params.FrequencyPenalty, bare.Params.PresencePenalty, new(0.0))
		if with, _ := encodeSettings(bare, api); (len(bare.Params.Stop) > 0 || *number != 0) && slices.Equal(with, without) {
			return true
		}
	}
	return false
}

// encodeSettings encodes a request without its messages.
func encodeSettings(req genai.Request, api genai.API) (body, error) {
	w := writers.Get().(*writer)
	defer w.release()
	req.Messages = []genai.Message{{Role: genai.RoleUser, Parts: []genai.Part{{Text: "."}}}}
	b := apis[api].encode(w, &req, Generic)
	return b, w.err
}

// instructed returns the messages with their leading instructions changed.
func (c Change) instructed(messages []genai.Message) []genai.Message {
	if c.System+c.SystemAppend == "" {
		return messages
	}
	leading, rest := genai.SplitInstructions(slices.Clone(messages))
	if len(leading) == 0 {
		leading = []genai.Message{{Role: genai.RoleSystem}}
	}
	if c.System != "" {
		leading = []genai.Message{{Role: leading[0].Role, Parts: []genai.Part{{Text: c.System}}}}
	}
	if last := &leading[len(leading)-1]; c.SystemAppend != "" {
		if _, text, onlyText := visible(last); onlyText && text != "" {
			last.Parts = []genai.Part{{Text: text + "\n\n" + c.SystemAppend}}
		} else {
			last.Parts = append(slices.Clone(last.Parts), genai.Part{Text: c.SystemAppend})
		}
	}
	return slices.Concat(leading, rest)
}

// clearInstructions empties the instructions wherever an API keeps them. A leading message keeps its role.
func clearInstructions(b *body, format *wireFormat) {
	b.drop("system", "instructions", "systemInstruction")
	history := gjson.Parse(b.get(format.history))
	if role := history.Get("0.role"); genai.Role(role.Str).Instructs() {
		kept := []string{`{"role":` + role.Raw + `,"content":""}`}
		each(history, func(m gjson.Result) {
			if len(kept) > 1 || !genai.Role(m.Get("role").Str).Instructs() {
				kept = append(kept, m.Raw)
			}
		})
		b.set(format.history, "["+strings.Join(kept, ",")+"]")
	}
}

// replaceTools puts the tools of req in a recorded body, as the API's own encoder writes them.
func replaceTools(b *body, req genai.Request) error {
	if b.has("functions") {
		return fmt.Errorf("%w: the request declares its tools under functions", genai.NotPortable)
	}
	encoded, err := encodeSettings(genai.Request{Model: req.Model, Tools: req.Tools}, req.API)
	if encoded.has("tools") {
		b.set("tools", encoded.get("tools"))
	} else { // Bedrock's, beside the tool choice
		b.setMember("toolConfig", "tools", encoded.members("toolConfig").get("tools"))
	}
	return err
}
