package check

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/flippoint/flippoint/internal/offline/console"
)

const unnamed = "(no name)"

// Print writes the totals, a row for each agent, and what to mend.
func (r *Report) Print(w io.Writer) {
	if r.Steps == 0 {
		fmt.Fprintln(w, console.NoSteps)
		return
	}
	console.English.Fprintf(w, "%d of %s in %s can be replayed", r.Replayable, console.Count(r.Steps, "step"), console.Count(r.Runs, "run"))
	if r.Replayable > 0 {
		console.English.Fprintf(w, " (%d exact, %d reconstructed).\n", r.Exact, r.Replayable-r.Exact)
		console.English.Fprintf(w, "%s of each would cost about %s", console.Count(r.plan.Engine.Samples, "sample"), price(r.EstimatedTokensWithoutN, r.moneyWithoutN))
		if r.EstimatedTokens < r.EstimatedTokensWithoutN {
			fmt.Fprintf(w, ",\nor %s if the model can give them all in one call (the parameter n)", price(r.EstimatedTokens, r.EstimatedMoney))
		}
	}
	fmt.Fprint(w, ".\n")
	if r.Replayable > 0 {
		fmt.Fprintln(w, "To score them now: flippoint analyze FILE --endpoint URL")
	}
	fmt.Fprintln(w)

	t := console.NewTable(w)
	t.Row("AGENT", "MODELS", "RUNS", "STEPS", "REPLAYABLE", "TOKENS", "A DOUBLING SHOWS IN")
	for _, agent := range r.Agents {
		t.Row(cmp.Or(agent.Agent, unnamed), strings.Join(agent.Models, ", "), agent.Runs, agent.Steps, agent.Replayable, agent.EstimatedTokensWithoutN, detectionTime(agent.Detection))
	}
	_ = t.Flush()
	if r.Replayable > 0 {
		console.English.Fprintf(w, "\nThe last column says how soon an alert would notice a flip-point rate going from %v%% to twice that,\nin a collector that samples %v%% of runs, may spend %d tokens an hour, and makes a call for each sample.\n",
			float32(100*r.FlipRate), r.plan.SamplingPercentage, r.plan.Budget.TokensPerHour)
		if r.plan.RunsPerHour == 0 && r.Recommended != nil && r.Recommended.knowsTraffic {
			fmt.Fprintln(w, "It assumes that the export holds all the traffic of its period. If not, give --runs-per-hour.")
		}
	}
	for _, agent := range r.Agents {
		if len(agent.Skipped) > 0 || agent.WithoutTemperature > 0 || agent.WithoutStop > 0 || tooSlow(&agent) {
			printAdvice(w, &agent)
		}
	}
	printTools(w, r.ReadOnly)
	if r.Recommended != nil {
		r.Recommended.print(w)
	}
}

func price(tokens int64, money float64) string {
	if money > 0 {
		return console.English.Sprintf("%d tokens (%.2f at the configured prices)", tokens, money)
	}
	return console.Count(tokens, "token")
}

func printAdvice(w io.Writer, agent *Agent) {
	fmt.Fprintf(w, "\n%s\n", console.Safe(cmp.Or(agent.Agent, unnamed)))
	console.Skipped(w, "  ", agent.Skipped)
	if len(agent.OtherHosts) > 0 {
		fmt.Fprintf(w, "  No endpoint serves its calls to %s\n", console.Safe(strings.Join(agent.OtherHosts, ", ")))
	}
	if len(agent.Unsendable) > 0 {
		fmt.Fprintf(w, "  A replay cannot send %s\n", strings.Join(agent.Unsendable, ", "))
	}
	if agent.WithoutTemperature > 0 {
		fmt.Fprintf(w, "  %s without a recorded temperature\n", console.Count(agent.WithoutTemperature, "step"))
		fmt.Fprintln(w, "    Some emitters drop a temperature of 0. If the agent sets one, give it with --temperature.")
	}
	if agent.WithoutStop > 0 {
		fmt.Fprintf(w, "  %s without recorded stop sequences\n", console.Count(agent.WithoutStop, "step"))
		fmt.Fprintln(w, "    The prompt has the model act in text and await an observation. If the agent stops it there, give --stop.")
	}
	if tooSlow(agent) {
		fmt.Fprintln(w, "  Too few scored steps a day to alert on")
		key := map[string]string{"sampling": "sampling_percentage", "budget": "the budget"}[agent.Detection.LimitedBy]
		console.English.Fprintf(w, "    The alert looks back 24 hours at most. That needs %.1f times the steps: raise %s.\n", agent.Detection.Hours/24, key)
	}
}

func tooSlow(agent *Agent) bool { return agent.Detection != nil && agent.Detection.TooSlow }

func detectionTime(d *Detection) string {
	if d == nil {
		return "never"
	}
	text := duration(d.Hours)
	if d.StepsPerHour == 0 {
		text += " or more"
	}
	limit := map[string]string{"sampling": "sampling", "budget": "the budget", "window": "the alert's shortest window"}[d.LimitedBy]
	return console.English.Sprintf("%s (%d steps; limited by %s)", text, d.Steps, limit)
}

// duration rounds up, so that it promises nothing too soon.
func duration(hours float64) string {
	switch {
	case hours < 48:
		return console.Count(int(math.Ceil(hours)), "hour")
	case hours > 365*24:
		return "over a year"
	}
	return console.Count(int(math.Ceil(hours/24)), "day")
}
