"""One spec file, through every stage of the front end, to a ToolsetSpec."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from ..diagnostics import Diagnostic, Failure, has_errors
from ..diagnostics.levels import can_lower
from ..documents import Map, plain
from ..ir import (
    Array,
    Defs,
    Enum,
    Nothing,
    Object,
    Ref,
    Scalar,
    ToolsetSpec,
    Type,
    Union,
)
from ..ir.queries import references
from ..ir.rewrite import walk
from ..jsonschema.graph import components, reachable
from ..names import class_name
from ..runtime.core.schema_validator import compile_schema
from .approval import with_conditions
from .build_types import TypeBuilder
from .cases import checked_cases
from .closing import apply_closed
from .files import SpecFile, SpecFolder
from .graph import Graph
from .problems import Problems
from .resolve import GraphBuilder, require_object
from .slots import check_slot_keywords
from .tool import TypedGraph, check_aliases, tool_spec
from .values import drop_bad_values


@dataclass(frozen=True)
class LoadedToolset:
    toolset: ToolsetSpec | None
    """None after an error that leaves no sure meaning."""
    diagnostics: tuple[Diagnostic, ...]
    reads: tuple[str, ...]
    """The spec paths that it depends on, its own first."""


def load_toolset(
    folder: SpecFolder, path: str, reserved: Collection[str] = ()
) -> LoadedToolset:
    """No definition gets a name in `reserved`, which the back ends keep for themselves."""
    loaded = _without_cases(folder, path, reserved)
    if not (loaded.toolset and (entries := folder.file(path).spec["cases"])):
        return loaded
    problems, reads = Problems(list(loaded.diagnostics)), dict.fromkeys(loaded.reads)

    @cache
    def load_other(other: str) -> ToolsetSpec | None:
        named = _without_cases(folder, other, reserved)
        reads.update((each, None) for each in named.reads if each in folder.paths)
        return named.toolset

    cases = checked_cases(entries, loaded.toolset, folder, load_other, problems)
    toolset = replace(loaded.toolset, cases=cases)
    return LoadedToolset(toolset, tuple(problems.diagnostics), tuple(reads))


def _without_cases(
    folder: SpecFolder, path: str, reserved: Collection[str]
) -> LoadedToolset:
    file = folder.file(path)
    mentioned = reachable(
        [path], lambda p: folder.file(p).mentioned_files if p in folder.paths else ()
    )
    files = [folder.file(p) for p in mentioned if p in folder.paths]
    problems = Problems([problem for f in files for problem in f.problems])
    circular = any(path in other.mentioned_files for other in files)
    try:
        toolset = _toolset(folder, file, circular, reserved, problems)
    except Failure as failure:
        problems.diagnostics.extend(failure.diagnostics)
        toolset = None
    fatal = has_errors(
        problem for problem in problems.diagnostics if not can_lower(problem.id)
    )
    return LoadedToolset(
        None if fatal else toolset, tuple(problems.diagnostics), tuple(mentioned)
    )


def _toolset(
    folder: SpecFolder,
    file: SpecFile,
    circular: bool,
    reserved: Collection[str],
    problems: Problems,
) -> ToolsetSpec:
    specs = file.spec["tools"]
    own = {key: problems.of(f"{file.module}.{key}") for key in specs}
    graph_builder = GraphBuilder(folder, file, reserved, problems)
    parts = {key: _add_parts(graph_builder, file, key, own[key]) for key in specs}
    graph = graph_builder.finish()
    roots = {names[0] for names in parts.values()}
    for key, (name, _) in parts.items():
        require_object(graph, name, specs[key], own[key])
    if graph.has_slots:
        check_slot_keywords(graph, problems)
    apply_closed(graph, roots, [name for _, name in parts.values() if name])
    drop_bad_values(graph, problems)
    defs = _types(graph, roots)
    empty = _empty_definitions(defs)
    _report_empty(graph, defs, empty, roots, problems)

    typed = TypedGraph(graph, defs)
    tools = []
    for key, (arguments, result) in parts.items():
        try:
            schemas = typed.tool_schemas(arguments, result)
        except Failure as failure:
            tool = own[key].tool
            problems.diagnostics.extend(
                d._replace(tool=tool) for d in failure.diagnostics
            )
        else:
            tools.append(tool_spec(file, key, schemas, own[key]))
    check_aliases(file, problems)
    return ToolsetSpec(
        name=file.module,
        file=file.path,
        description=file.spec.get("description", ""),
        keywords=tuple(file.spec.get("keywords", ())),
        tools=with_conditions(tools, defs, folder, file, reserved, problems),
        defs=defs,
        offered_defs=typed.offered_defs,
        exported=tuple(graph_builder.classes.values()),
        definitions=graph_builder.classes,
        imported=graph.imported,
        imported_keys=graph.imported_keys,
        circular=circular,
        source=plain(file.spec.get("source", {})),
    )


def _add_parts(
    graph_builder: GraphBuilder, file: SpecFile, key: str, problems: Problems
) -> tuple[str, str | None]:
    spec, stem = file.spec["tools"][key], class_name(key)
    mark = file.spec["tools"].key_marks[key]
    none = Map(mark)
    none.update({"type": "object", "properties": {}, "additionalProperties": False})
    schema, wanted = spec.get("parameters", none), f"{stem}Args"
    name = graph_builder.add_tool_part(schema, problems.tool, stem, wanted)
    if name != wanted and plain(schema) != {"$ref": f"#/$defs/{wanted}"}:
        message = f"the class name {wanted} is taken, so this tool's is {name}"
        problems.add("class-name-taken", message, mark, "rename one of the two")
    if "returns" not in spec:
        return name, None
    names = f"{stem}Result", f"{stem}Output"
    return name, graph_builder.add_tool_part(
        spec["returns"], problems.tool, stem, *names
    )


def _types(graph: Graph, roots: set[str]) -> Defs:
    by_owner: dict[str, list[str]] = {"": []}
    for name in graph.defs:
        by_owner.setdefault(graph.owners.get(name, ""), []).append(name)
    builder = TypeBuilder(graph)
    for owner, names in by_owner.items():
        try:
            made = builder.define(names, roots, keep=not owner)
        except Failure as failure:
            raise Failure(
                *(d._replace(tool=owner) for d in failure.diagnostics)
            ) from None
        graph.owners.update(dict.fromkeys(made, owner))
    return builder.defs


def _report_empty(
    graph: Graph, defs: Defs, empty: set[str], roots: set[str], problems: Problems
) -> None:
    fix = "look for bounds that cross, an enum of another type, or a required key that is forbidden"
    for name, type in defs.items():
        own = problems.of(graph.owners.get(name, ""))
        if name in roots and name in empty:
            own.add(
                "unsatisfiable",
                "no call can satisfy these parameters",
                type.info.mark,
                fix,
            )
        for field in _impossible_fields(type, empty):
            if not (isinstance(field, Nothing) and field.forbidden):
                message = f'no value can satisfy "{field.info.where}"'
                own.add("unsatisfiable", message, field.info.mark, fix)


def _empty_definitions(defs: Defs) -> set[str]:
    """The definitions that no value can meet, such as an object that requires itself."""
    empty = set(defs)
    for names in components(defs, lambda name: references(defs[name])):
        while filled := [
            n for n in names if n in empty and not _is_empty(defs[n], empty)
        ]:
            empty.difference_update(filled)
    return empty


def _is_empty(node: Type, empty: set[str]) -> bool:
    """Whether no value can meet it, as far as bounds, enums and required keys show."""
    if _has_crossed_bounds(node):
        return True
    match node:
        case Nothing():
            return True
        case Ref(name):
            return name in empty
        case Union(variants):
            return all(_is_empty(variant, empty) for variant in variants)
        case Object(fields):
            return any(f.required and _is_empty(f.type, empty) for f in fields)
        case Array(item, prefix):
            least = dict(node.info.limits).get("minItems", 0)
            return any(_is_empty(type, empty) for type in (*prefix, item)[:least])
        case _:
            return False


def _impossible_fields(node: Type, empty: set[str]) -> Iterator[Type]:
    """The types of optional fields that can never be given."""
    for inner in walk(node):
        for field in inner.fields if isinstance(inner, Object) else ():
            if not field.required and _is_empty(field.type, empty):
                yield field.type


def _has_crossed_bounds(node: Type) -> bool:
    if not node.info.limits:
        return False
    limits = dict(node.info.limits)
    if isinstance(node, Enum):
        return not any(map(compile_schema(limits).is_valid, node.values))
    if isinstance(node, Scalar) and node.kind in ("integer", "number"):
        lows = [
            (limits[w], w != "minimum")
            for w in ("minimum", "exclusiveMinimum")
            if w in limits
        ]
        highs = [
            (limits[w], w != "maximum")
            for w in ("maximum", "exclusiveMaximum")
            if w in limits
        ]
        step = Fraction(str(limits.get("multipleOf", int(node.kind == "integer"))))
        return any(not _has_room(*low, *high, step) for low in lows for high in highs)
    if isinstance(node, Object):
        required = sum(field.required for field in node.fields)
        limits["minProperties"] = max(required, limits.get("minProperties", 0))
        if isinstance(node.rest, Nothing):
            limits.setdefault("maxProperties", len(node.fields))
    return isinstance(node, (Scalar, Array, Object)) and any(
        limits.get(f"min{what}", 0) > limits.get(f"max{what}", math.inf)
        for what in ("Length", "Items", "Properties")
    )


def _has_room(
    low: float, above: bool, high: float, below: bool, step: Fraction
) -> bool:
    first, last = Fraction(str(low)), Fraction(str(high))
    if not step:
        return first < last or (first == last and not above and not below)
    first = step * (math.floor(first / step) + 1 if above else math.ceil(first / step))
    return first < last if below else first <= last
