"""Reads a source's schema: upgrades it to 2020-12, checks it, and follows its references.

Every reference becomes a `Definition`, wherever its target stood, so that no pointer
depends on the layout of the source. The source is never changed.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import jsonschema_rs

from ..diagnostics import did_you_mean
from ..documents import plain
from ..jsonschema.formats import is_pattern
from ..jsonschema.keywords import ANNOTATIONS, BY_NAME, IN_LIST, KEYWORDS, SINGLE, TYPES
from .intersections import repair_intersection
from .references import Dangling, References, Referent
from .source_tools import (
    Definition,
    Place,
    Schema,
    TaggedBranches,
    list_of,
    mapping_of,
    shown,
    text_of,
    without,
)
from .upgrade import Flavour, upgraded

# These only serve references, which are followed here, so the spec needs none of them.
_LOCATORS = ("$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions")
_DYNAMIC = ("$dynamicRef", "$recursiveRef")
_REFUSE_NULL = {"$ref", "allOf", "anyOf", "oneOf", "not", "if", "const"}
_FIRST = ("$ref", "title", "type", "description", "format", "enum", "const", "default")
_LAST = ("required", "additionalProperties", "properties", "examples")
_RANK = {key: n - len(_FIRST) for n, key in enumerate(_FIRST)}
_RANK |= {key: n + 1 for n, key in enumerate(_LAST)}
_MAX_DEPTH = 80
_FIX = "correct it in the source"
_KEYWORDS_WITH_NAMES = {"properties", "required", "allOf"}
_CLASS = re.compile(r"\\.|(\[(?:\\.|[^\\\]])*\]?)", re.DOTALL)
# A hyphen beside \w, \d or \s cannot make a range, so it stands for itself.
_HYPHEN = re.compile(r"(\\[wdsWDS])-(?!\])|\\.|(?<![\[^])(-)(?=\\[wdsWDS])", re.DOTALL)
_OUTSIDE_CLASS = re.compile(rf"{_CLASS.pattern}|\{{,(?=\d+\}})", re.DOTALL)
# Python's and Ruby's spellings.
_RESPELLED = {r"\A": "^", r"\Z": "$", r"\z": "$", "{,": "{0,"}


def in_order(schema: Schema) -> Schema:
    """The keywords in reading order: `type` and `description` first, `properties` last."""
    return dict(sorted(schema.items(), key=lambda item: _RANK.get(item[0], 0)))


class Reader:
    """Reads the schemas of one document. Each definition is read once."""

    def __init__(
        self,
        references: References,
        flavour: Flavour,
        owner: str,
        rewrite: Callable[[Schema, Place], None] | None = None,
    ) -> None:
        """`rewrite` may change each schema's own keywords, once they are upgraded."""
        self._references = references
        self._owner = owner
        self._rewrite = rewrite
        self._flavour = flavour
        self._definitions: dict[tuple[int, str], Definition] = {}
        self._unread: list[tuple[Definition, Any, Place]] = []
        self._intersections: list[tuple[Schema, Place]] = []

    def read(self, node: Any, place: Place) -> Any:
        schema = self._schema(node, place)
        while self._unread:  # not recursion: a chain of references can be long
            definition, target, where = self._unread.pop()
            definition.schema = self._schema(target, where)
        for intersection, where in self._intersections:
            repaired = repair_intersection(intersection, where)
            if repaired is not intersection:
                intersection.clear()
                intersection.update(in_order(repaired))
        self._intersections.clear()
        return schema

    def _schema(self, node: Any, place: Place) -> Any:
        if isinstance(node, bool):
            return node
        if not isinstance(node, dict):
            place.say("import-bad-schema", f"{shown(node)} is not a schema", _FIX)
            return True
        if len(place.trail) > _MAX_DEPTH:
            message = f"its schema is nested more than {_MAX_DEPTH} levels deep"
            place.say("import-bad-schema", message, 'name its inner parts with "$ref"')
            return True
        own = upgraded(node, self._flavour, place)
        nullable = self._flavour.nullable and own.pop("nullable", False) is True
        if self._flavour.unsent:
            _drop_unsent(own, self._flavour.unsent, self._references, place)
        if self._rewrite:
            self._rewrite(own, place)
        schema: Schema = {}
        for key, value in own.items():
            if key not in _LOCATORS:
                schema |= self._keyword(node, key, value, place.at(node, key))
        if schema.keys() == {"allOf"} and len(schema["allOf"]) == 1 and not nullable:
            return schema["allOf"][0]
        is_intersection = "allOf" in schema or schema.keys() >= {"$ref", "properties"}
        schema = in_order(_or_null(schema) if nullable else schema)
        if is_intersection:
            self._intersections.append(
                (schema["anyOf"][0] if nullable else schema, place)
            )
        return schema

    def _keyword(self, node: Schema, key: str, value: Any, place: Place) -> Schema:
        if key == "$ref" and isinstance(value, str | Referent):
            return {key: self._definition(node, value, place)}
        if key in BY_NAME and isinstance(value, dict):
            named = value.items()
            return {key: {k: self._schema(v, place.at(value, k)) for k, v in named}}
        if key in IN_LIST and isinstance(value, list) and value:
            members = [self._member(key, value, n, place) for n in range(len(value))]
            tag = text_of(node.get("discriminator"), "propertyName")
            return {key: TaggedBranches(members, tag) if tag else members}
        if key in SINGLE:
            return {key: self._schema(value, place)}
        if key == "pattern" and isinstance(value, str):
            return {key: _valid_pattern(value, place)}
        if key in _DYNAMIC:
            message = f'a spec cannot hold "{key}"'
            place.say("import-bad-reference", message, 'use "$ref"')
        elif key not in KEYWORDS:
            _note_unknown(key, value, place)
        elif _is_well_formed(key, value):
            return {key: value}
        elif key in ANNOTATIONS or key in ("format", "$comment", "errorMessage"):
            place.say("import-dropped", f'dropped "{key}", which is {shown(value)}')
        else:
            what = "this list" if isinstance(value, list) else shown(value)
            message = f'"{key}" cannot be {what}'
            fix = did_you_mean(str(value), TYPES, _FIX) if key == "type" else _FIX
            place.say("import-bad-schema", message, fix)
        return {}

    def _member(self, key: str, members: list[Any], index: int, place: Place) -> Any:
        # Generators for OpenAPI 3.0, which has no type for null, write it this way.
        is_null = self._flavour.nullable and members[index] == {"nullable": True}
        if is_null and key in ("anyOf", "oneOf"):
            return {"type": "null"}
        return self._schema(members[index], place.at(members, index))

    def _definition(
        self, holder: Schema, reference: str | Referent, place: Place
    ) -> Definition:
        if isinstance(reference, str):
            try:
                reference = self._references.follow(holder, reference)
            except Dangling as problem:
                problem.report(str(reference), place)
                return Definition("")
        target, name = reference
        key = (id(target), "" if isinstance(target, dict) else name)
        if key not in self._definitions:
            called = name or text_of(target, "title") or f"{self._owner} node"
            definition = self._definitions[key] = Definition(called, self._owner)
            where = Place(place.mark, definition.notes, (name or "#",))
            self._unread.append((definition, target, where))
        return self._definitions[key]


def _note_unknown(key: str, value: Any, place: Place) -> None:
    if key == "discriminator":
        return  # only a hint for choosing a branch; the branches themselves decide
    fix = "" if key.startswith("x-") else did_you_mean(key, KEYWORDS)
    if key == "nullable":
        fix = 'JSON Schema ignores it; to admit null, add "null" to the type'
    elif isinstance(value, dict) and "type" in value and not key.startswith("x-"):
        fix = 'if it is a parameter, it belongs under "properties"'
    message = f"dropped {shown(key)}, which is no schema keyword"
    place.say("import-dropped", message, fix)


def _is_well_formed(key: str, value: Any) -> bool:
    if key in ("default", "const") or (key == "type" and value in TYPES):
        return True
    if key in ("description", "title"):
        return isinstance(value, str)
    if key == "errorMessage":  # ajv-errors has nested forms too
        texts = value.items() if isinstance(value, dict) else [("type", value)]
        return all(k in KEYWORDS and isinstance(text, str) for k, text in texts)
    return jsonschema_rs.meta.is_valid({key: plain(value)})


def _or_null(schema: Schema) -> Schema:
    """`{type: string}` becomes `{type: [string, "null"]}`; a `$ref` goes in `anyOf`."""
    if schema.keys() & _REFUSE_NULL:
        rest = without(schema, ANNOTATIONS)
        branches = rest["anyOf"] if rest.keys() == {"anyOf"} else [in_order(rest)]
        null = [] if {"type": "null"} in branches else [{"type": "null"}]
        return {**without(schema, rest), "anyOf": [*branches, *null]}
    schema = dict(schema)
    kinds = schema.get("type", "null")
    kinds = kinds if isinstance(kinds, list) else [kinds]
    if "null" not in kinds:
        schema["type"] = [*kinds, "null"]
    if None not in schema.get("enum", [None]):
        schema["enum"] = [*schema["enum"], None]
    return schema


def _drop_unsent(own: Schema, flag: str, references: References, place: Place) -> None:
    """Remove the properties that have `flag`, in any part of an `allOf`, from `own`.

    OpenAPI keeps readOnly properties out of requests, and writeOnly ones out of responses.
    """
    if not own.keys() & _KEYWORDS_WITH_NAMES:
        return
    unsent = {
        name
        for part in _conjuncts(own, references)
        for name, field in mapping_of(part, "properties").items()
        if _has_flag(field, flag, references)
    }
    if unsent:
        own.update(_without_fields(own, unsent))
        side = "requests" if flag == "readOnly" else "responses"
        place.say("import-dropped", f"left {flag} properties out of {side}")


def _has_flag(field: Any, flag: str, references: References) -> bool:
    if isinstance(field, dict) and "$ref" not in field and "allOf" not in field:
        return field.get(flag) is True  # most fields, and much quicker
    return any(each.get(flag) is True for each in _conjuncts(field, references))


def _conjuncts(schema: Any, references: References) -> Iterator[Schema]:
    """The schema, and all that `$ref` and `allOf` add to it."""
    todo, seen = [schema], set()
    while todo:
        node = todo.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        yield node
        todo += list_of(node, "allOf")
        if target := references.follow_quietly(node):
            todo.append(target.value)


def _without_fields(schema: Any, unsent: set[str]) -> Any:
    if not isinstance(schema, dict) or not schema.keys() & _KEYWORDS_WITH_NAMES:
        return schema
    kept = dict(schema)
    if isinstance(fields := kept.get("properties"), dict):
        kept["properties"] = without(fields, unsent)
    if isinstance(names := kept.get("required"), list):
        kept["required"] = [
            n for n in names if not isinstance(n, str) or n not in unsent
        ]
    if isinstance(members := kept.get("allOf"), list):
        kept["allOf"] = [_without_fields(member, unsent) for member in members]
    return kept


def _valid_pattern(pattern: str, place: Place) -> str:
    r"""A regex that only lenient engines take, made valid: `[\w-.]` becomes `[\w\-.]`."""
    if is_pattern(pattern):
        return pattern
    escaped = _CLASS.sub(
        lambda m: _HYPHEN.sub(_escape_hyphen, m[1]) if m[1] else m[0], pattern
    )
    respelled = _OUTSIDE_CLASS.sub(lambda m: _RESPELLED.get(m[0], m[0]), escaped)
    if not is_pattern(respelled):
        message = f"the pattern {shown(pattern)} is not a valid regex"
        place.say("import-bad-schema", message, "write it as ECMA-262 does")
        return pattern
    if escaped != pattern:
        message = f"escaped a hyphen in the pattern {shown(pattern)}"
        place.say("import-repaired", message, "check that it means a hyphen")
    if respelled != escaped:
        message = f"rewrote the pattern {shown(pattern)} as {shown(respelled)}"
        place.say("import-repaired", message, "check that it means the same")
    return respelled


def _escape_hyphen(match: re.Match[str]) -> str:
    return f"{match[1] or ''}\\-" if match[1] or match[2] else match[0]
