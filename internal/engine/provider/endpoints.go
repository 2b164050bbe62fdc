// Package provider is the only code that calls a model. It routes a step to its endpoint (hosts.go),
// draws samples of it (replay.go), and asks questions of our own (ask.go). Both kinds of call are paid
// for, retried and reworded in call.go. Each API is one file, listed in api.go.
//
// It may touch the network, at configured endpoints only, and imports genai alone.
// No error holds a prompt, a key or a provider's words.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gobwas/glob"
	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/collector/component"

	"github.com/flippoint/flippoint/internal/genai"
)

// Options connect the endpoints to their host. All may be left out.
type Options struct {
	Extensions map[component.ID]component.Component
	Telemetry  component.TelemetrySettings
	// Transport replaces the network, in tests.
	Transport http.RoundTripper
	// OnCall hears of every attempt.
	OnCall func(endpoint string, took time.Duration, failed bool)
	// OnStatus hears why endpoints are paused, and nil when none is any longer.
	OnStatus func(error)
}

// Endpoints are the only places to which a prompt may go.
type Endpoints struct {
	all []*Endpoint
	own *ownCalls

	statusMu sync.Mutex
	pauses   []error // by endpoint
}

// Endpoint is one configured address, with its limits and what was learned about it.
type Endpoint struct {
	cfg EndpointConfig
	// name is the URL without its path, query and user, any of which may hold a key.
	name    string
	base    url.URL
	models  []glob.Glob
	hosts   []host
	fits    *lru.Cache[namedProviders, fit]
	client  *http.Client
	gate    *gate
	learned *learned
	own     *ownCalls
	// lost counts the calls that have failed, retries and all, since one last worked.
	lost   atomic.Int32
	onCall func(endpoint string, took time.Duration, failed bool)
}

// Open prepares the endpoints. It makes no call.
func Open(ctx context.Context, configs []EndpointConfig, options Options) (*Endpoints, error) {
	own, _ := lru.New[string, interval](rememberedCalls) // fails only on a size below 1
	all := &Endpoints{own: own, pauses: make([]error, len(configs))}
	for i, cfg := range configs {
		e, err := open(ctx, cfg, options)
		if err != nil {
			return nil, fmt.Errorf("endpoints[%d]: %w", i, err)
		}
		e.own = all.own
		e.gate = newGate(cfg, func(pause error) { all.report(i, pause, options.OnStatus) })
		all.all = append(all.all, e)
	}
	return all, nil
}

func open(ctx context.Context, cfg EndpointConfig, options Options) (*Endpoint, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	cfg.API = cmp.Or(cfg.API, genai.APIChat)
	base, _ := url.Parse(strings.TrimSpace(cfg.Endpoint)) // validated
	client, err := newClient(ctx, cfg, options)
	if err != nil {
		return nil, err
	}
	flavor := flavorOf(base)
	if flavor == Generic && cfg.Deployment != "" {
		flavor = Azure
	}
	e := &Endpoint{
		cfg: cfg, name: base.Scheme + "://" + base.Host, base: *base, hosts: hostsOf(&cfg), client: client,
		learned: newLearned(cmp.Or(cfg.Flavor, flavor)), onCall: options.OnCall,
	}
	e.fits, _ = lru.New[namedProviders, fit](64) // fails only on a size below 1
	for _, pattern := range cfg.Models {
		model, _ := glob.Compile(pattern) // validated; with no separator named, * matches a slash
		e.models = append(e.models, model)
	}
	return e, nil
}

func (all *Endpoints) report(endpoint int, pause error, onStatus func(error)) {
	all.statusMu.Lock()
	defer all.statusMu.Unlock()
	all.pauses[endpoint] = pause
	if onStatus != nil {
		onStatus(errors.Join(all.pauses...))
	}
}

// For returns the endpoint for a prompt that no span recorded, or nil. A step's goes by Route.
func (all *Endpoints) For(model string, api genai.API) *Endpoint {
	e, _ := all.Route(&genai.Step{Source: genai.Source{Model: model}}, api)
	return e
}

// Close drops idle connections. Calls in flight end with their contexts.
func (all *Endpoints) Close() {
	for _, e := range all.all {
		e.client.CloseIdleConnections()
	}
}

// Matches reports whether a model's prompts may go to this endpoint.
func (e *Endpoint) Matches(model string) bool {
	return slices.ContainsFunc(e.models, func(g glob.Glob) bool { return g.Match(model) })
}

func (e *Endpoint) mayServe(api genai.API) bool {
	return api == e.cfg.API || !cloudsOwn(api) && !cloudsOwn(e.cfg.API) && e.learned.flavor().mayServe(api)
}

// APIFor returns the API on which a step that used api is replayed here. A cloud's own API gives
// way to the endpoint's, since the user chose a compatible endpoint or a gateway for its models.
func (e *Endpoint) APIFor(api genai.API) genai.API {
	if api == "" || cloudsOwn(api) && !cloudsOwn(e.cfg.API) {
		return e.cfg.API
	}
	return api
}

// MaxInFlight is the number of calls that may be under way at once.
func (e *Endpoint) MaxInFlight() int { return e.cfg.MaxInFlight }

// Paused returns why calls fail at once, or nil when a call may go out.
func (e *Endpoint) Paused() error { return e.gate.closed() }

// choices is the most samples that one call is expected to give.
func (e *Endpoint) choices(kind requestKind) int {
	if format := apis[kind.api]; format == nil || !format.takesN || e.learned.flavor().lacksN() {
		return 1
	}
	return cmp.Or(e.learned.supportOf(kind).maxChoices, mostChoices)
}
