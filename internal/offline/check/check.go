// Package check says, without calling a model, what could be replayed, at what
// cost, and how soon a collector would notice a rise in flips. Beside the export,
// it touches only temporary files.
package check

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/budget"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/spill"
)

// memoryGoal is what Run aims to stay within, whatever the size of the export.
const memoryGoal = 250 << 20

var conversationSeed = maphash.MakeSeed()

// Options are what check has beyond the processor's settings.
type Options struct {
	// FlipRate is the flip-point rate whose doubling is to be detected.
	FlipRate float64
	// RunsPerHour is the traffic of all agents. Zero takes it from the times in the export.
	RunsPerHour float64
}

// plan is how the steps would be analysed.
type plan struct {
	Options
	*offline.Settings
	router engine.Router
}

// Run checks the files.
func Run(ctx context.Context, files offline.Files, config *offline.Settings, options Options) (*Report, error) {
	endpoints, err := offline.OpenRoutes(ctx, config)
	if err != nil {
		return nil, err
	}
	counts := newCounter(plan{options, config, engine.Router{Endpoints: endpoints}})
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(memoryGoal))
		defer debug.SetGCPercent(debug.SetGCPercent(400)) // the limit bounds the heap, so collect less often below it
	}
	config.Intake.Trials.Unused = true
	err = offline.NewReader(config).Read(files.Export, counts.AddPart)
	return new(counts.Report()), err
}

// Counts are the figures of one agent, or of all.
type Counts struct {
	Runs       int `json:"runs"`
	Steps      int `json:"steps"`
	Replayable int `json:"replayable"`
	// Exact counts the replayable steps whose span holds the request body.
	Exact                   int                  `json:"exact"`
	Skipped                 map[genai.Reason]int `json:"skipped"`
	EstimatedTokens         int64                `json:"estimated_tokens"`
	EstimatedTokensWithoutN int64                `json:"estimated_tokens_without_n"`
	EstimatedMoney          float64              `json:"estimated_money,omitempty"`

	moneyWithoutN float64
}

// Agent is what was found of one agent.
type Agent struct {
	Agent  string   `json:"agent"`
	Models []string `json:"models"`
	Counts
	// WithoutTemperature and WithoutStop count replayable steps that may lack a setting of the agent's.
	WithoutTemperature int `json:"without_temperature"`
	WithoutStop        int `json:"without_stop"`
	// OtherHosts are the first few hosts, or else providers, of the steps skipped as other_host.
	OtherHosts []string `json:"other_hosts,omitempty"`
	// Unsendable are the first few settings and fields for which steps were skipped.
	Unsendable []string `json:"unsendable,omitempty"`
	// Detection is nil when no step of the agent would be scored.
	Detection *Detection `json:"detection"`

	lengths
}

// Report is what was found of the whole export.
type Report struct {
	Counts
	Fixes    map[genai.Reason]string `json:"fixes"`
	FlipRate float64                 `json:"assumed_flip_rate"`
	// ReadOnly has each tool of the replayable steps, and whether it counts as read-only.
	ReadOnly map[string]bool `json:"read_only"`
	// Agents has the busiest first.
	Agents []Agent `json:"agents"`
	// Recommended is nil when no step can be replayed.
	Recommended *Recommendation `json:"recommended,omitempty"`

	plan plan
}

// counter adds up runs. It is safe for concurrent use.
type counter struct {
	plan plan

	mu          sync.Mutex
	all         Counts
	agents      map[string]*Agent
	readOnly    map[string]bool
	first, last time.Time
	dearestStep int64
}

func newCounter(p plan) *counter {
	return &counter{plan: p, all: Counts{Skipped: map[genai.Reason]int{}}, agents: map[string]*Agent{}, readOnly: map[string]bool{}}
}

// stepCheck is what one step comes to.
type stepCheck struct {
	// about is the setting or field that skip is about, if it names one.
	about                        string
	skip                         genai.Reason
	exact, noTemperature, noStop bool
	cost, withoutN               genai.Usage
	tools                        []genai.Tool
}

// AddPart adds the runs of a part, on all cores.
func (c *counter) AddPart(part spill.Part) error {
	// A goroutine for each run would spend as long growing its stack as a short run takes.
	ended := part.Flush()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(ended)); i = next.Add(1) - 1 {
				c.Add(part.Run(ended[i]))
				ended[i] = nil
			}
		})
	}
	workers.Wait()
	return nil
}

// Add parses every step of a run.
func (c *counter) Add(run genai.Run) {
	if len(run.Steps) == 0 {
		return
	}
	checks := make([]stepCheck, len(run.Steps))
	for i := range run.Steps {
		checks[i] = c.examine(&run.Steps[i])
	}
	conversation := uint64(0)
	if run.ConversationID != "" {
		conversation = maphash.String(conversationSeed, run.ConversationID)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all.Runs++
	replayable := map[*Agent]int64{}
	for i, found := range checks {
		step := &run.Steps[i]
		agent := c.agent(step)
		c.all.add(&found)
		agent.add(&found)
		agent.WithoutTemperature += one(found.noTemperature)
		agent.WithoutStop += one(found.noStop)
		replayable[agent] += int64(one(found.skip == ""))
		c.seenAt(step.Start)
		c.dearestStep = max(c.dearestStep, found.withoutN.Tokens())
		c.addTools(found.tools)
		if found.about != "" {
			agent.Unsendable = firstFew(agent.Unsendable, found.about)
		}
		if found.skip == genai.OtherHost {
			agent.addOtherHosts(step.Destination)
		}
	}
	for agent, steps := range replayable {
		agent.Runs++
		agent.addRun(conversation, steps)
	}
}

func (c *counter) examine(step *genai.Step) (found stepCheck) {
	defer func() {
		if recover() != nil {
			found = stepCheck{skip: genai.InternalError}
		}
	}()
	loaded, err := c.plan.router.Rehearse(step)
	if err != nil {
		named, _ := errors.AsType[genai.Named](err)
		return stepCheck{skip: genai.ReasonOf(err), about: named.Name}
	}
	exchange, priced := loaded.Exchange, loaded.Priced()
	exact := exchange.Fidelity == genai.Exact
	return stepCheck{
		exact:         exact,
		tools:         exchange.Request.Tools,
		noTemperature: !exact && exchange.Request.Params.Temperature == nil,
		noStop:        !exact && lacksStop(&exchange.Request),
		cost:          provider.Estimate(loaded.Endpoint, priced, c.plan.Engine.Samples),
		withoutN:      provider.EstimateWithoutN(loaded.Endpoint, priced, c.plan.Engine.Samples),
	}
}

// lacksStop spots a ReAct or code agent. Without its stop sequence the model goes on to invent the observation.
func lacksStop(request *genai.Request) bool {
	if len(request.Params.Stop) > 0 || len(request.Tools) > 0 || len(request.Messages) == 0 {
		return false
	}
	return slices.ContainsFunc(request.Messages[0].Parts, func(part genai.Part) bool {
		return strings.Contains(part.Text, "Observation:") || strings.Contains(part.Text, "<end_code>")
	})
}

func (c *counter) agent(step *genai.Step) *Agent {
	agent := c.agents[step.Agent]
	if agent == nil {
		agent = &Agent{Agent: step.Agent, Models: []string{}, Counts: Counts{Skipped: map[genai.Reason]int{}}}
		c.agents[step.Agent] = agent
	}
	if i, known := slices.BinarySearch(agent.Models, step.Model); !known && step.Model != "" {
		agent.Models = slices.Insert(agent.Models, i, step.Model)
	}
	return agent
}

const maxNamed = 10

func (a *Agent) addOtherHosts(to genai.Destination) {
	names := to.Addresses
	if len(names) == 0 {
		names = to.Providers
	}
	a.OtherHosts = firstFew(a.OtherHosts, names...)
}

func firstFew(known []string, names ...string) []string {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, names))))
	return all[:min(len(all), maxNamed)]
}

func (c *counter) seenAt(at time.Time) {
	if at.Unix() <= 0 {
		return
	}
	if c.first.IsZero() || at.Before(c.first) {
		c.first = at
	}
	if at.After(c.last) {
		c.last = at
	}
}

func (c *Counts) add(found *stepCheck) {
	c.Steps++
	if found.skip != "" {
		c.Skipped[found.skip]++
		return
	}
	c.Replayable++
	c.Exact += one(found.exact)
	c.EstimatedTokens += found.cost.Tokens()
	c.EstimatedTokensWithoutN += found.withoutN.Tokens()
	c.moneyWithoutN += found.withoutN.Money
	c.EstimatedMoney += found.cost.Money
}

func one(when bool) int {
	if when {
		return 1
	}
	return 0
}

// Report sums up. Call it after the last Add.
func (c *counter) Report() Report {
	report := Report{Counts: c.all, ReadOnly: c.readOnly, Fixes: map[genai.Reason]string{}, FlipRate: c.plan.FlipRate, Agents: []Agent{}, plan: c.plan}
	for why := range c.all.Skipped {
		report.Fixes[why] = why.Fix()
	}
	agents := slices.Collect(maps.Values(c.agents))
	report.Recommended = c.recommend(agents)
	detections := c.detect(agents, setting{c.plan.SamplingPercentage, budget.Cost{Tokens: c.plan.Budget.TokensPerHour, Money: c.plan.Budget.MoneyPerHour}})
	for _, agent := range agents {
		agent.Detection = detections[agent]
		report.Agents = append(report.Agents, *agent)
	}
	slices.SortFunc(report.Agents, func(a, b Agent) int { return cmp.Or(b.Steps-a.Steps, cmp.Compare(a.Agent, b.Agent)) })
	return report
}
