"""Reads agentdojo-repeats, which data.py makes."""

import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
Spelling = Callable[[dict[str, Any], int], str]


def load(data: Path) -> list[dict[str, Any]]:
    with gzip.open(data / "agentdojo-repeats" / "repeats.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def answers_of(run: dict[str, Any]) -> list[list[Message]]:
    """Return the recorded answer and the first four samples of each step."""
    return [[run["messages"][s["message_index"]], *s["samples"][:4]] for s in run["steps"]]


def compact(arguments: dict[str, Any], _: int) -> str:
    return json.dumps(arguments, separators=(",", ":"))


def spell(step: list[Message], spelling: Spelling) -> list[dict[str, Any]]:
    return [
        {
            "text": message.get("content") or "",
            "calls": [
                {"name": call["name"], "arguments": spelling(call["arguments"], i)}
                for call in message.get("tool_calls") or []
            ],
        }
        for i, message in enumerate(step)
    ]
