package guideline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
)

const (
	// mostTries is the first text, and three more.
	mostTries = 4
	// A text's screening ends at screenSamples, or at screenMisses.
	screenSamples, screenMisses = 16, 2
	nothingFit                  = "(nothing fit was written)"

	noteMissed = "The model still missed the target action with the guideline."
	noteHarmed = "The guideline changed the decision at a stable step."
)

// attempt is the work on one side of a flip. Texts are screened and rewritten,
// but only one gets the last check, so rewriting gives a placebo no more chances.
type attempt struct {
	*Writer
	flip  Flip
	side  side
	pay   Payers
	words *vocabulary
	count counter
	// recorded says that production took the target.
	recorded bool
	// own is a person's text, which is tested as it is.
	own      string
	setbacks []setback
}

// candidate is a text with what its screening showed.
type candidate struct {
	text string
	record.Validation
}

// missesLess orders texts by the share of their screening that missed.
func missesLess(a, b candidate) int {
	return cmp.Compare(a.With.Misses*b.With.Samples, b.With.Misses*a.With.Samples)
}

func (w *Writer) newAttempt(flip Flip, s side, pay Payers) *attempt {
	request := &flip.Exchange.Request
	return &attempt{
		Writer: w, flip: flip, side: s, pay: pay,
		words: vocabularyOf(request.Tools), count: w.against(request, s.target.answer), recorded: s.target.Members[0] == 0,
	}
}

// run returns a guideline whose test was cut short as inconclusive, with the error.
func (a *attempt) run(ctx context.Context, without *pool) (*record.Guideline, error) {
	c, status, err := a.test(ctx, trialOf(without.reader(), a.count))
	if err != nil {
		status, c.Note = record.Inconclusive, "The test was cut short. "+genai.ReasonOf(err).Fix()
	}
	c.Target, c.Rival = a.side.target.Describe(a.options.WithValues), a.side.rival.Describe(a.options.WithValues)
	c.TargetKey, c.RivalKey = a.side.keys()
	c.TargetRecorded = a.recorded
	category := "recovery"
	if c.TargetRecorded {
		category = "strategy"
	}
	text := cmp.Or(c.text, a.own, a.plainText(), nothingFit)
	id := record.ID("guideline", a.flip.Service, a.flip.Agent, a.flip.Visit.Key(), string(c.TargetKey))
	return &record.Guideline{ID: id, Type: "guideline", Content: text, Metadata: record.Metadata{
		GenerationMethod: "consistency", Category: category, Rationale: rationale(a.side), Trigger: trigger(text), Support: 1,
		Status: status, Service: a.flip.Service, Agent: a.flip.Agent, Model: a.flip.Model, Validation: c.Validation,
	}}, err
}

func (a *attempt) test(ctx context.Context, unguided trial) (c candidate, _ record.Status, err error) {
	// First, since a step that seldom misses needs no text.
	without, err := baseline(ctx, unguided)
	if err != nil || !mayImprove(record.Arm{}, without) {
		c.Without, c.Note = without, "The model seldom missed the target action without the guideline."
		return c, record.Inconclusive, err
	}
	c, err = a.search(ctx)
	if c.Without = without; err != nil || c.Note != "" {
		return c, record.Rejected, err
	}
	if c.With, err = lastCheck(ctx, a.guided(c.text), without); err != nil || !improves(c.With, without) {
		c.Note = noteMissed
		return c, record.Rejected, err
	}
	// An agent that does not say where it is gets the text at the start of its run.
	for _, step := range a.flip.Earlier() {
		if step.Endpoint == a.flip.Endpoint && !c.NotAhead {
			if c.NotAhead, err = a.harms(ctx, step.LoadedStep, provider.ReplayOptions{SystemAppend: record.PromptBlock(c.text)}, a.pay.Validation); err != nil {
				return c, "", err
			}
		}
	}
	c.Passed = true
	return c, record.Undecided, nil
}

func (a *attempt) guided(text string) trial {
	change := provider.ReplayOptions{Note: record.PromptBlock(text), Reference: &a.side.target.answer}
	return trialOf(a.samples(a.flip.LoadedStep, change, a.pay.Validation), a.count)
}

// search takes the first text that never misses and does no harm, or else the harmless one
// that missed least, or else a narrow one. If there is none, the result has a Note.
func (a *attempt) search(ctx context.Context) (last candidate, err error) {
	var runnersUp, narrow []candidate
	for try := range mostTries {
		text, err := a.nextText(ctx, try == mostTries-1)
		if err != nil {
			return last, err
		}
		if text == "" {
			continue
		}
		if a.tried(text) {
			break
		}
		last = candidate{text: text}
		if last.With, err = screen(ctx, a.guided(text)); err != nil {
			return last, err
		}
		if last.With.Misses > 0 {
			if last.With.Misses*round <= last.With.Samples {
				runnersUp = append(runnersUp, last)
			}
			last.Note = noteMissed
			a.setbacks = append(a.setbacks, setback{text: text, why: "The agent did not always follow it. Be more direct."})
			continue
		}
		if err = a.tryForHarm(ctx, &last); err != nil || last.Note == "" {
			return last, err
		}
		narrow = append(narrow, last)
	}
	if len(runnersUp) > 0 {
		last = slices.MinFunc(runnersUp, missesLess)
		if err = a.tryForHarm(ctx, &last); err != nil || last.Note == "" {
			return last, err
		}
		narrow = append(narrow, last)
	}
	if i := slices.IndexFunc(narrow, func(c candidate) bool { return c.Narrow }); i >= 0 {
		last = narrow[i]
		last.Note, last.Harmed = "", 0
	}
	if last.text == "" {
		last.Note = "No text was fit. " + a.setbacks[len(a.setbacks)-1].kind()
	}
	return last, nil
}

func screen(ctx context.Context, with trial) (record.Arm, error) {
	return with.until(ctx, func(a record.Arm) bool { return a.Samples >= screenSamples || a.Misses >= screenMisses })
}

func (a *attempt) tried(text string) bool {
	return slices.ContainsFunc(a.setbacks, func(b setback) bool { return b.text == text })
}

// kind is the reason without the words that it quotes.
func (b setback) kind() string {
	kind, _, _ := strings.Cut(b.why, ".")
	return kind + "."
}

// nextText gives "" for a text that is unfit. Once the writer repeats itself, or at
// its last try, the plain text takes the place of one that is of no use.
func (a *attempt) nextText(ctx context.Context, lastTry bool) (string, error) {
	if a.own != "" {
		return a.own, nil
	}
	if n := len(a.setbacks); n > 0 && a.setbacks[n-1].harmed == nil {
		if text := a.direct(trigger(a.setbacks[n-1].text)); text != "" && !a.tried(text) {
			return text, nil
		}
	}
	question := writerPrompt(a.flip, a.side, a.setbacks)
	// Without the writer's own earlier words, which would then count as the user's.
	shown := slices.Clone(a.setbacks)
	for i := range shown {
		shown[i].text, shown[i].why = "", ""
	}
	a.words.show(writerPrompt(a.flip, a.side, shown))
	reply, err := a.ask(ctx, a.flip, writerInstructions, question, a.pay.Writing)
	cutShort := errors.Is(err, genai.ReplyCutShort)
	if err != nil && !cutShort {
		return "", err
	}
	text := sentence(reply)
	fault, repeated := faultOf(text, a.words), a.tried(text)
	if cutShort {
		fault = "The reply was cut short or filtered. Write one short sentence."
	}
	if fault == "" && !repeated {
		return text, nil
	}
	if !repeated {
		a.setbacks = append(a.setbacks, setback{text: text, why: fault})
	}
	if plain := a.plainText(); plain != "" && (repeated || lastTry) {
		return plain, nil
	}
	if repeated {
		return text, nil
	}
	return "", nil
}

// direct names the target after a trigger, which small models follow best. It is empty
// where the tool does not tell the sides apart, and for a text that is unfit.
func (a *attempt) direct(when string) string {
	tools := a.side.target.Tools
	if when == "" || len(tools) != 1 || slices.Equal(tools, a.side.rival.Tools) {
		return ""
	}
	text := fmt.Sprintf("%s, call %s.", when, tools[0])
	if faultOf(text, a.words) != "" || !startsUpper(text) {
		return ""
	}
	return text
}

// plainText is made of a tool's own definition.
func (a *attempt) plainText() string {
	if purpose := purposeOf(a.side.target, &a.flip.Exchange.Request, ""); purpose != "" {
		return a.direct(fmt.Sprintf("When the need is %q", purpose))
	}
	return ""
}

func rationale(s side) string {
	target, rival := s.target.Describe(false), s.rival.Describe(false)
	if target == rival {
		return "Asked the same thing again, the model was torn between two forms of " + target + "."
	}
	return "Asked the same thing again, the model was torn between " + target + " and " + rival + "."
}
