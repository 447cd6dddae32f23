"""A toolset's files below `_data/`. A line for each tool lets git merge them, and lets a
runtime parse only the tools that it uses."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from ...ir import ToolsetSpec, ToolSpec
from ...ir.lowered import Endpoint, LoweredTool
from ...runtime.tools.toolset import HEADER
from ..provider_json.envelopes import Entry
from .selection_index import index_record
from .tools import schema_record, target_tool_record, tool_record

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class OnTarget(Protocol):
    """A toolset as one target takes it: a lowered tool and an entry for each tool."""

    @property
    def endpoint(self) -> Endpoint: ...
    @property
    def lowered(self) -> Sequence[LoweredTool]: ...
    @property
    def entries(self) -> Sequence[Entry]: ...


def record_files(
    toolset: ToolsetSpec, targets: Sequence[OnTarget]
) -> Iterator[tuple[str, str]]:
    lines = [
        tool_lines(
            toolset,
            tool,
            [(on.endpoint, on.lowered[number], on.entries[number]) for on in targets],
        )
        for number, tool in enumerate(toolset.tools)
    ]
    return files_from_lines(toolset.name, lines)


def tool_lines(
    toolset: ToolsetSpec,
    tool: ToolSpec,
    targets: Iterable[tuple[Endpoint, LoweredTool, Entry]],
) -> dict[str, str]:
    """A tool's line in each file, by the file's folder.

    Of the toolset, only its name, description and keywords are read.
    """
    records: dict[str, object] = {
        "tools": tool_record(tool),
        "schemas": schema_record(tool),
        "index": index_record(toolset, tool),
    }
    for endpoint, lowered, entry in targets:
        record = target_tool_record(tool, lowered, endpoint, entry)
        records[f"targets/{endpoint.name}"] = record
    key = _COMPACT.encode(tool.name)
    return {folder: f"{key}:{_COMPACT.encode(r)}" for folder, r in records.items()}


def files_from_lines(
    toolset_name: str, tools: Sequence[Mapping[str, str]]
) -> Iterator[tuple[str, str]]:
    for folder in tools[0]:
        lines = ",\n".join(tool[folder] for tool in tools)
        yield f"_data/{folder}/{toolset_name}.json", f"{HEADER}\n{lines}\n}}}}\n"
