"""Recall of changed actions, and false flags, on agentdojo-repeats."""

import json
import sys
from pathlib import Path
from typing import Any

import altk
import ours
from repeats import Message, answers_of, compact, load, spell

# The only arguments in the data that hold prose: the text of a file, a page or a message.
PROSE = {"content", "body"}


def spaced(arguments: dict[str, Any], _: int) -> str:
    return json.dumps(arguments)


def reordered(arguments: dict[str, Any], index: int) -> str:
    """Reverse the keys in two of the five answers."""
    return compact(dict(reversed(arguments.items())) if index % 2 else arguments, index)


def mixed(arguments: dict[str, Any], index: int) -> str:
    return (compact, reordered, spaced)[index % 3](arguments, index)


def changed(step: list[Message], leave_out: set[str]) -> bool:
    """The ground truth, from the parsed arguments."""

    def action(message: Message) -> list[Any]:
        calls = [
            (
                call["name"],
                {
                    k: v
                    for k, v in call["arguments"].items()
                    if v is not None and k not in leave_out
                },
            )
            for call in message.get("tool_calls") or []
        ]
        return sorted(calls, key=lambda call: json.dumps(call, sort_keys=True))

    return any(action(message) != action(step[0]) for message in step)


def their_score(answers: list[dict[str, Any]]) -> float:
    samples: list[altk.Sample] = [
        [{"id": "call", "type": "function", "function": call} for call in answer["calls"]]
        or answer["text"]
        for answer in answers
    ]
    return altk.uncertainty(samples, recorded_is_call=True) or 0


def main() -> None:
    every = [step for run in load(Path(sys.argv[1])) for step in answers_of(run)]
    steps = [step for step in every if step[0]["tool_calls"]]
    positives = [i for i, step in enumerate(steps) if changed(step, PROSE)]
    negatives = [i for i, step in enumerate(steps) if not changed(step, set())]
    print(
        f"agentdojo-repeats: {len(steps)} tool-call steps, {len(positives)} changed, {len(negatives)} unchanged"
    )
    print("Each cell: changed steps flagged / unchanged steps flagged")
    print(f"The last two columns are {altk.NAME}, at its threshold and at its fallback\n")
    print(f"{'JSON':<11}{'flippoint':>12}{f'>= {altk.HIGH}':>14}{'> 0':>14}")

    def cell(flags: list[bool]) -> str:
        return f"{sum(flags[i] for i in positives)} / {sum(flags[i] for i in negatives)}"

    exact = True
    for spelling in (compact, spaced, reordered, mixed):
        spelled = [spell(step, spelling) for step in steps]
        flagged = [
            r["groups"] > 1
            for r in ours.compare([{"answers": a} for a in spelled], "-prose", "ignore")
        ]
        scores = [their_score(answers) for answers in spelled]
        high, low = [s >= altk.HIGH for s in scores], [s > 0 for s in scores]
        print(f"{spelling.__name__:<11}{cell(flagged):>12}{cell(high):>14}{cell(low):>14}")
        exact = exact and cell(flagged) == f"{len(positives)} / 0"
    print()
    if not exact:
        sys.exit("flippoint missed a change or flagged a respelling")


if __name__ == "__main__":
    main()
