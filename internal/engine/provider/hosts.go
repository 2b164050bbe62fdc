package provider

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// Route returns the endpoint that may have a step's prompt on api, or the Reason why none may.
func (all *Endpoints) Route(step *genai.Step, api genai.API) (*Endpoint, error) {
	matching := slices.DeleteFunc(slices.Clone(all.all), func(e *Endpoint) bool { return !e.Matches(step.Model) })
	if len(matching) == 0 && step.Model == "" {
		return nil, genai.NoModel
	}
	if len(matching) == 0 {
		return nil, genai.NoEndpoint.NamingModel(step.Model)
	}
	serving := slices.DeleteFunc(matching, func(e *Endpoint) bool { return e.fit(step) == contradicted })
	if len(serving) == 0 {
		return nil, genai.OtherHost
	}
	// A provider's name is too weak to overrule the order of endpoints whose models differ.
	firstModels := serving[0].cfg.Models
	rank := func(e *Endpoint) fit {
		if len(step.Destination.Addresses) == 0 && !slices.Equal(e.cfg.Models, firstModels) {
			return possible
		}
		return e.fit(step)
	}
	slices.SortStableFunc(serving, func(a, b *Endpoint) int { return cmp.Compare(rank(b), rank(a)) })
	return forAPI(serving, api), nil
}

// fit is how well what a step recorded agrees with an endpoint.
type fit int

const (
	contradicted fit = iota
	possible
	sameHost
	samePort
)

// A host is the endpoint's own, or one of its recorded_hosts. Its name may hold *.
type host struct{ name, port string }

func hostOf(address string) host {
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		name = address
	}
	if ip := net.ParseIP(name); ip.IsLoopback() || ip.IsUnspecified() {
		name = "localhost"
	}
	return host{name, port}
}

// hostsOf puts the endpoint's own host first.
func hostsOf(cfg *EndpointConfig) (hosts []host) {
	for _, text := range slices.Concat([]string{cfg.Endpoint}, cfg.RecordedHosts) {
		hosts = append(hosts, hostOf(genai.Address(strings.TrimSpace(text), "")))
	}
	return hosts
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, strings.ReplaceAll(name, "/", "_"))
	return ok
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// fit believes an address above a provider's name, which is only the client's guess.
func (e *Endpoint) fit(step *genai.Step) (best fit) {
	if len(step.Destination.Addresses) == 0 {
		return e.fitByProvider(step)
	}
	for _, address := range step.Destination.Addresses {
		recorded := hostOf(address)
		for _, h := range e.hosts {
			switch {
			case !matches(h.name, recorded.name):
			case h.name == "*":
				best = max(best, possible)
			case h.port == recorded.port, h.port == "" && (recorded.port == "443" || recorded.port == "80"):
				best = samePort
			default:
				best = max(best, sameHost)
			}
		}
	}
	return best
}

// namedProviders is all of a step that fitOfProviders reads.
type namedProviders struct {
	names      string
	openWeight bool
}

// fitByProvider remembers its answers, since a step is routed several times and the patterns are many.
func (e *Endpoint) fitByProvider(step *genai.Step) fit {
	providers := step.Destination.Providers
	key := namedProviders{strings.Join(providers, "\x00"), strings.Contains(step.Model, "gpt-oss")}
	found, known := e.fits.Get(key)
	if !known {
		found = e.fitOfProviders(providers, key.openWeight)
		e.fits.Add(key, found)
	}
	return found
}

func (e *Endpoint) fitOfProviders(providers []string, openWeight bool) fit {
	own := e.hosts[0].name
	// A name that says where the call went overrules that of an SDK or a framework.
	names := slices.DeleteFunc(slices.Clone(providers), func(name string) bool { return matchesAny(frameworks, name) })
	if placed := slices.DeleteFunc(slices.Clone(names), isSDK); len(placed) > 0 {
		names = placed
	}
	// OpenAI's API does not serve its open-weight models, though "gpt-*" matches them.
	if openWeight && matchesAny(openAIHosts, own) && !slices.Contains(e.hosts, host{name: "*"}) {
		return contradicted
	}
	if len(names) == 0 {
		return possible
	}
	best := contradicted
	for _, name := range names {
		v, known := vendorNamed(name)
		switch {
		case slices.ContainsFunc(e.hosts, func(h host) bool { return matchesAny(v.hosts, h.name) || h.name == name }):
			return sameHost
		case slices.ContainsFunc(e.hosts[1:], func(h host) bool { return matches(h.name, name) }),
			name == genai.OpenAICompatible && !matchesAny(openAIHosts, own),
			v.sdk != "" && e.mayServe(v.sdk),
			!e.atVendor() && (!known || e.declares(v)):
			best = possible
		}
	}
	return best
}

// atVendor reports whether the endpoint's own host is a known provider's.
func (e *Endpoint) atVendor() bool {
	return slices.ContainsFunc(vendors, func(v vendor) bool { return matchesAny(v.hosts, e.hosts[0].name) })
}

// declares reports whether the config says that an endpoint at an unknown host is the vendor's.
func (e *Endpoint) declares(v vendor) bool {
	return v.kind != "" && (v.kind == string(e.cfg.Flavor) || v.kind == string(e.cfg.API))
}

// A vendor hosts models at addresses of its own.
type vendor struct {
	// names are how emitters spell it, and hosts are where it answers. Both may hold *.
	names, hosts []string
	// kind is its flavor or its API.
	kind string
	// sdk is set where spans give its name for any server of that API.
	sdk genai.API
}

var (
	openAIHosts = []string{"api.openai.com", "*.api.openai.com"}
	geminiHosts = []string{"generativelanguage.googleapis.com"}
	vertexHosts = []string{"*aiplatform*.googleapis.com"}
)

// vendors are tried in order. A name that is not here may be any server but theirs.
var vendors = []vendor{
	{names: []string{genai.OpenAICompatible}},
	{names: []string{"azure*", "az.*"}, hosts: []string{"*.azure.com", "*.azure.us", "*.azure.cn", "*.azure-api.net"}, kind: "azure"},
	{names: []string{"aws*", "*bedrock*"}, hosts: []string{"*bedrock*.amazonaws.com", "bedrock*.api.aws"}, kind: "bedrock"},
	{names: []string{"*vertex*"}, hosts: vertexHosts, kind: "gemini"},
	{names: []string{"*gemini*", "google.generative-ai", "google-gla"}, hosts: geminiHosts, kind: "gemini"},
	{names: []string{"google*", "gcp.*"}, hosts: slices.Concat(geminiHosts, vertexHosts), kind: "gemini"},
	{names: []string{"openai", "openai.*"}, hosts: openAIHosts, sdk: genai.APIChat},
	{names: []string{"anthropic", "anthropic.*"}, hosts: []string{"api.anthropic.com"}, sdk: genai.APIAnthropic},
	{names: []string{"groq*"}, hosts: []string{"api.groq.com"}, kind: "groq"},
	{names: []string{"openrouter*"}, hosts: []string{"openrouter.ai", "*.openrouter.ai"}, kind: "openrouter"},
	{names: []string{"mistral*"}, hosts: []string{"*.mistral.ai"}},
	{names: []string{"deepseek*"}, hosts: []string{"api.deepseek.com"}},
	{names: []string{"xai*", "x_ai"}, hosts: []string{"api.x.ai", "*.api.x.ai"}},
	{names: []string{"together*"}, hosts: []string{"api.together.xyz", "api.together.ai"}},
	{names: []string{"fireworks*"}, hosts: []string{"api.fireworks.ai"}},
}

// frameworks put their own name where the provider's belongs, which says nothing.
var frameworks = []string{"langchain", "langgraph", "strands-agents", "gcp.vertex.agent", "litellm", "_other"}

func vendorNamed(name string) (vendor, bool) {
	if i := slices.IndexFunc(vendors, func(v vendor) bool { return matchesAny(v.names, name) }); i >= 0 {
		return vendors[i], true
	}
	return vendor{}, false
}

func isSDK(name string) bool {
	v, _ := vendorNamed(name)
	return v.sdk != ""
}

// forAPI returns the first of the endpoints. It is passed over only for one that
// has the same models and is set to api, or when it cannot serve api.
func forAPI(endpoints []*Endpoint, api genai.API) *Endpoint {
	var first, best *Endpoint
	for _, e := range endpoints {
		switch {
		case first == nil:
			first, best = e, e
		case api == "" || api == best.cfg.API:
		case api == e.cfg.API && (slices.Equal(e.cfg.Models, first.cfg.Models) || !first.mayServe(api)),
			!best.mayServe(api) && e.mayServe(api):
			best = e
		}
	}
	return best
}
