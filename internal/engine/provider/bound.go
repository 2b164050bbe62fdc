package provider

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// No token is shorter than a byte, so a request's length bounds its input but for these.
const (
	templateTokens = 256
	// toolPromptTokens covers what a provider tells the model about calling tools.
	toolPromptTokens = 768
	// builtInToolTokens covers a tool whose schema the provider supplies, such as Anthropic's computer.
	builtInToolTokens = 16 << 10
	// imageTokens is the most that Qwen's vision models take. Hosted models take less, but for gpt-4o-mini.
	imageTokens     = 16 << 10
	miniImageTokens = 48_169
	// fileTokens is an allowance: only the context window truly bounds a document or a recording.
	fileTokens = 200_000
)

const (
	// A replay may be countMargin times as long as production's count, since JSON is respelled on the way.
	countMargin = 1.15
	// Many emitters leave cached tokens out of their count. So one is believed only if it has a token for
	// believedBytes of text, and leastMediaTokens for each image or file, and is raised to one for denseBytes.
	believedBytes    = 8
	denseBytes       = 3
	leastMediaTokens = 64
)

// media is what a history holds besides text.
type media struct {
	// bytes are those of inline media, whose tokens do not follow their length.
	bytes         int64
	images, files int64
}

func (found *media) count(isImage bool, bytes int) {
	found.bytes += int64(bytes)
	if isImage {
		found.images++
	} else {
		found.files++
	}
}

func mediaOfParts(req *genai.Request) (found media) {
	for _, part := range genai.Parts(req.Messages) {
		if part.Kind == genai.PartMedia {
			found.count(strings.HasPrefix(mediaTypeOf(part), "image"), len(part.URI))
		}
	}
	return found
}

var mediaMarks = []string{"image", `file"`, `document"`, "audio", "video", "_screenshot"}

// mediaIn finds the media in a history, in any API's format.
func mediaIn(req *genai.Request, history string) (found media) {
	// Most requests have none, and these looks cost less than a walk.
	if mediaOfParts(req) != (media{}) ||
		req.Body != "" && slices.ContainsFunc(mediaMarks, func(mark string) bool { return strings.Contains(history, mark) }) {
		found.add(gjson.Parse(history), 0)
	}
	return found
}

func (found *media) add(value gjson.Result, depth int) {
	switch {
	case depth > 7: // a part of a tool result's content lies at 5 or 6
	case value.IsArray():
		each(value, func(item gjson.Result) { found.add(item, depth+1) })
	case value.IsObject():
		switch value.Get("type").Str {
		case "image", "image_url", "input_image", "computer_screenshot":
			found.count(true, len(value.Raw))
		case "file", "input_file", "document", "input_audio", "audio_url", "video_url":
			found.count(false, len(value.Raw))
		default:
			found.addKeyed(value, depth)
		}
	}
}

// addKeyed looks at a message, or at a part of Gemini's or Bedrock's, which has no type but one telling key.
func (found *media) addKeyed(object gjson.Result, depth int) {
	for key, value := range object.ForEach {
		switch key.Str {
		case "content", "output", "parts", "toolResult", "functionResponse":
			found.add(value, depth+1)
		case "image", "document", "video", "audio", "inlineData", "fileData":
			if key.Str == "image" || strings.HasPrefix(value.Get("[mimeType,mime_type].0").Str, "image") {
				found.count(true, len(value.Raw))
			} else if value.IsObject() {
				found.count(false, len(value.Raw))
			}
		}
	}
}

// unseenTokens bounds the input that is not text in the body.
func unseenTokens(req *genai.Request, b body, found media) int64 {
	perImage := int64(imageTokens)
	if strings.Contains(req.Model, "gpt-4o-mini") {
		perImage = miniImageTokens
	}
	tokens := templateTokens + found.images*perImage + found.files*fileTokens
	if b.firstSet([]string{previousResponse}) != "" { // whose whole history is billed again
		tokens += fileTokens
	}
	if b.has("tools") || b.has("functions") || b.has("toolConfig") {
		tokens += toolPromptTokens
	}
	if req.Body != "" {
		each(gjson.Parse(b.get("tools")), func(tool gjson.Result) {
			if !slices.Contains([]string{"", "function", "custom", "namespace"}, tool.Get("type").Str) {
				tokens += builtInToolTokens
			}
		})
	}
	return tokens
}

func believable(count, textBytes int64, found media) bool {
	return count > 0 && count >= textBytes/believedBytes+leastMediaTokens*(found.images+found.files)
}

// mostCost is what a call reserves. Its input goes by what the same prompt has just cost,
// or else by production's count, and by its length only where there is neither.
func (c call) mostCost(requestBytes int) genai.Usage {
	text := int64(requestBytes) - c.media.bytes
	input := text + c.unseenTokens
	if paid := c.paidInput.Load(); believable(paid, text, c.media) {
		input = paid + templateTokens
	} else if believable(c.recordedInput, text, c.media) {
		counted := max(int64(countMargin*float64(c.recordedInput))+c.addedBytes, text/denseBytes) + templateTokens + toolPromptTokens
		// A file alone may be longer than its allowance.
		if counted < input || c.media.files > 0 {
			input = counted
		}
	}
	return c.prices.atMost(genai.Usage{Input: input, Output: int64(c.outputCap) * int64(c.n)})
}
