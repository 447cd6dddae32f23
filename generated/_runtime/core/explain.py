"""Why a schema refuses a value: each fault at its field, in words that a model can act on.

jsonschema-rs gives every verdict; this module only finds the part of the value that is at
fault. The library's own errors list every variant of every union, which is noise to a model
and takes exponential time on recursive unions.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeAlias

from .fault_wording import (
    UNKNOWN_KEY,
    beyond_limit,
    from_validator,
    listed_keys,
    not_listed,
    several_match,
    unknown_key,
    with_error_message,
    wrong_type,
)
from .faults import LEAVE_OUT, Fault, Path, first_faults, short_json
from .json_types import json_type, kind_of
from .phrases import LIMITS, one_of, only_required
from .schema_validator import compile_schema, refused

_MOST_TRIED = 200
_OF_MEMBERS = "properties patternProperties additionalProperties propertyNames"
_Variants: TypeAlias = list[tuple[Any, dict[str, Any]]]
"""Variants of a union, each as written and with its `$ref` merged in."""


class Explainer:
    """For a schema whose references are all `#/$defs/NAME`."""

    def __init__(self, schema: Any) -> None:
        self._root = schema
        self._defs = schema.get("$defs", {}) if isinstance(schema, dict) else {}
        self._compiled: dict[tuple[int, str], Any] = {}

    def accepts(self, value: Any) -> bool:
        return self._passes(self._root, value)

    def faults(self, value: Any) -> list[Fault]:
        try:
            return list(first_faults(_distinct(self._faults(self._root, value, ()))))
        except RecursionError:
            return [Fault((), "has a fault deep inside", "flatten the value")]

    def _validator(self, node: Any, keywords: str = "") -> Any:
        """For the whole of `node`, or for those of its keywords that are named."""
        if (id(node), keywords) not in self._compiled:
            schema = node
            if keywords:
                schema = {key: node[key] for key in keywords.split() if key in node}
            if self._defs and isinstance(schema, dict):
                schema = {**schema, "$defs": self._defs}
            self._compiled[id(node), keywords] = compile_schema(schema)
        return self._compiled[id(node), keywords]

    def _passes(self, node: Any, value: Any, keywords: str = "") -> bool:
        return bool(self._validator(node, keywords).is_valid(value))

    def _faults(self, node: Any, value: Any, path: Path) -> Iterator[Fault]:
        if node is False:
            yield Fault(path, "is not allowed", LEAVE_OUT)
        if isinstance(node, bool):
            return
        unexplained = True
        for keyword, fault in self._by_keyword(node, value, path):
            unexplained = False
            yield with_error_message(node, keyword, fault, path)
        if unexplained:  # valid, or only a keyword such as unevaluated* refuses it
            for error in self._validator(node).iter_errors(value):
                keyword = str(error.schema_path[-1])
                for fault in from_validator(keyword, error, path):
                    yield with_error_message(node, keyword, fault, path)

    def _by_keyword(
        self, node: Any, value: Any, path: Path
    ) -> Iterator[tuple[str, Fault]]:
        if "type" in node and not self._passes(node, value, "type"):
            yield "type", wrong_type(_types(node), value, path)
            return
        for keyword in node:
            for fault in self._of_keyword(node, keyword, value, path):
                yield keyword, fault
        if isinstance(value, dict):
            yield from self._of_object(node, value, path)
        if isinstance(value, list):
            prefix = node.get("prefixItems", [])
            rest = refused(
                range(len(prefix), len(value)),
                lambda run: self._passes(node, value[run], "items"),
            )
            first = enumerate(map(self._passes, prefix, value))
            for index in chain((i for i, passes in first if not passes), rest):
                schema = prefix[index] if index < len(prefix) else node["items"]
                for fault in self._faults(schema, value[index], (*path, index)):
                    yield "items", fault

    def _of_keyword(
        self, node: Any, keyword: str, value: Any, path: Path
    ) -> Iterator[Fault]:
        given = node[keyword]
        if keyword == "$ref":
            yield from self._faults(self._target(node), value, path)
        elif keyword == "allOf":
            for member in given:
                if not self._passes(member, value):
                    yield from self._faults(member, value, path)
        elif keyword == "if":
            variant = node.get("then" if self._passes(given, value) else "else", True)
            yield from self._faults(variant, value, path)
        elif keyword == "contains" and isinstance(value, list):
            if not self._passes(node, value, "contains minContains maxContains"):
                few = not self._passes(node, value, "contains minContains")
                low, high = node.get("minContains", 1), node.get("maxContains")
                bound = f"at least {low}" if few else f"at most {high}"
                yield Fault(
                    path, f"must hold {bound} item(s) matching {short_json(given, 200)}"
                )
        elif keyword in ("anyOf", "oneOf"):
            yield from self._of_union(given, keyword == "oneOf", value, path)
        elif keyword in LIMITS or keyword in ("enum", "const", "not"):
            if self._passes(node, value, keyword):
                return
            if keyword in LIMITS:
                yield beyond_limit(keyword, given, value, path)
            elif keyword == "not" and (keys := only_required(given)):
                yield Fault(path, f"must not have {listed_keys(keys)}")
            elif keyword == "not":
                yield Fault(path, f"must not match {short_json(given, 200)}")
            else:
                yield not_listed(given if keyword == "enum" else [given], value, path)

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
        keys, members = list(value), list(value.values())

        def accepts(run: slice) -> bool:
            some = dict(zip(keys[run], members[run], strict=True))
            return self._passes(node, some, _OF_MEMBERS)

        for index in refused(range(len(keys)), accepts):
            key, member = keys[index], members[index]
            at = (*path, key)
            for fault in self._faults(node.get("propertyNames", True), key, at):
                yield "propertyNames", replace(
                    fault, message=f"as a key, {fault.message}"
                )
            schemas = [declared[key]] if key in declared else []
            schemas += self._by_pattern(node, key)
            if not schemas and node.get("additionalProperties") is False:
                yield "additionalProperties", unknown_key(declared, value, at)
                continue
            for schema in schemas or [node.get("additionalProperties", True)]:
                for fault in self._faults(schema, member, at):
                    omit = member in (None, "") and key not in node.get("required", [])
                    yield "properties", (
                        replace(fault, suggestion=LEAVE_OUT) if omit else fault
                    )

    def _by_pattern(self, node: Any, key: str) -> Iterator[Any]:
        for pattern, schema in node.get("patternProperties", {}).items():
            slot = id(node), f"pattern {pattern}"
            if slot not in self._compiled:
                self._compiled[slot] = compile_schema({"pattern": pattern})
            if self._compiled[slot].is_valid(key):
                yield schema

    def _of_union(
        self, variants: list[Any], only_one: bool, value: Any, path: Path
    ) -> Iterator[Fault]:
        flats = [self._flattened(variant) for variant in variants]
        kind = json_type(kind_of(value))
        near = [
            (variant, flat)
            for variant, flat in zip(variants, flats, strict=True)
            if "type" not in flat or kind in map(json_type, _types(flat))
        ]
        all_listed = all("enum" in flat or "const" in flat for flat in flats)
        if len(near) == 1 and not all_listed:
            yield from self._faults(near[0][0], value, path)
        elif met := [flat for variant, flat in near if self._passes(variant, value)]:
            if only_one and len(met) > 1:
                yield several_match(met, path)
        elif all_listed:
            yield not_listed([v for flat in flats for v in _values(flat)], value, path)
        elif not near:
            yield wrong_type((t for flat in flats for t in _types(flat)), value, path)
        elif not isinstance(value, dict):
            yield from self._faults(near[0][0], value, path)
        elif isinstance(tagged := self._by_tag(near, value, path), Fault):
            yield tagged
        else:
            yield from self._by_keys(tagged, near, value, path)

    def _by_tag(
        self, near: _Variants, value: dict[str, Any], path: Path
    ) -> _Variants | Fault:
        """The variants that the value's tag allows, or what is wrong with that tag."""
        tags = [self._tags(flat) for _, flat in near]
        for key in tags[0]:
            allowed = [own.get(key) for own in tags]
            if None in allowed or all(each == allowed[0] for each in allowed):
                continue
            every = [v for own in tags for v in own[key]]
            if key in value:
                pairs = zip(near, tags, strict=True)
                chosen = [variant for variant, own in pairs if value[key] in own[key]]
                return chosen or not_listed(every, value[key], (*path, key))
            if all(key in flat.get("required", ()) for _, flat in near):
                return Fault((*path, key), "is required", f"give {one_of(every)}")
        return near

    def _by_keys(
        self, near: _Variants, every: _Variants, value: dict[str, Any], path: Path
    ) -> Iterator[Fault]:
        """The faults of the variant, among `near`, whose keys are most like the value's."""
        missing = [
            [key for key in flat.get("required", []) if key not in value]
            for _, flat in near
        ]
        if len(near) > 1 and all(missing):
            yield Fault(path, f"needs {' or '.join(map(listed_keys, missing))}")
            return
        whole = [pair for pair, keys in zip(near, missing, strict=True) if not keys]
        variant, flat = min(whole or near, key=lambda v: self._distance(v[1], value))
        elsewhere = {key for _, other in every for key in other.get("properties", ())}
        for fault in self._faults(variant, value, path):
            misplaced = fault.path[:-1] == path and fault.message == UNKNOWN_KEY
            if misplaced and fault.path[-1] in elsewhere:
                yield self._of_other_variant(flat, every, value, fault.path)
            else:
                yield fault

    def _distance(self, flat: dict[str, Any], value: dict[str, Any]) -> tuple[int, int]:
        """How many of the value's keys a variant does not list, and how many it refuses."""
        listed = flat.get("properties", {})
        wrong = [not self._passes(listed[k], value[k]) for k in listed if k in value]
        return len(value) - len(wrong), sum(wrong)

    def _of_other_variant(
        self, chosen: dict[str, Any], every: _Variants, value: dict[str, Any], at: Path
    ) -> Fault:
        """A key that the tool has, but not together with the value's tag or other keys."""
        homes = [flat for _, flat in every if at[-1] in flat.get("properties", ())]
        for key in self._tags(chosen):
            allowed = [self._tags(flat).get(key) for flat in homes]
            if key in value and all(own and value[key] not in own for own in allowed):
                tag = f"{short_json(key)} is {short_json(value[key])}"
                return Fault(at, f"is not allowed when {tag}", LEAVE_OUT)
        rivals = [
            key
            for key in chosen.get("properties", ())
            if key in value and any(key not in flat["properties"] for flat in homes)
        ]
        beside = listed_keys(rivals) if rivals else "the other keys"
        return Fault(at, f"cannot be given together with {beside}", LEAVE_OUT)

    def _target(self, node: Any) -> Any:
        return self._defs[node["$ref"].rpartition("/")[2]]

    def _flattened(self, node: Any) -> dict[str, Any]:
        """A node's keywords together with those behind its reference."""
        if isinstance(node, bool):
            return {} if node else {"type": []}
        return (
            {**self._flattened(self._target(node)), **node} if "$ref" in node else node
        )

    def _tags(self, flat: dict[str, Any]) -> dict[str, list[Any]]:
        fields = {k: self._flattened(v) for k, v in flat.get("properties", {}).items()}
        return {k: _values(v) for k, v in fields.items() if "enum" in v or "const" in v}


def _distinct(faults: Iterator[Fault]) -> Iterator[Fault]:
    """Stops after many repeats, which schemas that overlap can multiply without end."""
    seen = set()
    for fault in islice(faults, _MOST_TRIED):
        if fault not in seen:
            seen.add(fault)
            yield fault


def _types(node: dict[str, Any]) -> list[str]:
    return node["type"] if isinstance(node["type"], list) else [node["type"]]


def _values(node: dict[str, Any]) -> list[Any]:
    return node["enum"] if "enum" in node else [node["const"]]
