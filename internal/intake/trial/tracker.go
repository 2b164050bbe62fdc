package trial

import (
	"cmp"
	"container/list"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
	"github.com/flippoint/flippoint/internal/record"
)

// How long nothing new must have come of a trial before Due acts on it.
const (
	// settleTime sends a trial that has its root or its outcome.
	settleTime = 3 * time.Second
	// idleTime sends any other, and forgets one that was sent. It outlasts an
	// exporter's default five minutes of retries.
	idleTime = 6 * time.Minute
)

// What is held at once. Past these the oldest trial is sent early and forgotten,
// which loses nothing, since the records of a run merge.
const (
	maxTrials = 10_000
	maxCalls  = 50_000
	// maxGrades is the most evaluations, by name, that count for one run.
	maxGrades = 32
)

// Tracker gathers trials. It is safe for concurrent use.
type Tracker struct {
	cfg       Config
	roles     map[string]role
	keyFilter spans.KeyFilter
	observer  Observer
	// awaitingRoot lets a root span pass without the lock while no trial waits for one.
	awaitingRoot atomic.Int64

	mu   sync.Mutex
	runs map[genai.TraceID]*run
	// order holds the runs, the longest quiet first, and changed those with something to send.
	order, changed list.List
	calls          int
	ready          []record.Trial
	recent         recentSpans
}

type run struct {
	trace genai.TraceID
	// known lacks its Grades when they are only stated, since a map would double the size of most runs.
	known  record.Trial
	stated *record.Grade
	// calls holds the spans that have tokens, in order of id. It stays empty once some were lost.
	calls                      []usage
	lostCalls                  bool
	agent, class, split, model earliest
	awaitsRoot                 bool
	sentID                     string
	lastSeen                   time.Time
	// inChanged is nil while there is nothing to send.
	inOrder, inChanged *list.Element
}

func (r *run) trial() record.Trial {
	trial := r.known
	if r.stated != nil {
		trial.Grades = map[string]record.Grade{record.Stated: *r.stated}
	}
	return trial
}

func (r *run) setTrial(trial record.Trial) {
	r.known, r.stated = trial, nil
	if grade, ok := trial.Grades[record.Stated]; ok && len(trial.Grades) == 1 {
		r.known.Grades, r.stated = nil, &grade
	}
}

// earliest is the value of the span that started first.
type earliest struct {
	value string
	start uint64
}

func (e *earliest) offer(value string, start uint64) {
	if value != "" && (e.value == "" || cmp.Or(cmp.Compare(start, e.start), cmp.Compare(value, e.value)) < 0) {
		*e = earliest{value, start}
	}
}

// New returns an empty Tracker.
func New(cfg Config) *Tracker {
	t := &Tracker{cfg: cfg, roles: cfg.roles(), runs: map[genai.TraceID]*run{}, recent: newRecentSpans()}
	for key := range t.roles {
		t.keyFilter.Add(key)
	}
	return t
}

// Due hands over the trials that have ended by now. A run comes again, under a
// new ID, only when more has been learnt of it.
func (t *Tracker) Due(now time.Time) []record.Trial {
	t.mu.Lock()
	defer t.mu.Unlock()
	quiet := func(e *list.Element) time.Duration { return now.Sub(e.Value.(*run).lastSeen) }
	for e := t.order.Front(); e != nil && quiet(e) >= idleTime; e = t.order.Front() {
		t.forget(e.Value.(*run))
	}
	for e := t.changed.Front(); e != nil && quiet(e) >= settleTime; {
		r := e.Value.(*run)
		e = e.Next()
		if !r.awaitsRoot || r.known.Success != nil {
			t.send(r)
		}
	}
	return t.takeReady()
}

// Flush hands over every trial, ended or not, as one record a run.
func (t *Tracker) Flush() []record.Trial {
	t.mu.Lock()
	defer t.mu.Unlock()
	for e := t.order.Front(); e != nil; e = e.Next() {
		t.send(e.Value.(*run))
	}
	trials := record.JoinTrials(t.takeReady())
	for i := range trials {
		trials[i].ID = idOf(trials[i])
	}
	return trials
}

// Outcome is whether a recent run succeeded, or nil when that is not known.
func (t *Tracker) Outcome(trace genai.TraceID) *bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.runs[trace]; r != nil {
		return r.known.Outcome()
	}
	return nil
}

func (t *Tracker) merge(trace genai.TraceID, part record.Trial, fromSpan bool) {
	part.TraceID = trace.String()
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.runs[trace]
	if r == nil {
		r = t.open(trace, fromSpan)
		r.setTrial(part)
		t.touch(r)
		return
	}
	for name := range part.Grades {
		if _, held := r.known.Grades[name]; !held && name != record.Stated && len(r.known.Grades) >= maxGrades {
			return
		}
	}
	r.setTrial(r.trial().Merge(part))
	t.touch(r)
}

func (t *Tracker) open(trace genai.TraceID, awaitsRoot bool) *run {
	r := &run{trace: trace, awaitsRoot: awaitsRoot}
	if awaitsRoot {
		t.awaitingRoot.Add(1)
	}
	t.runs[trace], r.inOrder = r, t.order.PushBack(r)
	if whole := t.recent.each(trace, func(span *spanFacts) { t.add(r, span) }); !whole {
		t.calls -= len(r.calls)
		r.calls, r.lostCalls = nil, true
	}
	r.calls = slices.Clone(r.calls) // mostly they have all come, and room to grow is wasted
	return r
}

func (t *Tracker) remember(trace genai.TraceID, span *spanFacts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A run that is forgotten early finds its spans here again.
	t.recent.add(trace, span)
	if r := t.runs[trace]; r != nil {
		t.add(r, span)
		t.touch(r)
	}
}

func (t *Tracker) add(r *run, span *spanFacts) {
	names := span.names.Value()
	r.agent.offer(names.agent, span.start)
	r.class.offer(names.class, span.start)
	r.split.offer(names.split, span.start)
	r.model.offer(names.model, span.start)
	if span.tokens == 0 || r.lostCalls {
		return
	}
	if i, repeat := slices.BinarySearchFunc(r.calls, span.usage, byID); !repeat {
		r.calls = slices.Insert(r.calls, i, span.usage)
		t.calls++
	}
}

func (t *Tracker) rootArrived(trace genai.TraceID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.runs[trace]; r != nil {
		t.stopAwaiting(r)
	}
}

func (t *Tracker) stopAwaiting(r *run) {
	if r.awaitsRoot {
		r.awaitsRoot = false
		t.awaitingRoot.Add(-1)
	}
}

func (t *Tracker) touch(r *run) {
	r.lastSeen = time.Now()
	if r.inChanged == nil {
		r.inChanged = t.changed.PushBack(r)
	}
	t.changed.MoveToBack(r.inChanged)
	t.order.MoveToBack(r.inOrder)
	for len(t.runs) > maxTrials || t.calls > maxCalls {
		t.forget(t.order.Front().Value.(*run))
	}
}

func (t *Tracker) forget(r *run) {
	t.send(r)
	t.stopAwaiting(r)
	t.calls -= len(r.calls)
	t.order.Remove(r.inOrder)
	delete(t.runs, r.trace)
}

func (t *Tracker) send(r *run) {
	if r.inChanged == nil {
		return
	}
	t.changed.Remove(r.inChanged)
	r.inChanged = nil
	if r.known.TaskID == "" && r.known.Success == nil {
		return
	}
	trial := r.trial()
	trial.Agent = cmp.Or(r.agent.value, trial.Service)
	trial.TaskClass = cmp.Or(r.class.value, trial.TaskClass)
	trial.Split = cmp.Or(r.split.value, trial.Split)
	trial.Model, trial.Tokens = r.model.value, spent(r.calls)
	if trial.ID = idOf(trial); trial.ID != r.sentID {
		r.sentID = trial.ID
		t.ready = append(t.ready, trial)
	}
}

// idOf hashes all that a record says, so a repeat has the same id and a change has another.
func idOf(trial record.Trial) string {
	trial.ID = ""
	// A trial is plain data, with times from Unix nanoseconds.
	body, _ := json.Marshal(trial)
	return record.ID(record.EventTrial, string(body))
}

func (t *Tracker) takeReady() []record.Trial {
	ready := t.ready
	t.ready = nil
	return ready
}
