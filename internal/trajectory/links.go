package trajectory

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/spans"
)

const (
	pageLinks = 256
	// What a page, with its part of the index, and a label take, in bytes.
	pageOverhead  = pageLinks * 56
	labelOverhead = 48
	// chainLength is the mean length past which the index doubles.
	chainLength = 4
)

var chainSeed = maphash.MakeSeed()

// linkLog holds the links of traces that show no sign of GenAI so far. That is most of a
// pipeline's traffic, and nearly none is ever asked for, so adding one is only an append.
// A map by trace missed the CPU's cache for each, which cost as much as all our other work on it.
type linkLog struct {
	pages []*page
	bytes int64
	// Links are numbered from 1. The pages hold those after forgotten, up to last.
	forgotten, indexed, last int64
	// newest starts a chain through the links of all the traces that hash alike.
	newest []int64
}

type page struct {
	opened  time.Time
	bytes   int64
	labels  []spans.Label
	entries [pageLinks]entry
}

type entry struct {
	// trace is zero once the link has been taken.
	trace                genai.TraceID
	id, parent           genai.SpanID
	previous             int64
	labelsFrom, labelsTo uint16
	flags                uint16
}

// mostLabels, on one link, lets a page's be counted in 16 bits.
const mostLabels = 1<<16/pageLinks - 1

func (l *linkLog) add(link spans.Link) {
	if l.last%pageLinks == 0 {
		l.index()
		l.pages = append(l.pages, &page{opened: time.Now(), bytes: pageOverhead})
		l.bytes += pageOverhead
	}
	l.last++
	p, e := l.at(l.last)
	*e = entry{trace: link.TraceID, id: link.ID, parent: link.Parent, flags: link.Flags, labelsFrom: uint16(len(p.labels))}
	labels := link.Labels[:min(len(link.Labels), mostLabels)]
	for _, label := range labels {
		p.labels = append(p.labels, spans.Label{Key: label.Key, Value: strings.Clone(label.Value)})
	}
	e.labelsTo = uint16(len(p.labels))
	p.bytes += sizeOf(labels)
	l.bytes += sizeOf(labels)
}

// take removes a trace's links, and returns in order of arrival the newest that, as spans, fit in room.
func (l *linkLog) take(id genai.TraceID, room int64) (links []spans.Link) {
	if len(l.pages) == 0 {
		return nil
	}
	l.index()
	for next := l.chainOf(id); *next > l.forgotten; {
		p, e := l.at(*next)
		if e.trace != id {
			next = &e.previous
			continue
		}
		labels := p.labels[e.labelsFrom:e.labelsTo]
		if room -= spanOverhead + sizeOf(labels); room >= 0 {
			links = append(links, spans.Link{TraceID: id, ID: e.id, Parent: e.parent, Flags: e.flags, Labels: labels})
		}
		*next, e.trace = e.previous, genai.TraceID{}
	}
	slices.Reverse(links)
	return links
}

// forgetBefore lets go of the pages that were full by then.
func (l *linkLog) forgetBefore(then time.Time) {
	for len(l.pages) > 1 && l.pages[1].opened.Before(then) {
		l.forgetPage()
	}
}

func (l *linkLog) forgetPage() {
	l.bytes -= l.pages[0].bytes
	l.pages[0], l.pages = nil, l.pages[1:]
	l.forgotten += pageLinks
	l.indexed, l.last = max(l.indexed, l.forgotten), max(l.last, l.forgotten)
}

// index chains the links that came since it last ran. Their cache misses then overlap.
func (l *linkLog) index() {
	if l.last-l.forgotten >= int64(chainLength*len(l.newest)) {
		l.newest, l.indexed = make([]int64, max(pageLinks, 2*len(l.newest))), l.forgotten
	}
	for l.indexed < l.last {
		l.indexed++
		if _, e := l.at(l.indexed); e.trace != (genai.TraceID{}) {
			chain := l.chainOf(e.trace)
			e.previous, *chain = *chain, l.indexed
		}
	}
}

func (l *linkLog) at(n int64) (*page, *entry) {
	i := n - 1 - l.forgotten
	p := l.pages[i/pageLinks]
	return p, &p.entries[i%pageLinks]
}

func (l *linkLog) chainOf(id genai.TraceID) *int64 {
	return &l.newest[maphash.Comparable(chainSeed, id)&uint64(len(l.newest)-1)]
}

func sizeOf(labels []spans.Label) (bytes int64) {
	for _, label := range labels {
		bytes += labelOverhead + int64(len(label.Value))
	}
	return bytes
}
