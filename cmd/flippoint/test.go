package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/regress"
)

type testFlags struct {
	replayFlags
	junit string
}

func testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test CASE... --endpoint URL",
		Short: "Fail when a saved step takes its right action too seldom",
		Long: "Test asks the model each case that 'flippoint step --save' wrote, until it is decided. A CASE may be a folder.\n" +
			"Give today's prompt, tools and model with --system, --replace-tools and --model; otherwise the recorded ones are tested.",
		Example: "  flippoint test cases/ --endpoint $URL --system prompt.txt --replace-tools tools.json --junit junit.xml",
		RunE:    f.run,
	}
	f.register(cmd)
	f.redefineSamples(cmd, 20, "the most answers to draw for a case; it fails at its third miss, so more is stricter")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write the verdicts as JUnit XML to `FILE`")
	for _, name := range spanFlags {
		_ = cmd.Flags().MarkHidden(name)
	}
	return cmd
}

// spanFlags say how spans are read, and a case has been read already.
var spanFlags = []string{"tools", "stop", "temperature", "agent-attribute"}

func (f *testFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name a case or a folder of them; 'flippoint step --save' writes one")
	}
	for _, name := range spanFlags {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s would have no effect, since a case holds its whole request; edit the case, or use --system, --replace-tools or --model", name)
		}
	}
	if f.samples < regress.LeastSamples {
		return fmt.Errorf("--samples must be at least %d to decide a case", regress.LeastSamples)
	}
	config, err := f.load(cmd)
	if err != nil {
		return err
	}
	suite, err := regress.Load(paths)
	if err = errors.Join(err, confmap.Validate(config)); err != nil {
		return err
	}
	endpoints, err := offline.OpenEndpoints(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer endpoints.Close()
	if err := f.change.Apply(endpoints, suite.Steps()...); err != nil {
		return err
	}
	writeJUnit, err := output("junit", f.junit)
	if err != nil {
		return err
	}
	var report *regress.Report
	err = interruptible(cmd, func(ctx context.Context) error {
		report = suite.Run(ctx, offline.NewEngine(config, endpoints, f.maxTokens), f.samples)
		return report.Err()
	})
	report.Change = f.change
	if err = errors.Join(err, printReport(cmd, report), writeJUnit(report.JUnit)); err == nil && report.Verdict == regress.Fail {
		return errGate
	}
	return err
}
