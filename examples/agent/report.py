"""Prints the figures of an experiment from the files in its folder."""

import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from tasks import load_tasks

RUNS = 5
RESAMPLES = 10_000
PEERS = ("altk", "gepa")

Figures = dict[str, dict[str, float]]


def read_runs(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def with_unreached(fresh: list[Any], unguided: list[Any]) -> list[Any]:
    """A task that can get no guideline sends the same requests as without, and keeps those runs."""
    reached = {run["task_id"] for run in fresh}
    return fresh + [run for run in unguided if run["task_id"] not in reached]


def figures_of(runs: list[Any]) -> Figures:
    """Each figure of each task, in points."""
    outcomes = defaultdict(list)
    for run in runs:
        outcomes[run["task_id"]].append(run["success"])
    if short := [task for task, passed in outcomes.items() if len(passed) != RUNS]:
        raise SystemExit(f"these tasks do not have {RUNS} runs: {', '.join(short)}")
    mean = {task: 100 * fmean(passed) for task, passed in outcomes.items()}
    every = {task: 100.0 * all(passed) for task, passed in outcomes.items()}
    return {"Mean@5": mean, "Pass^5": every, "Gap": {t: mean[t] - every[t] for t in outcomes}}


def paired(before: dict[str, float], after: dict[str, float]) -> tuple[float, float, float]:
    """The mean change, and its 95% interval from resampling the tasks."""
    if before.keys() != after.keys():
        raise SystemExit(f"only one arm has {', '.join(sorted(before.keys() ^ after.keys()))}")
    changes, draw = [after[task] - before[task] for task in sorted(before)], random.Random(0)
    means = [fmean(draw.choices(changes, k=len(changes))) for _ in range(RESAMPLES)]
    low, *_, high = quantiles(means, n=40)
    return fmean(changes), low, high


def right_deliveries(runs: list[Any], guidelines: list[Any]) -> list[bool]:
    """For each delivery, whether its guideline steers to the call that the policy wants there."""
    targets = {g["id"]: g["metadata"]["validation"]["target_action"] for g in guidelines}
    tasks = {task.id: task for task in load_tasks([run["task_id"] for run in runs])}
    return [
        targets[id_].partition("(")[0] == tasks[run["task_id"]].next_tool(last_tool)
        for run in runs
        for last_tool, id_ in run["deliveries"]
    ]


def tokens_of(runs: list[Any]) -> str:
    kinds = ("input", "cached", "output")
    return ", ".join(f"{sum(run[f'{kind}_tokens'] for run in runs):,} {kind}" for kind in kinds)


def print_learning(folder: Path, arm: str, guidelines: list[Any]) -> None:
    runs = read_runs(folder / f"{arm}-baseline.jsonl")
    print(f"\n== Learning from {arm}\n{len(runs)} baseline runs; tokens: {tokens_of(runs)}")
    totals: Counter[str] = Counter()
    for line in (folder / f"{arm}-metrics.txt").read_text(encoding="utf-8").splitlines():
        labels = re.findall(r'\b(?:purpose|type|verdict|reason)="(\w+)"', line)
        totals[" ".join([re.split("[{ ]", line)[0], *labels])] += int(float(line.split()[-1]))
    for name, total in sorted(totals.items()):
        print(f"{name}: {total:,}")
    for guideline in guidelines:
        meta = guideline["metadata"]
        print(f"{guideline['id'][:8]} {meta['status']}: {guideline['content']}")
        if note := meta["validation"].get("note"):
            print(f"         {note}")


def change_text(before: dict[str, float], after: dict[str, float]) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*paired(before, after))


def print_arm(path: Path, control: Path, guidelines: list[Any]) -> Figures:
    fresh, unguided = read_runs(path), read_runs(control)
    runs = with_unreached(fresh, unguided)
    print(f"\n== {path.stem}\n{len(runs)} runs, {len(fresh)} its own; tokens: {tokens_of(runs)}")
    before, figures = figures_of(unguided), figures_of(runs)
    for name, by_task in figures.items():
        change = f" {change_text(before[name], by_task)}" if control != path else ""
        print(f"{name}: {fmean(by_task.values()):.1f}{change}")
    if guidelines:
        right = right_deliveries(fresh, guidelines)
        reached = {run["task_id"] for run in fresh if run["deliveries"]}
        print(f"Deliveries: {sum(right)} of {len(right)} right, to {len(reached)} tasks")
    return figures


def main(folder: Path) -> None:
    ours: dict[str, Figures] = {}
    for arm in ("none", "outcomes", "hints", *PEERS):
        guidelines = []
        if (learnt := folder / f"{arm}-guidelines.json").exists():
            guidelines = json.loads(learnt.read_text(encoding="utf-8"))["guidelines"]
            print_learning(folder, arm, guidelines)
        if (learnt := folder / f"{arm}-report.json").exists():
            report = json.loads(learnt.read_text(encoding="utf-8"))
            print(f"\n== Learning by {report['tool']}\n{report['spent']}")
        for tasks in ("", "-sibling"):
            path, control = folder / f"{arm}{tasks}.jsonl", folder / f"none{tasks}.jsonl"
            if not path.exists() or not control.exists():
                continue
            figures = print_arm(path, control, guidelines)
            if arm == "outcomes":
                ours[tasks] = figures
            elif arm in PEERS and tasks in ours:
                print("Our lead in Pass^5:", change_text(figures["Pass^5"], ours[tasks]["Pass^5"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
