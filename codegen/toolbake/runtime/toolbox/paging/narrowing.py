"""What `read_result` gives for `fields` and `find`: a smaller value of the same shape."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ...core.calls import ToolError
from ...core.json_data import exact_text
from .pages import CURSOR

_WHOLE = 2000  # characters of a row or a text that is shown whole if it has a match
_AROUND = 200  # characters on each side of a match in a longer text
_MOST_NAMES = 40


def narrowed(value: Any, fields: list[str] | None, find: str | None) -> Any:
    """`find` comes first, so it can match a field that `fields` leaves out."""
    if find:
        needle = re.compile(re.escape(find), re.IGNORECASE)
        if not _has(value, needle):
            return "The result does not hold that text."
        value = _found(value, needle)
    if fields:
        names = dict.fromkeys(_names(value))
        if not any(name in names or name.split(".")[-1] in names for name in fields):
            listed = ", ".join(islice(names, _MOST_NAMES))
            hint = f"Its fields include: {listed}." if listed else "Leave out `fields`."
            raise ToolError("The result has none of these fields.", hint)
        value = _with_fields(value, [name.replace("[]", "") for name in fields], True)
    return value


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for member in _members(value):
        yield from _names(member)


def _members(value: Any) -> Any:
    return (
        value.values()
        if isinstance(value, dict)
        else value if isinstance(value, list) else ()
    )


def _with_fields(value: Any, paths: list[str], is_top: bool) -> Any:
    """A name is looked for at the outermost level that has it, so "id" is a row's own id.

    The service's cursor stays: without it the rows would look like all that there are.
    """
    if isinstance(value, list):
        rows = (_with_fields(item, paths, False) for item in value)
        return [row for row in rows if row]
    if not isinstance(value, dict):
        return None
    deeper = [p for p in paths if p not in value and p.partition(".")[0] not in value]
    kept = {}
    for key, member in value.items():
        inside = [p.removeprefix(f"{key}.") for p in paths if p.startswith(f"{key}.")]
        if key in paths or (is_top and CURSOR.search(key)):
            kept[key] = member
        elif (inside or deeper) and (
            part := _with_fields(member, inside + deeper, is_top)
        ):
            kept[key] = part
    return kept


def _has(value: Any, needle: re.Pattern[str]) -> bool:
    if isinstance(value, dict) and any(map(needle.search, value)):
        return True
    if isinstance(value, dict | list):
        return any(_has(member, needle) for member in _members(value))
    return bool(needle.search(value if isinstance(value, str) else exact_text(value)))


def _found(value: Any, needle: re.Pattern[str]) -> Any:
    """Of a list, the rows with a match. An object keeps its short values, which name it."""
    if isinstance(value, list):
        rows = (item for item in value if _has(item, needle))
        return [r if len(exact_text(r)) <= _WHOLE else _found(r, needle) for r in rows]
    if isinstance(value, dict):
        kept = {}
        for key, member in value.items():
            is_short = not _members(member) and len(str(member)) <= _AROUND
            if needle.search(key) or (is_short and len(value) <= 5 * _MOST_NAMES):
                kept[key] = member
            elif _has(member, needle):
                is_row = isinstance(member, dict) and len(exact_text(member)) <= _AROUND
                kept[key] = member if is_row else _found(member, needle)
        return kept
    if isinstance(value, str) and len(value) > _AROUND:
        return "\n".join(_passages(value, needle))
    return value


def _passages(text: str, needle: re.Pattern[str]) -> Iterator[str]:
    """The lines with a match; of a long line, what is near the match."""
    end = 0
    while match := needle.search(text, end):
        floor = max(match.start() - _AROUND, 0)
        start = text.rfind("\n", floor, match.start()) + 1 or floor
        stop = text.find("\n", match.end(), match.end() + _AROUND)
        yield text[start : match.end() + _AROUND if stop < 0 else stop]
        end = match.end() if stop < 0 else stop
