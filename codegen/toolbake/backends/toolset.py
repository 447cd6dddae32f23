"""Every file of one toolset."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import Endpoint, LoweredTool, TargetSummary
from .provider_json import envelopes
from .python.keys import has_typed_keys, keys_source
from .python.module import module_source
from .records.selection_index import selection_index
from .reports.markdown import report_text


@dataclass(frozen=True)
class ToolsetOnTarget:
    """A toolset as one target takes it."""

    toolset: ToolsetSpec
    endpoint: Endpoint
    lowered: Sequence[LoweredTool]

    @property
    def pairs(self) -> Iterator[tuple[ToolSpec, LoweredTool]]:
        return zip(self.toolset.tools, self.lowered, strict=True)

    @cached_property
    def entries(self) -> list[envelopes.Entry]:
        return [envelopes.entry(*pair, self.endpoint) for pair in self.pairs]

    @cached_property
    def tally(self) -> TargetSummary:
        counts = Counter(tool.status for tool in self.lowered)
        tokens = sum(map(envelopes.tokens, self.entries))
        return TargetSummary(
            counts["exact"], counts["re-encoded"], counts["local"], tokens
        )


def toolset_files(
    toolset: ToolsetSpec, targets: Sequence[ToolsetOnTarget]
) -> Iterator[tuple[str, str]]:
    name = toolset.name
    yield f"{name}.py", module_source(toolset)
    if not toolset.tools:
        return
    if has_typed_keys(toolset):
        yield f"_keys/{name}.py", keys_source(toolset)
    for on in targets:
        value = envelopes.request_value(on.entries, on.endpoint)
        yield f"schemas/{on.endpoint.name}/{name}.json", json_text(value)
    yield f"_data/tools/{name}.json", _by_line(
        {t.name: _spec(t) for t in toolset.tools}
    )
    built = {on.endpoint.name: dict(_built(on)) for on in targets}
    yield f"_data/targets/{name}.json", _by_line(built, levels=2)
    yield f"_data/index/{name}.json", _by_line(selection_index(toolset), levels=2)
    by_target = {on.endpoint.name: (on.tally, on.lowered) for on in targets}
    yield f"reports/{name}.md", report_text(toolset, by_target)


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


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


def _built(on: ToolsetOnTarget) -> Iterator[tuple[str, dict[str, Any]]]:
    """What the runtime needs besides the entry, for the tools that need anything."""
    for tool, lowered in on.pairs:
        facts = {
            "name": lowered.name != tool.name and lowered.name,
            "plan": lowered.plan,
            "cost": lowered.cost,
            "deferred": envelopes.is_deferred(tool, on.endpoint),
            "wrapped": envelopes.is_wrapped(lowered),
        }
        if kept := {key: value for key, value in facts.items() if value}:
            yield tool.name, kept
