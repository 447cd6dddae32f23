"""A tool's parameters as the model is offered them: without the fields that the host fills."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from ..ir import Defs, EnumSlot, Object, Ref, Rule, Shape, Step, Type
from ..ir.rewrite import rewrite, walk, with_info
from ..jsonschema import keywords as k
from . import conjuncts as c
from .graph import Graph, beside_reference, is_reference

Path: TypeAlias = tuple[Step, ...]
_COMBINING = ("allOf", "anyOf", "oneOf")


def offered_definitions(defs: Defs) -> Defs:
    """The definitions without their hidden fields, or examples of them; the same object if they have none."""

    keys = {
        field.name
        for node in walk(*defs.values())
        if isinstance(node, Object)
        for field in node.fields
        if field.host
    }

    def without_hidden(node: Type) -> Type:
        examples = dict(node.info.annotations).get("examples")
        if examples and any(has_key(examples, key) for key in keys):
            others = tuple(a for a in node.info.annotations if a[0] != "examples")
            node = with_info(node, replace(node.info, annotations=others))
        if not (isinstance(node, Object) and any(f.host for f in node.fields)):
            return node
        hidden = {field.name for field in node.fields if field.host}
        rules = tuple(_rule_without(rule, hidden) for rule in node.info.rules)
        fields = tuple(field for field in node.fields if not field.host)
        return replace(node, fields=fields, info=replace(node.info, rules=rules))

    offered = rewrite(Shape(Ref(""), defs), without_hidden).defs
    return defs if all(offered[name] is defs[name] for name in defs) else offered


def has_key(value: Any, key: str) -> bool:
    """Whether any object in this JSON value has the key."""
    if isinstance(value, dict):
        return key in value or any(has_key(member, key) for member in value.values())
    return isinstance(value, list) and any(has_key(item, key) for item in value)


def _rule_without(rule: Rule, keys: Collection[str]) -> Rule:
    if "properties" not in rule.schema:
        return rule
    return replace(rule, schema=_without_keys(rule.schema, keys))


def _without_keys(schema: dict[str, Any], keys: Collection[Step]) -> dict[str, Any]:
    schema = dict(schema)
    if "properties" in schema:
        listed = schema["properties"]
        schema["properties"] = {key: listed[key] for key in listed if key not in keys}
    if "required" in schema:
        schema["required"] = [key for key in schema["required"] if key not in keys]
        if not schema["required"]:
            del schema["required"]
    return schema


def without_paths(schema: Any, paths: Collection[Path], graph: Graph) -> Any:
    """`schema` without the property at each path.

    A definition on the way is copied in, because it may also be used where nothing is hidden.
    """
    if not paths or isinstance(schema, bool):
        return schema
    if is_reference(schema) and isinstance(target := graph.defs[schema["$ref"]], dict):
        return without_paths(beside_reference(target, schema), paths, graph)
    schema = _without_keys(schema, {path[0] for path in paths if len(path) == 1})
    if any(has_key(schema.get("examples"), str(path[-1])) for path in paths):
        del schema["examples"]
    if "$ref" in schema:
        schema["allOf"] = [graph.defs[schema.pop("$ref")], *schema.get("allOf", ())]

    def below(step: Step, member: Any) -> Any:
        rests = [path[1:] for path in paths if path[0] == step and path[1:]]
        return without_paths(member, rests, graph)

    for keyword, value in schema.items():
        if keyword in _COMBINING:
            schema[keyword] = [without_paths(member, paths, graph) for member in value]
        elif keyword == "properties":
            schema[keyword] = {key: below(key, value[key]) for key in value}
        elif keyword == "prefixItems":
            schema[keyword] = [below(*entry) for entry in enumerate(value)]
        elif keyword in k.OTHER_MEMBERS:
            schema[keyword] = below(None, value)
    return schema


def applied_at(graph: Graph, name: str, path: Path) -> list[Any]:
    """The distinct schemas that the definition `name` gives to the value at `path`."""
    schemas = [graph.defs[name]]
    for step in path:
        applied = (n for s in schemas for n in graph.applied(s, frozenset(_COMBINING)))
        members = (member for node in applied for member in _under(node, step))
        schemas = list({repr(member): member for member in members}.values())
    return schemas


def _under(node: dict[str, Any], step: Step) -> list[Any]:
    if step is None:
        return [node[keyword] for keyword in node if keyword in k.OTHER_MEMBERS]
    if isinstance(step, int):
        return list(node.get("prefixItems", [])[step : step + 1])
    return [node["properties"][step]] if step in node.get("properties", ()) else []


def without_slot_keywords(schema: Any) -> Any:
    """A copy that is plain JSON Schema."""
    if isinstance(schema, bool):
        return schema
    kept = {key: value for key, value in schema.items() if key not in k.SLOTS}
    return k.map_children(kept, without_slot_keywords)


def enum_slots(document: dict[str, Any]) -> Iterator[EnumSlot]:
    """Each `enumFrom` of a self-contained schema, with the steps that lead to it."""
    defs = document.get("$defs", {})
    graph = Graph({f"#/$defs/{name}": schema for name, schema in defs.items()})
    todo: list[tuple[tuple[str | int, ...], Any]] = [((), document)]
    for pointer, schema in todo:  # grows meanwhile
        if isinstance(schema, dict) and "enumFrom" in schema:
            types = c.possible_types(schema, graph)
            yield EnumSlot(
                schema["enumFrom"],
                "string" if "string" in types else "integer",
                "null" in types,
                pointer,
            )
        todo += (((*pointer, *steps), child) for steps, child in k.located(schema))
