"""A help desk agent on the OpenAI SDK. It prints one JSON line for each graded run.

OPENAI_BASE_URL names the model server, and OTEL_EXPORTER_OTLP_ENDPOINT the collector.
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path

import guidelines
from openai import InternalServerError, OpenAI
from openai.types.chat import ChatCompletionMessageParam, ChatCompletionMessageToolCallParam
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from tasks import Call, Task, actions, load_tasks

NAME = "help-desk"

tracer = trace.get_tracer(NAME)


@dataclass
class Run:
    task_id: str
    success: bool = False
    calls: list[Call] = field(default_factory=list)
    guideline_ids: list[str] = field(default_factory=list)
    # The last tool and the id, for each guideline that came.
    deliveries: list[tuple[str, str]] = field(default_factory=list)
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    messages: list[ChatCompletionMessageParam] = field(default_factory=list)


@dataclass
class Agent:
    client: OpenAI
    model: str
    temperature: float
    store: str | None
    use_mcp: bool
    send_outcome: bool
    # By task id, a system prompt in place of the desk's.
    instructions: dict[str, str] = field(default_factory=dict)

    def run(self, task: Task) -> Run:
        run = Run(task.id)
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": NAME,
            "consistency.task.id": task.id,
        }
        with tracer.start_as_current_span(f"invoke_agent {NAME}", attributes=attributes) as span:
            try:
                self.act(task, run)
            except InternalServerError as error:
                # llama.cpp's answer to a call of a tool that does not exist. The run has failed.
                if "Failed to parse" not in str(error):
                    raise
            run.success = task.solved_by(run.calls)
            if self.send_outcome:
                span.set_attribute("consistency.task.success", run.success)
        return run

    def guided(
        self, task: Task, messages: list[ChatCompletionMessageParam]
    ) -> AbstractContextManager[list[str]]:
        if not self.store:
            return nullcontext([])
        fetch = guidelines.over_mcp if self.use_mcp else guidelines.over_http
        return guidelines.guided(self.store, NAME, task.message, messages, fetch)

    def act(self, task: Task, run: Run) -> None:
        """Ask the model until it takes an action or stops calling tools."""
        messages = run.messages = [
            {"role": "system", "content": self.instructions.get(task.id, task.desk.instructions)},
            {"role": "user", "content": task.message},
        ]
        for _ in range(task.desk.max_model_calls):
            with self.guided(task, messages) as ids:
                response = self.client.chat.completions.create(
                    model=self.model,
                    messages=messages,
                    tools=task.desk.tools,
                    temperature=self.temperature,
                    max_tokens=48,
                )
            run.guideline_ids += ids
            run.deliveries += [(run.calls[-1][0] if run.calls else "", id_) for id_ in ids]
            if response.usage:
                run.input_tokens += response.usage.prompt_tokens
                run.output_tokens += response.usage.completion_tokens
                if details := response.usage.prompt_tokens_details:
                    run.cached_tokens += details.cached_tokens or 0
            answer = response.choices[0].message
            calls: list[ChatCompletionMessageToolCallParam] = []
            messages.append({"role": "assistant", "content": answer.content, "tool_calls": calls})
            for call in answer.tool_calls or []:
                if call.type != "function":
                    continue
                name, arguments = call.function.name, call.function.arguments
                calls.append(
                    {
                        "id": call.id,
                        "type": "function",
                        "function": {"name": name, "arguments": arguments},
                    }
                )
                result = execute(task, name, arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
                run.calls.append((name, arguments))
            # A call that was cut short is not JSON, and the server would refuse it as history.
            if actions(run.calls) or not calls or response.choices[0].finish_reason == "length":
                return


def execute(task: Task, name: str, arguments: str) -> str:
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    with tracer.start_as_current_span(f"execute_tool {name}", attributes=attributes):
        return task.run_tool(name, arguments)


def can_be_guided(store: str, task: Task) -> bool:
    queries = (
        {"agent": NAME, "task": task.message, "last_tool": tool, "last_result": result}
        for tool, result in task.turns()
    )
    return any(guidelines.over_http(store, query)["guidelines"] for query in queries)


def start_tracing() -> None:
    # A replay needs the messages and tool schemas, which are left out by default.
    os.environ.setdefault("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    OpenAIInstrumentor().instrument()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", help="task ids or sets from the CSV files here")
    parser.add_argument("--model", required=True)
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--runs", type=int, default=1, help="runs of each task")
    parser.add_argument("--parallel", type=int, default=8, help="tasks at a time")
    parser.add_argument("--store", help="fetch guidelines from here: http://localhost:8890")
    parser.add_argument("--mcp", action="store_true", help="fetch them over MCP")
    parser.add_argument("--guided-only", action="store_true", help="skip tasks that can get none")
    parser.add_argument("--no-outcome", action="store_true", help="leave it out of the traces")
    parser.add_argument("--instructions", type=Path, help="JSON: a system prompt for each task id")
    parser.add_argument("--messages", action="store_true", help="print each run's messages too")
    args = parser.parse_args()
    if (args.mcp or args.guided_only) and not args.store:
        parser.error("--mcp and --guided-only need --store")

    tasks = load_tasks(args.tasks)
    if args.guided_only:
        tasks = [task for task in tasks if can_be_guided(args.store, task)]
    if "OTEL_EXPORTER_OTLP_ENDPOINT" in os.environ:
        start_tracing()
    client = OpenAI(api_key=os.environ.get("OPENAI_API_KEY", "none"))
    agent = Agent(client, args.model, args.temperature, args.store, args.mcp, not args.no_outcome)
    if args.instructions:
        prompts = json.loads(args.instructions.read_text(encoding="utf-8"))
        agent.instructions = {task.id: prompts[task.id] for task in tasks}
    with ThreadPoolExecutor(args.parallel) as pool:
        # The runs of a task follow each other, so that the server has its prompt cached.
        for runs in pool.map(lambda task: [agent.run(task) for _ in range(args.runs)], tasks):
            for run in runs:
                line = asdict(run)
                if not args.messages:
                    del line["messages"]
                print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
