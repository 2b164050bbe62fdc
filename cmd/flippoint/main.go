// Command flippoint finds the steps in exported agent traces where the model is
// nearly tied between two actions.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/version"
)

// Any other error is bad input or usage, and exits with 2.
var (
	errGate        = errors.New("the gate failed")
	errInterrupted = errors.New("interrupted")
)

func main() {
	os.Exit(execute(context.Background(), rootCommand()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "flippoint",
		Short:             "Find the steps where an agent's model is nearly tied between two actions",
		Version:           version.Version,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: spareInputs,
	}
	root.PersistentFlags().Bool("json", false, "print JSON")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(
		checkCommand(),
		analyzeCommand(),
		passkCommand(),
		compareCommand(),
		stepCommand(),
		testCommand(),
		explainCommand(),
		guidelinesCommand(),
		deleteCommand(),
	)
	return root
}

func execute(ctx context.Context, root *cobra.Command) (exitCode int) {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprint(root.ErrOrStderr(), "flippoint: ")
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(root.ErrOrStderr(), console.Safe(line))
	}
	switch {
	case errors.Is(err, errGate):
		return 1
	case errors.Is(err, errInterrupted):
		return 130
	}
	return 2
}

func someFiles(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return fmt.Errorf("name a file or a folder, or - for standard input\nUsage: %s", cmd.UseLine())
	}
	return nil
}

func filesOf(cmd *cobra.Command, paths []string) offline.Files {
	return offline.Files{Paths: paths, Stdin: cmd.InOrStdin(), Stderr: cmd.ErrOrStderr()}
}

// interruptible runs work until Ctrl-C, which then outranks the work's own error.
func interruptible(cmd *cobra.Command, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := work(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("%w; the report holds what had been scored", errInterrupted)
	}
	return err
}

// spareInputs refuses to write a report or a case over a file that the command reads.
func spareInputs(cmd *cobra.Command, inputs []string) error {
	for _, name := range []string{"html", "markdown", "junit", "save"} {
		path, _ := cmd.Flags().GetString(name) // empty where the command has no such flag
		target, err := os.Stat(path)
		if err != nil || !target.Mode().IsRegular() {
			continue
		}
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
				return fmt.Errorf("--%s would overwrite the input %s; name another file", name, input)
			}
		}
	}
	return nil
}

// output opens the file that a flag names, so that a bad path fails before any token is spent.
// finish writes and closes it, and does nothing if the flag named none.
func output(flag, path string) (finish func(write func(io.Writer) error) error, err error) {
	if path == "" {
		return func(func(io.Writer) error) error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return func(write func(io.Writer) error) error { return errors.Join(write(file), file.Close()) }, nil
}

// printReport prints a command's result, as JSON or for people.
func printReport(cmd *cobra.Command, report console.Report) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return console.JSON(cmd.OutOrStdout(), report)
	}
	report.Print(cmd.OutOrStdout())
	return nil
}
