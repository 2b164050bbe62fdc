package trajectory

import (
	"hash/maphash"
	"slices"
	"time"
	"unsafe"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/spans"
)

const (
	pageLinks = 256
	pageBytes = int64(unsafe.Sizeof([pageLinks]entry{}))
	chains    = 1 << 15
)

var chainSeed = maphash.MakeSeed()

// linkLog holds the links of traces that show no sign of GenAI so far. Nearly all of them
// are never asked for, so adding one allocates nothing and looks nothing up, and the garbage
// collector has nothing to scan. A map by trace took a third of the CPU that other traffic may cost.
type linkLog struct {
	pages []page
	// Links are numbered from 1. The pages hold those after forgotten, up to last.
	forgotten, last int64
	// newest starts a chain through the links of all the traces that hash alike.
	newest [chains]int64
}

type page struct {
	entries *[pageLinks]entry
	opened  time.Time
}

type entry struct {
	spans.Link
	previous int64
}

func (l *linkLog) add(link spans.Link) {
	if l.last%pageLinks == 0 {
		l.pages = append(l.pages, page{new([pageLinks]entry), time.Now()})
	}
	l.last++
	chain := l.chainOf(link.TraceID)
	*l.at(l.last), *chain = entry{link, *chain}, l.last
}

// of returns a trace's links, in order of arrival.
func (l *linkLog) of(id genai.TraceID) (links []spans.Link) {
	for n := *l.chainOf(id); n > l.forgotten; n = l.at(n).previous {
		if link := l.at(n).Link; link.TraceID == id {
			links = append(links, link)
		}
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
	l.pages[0] = page{}
	l.pages = l.pages[1:]
	l.forgotten += pageLinks
	l.last = max(l.last, l.forgotten)
}

func (l *linkLog) bytes() int64 { return int64(len(l.pages)) * pageBytes }

func (l *linkLog) at(n int64) *entry {
	i := n - 1 - l.forgotten
	return &l.pages[i/pageLinks].entries[i%pageLinks]
}

func (l *linkLog) chainOf(id genai.TraceID) *int64 {
	return &l.newest[maphash.Comparable(chainSeed, id)%chains]
}
