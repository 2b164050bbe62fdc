package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flippoint/flippoint/internal/offline/compare"
)

type compareFlags struct {
	margin               float64
	html, markdown       string
	strict, allowChanged bool
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare BASELINE CANDIDATE",
		Short: "Fail when a candidate is less consistent or decides differently, or Pass^k fell",
		Long: "Compare takes two results of analyze --json, or two of passk --json. It exits with 1 when the candidate\n" +
			"is worse beyond chance, or changed decisions that the baseline held steady. It says when there is too little data to tell.",
		Example: "  flippoint analyze traces.jsonl --endpoint $URL --json > before.json\n" +
			"  flippoint analyze traces.jsonl --endpoint $URL --json --model NEW > after.json\n" +
			"  flippoint compare before.json after.json",
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	cmd.Flags().Float64Var(&f.margin, "margin", 0.1, "there is too little data until a worsening of this much can be ruled out")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "also exit with 1 when there is too little data")
	cmd.Flags().BoolVar(&f.allowChanged, "allow-changed", false, "exit with 0 when the verdict is changed")
	cmd.Flags().StringVar(&f.html, "html", "", "also write the report as one HTML `FILE`")
	cmd.Flags().StringVar(&f.markdown, "markdown", "", "also write the report as Markdown, for a pull request, to `FILE`")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, paths []string) error {
	if !(f.margin > 0 && f.margin < 1) {
		return fmt.Errorf("--margin must be between 0 and 1, not %v", f.margin)
	}
	c, err := compare.Run(filesOf(cmd, paths), f.margin)
	if err != nil {
		return err
	}
	writeHTML, badHTML := output("html", f.html)
	writeMarkdown, badMarkdown := output("markdown", f.markdown)
	if err := errors.Join(badHTML, badMarkdown); err != nil {
		return err
	}
	fails := map[string]bool{compare.Worse: true, compare.Changed: !f.allowChanged, compare.TooLittle: f.strict}
	if err = errors.Join(printReport(cmd, c), writeHTML(c.HTML), writeMarkdown(c.Markdown)); err == nil && fails[c.Verdict] {
		return errGate
	}
	return err
}
