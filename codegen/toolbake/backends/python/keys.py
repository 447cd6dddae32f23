"""Overloads that tell type checkers what `TOOLS["name"]` is, in a module of their own."""

from ...ir import Part, ToolsetSpec
from ..rendering import render
from .source_text import literal

_MAX_OVERLOADS = 50  # mypy compares each with each


def has_typed_keys(toolset: ToolsetSpec) -> bool:
    return 0 < len(toolset.tools) <= _MAX_OVERLOADS


def keys_source(toolset: ToolsetSpec, runtime: str) -> str:
    modules = set()

    def qualified(part: Part | None) -> str:
        if part is None:
            return "object"
        module, name = toolset.imported.get(part.name, (toolset.name, part.name))
        modules.add(module)
        return f"_{module}.{name}"

    tools = [
        (literal(t.key), qualified(t.parameters), qualified(t.returns))
        for t in toolset.tools
    ]
    return render(
        "keys.py",
        runtime="." * runtime.startswith(".") + runtime,
        modules=sorted(modules),
        tools=tools,
    )
