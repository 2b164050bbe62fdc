package provider

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const usualSlots = 4

// optionalFields are those that a request can do without, by the words with which a refusal names them.
var optionalFields = []struct {
	quirk quirk
	field string
	named *regexp.Regexp
}{
	{otherCapField, "max_tokens", regexp.MustCompile(`max_completion_tokens.*instead|use .?max_completion_tokens|max_tokens.{0,20}(not |un)supported`)},
	{otherCapField, "max_completion_tokens", regexp.MustCompile(`(unknown|unrecognized|unsupported|extra).*max_completion_tokens|max_completion_tokens.*(extra|unsupported)`)},
	{noLogprobs, "logprobs", regexp.MustCompile(`logprobs|n_probs`)},
	{noTemperature, "temperature", regexp.MustCompile(`temperature`)},
	{noStore, "store", regexp.MustCompile(`\bstore\b`)},
	{noCacheControl, "cache_control", regexp.MustCompile(`cache_control`)},
	{noCacheControl, "cache_control_injection_points", regexp.MustCompile(`cache_control`)},
	{noCacheControl, "messages", regexp.MustCompile(`cachepoint|prompt caching`)},
	{noServiceTier, "service_tier", regexp.MustCompile(`service.?tier|\bflex\b`)},
	{noGatewayFields, "cache", regexp.MustCompile(`\bcache\b|disable_fallbacks`)},
}

var (
	namesChoices = regexp.MustCompile(`(^|[^\\\w])n\b|n_cmpl|candidate|\bchoices?\b`)
	choiceLimit  = regexp.MustCompile(`(?:<=|at most|less than or equal to|maximum of|between 1 and) (\d+)\b`)
)

// dropNamedField leaves out of later attempts the field that a refusal names, if it can be left out.
func (c *call) dropNamedField(sent body, complaint string) bool {
	if c.n > 1 && namesChoices.MatchString(complaint) {
		limit := c.provenChoices
		if m := choiceLimit.FindStringSubmatch(complaint); m != nil {
			limit, _ = strconv.Atoi(m[1])
		} else if strings.Contains(complaint, "number of slots") { // which llama.cpp does not give
			limit = max(limit, min(c.n-1, usualSlots))
		}
		if limit >= c.n {
			limit = 1
		}
		c.maxChoices = cmp.Or(limit, 1)
		return true
	}
	for _, o := range optionalFields {
		// Every model that takes a temperature takes those up to 1. The refusal of a higher
		// one may be about its value, and to leave it out would replay another request.
		if o.quirk == noTemperature && gjson.Parse(sent.get(o.field)).Num > 1 {
			continue
		}
		if !c.has(o.quirk) && sent.has(o.field) && o.named.MatchString(complaint) {
			c.quirks |= o.quirk
			return true
		}
	}
	return false
}

// dropUnproven does without log probabilities, or falls back on the n that has worked, for a refusal that names no field.
func (c *call) dropUnproven() bool {
	if c.logprobs && !c.has(noLogprobs) {
		c.quirks |= noLogprobs
		return true
	}
	proven := max(1, c.provenChoices)
	if c.n > proven {
		c.maxChoices = proven
	}
	return c.n > proven
}
