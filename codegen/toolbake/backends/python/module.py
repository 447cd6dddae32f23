"""A toolset's Python module: its models, `TOOLS`, `Handlers` and `bind`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ...ir import ToolsetSpec, ToolSpec
from ...runtime.tools.policy import Policy
from ..rendering import render
from .checkable import is_exact
from .declarations import Declarer
from .keys import has_typed_keys
from .methods import Method, methods
from .models import models_source
from .runtime_source import home_of
from .source_text import docstring, formatted, import_lines, literal, used_names

_HOMES = {
    name: home
    for home, names in {
        "abc": "abstractmethod",
        "collections.abc": "Awaitable",
        "typing": "TYPE_CHECKING Annotated Any Literal Protocol TypeAlias",
        "pydantic": "Field",
        "typing_extensions": "TypeAliasType",
        "._runtime.arguments.model": "ABSENT Model NotBoolean Number Omittable OnlyBoolean OpenModel OrAbsent",
    }.items()
    for name in names.split()
} | {
    name: f"._runtime.{home_of(name)}"
    for name in ("Bound", "Policy", "Tool", "Toolset")
}
_DEFAULT_POLICY = asdict(Policy())


def module_source(toolset: ToolsetSpec) -> str:
    models = models_source(list(Declarer(toolset).declarations()))
    values = [_template_values(method) for method in methods(toolset)]
    tools = render(
        "tools.py",
        toolset=literal(toolset.name),
        methods=values,
        module=toolset.name,
        typed_keys=has_typed_keys(toolset),
    )
    used = used_names(f"{models}\n{tools}")
    shared = sorted(
        f"from .{module} import {there} as {name}" + "  # noqa: E402" * toolset.circular
        for name, (module, there) in toolset.imported.items()
        if name in used
    )
    source = render(
        "toolset.py",
        docstring=docstring(toolset.description),
        imports=import_lines(used, _HOMES),
        early=[] if toolset.circular else shared,
        late=shared if toolset.circular else [],
        models=models,
        tools=tools,
    )
    return formatted(source)


def _template_values(method: Method) -> dict[str, Any]:
    return {
        "key": literal(method.tool.key),
        "name": method.name,
        "args": method.args,
        "returns": method.returns,
        "docstring": docstring(method.tool.description, 8),
        "arguments": ", ".join(_tool_arguments(method.tool)),
    }


def _tool_arguments(tool: ToolSpec) -> Iterator[str]:
    yield from (literal(tool.name), tool.parameters.name)
    if tool.returns:
        yield tool.returns.name
    policy = asdict(tool.policy).items()
    if changed := [f"{k}={literal(v)}" for k, v in policy if v != _DEFAULT_POLICY[k]]:
        yield f"policy=Policy({', '.join(changed)})"
    parts = {"parameters": tool.parameters, "returns": tool.returns}
    if loose := tuple(
        k for k, part in parts.items() if part and not is_exact(part.shape)
    ):
        yield f"schema_checks={literal(loose)}"
