package storetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
)

// Pages are query strings that reach every view of Traffic.
var Pages = []string{
	"", "service=shop&agent=support&window=4h", "window=7d", "window=all",
	"view=decisions", "view=decisions&service=shop&agent=support&action=issue_refund&window=4h",
	"view=runs", "view=runs&agent=triage&reason=truncated&window=all", "view=run&id=" + TraceID("0"),
	"view=conversation&id=chat-0", "view=guidelines&window=7d", "view=passk&window=7d", "view=skips&window=7d",
}

var (
	agents = [][2]string{{"shop", "support"}, {"shop", "support"}, {"shop", "triage"}, {"travel", "booking"}}
	tools  = []string{"", "", "", "find_customer", "get_order", "get_order", "search_policy", "issue_refund", "update_address", "send_voucher", "hand_over"}
)

// Traffic makes up runs of about ten steps, evenly over the span before end. For the last
// three hours, version 2.4 of the support agent is torn over the amount of a refund.
func Traffic(runs int, end time.Time, span time.Duration) record.Batch {
	random := rand.New(rand.NewPCG(1, 2))
	var batch record.Batch
	for n := range runs {
		start, who := end.Add(-span+span/time.Duration(runs)*time.Duration(n)).UTC(), agents[n/2%len(agents)]
		origin := store.Origin{Service: who[0], Agent: who[1], Version: "2.3", Model: "scripted"}
		if origin.Agent == "support" && end.Sub(start) < 3*time.Hour {
			origin.Version = "2.4"
		}
		steps := make([]record.Step, 2+random.IntN(17))
		for i := range steps {
			steps[i] = madeUpStep(random, origin)
			if origin.Agent == "booking" && n%3 == 0 {
				steps[i].GuidelineIDs = []string{record.ID("booking")}
			}
		}
		card := ScorecardOf(fmt.Sprint(n), start, steps...)
		card.ID, card.Tokens = record.ID(card.ID), int64(4900*len(steps))
		if origin.Agent == "support" {
			card.ConversationID = fmt.Sprint("chat-", n/4)
		}
		batch.Scorecards = append(batch.Scorecards, card)
		if task := n / 8 / 4; origin.Agent == "booking" && n%2 == 0 {
			batch.Trials = append(batch.Trials, record.Trial{
				ID: card.ID, TraceID: card.TraceID, Service: origin.Service, Agent: origin.Agent, Time: start, Tokens: card.Tokens,
				TaskID: fmt.Sprint("task-", task), TaskClass: []string{"cancel", "change", "book"}[task%3], Success: new(random.IntN(5) <= task%6),
			})
		}
	}
	for i, status := range []record.Status{0: record.Validated, 4: record.Rejected, 6: record.Validated} {
		if status != "" && i < runs {
			batch.Guidelines = append(batch.Guidelines, madeUpGuideline(&batch.Scorecards[i], status))
		}
	}
	return batch
}

func madeUpStep(random *rand.Rand, origin store.Origin) record.Step {
	if luck := random.IntN(100); luck < 3 {
		return SkippedStep(origin, []genai.Reason{genai.Truncated, genai.Truncated, genai.RateLimited}[luck])
	}
	tool, order := tools[random.IntN(len(tools))], random.IntN(90000)+10000
	taken := record.Group{Count: 5, Recorded: true, Action: fmt.Sprintf(`%s(order_id="A%d")`, tool, order), Tools: []string{tool}}
	rival, chance := record.Group{Action: `ask the user: "Which order do you mean?"`, Class: genai.ClassCallReply}, 0.01*float64(len(tool))
	switch tool {
	case "":
		taken.Action, taken.Tools, chance = `reply: "I can do that for you."`, nil, 0.08
		rival = record.Group{Action: `reply: "That is against our policy."`, Class: genai.ClassMeaning}
	case "issue_refund":
		if origin.Version == "2.4" {
			chance = 0.85
		}
		const call = `issue_refund(order_id="A%d", amount=%s, method="card")`
		if taken.Action = fmt.Sprintf(call, order, "84.5"); random.IntN(4) > 0 {
			rival = record.Group{Action: fmt.Sprintf(call, order, "79.5"), Tools: taken.Tools, Class: genai.ClassArgument, Paths: []string{"issue_refund.amount"}}
		}
	}
	if random.Float64() >= chance {
		step := ScoredStep(origin, tool, "")
		step.Groups = []record.Group{taken}
		return step
	}
	step := ScoredStep(origin, tool, rival.Class)
	rival.Count = 1 + random.IntN(3)
	taken.Count -= rival.Count
	scores := stats.OfGroups([]int{taken.Count + 1, rival.Count})
	step.FlipProbability, step.Instability, step.Groups = &scores.FlipProbability, &scores.Instability, []record.Group{taken, rival}
	slices.SortStableFunc(step.Groups, func(a, b record.Group) int { return b.Count - a.Count })
	return step
}

func madeUpGuideline(card *record.Scorecard, status record.Status) record.Guideline {
	evidence := record.Validation{
		Target: "get_order(order_id)", Rival: "ask the user", TargetRecorded: true,
		With: record.Arm{Samples: 20}, Without: record.Arm{Samples: 8, Misses: 4}, StableSteps: 3,
	}
	if status == record.Rejected {
		evidence.With, evidence.Without, evidence.StableSteps = record.Arm{Samples: 5, Misses: 2}, record.Arm{}, 0
		evidence.Note = "The model still missed the target action with the guideline."
	}
	return record.Guideline{
		ID: record.ID(card.Agent), Type: "guideline", Content: "When the user has named an order, look it up before you ask which one they mean.",
		Metadata: record.Metadata{
			Support: 1, TraceID: card.TraceID, SpanID: card.Steps[0].SpanID, Status: status,
			Service: card.Service, Agent: card.Agent, SeenAt: card.Start, Validation: evidence,
		},
	}
}

func sourceOf(o store.Origin) genai.Source {
	return genai.Source{Service: o.Service, ServiceVersion: o.Version, Agent: o.Agent, Model: o.Model}
}

// ScoredStep is a stable step, or a flip point when it has a class.
func ScoredStep(o store.Origin, tool, class string) record.Step {
	step := record.Step{Source: sourceOf(o), Kind: genai.KindTool, Tool: tool, Fidelity: genai.Reconstructed, Class: class, FlipPoint: class != ""}
	step.FlipProbability, step.Instability = new(0.0), new(0.0)
	if tool == "" {
		step.Kind = genai.KindReply
	}
	if step.FlipPoint {
		step.FlipProbability, step.Instability = new(0.4), new(8.0/15)
	}
	return step
}

// SkippedStep is a step with no score.
func SkippedStep(o store.Origin, why genai.Reason) record.Step {
	return record.Step{Source: sourceOf(o), Fidelity: genai.Skipped, SkipReason: why}
}

// ScorecardOf is the run of that name, with these steps.
func ScorecardOf(id string, start time.Time, steps ...record.Step) record.Scorecard {
	card := record.Scorecard{ID: id, TraceID: TraceID(id), Source: steps[0].Source, Start: start, K: 5, Steps: steps}
	for i := range steps {
		steps[i].SpanID, steps[i].Start = record.ID(id, string(rune(i)))[:16], start.Add(time.Duration(i)*1700*time.Millisecond)
	}
	card.Summarize()
	return card
}
