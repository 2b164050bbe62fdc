package provider_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/testkit/scripted"
)

func TestCallsInFlightFollowWhatTheServerBears(t *testing.T) {
	const calls = 2000
	quick := func(int) time.Duration { return 500 * time.Millisecond }
	for name, c := range map[string]struct {
		growTo int
		// latency is that of a call which makes so many in flight.
		latency func(inFlight int) time.Duration
		// Calls beyond capacity get status at once.
		capacity, status         int
		leastPeak, mostPeak      int
		mostRefused, mostSeconds int
	}{
		"a limit that was set":  {latency: quick, capacity: calls, leastPeak: 32, mostPeak: 32, mostSeconds: 32},
		"a server with room":    {growTo: 128, latency: quick, capacity: calls, leastPeak: 128, mostPeak: 128, mostSeconds: 9},
		"a rate limit":          {growTo: 128, latency: quick, capacity: 8, status: 429, leastPeak: 8, mostPeak: 8, mostRefused: calls / 10, mostSeconds: 200},
		"a server that is full": {growTo: 128, latency: quick, capacity: 40, status: 503, leastPeak: 40, mostPeak: 40, mostRefused: calls / 20, mostSeconds: 35},
		"a server that queues": {
			growTo: 128, latency: func(n int) time.Duration { return time.Duration(n) * time.Second },
			capacity: calls, leastPeak: 32, mostPeak: 42, mostSeconds: calls + 42,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, func(cfg *provider.EndpointConfig) { cfg.GrowInFlightTo = c.growTo })
				var mu sync.Mutex
				var inFlight, peak, refused int
				r.server = func(w http.ResponseWriter, _ scripted.Request) bool {
					mu.Lock()
					defer mu.Unlock()
					if inFlight == c.capacity {
						refused++
						return respond(w, c.status, "")
					}
					inFlight++
					peak = max(peak, inFlight)
					latency := c.latency(inFlight)
					mu.Unlock()
					time.Sleep(latency)
					mu.Lock()
					inFlight--
					return false
				}
				start := time.Now()
				var all sync.WaitGroup
				for range calls {
					all.Go(func() {
						_, err := r.draw(hello("m", genai.APIChat), 1)
						assert.NoError(t, err)
					})
				}
				all.Wait()
				t.Logf("peak %d, %d refused, %v", peak, refused, time.Since(start))
				assert.GreaterOrEqual(t, peak, c.leastPeak)
				assert.LessOrEqual(t, peak, c.mostPeak)
				assert.LessOrEqual(t, refused, c.mostRefused)
				assert.LessOrEqual(t, time.Since(start), time.Duration(c.mostSeconds)*time.Second)
				assert.Zero(t, r.payer.held())
			})
		})
	}
}
