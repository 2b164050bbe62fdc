package dialect

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/flippoint/flippoint/internal/genai"
)

// maxOpenings bounds the requests that peers parses, to keep a long run linear.
const maxOpenings = 16

// peers knows what the rest of a run gives away about a step's losses.
type peers struct {
	// recorders are the emitters that wrote tools on some call.
	recorders map[string]bool
	// use is worked out once, when a step first asks.
	use func() toolUse
	// reasoners are the models that reasoned, also worked out once.
	reasoners func() map[string]bool
	// earlier tells of other runs, since one that calls no tool shows none.
	earlier *toolUsers
	// lastHistory spares a step the parsing of what the step before it had too.
	lastHistory atomic.Pointer[history]
	// lastClean is the texts, in order, of the latest request in which no marker was found.
	lastClean atomic.Pointer[[]string]
	// final is the run's last call that can be loaded.
	final *Call
}

// loaded lets go of what was kept for the next step, when there is none. A command holds thousands of runs to its end.
func (p *peers) loaded(c *Call) {
	if c == p.final {
		p.lastHistory.Store(nil)
		p.lastClean.Store(nil)
	}
}

func (p *peers) cleanTexts() []string {
	if p == nil || p.lastClean.Load() == nil {
		return nil
	}
	return *p.lastClean.Load()
}

// A toolUser is a prompt of a service that was seen to call tools which its spans lack.
type toolUser struct {
	service string
	opening uint64
}

type toolUsers = lru.Cache[toolUser, struct{}]

var openingSeed = maphash.MakeSeed()

func toolUserOf(r *Report, messages []genai.Message) toolUser {
	opening := ""
	if len(messages) > 0 {
		opening = textOf(messages[0].Parts)
	}
	return toolUser{r.Resource.Get(KeyService), maphash.String(openingSeed, opening)}
}

type toolUse struct {
	// openings are the first messages of calls that used tools.
	openings map[toolUser]bool
	// announced are the tool calls that came with a text.
	announced map[genai.ToolCall]bool
}

func newPeers(calls []*Call, earlier *toolUsers) *peers {
	p := &peers{earlier: earlier, recorders: map[string]bool{}, use: sync.OnceValue(func() toolUse { return toolUseOf(calls) })}
	p.reasoners = sync.OnceValue(func() map[string]bool { return reasonersOf(calls) })
	for _, c := range calls {
		for _, r := range c.Reports {
			if r.has(toolKeys...) {
				p.recorders[r.Emitter] = true
			}
		}
	}
	if len(p.recorders) == 0 {
		for user := range p.use().openings {
			earlier.Add(user, struct{}{})
		}
	}
	return p
}

func toolUseOf(calls []*Call) toolUse {
	use, parsed := toolUse{map[toolUser]bool{}, map[genai.ToolCall]bool{}}, 0
	for _, c := range calls {
		answer, _ := answerOf(c.views, c.best().API, nil)
		if len(answer.Calls) == 0 {
			continue
		}
		if answer.Text != "" {
			use.announced[answer.Calls[0]] = true
		}
		if parsed++; parsed <= maxOpenings {
			var d draft
			c.views[0].request(&d, c.views[0].Report)
			d.addInstructions(c.views[0].Report)
			use.openings[toolUserOf(c.views[0].Report, d.Messages)] = true
		}
	}
	return use
}

// usedTools reports whether a call that opens as these messages do went on to use a tool.
func (p *peers) usedTools(r *Report, messages []genai.Message) bool {
	user := toolUserOf(r, messages)
	_, known := p.earlier.Get(user)
	return known || p.use().openings[user]
}

// lacksText reports whether a turn in the history has lost the text that the model wrote beside its calls.
func (p *peers) lacksText(messages []genai.Message) bool {
	for _, m := range messages {
		if isCall(m.Parts[0]) && p.use().announced[m.Parts[0].Call] {
			return true
		}
	}
	return false
}
