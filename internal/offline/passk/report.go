package passk

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// Report is the result of passk, which compare reads back.
type Report struct {
	K int `json:"k"`
	Reliability
	// Ungraded counts the runs that lack a task or an outcome, and Mixed those that name several tasks.
	Ungraded int `json:"ungraded"`
	Mixed    int `json:"mixed"`
	// Repeated counts the rows that were copies of earlier ones.
	Repeated int `json:"repeated_rows"`
	// SharingID counts the tasks whose id is also under another agent or class.
	SharingID int `json:"tasks_sharing_id"`
	// Partial counts the runs that failed with a score above 0, but under PassScore.
	Partial   int           `json:"failed_with_partial_score"`
	PassScore float64       `json:"pass_score"`
	By        string        `json:"by,omitempty"`
	Classes   []Class       `json:"classes"`
	PerTask   []record.Task `json:"per_task"`
	// MostTrials is the most graded trials that a task has.
	MostTrials int `json:"-"`
}

// Class is the figures of the tasks that have one value of By.
type Class struct {
	Class string `json:"class"`
	Reliability
}

// Reliability has null figures, and no intervals, when no task has k trials.
type Reliability struct {
	Tasks     int                   `json:"tasks"`
	Trials    int                   `json:"trials"`
	LeftOut   int                   `json:"tasks_left_out"`
	Tokens    int64                 `json:"tokens"`
	PassHat   *float64              `json:"pass_hat_k"`
	Mean      *float64              `json:"mean_at_k"`
	PassAt    *float64              `json:"pass_at_k"`
	Gap       *float64              `json:"gap"`
	Intervals map[string][2]float64 `json:"intervals"`
}

func reliabilityOf(tasks []stats.Task, k int) Reliability {
	s := stats.PassK(tasks, k)
	r := Reliability{Tasks: s.Tasks, Trials: s.Trials, LeftOut: s.LeftOut, Tokens: s.Tokens, Intervals: map[string][2]float64{}}
	figure := func(name string, e stats.Estimate) *float64 {
		if s.Tasks == 0 {
			return nil
		}
		r.Intervals[name] = [2]float64{e.Low, e.High}
		return &e.Value
	}
	r.PassHat, r.Mean = figure("pass_hat_k", s.PassHat), figure("mean_at_k", s.Mean)
	r.PassAt, r.Gap = figure("pass_at_k", s.PassAt), figure("gap", s.Gap)
	return r
}

// Report takes the median number of trials for a k of 0. It has no figures when no task has k trials.
func (t *Tally) Report(k int) *Report {
	tasks := t.tasks()
	report := t.report
	report.PerTask, report.SharingID, report.PassScore, report.Classes = tasks, record.SharingAnID(tasks), t.keys.PassScore, []Class{}
	trials := record.GradedTrials(tasks)
	if len(trials) == 0 {
		return &report
	}
	report.K, report.MostTrials = cmp.Or(k, record.UsualK(trials)), trials[len(trials)-1]
	report.Reliability = reliabilityOf(record.Counts(tasks), report.K)
	classes := map[string][]stats.Task{}
	for _, task := range tasks {
		name := t.classOf(&task)
		classes[name] = append(classes[name], task.Task)
	}
	if _, unnamed := classes[""]; unnamed && len(classes) == 1 {
		return &report
	}
	report.By = cmp.Or(t.by, t.keys.ClassAttribute)
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		report.Classes = append(report.Classes, Class{name, reliabilityOf(classes[name], report.K)})
	}
	return &report
}

func (t *Tally) classOf(task *record.Task) string {
	switch t.by {
	case "":
		return task.Class
	case ByAgent:
		return task.Agent
	}
	return task.By
}

func withInterval(r *Reliability, name string, value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f (%.2f-%.2f)", *value, r.Intervals[name][0], r.Intervals[name][1])
}

// AgentHint offers --any-agent where one task id is under several agents.
func (r *Report) AgentHint() string {
	tasks := r.PerTask // in order of id
	for i := 1; i < len(tasks); i++ {
		if tasks[i].ID == tasks[i-1].ID && tasks[i].Agent != tasks[i-1].Agent {
			return " If sub-agents take turns at one task, add --any-agent."
		}
	}
	return ""
}

// Print writes the table, and says what was left out of it.
func (r *Report) Print(w io.Writer) {
	k := r.K
	t := console.NewTable(w)
	t.Row("", "TASKS", "TRIALS", fmt.Sprint("Pass^", k), fmt.Sprint("Mean@", k), fmt.Sprint("Pass@", k), "GAP", "TOKENS")
	row := func(name string, of *Reliability) {
		var tokens any = "-"
		if of.Tokens > 0 {
			tokens = of.Tokens
		}
		t.Row(name, of.Tasks, of.Trials, withInterval(of, "pass_hat_k", of.PassHat), withInterval(of, "mean_at_k", of.Mean), withInterval(of, "pass_at_k", of.PassAt), withInterval(of, "gap", of.Gap), tokens)
	}
	row("all", &r.Reliability)
	for _, c := range r.Classes {
		row(cmp.Or(c.Class, "(none)"), &c.Reliability)
	}
	_ = t.Flush()
	fmt.Fprintf(w, "\nPass^%d: all %[1]d runs of a task pass. Mean@%[1]d: one run passes. Pass@%[1]d: at least one of %[1]d does.\n", k)
	fmt.Fprintf(w, "The gap is Mean@%d less Pass^%[1]d. Brackets hold 95%% intervals; the tokens are the agent's own.\n", k)
	note := func(n int, noun, format string, more ...any) {
		if n > 0 {
			fmt.Fprintf(w, format+"\n", append([]any{console.Count(n, noun)}, more...)...)
		}
	}
	note(r.Partial, "run", "Counted as failures: %s with a score above 0 but under %v. Set the least score that passes with --pass-score.", r.PassScore)
	note(r.SharingID, "task", "Counted apart: %s whose id is also under another agent or class.%s", r.AgentHint())
	note(r.LeftOut, "task", "Left out: %s with fewer than %d graded trials.", k)
	note(r.Repeated, "repeated row", "Left out: %s with the same id or trial number, and the same cells, as an earlier one.")
	note(r.Ungraded, "run", "Left out: %s without a task or without an outcome.")
	note(r.Mixed, "trace", "Left out: %s naming several tasks. Start a new trace for each trial.")
}
