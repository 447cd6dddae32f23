"""Why a schema refuses a value: each fault at its field, in words that a model can act on.

jsonschema-rs judges; this only follows its refusals down. Its own errors list every branch of
every union, which is noise to a model and takes exponential time on recursive unions.
"""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

from .faults import Fault, Path, short_json
from .json_types import json_type, kind_of
from .phrases import LIMITS, one_of, only_required, phrase
from .schema_validator import compile_schema

MAX_FAULTS = 20
_LISTED = 20
_Branches: TypeAlias = list[tuple[Any, dict[str, Any]]]
"""Branches of a union, each with its head."""


class Explainer:
    """For a schema whose references are all `#/$defs/NAME`."""

    def __init__(self, schema: Any) -> None:
        self._root = schema
        self._defs = schema.get("$defs", {}) if isinstance(schema, dict) else {}
        self._compiled: dict[tuple[int, str], Any] = {}

    def faults(self, value: Any) -> list[Fault]:
        try:
            found = islice(self._faults(self._root, value, ()), MAX_FAULTS)
            return list(dict.fromkeys(found))
        except RecursionError:
            return [Fault((), "has a fault deep inside", "flatten the value")]

    def _validator(self, node: Any, keyword: str = "") -> Any:
        if (id(node), keyword) not in self._compiled:
            schema = {keyword: node[keyword]} if keyword else node
            if self._defs and isinstance(schema, dict):
                schema = {**schema, "$defs": self._defs}
            self._compiled[id(node), keyword] = compile_schema(schema)
        return self._compiled[id(node), keyword]

    def _passes(self, node: Any, value: Any, keyword: str = "") -> bool:
        return bool(self._validator(node, keyword).is_valid(value))

    def _faults(self, node: Any, value: Any, path: Path) -> Iterator[Fault]:
        if node is False:
            yield Fault(path, "is not allowed", "leave it out")
        if isinstance(node, bool) or self._passes(node, value):
            return
        silent = True
        for keyword, fault in self._by_keyword(node, value, path):
            silent = False
            yield _in_own_words(node, keyword, fault, path)
        if silent:  # only keywords that depend on the others, such as unevaluated*
            for error in self._validator(node).iter_errors(value):
                keyword = str(error.schema_path[-1])
                for fault in _of_error(keyword, error, path):
                    yield _in_own_words(node, keyword, fault, path)

    def _by_keyword(
        self, node: Any, value: Any, path: Path
    ) -> Iterator[tuple[str, Fault]]:
        if "type" in node and not self._passes(node, value, "type"):
            yield "type", _wrong_type(_types(node), value, path)
            return
        for keyword in node:
            for fault in self._of_keyword(node, keyword, value, path):
                yield keyword, fault
        if isinstance(value, dict):
            yield from self._of_object(node, value, path)
        if isinstance(value, list):
            prefix = node.get("prefixItems", [])
            for index, item in enumerate(value):
                schema = (
                    prefix[index] if index < len(prefix) else node.get("items", True)
                )
                for fault in self._faults(schema, item, (*path, index)):
                    yield "items", fault

    def _of_keyword(
        self, node: Any, keyword: str, value: Any, path: Path
    ) -> Iterator[Fault]:
        given = node[keyword]
        if keyword == "$ref":
            yield from self._faults(self._target(node), value, path)
        elif keyword == "allOf":
            for member in given:
                yield from self._faults(member, value, path)
        elif keyword == "if":
            branch = node.get("then" if self._passes(given, value) else "else", True)
            yield from self._faults(branch, value, path)
        elif keyword == "contains" and isinstance(value, list):
            count = sum(self._passes(given, item) for item in value)
            low, high = node.get("minContains", 1), node.get("maxContains", count)
            if not low <= count <= high:
                bound = f"at least {low}" if count < low else f"at most {high}"
                yield Fault(
                    path, f"must hold {bound} item(s) matching {short_json(given, 200)}"
                )
        elif keyword in LIMITS or keyword in ("enum", "const", "not", "anyOf", "oneOf"):
            if self._passes(node, value, keyword):
                return
            if keyword in LIMITS:
                verb = (
                    "have"
                    if keyword.endswith(("Length", "Items", "Properties"))
                    else "be"
                )
                yield Fault(path, f"must {verb} {phrase(keyword, given)}")
            elif keyword == "not" and (keys := only_required(given)):
                yield Fault(path, f"must not have {_listed_keys(keys)}")
            elif keyword == "not":
                yield Fault(path, f"must not match {short_json(given, 200)}")
            elif keyword in ("enum", "const"):
                yield _not_listed(given if keyword == "enum" else [given], value, path)
            else:
                yield from self._of_union(given, value, path)

    def _of_object(
        self, node: Any, value: dict[str, Any], path: Path
    ) -> Iterator[tuple[str, Fault]]:
        for name in node.get("required", []):
            if name not in value:
                yield "required", Fault((*path, name), "is required", "add it")
        for key, names in node.get("dependentRequired", {}).items():
            for name in names if key in value else ():
                if name not in value:
                    fault = Fault(
                        (*path, name), f"is required with {short_json(key)}", "add it"
                    )
                    yield "dependentRequired", fault
        for key, schema in node.get("dependentSchemas", {}).items():
            for fault in self._faults(schema if key in value else True, value, path):
                yield "dependentSchemas", fault
        declared = node.get("properties", {})
        for key, member in value.items():
            at = (*path, key)
            for fault in self._faults(node.get("propertyNames", True), key, at):
                yield "propertyNames", replace(
                    fault, message=f"as a key, {fault.message}"
                )
            schemas = [declared[key]] if key in declared else []
            schemas += self._by_pattern(node, key)
            if not schemas and node.get("additionalProperties") is False:
                yield "additionalProperties", _unknown_key(declared, value, at)
                continue
            for schema in schemas or [node.get("additionalProperties", True)]:
                for fault in self._faults(schema, member, at):
                    omit = member is None and key not in node.get("required", [])
                    yield "properties", (
                        replace(fault, suggestion="leave it out") if omit else fault
                    )

    def _by_pattern(self, node: Any, key: str) -> Iterator[Any]:
        for pattern, schema in node.get("patternProperties", {}).items():
            slot = id(node), f"pattern {pattern}"
            if slot not in self._compiled:
                self._compiled[slot] = compile_schema({"pattern": pattern})
            if self._compiled[slot].is_valid(key):
                yield schema

    def _of_union(self, branches: list[Any], value: Any, path: Path) -> Iterator[Fault]:
        if met := [branch for branch in branches if self._passes(branch, value)]:
            yield _ambiguous(list(map(self._head, met)), path)
            return
        heads = [self._head(branch) for branch in branches]
        kind = json_type(kind_of(value))
        near = [
            (branch, head)
            for branch, head in zip(branches, heads, strict=True)
            if "type" not in head or kind in map(json_type, _types(head))
        ]
        if all("enum" in head or "const" in head for head in heads):
            yield _not_listed([v for head in heads for v in _values(head)], value, path)
        elif not near:
            yield _wrong_type((t for head in heads for t in _types(head)), value, path)
        elif not isinstance(value, dict) or len(near) == 1:
            yield from self._faults(near[0][0], value, path)
        elif isinstance(tagged := self._by_tag(near, value, path), Fault):
            yield tagged
        else:
            yield from self._by_keys(tagged, value, path)

    def _by_tag(
        self, near: _Branches, value: dict[str, Any], path: Path
    ) -> _Branches | Fault:
        """The branches that the value's tag allows, or what is wrong with that tag."""
        tags = [self._tags(head) for _, head in near]
        for key in tags[0]:
            allowed = [found.get(key) for found in tags]
            if None in allowed or all(each == allowed[0] for each in allowed):
                continue
            every = [v for found in tags for v in found[key]]
            if key in value:
                pairs = zip(near, tags, strict=True)
                chosen = [branch for branch, own in pairs if value[key] in own[key]]
                return chosen or _not_listed(every, value[key], (*path, key))
            if all(key in head.get("required", ()) for _, head in near):
                return Fault((*path, key), "is required", f"give {one_of(every)}")
        return near

    def _by_keys(
        self, near: _Branches, value: dict[str, Any], path: Path
    ) -> Iterator[Fault]:
        """The faults of the branch whose keys are most like the value's."""
        missing = [
            [key for key in head.get("required", []) if key not in value]
            for _, head in near
        ]
        if len(near) > 1 and all(missing):
            yield Fault(path, f"needs {' or '.join(map(_listed_keys, missing))}")
            return
        whole = [pair for pair, keys in zip(near, missing, strict=True) if not keys]
        branch, _ = min(
            whole or near,
            key=lambda pair: len(value.keys() - pair[1].get("properties", {})),
        )
        yield from self._faults(branch, value, path)

    def _target(self, node: Any) -> Any:
        return self._defs[node["$ref"].rpartition("/")[2]]

    def _head(self, node: Any) -> dict[str, Any]:
        """A node's keywords together with those behind its reference."""
        if isinstance(node, bool):
            return {} if node else {"type": []}
        return {**self._head(self._target(node)), **node} if "$ref" in node else node

    def _tags(self, head: dict[str, Any]) -> dict[str, list[Any]]:
        fields = {k: self._head(v) for k, v in head.get("properties", {}).items()}
        return {k: _values(v) for k, v in fields.items() if "enum" in v or "const" in v}


def _of_error(keyword: str, error: Any, path: Path) -> list[Fault]:
    if keyword != "unevaluatedProperties":
        return [Fault(path, error.message[-200:])]
    words = "is not allowed beside the other keys and values", "leave it out"
    return [Fault((*path, key), *words) for key in error.kind.unexpected]


def _ambiguous(heads: list[dict[str, Any]], path: Path) -> Fault:
    needs = [set(head.get("required", ())) for head in heads]
    own = [sorted(keys - set.intersection(*needs)) for keys in needs]
    fix = "make it match exactly one"
    if all(own):
        fix = f"give only one of {', '.join(map(_listed_keys, own))}"
    return Fault(path, "matches several alternatives", fix)


def _listed_keys(keys: list[str]) -> str:
    return (
        short_json(keys[0])
        if len(keys) == 1
        else f"({' and '.join(map(short_json, keys))})"
    )


def _types(node: dict[str, Any]) -> list[str]:
    return node["type"] if isinstance(node["type"], list) else [node["type"]]


def _values(node: dict[str, Any]) -> list[Any]:
    return node["enum"] if "enum" in node else [node["const"]]


def _wrong_type(wanted: Iterable[str], value: Any, path: Path) -> Fault:
    kinds = list(dict.fromkeys(wanted))
    quoted = isinstance(value, str) and re.match(r"[-\d\[{]|true$|false$", value)
    fix = "send it without quotes" if quoted else ""
    return Fault(
        path, f"must be {' or '.join(kinds) or 'absent'}, not {short_json(value)}", fix
    )


def _closest(word: Any, known: Iterable[Any]) -> str:
    texts = {name.lower(): name for name in known if isinstance(name, str)}
    usable = isinstance(word, str) and len(word) <= 100
    close = difflib.get_close_matches(word.lower(), texts, n=1) if usable else []
    return f"did you mean {short_json(texts[close[0]])}?" if close else ""


def _not_listed(values: list[Any], value: Any, path: Path) -> Fault:
    more = f" ({len(values) - _LISTED} more)" if len(values) > _LISTED else ""
    message = f"must be {one_of(values[:_LISTED])}{more}, not {short_json(value)}"
    return Fault(path, message, _closest(value, values))


def _unknown_key(declared: Iterable[str], value: dict[str, Any], path: Path) -> Fault:
    fix = _closest(path[-1], (name for name in declared if name not in value))
    return Fault(path, "is not a known key", fix or "leave it out")


def _in_own_words(node: Any, keyword: str, fault: Fault, path: Path) -> Fault:
    """The fault with the spec's `errorMessage`, if that speaks of this keyword."""
    own = node.get("errorMessage")
    if isinstance(own, dict):
        own = own.get(keyword)
        if isinstance(own, dict):  # `required`, by property
            own = own.get(fault.path[-1])
    elif fault.path != path and keyword in ("properties", "items", "$ref", "allOf"):
        own = None  # a member's fault, which has words of its own
    return Fault(fault.path, own) if own else fault
