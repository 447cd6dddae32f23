"""A toolset's files below `_data/`. A line for each tool lets git merge them, and lets a
runtime parse only the tools that it uses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...ir import ToolsetSpec, ToolSpec
from ...ir.lowered import Endpoint, LoweredTool
from ...runtime.core.toolset import BUILTIN, HEADER
from ..envelopes import Entry
from ..json_text import compact_json
from .selection_index import index_record
from .tools import schema_record, shared_definitions, target_tool_record, tool_record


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
        record = target_tool_record(tool, lowered, endpoint)
        if toolset.name == BUILTIN:  # it has no file in `schemas/`
            record["entry"] = entry
        records[f"targets/{endpoint.name}"] = record
    key = compact_json(tool.name)
    return {folder: f"{key}:{compact_json(r)}" for folder, r in records.items()}


def files_from_lines(
    toolset: ToolsetSpec, tools: Sequence[Mapping[str, str]]
) -> Iterator[tuple[str, str]]:
    for folder in tools[0]:
        lines = ",\n".join(tool[folder] for tool in tools)
        yield f"_data/{folder}/{toolset.name}.json", f"{HEADER}\n{lines}\n}}}}\n"
    if definitions := shared_definitions(toolset):
        lines = ",\n".join(
            f"{compact_json(name)}:{compact_json(schema)}"
            for name, schema in definitions.items()
        )
        yield f"_data/definitions/{toolset.name}.json", f"{{\n{lines}\n}}\n"
