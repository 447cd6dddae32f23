"""A spec as plain data: paths into it, exact equality, and the references between its types."""

import json
import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, TypeAlias

from ...documents.spans import KeyPath
from ...jsonschema.graph import reachable
from ...jsonschema.keywords import map_children, walk
from ..references import DEFS, type_named
from ..source_tools import SIDES, mapping_of

Document: TypeAlias = dict[str, Any]

_OMITTED_IF_EMPTY = ("$defs", "properties", "encoding")


class _Missing(Enum):
    MISSING = 0


MISSING: Any = _Missing.MISSING
"""The value of a key that a mapping does not have."""


def fingerprint(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def same(a: Any, b: Any) -> bool:
    """Equal as JSON, in any order of keys. To Python alone, `true` equals 1."""
    return a is b or (a == b and fingerprint(a) == fingerprint(b))


def value_at(document: Any, path: KeyPath) -> Any:
    """MISSING if the path leads nowhere."""
    for step in path:
        if isinstance(document, list):
            document = dict(enumerate(document))
        document = (
            document.get(step, MISSING) if isinstance(document, dict) else MISSING
        )
    return document


def with_value(document: Any, path: KeyPath, value: Any) -> Any:
    """A copy with `value` at `path`, or with that key removed for MISSING.

    If the path leads nowhere, nothing changes.
    """
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(document, list) and isinstance(step, int) and step < len(document):
        changed = with_value(document[step], rest, value)
        return [*document[:step], changed, *document[step + 1 :]]
    if isinstance(document, dict) and (
        step in document or step in _OMITTED_IF_EMPTY or not rest
    ):
        changed = {**document, step: with_value(document.get(step, {}), rest, value)}
        return {key: each for key, each in changed.items() if each is not MISSING}
    return document


def types_in(schema: Any) -> Iterator[str]:
    names = (type_named(node).partition("/")[0] for node in walk(schema))
    return (name for name in names if name)


def types_in_use(document: Document, defs: Document, *also: str) -> list[str]:
    """The names that the tools, and the types `also`, lead to through `defs`."""
    schemas = (
        tool.get(side)
        for tool in mapping_of(document, "tools").values()
        if isinstance(tool, dict)
        for side in SIDES
    )
    starts = [*also, *(name for schema in schemas for name in types_in(schema))]
    return reachable(starts, lambda name: types_in(defs.get(name)))


def map_tool_schemas(tool: Any, change: Callable[[Any], Any]) -> Any:
    if not isinstance(tool, dict):
        return tool
    return {key: change(each) if key in SIDES else each for key, each in tool.items()}


def with_types_renamed(document: Document, names: dict[str, str]) -> Document:
    """A copy in which each `$defs` name, and each reference to it, is `names[name]`."""

    def renamed(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        schema = map_children(schema, renamed)
        if (name := type_named(schema)) in names:
            schema["$ref"] = DEFS + names[name]
        return schema

    if all(old == new for old, new in names.items()):
        return document
    defs = {names.get(k, k): renamed(v) for k, v in document["$defs"].items()}
    tools = {k: map_tool_schemas(v, renamed) for k, v in document["tools"].items()}
    return {**document, "$defs": dict(sorted(defs.items())), "tools": tools}


def label(path: KeyPath) -> str:
    """`tools.search.description`. A step that is not a plain word is quoted."""
    steps = (str(step) for step in path)
    return ".".join(s if re.fullmatch(r"[\w$/-]+", s) else json.dumps(s) for s in steps)
