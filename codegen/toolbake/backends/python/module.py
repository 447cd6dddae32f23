"""A toolset's Python module: its models, `TOOLS`, `Handlers` and `bind`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from ...config import PythonSettings
from ...ir import ToolsetSpec, ToolSpec
from ...runtime.tools.policy import Policy
from ..rendering import render
from .declarations import Declarer
from .exactness import is_exact
from .formatting import bracketed, by_black, fits
from .keys import has_typed_keys, keys_source
from .methods import Method, methods
from .models import RunUnits, TypeSource, type_sources
from .runtime_source import home_of
from .source_text import docstring, import_lines, literal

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
} | {n: f"._runtime.{home_of(n)}" for n in ("Bound", "Policy", "Tool", "Toolset")}
_DEFAULT_POLICY = asdict(Policy())


def toolset_files(
    toolset: ToolsetSpec, settings: PythonSettings, run: RunUnits = map
) -> Iterator[tuple[str, str]]:
    """The path and text of each Python file of a toolset."""
    yield f"{toolset.name}.py", module_source(toolset, run)
    if has_typed_keys(toolset):
        yield f"_keys/{toolset.name}.py", keys_source(toolset)


def module_source(toolset: ToolsetSpec, run: RunUnits = map) -> str:
    types = type_sources(Declarer(toolset).declarations(), run)
    blocks = [*types, _tools(toolset), *_handlers(toolset)]
    used = {name for block in blocks for name in block.uses}
    shared = {
        n: f".{module}:{there}" for n, (module, there) in toolset.imported.items()
    }
    homes = _HOMES if toolset.circular else _HOMES | shared
    if toolset.circular and (late := import_lines(used, shared)):
        text = render("late_imports.py", imports=late).rstrip()
        blocks.insert(len(types), TypeSource("", text, []))
    return _module(toolset.description, blocks, homes)


def _module(
    summary: str, blocks: Sequence[TypeSource], homes: Mapping[str, str]
) -> str:
    used = {name for block in blocks for name in block.uses}
    return render(
        "module.py",
        docstring=docstring(summary),
        imports=import_lines(used, homes),
        blocks=[block.text for block in blocks],
    )


def _tools(toolset: ToolsetSpec) -> TypeSource:
    entries = [
        bracketed(
            f"{literal(tool.key)}: Tool(",
            ["_TOOLSET", *_tool_arguments(tool, 12 if has_typed_keys(toolset) else 8)],
            "),",
            8 if has_typed_keys(toolset) else 4,
        )
        for tool in toolset.tools
    ]
    typed = has_typed_keys(toolset)
    text = render(
        "tools.py",
        toolset=bracketed(
            "_TOOLSET = Toolset(", [literal(toolset.name), "__file__", "__name__"], ")"
        ),
        entries=entries,
        keys=typed
        and import_lines(["_tools"], {"_tools": f"._keys.{toolset.name}:Tools"}, 4),
    )
    uses = ["Tool", "TYPE_CHECKING" if typed else "Any", *["Toolset"] * bool(entries)]
    uses += ["Policy"] * any(tool.policy != Policy() for tool in toolset.tools)
    return TypeSource("TOOLS", text.rstrip(), uses)


def _tool_arguments(tool: ToolSpec, indent: int) -> Iterator[str]:
    yield from (literal(tool.name), tool.parameters.name)
    if tool.returns:
        yield tool.returns.name
    policy = asdict(tool.policy).items()
    if changed := [f"{k}={literal(v)}" for k, v in policy if v != _DEFAULT_POLICY[k]]:
        yield bracketed("policy=Policy(", changed, "),", indent)[:-1]
    parts = {"parameters": tool.parameters, "returns": tool.returns}
    if loose := tuple(k for k, p in parts.items() if p and not is_exact(p.shape)):
        yield f"schema_checks={literal(loose)}"


def _handlers(toolset: ToolsetSpec) -> Iterator[TypeSource]:
    if not (listed := methods(toolset)):
        return
    signatures = [(_signature(m), docstring(m.tool.description, 8)) for m in listed]
    types = [name for m in listed for name in (m.args, m.returns) if name]
    uses = ["Protocol", "abstractmethod", *types]
    uses += ["Awaitable"] * any(method.returns for method in listed)
    yield TypeSource(
        "Handlers", render("handlers.py", methods=signatures).rstrip(), uses
    )
    bound = [
        bracketed(
            f"TOOLS[{literal(m.tool.key)}].bind(", [f"handlers.{m.name}"], "),", 8
        )
        for m in listed
    ]
    yield TypeSource("bind", render("bind.py", bound=bound).rstrip(), ["Bound"])


def _signature(method: Method) -> str:
    returns = method.returns and f"{method.returns} | Awaitable[{method.returns}]"
    tail = f") -> {returns or 'object'}:" + " ..." * (
        not method.tool.description.strip()
    )
    parameters = ["self", f"args: {method.args}", "/"]
    text = bracketed(f"def {method.name}(", parameters, tail, 4)
    if all(map(fits, f"    {text}".split("\n"))):
        return text
    return by_black(f"    def {method.name}({', '.join(parameters)}{tail}").lstrip()
