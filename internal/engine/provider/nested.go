package provider

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// A place is where an API keeps a setting that replays read or change. Until a body is sent,
// the setting stands at its top level under the name that the other APIs give it.
type place struct{ name, parent, key string }

// lift moves a recorded body's settings out of their places.
func (b *body) lift(places []place) error {
	for _, p := range places {
		if p.name != p.key && b.has(p.name) || p.parent != "" && len(b.members(p.parent)) > mostFields {
			return fmt.Errorf("%w: the recorded body is not in the format of its API", genai.Unencodable)
		}
		if p.parent == "" && b.has(p.key) {
			(*b)[b.index(p.key)].key = p.name
		} else if members := b.members(p.parent); members.has(p.key) {
			b.set(p.name, members.get(p.key))
			members.drop(p.key)
			b.drop(p.parent)
			b.setObject(p.parent, members)
		}
	}
	return nil
}

// wire returns the JSON of a call's body.
func (c call) wire(b body) []byte {
	if c.format.modelPath == nil {
		return b.render()
	}
	b = slices.Clone(b)
	b.drop("model")
	return b.lowered(c.format.places).render()
}

// lowered puts the settings back in their places.
func (b body) lowered(places []place) body {
	for _, p := range places {
		if value := b.get(p.name); value != "" {
			b.drop(p.name)
			b.setMember(p.parent, p.key, value)
		}
	}
	return b
}

func (b body) members(key string) body { return fieldsOf(gjson.Parse(b.get(key))) }

// setMember sets a member of the object called parent, or of the body itself if that is "".
func (b *body) setMember(parent, key, value string) {
	if parent == "" {
		b.set(key, value)
		return
	}
	members := b.members(parent)
	members.set(key, value)
	b.setObject(parent, members)
}
