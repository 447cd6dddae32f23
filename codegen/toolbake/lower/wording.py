"""Schemas in words, for the keywords that a dialect refuses. What tells a model nothing is left out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..jsonschema.keywords import COUNTS, NUMBER_LIMITS, types_of
from ..runtime.core.explain import LIMITS, only_required, phrase
from ..runtime.core.json_data import literal

ENUM_FROM = "enumFrom"
# Generators such as Zod put this bound on every integer.
_SAFE_INTEGER = 2**53 - 1
# These name the machine type of a number. Nothing checks them.
_MACHINE_TYPE = re.compile(r"u?int\d*|float|double")
_FLAGS = {
    "deprecated": "deprecated",
    "readOnly": "read-only",
    "writeOnly": "write-only",
}
_ANNOTATIONS = "default", "examples", *_FLAGS, "title", "description"


def sentence(text: str) -> str:
    """Capitalised, with a full stop, except after a regex, where it would read as part of it."""
    stop = "" if not text or text[-1] in ".!?。" or "regex " in text else "."
    return text[:1].upper() + text[1:] + stop


def is_informative(keyword: str, value: Any, numeric: bool) -> bool:
    """Whether a limit is worth a model's reading: `minLength: 0`, for one, is not."""
    if keyword in NUMBER_LIMITS:
        return keyword == "multipleOf" or abs(value) != _SAFE_INTEGER
    if keyword == "format":
        return not (numeric and _MACHINE_TYPE.fullmatch(value))
    return value is not False and not (keyword.startswith("min") and value == 0)


def list_name(name: str) -> str:
    """How words refer to the host's `enumFrom` list."""
    return f"list {literal(name)}"


def limit_phrase(keyword: str, value: Any) -> str:
    return (
        f"from the {list_name(value)}"
        if keyword == ENUM_FROM
        else phrase(keyword, value)
    )


def limit_phrases(limits: Iterable[tuple[str, Any]]) -> list[str]:
    """`maximum: 9, minimum: 1` gives "at least 1", "at most 9". Equal counts give "exactly"."""
    ordered = sorted(limits, key=lambda limit: _position(limit[0]))
    phrases = []
    for keyword, value in ordered:
        text = limit_phrase(keyword, value)
        both = {(end + keyword[3:], value) for end in ("min", "max")}
        if keyword in COUNTS and both <= set(ordered):
            text = re.sub(r"at \w+", "exactly", text)
        phrases.append(text)
    return list(dict.fromkeys(phrases))


def _position(keyword: str) -> int:
    """Lower bounds come first. A regex comes last, so that it ends its line."""
    return 2 if keyword == "pattern" else "min" not in keyword.lower()


def annotation_phrase(keyword: str, value: Any, description: str, named: bool) -> str:
    """Empty if it adds nothing to `description`. `named`: the value is an object, whose
    one-word title is only the name of a class."""
    if keyword == "default":
        silent = value is None or _states_default(description, value)
        return "" if silent else f"default: {literal(value)}"
    if keyword == "examples":
        return f"examples: {', '.join(map(literal, value))}" if value else ""
    if keyword == "title" and (named and value.isidentifier() and value.isascii()):
        return ""
    return _FLAGS[keyword] * value if keyword in _FLAGS else str(value)


def annotation_phrases(schema: Mapping[str, Any]) -> list[str]:
    facts = schema.get("description", ""), schema.get("type") == "object"
    phrases = (
        annotation_phrase(k, schema[k], *facts) for k in _ANNOTATIONS if k in schema
    )
    return list(filter(None, phrases))


def _states_default(description: str, value: Any) -> bool:
    """Whether the author has written this very default, as in "(defaults to 20)"."""
    written = value if isinstance(value, str) else literal(value)
    lead = r"""\b[Dd]efaults?(?: value)?(?: is| to)?[ :=]+["'`]?"""
    return bool(written) and any(
        re.match(r"""["'`]?(?:[),;]|\.?(?:\n|$)|\. )""", rest[len(written) :])
        for rest in re.split(lead, description)[1:]
        if rest.startswith(written)
    )


_INLINED_DEPTH = 8


class ProseWriter:
    """A schema in a short notation that models read well: `{id: integer (at least 1), tags?: [string]}`.

    It stands in for keywords that a dialect refuses, so it must keep every fact of the schema.
    Each `$ref` is a definition's name. One that is used once is written in its place.
    """

    def __init__(
        self, definition: Callable[[str], Any], uses: Mapping[str, int]
    ) -> None:
        self._definition, self._uses = definition, uses
        self.named: list[str] = []
        self._depth = 0

    def glossary(self) -> str:
        """The definitions that the prose so far has referred to by name."""
        lines = [
            f"{name} = {self.prose(self._definition(name))}" for name in self.named
        ]
        return "\n".join(["Types:", *lines]) if lines else ""

    def prose(self, schema: Any) -> str:
        if isinstance(schema, bool):
            return "anything" if schema else "nothing"
        phrases = list(self._type_phrases(schema))
        facts = [*self.clauses(schema), *annotation_phrases(schema)]
        if not phrases:
            return (
                "; ".join(facts) if len(facts) == 1 else _with_facts("anything", facts)
            )
        return _with_facts(" and ".join(phrases), facts)

    def rule(self, schema: dict[str, Any]) -> str:
        """A rule as a sentence: `{not: {const: 0}}` gives `Must not be 0.`"""
        phrases = (
            [] if "patternProperties" in schema else list(self._type_phrases(schema))
        )
        clauses = [*(f"must be {kind}" for kind in phrases), *self.clauses(schema)]
        if "oneOf" in schema:
            clauses[0] = clauses[0].replace("must be", "must be exactly one of", 1)
        return sentence("; ".join(clauses))

    def _type_phrases(self, schema: dict[str, Any]) -> Iterator[str]:
        if "$ref" in schema:
            yield self._reference(schema["$ref"])
        listed = [schema["const"]] if "const" in schema else schema.get("enum")
        if listed is not None:
            yield " | ".join(map(literal, listed)) or "nothing"
        shapes = {"object": self._object(schema), "array": self._array(schema)}
        named = types_of(schema) if listed is None else []
        types = named or [kind for kind, shape in shapes.items() if shape]
        if types:
            yield " | ".join(shapes.get(kind) or kind for kind in types)
        for key in ("anyOf", "oneOf"):
            if key in schema:
                yield " | ".join(map(self.prose, schema[key]))
        yield from map(self.prose, schema.get("allOf", ()))

    def _reference(self, name: str) -> str:
        if self._uses.get(name) == 1 and self._depth < _INLINED_DEPTH:
            self._depth += 1
            text = self.prose(self._definition(name))
            self._depth -= 1
            return text
        if name not in self.named:
            self.named.append(name)
        return name

    def _object(self, schema: dict[str, Any]) -> str:
        required = schema.get("required", ())
        fields = {**schema.get("properties", {})}
        fields |= {name: True for name in required if name not in fields}
        members = [
            _key(name)
            + "?" * (name not in required)
            + ("" if s is True else f": {self.prose(s)}")
            for name, s in fields.items()
        ]
        rest = schema.get("additionalProperties")
        if rest and "patternProperties" not in schema and (fields or rest is not True):
            members.append(
                f"any other key: {self.prose(rest)}"
                if fields
                else f"any key: {self.prose(rest)}"
            )
        return f"{{{', '.join(members)}}}" if members or rest is False else ""

    def _array(self, schema: dict[str, Any]) -> str:
        members = [self.prose(member) for member in schema.get("prefixItems", ())]
        ended = schema.get("maxItems", len(members) + 1) <= len(members)
        if "items" in schema and not ended:
            members.append(f"{self.prose(schema['items'])}, ...")
        return f"[{', '.join(members)}]" if members else ""

    def clauses(self, schema: dict[str, Any]) -> Iterator[str]:
        prose = self.prose
        numeric = schema.get("type") in ("integer", "number")
        yield from limit_phrases(
            (key, value)
            for key, value in schema.items()
            if (key in LIMITS or key == ENUM_FROM)
            and is_informative(key, value, numeric)
        )
        for key, value in schema.items():
            if key == "not" and (keys := only_required(value)):
                yield f"must not have {' together with '.join(map(literal, keys))}"
            elif key == "not":
                yield f"must not be {prose(value)}"
            elif key == "if":
                outcomes = (
                    f"{w} {prose(schema[w])}" for w in ("then", "else") if w in schema
                )
                yield ", ".join((f"if {prose(value)}", *outcomes))
            elif key == "contains":
                most = (
                    f" and at most {schema['maxContains']}"
                    if "maxContains" in schema
                    else ""
                )
                yield f"at least {schema.get('minContains', 1)}{most} of the items must be {prose(value)}"
            elif key == "propertyNames":
                yield f"each key is {prose(value)}"
            elif key == "dependentRequired":
                yield from (
                    f"{literal(k)} needs {' and '.join(map(literal, v))}"
                    for k, v in value.items()
                    if v
                )
            elif key == "dependentSchemas":
                yield from (
                    f"with {_key(k)} it must be {prose(v)}" for k, v in value.items()
                )
            elif key == "patternProperties":
                yield from (
                    f"a key that matches the regex {k} holds {prose(v)}"
                    for k, v in value.items()
                )
                if "additionalProperties" in schema:
                    yield self._others("key", schema["additionalProperties"])
            elif key == "unevaluatedProperties":
                yield "a key listed in a condition or an alternative is allowed only when that applies"
                yield self._others("key", value)
            elif key == "unevaluatedItems":
                yield self._others("item", value)

    def _others(self, what: str, schema: Any) -> str:
        if schema is False:
            return f"no other {what}s"
        return f"any other {what} holds {self.prose(schema)}"


def _with_facts(head: str, facts: list[str]) -> str:
    return f"{head} ({'; '.join(facts)})" if facts else head


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else literal(name)
