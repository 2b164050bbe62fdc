package provider

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	breakpoint      = `{"type":"ephemeral"}`
	hourBreakpoint  = `{"type":"ephemeral","ttl":"1h"}`
	mostBreakpoints = 4
	// cachableBytes is about the 1,024 tokens below which Anthropic caches nothing.
	cachableBytes = 4096
)

// request returns the body of a call: the prompt, with the fields that this endpoint and model need and take.
func (c call) request() body {
	b := slices.Clone(c.body)
	c.format.adapt(&b, c)
	if name := c.endpoint.cfg.Deployment; name != "" {
		b.set("model", quote(name))
	}
	if c.has(noTemperature) {
		b.drop("temperature")
	}
	if tier := c.endpoint.cfg.ServiceTier; tier != "" && !c.has(noServiceTier) {
		b.set("service_tier", quote(tier))
	}
	// A gateway passes a cloud's own API through, fields and all.
	if (c.flavor == LiteLLM || c.has(bypassCache)) && !c.has(noGatewayFields) && c.format.modelPath == nil {
		b.set("cache", `{"no-cache":true,"no-store":true}`)
		b.set("disable_fallbacks", "true")
	}
	if c.flavor == OpenRouter && !c.kind.own {
		pinRoute(&b)
	}
	return b
}

// setCap also drops a recorded cap under another name, which the server might prefer.
func (b *body) setCap(key string, tokens int) {
	b.drop(slices.DeleteFunc([]string{"max_tokens", "max_completion_tokens", "max_output_tokens"}, func(k string) bool { return k == key })...)
	b.set(key, strconv.Itoa(tokens))
}

// wantsPromptCache is false for a question, which is sent only once.
func (c call) wantsPromptCache() bool { return !c.kind.own && !c.has(noCacheControl) }

// setBreakpoints asks for Anthropic's prompt cache. Other providers cache unasked.
func setBreakpoints(b *body) {
	marks := b.count(`"cache_control"`)
	if b.has("cache_control") || marks >= mostBreakpoints {
		return
	}
	// At the top level it marks the last block: the other samples read the entry, and so does the run's next step.
	b.set("cache_control", lastingAsTheLast(*b))
	// One more, after the tools and instructions, lets the agent's other runs share those.
	if system := b.get("system"); marks == 0 && len(system) > 2 && len(system)+len(b.get("tools")) >= cachableBytes {
		b.set("system", withBreakpoint(system))
	}
}

// lastingAsTheLast returns a breakpoint with the life of the request's last one. The API refuses
// two lives on one block, and a longer life after a shorter.
func lastingAsTheLast(b body) string {
	const key = `"cache_control"`
	for _, name := range []string{"messages", "system", "tools"} {
		if at := strings.LastIndex(b.get(name), key); at >= 0 {
			if gjson.Get(b.get(name)[at+len(key):], "ttl").Str == "1h" {
				return hourBreakpoint
			}
			break
		}
	}
	return breakpoint
}

func withBreakpoint(system string) string {
	if system[0] == '"' {
		return `[{"type":"text","text":` + system + `,"cache_control":` + breakpoint + `}]`
	}
	last := lastItem(system)
	if !last.Get("type").Exists() {
		return system
	}
	return replaced(system, last, strings.TrimSuffix(last.Raw, "}")+`,"cache_control":`+breakpoint+"}")
}

// pinRoute keeps OpenRouter's samples on one upstream that honours every parameter.
// Upstreams differ in quantisation, which would pass for instability.
func pinRoute(b *body) {
	routing := fieldsOf(gjson.Parse(b.get("provider")))
	routing.set("require_parameters", "true")
	routing.set("allow_fallbacks", "false")
	b.set("provider", string(routing.render()))
	if !b.has("session_id") {
		b.set("session_id", `"flippoint"`)
	}
}
