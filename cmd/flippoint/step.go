package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/flippoint/flippoint/internal/engine/why"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/offline/step"
)

type oneStepFlags struct {
	replayFlags
	span, save, expect string
	traces             []string
	maxSamples         int
	request, why       bool
}

func stepCommand() *cobra.Command {
	var f oneStepFlags
	cmd := &cobra.Command{
		Use:   "step FILE... --span ID",
		Short: "Take one step apart: its answers, its request, the cause of its tie; or save it as a test",
		Long: "Step asks the model one recorded step many times, and shows the rival answers and their tools.\n" +
			"--request and --save call no model, and need no endpoint.",
		Example: "  flippoint step traces.jsonl --span 00f067aa0ba902b7 --endpoint $URL --why\n" +
			"  flippoint step traces.jsonl --span 00f067aa0ba902b7 --request\n" +
			"  flippoint step traces.jsonl --span 00f067aa0ba902b7 --save refund.yaml --expect 'refund(amount=80)'",
		Args: someFiles,
		RunE: f.run,
	}
	f.register(cmd)
	f.redefineSamples(cmd, 20, "fresh answers to draw")
	flags := cmd.Flags()
	flags.StringVar(&f.span, "span", "", "the step's span `ID`")
	flags.StringSliceVar(&f.traces, "trace", nil, "the run's trace `ID`, where two runs have that span id")
	flags.BoolVar(&f.request, "request", false, "print the body that would be sent, and nothing else")
	flags.BoolVar(&f.why, "why", false, "find the sentence that causes the tie, by leaving out parts of the request")
	flags.IntVar(&f.maxSamples, "max-samples", why.DefaultSamples, "the most samples that --why draws in all")
	flags.StringVar(&f.save, "save", "", "write the request and its right action to the file `CASE`, for flippoint test")
	flags.StringVar(&f.expect, "expect", "", "the right `ACTION` for --save, such as refund, 'refund(amount=80)' or reply (default: production's)")
	return cmd
}

func (f *oneStepFlags) run(cmd *cobra.Command, paths []string) error {
	switch {
	case f.span == "":
		return errors.New("name the step with --span ID; 'flippoint analyze' prints the span id of each flip")
	case f.request && (f.why || f.save != ""):
		return errors.New("--request prints the body and nothing else, so it goes with neither --why nor --save")
	case f.expect != "" && f.save == "":
		return errors.New("--expect goes with --save")
	case f.why && f.maxSamples < f.samples:
		return fmt.Errorf("--max-samples must be at least --samples, which is %d", f.samples)
	}
	asks := !f.request && (f.save == "" || f.why || f.endpoint != "")
	if !asks && f.endpoint == "" && (f.Path == "" || !f.request) {
		f.endpoint = offline.Nowhere
	}
	config, err := f.load(cmd)
	if err != nil {
		return err
	}
	if f.endpoint == offline.Nowhere && f.api+f.change.Model == "" {
		offline.AddCloudAPIs(config)
	}
	open := offline.OpenRoutes
	if asks {
		if open, err = offline.OpenEndpoints, confmap.Validate(config); err != nil {
			return err
		}
	}
	endpoints, err := open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer endpoints.Close()
	files := filesOf(cmd, paths)
	files.Traces = f.traces
	report, err := step.Open(files, config, endpoints, step.Options{Span: f.span, Change: f.change, MaxTokens: f.maxTokens})
	switch {
	case err != nil:
	case f.request:
		return console.JSON(cmd.OutOrStdout(), json.RawMessage(report.Body))
	case f.save != "":
		err = report.Save(f.save, f.expect)
	}
	if err == nil && asks {
		err = interruptible(cmd, func(ctx context.Context) error {
			if err := report.Sample(ctx, f.samples); err != nil || !f.why {
				return err
			}
			return report.Explain(ctx, f.maxSamples, cmd.ErrOrStderr())
		})
	}
	if report == nil || report.Samples == 0 && report.Saved == nil {
		return err
	}
	return errors.Join(err, printReport(cmd, report))
}
