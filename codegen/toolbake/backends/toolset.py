"""A toolset's provider JSON, records and report.

Each tool's share of them is made by itself, so that a build can reuse it until the tool changes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import Endpoint, LoweredTool, TargetSummary
from ..runtime.core.toolset import in_namespaces
from . import envelopes
from .json_text import json_text
from .records.files import files_from_lines, tool_lines
from .reports import ToolReport, tool_report, toolset_report


@dataclass(frozen=True)
class ToolsetOnTarget:
    """A toolset as one target takes it."""

    toolset: ToolsetSpec
    endpoint: Endpoint
    lowered: Sequence[LoweredTool]

    @cached_property
    def entries(self) -> list[envelopes.Entry]:
        pairs = zip(self.toolset.tools, self.lowered, strict=True)
        return [envelopes.entry(*pair, self.endpoint) for pair in pairs]


class EntryText(TypedDict):
    """A tool's entry in one target's `tools`."""

    name: str
    namespace: list[str] | None
    json: bytes
    status: str
    tokens: int


class ToolText(TypedDict):
    """One tool's share of its toolset's files, as plain data."""

    entries: dict[str, EntryText]
    """By target."""
    records: dict[str, str]
    report: ToolReport


def tool_text(
    toolset: ToolsetSpec,
    tool: ToolSpec,
    targets: Sequence[tuple[Endpoint, LoweredTool]],
) -> ToolText:
    built = [(on, low, envelopes.entry(tool, low, on)) for on, low in targets]
    return {
        "entries": {
            endpoint.name: {
                "name": lowered.name,
                "namespace": envelopes.namespace(lowered),
                "json": json_text(entry)[:-1].encode(),
                "status": lowered.status,
                "tokens": envelopes.tokens_before_search(entry, lowered),
            }
            for endpoint, lowered, entry in built
        },
        "records": tool_lines(toolset, tool, built),
        "report": tool_report(tool, {on.name: lowered for on, lowered in targets}),
    }


def target_summaries(texts: Sequence[ToolText]) -> dict[str, TargetSummary]:
    summaries = {}
    for target in texts[0]["entries"] if texts else ():
        entries = [text["entries"][target] for text in texts]
        counts = Counter(entry["status"] for entry in entries)
        tokens = sum(entry["tokens"] for entry in entries)
        summaries[target] = TargetSummary(
            counts["exact"], counts["re-encoded"], counts["local"], tokens
        )
    return summaries


def data_files(
    toolset: ToolsetSpec,
    endpoints: Sequence[Endpoint],
    texts: Sequence[ToolText],
    summaries: Mapping[str, TargetSummary],
) -> Iterator[tuple[str, str | bytes]]:
    """The files of a toolset that has tools, joined from the text of each."""
    for endpoint in endpoints:
        path = f"schemas/{endpoint.name}/{toolset.name}.json"
        yield path, _provider_json(toolset, endpoint, texts)
    yield from files_from_lines(toolset, [text["records"] for text in texts])
    reports = [text["report"] for text in texts]
    yield f"reports/{toolset.name}.md", toolset_report(toolset, summaries, reports)


def _provider_json(
    toolset: ToolsetSpec, endpoint: Endpoint, texts: Sequence[ToolText]
) -> bytes:
    """Each entry's text is put in the place of its number, so that it is written only once."""
    deferred = any(envelopes.is_deferred(tool, endpoint) for tool in toolset.tools)
    entries = [text["entries"][endpoint.name] for text in texts]
    stand_ins = in_namespaces(
        (entry["name"], index, entry["namespace"])
        for index, entry in enumerate(entries)
    )
    frame = json_text(envelopes.request_value(stand_ins, endpoint, deferred)).encode()
    return re.sub(
        rb"(\n *)([0-9]+)",
        lambda at: at[1] + entries[int(at[2])]["json"].replace(b"\n", at[1]),
        frame,
    )
