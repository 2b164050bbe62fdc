"""How well flips tell the runs that fail, and the tasks whose outcome varies, from the rest."""

import argparse
import json
import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

import ours
import repeats

RESAMPLES = 2000
# AgentDojo's read-only tools are those whose names begin so.
READING = ("get_", "search_", "read_", "list_", "check_")


@dataclass(frozen=True)
class Step:
    flips: bool
    writes: bool
    instability: float


@dataclass(frozen=True)
class Run:
    task: str
    failed: bool
    steps: list[Step]


SIGNALS: dict[str, Callable[[Run], float]] = {
    "has a flip": lambda run: any(s.flips for s in run.steps),
    "instability": lambda run: fmean(s.instability for s in run.steps),
    "has a writing flip": lambda run: any(s.writes for s in run.steps),
    "instability of writing flips": lambda run: fmean(s.instability * s.writes for s in run.steps),
}

# A run's signal, and whether it is one of those to be told apart.
Point = tuple[float, bool]


def auroc(points: list[Point]) -> float | None:
    """The chance that a positive has a higher signal than a negative. A tie counts half."""
    negatives = sorted(signal for signal, positive in points if not positive)
    wins = [bisect_left(negatives, s) + bisect_right(negatives, s) for s, p in points if p]
    return fmean(wins) / 2 / len(negatives) if wins and negatives else None


def with_interval(tasks: list[list[Point]]) -> str:
    """The runs of a task are alike, so whole tasks are resampled."""
    value, draw = auroc([point for task in tasks for point in task]), random.Random(0)
    if value is None:
        return "none: one class"
    resampled = (
        auroc([point for task in draw.choices(tasks, k=len(tasks)) for point in task])
        for _ in range(RESAMPLES)
    )
    low, *_, high = quantiles([v for v in resampled if v is not None], n=40)
    return f"{value:.2f} ({low:.2f} to {high:.2f})"


def report(runs: list[Run], outcomes: list[tuple[str, bool]]) -> None:
    """A task is mixed if the outcomes have both a pass and a failure of it."""
    seen = set(outcomes)
    tasks = defaultdict(list)
    for run in runs:
        tasks[run.task].append(run)
    if unknown := tasks.keys() - {task for task, _ in seen}:
        raise SystemExit(f"these tasks have no outcome: {', '.join(sorted(unknown))}")
    mixed = {task for task in tasks if {(task, True), (task, False)} <= seen}
    print(f"{len(runs)} runs, of which {sum(run.failed for run in runs)} failed")
    print(f"{len(tasks)} tasks, of which {len(mixed)} have mixed outcomes")
    for name in ("has a flip", "has a writing flip"):
        sides = [[r.failed for r in runs if SIGNALS[name](r) == has] for has in (True, False)]
        shares = [f"{sum(side)} of {len(side)}" for side in sides]
        print(f"Failed where a run {name}: {shares[0]}; elsewhere: {shares[1]}")
    print(f"\n{'AUROC (95% interval)':<30}{'failure':<24}mixed outcomes")
    for name, signal in SIGNALS.items():
        failure = [[(signal(r), r.failed) for r in task] for task in tasks.values()]
        varies = [[(signal(r), r.task in mixed) for r in task] for task in tasks.values()]
        print(f"{name:<30}{with_interval(failure):<24}{with_interval(varies)}")
    print()


def agentdojo(data: Path) -> list[Run]:
    """A task has one run by each model. Prose is ignored, and one dissent in four is a flip."""
    runs = repeats.load(data)
    steps = [repeats.spell(s, repeats.compact) for run in runs for s in repeats.answers_of(run)]
    names = {call["name"] for step in steps for answer in step for call in answer["calls"]}
    flags = [f"-read-only={name}" for name in names if name.startswith(READING)]
    results = ours.compare([{"answers": step} for step in steps], "-prose=ignore", *flags)
    scored = (Step(r["groups"] > 1, r["writes"], r["instability"]) for r in results)
    return [
        Run(
            f"{run['suite']}/{run['task']}",
            not run["utility"],
            [next(scored) for _ in run["steps"]],
        )
        for run in runs
    ]


def json_lines(path: Path) -> Iterator[Any]:
    return map(json.loads, path.read_text(encoding="utf-8").splitlines())


def trials(traces: Path) -> Iterator[tuple[str, tuple[str, bool]]]:
    """Each trace's task, and whether it failed."""
    resources = (resource for line in json_lines(traces) for resource in line["resourceSpans"])
    for span in (s for r in resources for scope in r["scopeSpans"] for s in scope["spans"]):
        values = {a["key"]: a["value"] for a in span.get("attributes", [])}
        if success := values.get("consistency.task.success"):
            task = values["consistency.task.id"]["stringValue"]
            yield span["traceId"], (task, not success["boolValue"])


def analysed(result: Path, traces: Path) -> list[Run]:
    graded, runs = dict(trials(traces)), []
    cards = json.loads(result.read_text(encoding="utf-8"))["runs"]
    for card in cards:
        steps = [
            Step(s["flip_point"], s["flip_point"] and not s.get("read_only"), s["instability"])
            for s in card["steps"]
            if s["instability"] is not None
        ]
        if steps and card["trace_id"] in graded:
            runs.append(Run(*graded[card["trace_id"]], steps))
    if len(runs) < len(cards):
        print(f"{len(cards) - len(runs)} runs have no outcome or no scored step, and are left out")
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sources = parser.add_subparsers(dest="source", required=True)
    sources.add_parser("agentdojo").add_argument("data", type=Path)
    own = sources.add_parser("analyzed")
    own.add_argument("result", type=Path, help='scorecards under "runs", as in analyze --json')
    own.add_argument("traces", type=Path, help="the OTLP/JSON lines that it read, with outcomes")
    own.add_argument("--reruns", type=Path, help="agent.py's output, to tell mixed tasks by")
    args = parser.parse_args()
    runs = (
        agentdojo(args.data) if args.source == "agentdojo" else analysed(args.result, args.traces)
    )
    outcomes = [(run.task, run.failed) for run in runs]
    if reruns := getattr(args, "reruns", None):
        outcomes = [(run["task_id"], not run["success"]) for run in json_lines(reruns)]
    report(runs, outcomes)


if __name__ == "__main__":
    main()
