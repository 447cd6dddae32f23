"""A spec's `keep`: the fields of a result that the model may see.

Text in the place of an object could hold any field. It is read as JSON, or else withheld.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from ..core.json_data import RESULT_DECODER, exact_text

KeepTree: TypeAlias = dict[str, "KeepTree | None"]
"""The keys to keep of an object. None keeps all that is below a key."""

WITHHELD = (
    "[withheld: only some fields of this result may be shown, and it is not JSON]"
)


def keep_tree(paths: Iterable[Sequence[str]]) -> KeepTree | None:
    """`[["id"], ["owner", "name"]]` gives `{"id": None, "owner": {"name": None}}`."""
    below: dict[str, list[Sequence[str]]] = {}
    for path in paths:
        if not path:
            return None
        below.setdefault(path[0], []).append(path[1:])
    return {key: keep_tree(rest) for key, rest in below.items()} or None


def trimmed(data: Any, tree: KeepTree | None) -> Any:
    """A result with only the kept fields."""
    if tree is None:
        return data
    if isinstance(data, list):
        return [trimmed(item, tree) for item in data]
    if isinstance(data, dict):
        return {key: trimmed(data[key], tree[key]) for key in data if key in tree}
    if isinstance(data, str) and data.strip():
        return "\n".join(_trimmed_values(data.strip().lstrip("\ufeff"), tree))
    return data


def _trimmed_values(text: str, tree: KeepTree) -> Iterator[str]:
    """Several values in a row are each trimmed: JSON Lines, or an MCP server's text blocks."""
    end = 0
    while end < len(text):
        if text[end].isspace():
            end += 1
            continue
        try:
            if text[end] not in "{[":
                raise ValueError("not an object or a list")
            value, end = RESULT_DECODER.raw_decode(text, end)
            yield exact_text(trimmed(value, tree))
        except (ValueError, RecursionError):
            yield WITHHELD
            return
