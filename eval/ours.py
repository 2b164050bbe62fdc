"""flippoint's comparison, through the program in eval/compare."""

import json
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parent.parent / "bin" / "eval-compare"


def compare(
    steps: list[dict[str, Any]], *flags: str, program: Path = PROGRAM
) -> list[dict[str, Any]]:
    """Return, for each step, the result that eval/compare/main.go describes."""
    lines = "".join(json.dumps(step) + "\n" for step in steps)
    done = subprocess.run(
        [program, *flags], input=lines, stdout=subprocess.PIPE, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]
