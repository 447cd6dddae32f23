"""Why a schema refuses a value: each fault at its field, in words that a model can act on.

jsonschema-rs gives every verdict; this module only finds the part of the value that is at
fault. The library's own errors list every variant of every union, which is noise to a model
and takes exponential time on recursive unions. Tool descriptions share the words for constraints.
"""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

from .faults import LEAVE_OUT, Fault, JsonPath, first_faults, is_type_fault, short_json
from .json_data import json_type, kind_of, literal
from .schema_validator import SINK_FORMATS, compile_schema, matches, refused_members

_PHRASES = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "greater than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character{s}",
    "maxLength": "at most {} character{s}",
    "minItems": "at least {} item{s}",
    "maxItems": "at most {} item{s}",
    "minProperties": "at least {} key{s}",
    "maxProperties": "at most {} key{s}",
    "uniqueItems": "no item repeated",
    "pattern": "text that matches the regex {}",
    "format": "in {} format",
    "contentEncoding": "encoded as {}",
    "contentMediaType": "content of type {}",
}
LIMITS = frozenset(_PHRASES)
UNKNOWN_KEY = "is not a known key"
_MOST_LISTED = 20
_UNQUOTE = "send it without quotes"
_QUOTED_VALUE = re.compile(
    r"(?P<number>-?\d[\d.eE+-]*$)|(?P<array>\[)|(?P<object>\{)|(?P<boolean>true$|false$)"
)
_ADD_OFFSET = 'add the offset from UTC at the end, such as "Z" or "+02:00"'
_NO_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d[Tt ])?\d\d:\d\d:\d\d(\.\d+)?")
_FORMAT_EXAMPLES = {
    "date": "2027-01-31",
    "time": "09:30:00Z",
    "date-time": "2027-01-31T09:30:00Z",
    "duration": "P1DT2H",
    "email": "name@example.com",
    "uri": "https://example.com/a%20b",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
}
_NOT_CONSTRAINTS = frozenset(
    "type errorMessage title description default examples deprecated $defs".split()
)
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

    def _faults(self, node: Any, value: Any, path: JsonPath) -> Iterator[Fault]:
        if node is False:
            yield Fault(path, "is not allowed", LEAVE_OUT)
        if isinstance(node, bool):
            return
        unexplained = True
        for keyword, fault in self._by_keyword(node, value, path):
            unexplained = False
            yield _with_error_message(node, keyword, fault, path)
        if unexplained:  # valid, or only a keyword such as unevaluated* refuses it
            for error in self._validator(node).iter_errors(value):
                keyword = str(error.schema_path[-1])
                for fault in _from_validator(keyword, error, path):
                    yield _with_error_message(node, keyword, fault, path)

    def _by_keyword(
        self, node: Any, value: Any, path: JsonPath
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
            first = enumerate(map(self._passes, prefix, value))
            accepts = partial(self._passes, node, keywords="items")
            rest = refused_members(value, accepts, len(prefix))
            for index in chain((i for i, passes in first if not passes), rest):
                schema = prefix[index] if index < len(prefix) else node["items"]
                for fault in self._faults(schema, value[index], (*path, index)):
                    yield "items", fault

    def _of_keyword(
        self, node: Any, keyword: str, value: Any, path: JsonPath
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
                wanted = short_json(given, 200)
                yield Fault(path, f"must hold {bound} item(s) matching {wanted}")
        elif keyword in ("anyOf", "oneOf"):
            yield from self._of_union(given, keyword == "oneOf", value, path)
        elif keyword in LIMITS or keyword in ("enum", "const", "not"):
            if self._passes(node, value, keyword):
                return
            if keyword in LIMITS:
                yield _beyond_limit(keyword, given, value, path)
            elif keyword == "not" and (keys := only_required(given)):
                yield Fault(path, f"must not have {_listed_keys(keys)}")
            elif keyword == "not":
                yield Fault(path, f"must not match {short_json(given, 200)}")
            else:
                yield _not_listed(given if keyword == "enum" else [given], value, path)

    def _of_object(
        self, node: Any, value: dict[str, Any], path: JsonPath
    ) -> Iterator[tuple[str, Fault]]:
        for name in node.get("required", []):
            if name not in value:
                yield "required", Fault((*path, name), "is required", "add it")
        for key, names in node.get("dependentRequired", {}).items():
            for name in names if key in value else ():
                if name not in value:
                    message = f"is required with {short_json(key)}"
                    yield "dependentRequired", Fault((*path, name), message, "add it")
        for key, schema in node.get("dependentSchemas", {}).items():
            for fault in self._faults(schema if key in value else True, value, path):
                yield "dependentSchemas", fault
        declared = node.get("properties", {})
        patterns = node.get("patternProperties", {})
        accepts = partial(self._passes, node, keywords=_OF_MEMBERS)
        for key in refused_members(value, accepts):
            member, at = value[key], (*path, key)
            for fault in self._faults(node.get("propertyNames", True), key, at):
                message = f"as a key, {fault.message}"
                yield "propertyNames", replace(fault, message=message)
            schemas = [declared[key]] if key in declared else []
            schemas += (patterns[each] for each in patterns if matches(each, key))
            if not schemas and node.get("additionalProperties") is False:
                yield "additionalProperties", _unknown_key(declared, value, at)
                continue
            omit = member in (None, "") and key not in node.get("required", [])
            for schema in schemas or [node.get("additionalProperties", True)]:
                for fault in self._faults(schema, member, at):
                    advice = LEAVE_OUT if omit else fault.suggestion
                    yield "properties", replace(fault, suggestion=advice)

    def _of_union(
        self, variants: list[Any], only_one: bool, value: Any, path: JsonPath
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
                yield _several_match(met, path)
        elif all_listed:
            yield _not_listed([v for flat in flats for v in _values(flat)], value, path)
        elif not near:
            yield _wrong_type((t for flat in flats for t in _types(flat)), value, path)
        elif not isinstance(value, dict):
            yield from self._faults(near[0][0], value, path)
        elif isinstance(tagged := self._by_tag(near, value, path), Fault):
            yield tagged
        else:
            yield from self._by_keys(tagged, near, value, path)

    def _by_tag(
        self, near: _Variants, value: dict[str, Any], path: JsonPath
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
                return chosen or _not_listed(every, value[key], (*path, key))
            if all(key in flat.get("required", ()) for _, flat in near):
                return Fault((*path, key), "is required", f"give {one_of(every)}")
        return near

    def _by_keys(
        self, near: _Variants, every: _Variants, value: dict[str, Any], path: JsonPath
    ) -> Iterator[Fault]:
        """The faults of the variant, among `near`, whose keys are most like the value's."""
        missing = [
            [key for key in flat.get("required", []) if key not in value]
            for _, flat in near
        ]
        if len(near) > 1 and all(missing):
            yield Fault(path, f"needs {' or '.join(map(_listed_keys, missing))}")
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
        self,
        chosen: dict[str, Any],
        every: _Variants,
        value: dict[str, Any],
        at: JsonPath,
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
        beside = _listed_keys(rivals) if rivals else "the other keys"
        return Fault(at, f"cannot be given together with {beside}", LEAVE_OUT)

    def _target(self, node: Any) -> Any:
        return self._defs[node["$ref"].rpartition("/")[2]]

    def _flattened(self, node: Any) -> dict[str, Any]:
        """A node's keywords together with those behind its reference."""
        if isinstance(node, bool):
            return {} if node else {"type": []}
        behind = self._flattened(self._target(node)) if "$ref" in node else {}
        return {**behind, **node}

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


def _wrong_type(wanted: Iterable[str], value: Any, path: JsonPath) -> Fault:
    kinds = list(dict.fromkeys(wanted))
    advice = ""
    quoted = _QUOTED_VALUE.match(value) if isinstance(value, str) else None
    if quoted and any(quoted.lastgroup == json_type(kind) for kind in kinds):
        advice = _UNQUOTE
    elif "array" in kinds and value is not None:
        advice = "send a list, also for one item"
    message = f"must be {' or '.join(kinds) or 'absent'}, not {short_json(value)}"
    return Fault(path, message, advice)


def _beyond_limit(keyword: str, limit: Any, value: Any, path: JsonPath) -> Fault:
    verb = "have" if keyword.endswith(("Length", "Items", "Properties")) else "be"
    advice = _format_advice(limit, value) if keyword == "format" else ""
    return Fault(path, f"must {verb} {phrase(keyword, limit)}", advice)


def _format_advice(name: str, text: str) -> str:
    example = _FORMAT_EXAMPLES.get(name)
    local = name in ("time", "date-time") and _NO_OFFSET.fullmatch(text)
    if local and bool(local[1]) == (name == "date-time") and " " not in text:
        return _ADD_OFFSET
    offset = ", with an offset from UTC" if name.endswith("time") else ""
    return f'write it like "{example}"{offset}' if example else ""


def _not_listed(values: list[Any], value: Any, path: JsonPath) -> Fault:
    if not values:
        return Fault(path, "has no allowed value at present", LEAVE_OUT)
    more = f" ({len(values) - _MOST_LISTED} more)" if len(values) > _MOST_LISTED else ""
    message = f"must be {one_of(values[:_MOST_LISTED])}{more}, not {short_json(value)}"
    quoted = any(value == short_json(v) for v in values if not isinstance(v, str))
    return Fault(path, message, _UNQUOTE if quoted else _did_you_mean(value, values))


def _unknown_key(
    declared: Iterable[str], value: dict[str, Any], path: JsonPath
) -> Fault:
    advice = _did_you_mean(path[-1], (name for name in declared if name not in value))
    return Fault(path, UNKNOWN_KEY, advice or LEAVE_OUT)


def _several_match(variants: list[dict[str, Any]], path: JsonPath) -> Fault:
    needs = [set(variant.get("required", ())) for variant in variants]
    own = [sorted(keys - set.intersection(*needs)) for keys in needs]
    advice = "make it match exactly one"
    if all(own):
        advice = f"give only one of {', '.join(map(_listed_keys, own))}"
    return Fault(path, "matches several alternatives", advice)


def _from_validator(keyword: str, error: Any, path: JsonPath) -> Iterable[Fault]:
    """The faults in an error of jsonschema-rs, for a keyword that has no words of ours."""
    if keyword != "unevaluatedProperties":
        return [Fault(path, error.message[-200:])]
    message = "is not allowed beside the other keys and values"
    return (Fault((*path, key), message, LEAVE_OUT) for key in error.kind.unexpected)


def _listed_keys(keys: list[str]) -> str:
    """`"a"`, or `("a" and "b")`."""
    text = " and ".join(map(short_json, keys))
    return text if len(keys) == 1 else f"({text})"


def _did_you_mean(word: Any, known: Iterable[Any]) -> str:
    texts = {name.lower(): name for name in known if isinstance(name, str)}
    usable = isinstance(word, str) and len(word) <= 100
    close = difflib.get_close_matches(word.lower(), texts, n=1) if usable else []
    return f"did you mean {short_json(texts[close[0]])}?" if close else ""


def _with_error_message(
    schema: Any, keyword: str, fault: Fault, path: JsonPath
) -> Fault:
    """The fault in the words of the spec's `errorMessage`, if those are about this fault."""
    own = schema.get("errorMessage")
    if isinstance(own, dict):
        own = own.get(keyword)
        if isinstance(own, dict):  # `required`, by property
            own = own.get(fault.path[-1])
    elif fault.path != path and keyword in ("properties", "items", "$ref", "allOf"):
        own = None  # a member's fault, which has words of its own
    elif is_type_fault(fault) and not schema.keys() <= _NOT_CONSTRAINTS:
        own = None  # "Give 1 to 5" does not say what is wrong with "3"
    if not own:
        return fault
    kept = fault.suggestion in (_ADD_OFFSET, _UNQUOTE)
    return Fault(fault.path, own, fault.suggestion if kept else "")


def phrase(keyword: str, value: Any) -> str:
    if keyword == "format" and value in SINK_FORMATS:
        return SINK_FORMATS[value].words
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _PHRASES[keyword].format(value, s="" if value == 1 else "s")


def one_of(values: Sequence[Any]) -> str:
    listed = ", ".join(map(literal, values))
    return f"exactly {listed}" if len(values) == 1 else f"one of {listed}"


def only_required(schema: Any) -> list[str]:
    """The keys that a schema requires, if it asks for nothing else."""
    asks_more = not isinstance(schema, dict) or schema.keys() != {"required"}
    return [] if asks_more else list(schema["required"])
