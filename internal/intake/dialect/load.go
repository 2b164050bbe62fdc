package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/spans"
)

// load takes the first view that is whole. If none is, the fullest one's fault is the reason.
func (c *Call) load() (*genai.Exchange, error) {
	defer c.peers.loaded(c)
	answer, noAnswer := answerOf(c.views, c.api, c.reader.markers)
	var (
		first  genai.Reason
		spoilt *Report
	)
	for _, v := range c.views {
		if v.Report == spoilt {
			continue
		}
		d := c.request(v, answer)
		switch d.fault {
		case "":
			if noAnswer != "" {
				return nil, noAnswer
			}
			// Production's cap shows in an answer that ran into it.
			if answer.Truncated && d.Params.MaxTokens == 0 {
				d.Params.MaxTokens = int(c.outputTokens)
			}
			fidelity := genai.Reconstructed
			if d.Body != "" {
				fidelity = genai.Exact
			}
			return &genai.Exchange{Request: d.Request, Answer: answer, Fidelity: fidelity}, nil
		case otherDialect:
			continue
		// These are true of the call. A view that does not show them has lost something.
		case genai.StoredState, genai.MediaOmitted, genai.UnknownPart, genai.ServerTools:
			return nil, d.fault
		case genai.Redacted:
			spoilt = v.Report
		}
		first = cmp.Or(first, d.fault)
	}
	return nil, cmp.Or(first, c.unread())
}

// otherDialect is the fault of a view in which its dialect found nothing.
const otherDialect genai.Reason = "other_dialect"

func (c *Call) request(v view, answer genai.Answer) *draft {
	d := &draft{Request: genai.Request{Model: c.model, API: c.api}, peers: c.peers, ignored: c.supplied.IgnoredSettings}
	v.request(d, v.Report)
	if len(d.Messages) == 0 && d.Body == "" {
		d.fail(cmp.Or(d.partial, otherDialect))
	}
	if d.fault != otherDialect && v.looped() {
		d.fail(genai.ToolLoop)
	}
	if d.Body == "" && d.fault != otherDialect {
		c.reconstruct(d, v.Report)
		if v.dialect == &messageEvents && v.Emitter == dropsTextBesideCalls && c.peers.lacksText(d.Messages) {
			d.fail(genai.TextOmitted)
		}
	}
	if d.fault == "" {
		d.checkText(c.reader.markers)
	}
	if d.fault == "" {
		d.pairTools(v.above.inAgent)
	}
	if d.Body == "" {
		d.fail(d.partial)
		if d.fault == "" {
			c.completeTools(d, v.Report, answer)
			d.closeSchemas(v.Report)
		}
	}
	d.addHints(c.supplied.Tools)
	d.checkNamespaces(answer)
	if isUnknown(d.Model) {
		d.fail(genai.NoModel)
	}
	d.blameRedaction(v.Report, c.reader.markers)
	d.BodyOnly = d.partial != ""
	return d
}

// reconstruct adds what sits apart from the messages, and checks that nothing is known to be lost.
func (c *Call) reconstruct(d *draft, r *Report) {
	if r.lost != "" {
		d.fault = r.lost
	}
	if r.has(keyInstructions+"_ref") && !r.has(keyInstructions) {
		d.fail(genai.ContentUploaded)
	}
	if r.stale {
		d.fail(genai.HistoryOmitted)
	}
	d.addInstructions(r)
	// This is asked only now, so that the runs of an export count whether they come before this one or after.
	if r.above.Cut && !d.hasInstructions() && c.reader.inheritors.Contains(c.service) {
		d.fail(genai.NoAgentSpan)
	}
	c.gatherSettings(d, r)
	if d.fault != "" {
		return
	}
	if r.Flags&spans.TextCompletion != 0 && len(d.Messages) == 1 {
		d.fail(genai.TextCompletion)
	}
	d.checkShape()
	c.settleReasoning(d)
}

// gatherSettings reads the settings of every report of the call, then those of its agent, then the user's.
func (c *Call) gatherSettings(d *draft, r *Report) {
	reports := append([]*Report{r}, c.besides(r)...)
	for _, r := range reports {
		d.recordedSettings(r.content)
	}
	for _, r := range reports {
		for _, dialect := range dialects {
			if dialect.settings != nil {
				dialect.settings(d, r)
			}
		}
	}
	// Agent Framework records an agent's own settings only on its span.
	if agent := r.above.agent; agent != nil && r.Emitter == agentFrameworkEmitter {
		d.recordedSettings(agent.Content)
	}
	d.Params.Temperature = cmp.Or(d.Params.Temperature, c.supplied.Temperature)
	if d.Params.Stop == nil {
		d.Params.Stop = c.supplied.Stop
	}
}

// readSettings reads an object of r's that has every setting of the request.
func (d *draft) readSettings(r *Report, all *node) {
	if all.isObject() {
		d.allSettings, d.settled = true, cmp.Or(d.settled, r)
		d.settings(all)
	}
}

// lead puts instructions first.
func (d *draft) lead(instructions *node) {
	if parts := d.parts(instructions); len(parts) > 0 {
		d.Messages = slices.Insert(d.Messages, 0, genai.Message{Role: genai.RoleSystem, Parts: parts})
	}
}

// addInstructions puts first the instructions that were recorded apart: the span's own,
// or else the agent's, if the messages have none.
func (d *draft) addInstructions(r *Report) {
	text := r.get(keyInstructions)
	if from := r.above.instructions; text == "" && from != nil && !d.hasInstructions() {
		d.fail(spans.PastLimit(from.Flags))
		text = from.Content.Get(keyInstructions, keySystemPrompt)
	}
	parts := d.instructions(text)
	if textOf(parts) == "" {
		return
	}
	// Some emitters write them in both places.
	var leading strings.Builder
	instructions, _ := genai.SplitInstructions(d.Messages)
	for _, m := range instructions {
		leading.WriteString(textOf(m.Parts))
		if leading.Len() >= len(textOf(parts))/2 && squeeze(leading.String()) == squeeze(textOf(parts)) {
			return
		}
		if leading.Len() > len(text) {
			break
		}
	}
	d.Messages = slices.Insert(d.Messages, 0, genai.Message{Role: genai.RoleSystem, Parts: parts})
}

func textOf(parts []genai.Part) string {
	if len(parts) == 1 && parts[0].Kind == genai.PartText {
		return parts[0].Text
	}
	var b strings.Builder
	for _, part := range parts {
		if part.Kind == genai.PartText {
			b.WriteString(part.Text)
		}
	}
	return b.String()
}
