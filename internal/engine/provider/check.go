package provider

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// previousResponse only reads what the Responses API has stored: with "store": false, a call adds nothing to it.
const previousResponse = "previous_response_id"

var (
	// serverFields switch on something that the provider runs.
	serverFields = []string{
		"web_search_options", "plugins", "mcp_servers", "container", "search_parameters", "search_settings",
		"enable_search", "data_sources", "vector_store_ids", "compound_custom", "preset", "compaction",
	}
	// storedFields name history that the provider holds. A stored prompt may have hosted tools too.
	storedFields = []string{"conversation", "conversation_id", "thread", "thread_id", previousResponse, "prompt", "prompt_id"}
	// serverModel matches models that come with tools of their own.
	serverModel = regexp.MustCompile(`(?i):online|@preset/|(^|/)(compound|sonar)($|-)|-search-(preview|api)|deep-research`)
	// clientTool matches the types of tool that the agent runs. Any other is taken to run on the server.
	clientTool = regexp.MustCompile(`^(|function|custom|computer|computer_use_preview|local_shell|apply_patch|` +
		`(bash|text_editor|computer|memory|wait|computer_toolset|browser_toolset)_\d{8})$`)
)

// Check returns what would stop a request from being replayed on any endpoint.
func Check(req *genai.Request) error {
	w := writers.Get().(*writer)
	defer w.release()
	w.dry = true
	_, err := replayable(w, req, cmp.Or(req.API, genai.APIChat), Generic, nil)
	return err
}

// replayable returns the fields of a request, unless a replay would have effects or lack reasoning. The endpoint may be nil.
func replayable(w *writer, req *genai.Request, api genai.API, flavor Flavor, e *Endpoint) (body, error) {
	d, known := apis[api]
	if !known {
		return nil, genai.WrongAPI
	}
	if err := checkModel(req.Model); err != nil {
		return nil, err
	}
	if req.Body == "" || req.API != api {
		if req.BodyOnly {
			return nil, fmt.Errorf("%w: only its recorded body holds the whole request", genai.Unencodable)
		}
		w.makeRoom(req)
		b, err := encodeWhole(w, *req, d, flavor)
		return b, cmp.Or(err, checkReasoning(req, api))
	}
	b, err := parseRecorded(req.Body, api)
	if err != nil {
		return nil, err
	}
	model := gjson.Parse(b.get("model")).Str
	if err := cmp.Or(checkModel(model), checkStateless(b, api), checkClientTools(b, d)); err != nil {
		return nil, err
	}
	b = slices.DeleteFunc(b, func(f field) bool { return dropped(f.key) })
	var extra []string
	if e != nil {
		extra = e.cfg.ExtraFields
	}
	if e != nil && e.atVendor() || hosted(flavor, api, cmp.Or(model, req.Model)) {
		err = checkKnown(b, d, extra)
	}
	return b, err
}

func checkModel(model string) error {
	if serverModel.MatchString(model) {
		return fmt.Errorf("%w: the model has tools built in", genai.ServerTools)
	}
	if strings.HasPrefix(model, "arn:") && strings.Contains(model, ":prompt/") {
		return fmt.Errorf("%w: the model is a prompt that Bedrock holds", genai.StoredState)
	}
	return nil
}

// firstSet returns the first of keys that has a value. An empty object is one: it turns on web search.
func (b body) firstSet(keys []string) string {
	for _, f := range b {
		if i := slices.Index(keys, strings.ToLower(f.key)); i >= 0 && !slices.Contains([]string{"null", "false", "[]", `""`}, f.value) {
			return keys[i]
		}
	}
	return ""
}

func checkStateless(b body, api genai.API) error {
	if api == genai.APIResponses && b.has("input") {
		b = slices.Clone(b)
		b.drop(previousResponse)
	}
	if key := b.firstSet(storedFields); key != "" {
		return fmt.Errorf("%w: the request has %s", genai.StoredState, key)
	}
	var err error
	each(gjson.Parse(b.get("input")), func(item gjson.Result) {
		switch kind := item.Get("type").Str; {
		case kind == "item_reference", kind == "" && !item.Get("role").Exists():
			err = fmt.Errorf("%w: the input refers to a stored item", genai.StoredState)
		case kind == "mcp_approval_response", !clientTools(item.Get("tools")):
			err = fmt.Errorf("%w: the input adds or approves a hosted tool", genai.ServerTools)
		}
	})
	return err
}

func checkClientTools(b body, format *wireFormat) error {
	if key := b.firstSet(serverFields); key != "" {
		return fmt.Errorf("%w: the request has %s", genai.ServerTools, key)
	}
	if strings.Contains(b.get("context_management"), "compact") {
		return fmt.Errorf("%w: the provider would compact the history, in model calls of its own", genai.ServerTools)
	}
	if !format.clientTools(b) || strings.Contains(b.get("extra_body"), `"tools"`) {
		return fmt.Errorf("%w: the request has a hosted tool", genai.ServerTools)
	}
	return nil
}

func typedClientTools(b body) bool { return clientTools(gjson.Parse(b.get("tools"))) }

func clientTools(tools gjson.Result) bool {
	ok := tools.IsArray() || tools.Type == gjson.Null
	each(tools, func(tool gjson.Result) {
		switch kind := tool.Get("type").Str; kind {
		case "namespace":
			each(tool.Get("tools"), func(inner gjson.Result) {
				kind := inner.Get("type").Str
				ok = ok && (kind == "function" || kind == "custom")
			})
		case "shell":
			ok = ok && tool.Get("environment.type").Str == "local"
		case "": // Anthropic's own tools have no type, and neither has Gemini's {"googleSearch": {}}
			ok = ok && (tool.Get("input_schema").Exists() || tool.Get("function").Exists())
		default:
			ok = ok && clientTool.MatchString(kind)
		}
	})
	return ok
}

// checkReasoning looks in a rebuilt request for hidden reasoning that its model needs and the span lost.
func checkReasoning(req *genai.Request, api genai.API) error {
	isClaude, needsSignatures := claude.MatchString(req.Model), signsCalls.MatchString(req.Model)
	thisTurn := true
	for _, m := range slices.Backward(req.Messages) {
		thisTurn = thisTurn && m.Role != genai.RoleUser
		signed := false
		for i := range m.Parts {
			switch p := &m.Parts[i]; {
			case p.Kind == genai.PartReasoning && isClaude && p.Signature == "":
				return fmt.Errorf("%w: a thinking block lacks its signature", genai.MissingReasoning)
			case p.Kind == genai.PartReasoning && isClaude && !thinksUnasked.MatchString(req.Model) && req.Params.Thinking == "" &&
				(api != genai.APIChat || req.Params.ReasoningEffort == ""):
				return fmt.Errorf("%w: the thinking settings were not recorded", genai.MissingReasoning)
			case p.Kind == genai.PartToolCall && needsSignatures && thisTurn:
				// Of parallel calls only the first is signed. LiteLLM keeps the signature in the id.
				if signed = signed || p.Call.Signature != "" || strings.Contains(p.Call.ID, "__thought__"); !signed {
					return fmt.Errorf("%w: a tool call lacks its thought signature", genai.MissingReasoning)
				}
			}
		}
	}
	return nil
}
