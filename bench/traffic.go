package main

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

// traffic is OTLP requests in protobuf, encoded ahead so that sending costs little.
type traffic [][]byte

func (t *traffic) add(td ptrace.Traces) {
	*t = append(*t, must(new(ptrace.ProtoMarshaler).MarshalTraces(td)))
}

func (t traffic) megabytes() (total float64) {
	for _, body := range t {
		total += float64(len(body)) / 1e6
	}
	return total
}

// agentTraffic is a request a run. Without their root spans, runs stay open.
func (b *bench) agentTraffic(runs int, roots bool) (t traffic) {
	for number := range runs {
		td := b.agentRun(number)
		if !roots {
			removeRoots(td)
		}
		t.add(td)
	}
	return t
}

func removeRoots(td ptrace.Traces) {
	for _, rs := range td.ResourceSpans().All() {
		for _, ss := range rs.ScopeSpans().All() {
			ss.Spans().RemoveIf(func(span ptrace.Span) bool { return span.ParentSpanID().IsEmpty() })
		}
	}
}

// webShape is how a web service's spans look.
type webShape struct {
	perTrace int
	// sessions adds session.id, which a model call below the span would inherit.
	sessions bool
}

// httpBatch is 512 spans of a web service.
func httpBatch(random *rand.Rand, shape webShape) ptrace.Traces {
	td := ptrace.NewTraces()
	rs := td.ResourceSpans().AppendEmpty()
	rs.Resource().Attributes().PutStr("service.name", "storefront")
	spans := rs.ScopeSpans().AppendEmpty().Spans()
	var trace pcommon.TraceID
	perTrace := shape.perTrace
	for i := range 512 {
		if i%perTrace == 0 {
			for j := range trace {
				trace[j] = byte(random.Uint32())
			}
		}
		span := spans.AppendEmpty()
		span.SetTraceID(trace)
		span.SetSpanID(pcommon.SpanID{byte(i%perTrace + 1)})
		if i%perTrace < perTrace-1 {
			span.SetParentSpanID(pcommon.SpanID{byte(perTrace)})
		}
		span.SetName("GET /products/{id}")
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		span.SetEndTimestamp(span.StartTimestamp() + 1e6)
		attrs := span.Attributes()
		attrs.PutStr("http.request.method", "GET")
		attrs.PutStr("http.route", "/products/{id}")
		attrs.PutStr("url.path", "/products/"+strconv.Itoa(random.IntN(1e6)))
		attrs.PutStr("url.scheme", "https")
		attrs.PutStr("server.address", "shop.example")
		attrs.PutInt("server.port", 443)
		attrs.PutInt("http.response.status_code", 200)
		attrs.PutStr("network.protocol.version", "1.1")
		attrs.PutStr("client.address", "192.0.2."+strconv.Itoa(random.IntN(256)))
		attrs.PutStr("user_agent.original", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
		if shape.sessions {
			attrs.PutStr("session.id", trace.String())
		}
	}
	return td
}

func httpTraffic(batches int, shape webShape) (t traffic) {
	random := rand.New(rand.NewPCG(1, 2))
	for range batches {
		t.add(httpBatch(random, shape))
	}
	return t
}

// serveModel answers each replay on loopback as production did.
func (b *bench) serveModel() *httptest.Server {
	return httptest.NewServer(&scripted.Model{Answer: b.asRecorded})
}

// recentAnswers spares the model from reading a request again for each of its samples.
var recentAnswers, _ = lru.New[*http.Request, genai.Answer](256) // fails only on size 0

func (b *bench) asRecorded(r scripted.Request) genai.Answer {
	answer, known := recentAnswers.Get(r.HTTP)
	if !known {
		step, _ := b.airline.Replayed([]byte(r.Body))
		answer = step.Answer.Answer()
		recentAnswers.Add(r.HTTP, answer)
	}
	return answer
}
