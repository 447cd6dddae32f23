"""Repairs an `allOf` whose closed object forbids the keys of the other parts.

Zod writes the intersection of `{id}` and `{text}` as

    allOf: [{properties: {id: ...}}, {properties: {text: ...}, additionalProperties: false}]

To JSON Schema, the second part refuses `id`. What was meant is one closed object with both
keys, and that is what the schema becomes. Any other `allOf` is left as it is.
"""

from collections.abc import Iterator
from typing import Any

from ..jsonschema.keywords import ANNOTATIONS, types_of
from .source_tools import Place, Schema, shown, without

_UNIONS = ("anyOf", "oneOf")
_MERGED = ("type", "required", "additionalProperties", "properties")
_MAX_OBJECTS = 256  # that one repair may build: unions multiply, and types can recurse


class _TooLarge(Exception):
    pass


def repair_intersection(schema: Schema, place: Place) -> Schema:
    """`schema`, or the object that it was meant to be. Its references must all be read."""
    lost = _forbidden_keys(list(_parts(schema, set())))
    if not lost:
        return schema
    keys = ", ".join(map(shown, lost[:5])) + ", ..." * (len(lost) > 5)
    fault = f'a closed part of an "allOf" forbids {keys}, which another part declares'
    try:
        merged = _Merger().merged(schema)
    except _TooLarge:
        place.say("import-incomplete", fault, "write it as one object in the spec")
        return schema
    message = f"{fault}; made one object of the parts"
    place.say("import-repaired", message, "check that this is what was meant")
    return merged


def _parts(schema: Any, seen: set[int]) -> Iterator[Schema]:
    """What must all hold: the schema's own keywords, and those behind `$ref` and `allOf`."""
    todo = [schema]
    while todo:
        node = todo.pop()
        if node is False:
            yield {"not": {}}
        elif isinstance(node, dict) and id(node) not in seen:
            seen.add(id(node))
            yield without(node, ("$ref", "allOf"))
            todo += reversed(node.get("allOf", ()))
            if "$ref" in node:
                todo.append(node["$ref"].schema)


def _alternatives(part: Schema) -> list[Schema]:
    """The part, and every part of a branch of its unions."""
    listed, seen = [part], set[int]()
    for node in listed:
        for branch in (branch for key in _UNIONS for branch in node.get(key, ())):
            listed += _parts(branch, seen)
    return listed


def _is_closed(part: Schema) -> bool:
    return part.get("additionalProperties") is False and "patternProperties" not in part


def _forbidden_keys(parts: list[Schema]) -> list[str]:
    """The keys that one part declares and another, being closed, refuses."""
    groups = [_alternatives(part) for part in parts]
    lost: dict[str, None] = {}
    for group in groups:
        for closed in filter(_is_closed, group):
            lost |= {
                name: None
                for other in groups
                if other is not group
                for node in other
                for name, field in node.get("properties", {}).items()
                if field is not False and name not in closed.get("properties", {})
            }
    return list(lost)


class _Merger:
    def __init__(self) -> None:
        self._built = 0

    def merged(self, schema: Schema) -> Schema:
        self._built += 1
        if self._built > _MAX_OBJECTS:
            raise _TooLarge
        parts = list(_parts(schema, set()))
        described = {k: v for k, v in parts[0].items() if k in ANNOTATIONS}
        for part in parts[1:]:
            if "description" in part:
                described.setdefault("description", part["description"])
        for part in parts:
            if union := next((key for key in _UNIONS if key in part), None):
                # (A or B) and C is (A and C) or (B and C).
                rest = [without(p, ANNOTATIONS) for p in parts if p is not part]
                rest.append(without(part, {union, *ANNOTATIONS}))
                branches = [self.merged({"allOf": [*rest, b]}) for b in part[union]]
                return {**described, union: branches}
        return {**described, **self._object([without(p, ANNOTATIONS) for p in parts])}

    def _object(self, parts: list[Schema]) -> Schema:
        merged: Schema = {}
        fields: dict[str, list[Any]] = {}
        rules = []
        for part in parts:
            is_map = isinstance(part.get("additionalProperties"), dict)
            if is_map or "patternProperties" in part:
                rules.append(part)  # its rule for other keys depends on its own list
            elif rule := without(part, _MERGED):
                rules.append(rule)
            for name, field in part.get("properties", {}).items():
                if field not in fields.setdefault(name, []):
                    fields[name].append(field)
        if typed := [types_of(part) for part in parts if "type" in part]:
            if common := [kind for kind in typed[0] if all(kind in t for t in typed)]:
                merged["type"] = common if len(common) > 1 else common[0]
            else:
                rules += ({"type": kinds} for kinds in typed)
        if required := [name for part in parts for name in part.get("required", ())]:
            merged["required"] = list(dict.fromkeys(required))
        if any(map(_is_closed, parts)):
            merged["additionalProperties"] = False
        merged["properties"] = {k: self._field(listed) for k, listed in fields.items()}
        return {**merged, "allOf": rules} if rules else merged

    def _field(self, schemas: list[Any]) -> Any:
        """A key that several parts declare must satisfy them all."""
        schemas = [schema for schema in schemas if schema not in ({}, True)] or [{}]
        if len(schemas) == 1:
            return schemas[0]
        both = {"allOf": schemas}
        return self.merged(both) if _forbidden_keys(list(_parts(both, set()))) else both
