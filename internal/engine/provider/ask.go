package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/genai"
)

// roomToReason is added to a question's cap where hidden reasoning counts against it.
const roomToReason = 4096

// Question is a request of our own, such as the judge's. It is asked at temperature 0.
type Question struct {
	Model, System, User string
	MaxTokens           int
}

func (q Question) messages() (messages []openai.ChatCompletionMessage) {
	if q.System != "" {
		messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: q.System})
	}
	return append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: q.User})
}

// question writes q, without its temperature and cap, with go-openai's types where it has them. Its client cannot
// send the call: it would leave out a temperature of 0 and "store": false, and has no field that turns off a gateway's cache.
func (f *wireFormat) question(q Question) body {
	if f.ask == nil {
		b := body{{"model", quote(q.Model)}, {f.history, "[]"}}
		f.note(&b, q.User, 0)
		if q.System != "" {
			f.instruct(&b, q.System)
		}
		return b
	}
	encoded, _ := json.Marshal(f.ask(q)) // plain texts
	text := jsontext.Value(encoded)
	_ = text.Format() // undoes the escapes for HTML, whose bytes would be reserved as tokens
	b := fieldsOf(gjson.ParseBytes(text))
	b.drop("stream")
	return b
}

// Ask returns the model's reply. One that is cut short or filtered is an error.
func (e *Endpoint) Ask(ctx context.Context, payer Payer, q Question) (string, error) {
	req, format := &genai.Request{Model: q.Model}, apis[e.cfg.API]
	b := format.question(q)
	reasons := fixedTemperature(req, b)
	if !reasons {
		b.set("temperature", "0")
	}
	p := e.newPrompt(req, e.cfg.API, b)
	p.kind.own = true
	outputCap := max(cmp.Or(q.MaxTokens, e.cfg.MinOutputCap), format.leastCap)
	if reasons = reasons || e.learned.supportOf(p.kind).has(reasonsFirst); reasons {
		outputCap += roomToReason
	}
	c, err := p.send(ctx, payer, order{n: 1, outputCap: outputCap})
	if err == nil && !reasons && spentOnReasoning(c.Answers[0]) {
		e.learned.learn(p.kind, support{quirks: reasonsFirst}, 1, 1)
		c, err = p.send(ctx, payer, order{n: 1, outputCap: outputCap + roomToReason})
	}
	if err != nil {
		return "", err
	}
	if reply := c.Answers[0]; reply.Truncated || reply.Filtered {
		return "", genai.ReplyCutShort
	}
	return c.Answers[0].Text, nil
}

func spentOnReasoning(answer genai.Answer) bool {
	return answer.Truncated && (answer.Text == "" || strings.HasPrefix(answer.Text, "<think>"))
}
