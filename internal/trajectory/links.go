package trajectory

import (
	"slices"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/spans"
)

// What the structures take, in bytes, with room to grow.
const (
	linkOverhead  = 36
	chainOverhead = 44
	labelOverhead = 48
)

// waitingLinks holds the links of traces that show no sign of GenAI so far. That is most of a
// pipeline's traffic, so they get no object each for the garbage collector to trace. They are
// let go a generation at a time, and a trace that goes on moves to the young one.
type waitingLinks struct {
	young, old generation
	// born is when the young generation began.
	born time.Time
	// maxBytes bounds a generation.
	maxBytes int64
}

type generation struct {
	// newest is where each trace's chain starts. Places count from 1, and 0 is none.
	newest map[genai.TraceID]int32
	links  []chained
	labels []spans.Label
	bytes  int64
}

type chained struct {
	id, parent           genai.SpanID
	previous             int32
	labelsFrom, labelsTo int32
	flags                uint16
}

func (w *waitingLinks) add(link spans.Link) {
	for _, earlier := range w.old.take(link.TraceID, w.maxBytes) {
		w.young.add(earlier)
	}
	w.young.add(link)
	if w.young.bytes > w.maxBytes {
		w.age(time.Now())
	}
}

// take removes a trace's links, and returns them in order of arrival.
func (w *waitingLinks) take(id genai.TraceID) []spans.Link {
	return append(w.old.take(id, w.maxBytes), w.young.take(id, w.maxBytes)...)
}

// age forgets the old generation.
func (w *waitingLinks) age(now time.Time) { w.old, w.young, w.born = w.young, generation{}, now }

func (w *waitingLinks) bytes() int64 { return w.young.bytes + w.old.bytes }

func (g *generation) add(link spans.Link) {
	if g.newest == nil {
		g.newest = map[genai.TraceID]int32{}
	}
	c := chained{id: link.ID, parent: link.Parent, previous: g.newest[link.TraceID], labelsFrom: int32(len(g.labels)), flags: link.Flags}
	for _, label := range link.Labels {
		g.labels = append(g.labels, spans.Label{Key: label.Key, Value: strings.Clone(label.Value)})
		g.bytes += labelOverhead + int64(len(label.Value))
	}
	c.labelsTo = int32(len(g.labels))
	g.links = append(g.links, c)
	g.newest[link.TraceID] = int32(len(g.links))
	g.bytes += linkOverhead
	if c.previous == 0 {
		g.bytes += chainOverhead
	}
}

// take returns the newest links that, as spans, fill half of maxBytes. So a huge
// trace can neither burst the buffer nor fill the young generation by moving there.
func (g *generation) take(id genai.TraceID, maxBytes int64) (links []spans.Link) {
	for place, room := g.newest[id], maxBytes/2; place != 0 && room > 0; {
		c := g.links[place-1]
		labels := g.labels[c.labelsFrom:c.labelsTo]
		links = append(links, spans.Link{TraceID: id, ID: c.id, Parent: c.parent, Flags: c.flags, Labels: labels})
		place, room = c.previous, room-spanOverhead
		for _, label := range labels {
			room -= labelOverhead + int64(len(label.Value))
		}
	}
	if links != nil {
		delete(g.newest, id)
		slices.Reverse(links)
	}
	return links
}
