// Command compare runs the comparison of decisions for the evaluation scripts:
// a step on each line of standard input, its result on a line of standard output.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/flippoint/flippoint/internal/engine/decision"
	"github.com/flippoint/flippoint/internal/engine/judge"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/stats"
)

type step struct {
	LastTurn string `json:"last_turn"`
	Answers  []genai.Answer
}

type result struct {
	Groups  int          `json:"groups"`
	Judged  bool         `json:"judged"`
	Failure genai.Reason `json:"failure"`
	// Writes says that some answer differs from the first in more than calls of read-only tools.
	Writes      bool    `json:"writes"`
	Instability float64 `json:"instability"`
}

type unlimited struct{}

func (unlimited) Reserve(context.Context, genai.Usage) (func(genai.Usage), error) {
	return func(genai.Usage) {}, nil
}

func main() {
	cfg := decision.DefaultConfig()
	flag.StringVar(&cfg.Prose, "prose", cfg.Prose, "judge or ignore")
	url := flag.String("endpoint", "", "the judge's endpoint, with its key in JUDGE_API_KEY; without one, steps that need the judge fail")
	model := flag.String("model", "", "the judge's model")
	cfg.Tools = map[string]decision.ToolConfig{}
	flag.Func("read-only", "a tool that changes nothing; repeatable", func(name string) error {
		cfg.Tools[name] = decision.ToolConfig{ReadOnly: new(true)}
		return nil
	})
	flag.Parse()
	if err := run(context.Background(), cfg, *url, *model); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cfg decision.Config, url, model string) error {
	var ask decision.Judge = func(context.Context, string, string, string) (bool, error) { return false, genai.NoEndpoint }
	if url != "" {
		e := provider.DefaultEndpointConfig()
		e.Endpoint, e.Models, e.Timeout = url, []string{"*"}, 10*time.Minute
		e.APIKey = configopaque.String(os.Getenv("JUDGE_API_KEY"))
		endpoints, err := provider.Open(ctx, []provider.EndpointConfig{e}, provider.Options{Telemetry: componenttest.NewNopTelemetrySettings()})
		if err != nil {
			return err
		}
		defer endpoints.Close()
		ask = judge.NewPanel(judge.Config{}).Judge(endpoints.For(model, ""), unlimited{}, model)
	}
	rules := decision.New(cfg)
	out := json.NewEncoder(os.Stdout)
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var s step
		if err := in.Decode(&s); err != nil {
			return err
		}
		var r result
		req := genai.Request{Messages: []genai.Message{{Role: genai.RoleUser, Parts: []genai.Part{{Text: s.LastTurn}}}}}
		groups, err := rules.Compare(ctx, &req, s.Answers, func(ctx context.Context, turn, a, b string) (bool, error) {
			r.Judged = true
			same, err := ask(ctx, turn, a, b)
			if err != nil {
				r.Failure = "judge_failed"
			}
			return same, err
		})
		if r.Groups = len(groups); err != nil {
			r.Failure = genai.ReasonOf(err)
		} else {
			r.Writes, r.Instability = weigh(groups)
		}
		if err := out.Encode(r); err != nil {
			return err
		}
	}
	return nil
}

func weigh(groups []decision.Group) (writes bool, instability float64) {
	sizes := make([]int, len(groups))
	for i, group := range groups {
		sizes[i], writes = len(group.Members), writes || i > 0 && !group.ReadOnly
	}
	return writes, stats.OfGroups(sizes).Instability
}
