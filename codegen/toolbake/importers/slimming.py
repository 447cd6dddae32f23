"""Making imported tools cost fewer tokens, on request: less depth, less text, no `returns`.

A slimmed schema accepts every value that the whole one did. What is cut off is then checked
by the server alone.
"""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..jsonschema.keywords import IN_PLACE, children, map_under, words
from .overlaps import make_inclusive
from .source_tools import (
    SIDES,
    Definition,
    SourceTool,
    SourceTools,
    has_host_field,
    nodes_of,
    without,
)

_OF_VALUES = words(
    "properties patternProperties additionalProperties unevaluatedProperties"
)
_SAME_LEVEL = IN_PLACE | words("items prefixItems contains unevaluatedItems")
_OF_KEYS = _OF_VALUES | words(
    "required dependentRequired dependentSchemas propertyNames"
)
# Loosening a schema below these would make the whole stricter.
_CONDITIONS = words("not if then else contains minContains maxContains")


@dataclass(frozen=True)
class Slimming:
    max_depth: int | None = None  # levels of objects that keep their properties
    max_description: int | None = None  # characters
    returns: bool = True


def slimmed(source: SourceTools, slimming: Slimming) -> SourceTools:
    """The tools, slimmed. Their schemas may be changed in place."""
    tools = list(source.tools)
    if not slimming.returns:
        tools = [replace(tool.without("returns"), result_notes=()) for tool in tools]
    if slimming.max_description is not None:
        _shorten_descriptions(tools, slimming.max_description)
    if slimming.max_depth is not None:
        cutter = _DepthCutter()
        for tool in tools:
            for side in (side for side in SIDES if side in tool.entry):
                tool.entry[side] = cutter.cut(tool.entry[side], slimming.max_depth)
    return replace(source, tools=tuple(tools))


def _shorten_descriptions(tools: list[SourceTool], limit: int) -> None:
    for node in nodes_of([schema for tool in tools for schema in tool.schemas]):
        if "description" in node:
            node["description"] = shortened(node["description"], limit)
            if not node["description"]:
                del node["description"]
    for tool in tools:
        if text := tool.entry.get("description"):
            # A model chooses a tool by its description, so a limit of 0 leaves one sentence.
            tool.entry["description"] = (
                shortened(text, limit) or _sentences(text)[0].strip()
            )


def shortened(text: str, limit: int) -> str:
    """The whole sentences that fit. If the first does not, its words that do, and "..."."""
    if len(text) <= limit:
        return text
    kept = ""
    for sentence in _sentences(text):
        if len((kept + sentence).strip()) > limit:
            break
        kept += sentence
    if kept.strip() or limit <= len("..."):
        return kept.strip()
    start = text.strip()[: limit - len("..")]
    return (start.rpartition(" ")[0] or start[:-1]).rstrip(" ,;:") + "..."


def _sentences(text: str) -> list[str]:
    """Each with the space before it, so that they join to the text again."""
    return re.split(
        r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?=\s)|(?<=。)|(?=\n\n)", text.strip()
    )


class _DepthCutter:
    """Replaces each object below a depth with a free-form one that names its keys in words.

    `{properties: {a: ..., b: ...}, required: [a]}` becomes
    `{description: "Keys: a (required), b."}`.
    """

    def __init__(self) -> None:
        self._copies: dict[tuple[Definition, int], Definition] = {}
        self._unfilled: list[tuple[Definition, Any, int]] = []
        self._fitting: dict[tuple[Definition, int], bool] = {}

    def cut(self, schema: Any, levels: int) -> Any:
        """The arguments themselves are the first level."""
        result = self._cut(schema, max(levels, 1))
        while self._unfilled:  # not recursion: a chain of references can be long
            copy, original, left = self._unfilled.pop()
            copy.schema = self._cut(original, left)
        return result

    def _fits(self, schema: Any, levels: int) -> bool:
        """Whether no object in the schema, or in what it refers to, is too deep."""
        todo, seen = [(schema, levels)], set()
        while todo:
            node, left = todo.pop()
            if not isinstance(node, dict):
                continue
            if left <= 0 and _lists_keys(node):
                return False
            todo += [(child, left) for child in children(node, _SAME_LEVEL)]
            todo += [(child, left - 1) for child in children(node, _OF_VALUES)]
            if "$ref" in node and (key := (node["$ref"], max(left, 0))) not in seen:
                seen.add(key)
                if self._fitting.get(key) is False:
                    return False
                if key not in self._fitting:
                    todo.append((node["$ref"].schema, left))
        self._fitting.update(dict.fromkeys(seen, True))
        return True

    def _cut(self, schema: Any, levels: int) -> Any:
        if self._fits(schema, levels):
            return schema
        node = without(schema, _CONDITIONS)
        if levels <= 0 and _lists_keys(node):
            node = _free_form(node)
        for key, value in node.items():
            left = max(levels - (key in _OF_VALUES), 0)
            node[key] = map_under(key, value, partial(self._cut, levels=left))
        if levels <= 0:
            node.pop("unevaluatedProperties", None)
        if "$ref" in node:
            node["$ref"] = self._copy(node["$ref"], levels)
        if "oneOf" in node:  # loosened branches may overlap
            make_inclusive(node)
        return node

    def _copy(self, definition: Definition, levels: int) -> Definition:
        key = (definition, levels)
        if key not in self._copies:
            self._fitting[key] = self._fits(definition.schema, levels)
            if self._fitting[key]:
                return definition
            self._copies[key] = replace(definition, python_class="")
            self._unfilled.append((self._copies[key], definition.schema, levels))
        return self._copies[key]


def _lists_keys(node: dict[str, Any]) -> bool:
    """An object that holds a value from the host is never cut: the model could then set it."""
    return bool(node.get("properties")) and not has_host_field(node)


def _free_form(node: dict[str, Any]) -> dict[str, Any]:
    required = node.get("required", ())
    names = [
        f"{name} (required)" if name in required else name
        for name in node["properties"]
    ]
    text = f"{node.get('description', '')} Keys: {', '.join(names)}.".lstrip()
    return without(node, _OF_KEYS) | {"description": text}
