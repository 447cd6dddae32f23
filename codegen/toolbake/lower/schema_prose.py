"""A schema in a short notation that models read well: `{id: integer (at least 1), tags?: [string]}`.

It stands in for keywords that a dialect refuses, so it must keep every fact of the schema.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..jsonschema.keywords import types_of
from ..runtime.core.explain import LIMITS, only_required
from ..runtime.core.json_data import literal
from .wording import (
    ENUM_FROM,
    annotation_phrases,
    is_informative,
    limit_phrases,
    sentence,
)

_INLINED_DEPTH = 8


class ProseWriter:
    """Each `$ref` is a definition's name. One that is used once is written in its place."""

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
