package guideline

import (
	"context"
	"strings"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// A flip point often looks better on fresh samples by chance alone, so the last check compares
// two fresh arms by Fisher's test. Each arm stops as soon as it has decided the matter. With all
// that stopping, a placebo passes at most 3.3% of the time, whatever the step's own miss rate.
// The arms can grow long, since one miss in ten already lowers a task's Pass^5 to 59%.
const (
	round = 4
	// The arm without the guideline ends at enoughMisses, or at hopelessAfter samples with none.
	enoughMisses, hopelessAfter, mostWithout = 4, 24, 40
	// The arm with it may miss once in every leastWith samples.
	leastWith, mostWith = 8, 80
	byChance            = 0.02
)

// A stable step still misses now and then, so a miss only earns it more samples.
const harmMisses, mostHarmSamples = 3, 12

// trial draws n fresh answers to one step and counts those that are off its target.
type trial func(ctx context.Context, n int) (misses int, err error)

// until adds rounds to an arm for as long as it is not done.
func (draw trial) until(ctx context.Context, done func(record.Arm) bool) (arm record.Arm, err error) {
	for !done(arm) {
		misses, err := draw(ctx, round)
		if err != nil {
			return arm, err
		}
		arm.Samples, arm.Misses = arm.Samples+round, arm.Misses+misses
	}
	return arm, nil
}

func baseline(ctx context.Context, without trial) (record.Arm, error) {
	return without.until(ctx, func(a record.Arm) bool {
		return a.Misses >= enoughMisses || a.Samples >= mostWithout || (a.Misses == 0 && a.Samples >= hopelessAfter)
	})
}

func improves(with, without record.Arm) bool {
	return with.Samples >= leastWith && with.Misses*leastWith <= with.Samples &&
		stats.LeadByChance(without.Misses, without.Samples, with.Misses, with.Samples) <= byChance
}

// mayImprove reports whether a guideline that never missed again would pass.
func mayImprove(with, without record.Arm) bool {
	return improves(record.Arm{Samples: mostWith, Misses: with.Misses}, without)
}

func lastCheck(ctx context.Context, with trial, without record.Arm) (record.Arm, error) {
	return with.until(ctx, func(a record.Arm) bool { return improves(a, without) || !mayImprove(a, without) })
}

// harms reports whether a text changes a step's decision. A step that turns out to miss without it too was never stable.
func harms(ctx context.Context, with, without trial) (bool, error) {
	arm, err := with.until(ctx, func(a record.Arm) bool {
		return (a.Samples > 0 && a.Misses == 0) || a.Misses >= harmMisses || a.Samples >= mostHarmSamples
	})
	if err != nil || arm.Misses < harmMisses {
		return false, err
	}
	misses, err := without(ctx, round)
	return misses*arm.Samples*2 < arm.Misses*round, err
}

// sampler draws fresh answers to one step.
type sampler func(ctx context.Context, n int) ([]genai.Answer, error)

// samples draws answers to a step, with a change on top of the Writer's own.
func (w *Writer) samples(step provider.LoadedStep, change provider.ReplayOptions, payer provider.Payer) sampler {
	options := w.options.Replay
	options.Note, options.NoteTurnsBack, options.Reference = change.Note, change.NoteTurnsBack, change.Reference
	if change.SystemAppend != "" {
		options.SystemAppend = strings.TrimSpace(options.SystemAppend + "\n\n" + change.SystemAppend)
	}
	var replay *provider.Replay
	return func(ctx context.Context, n int) (_ []genai.Answer, err error) {
		if replay == nil {
			if replay, err = step.Replay(options); err != nil {
				return nil, err
			}
		}
		return replay.Draw(ctx, payer, n)
	}
}

// counter says how many of some samples are off a target.
type counter func(context.Context, []genai.Answer) (misses int, err error)

func trialOf(draw sampler, count counter) trial {
	return func(ctx context.Context, n int) (int, error) {
		samples, err := draw(ctx, n)
		if err != nil {
			return 0, err
		}
		return count(ctx, samples)
	}
}

// against counts the samples that do something other than target. A guideline targets an
// action, so prose is not judged; but a question and a statement are not the same action.
func (w *Writer) against(req *genai.Request, target genai.Answer) counter {
	return func(ctx context.Context, samples []genai.Answer) (int, error) {
		groups, err := w.rules.Compare(ctx, req, append([]genai.Answer{target}, samples...), nil)
		if err != nil {
			return 0, err
		}
		misses := len(samples)
		for _, member := range groups[0].Members[1:] {
			alone, err := w.rules.Alone(ctx, req, samples[member-1])
			if err != nil {
				return 0, err
			}
			if alone.Outline() == groups[0].Outline() {
				misses--
			}
		}
		return misses, nil
	}
}

// pool lets both sides of a flip count the same samples without a guideline.
type pool struct {
	draw  sampler
	drawn []genai.Answer
}

// reader gives the pool's samples from the first.
func (p *pool) reader() sampler {
	read := 0
	return func(ctx context.Context, n int) ([]genai.Answer, error) {
		if lacking := read + n - len(p.drawn); lacking > 0 {
			more, err := p.draw(ctx, lacking)
			if err != nil {
				return nil, err
			}
			p.drawn = append(p.drawn, more...)
		}
		read += n
		return p.drawn[read-n : read], nil
	}
}

// harms reports whether a change to its prompt moves a stable step's decision.
func (w *Writer) harms(ctx context.Context, step provider.LoadedStep, change provider.ReplayOptions, payer provider.Payer) (bool, error) {
	count := w.against(&step.Exchange.Request, step.Exchange.Answer)
	return harms(ctx, trialOf(w.samples(step, change, payer), count), trialOf(w.samples(step, provider.ReplayOptions{}, payer), count))
}
