"""A spec's `keep`: the fields of a result that the model may see."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

KeepTree: TypeAlias = dict[str, "KeepTree | None"]
"""The keys to keep of an object. None keeps all that is below a key."""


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
        try:
            return json.dumps(_kept(json.loads(data), tree), ensure_ascii=False)
        except ValueError:
            return data
    return _kept(data, tree)


def _kept(data: Any, tree: KeepTree | None) -> Any:
    if tree is None:
        return data
    if isinstance(data, list):
        return [_kept(item, tree) for item in data]
    if isinstance(data, dict):
        return {key: _kept(data[key], tree[key]) for key in data if key in tree}
    return data
