"""`approval: {when: SCHEMA}`: the schema as one document, checked against the parameters.

A condition with a misspelt key or a value of the wrong type would never match, and then nobody
would be asked. So each part of it must be about something that a call can hold.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..diagnostics import did_you_mean
from ..ir import Anything, Array, Defs, Enum, Nothing, Object, ToolSpec, Type
from ..ir.queries import kinds, leaves, resolved
from ..jsonschema import keywords as k
from ..runtime.core.faults import short_json
from ..runtime.core.json_data import json_type, kind_of
from ..runtime.core.schema_validator import compile_schema
from .files import SpecFile, SpecFolder
from .graph import Graph, Node
from .problems import Problems
from .resolve import GraphBuilder
from .slots import without_slot_keywords
from .structure import condition_of

_ABOUT = {
    **dict.fromkeys(k.NUMBER_LIMITS, "number"),
    **dict.fromkeys(k.words("minLength maxLength pattern"), "string"),
    **dict.fromkeys(k.words("items contains minItems maxItems prefixItems"), "array"),
    **dict.fromkeys(k.words("properties required additionalProperties"), "object"),
}


def with_conditions(
    tools: Sequence[ToolSpec],
    defs: Defs,
    folder: SpecFolder,
    file: SpecFile,
    reserved: Collection[str],
    problems: Problems,
) -> tuple[ToolSpec, ...]:
    """The tools, each with its `approval_when`."""
    users: dict[str | None, list[ToolSpec]] = {}  # None stands for `defaults`
    for tool in tools:
        if tool.policy.approval == "when":
            is_own = "approval" in file.spec["tools"][tool.key]
            users.setdefault(tool.key if is_own else None, []).append(tool)
    if not users:
        return tuple(tools)
    # In a graph of their own, since they give no classes and `closed` must not change them.
    found = Problems()
    builder, names = GraphBuilder(folder, file, reserved, found), {}
    for key, (first, *_) in users.items():
        entry = file.spec["defaults"] if key is None else file.spec["tools"][key]
        owner = f"{file.module}.{first.key}"
        names[key] = builder.add_tool_part(condition_of(entry), owner, "When", "When")
    graph, documents = builder.finish(), dict[str, Any]()
    problems.diagnostics.extend(each for each in found.diagnostics if each.tool)
    for key, name in names.items():
        check = _Check(graph, defs, problems.of(graph.owners[name]))
        check.run(graph.defs[name], [t.parameters.shape.root for t in users[key]], "")
        document = without_slot_keywords(graph.document({"$ref": name}))
        documents |= {tool.key: document for tool in users[key]}
    return tuple(replace(t, approval_when=documents.get(t.key)) for t in tools)


class _Check:
    def __init__(self, graph: Graph, defs: Defs, problems: Problems) -> None:
        self._graph, self._defs, self._problems = graph, defs, problems
        self._entered: set[int] = set()

    def run(self, schema: Any, types: Sequence[Type], where: str) -> None:
        """`types` are those that the value at `where` can have."""
        defs = self._defs
        members = [resolved(leaf, defs) for t in types for leaf in leaves(t, defs)]
        if id(schema) in self._entered or any(isinstance(m, Anything) for m in members):
            return
        self._entered.add(id(schema))
        held = {kind for member in members for kind in kinds(member, defs)}
        objects = [m for m in members if isinstance(m, Object)]
        items = [
            t for m in members if isinstance(m, Array) for t in (*m.prefix, m.item)
        ]
        for node in self._graph.applied(schema):
            if not isinstance(node, Node):
                continue
            for word, message, fix in _idle(node, members, held):
                subject = f'"{where}"' if where else "a call"
                self._report(node, word, f"{subject} {message}", fix)
            if objects:
                self._keys(node, objects, where)
            for word in ("items", "contains") if items else ():
                if word in node:
                    self.run(node[word], items, f"{where}[]")

    def _keys(self, node: Node, objects: list[Object], where: str) -> None:
        others = [o.rest for o in objects if o.rest and not isinstance(o.rest, Nothing)]
        fields = [field for each in objects for field in each.fields]
        for word in ("properties", "required", "dependentRequired", "dependentSchemas"):
            for key in node.get(word, ()):
                path = f"{where}.{key}".removeprefix(".")
                types = [field.type for field in fields if field.name == key] or others
                if not types:
                    names = [field.name for field in fields]
                    fix = did_you_mean(key, names, "name one of the parameters")
                    self._report(node, word, f'there is no parameter "{path}"', fix)
                elif word == "properties":
                    self.run(node[word][key], types, path)

    def _report(self, node: Node, word: str, message: str, fix: str) -> None:
        mark = node.marks.get(word, node.mark)
        self._problems.add("bad-condition", f"approval: {message}", mark, fix)


def _idle(
    node: Mapping[str, Any], members: Sequence[Type], held: set[str]
) -> Iterator[tuple[str, str, str]]:
    """Each keyword that cannot tell one call from another: with why not, and a fix."""
    fix = f"it is of type {' or '.join(sorted(held))}: test it as that, or change its type"
    for word in node:
        if word in _ABOUT and _ABOUT[word] not in held:
            yield word, f'is never of type {_ABOUT[word]}, so "{word}" tests nothing', fix
    if "type" in node and held.isdisjoint(map(json_type, k.types_of(dict(node)))):
        yield "type", "never has this type", fix
    listed = [value for m in members if isinstance(m, Enum) for value in m.values]
    is_listed = compile_schema({"enum": listed}).is_valid
    unlisted = {
        kind for m in members if not isinstance(m, Enum) for kind in kinds(m, {})
    }
    for word in filter(node.__contains__, ("const", "enum")):
        for value in node["enum"] if word == "enum" else [node["const"]]:
            if json_type(kind_of(value)) not in unlisted and not is_listed(value):
                among = f"use one of {short_json(listed)}" if listed else fix
                yield word, f"is never {short_json(value)}", among
