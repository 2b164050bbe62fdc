package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
	"github.com/flippoint/flippoint/internal/store/storetest"
	"github.com/flippoint/flippoint/internal/testkit/collector"
)

const (
	day         = 24 * time.Hour
	storeConfig = `
exporters: {consistency_store: {sending_queue: {enabled: false}, http: {endpoint: "{{store}}"}}}
service: {pipelines: {logs: {receivers: [otlp], exporters: [consistency_store]}}}
`
)

// store times what reads a SQLite store, on a small one and a large one.
func (b *bench) store() {
	_, small := b.timeFleet(4, 3000)
	views, large := b.timeFleet(1000, 30_000)
	b.summary.add(pageTime, views[0], "ms for the overview", atMost(300))
	b.summary.add(pageTime, slices.Max(views), "ms for the slowest view", atMost(300))
	reportGrowth("stored steps, of 250x the agents", small, large)
	b.timeMetrics(1000)
	b.summary.add(metricsTime, b.timeMetrics(125_000), "ms", atMost(100))
}

// timeFleet returns the milliseconds of each of fleetPages, and what it took to store the runs.
func (b *bench) timeFleet(agents, runs int) (views series, storing load) {
	p := b.startCollector(storeConfig)
	defer p.Kill()
	batch, size := fleet(agents, runs), fmt.Sprint(agents, " agents")
	storing = fill(p, batch)
	for _, query := range fleetPages {
		views = append(views, timeGet(p, "/?"+query, "</html>", size, atMost(300)))
	}
	dsn, trace := p.Path("flippoint.db"), batch.Scorecards[0].TraceID
	approve(dsn, batch.Guidelines)
	task := url.QueryEscape(batch.Guidelines[0].Metadata.TaskDescription)
	timeGet(p, "/v1/guidelines?agent=agent-0&task="+task, `"content"`, size, atMost(10))
	timeCLI(size, "guidelines", "list", "--dsn", dsn)
	timeCLI(size, "explain", trace, "--dsn", dsn)
	timeCLI(size, "delete", "--trace", trace, "--dsn", dsn)
	return views, storing
}

var fleetPages = []string{
	"", "window=7d", "window=all", "agent=agent-1", "view=decisions", "view=decisions&window=7d", "view=runs&window=7d",
	"view=run&id=" + storetest.TraceID("0"), "view=guidelines&window=7d", "view=passk&window=7d", "view=skips&window=7d",
}

// fleet is runs of about ten steps over nine days, which is all that the default view and its baseline read.
// The agents take turns. Each has a guideline and eight tools, and one in 250 has the same eight.
func fleet(agents, runs int) record.Batch {
	batch := storetest.Traffic(runs, time.Now(), 9*day)
	agentOf := map[string]string{}
	for n := range batch.Scorecards {
		card, agent := &batch.Scorecards[n], n%agents
		own := func(tool string) string { return fmt.Sprint(tool, "_", agent%250) }
		card.Service, card.Agent = "shop", fmt.Sprint("agent-", agent)
		agentOf[card.TraceID] = card.Agent
		for i := range card.Steps {
			step := &card.Steps[i]
			if step.Service, step.Agent = card.Service, card.Agent; step.Tool != "" {
				step.Tool = own(step.Tool)
			}
			for g, group := range step.Groups {
				if len(group.Tools) > 0 {
					step.Groups[g].Tools = []string{own(group.Tools[0])}
				}
			}
		}
	}
	for i := range batch.Trials {
		batch.Trials[i].Service, batch.Trials[i].Agent = "shop", agentOf[batch.Trials[i].TraceID]
	}
	batch.Guidelines = nil
	for agent := range agents {
		g := storetest.Guideline(record.ID(fmt.Sprint(agent)), fmt.Sprint(agent), "When an order arrived broken, look it up before you refund it.")
		g.Metadata.Agent, g.Metadata.TaskDescription = batch.Scorecards[agent].Agent, "My order arrived broken, and I want a refund"
		batch.Guidelines = append(batch.Guidelines, g)
	}
	return batch
}

func approve(dsn string, guidelines []record.Guideline) {
	s := must(store.Open(context.Background(), dsn))
	defer s.Close()
	for _, g := range guidelines {
		must(s.Approve(context.Background(), store.Request{ID: g.ID, By: "bench"}))
	}
}

// timeMetrics has each task tried once a week for four weeks, by one of 20 agents.
func (b *bench) timeMetrics(trials int) float64 {
	p := b.startCollector(storeConfig)
	defer p.Kill()
	var batch record.Batch
	random := rand.New(rand.NewPCG(1, 2))
	for n := range trials {
		task, at := n%(trials/4), time.Now().Add(-28*day/time.Duration(trials)*time.Duration(trials-n))
		trial := storetest.Trial(fmt.Sprint(n), fmt.Sprint("task-", task), at, random.IntN(5) <= task%6)
		trial.Agent, trial.TaskClass = fmt.Sprint("agent-", task%20), []string{"cancel", "change", "book"}[task%3]
		batch.Trials = append(batch.Trials, trial)
	}
	fill(p, batch)
	size := fmt.Sprint(trials, " trials")
	timeGet(p, "/?view=passk&window=30d", "Pass^4", size, atMost(300))
	return timeGet(p, "/metrics", "consistency_pass_hat_k", size, atMost(100))
}

// fill stores a batch through the collector.
func fill(p *collector.Process, batch record.Batch) load {
	var parts []record.Batch
	for some := range slices.Chunk(batch.Scorecards, 100) {
		parts = append(parts, record.Batch{Scorecards: some})
	}
	for some := range slices.Chunk(batch.Trials, 400) {
		parts = append(parts, record.Batch{Trials: some})
	}
	before, megabytes := must(p.Usage()), 0.0
	for _, part := range append(parts, record.Batch{Guidelines: batch.Guidelines}) {
		logs := otlpout.Logs(part, pcommon.NewResource())
		megabytes += float64((&plog.ProtoMarshaler{}).LogsSize(logs)) / 1e6
		failOn(p.SendLogs(logs))
	}
	l := loadBetween(before, must(p.Usage()))
	l.megabytes = megabytes
	return l
}

// timeGet reports the median milliseconds of a request whose answer must hold some text.
func timeGet(p *collector.Process, path, holds, size string, want target) float64 {
	const requests = 5
	var took series
	before := must(p.Usage())
	for range requests {
		began := time.Now()
		body := must(p.Get("store", path))
		if took = append(took, time.Since(began).Seconds()*1000); !bytes.Contains(body, []byte(holds)) {
			failOn(fmt.Errorf("%s lacks %q", path, holds))
		}
	}
	name, _, _ := strings.Cut(path, "&task=")
	report(fmt.Sprintf("ms for %.40s, %s", name, size), took.median(), want, "at worst %.0f; %v of CPU", slices.Max(took),
		((must(p.Usage()).CPU - before.CPU) / requests).Round(time.Millisecond))
	return took.median()
}
