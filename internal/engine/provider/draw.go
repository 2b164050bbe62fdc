package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// sample is an answer with the cap under which it was drawn, and the output of its call.
type sample struct {
	genai.Answer
	outputCap int
	output    int64
	logprobs  gjson.Result
}

// Draw returns exactly k fresh samples, or an error.
func (r *Replay) Draw(ctx context.Context, payer Payer, k int) ([]genai.Answer, error) {
	samples := make([]sample, 0, k)
	for len(samples) < k {
		// The first call goes alone: it shows whether n works, and calls
		// that start before it has ended would miss the prompt cache.
		wanted := k - len(samples)
		if !r.warm.Load() {
			wanted = min(wanted, r.endpoint.choices(r.kind))
		}
		drawn, err := r.drawAtOnce(ctx, payer, wanted)
		if err != nil {
			return nil, err
		}
		r.warm.Store(true)
		// One sample that was asked for alone shows nothing of n.
		if perCall := r.endpoint.choices(r.kind); perCall == 1 || len(drawn) > 1 {
			r.endpoint.learned.learnPerCall(r.step, perCall)
		}
		for _, s := range drawn {
			if s.Truncated && !callsAnotherTool(s.Answer, r.reference) {
				r.cap.growPast(s.outputCap)
			}
		}
		samples = append(samples, drawn...)
	}
	// Cut samples are redrawn last, so that they cannot use up the budget that the others need.
	answers := make([]genai.Answer, len(samples))
	for i, s := range samples {
		var err error
		if answers[i], err = r.finish(ctx, payer, s); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// drawAtOnce asks for k samples in parallel calls, and returns at least one.
// A failure does not cancel the other calls, which would then be charged in full.
func (r *Replay) drawAtOnce(ctx context.Context, payer Payer, k int) ([]sample, error) {
	perCall := r.endpoint.choices(r.kind)
	if k <= perCall {
		return r.drawOnce(ctx, payer, order{n: k})
	}
	var (
		calls   sync.WaitGroup
		mu      sync.Mutex
		samples []sample
		failed  error
	)
	for ; k > 0; k -= perCall {
		n := min(k, perCall)
		calls.Go(func() {
			drawn, err := r.drawOnce(ctx, payer, order{n: n})
			mu.Lock()
			defer mu.Unlock()
			samples, failed = append(samples, drawn...), cmp.Or(failed, err)
		})
	}
	calls.Wait()
	return samples, failed
}

func unaffordable(err error) bool {
	return errors.Is(err, genai.CallTooCostly) || errors.Is(err, genai.OverBudget)
}

// drawOnce sets the order's cap itself.
func (r *Replay) drawOnce(ctx context.Context, payer Payer, o order) (samples []sample, err error) {
	defer func() {
		// The caller cannot recover a panic in our goroutines. Its value may quote the prompt.
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("%w: a call panicked with a %T\n%s", genai.InternalError, recovered, debug.Stack())
		}
	}()
	o.outputCap = r.cap.current()
	for {
		c, err := r.send(ctx, payer, o)
		tooCostly := unaffordable(err)
		switch {
		case err == nil:
			for _, answer := range c.Answers {
				samples = append(samples, sample{answer, o.outputCap, c.Usage.Output, c.logprobs})
			}
			return samples, checkInput(r.recordedInput, c.Usage.Input, int64(r.body.size())-r.media.bytes)
		case tooCostly && o.n > 1:
			// Each sample reserves the whole output cap, so fewer at a time may still fit a small budget.
			o.n /= 2
		case (tooCostly || errors.Is(err, genai.ProviderRefused)) && r.cap.shrinkBelow(o.outputCap):
			o.outputCap = r.cap.current()
		default:
			return nil, err
		}
	}
}

const (
	// A replay may fall short by a fifth, or by slackTokens: respelled JSON and
	// gateways that estimate their counts differ by less.
	slackShare  = 0.2
	slackTokens = 64
	// A small count at more than mostBytesPerToken is a placeholder, or leaves cached tokens out.
	mostBytesPerToken = 16
	smallCount        = 512
)

// checkInput is the last guard against content that the emitter lost without a trace.
// A replay that is longer than recorded proves nothing, since many emitters
// record Anthropic's and Bedrock's input count, which leaves cached tokens out.
func checkInput(recorded, replayed, textBytes int64) error {
	if replayed == 0 || replayed < min(textBytes/mostBytesPerToken, smallCount) {
		return nil
	}
	if float64(recorded-replayed) > max(slackShare*float64(recorded), slackTokens) {
		return fmt.Errorf("%w: %d input tokens against %d in production", genai.InputMismatch, replayed, recorded)
	}
	return nil
}
