package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/confmap"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/analyze"
	"github.com/flippoint/flippoint/internal/serve/page"
)

type analyzeFlags struct {
	replayFlags
	analyze.Options
	traces                    []string
	html                      string
	page                      page.Config
	threshold                 float64
	guidelines, all, noValues bool
}

func analyzeCommand() *cobra.Command {
	var f analyzeFlags
	cmd := &cobra.Command{
		Use:   "analyze FILE... --endpoint URL",
		Short: "Ask the model again at every step, and show where its decision changes",
		Long: "Analyze sends each recorded prompt to the endpoint again and counts how often the decision changes.\n" +
			"It runs no tool. The key comes from FLIPPOINT_API_KEY, or else from OPENAI_API_KEY\n" +
			"(ANTHROPIC_API_KEY with --api anthropic). Ctrl-C prints what has been scored.",
		Example: "  flippoint analyze traces.jsonl --endpoint https://api.openai.com/v1 --max-tokens 500000\n" +
			"  flippoint analyze exports/ --config collector.yaml --hunt --guidelines --html report.html\n" +
			"  flippoint analyze traces.jsonl --endpoint $URL --model NEW --system prompt.txt --json > after.json",
		Args: someFiles,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.threshold, "threshold", 0.2, "the flip probability from which a step is a flip point")
	flags.StringSliceVar(&f.traces, "trace", nil, "score only the run with this trace `ID`; repeatable")
	flags.BoolVar(&f.guidelines, "guidelines", false, "write a guideline for each flip point, and test it")
	flags.BoolVar(&f.Hunt, "hunt", false, "find flips for fewer tokens, by leaving a step once it looks stable; gives no rate")
	flags.StringVar(&f.html, "html", "", "also write the report as one HTML `FILE`")
	flags.StringVar(&f.page.TraceURL, "trace-url", "", "the `URL` of a trace in your backend, with {trace_id}, for the links in --html")
	flags.BoolVar(&f.all, "all", false, "list every run, however many have no flip point")
	flags.BoolVar(&f.noValues, "no-values", false, "leave argument values and reply text out of the report")
	return cmd
}

func (f *analyzeFlags) run(cmd *cobra.Command, paths []string) error {
	config, err := f.settings(cmd)
	if err != nil {
		return err
	}
	endpoints, err := offline.OpenEndpoints(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer endpoints.Close()
	files := filesOf(cmd, paths)
	files.Traces, f.Change, f.MaxTokens = f.traces, f.change, f.maxTokens
	job, err := analyze.New(files, config, endpoints, f.Options)
	if err != nil {
		return err
	}
	writeHTML, err := output("html", f.html)
	if err != nil {
		return err
	}
	var report *analyze.Report
	failed := interruptible(cmd, func(ctx context.Context) (err error) {
		report, err = job.Do(ctx, cmd.ErrOrStderr())
		return err
	})
	report.ListAll = f.all
	return errors.Join(failed, printReport(cmd, report), writeHTML(func(w io.Writer) error { return page.WriteFile(w, report.Records, f.page) }))
}

func (f *analyzeFlags) settings(cmd *cobra.Command) (*offline.Settings, error) {
	config, err := f.load(cmd)
	if err != nil {
		return nil, err
	}
	given, analysis := cmd.Flags().Changed, &config.Engine
	if given("threshold") {
		analysis.Threshold = f.threshold
	}
	if given("guidelines") {
		analysis.Guidelines.Enabled = f.guidelines
	}
	f.page.WritesGuidelines = analysis.Guidelines.Enabled
	// Whoever runs this holds the file, so values are no secret from them.
	analysis.Records = engine.RecordsConfig{Content: engine.ContentActions, Keys: true}
	if f.noValues {
		analysis.Records.Content = engine.ContentNone
	}
	return config, errors.Join(confmap.Validate(config), f.page.Validate())
}
