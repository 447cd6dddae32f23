"""One spec file, through every step of the front end, to a Toolset."""

from dataclasses import dataclass
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark, has_errors
from ..diagnostics.levels import can_lower
from ..ir import Defs, Nothing, Part, Ref, Shape, ToolsetSpec, ToolSpec
from ..ir.queries import all_references
from ..jsonschema.document import Map, plain
from ..jsonschema.graph import reachable
from ..names import class_name
from ..runtime.tools.policy import Policy
from .build_types import Typer
from .closing import apply_closed
from .files import SpecFile, SpecFolder
from .graph import Graph, is_reference
from .problems import Problems
from .resolve import Linker, require_object
from .satisfiable import empty_definitions, impossible_fields
from .structure import POLICY_KEYS
from .values import drop_bad_values, fault

_CACHE_SECONDS = 300


@dataclass(frozen=True)
class Loaded:
    toolset: ToolsetSpec | None
    """None after an error that leaves no sure meaning."""
    diagnostics: tuple[Diagnostic, ...]
    reads: tuple[str, ...]
    """The spec paths that it depends on, its own first."""


def load_toolset(folder: SpecFolder, path: str) -> Loaded:
    file = folder.file(path)
    mentioned = reachable(
        [path], lambda p: folder.file(p).mentioned_files if p in folder.paths else ()
    )
    files = [folder.file(p) for p in mentioned if p in folder.paths]
    problems = Problems([found for f in files for found in f.problems])
    circular = any(path in other.mentioned_files for other in files)
    try:
        toolset = _toolset(folder, file, circular, problems)
    except Failure as failure:
        problems.found.extend(failure.diagnostics)
        toolset = None
    fatal = has_errors(found for found in problems.found if not can_lower(found.id))
    return Loaded(None if fatal else toolset, tuple(problems.found), tuple(mentioned))


def _toolset(
    folder: SpecFolder, file: SpecFile, circular: bool, problems: Problems
) -> ToolsetSpec:
    specs = file.spec["tools"]
    own = {key: problems.of(f"{file.module}.{key}") for key in specs}
    linker = Linker(folder, file, problems)
    parts = {key: _add_parts(linker, file, key, own[key]) for key in specs}
    graph = linker.finish()
    roots = {names[0] for names in parts.values()}
    for key, (name, _) in parts.items():
        require_object(graph, name, specs[key], own[key])
    apply_closed(graph, roots)
    drop_bad_values(graph, problems)
    defs = _types(graph, roots)
    empty = empty_definitions(defs)
    _report_empty(graph, defs, empty, roots, problems)

    def part(name: str) -> Part:
        names = reachable([name], lambda found: all_references(defs[found]))
        shape = Shape(Ref(name), {found: defs[found] for found in names})
        return Part(name, shape, graph.document({"$ref": name}))

    tools = []
    for key, (arguments, result) in parts.items():
        if result and is_reference(graph.defs[result]):
            result = graph.defs[result]["$ref"]
        tools.append(
            _tool(
                file, key, part(arguments), part(result) if result else None, own[key]
            )
        )
    return ToolsetSpec(
        name=file.module,
        file=file.path,
        description=file.spec.get("description", ""),
        keywords=tuple(file.spec.get("keywords", ())),
        tools=tuple(tools),
        defs=defs,
        exported=tuple(file.classes.values()),
        imported=graph.imported,
        circular=circular,
    )


def _add_parts(
    linker: Linker, file: SpecFile, key: str, problems: Problems
) -> tuple[str, str | None]:
    spec, stem = file.spec["tools"][key], class_name(key)
    mark = file.spec["tools"].key_marks[key]
    none = Map(mark)
    none.update({"type": "object", "properties": {}, "additionalProperties": False})
    schema, wanted = spec.get("parameters", none), f"{stem}Args"
    name = linker.add_tool_part(schema, problems.tool, stem, wanted)
    if name != wanted and plain(schema) != {"$ref": f"#/$defs/{wanted}"}:
        message = f"the class name {wanted} is taken, so this tool's is {name}"
        problems.add("class-name-taken", message, mark, "rename one of the two")
    if "returns" not in spec:
        return name, None
    names = f"{stem}Result", f"{stem}Output"
    return name, linker.add_tool_part(spec["returns"], problems.tool, stem, *names)


def _types(graph: Graph, roots: set[str]) -> Defs:
    by_owner: dict[str, list[str]] = {"": []}
    for name in graph.defs:
        by_owner.setdefault(graph.owners.get(name, ""), []).append(name)
    typer = Typer(graph)
    for owner, names in by_owner.items():
        try:
            made = typer.define(names, roots, keep=not owner)
        except Failure as failure:
            raise Failure(
                *(d._replace(tool=owner) for d in failure.diagnostics)
            ) from None
        graph.owners.update(dict.fromkeys(made, owner))
    return typer.defs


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


def _tool(
    file: SpecFile, key: str, parameters: Part, returns: Part | None, problems: Problems
) -> ToolSpec:
    spec, defaults = file.spec["tools"][key], file.spec["defaults"]
    given = {**defaults, **spec}
    marks: dict[str, Mark] = {
        k: (spec if k in spec else defaults).marks[k] for k in given
    }
    examples = []
    for example, mark in zip(
        spec.get("examples", ()),
        getattr(spec.get("examples"), "marks", ()),
        strict=True,
    ):
        if why := fault(parameters.schema, plain(example)):
            problems.add(
                "bad-example", f"this is not a valid call: {why}", mark, "correct it"
            )
        else:
            examples.append(plain(example))
    if spec.get("cache") and given.get("effect") != "read":
        message = "only a read is cached"
        problems.add(
            "cache-needs-read",
            message,
            marks["cache"],
            "add `effect: read`, or remove it",
        )
    return ToolSpec(
        key=key,
        name=_prefixed(file, key),
        title=spec.get("title", ""),
        description=spec.get("description", ""),
        parameters=parameters,
        returns=returns,
        examples=tuple(examples),
        policy=_policy(file, key, given),
        defer=given.get("defer", False),
        mark=file.spec["tools"].key_marks[key],
        marks=marks,
    )


def _prefixed(file: SpecFile, key: str) -> str:
    prefix = file.spec.get("prefix", "")
    return f"{prefix}_{key}" if prefix[-1:].isalnum() else f"{prefix}{key}"


def _policy(file: SpecFile, key: str, given: dict[str, Any]) -> Policy:
    policy = {word: value for word, value in given.items() if word in POLICY_KEYS}
    seconds = policy.get("cache") if policy.get("effect") == "read" else None
    policy["cache"] = _CACHE_SECONDS if seconds is True else seconds or None
    for word in ("retries", "max_result_tokens"):
        if policy.get(word) is not None:
            policy[word] = int(policy[word])
    policy["after"] = tuple(
        _prefixed(file, name) if name in file.spec["tools"] else name
        for name in policy.get("after", ())
        if name != key or "after" in file.spec["tools"][key]
    )
    return Policy(**policy)
