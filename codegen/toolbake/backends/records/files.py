"""A toolset's files below `_data/`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ...ir import ToolsetSpec, ToolSpec
from ...ir.lowered import Endpoint, LoweredTool
from ..provider_json import envelopes
from .selection_index import selection_index


class OnTarget(Protocol):
    """A toolset as one target takes it: a lowered tool and an entry for each tool."""

    @property
    def endpoint(self) -> Endpoint: ...
    @property
    def lowered(self) -> Sequence[LoweredTool]: ...
    @property
    def entries(self) -> Sequence[dict[str, Any]]: ...


def record_files(
    toolset: ToolsetSpec, targets: Sequence[OnTarget]
) -> Iterator[tuple[str, str]]:
    name = toolset.name
    yield f"_data/tools/{name}.json", _by_line(
        {t.name: _spec(t) for t in toolset.tools}
    )
    built = {on.endpoint.name: dict(_built(toolset, on)) for on in targets}
    yield f"_data/targets/{name}.json", _by_line(built, levels=2)
    yield f"_data/index/{name}.json", _by_line(selection_index(toolset), levels=2)


def _by_line(value: Any, levels: int = 1) -> str:
    """JSON with a line for each tool: small, quick to write, and git can merge it."""
    if not (levels and isinstance(value, dict) and value):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n"
    lines = (
        f"{_by_line(k)[:-1]}:{_by_line(v, levels - 1)[:-1]}" for k, v in value.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _spec(tool: ToolSpec) -> dict[str, Any]:
    found = {"description": tool.description, "parameters": tool.parameters.schema}
    return {**found, "returns": tool.returns.schema} if tool.returns else found


def _built(toolset: ToolsetSpec, on: OnTarget) -> Iterator[tuple[str, dict[str, Any]]]:
    """What the runtime needs besides the entry, for the tools that need anything."""
    for tool, lowered in zip(toolset.tools, on.lowered, strict=True):
        facts = {
            "name": lowered.name != tool.name and lowered.name,
            "plan": lowered.plan,
            "cost": lowered.cost,
            "deferred": envelopes.is_deferred(tool, on.endpoint),
            "wrapped": envelopes.is_wrapped(lowered),
        }
        if kept := {key: value for key, value in facts.items() if value}:
            yield tool.name, kept
