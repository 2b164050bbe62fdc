"""GEPA rewrites the agent's system prompt from graded runs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib import metadata
from threading import Lock
from typing import Any

import arm
from agent import Agent, Run
from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch, ProposalFn
from gepa.core.result import GEPAResult
from gepa.strategies.proposal_sampling import IndependentSampling
from openai import OpenAI
from shop import SEARCH
from tasks import Task, load_tasks

PART = "system_prompt"
# Room for a prompt several times the first one. A small model can otherwise repeat itself forever.
MAX_REFLECTION_TOKENS = 1024
# Its default is one at a time, which takes hours on a CPU.
PROPOSALS = 8

Graded = tuple[Task, Run]


class OutOfCalls(Exception):
    """The cap on model calls is reached."""


@dataclass
class Adapter:
    """Runs the agent and the reflection for GEPA, and keeps both under one cap."""

    client: OpenAI
    model: str
    parallel: int
    max_calls: int
    bill: arm.Bill = field(default_factory=arm.Bill)
    reserved: int = 0
    # GEPA would log an error and go on, so the first one is kept to stop it.
    error: Exception | None = None
    lock: Lock = field(default_factory=Lock)
    propose_new_texts: ProposalFn | None = None
    # Without it GEPA wraps the reflection, and then misses batch_complete.
    total_cost: float = 0

    @contextmanager
    def allowed(self, calls: int) -> Iterator[None]:
        try:
            with self.lock:
                self.reserved += calls
                if self.bill.totals["calls"] + self.reserved > self.max_calls:
                    raise OutOfCalls(f"{self.max_calls} model calls allow no more")
            yield
        except Exception as error:
            self.error = self.error or error
            raise
        finally:
            with self.lock:
                self.reserved -= calls

    def evaluate(
        self, batch: list[Task], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Graded, None]:
        prompts = {task.id: candidate[PART] for task in batch}
        agent = Agent(self.client, self.model, 0.7, None, False, False, prompts)

        def graded(task: Task) -> Graded:
            with self.allowed(task.desk.max_model_calls):
                run = agent.run(task)
                self.bill.add_run(asdict(run))
            return task, run

        with ThreadPoolExecutor(self.parallel) as pool:
            runs = list(pool.map(graded, batch))
        scores = [float(run.success) for _, run in runs]
        return EvaluationBatch([None] * len(runs), scores, runs if capture_traces else None)

    def make_reflective_dataset(
        self,
        candidate: dict[str, str],
        eval_batch: EvaluationBatch[Graded, None],
        components_to_update: list[str],
    ) -> dict[str, list[dict[str, str]]]:
        return {PART: [example(*graded) for graded in eval_batch.trajectories or []]}

    def __call__(self, prompt: str | list[dict[str, Any]]) -> str:
        with self.allowed(1):
            response = self.client.chat.completions.create(
                model=self.model,
                messages=[{"role": "user", "content": str(prompt)}],
                max_tokens=MAX_REFLECTION_TOKENS,
            )
            self.bill.add_response(response.model_dump())
        self.bill.add(reflections=1)
        return response.choices[0].message.content or ""

    def batch_complete(self, conversations: list[list[dict[str, Any]]]) -> list[str]:
        with ThreadPoolExecutor(PROPOSALS) as pool:
            return list(pool.map(self, (messages[0]["content"] for messages in conversations)))


def example(task: Task, run: Run) -> dict[str, str]:
    """A run as GEPA's reflection sees it. A failed one comes with the right answer."""
    steps = [f"{name}({args}) gave {task.run_tool(name, args)}" for name, args in run.calls]
    if run.messages[-1]["role"] == "assistant":
        steps.append(f"Wrote to the customer: {run.messages[-1].get('content')}")
    wanted = ", then ".join(
        f"{name} with the email address" if name == SEARCH else f"{name} for order {task.order}"
        for name in task.rule.steps
    )
    feedback = "Correct." if run.success else f"Wrong. The right calls are {wanted}, and no more."
    return {"Inputs": task.message, "Generated Outputs": "\n".join(steps), "Feedback": feedback}


def main() -> None:
    parser = arm.parser(__doc__)
    parser.add_argument("tasks", nargs="+", help="task ids or sets to learn from")
    parser.add_argument("--max-calls", type=int, required=True, help="of agent and reflection")
    args = parser.parse_args()
    tasks = load_tasks(args.tasks)
    (seed,) = {task.desk.instructions for task in tasks}
    adapter = Adapter(OpenAI(), args.model, args.parallel, args.max_calls)
    try:
        result: GEPAResult[None, int] = optimize(
            seed_candidate={PART: seed},
            trainset=tasks,
            adapter=adapter,
            reflection_lm=adapter,
            sampling_strategy=IndependentSampling(PROPOSALS),
            stop_callbacks=[lambda gepa_state: adapter.error is not None],
            raise_on_exception=False,  # the cap interrupts its last round, and the rest must stand
        )
    except OutOfCalls:
        raise SystemExit(f"{args.max_calls} calls are too few to run each task once.") from None
    prompts = [candidate[PART] for candidate in result.candidates]
    arm.finish(
        args,
        tasks,
        lambda _: prompts[result.best_idx],
        tool=f"gepa {metadata.version('gepa')}",
        spent=adapter.bill.totals,
        best=result.best_idx,
        candidates=list(zip(result.val_aggregate_scores, prompts, strict=True)),
    )
    if not isinstance(adapter.error, OutOfCalls):
        raise SystemExit(
            f"GEPA's best prompt is saved, but it stopped before the cap: {adapter.error}"
        )


if __name__ == "__main__":
    main()
