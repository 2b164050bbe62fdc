package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/intake/spans"
)

// Role says whether the span is a call in which a model wrote text, and flags an agent or a tool.
// A call counts whether or not its content can be read.
func (f *Clues) Role() (call bool, flags spans.Flags) {
	operation, kind := f.value[factOperation], f.value[factKind]
	switch {
	case operation == "invoke_agent" || strings.EqualFold(kind, "agent"):
		return false, spans.Agent
	case operation == "execute_tool" || strings.EqualFold(kind, "tool") || f.value[factVercelOperation] == "ai.toolCall":
		return false, spans.Tool
	case operation == "text_completion":
		return true, spans.TextCompletion
	}
	return f.claimsCall(operation, kind) && !f.ofMedia() && !f.onlyPrepares(f.response()), 0
}

func (f *Clues) claimsCall(operation, kind string) bool {
	model, finished := f.value[factModel] != "", f.value[factFinish] != ""
	switch vercel, requestType := f.value[factVercelOperation], f.value[factRequestType]; {
	case slices.Contains(chatOperations, operation) || slices.ContainsFunc(callKinds, func(k string) bool { return strings.EqualFold(kind, k) }):
		return true
	// Emitters make up names of operations. Only one that writes text has a reason to finish.
	case operation != "":
		return model && finished && kind == "" && !strings.Contains(operation, "agent") && !strings.Contains(operation, "workflow")
	case vercel != "":
		return strings.HasSuffix(vercel, ".doGenerate") || strings.HasSuffix(vercel, ".doStream")
	case requestType != "":
		return slices.Contains(chatOperations, requestType)
	}
	return kind == "" && (f.prompted || model && (finished || f.value[factOutputTokens] != ""))
}

// callKinds are OpenInference's and LangSmith's word for a model call, Langfuse's, and MLflow's.
var callKinds = []string{"llm", "generation", "chat_model"}

// chatOperations are the convention's names, and LiteLLM's.
var chatOperations = []string{"chat", "generate_content", "completion", "acompletion", "responses", "aresponses", "anthropic_messages"}

// ofMedia spots a call that makes or transcribes a sound or a picture, which emitters label as any other.
func (f *Clues) ofMedia() bool {
	if made := f.value[factOutputType]; made == "image" || made == "speech" {
		return true
	}
	if f.prompted || !strings.HasPrefix(f.input, "{") {
		return false
	}
	media := false
	for name, value := range gjson.Parse(f.input).ForEach {
		switch name.Str {
		case "messages", "contents", "tools":
			return false
		// Only the audio and image APIs have these, or take a format as a bare word.
		case "voice", "file", "image", "size", "timestamp_granularities":
			media = true
		case "response_format":
			media = media || value.Type == gjson.String
		}
	}
	// A request may be no more than a model and a prompt. What came back is then a list of pictures, or a transcript.
	response := f.response()
	return media && gjson.Get(f.input, "model").Exists() || gjson.Get(response, "data").IsArray() ||
		gjson.Get(response, "text").Type == gjson.String && gjson.Get(f.input, "@keys").Raw == `["model"]`
}

// onlyPrepares spots a framework's helper that has the kind of a call, but returns a request and pays for nothing.
func (f *Clues) onlyPrepares(response string) bool {
	if f.prompted || f.value[factOutputTokens] != "" || f.value[factFinish] != "" {
		return false
	}
	return gjson.Get(response, "messages").IsArray() && gjson.Get(response, "tools").Exists()
}

// response returns what the span says came back, if that is a JSON object.
func (f *Clues) response() string {
	for _, c := range f.others {
		if slices.Contains(responseKeys, c.key) && strings.HasPrefix(c.text, "{") {
			return c.text
		}
	}
	return ""
}
