package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/offline/review"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

// storeFlags are the flags of every command that uses the store.
type storeFlags struct {
	dsn string
}

func (f *storeFlags) declare(flags *pflag.FlagSet) {
	// The environment is no default of the flag, since --help would print its password.
	flags.StringVar(&f.dsn, "dsn", "", "the store: a SQLite file or postgres://... (default $FLIPPOINT_DSN, or else "+store.DefaultDSN+")")
}

// run makes a command of a function of the store.
func (f *storeFlags) run(do func(ctx context.Context, s *store.Store, args []string) (console.Report, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// An unset shell variable must not fall back to another store.
		if cmd.Flags().Changed("dsn") && f.dsn == "" {
			return store.CheckDSN("")
		}
		s, err := store.Open(cmd.Context(), cmp.Or(f.dsn, os.Getenv("FLIPPOINT_DSN"), store.DefaultDSN))
		if err != nil {
			return fmt.Errorf("%w\n--dsn takes the dsn of the collector's consistency_store exporter", err)
		}
		defer s.Close()
		result, err := do(cmd.Context(), s, args)
		if err != nil {
			return err
		}
		if offering, ok := result.(interface{ NameStore(string) }); ok && f.dsn != "" {
			offering.NameStore(s.ShellWord())
		}
		return printReport(cmd, result)
	}
}

func one(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one %s\nUsage: %s", what, cmd.UseLine())
		}
		return nil
	}
}

func explainCommand() *cobra.Command {
	var f storeFlags
	cmd := &cobra.Command{
		Use:   "explain TRACE_ID",
		Short: "Show a stored run: which steps flipped, between what, and the guidelines that came of it",
		Args:  one("trace id"),
		RunE: f.run(func(ctx context.Context, s *store.Store, args []string) (console.Report, error) {
			id, err := record.ParseTraceID(args[0])
			if err != nil {
				return nil, err
			}
			return review.Explain(ctx, s, id)
		}),
	}
	f.declare(cmd.Flags())
	return cmd
}

func deleteCommand() *cobra.Command {
	var f storeFlags
	var traces, conversations []string
	cmd := &cobra.Command{
		Use:   "delete [--trace ID]... [--conversation ID]...",
		Short: "Remove traces or conversations from the store, for good",
		Long: `Remove what the store holds of traces or conversations, and refuse what is still on its way.
An approved guideline stays in service, without what it quoted of them.`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) > 0 || len(traces)+len(conversations) == 0 || slices.Contains(conversations, "") {
				return errors.New("name what to delete with --trace ID or --conversation ID")
			}
			for i := range traces {
				if traces[i], err = record.ParseTraceID(traces[i]); err != nil {
					return err
				}
			}
			return nil
		},
		RunE: f.run(func(ctx context.Context, s *store.Store, _ []string) (console.Report, error) {
			removed, err := s.Delete(ctx, traces, conversations)
			return review.Deletion(removed), err
		}),
	}
	f.declare(cmd.Flags())
	cmd.Flags().StringSliceVar(&traces, "trace", nil, "a trace id")
	cmd.Flags().StringArrayVar(&conversations, "conversation", nil, "a gen_ai.conversation.id")
	return cmd
}
