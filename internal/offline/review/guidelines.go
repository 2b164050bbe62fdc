// Package review is the commands on a collector's store: explain, guidelines and delete.
// It reads and writes the store, exports to ALTK-Evolve, and calls no model.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/offline/console"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

// storedGuideline is a guideline's current text, and where it stands.
type storedGuideline struct {
	record.Guideline
	Status   record.Status `json:"status"`
	Agent    string        `json:"agent"`
	TextID   string        `json:"text_id"`
	Seen     int           `json:"seen"`
	LastSeen time.Time     `json:"last_seen"`
	// Waiting counts the texts that could be approved, and Objection is harm found after the approval.
	Waiting   int                `json:"texts_waiting"`
	Objection *record.Validation `json:"objection,omitempty"`
}

func storedGuidelineOf(g *record.MergedGuideline) storedGuideline {
	return storedGuideline{g.Record(), g.Status(), g.Agent, g.Current().ID, g.Seen, g.LastSeen, len(g.Waiting()), g.Current().Objection}
}

func storedGuidelines(guidelines []record.MergedGuideline) []storedGuideline {
	stored := make([]storedGuideline, len(guidelines))
	for i := range guidelines {
		stored[i] = storedGuidelineOf(&guidelines[i])
	}
	return stored
}

// List lists the guidelines in scope. An empty status stands for all.
func List(ctx context.Context, s *store.Store, scope store.Scope, status string) (console.Report, error) {
	statuses := record.Statuses()
	wanted := record.Status(strings.ToLower(status))
	if wanted != "" && !slices.Contains(statuses, wanted) {
		return nil, fmt.Errorf("--status must be one of %v", statuses)
	}
	all, err := s.Guidelines(ctx, scope)
	listed := slices.DeleteFunc(storedGuidelines(all), func(g storedGuideline) bool { return wanted != "" && g.Status != wanted })
	slices.SortStableFunc(listed, func(a, b storedGuideline) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status), b.Seen-a.Seen)
	})
	return &guidelineList{listed, wanted != "" || scope != store.Scope{}}, err
}

type guidelineList struct {
	Guidelines []storedGuideline `json:"guidelines"`
	filtered   bool
}

func (l *guidelineList) Print(w io.Writer) {
	switch {
	case len(l.Guidelines) == 0 && l.filtered:
		fmt.Fprintln(w, "No guideline matches.")
		return
	case len(l.Guidelines) == 0:
		fmt.Fprintln(w, "No guideline has been written yet. With guidelines enabled, one is written when a step flips and the budget has room.")
		return
	}
	const shortID = 12
	t := console.NewTable(w)
	t.Row("ID", "STATUS", "AGENT", "SEEN", "MISSES WITHOUT", "WITH", "GUIDELINE")
	for _, g := range l.Guidelines {
		status, v := string(g.Status), g.Metadata.Validation
		switch {
		case g.Status != record.Approved:
		case g.Objection != nil:
			status += ", harm found"
		case g.Waiting > 0:
			status += ", rewrite waits"
		}
		switch {
		case v.Contradicted && g.Status != record.Rejected && g.Status != record.Retired:
			status += ", outcomes contradict it"
		case g.Status == record.Undecided && v.Hinted:
			status += ", hinted"
		}
		if record.HarmUntested(&g.Metadata, g.Objection) {
			status += ", harm untested"
		}
		t.Row(g.ID[:min(len(g.ID), shortID)], status, g.Agent, g.Seen, misses(v.Without), misses(v.With), g.Content)
	}
	_ = t.Flush()
}

func misses(arm record.Arm) string {
	if arm.Samples == 0 {
		return "not tested"
	}
	return fmt.Sprintf("%d of %d", arm.Misses, arm.Samples)
}

// Decided reports on a guideline that was just approved or retired.
func Decided(g *record.MergedGuideline) console.Report {
	return &decided{storedGuideline: storedGuidelineOf(g)}
}

type decided struct {
	storedGuideline
	commands
}

func (d *decided) Print(w io.Writer) {
	console.Guideline(w, &d.Guideline, d.Objection)
	if d.Status == record.Approved {
		fmt.Fprintf(w, "\nIt is served from now on. To take it back: %s\n", d.command("retire", d.ID))
		return
	}
	fmt.Fprintln(w, "\nIt is not served. If it was exported, export again to take it back there too.")
}

// Add stores a guideline that a person asked for.
func Add(ctx context.Context, s *store.Store, g *record.Guideline) (console.Report, error) {
	refused, err := s.Write(ctx, record.Batch{Guidelines: []record.Guideline{*g}})
	if err = errors.Join(append(refused, err)...); err != nil {
		return nil, err
	}
	h, err := s.History(ctx, g.ID)
	if errors.Is(err, store.ErrNotFound) || (err == nil && h.Text(record.TextID(g.Content)) == nil) {
		return nil, errors.New("the store took nothing, since the case's trace was deleted from it")
	}
	return &added{Guideline: *g, Status: g.Metadata.Status, TextID: record.TextID(g.Content)}, err
}

type added struct {
	commands
	record.Guideline
	Status record.Status `json:"status"`
	TextID string        `json:"text_id"`
}

func (a *added) Print(w io.Writer) {
	console.Guideline(w, &a.Guideline, nil)
	if a.Status.Approvable() {
		fmt.Fprintf(w, "\nTo serve it: %s\n", a.command("approve", a.ID, "--text", a.TextID))
	}
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// commands words the commands that a report offers.
type commands struct{ dsnFlag string }

// NameStore has the commands name their store, by a word for the shell.
func (c *commands) NameStore(word string) { c.dsnFlag = " --dsn " + word }

func (c *commands) command(args ...string) string {
	return console.Safe("flippoint guidelines " + strings.Join(args, " ") + c.dsnFlag)
}
