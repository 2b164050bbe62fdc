package provider

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// body is a JSON object that keeps the order of its keys and the text of its values.
type body []field

type field struct{ key, value string }

func (b body) index(key string) int {
	return slices.IndexFunc(b, func(f field) bool { return f.key == key })
}

func (b body) has(key string) bool { return b.index(key) >= 0 }

func (b body) get(key string) string {
	if i := b.index(key); i >= 0 {
		return b[i].value
	}
	return ""
}

// parsed is a value of a response. A gjson.Result would read the whole object again for each key that it lacks.
func (b body) parsed(key string) gjson.Result { return gjson.Parse(b.get(key)) }

// set replaces a value where it stands, or adds it at the end.
func (b *body) set(key, value string) {
	if i := b.index(key); i >= 0 {
		(*b)[i].value = value
	} else {
		*b = append(*b, field{key, value})
	}
}

func (b *body) setNumber(key string, value *float64) {
	if value != nil && !math.IsNaN(*value) && !math.IsInf(*value, 0) {
		b.set(key, strconv.FormatFloat(*value, 'g', -1, 64))
	}
}

func (b *body) drop(keys ...string) {
	*b = slices.DeleteFunc(*b, func(f field) bool { return slices.Contains(keys, f.key) })
}

// count is how often some JSON text occurs in the values.
func (b body) count(text string) (n int) {
	for _, f := range b {
		n += strings.Count(f.value, text)
	}
	return n
}

func (b body) size() int {
	size := 2
	for _, f := range b {
		size += len(f.key) + len(f.value) + 4
	}
	return size
}

func (b body) render() []byte {
	out := append(make([]byte, 0, b.size()), '{')
	for i, f := range b {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(appendQuote(out, f.key), ':'), f.value...)
	}
	return append(out, '}')
}

// appendQuote writes a byte that is not UTF-8 as U+FFFD, which is all that its error says.
func appendQuote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text)
	return out
}

func quote(text string) string { return string(appendQuote(nil, text)) }

func listOf(texts []string, toJSON func(string) string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = toJSON(text)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// validJSON also bounds the nesting, which gjson does not.
func validJSON(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// each visits the items of an array, and nothing else.
func each(list gjson.Result, visit func(gjson.Result)) {
	if list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool { visit(item); return true })
	}
}

func lastItem(list string) (last gjson.Result) {
	each(gjson.Parse(list), func(item gjson.Result) { last = item })
	return last
}

// replaced returns a JSON text with another value in the place of one that was found in it.
func replaced(text string, found gjson.Result, value string) string {
	return text[:found.Index] + value + text[found.Index+len(found.Raw):]
}

func fieldsOf(object gjson.Result) (b body) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			b = append(b, field{key.Str, value.Raw})
			return len(b) <= mostFields
		})
	}
	return b
}
