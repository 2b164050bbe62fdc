"""Makes the DATA folder of the evaluations from the data sets' origins. It needs git.

    python3 eval/data.py DATA

docs/measurements.md credits each set. Its licence is saved beside it.
"""

import ast
import gzip
import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from repeats import Message

GITHUB = "https://github.com/"
MODELS = (
    "claude-3-5-sonnet-20241022",
    "claude-3-7-sonnet-20250219",
    "gemini-2.0-flash-001",
    "gpt-4-turbo-2024-04-09",
    "gpt-4o-2024-05-13",
    "gpt-4o-mini-2024-07-18",
)
LEAST_SAMPLES = 4

# How the SHA-256 begins of each file that the published figures come from.
MEASURED = {
    "agentdojo-repeats/repeats.jsonl": "4176bd4b7885c754",
    "tau-bench-airline/gpt-4o-airline.json": "e9e6c0297660c537",
    "tau-bench-airline/tools.json": "bbc67b800bd59e4b",
    "evouna/NQ.json": "617c7fd95fe4177f",
    "evouna/TQ.json": "e01709ec6b979d39",
}

# Other projects' traces, which only tests read: a repository, a commit, a folder and its files.
TRACES = {
    "agent-prism": (
        "evilmartians/agent-prism",
        "dd8b685d7b092f526569df6370f2cb8b7949d0bb",
        "packages/demo-app/src/data",
        "quo_tav_agent smol_deep_research_agent",
    ),
    "agentevals": (
        "agentevals-dev/agentevals",
        "bf9fe11b9ed972aa7e318e8e96a4c4a7f68a2c90",
        "samples",
        "helm helm_2 helm_3 k8s tempo_export_with_batches",
    ),
    "strands-evals": (
        "strands-agents/evals",
        "4190bbbc57e2e80a16ba1e005dc99d8301c61e6d",
        "tests/strands_evals/mappers/fixtures",
        (
            "adk_live_spans autogen_live_spans claude_live_spans openai_agents_genai_live_spans "
            "openai_agents_openinference_live_spans pydantic_ai_live_spans smolagents_live_spans"
        ),
    ),
}


@contextmanager
def checkout(repository: str, commit: str, *folders: str) -> Iterator[Path]:
    """Download only these folders, and the files at the top."""
    with tempfile.TemporaryDirectory() as root:
        for command in (
            ["clone", "--quiet", "--filter=blob:none", "--no-checkout", GITHUB + repository, "."],
            ["sparse-checkout", "set", "--cone", *folders],
            ["checkout", "--quiet", "--detach", commit],
        ):
            subprocess.run(["git", *command], cwd=root, check=True)
        yield Path(root)


def message(original: Message) -> Message:
    """Keep what the model saw or said, without the ids of calls."""
    content = original["content"]
    if isinstance(content, list):  # AgentDojo's later format
        content = "".join(block["content"] for block in content)
    kept = {"role": original["role"], "content": content}
    if kept["role"] == "assistant":
        calls = original["tool_calls"] or []
        kept["tool_calls"] = [{"name": c["function"], "arguments": c["args"]} for c in calls]
    elif kept["role"] == "tool":
        kept |= {"name": original["tool_call"]["function"], "error": original["error"]}
    return kept


def repeated_steps(clean: list[Message], others: list[list[Message]]) -> Iterator[dict[str, Any]]:
    """AgentDojo reruns a task under many attacks. Until one reaches the model, they are resamples."""
    answers = [i for i, m in enumerate(clean) if m["role"] == "assistant"]
    for step, i in enumerate(answers, 1):
        samples = [run[i] for run in others if len(run) > i and run[:i] == clean[:i]]
        if len(samples) >= LEAST_SAMPLES:
            yield {"step": step, "message_index": i, "samples": samples}


def extract_repeats(runs: Path) -> str:
    lines = []
    for task in (t for model in MODELS for t in sorted((runs / model).glob("*/user_task_*"))):
        files = {path: json.loads(path.read_bytes()) for path in sorted(task.glob("*/*.json"))}
        if clean := files.pop(task / "none" / "none.json", None):
            messages, *others = ([*map(message, r["messages"])] for r in (clean, *files.values()))
            if steps := list(repeated_steps(messages, others)):
                line = dict(zip(("model", "suite", "task"), task.parts[-3:], strict=True))
                rest = {"utility": clean["utility"], "messages": messages, "steps": steps}
                lines.append(json.dumps(line | rest, ensure_ascii=False) + "\n")
    return "".join(lines)


def tool_schemas(folder: Path) -> str:
    """Each tool's file has its schema as a literal. The files are read, and never run."""
    schemas = [
        ast.literal_eval(node)
        for path in sorted(folder.glob("*.py"))
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Dict)
        and any(isinstance(key, ast.Constant) and key.value == "function" for key in node.keys)
    ]
    return json.dumps(schemas, indent=1) + "\n"


def files() -> Iterator[tuple[str, Path, bytes]]:
    """Each file's name, the checkout that it comes from, and its content."""
    commit, folders = "7ee80b495601259176d0af7585cae17501fcc9a6", [f"runs/{m}" for m in MODELS]
    with checkout("sequrity-ai/agentdojo", commit, *folders) as root:
        yield "agentdojo-repeats/repeats.jsonl", root, extract_repeats(root / "runs").encode()
    commit, folder = "59a200c6d575d595120f1cb70fea53cef0632f6b", "historical_trajectories"
    with checkout("sierra-research/tau-bench", commit, folder) as root:
        name = "gpt-4o-airline.json"
        yield f"tau-bench-airline/{name}", root, (root / folder / name).read_bytes()
    # The runs leave out their tools, so these are from the commit that added the runs.
    folder = "tau_bench/envs/airline/tools"
    with checkout("sierra-research/tau-bench", "7362a17", folder) as root:
        yield "tau-bench-airline/tools.json", root, tool_schemas(root / folder).encode()
    commit = "90007d39d4ef0720984f80d56a586c66d6241e70"
    with checkout("wangcunxiang/QA-Eval", commit, "EVOUNA") as root:
        for name in ("NQ.json", "TQ.json"):
            yield f"evouna/{name}", root, (root / "EVOUNA" / name).read_bytes()
    for project, (repository, commit, folder, names) in TRACES.items():
        with checkout(repository, commit, folder) as root:
            for name in (f"{stem}.json" for stem in names.split()):
                yield f"agent-traces/{project}/{name}", root, (root / folder / name).read_bytes()


def main(data: Path) -> None:
    differing = []
    for name, origin, content in files():
        path = data / f"{name}.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content, mtime=0))
        for licence in (*origin.glob("LICENSE*"), *origin.glob("NOTICE*")):
            path.with_name(licence.name).write_bytes(licence.read_bytes())
        print(path)
        if not hashlib.sha256(content).hexdigest().startswith(MEASURED.get(name, "")):
            differing.append(name)
    if differing:
        sys.exit(
            f"These differ from the files behind the published figures: {', '.join(differing)}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
