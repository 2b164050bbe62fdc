package provider

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"
)

const (
	// A response may hold responseBytesPerToken for each token of its cap, beside an echo of the request.
	responseBytesPerToken = 64
	responseOverhead      = 1 << 20
	largestResponse       = 32 << 20
	largestError          = 64 << 10
	mostRedirects         = 3
	// writeBuffer lets most requests leave in one write. Go's default is 4 KiB.
	writeBuffer = 32 << 10
)

// commonHeaders ask every gateway that reads headers to leave its response cache out.
var commonHeaders = http.Header{
	"Accept":             {"application/json"},
	"Content-Type":       {"application/json"},
	"User-Agent":         {"flippoint"},
	"Cache-Control":      {"no-cache, no-store"},
	"X-Openrouter-Cache": {"false"},
	"Cf-Aig-Skip-Cache":  {"true"},
}

func newClient(ctx context.Context, cfg EndpointConfig, options Options) (*http.Client, error) {
	if options.Transport != nil {
		return &http.Client{Transport: options.Transport, CheckRedirect: sameOrigin}, nil
	}
	if keepalive := cfg.Keepalive.Get(); keepalive != nil {
		// Go's default of two would have most calls open a new connection.
		keepalive.MaxIdleConnsPerHost = cmp.Or(keepalive.MaxIdleConnsPerHost, cfg.mostInFlight())
	}
	cfg.WriteBufferSize = cmp.Or(cfg.WriteBufferSize, writeBuffer)
	// With no tracer the client leaves our traceparent alone, and puts no URL, with its query, in a span.
	telemetry := component.TelemetrySettings{Logger: cmp.Or(options.Telemetry.Logger, zap.NewNop())}
	client, err := cfg.ToClient(ctx, options.Extensions, telemetry)
	if err != nil {
		return nil, err
	}
	client.Timeout, client.CheckRedirect = 0, sameOrigin // each attempt has its own deadline
	return client, nil
}

// sameOrigin follows a redirect only to the configured scheme, host and port.
func sameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || next.Method != http.MethodPost || len(via) > mostRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// post sends a request, and reads a response that mostOutput tokens could fill. The header is nil if none came.
func (c call) post(ctx context.Context, request []byte, mostOutput int64) (header http.Header, content []byte, f *failure) {
	e := c.endpoint
	ctx, cancel := context.WithTimeout(ctx, e.cfg.timeout(c.outputCap))
	defer cancel()
	// A request that found no connection cannot be billed. A transport that does not say is assumed to have sent it.
	var sought, found atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { found.Store(true) },
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url(), bytes.NewReader(request))
	if err != nil {
		return nil, nil, transportFailure(err, false)
	}
	req.Header = commonHeaders.Clone()
	req.Header.Set("Traceparent", traceparent())
	c.format.headers(req.Header, e.cfg.key(), c)

	resp, err := e.client.Do(req)
	if err != nil {
		return nil, nil, transportFailure(err, found.Load() || !sought.Load())
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		content, _ = io.ReadAll(io.LimitReader(resp.Body, largestError)) // the status says enough
		e.learned.recognise(flavorOfResponse(resp.Header, ""))
		return resp.Header, nil, statusFailure(resp.StatusCode, resp.Header, content)
	}
	perToken := int64(responseBytesPerToken)
	if c.logprobs {
		perToken += logprobBytes
	}
	limit := min(responseOverhead+mostOutput*perToken, largestResponse) + int64(len(request))
	if content, err = io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit)); err != nil {
		return resp.Header, nil, transportFailure(err, true)
	}
	return resp.Header, content, nil
}
