"""One tool's entry in a spec, with its schemas cut out of the toolset's definitions, to a ToolSpec."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..diagnostics import Mark, did_you_mean
from ..documents import Map, Seq, plain
from ..ir import (
    DEPRECATED,
    Anything,
    Array,
    Defs,
    Enum,
    EnumSlot,
    HostField,
    McpRoute,
    Nothing,
    Object,
    Part,
    PathStep,
    Ref,
    Shape,
    ToolSpec,
    Type,
)
from ..ir.queries import all_references, leaves, resolved
from ..jsonschema.graph import reachable
from ..jsonschema.keywords import SLOTS, walk
from ..runtime.core.policy import Policy, policy_fields
from .files import SpecFile
from .graph import Graph, is_reference
from .http import checked_route
from .problems import Problems
from .slots import (
    enum_slots,
    host_fields,
    offered_definitions,
    without_paths,
    without_slot_keywords,
)
from .values import fault

# In an API such as Stripe's, nearly every result leads to the same hundreds of types.
_MOST_OWN_DEFINITIONS = 50


class ToolSchemas(NamedTuple):
    """The fields of a ToolSpec that come from its schemas."""

    parameters: Part
    offered: Part
    returns: Part | None
    host_fields: tuple[HostField, ...] = ()
    enum_slots: tuple[EnumSlot, ...] = ()


class TypedGraph:
    """A toolset's definitions, both as schemas and as types."""

    def __init__(self, graph: Graph, defs: Defs) -> None:
        self._graph, self._defs = graph, defs
        self.offered_defs = offered_definitions(defs) if graph.has_slots else defs
        self._references = cache(lambda name: all_references(defs[name]))
        self._slotted = {
            name
            for name, schema in graph.defs.items()
            if graph.has_slots and any(not SLOTS.isdisjoint(n) for n in walk(schema))
        }
        self._parts: dict[tuple[str, bool], Part] = {}  # many tools may return one type

    def tool_schemas(self, arguments: str, result: str | None) -> ToolSchemas:
        """Takes the names of the tool's two definitions. Raises Failure for a bad slot."""
        graph = self._graph
        if result and is_reference(graph.defs[result]):
            result = graph.defs[result]["$ref"]
        returns = self._part(result, is_result=True) if result else None
        offered = parameters = self._part(arguments)
        if not self._has_slots(arguments):
            return ToolSchemas(parameters, offered, returns)
        hidden = host_fields(parameters, graph)
        paths = [field.path for field in hidden]
        document = graph.document(without_paths({"$ref": arguments}, paths, graph))
        if hidden:
            defs = self.offered_defs
            names = reachable([arguments], lambda name: all_references(defs[name]))
            shape = Shape(Ref(arguments), {name: defs[name] for name in names})
            offered = Part(arguments, shape, without_slot_keywords(document))
        slots = tuple(enum_slots(document))
        return ToolSchemas(parameters, offered, returns, hidden, slots)

    def _has_slots(self, name: str) -> bool:
        return bool(self._slotted) and not self._slotted.isdisjoint(
            self._graph.reach([name])
        )

    def _part(self, name: str, is_result: bool = False) -> Part:
        if (name, is_result) not in self._parts:
            self._parts[name, is_result] = self._new_part(name, is_result)
        return self._parts[name, is_result]

    def _new_part(self, name: str, is_result: bool) -> Part:
        graph, names = self._graph, reachable([name], self._references)
        shape = Shape(Ref(name), {used: self._defs[used] for used in names})
        if self._has_slots(name):
            schema = without_slot_keywords(graph.document({"$ref": name}))
            return Part(name, shape, schema)
        if is_result and len(graph.reach([name])) > _MOST_OWN_DEFINITIONS:
            schema = graph.shared_document(name)
            return Part(name, shape, schema, shares_definitions=True)
        return Part(name, shape, graph.document({"$ref": name}))


def tool_spec(
    file: SpecFile, key: str, schemas: ToolSchemas, problems: Problems
) -> ToolSpec:
    parameters, offered, returns, host_fields, enum_slots = schemas
    entry, defaults = file.spec["tools"][key], file.spec["defaults"]
    given = {**defaults, **entry}
    marks: dict[str, Mark] = {
        word: (entry if word in entry else defaults).marks[word] for word in given
    }
    if entry.get("cache") and given.get("effect") != "read":
        message, fix = "only a read is cached", "add `effect: read`, or remove it"
        problems.add("cache-needs-read", message, marks["cache"], fix)
    if "http" in entry and "mcp" in entry:
        message = 'a tool runs through "http" or through "mcp", not both'
        problems.add("wrong-value", message, entry.key_marks["mcp"], "remove one")
    http = entry.get("http")
    deprecated = entry.get("deprecated") or ""
    aliases = (_prefixed(file, alias) for alias in entry.get("aliases", ()))
    return ToolSpec(
        key=key,
        name=_prefixed(file, key),
        title=entry.get("title", ""),
        description=entry.get("description", ""),
        parameters=parameters,
        offered=offered,
        returns=returns,
        examples=tuple(_examples(entry, offered, host_fields, problems)),
        policy=_policy(file, key, given),
        defer=given.get("defer", False),
        mark=file.spec["tools"].key_marks[key],
        marks=marks,
        tags=tuple(dict.fromkeys((*defaults.get("tags", ()), *entry.get("tags", ())))),
        aliases=tuple(dict.fromkeys(aliases)),
        deprecated=DEPRECATED if deprecated is True else deprecated,
        keep=_kept_paths(entry["keep"], returns, problems) if "keep" in entry else (),
        http=None if http is None else checked_route(http, parameters, problems),
        mcp=_mcp_route(entry["mcp"], key) if "mcp" in entry else None,
        host_fields=host_fields,
        enum_slots=enum_slots,
    )


def check_aliases(file: SpecFile, problems: Problems) -> None:
    """Report each alias that is also a tool of the file, or another tool's alias."""
    tools = file.spec["tools"]
    owners = {key: key for key in tools}
    for key, entry in tools.items():
        for index, alias in enumerate(entry.get("aliases", ())):
            owner = owners.setdefault(alias, key)
            if alias in tools or owner != key:
                what = "a tool" if alias in tools else f'an alias of "{owner}"'
                problems.of(f"{file.module}.{key}").add(
                    "duplicate-alias",
                    f'"{alias}" is already {what}',
                    entry["aliases"].marks[index],
                    "remove this alias",
                )


def _examples(
    entry: Map, offered: Part, host_fields: Sequence[HostField], problems: Problems
) -> Iterator[Any]:
    for index, example in enumerate(plain(entry.get("examples", ()))):
        why = set_by_the_host(host_fields, example)
        if why := why or fault(offered.schema, example):
            message = f"this is not a valid call: {why}"
            mark = entry["examples"].marks[index]
            problems.add("bad-example", message, mark, "correct it")
        else:
            yield example


def set_by_the_host(host_fields: Sequence[HostField], call: Any) -> str:
    """A message if the call holds one of these fields; else empty."""
    hidden = (field.path[-1] for field in host_fields if _has(call, field.path))
    return next((f'the model cannot set "{key}"' for key in hidden), "")


def _has(value: Any, path: Sequence[PathStep]) -> bool:
    if not path:
        return True
    members = dict(enumerate(value)) if isinstance(value, list) else value
    return isinstance(members, dict) and any(
        _has(member, path[1:])
        for step, member in members.items()
        if path[0] in (step, None)
    )


def _mcp_route(given: str | Map, key: str) -> McpRoute:
    return McpRoute(given if isinstance(given, str) else given.get("name", key))


def _prefixed(file: SpecFile, key: str) -> str:
    prefix = file.spec.get("prefix", "")
    return f"{prefix}_{key}" if prefix[-1:].isalnum() else f"{prefix}{key}"


def _policy(file: SpecFile, key: str, given: dict[str, Any]) -> Policy:
    policy = policy_fields(given)
    if policy.get("effect") != "read":
        policy["cache"] = None
    policy["after"] = tuple(
        _prefixed(file, name) if name in file.spec["tools"] else name
        for name in policy.get("after", ())
        if name != key or "after" in file.spec["tools"][key]
    )
    if isinstance(policy.get("approval"), Map):
        # A destructive tool asks about every call, unless its own entry says otherwise.
        is_own = "approval" in file.spec["tools"][key]
        policy["approval"] = (
            "when" if is_own or given.get("effect") != "destructive" else True
        )
    mcp = given.get("mcp")
    if isinstance(mcp, Map) and mcp.get("annotated") is False and "effect" not in given:
        policy.setdefault("approval", True)  # nobody has said what it does
    return Policy(**policy)


def _kept_paths(
    keep: Seq, returns: Part | None, problems: Problems
) -> tuple[tuple[str, ...], ...]:
    """`[id, owner.name]` gives `(("id",), ("owner", "name"))`. Each is checked against `returns`."""
    paths = []
    for entry, mark in zip(keep, keep.marks, strict=True):
        path = tuple(entry.split(".") if isinstance(entry, str) else entry)
        if isinstance(entry, str) and not all(path):
            wanted = "keys with dots between them"
            problems.wrong_value("keep", wanted, entry, mark, "remove the extra dot")
        elif returns and (missing := _missing(path, returns)):
            problems.add("unknown-path", missing[0], mark, missing[1])
        paths.append(path)
    return tuple(dict.fromkeys(paths))


def _missing(path: tuple[str, ...], returns: Part) -> tuple[str, str] | None:
    """A message and a fix, if no result can have `path`."""
    types: list[Type] = [returns.shape.root]
    for depth, key in enumerate(path):
        members = list(_through_lists(types, returns.shape.defs, set()))
        if any(map(_may_hold_any_key, members)):
            return None
        objects = [node for node in members if isinstance(node, Object)]
        types = [type for node in objects for type in _under(node, key)]
        if not types:
            keys = [field.name for node in objects for field in node.fields]
            fix = did_you_mean(key, keys, "remove the path, or add it to `returns`")
            if dotted := [name for name in keys if name.startswith(f"{key}.")]:
                fix = f"write a key that holds a dot in a list: [{', '.join((*path[:depth], dotted[0]))}]"
            elif "[" in key or key == "*":
                fix = "a path passes through lists by itself: write `labels.name`"
            return f'`returns` has no "{".".join(path[: depth + 1])}"', fix
    return None


def _through_lists(types: Iterable[Type], defs: Defs, seen: set[int]) -> Iterator[Type]:
    for node in (resolved(leaf, defs) for type in types for leaf in leaves(type, defs)):
        if not isinstance(node, Array):
            yield node
        elif id(node) not in seen:
            seen.add(id(node))
            yield from _through_lists((*node.prefix, node.item), defs, seen)


def _may_hold_any_key(node: Type) -> bool:
    if isinstance(node, Enum):
        return any(isinstance(value, (dict, list)) for value in node.values)
    return isinstance(node, Anything)


def _under(node: Object, key: str) -> list[Type]:
    listed = [field.type for field in node.fields if field.name == key]
    has_others = node.rest is not None and not isinstance(node.rest, Nothing)
    return listed or ([node.rest] if node.rest and has_others else [])
