package serve

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
	"github.com/flippoint/flippoint/internal/store"
)

const (
	// maxGroups bounds the agents and classes that have series. Those with the most trials are kept.
	maxGroups     = 200
	maxLabelRunes = 128
	// allClasses and noClass are in brackets, like the page's names for what has none.
	allClasses, noClass = "(all)", "(none)"
)

// PassKConfig says which Pass^k figures /metrics has.
type PassKConfig struct {
	K []int `mapstructure:"k"`
	// Window is how far back trials count. 0 counts all that are stored.
	Window time.Duration `mapstructure:"window"`
}

// Validate names the key at fault.
func (c PassKConfig) Validate() error {
	switch {
	case len(c.K) == 0 || len(c.K) > 16 || slices.Min(c.K) < 1:
		return errors.New("k must list 1 to 16 numbers, each at least 1")
	case c.Window < 0:
		return errors.New("window must not be negative")
	}
	return nil
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	window := store.Always
	if s.config.PassK.Window > 0 {
		window.From = time.Now().Add(-s.config.PassK.Window)
	}
	tasks, err := s.store.Tasks(r.Context(), store.Scope{}, window)
	if err != nil {
		http.Error(w, s.unavailable(r.Context(), err).Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, family := range passKFamilies(tasks, s.config.PassK.K) {
		_, _ = expfmt.MetricFamilyToText(w, family) // fails only when the client has left
	}
}

type group struct{ service, agent, class string }

// members is the tasks of a group.
type members struct {
	tasks             []stats.Task
	trials, sharingID int
}

// groupTasks puts each task under its class, and under its agent overall.
func groupTasks(tasks []record.Task) (ranked []group, groups map[group]*members) {
	groups = map[group]*members{}
	for _, task := range record.JoinTasks(tasks) {
		for _, class := range slices.Compact([]string{allClasses, label(cmp.Or(task.Class, noClass))}) {
			g := group{label(task.Service), label(task.Agent), class}
			its := groups[g]
			if its == nil {
				its = &members{}
				groups[g] = its
			}
			if its.tasks, its.trials = append(its.tasks, task.Task), its.trials+task.Trials; task.SharedID {
				its.sharingID++
			}
		}
	}
	// An agent whose tasks have no class needs no second set of series.
	maps.DeleteFunc(groups, func(g group, its *members) bool {
		return g.class == noClass && its.trials == groups[group{g.service, g.agent, allClasses}].trials
	})
	return slices.SortedFunc(maps.Keys(groups), func(a, b group) int {
		return cmp.Or(groups[b].trials-groups[a].trials, strings.Compare(a.class, b.class), strings.Compare(a.service, b.service), strings.Compare(a.agent, b.agent))
	}), groups
}

func label(text string) string {
	if len(text) <= maxLabelRunes {
		return text
	}
	runes := []rune(text)
	return string(runes[:min(len(runes), maxLabelRunes)])
}

func passKFamilies(tasks []record.Task, ks []int) []*dto.MetricFamily {
	var out gauges
	ranked, groups := groupTasks(tasks)
	out.set("consistency_pass_k_groups_dropped", "Agents and classes that have no series, for want of room.", float64(max(0, len(ranked)-maxGroups)))
	for _, g := range ranked[:min(len(ranked), maxGroups)] {
		for _, k := range slices.Compact(slices.Sorted(slices.Values(ks))) {
			out.labels = []string{"service", g.service, "agent", g.agent, "class", g.class, "k", strconv.Itoa(k)}
			out.reliability(stats.PassK(groups[g].tasks, k))
			out.set("consistency_pass_k_tasks_sharing_id", "Tasks whose id the service also has under another agent or class.", float64(groups[g].sharingID))
		}
	}
	return out.families
}

type gauges struct {
	families []*dto.MetricFamily
	// labels holds names and values in turn.
	labels []string
}

func (g *gauges) reliability(r stats.Reliability) {
	g.set("consistency_pass_k_tasks", "Tasks with at least k graded trials.", float64(r.Tasks))
	g.set("consistency_pass_k_tasks_left_out", "Tasks with fewer than k graded trials.", float64(r.LeftOut))
	g.set("consistency_pass_k_trials", "Graded trials of the tasks that count.", float64(r.Trials))
	g.set("consistency_pass_k_tokens", "Tokens that the agent spent on those trials.", float64(r.Tokens))
	if r.Tasks == 0 {
		return
	}
	g.estimate("consistency_pass_hat_k", "Pass^k, the chance that all k runs of a task pass.", r.PassHat)
	g.estimate("consistency_mean_at_k", "Mean@k, the chance that one run passes.", r.Mean)
	g.estimate("consistency_pass_at_k", "Pass@k, the chance that at least one of k runs passes.", r.PassAt)
	g.estimate("consistency_gap", "Mean@k less Pass^k.", r.Gap)
}

func (g *gauges) estimate(name, help string, e stats.Estimate) {
	g.set(name, help, e.Value)
	g.set(name+"_low", "The low end of the 95% interval of "+name+".", e.Low)
	g.set(name+"_high", "The high end of the 95% interval of "+name+".", e.High)
}

func (g *gauges) set(name, help string, value float64) {
	i := slices.IndexFunc(g.families, func(f *dto.MetricFamily) bool { return f.GetName() == name })
	if i < 0 {
		i, g.families = len(g.families), append(g.families, &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()})
	}
	metric := &dto.Metric{Gauge: &dto.Gauge{Value: &value}}
	for pair := range slices.Chunk(g.labels, 2) {
		metric.Label = append(metric.Label, &dto.LabelPair{Name: new(pair[0]), Value: new(pair[1])})
	}
	g.families[i].Metric = append(g.families[i].Metric, metric)
}
