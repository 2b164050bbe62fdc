package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// Emitters lose things without a sign. These checks look for the marks that a loss leaves.

var (
	// sdkObject is how Python and JavaScript print an SDK's object.
	sdkObject = regexp.MustCompile(`^\[?(` +
		`(Response[A-Z]\w+|ChatCompletion\w*|(Beta|Parsed)?(Text|ToolUse|Thinking)Block|(AI|Human|Tool|System|Chat)Message|Choice)\(\w+=` +
		`|<[\w.]+ object at 0x|\[object Object\]` +
		`|\{'(role|type|id|arguments|call_id)': '.*'(content|text|arguments|name|function)': )`)
	pythonValue = regexp.MustCompile(`^\[?\{'[^']*': `)
	opensList   = regexp.MustCompile(`^\s*\[\s*\{\s*["']`)
	cutMark     = regexp.MustCompile(`(?i)(\.\.\.|…|truncated[^"]{0,40})\s*$`)
)

func head(s string) string { return s[:min(len(s), 256)] }

func isSDKObject(text string) bool {
	if text == "" || !strings.ContainsRune("[<{RCBPTAHS", rune(text[0])) {
		return false
	}
	// Most texts are prose or JSON, and are told without the cost of a match.
	start := text[:min(len(text), 64)]
	return (strings.Contains(start, "=") || strings.Contains(start, "{'") || strings.Contains(start, "object ")) && sdkObject.MatchString(head(text))
}

// diagnose says why text is not the JSON that it should be.
func diagnose(text string) genai.Reason {
	switch {
	case isSDKObject(text) || pythonValue.MatchString(head(text)):
		return genai.ObjectAsText
	case opensJSON(text) && cutMark.MatchString(text[max(0, len(text)-64):]):
		return genai.Truncated
	}
	return genai.Unreadable
}

func redacted(text string, markers []string) bool {
	if text == "" {
		return false
	}
	for _, marker := range markers {
		if strings.Contains(text, marker) && (marker != collectorMask || masked.MatchString(text)) {
			return true
		}
	}
	return false
}

// collectorMask is what the Collector's redaction processor writes.
const collectorMask = "****"

// masked tells that mask from Markdown, and from a card number as people write it.
var masked = regexp.MustCompile(`(^|["=:(]|[^*\s] )\*{4}($|[^*\w -]|[ -]$|[ -][^*\d])`)

// blameRedaction names the cause when it was a marker that broke an attribute's JSON.
func (d *draft) blameRedaction(r *Report, markers []string) {
	if d.fault == genai.Unreadable && slices.ContainsFunc(r.content, func(a spans.Attr) bool { return redacted(a.Value.String(), markers) }) {
		d.fault = genai.Redacted
	}
}

func (d *draft) checkText(markers []string) {
	// A step repeats the texts of the one before it, and to compare them is far quicker than to search them.
	clean := d.peers.cleanTexts()
	texts := make([]string, 0, len(clean)+4)
	for _, part := range genai.Parts(d.Messages) {
		known := len(texts) < len(clean) && clean[len(texts)] == part.Text
		switch texts = append(texts, part.Text); {
		case !known && redacted(part.Text, markers) || part.Kind == genai.PartToolCall && redacted(part.Call.Arguments, markers):
			d.fail(genai.Redacted)
		// A tool may really return a repr, and a body shows what was really sent.
		case d.Body != "":
		case part.Kind == genai.PartText && isSDKObject(part.Text),
			strings.HasPrefix(part.Call.Arguments, "{'") || isSDKObject(part.Call.Arguments):
			d.fail(genai.ObjectAsText)
		}
	}
	if anyRedacted(d.Tools, markers) {
		d.fail(genai.Redacted)
	}
	if d.fault == "" && d.peers != nil {
		d.peers.lastClean.Store(&texts)
	}
}

func anyRedacted(tools []genai.Tool, markers []string) bool {
	return slices.ContainsFunc(tools, func(t genai.Tool) bool {
		return redacted(t.Name, markers) || redacted(t.Description, markers) || redacted(t.Parameters, markers)
	})
}

// resultText takes a tool's result that was recorded as one value. If it holds a block of media,
// the model saw a picture, of which the text would be a wall of base64.
func (d *draft) resultText(text string) string {
	if opensJSON(text) && mayHoldMedia(text) {
		for block := range tryJSON(text).within("output").each {
			if isMediaBlock(block) || slices.ContainsFunc(block.get("value", "content", "parts").items(), func(n node) bool { return isMediaBlock(&n) }) {
				d.leaveOut(genai.UnknownPart)
			}
		}
	}
	return text
}

// mayHoldMedia spares most results their parsing. Inline bytes come with one of these words in every
// API and framework. A search is quickest from a rare letter, so some are looked for by their ends.
func mayHoldMedia(text string) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	return has("base64") || has("_url") && has("image_url") || has("ytes") ||
		has("ype") && slices.ContainsFunc([]string{"imeType", "ediaType", "mime_type", "media_type"}, has)
}

func isMediaBlock(block *node) bool {
	if block.get("type", "kind") == nil {
		return block.get("inline_data", "inlineData").get("data") != nil || block.get("image", "document").get("source") != nil
	}
	source := block.within("source")
	return block.get("image_url") != nil && strings.Contains(block.str("type"), "image") ||
		source.get("mimeType", "mediaType", "mime_type", "media_type") != nil && source.get("data", "base64", "image", "content").isString() &&
			!strings.HasPrefix(source.str("mimeType", "mediaType", "mime_type", "media_type"), "text/")
}

// checkShape looks at a rebuilt request as a whole.
func (d *draft) checkShape() {
	_, turns := genai.SplitInstructions(d.Messages)
	// OpenLLMetry for JavaScript writes the Responses API's input as one user text.
	if len(turns) == 1 && d.API == genai.APIResponses {
		if item := tryJSON(textOf(turns[0].Parts)); item.isArray() && item.first().get("role", "call_id") != nil {
			d.fail(genai.ObjectAsText)
		}
	}
	if d.Params.PreviousResponse == "" {
		if len(turns) > 0 && turns[0].Role == genai.RoleTool && d.API == genai.APIResponses {
			d.fail(genai.StoredState)
		}
	} else if slices.ContainsFunc(turns, func(m genai.Message) bool { return m.Role == genai.RoleAssistant }) {
		d.fail(genai.StoredState) // a framework's whole history, of which it sent an unknown part
	}
	// JSON mode without a schema needs a prompt that asks for JSON. With none, or at Anthropic, which has no such mode, there was a schema.
	if d.Params.JSONOutput && d.Params.Output.Schema == "" && (d.schemaLost || d.API == genai.APIAnthropic || !slices.ContainsFunc(d.Messages, func(m genai.Message) bool {
		return strings.Contains(strings.ToLower(textOf(m.Parts)), "json")
	})) {
		d.fail(genai.NoOutputSchema)
	}
}

// maxOpenCalls is far above the calls of any one turn, and bounds the search for a result's call.
const maxOpenCalls = 4096

// pairTools gives each result its call. An id counts only while its call is open, because
// ids get reused. Where an API or emitter has no ids, calls pair by name and order.
//
// OpenLLMetry gives a Responses call the id of its item, which its result does not have.
// Such a call pairs if it is the only one open, or if a framework put the results in order.
func (d *draft) pairTools(ordered bool) {
	var open []*genai.ToolCall
	for i, m := range d.Messages {
		for j := range m.Parts {
			call := &m.Parts[j].Call
			switch m.Parts[j].Kind {
			case genai.PartToolCall:
				open = append(open, call)
			case genai.PartToolResult:
				k := slices.IndexFunc(open[:min(len(open), maxOpenCalls)], func(c *genai.ToolCall) bool {
					if d.API == genai.APIGemini && isPlace(c.ID, c.Name) && call.ID != "" {
						return isPlace(call.ID, c.Name)
					}
					if c.ID != "" && call.ID != "" {
						return c.ID == call.ID
					}
					return call.Name == "" || call.Name == c.Name
				})
				if k < 0 && (len(open) == 1 || ordered && len(open) > 1) && isItemID(open[0].ID) && !isItemID(call.ID) {
					k, open[0].ID = 0, call.ID
				}
				if k < 0 && d.Params.PreviousResponse != "" && call.ID != "" {
					continue // its call is in the stored history
				}
				if k < 0 {
					d.leaveOut(genai.UnpairedTool)
					return
				}
				if call.ID = cmp.Or(open[k].ID, call.ID); call.ID == "" {
					call.ID = "call_" + strconv.Itoa(i)
				}
				open[k].ID, call.Name = call.ID, open[k].Name
				copy(open[1:], open[:k])
				open = open[1:]
			}
		}
	}
	if len(open) > 0 {
		d.leaveOut(genai.UnpairedTool)
	}
}

// isPlace spots the id that Google's emitters give a part that has none: the tool's name and the part's index.
func isPlace(id, name string) bool {
	index, ok := strings.CutPrefix(id, name+"_")
	return ok && index != "" && strings.Trim(index, "0123456789") == ""
}

func isItemID(id string) bool { return strings.HasPrefix(id, "fc_") }

// DefaultMarkers are what emitters and processors write in the place of content.
var DefaultMarkers = []string{
	"__REDACTED__", "[REDACTED]", "[redacted]", "<REDACTED>", "<redacted>", "<elided>",
	"<not serializable>", "<not specified>", "redacted-by-litellm", collectorMask,
}
