"""Checks the printed JSON against a dialect's record, independently of the passes that made it."""

import re
from collections.abc import Iterator
from typing import Any

from ..jsonschema import keywords as k
from ..jsonschema.graph import in_cycles
from ..runtime.core.json_data import json_type, kind_of
from .dialect import Dialect

_BELOW = (k.BY_NAME | k.IN_LIST | k.SINGLE) - {"$defs"}
_NOT_ADDITIONAL = _BELOW - {"additionalProperties"}
_SCALARS = "string", "integer", "number", "boolean"
_ALWAYS = {"type", "description"}


def refusals(schema: dict[str, Any], dialect: Dialect) -> list[str]:
    """Each reason for which the provider would refuse `schema` as a tool's parameters."""
    reasons = [f'"{key}" at the root' for key in schema if key in dialect.not_at_root]
    if schema.get("type") != "object" or "properties" not in schema:
        reasons.append("a root that is not an object with properties")
    reasons += fragment_refusals(schema, dialect, root=True)
    if "$defs" in schema and not takes_recursion(schema["$defs"], dialect):
        reasons.append("recursion")
    measured = schema_sizes(schema) if dialect.schema_limits else {}
    for what, most in dialect.schema_limits.items():
        if measured[what] > most:
            reasons.append(f"{measured[what]:,} {what} (at most {most:,})")
    return list(dict.fromkeys(reasons))


def name_refusals(name: str, dialect: Dialect) -> list[str]:
    return [] if re.fullmatch(dialect.tool_name, name) else [f"the name {name!r}"]


def fragment_refusals(
    schema: dict[str, Any], dialect: Dialect, root: bool = False
) -> Iterator[str]:
    defs = schema.get("$defs", {})
    for node in k.walk(schema):
        if node.get("type") in _SCALARS and node.keys() <= _ALWAYS:
            continue  # most nodes: a plain scalar, which every provider takes
        for key, value in node.items():
            if key in dialect.takes_with_any_value:
                continue
            if not dialect.takes(key, len(value) if key == "enum" else value):
                yield f'the keyword "{key}"' + f" with {value!r}" * (
                    key in dialect.keywords
                )
        for key in sorted(dialect.refused_together(k.types_of(node), node)):
            yield f'the keyword "{key}" with this type or these other limits'
        if "$ref" in node and node["$ref"].removeprefix("#/$defs/") not in defs:
            yield "a reference to nothing"
        yield from _type_refusals(node, dialect)
        if "enum" in node or "const" in node:
            yield from _enum_refusals(node.get("enum", [node.get("const")]), dialect)
        if "object" in k.types_of(node) or "properties" in node:
            yield from _object_refusals(node, dialect, root and node is schema)
        for pattern in node.get("patternProperties", ()):
            if not dialect.takes("pattern", pattern):
                yield f"the pattern {pattern!r}"


def _type_refusals(node: dict[str, Any], dialect: Dialect) -> Iterator[str]:
    types = k.types_of(node)
    if len(types) > 1 and not dialect.type_lists:
        yield "a list of types"
    if dialect.typed and not node.keys() & {"type", "anyOf", "$ref"}:
        yield "a value without a type"
    if dialect.needs_items and "array" in types and "items" not in node:
        yield "an array without items"
    if not dialect.boolean_items and isinstance(node.get("items"), bool):
        yield "items that are no schema object"
    if dialect.bare_unions and "anyOf" in node and len(node) > 1:
        yield "keywords beside anyOf"
    if dialect.bare_references and "$ref" in node and len(node) > 1:
        yield "keywords beside $ref"
    if not dialect.as_written:
        if any(isinstance(child, bool) for child in k.children(node, _NOT_ADDITIONAL)):
            yield "a boolean schema"
        if types and node.keys() & {"anyOf", "$ref"}:
            yield "a type beside anyOf or $ref"


def _enum_refusals(values: list[Any], dialect: Dialect) -> Iterator[str]:
    for value in values:
        kind = json_type(kind_of(value))
        if kind not in dialect.enum_kinds or not dialect.takes_member(value):
            yield f"the enum member {value!r}"


def _object_refusals(
    node: dict[str, Any], dialect: Dialect, root: bool
) -> Iterator[str]:
    fields, required = node.get("properties", {}), set(node.get("required", ()))
    yield from (
        f"the property name {name!r}" for name in fields if not dialect.takes_key(name)
    )
    if dialect.needs_declared and required - fields.keys():
        yield "a required key that is not listed"
    if dialect.all_required and fields.keys() - required:
        yield "an optional property"
    if dialect.closes_objects and node.get("additionalProperties") is not False:
        yield "an open object"
    if dialect.needs_properties and "properties" not in node:
        yield "an object without a properties key"
    if dialect.needs_fields and not fields and not root:
        yield "an object that lists no property"


def takes_recursion(defs: dict[str, Any], dialect: Dialect) -> bool:
    """Whether the dialect accepts the cycles, if any, among these printed `$defs`."""

    def edges(name: str) -> Iterator[str]:
        todo = [defs.get(name)]
        for node in todo:
            if not isinstance(node, dict):
                continue
            if "$ref" in node:
                yield node["$ref"].rpartition("/")[2]
            todo += (
                k.children(node, _BELOW)
                if dialect.recursion == "none"
                else _unavoidable(node)
            )

    return dialect.recursion == "any" or not in_cycles(defs, edges)


def _unavoidable(node: dict[str, Any]) -> list[Any]:
    """The subschemas that no optional property and no empty array lets a value avoid."""
    fields = node.get("properties", {})
    needed = [fields[name] for name in node.get("required", ()) if name in fields]
    needed += [
        s for key in ("anyOf", "oneOf", "prefixItems") for s in node.get(key, ())
    ]
    return [*needed, node.get("items")] if node.get("minItems") else needed


def schema_sizes(schema: dict[str, Any]) -> dict[str, int]:
    nodes = list(k.walk(schema))
    names = [name for node in nodes for name in node.get("properties", ())]
    enums = [[str(value) for value in node["enum"]] for node in nodes if "enum" in node]
    texts = [
        *names,
        *schema.get("$defs", ()),
        *(value for enum in enums for value in enum),
    ]
    return {
        "object levels": max(map(_levels, (schema, *schema.get("$defs", {}).values()))),
        "properties": len(names),
        "enum values": sum(map(len, enums)),
        "characters of names and values": sum(map(len, texts)),
        "characters in an enum of over 250 values": max(
            (sum(map(len, enum)) for enum in enums if len(enum) > 250), default=0
        ),
    }


def _levels(node: Any) -> int:
    below = max(map(_levels, k.children(node, _BELOW)), default=0)
    return below + (isinstance(node, dict) and "properties" in node)


def request_cost(schema: dict[str, Any]) -> dict[str, int]:
    """How much a strict tool uses of each limit on a whole request."""
    nodes = list(k.walk(schema))
    optional = (
        node.get("properties", {}).keys() - node.get("required", ()) for node in nodes
    )
    return {
        "strict tools": 1,
        "optional parameters": sum(map(len, optional)),
        "union parameters": sum("anyOf" in n or len(k.types_of(n)) > 1 for n in nodes),
    }
