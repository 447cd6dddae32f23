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
from .records.files import record_files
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
    yield from record_files(toolset, targets)
    by_target = {on.endpoint.name: (on.tally, on.lowered) for on in targets}
    yield f"reports/{name}.md", report_text(toolset, by_target)


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
