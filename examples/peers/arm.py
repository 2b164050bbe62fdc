"""What the two comparisons share: their arguments, their bill and their output."""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

from tasks import Task, load_tasks


class Bill:
    """The model calls and tokens that an arm spent on learning."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self.lock = Lock()

    def add(self, **amounts: int) -> None:
        with self.lock:
            self.totals.update(amounts)

    def add_response(self, response: dict[str, Any]) -> None:
        usage = response["usage"]
        self.add(
            calls=1,
            samples=len(response["choices"]),
            input_tokens=usage["prompt_tokens"],
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            output_tokens=usage["completion_tokens"],
        )

    def add_run(self, run: dict[str, Any]) -> None:
        calls = sum(message["role"] == "assistant" for message in run["messages"])
        tokens = {key: run[key] for key in ("input_tokens", "cached_tokens", "output_tokens")}
        self.add(calls=calls, samples=calls, **tokens)


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", required=True)
    parser.add_argument("--prompts", type=Path, required=True, help="gets each task's, as JSON")
    parser.add_argument("--report", type=Path, required=True, help="gets the cost, as JSON")
    parser.add_argument("--parallel", type=int, default=4, help="tasks at a time")
    return parser


def finish(
    args: argparse.Namespace, tasks: list[Task], prompt: Callable[[Task], str], **report: Any
) -> None:
    """Save the report, and the prompt of each task and of its sibling."""
    tasks = tasks + load_tasks([f"{task.id}-sibling" for task in tasks])
    prompts = {task.id: prompt(task) for task in tasks}
    for path, content in ((args.report, report), (args.prompts, prompts)):
        path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
