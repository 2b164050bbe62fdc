"""ALTK-Evolve writes guidelines from one run of each task, stores them, and retrieves them.

These are the steps of its save_trajectory and get_relevant_guidelines tools, with the
accurate consistency method. It gets four favours: its writer sees the system prompt, its
JSON is constrained, guidelines survive a failed merge, and they are consolidated at the end.
"""

import json
import logging
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import altk
import arm
import httpx
import litellm
from altk_evolve.config.evolve import EvolveConfig
from altk_evolve.config.filesystem import FilesystemSettings
from altk_evolve.config.llm import llm_settings
from altk_evolve.frontend.client.evolve_client import EvolveClient
from altk_evolve.llm.guidelines.consistency_guidelines import generate_consistency_guidelines
from altk_evolve.llm.guidelines.retrieval import format_selection
from altk_evolve.schema.core import Entity
from altk_evolve.schema.exceptions import EvolveException
from tasks import Task, load_tasks

NAMESPACE = "evolve"
# Its writer sets no limit, and a small model can repeat itself until the context is full.
MAX_WRITER_TOKENS = 1536


def use_model(model: str, bill: arm.Bill) -> None:
    llm_settings.guidelines_model = llm_settings.conflict_resolution_model = model
    # It constrains its JSON only for the models that LiteLLM knows to allow that.
    abilities = {"litellm_provider": "openai", "mode": "chat", "supports_response_schema": True}
    litellm.register_model({model: abilities})
    litellm.OpenAIConfig(max_tokens=MAX_WRITER_TOKENS)

    def count(response: httpx.Response) -> None:
        if response.is_success:
            bill.add_response(json.loads(response.read()))

    litellm.client_session = httpx.Client(event_hooks={"response": [count]})


@dataclass
class Learner:
    store: Any
    merge: bool
    failures: list[str] = field(default_factory=list)

    def learn(self, task: Task, run: dict[str, Any]) -> None:
        system, *messages = run["messages"]
        trajectory = {"context_messages": [system], "messages": messages, "tools": task.desk.tools}
        try:
            results = generate_consistency_guidelines(trajectory)
        except (EvolveException, litellm.JSONSchemaValidationError) as error:
            self.fail(task, error)
            return
        entities = [
            Entity(
                type="guideline",
                content=guideline.content,
                metadata={
                    **guideline.model_dump(exclude={"content", "evidence"}),
                    "source_task_id": task.id,
                    "task_description": result.task_description,
                    "generation_method": "consistency",
                    "support": 1,
                },
            )
            for result in results
            for guideline in result.guidelines
        ]
        print(f"{task.id}: {len(entities)} guidelines")
        if not entities:
            return
        try:
            self.store.update_entities(NAMESPACE, entities, enable_conflict_resolution=self.merge)
        except EvolveException as error:
            self.fail(task, error)
            self.store.update_entities(NAMESPACE, entities, enable_conflict_resolution=False)

    def fail(self, task: Task, error: Exception) -> None:
        self.failures.append(f"{task.id}: {str(error)[:200]}")
        print(self.failures[-1])

    def prompt(self, task: Task) -> str:
        selection = self.store.select_guidelines(NAMESPACE, task.message)
        return task.desk.instructions + (
            f"\n\n{format_selection(selection)}" if selection.all else ""
        )


def main() -> None:
    parser = arm.parser(__doc__)
    parser.add_argument("baseline", type=Path, help="the output of agent.py --messages")
    parser.add_argument("--no-merge", action="store_true", help="skip its conflict resolution")
    parser.add_argument("--no-consolidate", action="store_true", help="so it has no core")
    args = parser.parse_args()
    runs: dict[str, Any] = {}
    for run in map(json.loads, args.baseline.read_text(encoding="utf-8").splitlines()):
        if "messages" not in run:
            parser.error(f"{args.baseline} has no messages. Make it with agent.py --messages.")
        runs.setdefault(run["task_id"], run)
    tasks, baseline, bill = load_tasks(list(runs)), arm.Bill(), arm.Bill()
    for run in runs.values():
        baseline.add_run(run)
    logging.disable(logging.INFO)
    use_model(args.model, bill)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(args.parallel) as pool:
        store = EvolveClient(EvolveConfig(settings=FilesystemSettings(data_dir=folder)))
        store.create_namespace(NAMESPACE)
        learner = Learner(store, merge=not args.no_merge)
        list(pool.map(learner.learn, tasks, runs.values()))
        if not args.no_consolidate:
            print(store.consolidate_guidelines(NAMESPACE))
        stored = store.get_all_entities(NAMESPACE, limit=10_000)
        arm.finish(
            args,
            tasks,
            learner.prompt,
            tool=altk.NAME,
            baseline=baseline.totals,
            spent=bill.totals,
            failures=learner.failures,
            guidelines=[{"content": e.content, "support": e.metadata["support"]} for e in stored],
        )


if __name__ == "__main__":
    main()
