package provider

import (
	"context"
	"sync"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
)

// quickAnswer is the slowest answer that lets a window grow past max_in_flight. A server that
// queues its calls gets slower as they multiply, so the growth ends long before any times out.
const quickAnswer = 10 * time.Second

// window is the number of calls that may be in flight. As in TCP, it doubles with each round of
// answers until the first failure, halves when one comes, and then grows by one a round.
type window struct {
	// slots has a token for each call in flight, and one for each slot that is withheld.
	slots chan struct{}
	usual float64

	mu       sync.Mutex
	size     float64
	withheld int
	cutAt    time.Time
}

func newWindow(cfg EndpointConfig) *window {
	w := &window{slots: make(chan struct{}, cfg.mostInFlight()), usual: float64(cfg.MaxInFlight), size: float64(cfg.MaxInFlight)}
	for ; w.surplus() > 0; w.withheld++ {
		w.slots <- struct{}{}
	}
	return w
}

// surplus is the number of slots that are still to be withheld.
func (w *window) surplus() int { return cap(w.slots) - int(w.size) - w.withheld }

func (w *window) take(ctx context.Context) bool {
	select {
	case w.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *window) free() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.surplus() > 0 {
		w.withheld++
	} else {
		<-w.slots
	}
}

// resize learns from a call that has just ended.
func (w *window) resize(sent time.Time, f *failure) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case f == nil:
		w.grow(time.Since(sent))
	case f.remedy != retry || sent.Before(w.cutAt): // the calls of one round fail together, and count once
	case f.reason == genai.RateLimited:
		w.size, w.cutAt = max(w.size/2, 1), time.Now()
	case w.size > w.usual:
		w.size, w.cutAt = max(w.size/2, w.usual), time.Now()
	}
	for ; w.surplus() < 0; w.withheld-- {
		<-w.slots
	}
	for w.surplus() > 0 {
		select {
		case w.slots <- struct{}{}:
			w.withheld++
		default:
			return // the rest are withheld as their calls end
		}
	}
}

func (w *window) grow(took time.Duration) {
	step, most := 1.0, float64(cap(w.slots))
	if !w.cutAt.IsZero() {
		step /= w.size
	}
	if took > quickAnswer {
		most = max(w.size, w.usual)
	}
	w.size = min(w.size+step, most)
}
