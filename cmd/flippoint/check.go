package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flippoint/flippoint/internal/offline/check"
)

type checkFlags struct {
	stepFlags
	check.Options
}

func checkCommand() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Say what can be replayed, why not the rest, and what it would cost",
		Long: "Check reads trace and log exports and calls no model. For each agent it says which steps\n" +
			"can be replayed, how to mend the rest, and how soon the collector would notice a rise in flips.",
		Example: "  flippoint check traces.jsonl logs.jsonl\n  flippoint check exports/ --tools tools.json --config collector.yaml",
		Args:    someFiles,
		RunE:    f.run,
	}
	f.register(cmd)
	cmd.Flags().Float64Var(&f.FlipRate, "flip-rate", 0.14, "the flip-point rate whose doubling is to be detected")
	cmd.Flags().Float64Var(&f.RunsPerHour, "runs-per-hour", 0, "the traffic of all agents together (default: that of the export)")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, paths []string) error {
	if !(f.FlipRate >= 0.001 && f.FlipRate <= 0.5) {
		return fmt.Errorf("--flip-rate must be from 0.001 to 0.5, not %v", f.FlipRate)
	}
	if !(f.RunsPerHour >= 0 && f.RunsPerHour < 1e12) {
		return fmt.Errorf("--runs-per-hour must be a number of runs, not %v", f.RunsPerHour)
	}
	config, err := f.load(cmd)
	if err != nil {
		return err
	}
	report, err := check.Run(cmd.Context(), filesOf(cmd, paths), config, f.Options)
	if err != nil {
		return err
	}
	return printReport(cmd, report)
}
