"""The cost of one call, of a request's tools and of a Toolbox, beside bare pydantic and pydantic-ai.

Each figure is wall time: the best of many short runs, with the sides taking turns.
pydantic-ai's cost is what the work adds to an agent run on a stand-in model that has
OpenAI's profile, so neither side pays for an SDK or for HTTP.
"""

import asyncio
import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from timeit import timeit
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic_ai import Agent, FunctionToolset, Tool
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai.profiles.openai import openai_model_profile

from benchmarks.rows import Row

_PACKAGE = "calls_bench"
_TOOLS = 100
_CALLS = 20
_ROUNDS = 60
_ARGUMENTS = '{"city": "Beijing", "days": 3, "unit": "celsius"}'
_SPEC = {
    "description": "Get the daily forecast for a city.",
    "effect": "read",
    "parameters": {
        "type": "object",
        "required": ["city"],
        "properties": {
            "city": {"type": "string", "description": "The city's name."},
            "days": {"type": "integer", "minimum": 1, "maximum": 7, "default": 3},
            "unit": {"enum": ["celsius", "fahrenheit"], "default": "celsius"},
        },
    },
}


class Args(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    city: str = Field(description="The city's name.")
    days: int = Field(default=3, ge=1, le=7)
    unit: Literal["celsius", "fahrenheit"] = "celsius"


def forecast(args: Args) -> dict[str, object]:
    return {"city": args.city, "temperature": 21.5, "unit": args.unit}


async def async_forecast(args: Args) -> dict[str, object]:
    return forecast(args)


def rows(folder: Path) -> Iterator[Row]:
    package = _compiled(folder)
    with asyncio.Runner() as runner:
        yield from _one_call(package, runner)
        yield _one_async_call(package, runner)
        yield _request_tools(package, runner)
    yield _new_toolbox(package)


def _one_call(package: Any, runner: asyncio.Runner) -> Iterator[Row]:
    def ours(**options: object) -> Callable[[], object]:
        tools = package.Toolbox(package.bench.TOOLS["tool_0"].bind(forecast), **options)
        calls = [package.Call("tool_0", _ARGUMENTS, "id", package.targets.openai)]
        assert json.loads(tools.run(calls)[0].content) == json.loads(bare())
        return lambda: tools.run(calls)

    def bare() -> str:
        return json.dumps(forecast(Args.model_validate_json(_ARGUMENTS)))

    inline, floor = _best((ours(policy={"*": {"timeout": None}}), 50), (bare, 200))
    yield Row("One call, no timeout", inline, floor, "µs", "pydantic + json.dumps", 4)

    threaded, many, one = _best(
        (ours(), 20),
        (_agent_run(runner, tools=1, calls=1 + _CALLS), 1),
        (_agent_run(runner, tools=1, calls=1), 1),
    )
    peer = (many - one) / _CALLS
    yield Row("One call, default policy", threaded, peer, "µs", "pydantic-ai", 1 / 5)


def _one_async_call(package: Any, runner: asyncio.Runner) -> Row:
    tools = package.Toolbox(package.bench.TOOLS["tool_0"].bind(async_forecast))
    calls = [package.Call("tool_0", _ARGUMENTS, "id", package.targets.openai)]

    async def turns() -> None:
        for _ in range(_CALLS):
            [result] = await tools.arun(calls)
            assert result.status == "ok"

    ours, many, one = _best(
        (lambda: runner.run(turns()), 1),
        (_agent_run(runner, tools=1, calls=1 + _CALLS, handler=async_forecast), 1),
        (_agent_run(runner, tools=1, calls=1, handler=async_forecast), 1),
    )
    peer = (many - one) / _CALLS
    return Row(
        "One call, async handler", ours / _CALLS, peer, "µs", "pydantic-ai", 1 / 5
    )


def _request_tools(package: Any, runner: asyncio.Runner) -> Row:
    tools = package.Toolbox([t.bind(forecast) for t in package.bench.TOOLS.values()])
    target = package.targets.openai
    assert len(target.tools(tools)) == _TOOLS + 1  # with read_result
    ours, full, empty = _best(
        (lambda: target.tools(tools), 20),
        (_agent_run(runner, tools=_TOOLS, calls=0), 1),
        (_agent_run(runner, tools=0, calls=0), 1),
    )
    work = f"A request's tools, {_TOOLS} tools"
    return Row(work, ours, full - empty, "µs", "pydantic-ai", 1 / 20)


def _new_toolbox(package: Any) -> Row:
    """From an object that holds one request's dependencies, with a method for each tool."""
    names = list(package.bench.TOOLS)

    def method(self: object, args: Args) -> dict[str, object]:
        return forecast(args)

    handlers = type("Handlers", (), dict.fromkeys(names, method))

    def ours() -> object:
        return package.Toolbox(package.bench.bind(handlers()), within=nullcontext)

    def theirs() -> object:
        own = handlers()
        return FunctionToolset([Tool(getattr(own, name), name=name) for name in names])

    made, peer = _best((ours, 20), (theirs, 1))
    work = f"A Toolbox for one request, {_TOOLS} tools"
    return Row(work, made, peer, "µs", "pydantic-ai's FunctionToolset", None)


def _agent_run(
    runner: asyncio.Runner,
    tools: int,
    calls: int,
    handler: Callable[..., Any] = forecast,
) -> Callable[[], object]:
    """A run with so many tools on offer, whose model makes so many calls and answers."""

    async def model(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        if calls and len(messages) == 1:
            return ModelResponse(
                [ToolCallPart("tool_0", _ARGUMENTS, str(n)) for n in range(calls)]
            )
        results = [
            part.model_response_str()
            for part in messages[-1].parts
            if isinstance(part, ToolReturnPart)
        ]
        assert (len(info.function_tools), len(results)) == (tools, calls)
        return ModelResponse([TextPart("Done.")])

    description = str(_SPEC["description"])
    agent = Agent(
        FunctionModel(model, profile=openai_model_profile("gpt-5.5")),
        tools=[
            Tool(handler, name=f"tool_{n}", description=description)
            for n in range(tools)
        ],
    )
    return lambda: runner.run(agent.run("Go."))


def _best(*sides: tuple[Callable[[], object], int]) -> list[float]:
    """The least microseconds that each function takes, in runs of so many calls."""
    rounds = [
        [timeit(work, number=number) / number * 1e6 for work, number in sides]
        for _ in range(_ROUNDS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def _compiled(folder: Path) -> Any:
    project = folder / "calls"
    (project / "specs").mkdir(parents=True)
    tools = {f"tool_{n}": _SPEC for n in range(_TOOLS)}
    spec = json.dumps({"closed": True, "tools": tools})
    (project / "specs" / "bench.yaml").write_text(spec)
    config = f'[tool.toolbake]\noutput = "{_PACKAGE}"\ntargets = ["openai"]\n'
    (project / "pyproject.toml").write_text(config)
    command = [str(Path(sys.executable).with_name("toolbake")), "generate"]
    subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)
    sys.path.append(str(project))
    return import_module(_PACKAGE)
