package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/offline/advise"
	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/offline/review"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

func guidelinesCommand() *cobra.Command {
	f := &storeFlags{}
	cmd := &cobra.Command{
		Use:   "guidelines",
		Short: "Review, write, approve, retire and export the guidelines in the store",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	f.declare(cmd.PersistentFlags())
	cmd.AddCommand(listCommand(f), showCommand(f), writeCommand(f), approveCommand(f), retireCommand(f), exportCommand(f))
	return cmd
}

func declareScope(flags *pflag.FlagSet, scope *store.Scope) {
	flags.StringVar(&scope.Agent, "agent", "", "only this agent's guidelines")
	flags.StringVar(&scope.Service, "service", "", "only this service's guidelines")
}

func listCommand(f *storeFlags) *cobra.Command {
	var scope store.Scope
	var status string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List guidelines, those that wait for approval first",
		Args:  cobra.NoArgs,
		RunE: f.run(func(ctx context.Context, s *store.Store, _ []string) (console.Report, error) {
			return review.List(ctx, s, scope, status)
		}),
	}
	declareScope(cmd.Flags(), &scope)
	cmd.Flags().StringVar(&status, "status", "", "only those that are validated, undecided, approved, inconclusive, rejected or retired")
	return cmd
}

func approveCommand(f *storeFlags) *cobra.Command {
	request := &store.Request{}
	cmd := decisionCommand(f, request, (*store.Store).Approve)
	cmd.Use, cmd.Short = "approve ID", "Have a validated or undecided guideline served to its agent"
	cmd.Flags().StringVar(&request.TextID, "text", "", "the id of the text to approve, where 'show' lists several")
	cmd.Flags().BoolVar(&request.Reinstate, "reinstate", false, "approve it although it was retired")
	return cmd
}

func retireCommand(f *storeFlags) *cobra.Command {
	cmd := decisionCommand(f, &store.Request{}, (*store.Store).Retire)
	cmd.Use, cmd.Short = "retire ID", "Stop serving a guideline, even if its flip recurs"
	return cmd
}

func decisionCommand(f *storeFlags, request *store.Request, decide func(*store.Store, context.Context, store.Request) (*record.MergedGuideline, error)) *cobra.Command {
	cmd := &cobra.Command{
		Args: one("guideline id"),
		RunE: f.run(func(ctx context.Context, s *store.Store, args []string) (console.Report, error) {
			request.ID, request.By = strings.TrimSpace(args[0]), cmp.Or(request.By, loginName())
			g, err := decide(s, ctx, *request)
			if err != nil {
				return nil, err
			}
			return review.Decided(g), nil
		}),
	}
	cmd.Flags().StringVar(&request.By, "by", "", "who decides, for the audit (default your login name)")
	cmd.Flags().StringVar(&request.Note, "note", "", "why, for the audit")
	return cmd
}

// loginName falls back on the number, since a container's user often has no name.
func loginName() string {
	if current, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("SUDO_USER"), current.Username)
	}
	return fmt.Sprint("uid ", os.Getuid())
}

func showCommand(f *storeFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Show a guideline's texts, evidence, sources, effect in production and audit",
		Args:  one("guideline id"),
		RunE: f.run(func(ctx context.Context, s *store.Store, args []string) (console.Report, error) {
			return review.Show(ctx, s, strings.TrimSpace(args[0]))
		}),
	}
}

func exportCommand(f *storeFlags) *cobra.Command {
	var e review.Export
	var replay replayFlags
	cmd := &cobra.Command{
		Use:   "export [FILE...]",
		Short: "Export an agent's approved guidelines, as a block for its prompt or to ALTK-Evolve",
		Long: `Export an agent's approved guidelines. A block for the system prompt is first tried, whole,
on the stable steps in the trace FILEs. An export to ALTK-Evolve can be repeated:
it adds what is missing, and takes back what was retired or rewritten since.`,
		Example: `  flippoint guidelines export traces.jsonl --agent billing --endpoint $URL >> system-prompt.txt
  flippoint guidelines export --agent billing --format evolve --url http://127.0.0.1:8000
  flippoint guidelines export --agent billing --format evolve-lite --dir .evolve`,
	}
	cmd.RunE = f.run(func(ctx context.Context, s *store.Store, paths []string) (console.Report, error) {
		if len(paths) > 0 {
			e.Test = func(agent genai.Source, block string) error {
				return replay.withAdviser(cmd, paths, nil, func(ctx context.Context, a advise.Adviser) error {
					harmless, err := a.TestBlock(ctx, agent, block)
					if err == nil && !harmless {
						return errGate
					}
					return err
				})
			}
		}
		if e.JSON, _ = cmd.Flags().GetBool("json"); e.Format == "json" {
			_ = cmd.Flags().Set("json", "true")
		}
		return e.Run(ctx, s, cmd.ErrOrStderr())
	})
	replay.register(cmd)
	flags := cmd.Flags()
	declareScope(flags, &e.Scope)
	flags.BoolVar(&e.Untested, "untested", false, "prompt: export the block without trying it")
	flags.StringVar(&e.Format, "format", "", "prompt, json, evolve or evolve-lite (default prompt, or what --url or --dir implies)")
	flags.StringVar(&e.URL, "url", "", "evolve: the address of its server")
	flags.StringVar(&e.Namespace, "namespace", "evolve", "evolve: the namespace, which is created if need be")
	flags.StringVar(&e.Dir, "dir", "", "evolve-lite: its folder (default $EVOLVE_DIR, or else .evolve)")
	return cmd
}
