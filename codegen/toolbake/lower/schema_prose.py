"""A schema in a short notation that models read well: `{id: integer (at least 1), tags?: [string]}`.

It is for what a dialect cannot take as keywords, and so leaves out no fact of the schema.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..jsonschema.keywords import types_of
from ..runtime.arguments.phrases import LIMITS, literal, only_required, phrase

_INLINED_DEPTH = 8


class Sketcher:
    """Each `$ref` is a definition's name. One that is used once is written in its place."""

    def __init__(
        self, definition: Callable[[str], Any], uses: Mapping[str, int]
    ) -> None:
        self._definition, self._uses = definition, uses
        self._named: list[str] = []
        self._depth = 0

    def glossary(self) -> str:
        """The definitions that the sketches have named."""
        lines = [
            f"{name} = {self.sketch(self._definition(name))}" for name in self._named
        ]
        return "\n".join(["Types:", *lines]) if lines else ""

    def sketch(self, schema: Any) -> str:
        if isinstance(schema, bool):
            return "anything" if schema else "nothing"
        heads = list(self._heads(schema))
        facts = [*self.clauses(schema), *remarks(schema)]
        if not heads:
            return "; ".join(facts) if len(facts) == 1 else _with("anything", facts)
        return _with(" and ".join(heads), facts)

    def rule(self, schema: dict[str, Any]) -> str:
        """A demand on a value that is already described, as a sentence."""
        heads = [] if "patternProperties" in schema else list(self._heads(schema))
        clauses = [*(f"must be {head}" for head in heads), *self.clauses(schema)]
        if "oneOf" in schema:
            clauses[0] = clauses[0].replace("must be", "must be exactly one of", 1)
        return sentence("; ".join(clauses))

    def _heads(self, schema: dict[str, Any]) -> Iterator[str]:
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
                yield " | ".join(map(self.sketch, schema[key]))
        yield from map(self.sketch, schema.get("allOf", ()))

    def _reference(self, name: str) -> str:
        if self._uses.get(name) == 1 and self._depth < _INLINED_DEPTH:
            self._depth += 1
            text = self.sketch(self._definition(name))
            self._depth -= 1
            return text
        if name not in self._named:
            self._named.append(name)
        return name

    def _object(self, schema: dict[str, Any]) -> str:
        required = schema.get("required", ())
        fields = {**schema.get("properties", {})}
        fields |= {name: True for name in required if name not in fields}
        members = [
            _key(name)
            + "?" * (name not in required)
            + ("" if s is True else f": {self.sketch(s)}")
            for name, s in fields.items()
        ]
        rest = schema.get("additionalProperties")
        if rest and "patternProperties" not in schema and (fields or rest is not True):
            members.append(
                f"any other key: {self.sketch(rest)}"
                if fields
                else f"any key: {self.sketch(rest)}"
            )
        return f"{{{', '.join(members)}}}" if members or rest is False else ""

    def _array(self, schema: dict[str, Any]) -> str:
        members = [self.sketch(member) for member in schema.get("prefixItems", ())]
        ended = schema.get("maxItems", len(members) + 1) <= len(members)
        if "items" in schema and not ended:
            members.append(f"{self.sketch(schema['items'])}, ...")
        return f"[{', '.join(members)}]" if members else ""

    def clauses(self, schema: dict[str, Any]) -> Iterator[str]:
        sketch = self.sketch
        for key, value in schema.items():
            if key in LIMITS and value is not False:
                yield phrase(key, value)
            elif key == "not" and (keys := only_required(value)):
                yield f"must not have {' together with '.join(map(literal, keys))}"
            elif key == "not":
                yield f"must not be {sketch(value)}"
            elif key == "if":
                outcomes = (
                    f"{w} {sketch(schema[w])}" for w in ("then", "else") if w in schema
                )
                yield ", ".join((f"if {sketch(value)}", *outcomes))
            elif key == "contains":
                most = (
                    f" and at most {schema['maxContains']}"
                    if "maxContains" in schema
                    else ""
                )
                yield f"at least {schema.get('minContains', 1)}{most} of the items must be {sketch(value)}"
            elif key == "propertyNames":
                yield f"each key is {sketch(value)}"
            elif key == "dependentRequired":
                yield from (
                    f"{literal(k)} needs {' and '.join(map(literal, v))}"
                    for k, v in value.items()
                    if v
                )
            elif key == "dependentSchemas":
                yield from (
                    f"with {_key(k)} it must be {sketch(v)}" for k, v in value.items()
                )
            elif key == "patternProperties":
                yield from (
                    f"a key that matches the regex {k} holds {sketch(v)}"
                    for k, v in value.items()
                )
                if "additionalProperties" in schema:
                    yield self._others("key", schema["additionalProperties"])
            elif key == "unevaluatedProperties":
                yield "a key that only a condition or an alternative lists needs that to hold"
                yield self._others("key", value)
            elif key == "unevaluatedItems":
                yield self._others("item", value)

    def _others(self, what: str, schema: Any) -> str:
        if schema is False:
            return f"no other {what}s"
        return f"any other {what} holds {self.sketch(schema)}"


def annotation(keyword: str, value: Any) -> str:
    if keyword == "default":
        return f"default: {literal(value)}"
    if keyword == "examples":
        return f"examples: {', '.join(map(literal, value))}" if value else ""
    flags = {
        "deprecated": "deprecated",
        "readOnly": "read-only",
        "writeOnly": "write-only",
    }
    return flags[keyword] * value if keyword in flags else str(value)


def sentence(text: str) -> str:
    """A stop would read as part of a regex, so none is put after one."""
    stop = "" if not text or text[-1] in ".!?。" or "regex " in text else "."
    return text[:1].upper() + text[1:] + stop


def remarks(schema: dict[str, Any]) -> Iterator[str]:
    keys = (
        "default",
        "examples",
        "deprecated",
        "readOnly",
        "writeOnly",
        "title",
        "description",
    )
    return filter(None, (annotation(key, schema[key]) for key in keys if key in schema))


def _with(head: str, facts: list[str]) -> str:
    return f"{head} ({'; '.join(facts)})" if facts else head


def _key(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else literal(name)
