package provider

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/flippoint/flippoint/internal/genai"
)

const (
	// After a pause one call probes the endpoint. Each failed probe doubles the pause.
	firstPause   = 30 * time.Second
	longestPause = 5 * time.Minute
	// longestWait is the longest Retry-After that calls sit out. A longer one pauses the endpoint.
	longestWait       = 2 * time.Minute
	longestRetryAfter = time.Hour
	// slotPatience is how long a call keeps its slot while it waits for the payer.
	slotPatience = time.Second
)

// gate decides when a call may go out to an endpoint.
type gate struct {
	window  *window
	limiter *rate.Limiter // nil without a rate limit
	report  func(pause error)

	mu       sync.Mutex
	heldTill time.Time // by a Retry-After
	pause    error
	pausedAt time.Time
	probeAt  time.Time
	length   time.Duration
}

func newGate(cfg EndpointConfig, report func(error)) *gate {
	g := &gate{window: newWindow(cfg), report: report}
	if cfg.RequestsPerMinute > 0 {
		g.limiter = rate.NewLimiter(rate.Limit(cfg.RequestsPerMinute/60), 1)
	}
	return g
}

// enter waits for a slot, for the rate limit and then for the payer, so that budget
// is seldom held during the other waits. The caller must call leave, once.
func (g *gate) enter(ctx context.Context, payer Payer, most genai.Usage) (leave func(spent genai.Usage), err error) {
	if err := g.closed(); err != nil {
		return nil, err
	}
	slotted := g.window.take(ctx)
	if !slotted {
		return nil, ctx.Err()
	}
	defer func() {
		if leave == nil && slotted {
			g.window.free()
		}
	}()
	for {
		if err := g.awaitTurn(ctx); err != nil {
			return nil, err
		}
		asked := time.Now()
		// A call that waits for its agent's share must not keep another agent's from going out.
		lend := time.AfterFunc(slotPatience, g.window.free)
		settle, err := payer.Reserve(ctx, most)
		if slotted = lend.Stop(); !slotted && err == nil {
			if slotted = g.window.take(ctx); !slotted {
				settle(genai.Usage{})
				err = ctx.Err()
			}
		}
		if err != nil {
			return nil, err
		}
		if g.pass(time.Since(asked)) {
			return func(spent genai.Usage) { settle(spent); g.window.free() }, nil
		}
		settle(genai.Usage{})
	}
}

func (g *gate) awaitTurn(ctx context.Context) error {
	for {
		if err := g.closed(); err != nil {
			return err
		}
		if err := sleep(ctx, g.held()); err != nil {
			return err
		}
		if g.limiter != nil {
			if err := sleep(ctx, g.limiter.Reserve().Delay()); err != nil {
				return err
			}
		}
		if g.held() <= 0 {
			return g.closed()
		}
	}
}

// pass looks again after the wait for the payer, during which the turn may have lapsed.
func (g *gate) pass(waited time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if now.Before(g.heldTill) || g.pause != nil && now.Before(g.probeAt) {
		return false
	}
	if g.limiter != nil && waited > time.Second && !g.limiter.Allow() {
		return false
	}
	if g.pause != nil {
		g.length = min(2*g.length, longestPause)
		g.probeAt = now.Add(g.length)
	}
	return true
}

func (g *gate) closed() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().Before(g.probeAt) {
		return g.pause
	}
	return nil
}

func (g *gate) held() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.heldTill)
}

// hold keeps every call back, since a Retry-After speaks for the whole key.
func (g *gate) hold(wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if till := time.Now().Add(wait); till.After(g.heldTill) {
		g.heldTill = till
	}
}

// shut pauses the endpoint for at least a while.
func (g *gate) shut(why error, atLeast time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pausedAt = time.Now()
	if g.pause == nil {
		g.pause, g.length = fmt.Errorf("%w; calls are paused", why), firstPause
		g.report(g.pause)
	}
	if at := g.pausedAt.Add(max(g.length, min(atLeast, longestRetryAfter))); at.After(g.probeAt) {
		g.probeAt = at
	}
}

// reopen ends a pause, unless the call that got through was sent before it.
func (g *gate) reopen(sent time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pause != nil && sent.After(g.pausedAt) {
		g.pause, g.probeAt = nil, time.Time{}
		g.report(nil)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
