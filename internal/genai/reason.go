package genai

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
)

// Reason says why a step has no score. The list is fixed, since it is a metric label.
type Reason string

var fixes = map[Reason]string{}

func reason(name, fix string) Reason {
	fixes[Reason(name)] = fix
	return Reason(name)
}

func (r Reason) Error() string { return string(r) }

// Fix tells the user what happened and what to change.
func (r Reason) Fix() string { return fixes[r] }

// Named is a reason with the name of the setting or field that it is about.
type Named struct {
	Reason
	Name string
}

func (n Named) Error() string { return string(n.Reason) + ": " + n.Name }

func (n Named) Unwrap() error { return n.Reason }

var (
	plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)
	modelName = regexp.MustCompile(`^[\w./:@-]{1,128}$`)
)

// Naming adds a name to the reason. It may come from a span, so only a plain one is repeated.
func (r Reason) Naming(name string) error { return r.naming(name, plainName) }

// NamingModel is Naming for a model, whose name may be a path with a tag.
func (r Reason) NamingModel(name string) error { return r.naming(name, modelName) }

func (r Reason) naming(name string, allowed *regexp.Regexp) error {
	if !allowed.MatchString(name) {
		return r
	}
	return Named{r, name}
}

// Reasons lists every reason, sorted.
func Reasons() []Reason { return slices.Sorted(maps.Keys(fixes)) }

// ReasonOf returns the reason that err carries.
func ReasonOf(err error) Reason {
	if r, ok := errors.AsType[Reason](err); ok {
		return r
	}
	if errors.Is(err, context.Canceled) {
		return Shutdown
	}
	return InternalError
}

// Reasons that lie in our own scheduling.
var (
	OverBudget      = reason("budget", "The budget had no room for this run, or for all of its steps. Raise the budget, or lower sampling_percentage.")
	CallTooCostly   = reason("call_exceeds_budget", "One call could cost more than the whole budget. Raise the budget.")
	BudgetUnsaved   = reason("budget_unsaved", "The storage extension could not save the budget, so no call went out. Check its disk.")
	Overload        = reason("overload", "The buffer was full, so the run was dropped. Check that the endpoint answers, then raise max_buffered_mib or lower sampling_percentage.")
	TooManySteps    = reason("too_many_steps", "The trace has more spans than any one run should. Start a new trace for each run.")
	Shutdown        = reason("shutdown", "The process stopped or reloaded before the step was analysed.")
	NoEndpoint      = reason("no_endpoint", "No endpoint's models match the recorded model. Add one under endpoints.")
	OtherHost       = reason("other_host", "Production sent the call to a host or provider that no endpoint for its model serves; flippoint check --config names it. Add an endpoint there, or list it in recorded_hosts if an endpoint may have its prompts.")
	ConditionFailed = reason("condition_failed", "An include or exclude condition failed on the span or an ancestor, as ParseJSON does on cut JSON or a missing attribute, so the prompt was held back. Guard the condition, or record the attribute whole.")
	MissingAncestor = reason("missing_ancestor", "An ancestor of the span had not arrived when the run ended, and exclude might have matched it, so the prompt was held back. Raise idle_timeout and put the processor before any filter, or exclude only by resource attributes.")
	OwnCall         = reason("own_call", "A gateway traced one of flippoint's own calls. Nothing needs changing.")
	Cleared         = reason("hunt_cleared", "The step looked stable to a hunt, which then drew too few samples for a score.")
	InternalError   = reason("internal_error", "flippoint failed on this step. Please report it, with the log line.")
)

// CommandFix is Fix for the command line, which has flags where the collector has keys.
func (r Reason) CommandFix() string {
	switch r {
	case OverBudget, CallTooCostly:
		return "--max-tokens had no room for this. Raise it to score more."
	case Shutdown:
		return "The analysis was interrupted first."
	case NoToolSchemas, MissingTools:
		return r.Fix() + " Here that is --tools FILE, the JSON tools array that the agent sends."
	}
	return r.Fix()
}
