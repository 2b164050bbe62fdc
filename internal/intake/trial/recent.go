package trial

import (
	"unique"

	"github.com/flippoint/flippoint/internal/genai"
)

// maxRecent is how many GenAI spans are remembered.
const maxRecent = 1 << 15

// spanFacts is what a span adds to its run, should that turn out to be a trial.
type spanFacts struct {
	usage
	start uint64
	// names is shared, since most spans of an agent have the same. It is a copy, too, and keeps no request alive.
	names unique.Handle[names]
}

type names struct{ agent, class, split, model string }

// recentSpans remembers spans whose run is not known to be a trial. The span that names
// the task is usually the root, which arrives last. It is a ring, so that adding a span
// allocates nothing: spans are numbered from 1, and span n is in slot n % maxRecent.
type recentSpans struct {
	ring  []recentSpan
	added uint64
	// newest has the number of each run's latest span.
	newest map[genai.TraceID]uint64
	// lost has the runs whose tokens were overwritten. When full, it replaces lostBefore.
	lost, lostBefore map[genai.TraceID]bool
}

type recentSpan struct {
	spanFacts
	run genai.TraceID
	// previous is the number of the run's span before this one, or 0.
	previous uint64
}

func newRecentSpans() recentSpans {
	return recentSpans{
		newest: map[genai.TraceID]uint64{},
		lost:   map[genai.TraceID]bool{}, lostBefore: map[genai.TraceID]bool{},
	}
}

func (r *recentSpans) add(run genai.TraceID, facts *spanFacts) {
	if r.ring == nil {
		r.ring = make([]recentSpan, maxRecent)
	}
	r.added++
	slot := &r.ring[r.added%maxRecent]
	// To read a slot before it was ever written would fault its page in twice.
	if r.added > maxRecent {
		r.forget(slot)
	}
	*slot = recentSpan{*facts, run, r.newest[run]}
	r.newest[run] = r.added
}

func (r *recentSpans) forget(slot *recentSpan) {
	if r.newest[slot.run] == r.added-maxRecent {
		delete(r.newest, slot.run)
	}
	if slot.tokens > 0 {
		if len(r.lost) == maxRecent {
			clear(r.lostBefore)
			r.lost, r.lostBefore = r.lostBefore, r.lost
		}
		r.lost[slot.run] = true
	}
}

// each passes on the spans of a run, and reports whether all that had tokens are still there.
func (r *recentSpans) each(run genai.TraceID, use func(*spanFacts)) (whole bool) {
	for n := r.newest[run]; n != 0 && r.added-n < maxRecent; n = r.ring[n%maxRecent].previous {
		use(&r.ring[n%maxRecent].spanFacts)
	}
	return !r.lost[run] && !r.lostBefore[run]
}
