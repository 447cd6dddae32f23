"""Looks at a value beside a self-contained schema, where a validator's answer is not enough."""

import difflib
from collections.abc import Iterator
from typing import Any

from .keywords import applied, map_children, words

# What these ask can depend on the keys that a part leaves out.
_OF_THE_WHOLE = words(
    "required minProperties dependentRequired not if then else contains minContains "
    "maxContains uniqueItems unevaluatedProperties unevaluatedItems"
)


def for_parts(schema: Any) -> Any:
    """A schema that takes each valid value with any of its objects' keys left out."""
    if not isinstance(schema, dict):
        return schema
    kept = {word: value for word, value in schema.items() if word not in _OF_THE_WHOLE}
    loose = map_children(kept, for_parts)
    if "oneOf" in loose:  # a part may fit several branches
        union = {"anyOf": loose.pop("oneOf")}
        loose["allOf"] = [*loose.get("allOf", ()), union]
    return loose


def unlisted_keys(
    root: Any, value: Any, schemas: list[Any] | None = None, path: str = ""
) -> Iterator[tuple[str, str]]:
    """Each key that no schema of its place lists, with the absent field that it resembles."""
    nodes = _in_place(root, [root] if schemas is None else schemas)
    for index, item in enumerate(value if isinstance(value, list) else ()):
        below = [
            prefix[index] if index < len(prefix) else node.get("items")
            for node in nodes
            for prefix in [node.get("prefixItems", ())]
        ]
        yield from unlisted_keys(root, item, below, f"{path}[{index}]")
    if not isinstance(value, dict):
        return
    listings = [node["properties"] for node in nodes if node.get("properties")]
    absent = {
        _folded(key): key for keys in listings for key in keys if key not in value
    }
    others = [
        schema
        for node in nodes
        for schema in (
            node.get("additionalProperties", False),
            node.get("unevaluatedProperties", False),
            *node.get("patternProperties", {}).values(),
        )
        if schema is not False
    ]
    for key, member in value.items():
        place = f"{path}.{key}" if path else key
        if below := [keys[key] for keys in listings if key in keys] or others:
            yield from unlisted_keys(root, member, below, place)
        elif listings:
            close = difflib.get_close_matches(_folded(key[:200]), absent, n=1)
            yield place, absent[close[0]] if close else ""


def _in_place(root: Any, schemas: list[Any]) -> list[dict[str, Any]]:
    """These schemas, and all that apply to the same value through unions and references."""

    def resolve(reference: str) -> Any:
        name = reference.removeprefix("#/$defs/")
        return root if reference == "#" else root.get("$defs", {}).get(name)

    # Each once: the branches of a recursive union would double at every level.
    nodes = {id(n): n for schema in schemas for n in applied(schema, resolve)}
    return list(nodes.values())


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
