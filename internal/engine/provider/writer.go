package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// largestKeptBuffer stops one huge prompt from pinning its memory in the pool.
const largestKeptBuffer = 1 << 20

// writer builds the JSON values of a request, and keeps its first error.
type writer struct {
	out []byte
	err error
	// dry leaves text out, for a caller that wants only the error.
	dry    bool
	recent recent
}

var writers = sync.Pool{New: func() any { return new(writer) }}

func (w *writer) release() {
	if cap(w.out) <= largestKeptBuffer {
		w.out, w.err, w.dry = w.out[:0], nil, false
		writers.Put(w)
	}
}

// makeRoom spares a long history from being copied each time the buffer grows.
func (w *writer) makeRoom(req *genai.Request) {
	if w.dry {
		return
	}
	size := 0
	for _, p := range genai.Parts(req.Messages) {
		size += len(p.Text) + len(p.URI) + len(p.Call.Arguments) + 128
	}
	w.out = slices.Grow(w.out, size+size/8)
}

// take returns what was written, and starts afresh.
func (w *writer) take() string {
	value := string(w.out)
	w.out = w.out[:0]
	return value
}

func (w *writer) raw(json string) *writer {
	w.out = append(w.out, json...)
	return w
}

func (w *writer) text(text string) *writer {
	if w.dry {
		text = ""
	}
	w.out = w.recent.appendQuote(w.out, text)
	return w
}

// item begins an element of the open array.
func (w *writer) item(json string) *writer {
	if w.out[len(w.out)-1] != '[' {
		w.raw(",")
	}
	return w.raw(json)
}

// optional writes a member of the open object, unless its text is empty.
func (w *writer) optional(key, text string) *writer {
	if text != "" {
		w.raw(`,"`).raw(key).raw(`":`).text(text)
	}
	return w
}

// recorded writes JSON from a span as it is, once it is sure to be one value and so to add no field.
func (w *writer) recorded(json, what string) *writer {
	start := len(w.out)
	if !validJSON(w.raw(json).out[start:]) {
		w.fail(genai.Unencodable, what+" is not JSON")
	}
	return w
}

func (w *writer) fail(reason genai.Reason, why string) {
	if w.err == nil {
		w.err = fmt.Errorf("%w: %s", reason, why)
	}
}

// visible counts the text and media parts of a message, and returns the text if that is all there is.
func visible(m *genai.Message) (n int, text string, onlyText bool) {
	onlyText = true
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Kind == genai.PartText || p.Kind == genai.PartMedia {
			n++
			text, onlyText = p.Text, n == 1 && p.Kind == genai.PartText
		}
	}
	return n, text, onlyText
}

const pdf = "application/pdf"

// inline splits a data: URI into its media type and its base64.
func inline(uri string) (mediaType, data string, ok bool) {
	if rest, isData := strings.CutPrefix(uri, "data:"); isData {
		return strings.Cut(rest, ";base64,")
	}
	return "", "", false
}

// mediaTypeOf takes a link of unknown type for an image, as most are.
func mediaTypeOf(p *genai.Part) string {
	mediaType, _, _ := inline(p.URI)
	return cmp.Or(mediaType, p.MediaType, "image")
}

// writeFunction writes the members that describe a tool in every API.
func writeFunction(w *writer, tool *genai.Tool, format toolFormat) *writer {
	w.raw(`"name":`).text(unqualified(tool.Namespace.Name, tool.Name)).optional("description", tool.Description)
	if schema := cmp.Or(tool.Parameters, format.noSchema); schema != "" {
		w.raw(`,"`).raw(format.schemaKey).raw(`":`).recorded(schema, "a tool's schema")
	}
	if tool.Strict != nil || format.strictUnlessTold {
		w.raw(`,"strict":`).raw(strconv.FormatBool(tool.Strict != nil && *tool.Strict))
	}
	for _, f := range fieldsOf(gjson.Parse(tool.Other)) {
		if !slices.Contains(strings.Fields(format.passes), f.key) {
			w.err = cmp.Or(w.err, genai.UnknownSetting.Naming("tools."+f.key))
			break
		}
		w.raw(`,"`).raw(f.key).raw(`":`).recorded(f.value, "a tool's definition")
	}
	if tool.Namespace.Name != "" && !format.namespaces {
		w.err = cmp.Or(w.err, genai.UnknownSetting.Naming("namespace"))
	}
	return w
}

func unqualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return strings.TrimPrefix(name, namespace+".")
}
