"""One spec file, through every step of the front end, to a ToolsetSpec."""

from collections.abc import Collection
from dataclasses import dataclass

from ..diagnostics import Diagnostic, Failure, has_errors
from ..diagnostics.levels import can_lower
from ..documents import Map, plain
from ..ir import Defs, Nothing, ToolsetSpec
from ..jsonschema.graph import reachable
from ..names import class_name
from .build_types import TypeBuilder
from .closing import apply_closed
from .files import SpecFile, SpecFolder
from .graph import Graph
from .parts import TypedGraph
from .problems import Problems
from .resolve import GraphBuilder, require_object
from .satisfiable import empty_definitions, impossible_fields
from .slots import check_slot_keywords
from .tool import check_aliases, tool_spec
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
    empty = empty_definitions(defs)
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
        tools=tuple(tools),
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
        for field in impossible_fields(type, empty):
            if not (isinstance(field, Nothing) and field.forbidden):
                message = f'no value can satisfy "{field.info.where}"'
                own.add("unsatisfiable", message, field.info.mark, fix)
