"""A spec's `keep`: the fields of a result that the model may see."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

KeepTree: TypeAlias = dict[str, "KeepTree | None"]
"""The keys to keep of an object. None keeps all that is below a key."""

_OPENING = re.compile(r"\s*(?=[{\[])")
_DECODER = json.JSONDecoder()


def keep_tree(paths: Iterable[Sequence[str]]) -> KeepTree | None:
    """`[["id"], ["owner", "name"]]` gives `{"id": None, "owner": {"name": None}}`."""
    below: dict[str, list[Sequence[str]]] = {}
    for path in paths:
        if not path:
            return None
        below.setdefault(path[0], []).append(path[1:])
    return {key: keep_tree(rest) for key, rest in below.items()} or None


def trimmed(data: Any, tree: KeepTree) -> Any:
    """A result with only the kept fields. Text that is a JSON object or list counts as one."""
    if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
        return _trimmed_text(data, tree)
    return _kept(data, tree)


def _trimmed_text(text: str, tree: KeepTree) -> str:
    """Several values in a row are each trimmed: JSON Lines, or an MCP server's text blocks."""
    values, end = [], 0
    while opening := _OPENING.match(text, end):
        try:
            value, end = _DECODER.raw_decode(text, opening.end())
        except ValueError:
            break
        values.append(json.dumps(_kept(value, tree), ensure_ascii=False))
    return "\n".join(values) + text[end:].rstrip() if values else text


def _kept(data: Any, tree: KeepTree | None) -> Any:
    if tree is None:
        return data
    if isinstance(data, list):
        return [_kept(item, tree) for item in data]
    if isinstance(data, dict):
        return {key: _kept(data[key], tree[key]) for key in data if key in tree}
    return data
