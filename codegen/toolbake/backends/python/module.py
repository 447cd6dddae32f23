"""A toolset's Python files: one module, or for a large toolset one that loads its types lazily."""

from collections.abc import Iterator, Sequence

from ...config import PythonSettings
from ...ir import ToolsetSpec
from ...runtime.core import prelude
from ..rendering import render
from .declarations import Declarer
from .formatting import by_black
from .keys import has_typed_keys, keys_source
from .models import RunUnits, TypeSource, type_sources
from .real_types import RealTypes, mapped_name
from .runtime_source import runtime_package
from .source_text import docstring, import_lines, literal
from .splitting import split
from .tools import bind_source, handlers_source, tools_source

_LIBRARIES = {
    "abc": "abstractmethod",
    "collections.abc": "Awaitable",
    "typing": "TYPE_CHECKING Annotated Any Literal Protocol TypeAlias",
    "pydantic": "Field",
    "typing_extensions": "TypeAliasType",
}


def toolset_files(
    toolset: ToolsetSpec,
    settings: PythonSettings,
    run: RunUnits = map,
    *,
    with_handlers: bool = True,
) -> Iterator[tuple[str, str]]:
    """The path and text of each Python file of a toolset.

    Without handlers, a small toolset has only its classes and `TOOLS`, as toolbake's own tools need.
    """
    real, runtime = RealTypes(toolset, settings), runtime_package(settings)
    types = [
        *_mapped_sources(toolset, real),
        *type_sources(Declarer(toolset, real).declarations(), run),
    ]
    parts = (p for tool in toolset.tools for p in (tool.parameters, tool.returns) if p)
    entries = {real.field_type(part.name) for part in parts}
    # Toolsets that import each other rely on the order in which their modules run.
    if files := {} if toolset.circular else split(types, entries):
        yield from _lazy_files(toolset, real, runtime, files)
    else:
        yield f"{toolset.name}.py", _whole_module(
            toolset, real, runtime, types, with_handlers
        )
    if with_handlers and has_typed_keys(toolset):
        yield f"_keys/{toolset.name}.py", keys_source(toolset, runtime)


def _whole_module(
    toolset: ToolsetSpec,
    real: RealTypes,
    runtime: str,
    types: list[TypeSource],
    with_handlers: bool,
) -> str:
    typed = with_handlers and has_typed_keys(toolset)
    blocks = [*types, tools_source(toolset, real, lazy=False, typed=typed)]
    if toolset.tools and with_handlers:
        blocks += [handlers_source(toolset), bind_source(toolset)]
    homes, shared = _homes(runtime, real), _shared_homes(toolset, real)
    used = {name for block in blocks for name in block.uses}
    used |= {name for name in real.classes if mapped_name(name) in used}
    if not toolset.circular:
        homes |= shared
    elif late := import_lines(used, shared):
        text = render("late_imports.py", imports=late).rstrip()
        blocks.insert(len(types), TypeSource("", text, []))
    return _module(toolset.description, blocks, import_lines(used, homes))


def _lazy_files(
    toolset: ToolsetSpec,
    real: RealTypes,
    runtime: str,
    files: dict[str, list[TypeSource]],
) -> Iterator[tuple[str, str]]:
    folder = f"_data/types/{toolset.name}"
    if toolset.tools:
        files["handlers"] = [handlers_source(toolset)]
    own = {source.name: file for file, sources in files.items() for source in sources}
    outer = _homes(runtime, real) | (shared := _shared_homes(toolset, real))
    inner = {name: "..." * (home[0] == ".") + home for name, home in outer.items()}
    inner |= {name: f".{file}" for name, file in own.items()}
    for file, sources in files.items():
        used = {name for s in sources for name in s.uses if own.get(name) != file}
        yield f"{folder}/{file}.py", _module("", sources, import_lines(used, inner))

    homes = {
        n: f"._data.types.{toolset.name}.{file}:{n}" for n, file in own.items()
    } | shared
    listed = {
        literal(n): literal(home.removesuffix(f":{n}")) for n, home in homes.items()
    }
    yield f"{folder}/__init__.py", render("homes.py", homes=listed)
    public = [name for name in homes if not name.startswith("_")]
    index = {"_HOMES": f"._data.types.{toolset.name}"}
    text = render(
        "lazy_types.py", imports=import_lines(public, homes, 4), has_tools=toolset.tools
    )
    blocks = [
        TypeSource("", text.rstrip(), ["TYPE_CHECKING", "_attributes", "_HOMES"]),
        tools_source(toolset, real, lazy=True, typed=has_typed_keys(toolset)),
        *([bind_source(toolset)] if toolset.tools else []),
    ]
    imports = import_lines({n for b in blocks for n in b.uses}, outer | index)
    yield f"{toolset.name}.py", _module(toolset.description, blocks, imports)


def _module(summary: str, blocks: Sequence[TypeSource], imports: str) -> str:
    texts = [block.text for block in blocks]
    return render(
        "module.py", docstring=docstring(summary), imports=imports, blocks=texts
    )


def _homes(runtime: str, real: RealTypes) -> dict[str, str]:
    """Where each name that a module may use is imported from, as `import_lines` takes it."""
    homes = {name: home for home, names in _LIBRARIES.items() for name in names.split()}
    homes |= dict.fromkeys(prelude.__all__, f"{runtime}.core.prelude")
    for name, mapped in real.classes.items():
        homes[f"_own_{name}"] = f"{mapped.module}:{mapped.name.partition('.')[0]}"
    return homes


def _shared_homes(toolset: ToolsetSpec, real: RealTypes) -> dict[str, str]:
    homes = {}
    for name, (module, original) in toolset.imported.items():
        homes[name] = f".{module}:{original}"
        if name in real.classes:
            homes[mapped_name(name)] = f".{module}:{mapped_name(original)}"
    return homes


def _mapped_sources(toolset: ToolsetSpec, real: RealTypes) -> Iterator[TypeSource]:
    for name, mapped in real.classes.items():
        if name not in toolset.imported:
            _, dot, inner = mapped.name.partition(".")
            text = by_black(f"{name}: TypeAlias = _own_{name}{dot}{inner}")
            yield TypeSource(name, text, ["TypeAlias", f"_own_{name}"])
            schema = real.declared_name(name)
            value = f"Annotated[{name}, _Converted({name}, lambda: {schema})]"
            text = by_black(f"{mapped_name(name)}: TypeAlias = {value}")
            uses = ["Annotated", "TypeAlias", "_Converted", name, schema]
            yield TypeSource(mapped_name(name), text, uses)
