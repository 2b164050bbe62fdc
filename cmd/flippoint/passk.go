package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/offline/passk"
)

type passkFlags struct {
	configFlags
	k                             int
	by, task, success, evaluation string
	passScore                     float64
	anyAgent                      bool
}

func passkCommand() *cobra.Command {
	var f passkFlags
	cmd := &cobra.Command{
		Use:   "passk FILE... --k K",
		Short: "Work out Pass^k from graded reruns, in spans or a table",
		Long: "Passk gives the chance that a task passes all of k runs. It reads spans that carry consistency.task.id\n" +
			"and an outcome, or a CSV or JSON Lines table of task_id and success with one trial a row.",
		Example: "  flippoint passk results.csv --k 4\n  flippoint passk traces.jsonl grades.jsonl --k 3 --by service.version",
		Args:    someFiles,
		RunE:    f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.IntVarP(&f.k, "k", "k", 0, "the number of runs that must all pass (default: the median number of trials)")
	flags.StringVar(&f.by, "by", "", "also split by this attribute or column `KEY`, or by agent (default: the task class)")
	flags.StringVar(&f.task, "task-key", "", "the attribute or column `KEY` that names the task")
	flags.StringVar(&f.success, "success-key", "", "the attribute or column `KEY` that holds the outcome")
	flags.StringVar(&f.evaluation, "evaluation", "", "the `NAME` of the one gen_ai.evaluation.result that grades a run")
	flags.Float64Var(&f.passScore, "pass-score", 0, "the least numeric outcome that is a success (default 1)")
	flags.BoolVar(&f.anyAgent, "any-agent", false, "count the trials of a task together, whichever agent or service ran them")
	return cmd
}

func (f *passkFlags) run(cmd *cobra.Command, paths []string) error {
	if cmd.Flags().Changed("k") && f.k < 1 {
		return fmt.Errorf("--k must be at least 1, not %d", f.k)
	}
	if f.anyAgent && f.by == passk.ByAgent {
		return errors.New("--any-agent leaves no agents to split by; drop it or --by")
	}
	config, err := f.Load(cmd.Context())
	if err != nil {
		return err
	}
	keys := config.Intake.Trials
	keys.TaskAttribute = cmp.Or(f.task, keys.TaskAttribute)
	keys.SuccessAttribute = cmp.Or(f.success, keys.SuccessAttribute)
	keys.EvaluationName = cmp.Or(f.evaluation, keys.EvaluationName)
	keys.PassScore = cmp.Or(f.passScore, keys.PassScore)
	if err := keys.Validate(); err != nil {
		return err
	}
	tally := passk.NewTally(keys, f.by, f.anyAgent)
	if err := filesOf(cmd, paths).Each(tally.Read); err != nil {
		return err
	}
	report := tally.Report(f.k)
	switch {
	case report.MostTrials == 0:
		return fmt.Errorf("no run has both a task and an outcome (%d have only one, and %d name several tasks)\nA table needs both in a row. Spans need %s, and %s or a gen_ai.evaluation.result event",
			report.Ungraded, report.Mixed, keys.TaskAttribute, keys.SuccessAttribute)
	case report.K > report.MostTrials:
		return fmt.Errorf("--k is %d, but no task has more than %s.%s", report.K, console.Count(report.MostTrials, "graded trial"), report.AgentHint())
	case f.by != "" && len(report.Classes) == 0:
		return fmt.Errorf("--by: no trial has the attribute or column %q", f.by)
	}
	return printReport(cmd, report)
}
