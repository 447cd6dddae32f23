"""A toolset's Python files: one module, or for a large toolset one that loads its types lazily."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields

from ...config import PythonSettings
from ...ir import Part, ToolsetSpec, ToolSpec
from ...jsonschema.graph import components
from ...names import unique
from ...runtime.core.policy import Policy
from ..rendering import render
from .declarations import Declarer
from .exactness import is_exact
from .models import RunUnits, TypeSource, type_sources
from .naming import Method, methods
from .package import prelude_names, runtime_package
from .real_types import RealTypes, mapped_name
from .source_text import (
    bracketed,
    by_black,
    docstring,
    fits,
    import_lines,
    literal,
    runs_of,
)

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
        yield from _lazy_files(toolset, real, runtime, files, run)
    else:
        yield f"{toolset.name}.py", _whole_module(
            toolset, real, runtime, types, with_handlers
        )
    if with_handlers and _has_typed_keys(toolset):
        yield f"_keys/{toolset.name}.py", _keys_source(toolset, runtime)


def _whole_module(
    toolset: ToolsetSpec,
    real: RealTypes,
    runtime: str,
    types: list[TypeSource],
    with_handlers: bool,
) -> str:
    typed = with_handlers and _has_typed_keys(toolset)
    blocks = [*types, _tools_source(toolset, real, lazy=False, typed=typed)]
    if toolset.tools and with_handlers:
        blocks += [_handlers_source(toolset), _bind_source(toolset)]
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
    run: RunUnits,
) -> Iterator[tuple[str, str]]:
    folder = f"_data/types/{toolset.name}"
    if toolset.tools:
        files["handlers"] = [_handlers_source(toolset, run)]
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
        _tools_source(toolset, real, lazy=True, typed=_has_typed_keys(toolset)),
        *([_bind_source(toolset)] if toolset.tools else []),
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
    homes |= dict.fromkeys(prelude_names(), f"{runtime}.core.prelude")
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


def _tools_source(
    toolset: ToolsetSpec, real: RealTypes, lazy: bool, typed: bool
) -> TypeSource:
    """If `lazy`, the tools name their types and do not import them. If `typed`, they have a `_keys` file."""
    uses = {"_Tool"}
    indent = 8 if typed else 4

    def type_of(part: Part) -> str:
        name = real.field_type(part.name)
        uses.add("_LazyType" if lazy else name)
        if lazy:
            return bracketed(
                "_LazyType(", ["__name__", literal(name)], "),", indent + 4
            )[:-1]
        return name

    def arguments(tool: ToolSpec) -> Iterator[str]:
        given = {"parameters": tool.parameters, "returns": tool.returns}
        parts = {key: part for key, part in given.items() if part}
        yield from ("_TOOLSET", literal(tool.name), *map(type_of, parts.values()))
        if changes := list(_policy_changes(tool.policy)):
            uses.add("_Policy")
            yield bracketed("policy=_Policy(", changes, "),", indent + 4)[:-1]
        loose = (k for k, p in parts.items() if real.are_in(p) or not is_exact(p.shape))
        if checks := tuple(loose):
            yield f"schema_checks={literal(checks)}"

    homes = dict.fromkeys(("_Checks", "_Tools"), f"._keys.{toolset.name}")
    own = [literal(toolset.name), "__file__", "__name__"]
    text = render(
        "tools.py",
        toolset=bracketed("_TOOLSET = _Toolset(", own, ")"),
        entries=[
            bracketed(f"{literal(tool.key)}: _Tool(", arguments(tool), "),", indent)
            for tool in toolset.tools
        ],
        keys=typed and import_lines(homes, homes, 4),
    )
    uses |= {"TYPE_CHECKING" if typed else "Any"}
    uses |= {"_Toolset"} if toolset.tools else set()
    return TypeSource("TOOLS", text.rstrip(), list(uses))


def _policy_changes(policy: Policy) -> Iterator[str]:
    for field in fields(policy):
        if (value := getattr(policy, field.name)) != field.default:
            yield f"{field.name}={literal(value)}"


def _handlers_source(toolset: ToolsetSpec, run: RunUnits = map) -> TypeSource:
    listed = methods(toolset)
    signatures = [
        (_signature(m, run), docstring(m.tool.description, 8)) for m in listed
    ]
    types = [name for m in listed for name in (m.args, m.returns) if name]
    uses = ["Protocol", "abstractmethod", *types]
    uses += ["Awaitable"] * any(method.returns for method in listed)
    return TypeSource(
        "Handlers", render("handlers.py", methods=signatures).rstrip(), uses
    )


def _signature(method: Method, run: RunUnits) -> str:
    returns = [method.returns, f"Awaitable[{method.returns}]"] if method.returns else []
    end = ":" + " ..." * (not method.tool.description.strip())
    head, parameters = f"def {method.name}(", ["self", f"args: {method.args}", "/"]
    tail = f") -> {' | '.join(returns) or 'object'}{end}"
    text = bracketed(head, parameters, tail, 4)
    if not fits(f"    {tail}"):
        joint = " | " if fits(f"        {' | '.join(returns)}") else "\n        | "
        text = (
            text.removesuffix(tail)
            + f") -> (\n        {joint.join(returns)}\n    ){end}"
        )
    if all(map(fits, f"    {text}".split("\n"))):
        return text
    (text,) = run(by_black, [f"    {head}{', '.join(parameters)}{tail}"])
    return text.lstrip()


def _bind_source(toolset: ToolsetSpec) -> TypeSource:
    typed = _has_typed_keys(toolset)
    names = {literal(method.tool.key): method.name for method in methods(toolset)}
    text = render("bind.py", methods=names, typed=typed).rstrip()
    return TypeSource("bind", text, ["_Bound", "_bind_all", *["Any"] * (not typed)])


_MAX_OVERLOADS = 50  # mypy compares each with each


def _has_typed_keys(toolset: ToolsetSpec) -> bool:
    return 0 < len(toolset.tools) <= _MAX_OVERLOADS


def _keys_source(toolset: ToolsetSpec, runtime: str) -> str:
    """Overloads that tell type checkers what `TOOLS["name"]` is, in a module of their own."""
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


# pydantic takes about a tenth of a second to make this many.
_MOST_TYPES_IN_ONE_MODULE = 200
_TOOLS_PER_FILE = 8
_MAX_IMPORT_DEPTH = 40  # each nested import takes several frames of Python's stack


def split(
    types: Sequence[TypeSource], entries: Collection[str]
) -> dict[str, list[TypeSource]]:
    """The types of each file, by module name; empty if they should stay in one module.

    A call then imports only the classes that it needs. A type goes with its only user. One that
    several use gets a file of its own, and the `entries`, which are the tools' arguments and
    results, are packed a few to a file, beside others that need the same files.
    """
    if len(types) <= _MOST_TYPES_IN_ONE_MODULE:
        return {}
    names = {source.name for source in types}
    uses = {s.name: [used for used in s.uses if used in names] for s in types}
    owners = _owners(uses, entries)
    needs = {name: set[str]() for name in reversed(owners) if owners[name] == name}
    for name, owner in owners.items():
        needs[owner].update(
            owners[used] for used in uses[name] if owners[used] != owner
        )
    depths: dict[str, int] = {}
    for owner, needed in needs.items():
        depths[owner] = 1 + max((depths[other] for other in needed), default=0)
    if max(depths.values()) > _MAX_IMPORT_DEPTH:
        return {}
    modules = _modules(needs)
    files = defaultdict(list)
    for source in types:
        files[modules[owners[source.name]]].append(source)
    return files


def _owners(uses: dict[str, list[str]], entries: Collection[str]) -> dict[str, str]:
    """For each type, the one whose file it is in. Each comes before those that it uses."""
    owners: dict[str, str] = {}
    users: dict[str, set[str]] = defaultdict(set)
    for cycle in reversed(list(components(uses, uses.__getitem__))):
        above = set().union(*(users[name] for name in cycle))
        alone = len(above) != 1 or any(name in entries for name in cycle)
        owner = min(cycle) if alone else min(above)
        for name in cycle:
            owners[name] = owner
            for used in uses[name]:
                users[used].add(owner)
    return owners


def _modules(needs: dict[str, set[str]]) -> dict[str, str]:
    shared = set().union(*needs.values())
    alike = defaultdict(list)
    for owner in sorted(needs.keys() - shared):
        alike[frozenset(needs[owner])].append(owner)
    packs = [[owner] for owner in sorted(shared)]
    packs += (
        run
        for owners in alike.values()
        for run in runs_of(owners, str, _TOOLS_PER_FILE)
    )
    modules: dict[str, str] = {}
    taken = {"handlers"}
    for pack in packs:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", pack[0])
        # Short, for Windows' limit on paths; with an ending, so that none is a keyword or `con`.
        stem = "_".join(words).lower()[:44].rstrip("_")
        module = unique(f"{stem}_types".lstrip("_"), taken)
        taken.add(module)
        modules |= dict.fromkeys(pack, module)
    return modules
