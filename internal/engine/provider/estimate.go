package provider

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	bytesPerToken = 4
	// These stand in for what was not recorded: an answer, a photo, and a document of about ten pages.
	usualOutput      = 100
	usualImageTokens = 1200
	usualFileTokens  = 8000
	// smallestMedia is the least size at which a step is parsed to look for media.
	smallestMedia = 32 << 10
)

// countIsShort reports a count that is missing, or so far below the request's length that it has left cached tokens out.
func countIsShort(s *genai.Step) bool { return s.Usage.Input <= int64(s.Size/mostBytesPerToken) }

// MayBeMostlyMedia reports whether a step must be loaded and Priced for Estimate to be right.
func MayBeMostlyMedia(s *genai.Step) bool { return s.Size >= smallestMedia && countIsShort(s) }

// Priced is the step as Estimate wants it: its size has each image and file at its usual tokens, and not its bytes.
func (s *LoadedStep) Priced() *genai.Step {
	req, priced := &s.Exchange.Request, s.Step
	var found media
	if format := apis[cmp.Or(req.API, s.API)]; format != nil && req.Body != "" {
		found = mediaIn(req, gjson.Get(req.Body, format.history).Raw)
	} else {
		found = mediaOfParts(req)
	}
	priced.API = cmp.Or(req.API, s.API)
	priced.Size = max(0, s.Size-int(found.bytes))
	if !believable(s.Usage.Input, int64(priced.Size), found) {
		priced.Size += bytesPerToken * int(found.images*usualImageTokens+found.files*usualFileTokens)
	}
	return &priced
}

// Estimate is the expected cost of k samples of a step. Where the API has n, it is taken
// to work until the endpoint, which may be nil, has shown otherwise.
func Estimate(e *Endpoint, s *genai.Step, k int) genai.Usage {
	perCall := k
	if e != nil {
		perCall = cmp.Or(e.shownPerCall(s), e.choices(requestKind{model: s.Model, api: e.APIFor(s.API)}))
	} else if format := apis[s.API]; format != nil && !format.takesN {
		perCall = 1
	}
	return estimate(e, s, k, (k+perCall-1)/perCall)
}

// EstimateAtWorst takes n to work only once the endpoint has shown that it does.
func EstimateAtWorst(e *Endpoint, s *genai.Step, k int) genai.Usage {
	if e != nil && e.shownPerCall(s) > 0 {
		return Estimate(e, s, k)
	}
	return EstimateWithoutN(e, s, k)
}

func (e *Endpoint) shownPerCall(s *genai.Step) int {
	return e.learned.perCall.get(stepKind{s.Model, s.API}).value
}

// EstimateWithoutN is the expected cost of k samples that take a call each, as on most current APIs.
func EstimateWithoutN(e *Endpoint, s *genai.Step, k int) genai.Usage { return estimate(e, s, k, k) }

func estimate(e *Endpoint, s *genai.Step, k, calls int) genai.Usage {
	// A wrong count in one span must not pass for what its agent usually costs.
	input := min(s.Usage.Input, int64(s.Size)+fileTokens)
	if countIsShort(s) {
		input = int64(s.Size / bytesPerToken)
	}
	u := genai.Usage{Input: input * int64(calls), Output: int64(k) * cmp.Or(min(max(s.Usage.Output, 0), largestCap), usualOutput)}
	if e == nil {
		return u
	}
	u.CacheRead = u.Input - input
	return e.onTier(e.cfg.Prices.Of(u), e.cfg.ServiceTier)
}
