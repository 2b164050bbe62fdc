package dialect

import (
	"cmp"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/genai"
)

// KeyService is the attribute of a resource that names its service.
const KeyService = "service.name"

const (
	maxInheritors = 1024
	maxToolUsers  = 4096
)

// Reader makes calls of reports, and remembers what earlier runs showed. It is safe for concurrent use.
type Reader struct {
	markers     []string
	recentTools recentTools
	// inheritors holds the services whose calls have taken instructions from an agent span.
	inheritors *lru.Cache[string, struct{}]
	toolUsers  *toolUsers
}

// NewReader returns a Reader to which the markers show that content was replaced.
func NewReader(markers []string) *Reader {
	r := &Reader{markers: markers}
	r.inheritors, _ = lru.New[string, struct{}](maxInheritors) // fails only on size 0
	r.toolUsers, _ = lru.New[toolUser, struct{}](maxToolUsers)
	return r
}

// Calls merges the reports of one run into its calls, in start order.
func (r *Reader) Calls(reports []*Report, toolStarts []int64) []*Call {
	slices.SortStableFunc(reports, func(a, b *Report) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	calls := merge(reports)
	for _, c := range calls {
		c.views = viewsOf(c.Reports...)
	}
	markStale(calls, toolStarts)
	peers := newPeers(calls, r.toolUsers)
	for _, c := range calls {
		c.reader, c.peers = r, peers
	}
	return calls
}

// Supplied is what the user says that an agent sends, and its emitter does not record.
type Supplied struct {
	Tools       []genai.Tool
	Stop        []string
	Temperature *float64
	// ReasoningEffort may be DefaultEffort. ThinkingBudget is as setBudget takes it.
	ReasoningEffort string
	ThinkingBudget  *int
	// IgnoredSettings are recorded, and are not sent to the model.
	IgnoredSettings []string
}

// Call is one model call, with every report of it. Once it has made its step it is only read,
// so the step may be loaded any number of times at once.
type Call struct {
	// Reports are in start order, so the first is the outermost.
	Reports []*Report
	// views are the ways to read the request, the fullest first.
	views    []view
	reader   *Reader
	peers    *peers
	service  string
	model    string
	api      genai.API
	supplied Supplied
	// outputTokens is production's count, or zero.
	outputTokens int64
}

// Step returns the call as a step of source, whose model it fills in. It parses nothing.
func (c *Call) Step(source genai.Source, supplied Supplied, skip genai.Reason) genai.Step {
	best := c.best()
	step := genai.Step{
		Source: source, SpanID: best.ID, Start: time.Unix(0, best.Start),
		Size: best.size(), Destination: c.destination(), Skip: cmp.Or(skip, c.unloadable()),
	}
	for _, r := range slices.Concat([]*Report{best}, c.Reports) {
		step.Model = cmp.Or(step.Model, r.Model)
		step.API = cmp.Or(step.API, r.API)
		step.ResponseID = cmp.Or(step.ResponseID, r.ResponseID)
		step.Usage = cmp.Or(step.Usage, r.Usage)
	}
	if step.Skip != "" {
		return step
	}
	if best.above.instructions != nil && !best.has(keyInstructions) {
		c.reader.inheritors.Add(step.Service, struct{}{})
	}
	c.service, c.model, c.api, c.supplied = step.Service, step.Model, step.API, supplied
	c.outputTokens, step.Load, c.peers.final = step.Usage.Output, c.load, c
	if !best.has(toolKeys...) && best.above.tools == nil {
		for _, tool := range supplied.Tools {
			step.Size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
		}
	}
	return step
}

// unloadable says why the call cannot be replayed, where that shows without parsing.
func (c *Call) unloadable() genai.Reason {
	best := c.best()
	switch {
	case best.above.Cyclic:
		return genai.ParentCycle
	case len(c.views) > 0:
		return ""
	case best.has(uploadKeys...):
		return genai.ContentUploaded
	}
	return c.unread()
}

// unread says why no dialect found messages: there are none, or they are hidden, or in a shape of their own.
func (c *Call) unread() genai.Reason {
	best := c.best()
	switch request := best.get(requestKeys...); {
	case best.lost != "":
		return best.lost
	case redacted(request, c.reader.markers):
		return genai.Redacted
	case len(request) > len("null"):
		return genai.Unreadable
	// Some emitters, such as Pydantic AI, write the messages only once the answer has come.
	case !c.answered():
		return genai.NoAnswer
	}
	return genai.NoContent
}

func (c *Call) answered() bool {
	return slices.ContainsFunc(c.Reports, func(r *Report) bool { return !r.failed() })
}
