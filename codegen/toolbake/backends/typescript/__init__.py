"""The TypeScript folder: types, handler interfaces, the records, and a copy of runtime/.

The records are those that the Python runtime reads, held as strings so that they bundle. Beside
them stand what only TypeScript needs: a plan for defaults, and the patterns in its own syntax.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...ir import ToolsetSpec, ToolSpec
from ...ir.lowered import Endpoint
from ...runtime.core.toolset import BUILTIN
from ..records.repair_plan import repair_plan
from ..records.tools import (
    schema_record,
    shared_definitions,
    target_record,
    target_tool_record,
    tool_record,
)
from ..rendering import render
from ..toolset import ToolsetOnTarget
from .declarations import declarations, used_names
from .defaults import defaults_plan
from .patterns import translated_patterns
from .source_text import doc_comment, json_string, literal, member_name, variable_name

_RUNTIME = Path(__file__).with_name("runtime")


def toolset_files(
    toolset: ToolsetSpec, targets: Sequence[ToolsetOnTarget]
) -> Iterator[tuple[str, str]]:
    name = toolset.name
    imports: dict[str, list[str]] = {}
    for used in (used for used in used_names(toolset) if used in toolset.imported):
        module, there = toolset.imported[used]
        imports.setdefault(module, []).append(
            used if used == there else f"{there} as {used}"
        )
    yield f"toolsets/{name}.ts", render(
        "typescript/toolset.ts",
        name=name,
        comment=(
            doc_comment(toolset.description, ["@module"]) if toolset.description else ""
        ),
        imports=sorted(imports.items()),
        declarations=declarations(toolset),
        tools=[_signature(tool) for tool in toolset.tools],
        targets=[on.endpoint.name for on in targets],
    )
    if toolset.tools:
        yield from data_files(toolset, targets)


def data_files(
    toolset: ToolsetSpec, targets: Sequence[ToolsetOnTarget]
) -> Iterator[tuple[str, str]]:
    """The records of a toolset that has tools."""
    name = toolset.name
    definitions = shared_definitions(toolset)
    patterns = translated_patterns(toolset, definitions)
    yield f"_data/tools/{name}.ts", render(
        "typescript/tools.ts",
        tools=[_records(tool, name != BUILTIN) for tool in toolset.tools],
        definitions=json_string(definitions) if definitions else "",
        patterns=json_string(patterns) if patterns else "",
    )
    for on in targets:
        records = (
            (
                literal(tool.name),
                json_string(
                    {**target_tool_record(tool, lowered, on.endpoint), "entry": entry}
                ),
            )
            for tool, lowered, entry in zip(
                toolset.tools, on.lowered, on.entries, strict=True
            )
        )
        yield f"_data/targets/{on.endpoint.name}/{name}.ts", render(
            "typescript/on_target.ts", records=records
        )


def _signature(tool: ToolSpec) -> dict[str, str]:
    tags = [f"@deprecated {tool.deprecated}"] if tool.deprecated else []
    return {
        "comment": doc_comment(tool.description, tags, 2),
        "key": member_name(tool.key),
        "args": tool.parameters.name,
        "returns": tool.returns.name if tool.returns else "unknown",
    }


def _records(tool: ToolSpec, is_users: bool) -> dict[str, str]:
    records: dict[str, Any] = {
        "tool": {**tool_record(tool), "policy": asdict(tool.policy)},
        "schemas": schema_record(tool),
    }
    if plan := defaults_plan(tool.parameters.shape):
        records["defaults"] = plan
    if tool.http and tool.host_fields:
        records["layout"] = repair_plan(tool.parameters.shape)
    texts = {member: json_string(record) for member, record in records.items()}
    if tool.returns and tool.returns.shares_definitions:
        texts["definitions"] = "DEFINITIONS"
    spellings = [re.sub(r"[^\w-]", "_", name) for name in (tool.name, *tool.aliases)]
    if is_users and "read_result" in spellings:
        texts["takesReadersName"] = "true"
    return {"key": literal(tool.key), "name": literal(tool.name), **texts}


def package_files(
    toolsets: Iterable[str], with_tools: Iterable[str], endpoints: Iterable[Endpoint]
) -> Iterator[tuple[str, str]]:
    """`with_tools` are the toolsets that do more than share types."""
    variables = {name: variable_name(name) for name in with_tools}
    targets = {each.name: literal(target_record(each)) for each in endpoints}
    yield "index.ts", render("typescript/index.ts", toolsets=list(toolsets))
    yield "targets.ts", render(
        "typescript/targets.ts", targets=targets, variable=variable_name
    )
    for target in targets:
        yield f"for/{target}.ts", render(
            "typescript/for_target.ts", target=target, toolsets=variables
        )
    for name in ("package.json", "tsconfig.json"):
        yield name, render(f"typescript/{name}")
    yield ".gitattributes", render("gitattributes")
    for path in sorted(_RUNTIME.rglob("*.ts")):
        yield f"_runtime/{path.relative_to(_RUNTIME).as_posix()}", path.read_text(
            "utf-8"
        )
    for path in sorted(_RUNTIME.glob("integrations/*.ts")):
        yield f"integrations/{path.name}", render(
            "typescript/integration.ts", file=path.name
        )
