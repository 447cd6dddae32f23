"""A result over its limit is cut, and kept in the store for `read_result` to go on with.

A handle is `res_<token>-<position>`. The token is random, and finds the result only under
the scope and the `given` values that it was kept under.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from secrets import choice
from string import ascii_lowercase
from typing import Any, NamedTuple

from ..core.calls import Result, ToolError, amended
from ..core.json_data import exact_text, parsed_result
from .callers import digest
from .catalogue import Settings
from .pages import CURSOR, BadPosition, Position, fits, page
from .tasks import Driver

_SECONDS = 3600
_LARGEST = 16_000_000  # characters
_LEAST_FOR_AN_ERROR = 1000  # tokens
RESULTS = "_results"  # the section of the store, where no write empties it
_HANDLE = re.compile(r"res_([a-z]{24})((?:-[0-9]{1,9}){0,99})")
_WHOLE = 2000  # characters of a row or a text that is shown whole if it has a match
_AROUND = 200  # characters on each side of a match in a longer text
_MOST_NAMES = 40

_NOT_KEPT = "the rest could not be kept, so ask the tool for less"
_GONE = (
    "This handle has expired, or is not one that you were given.",
    "Copy the handle exactly. If that fails and the tool only reads, call the tool again.",
)


class _Held(NamedTuple):
    """A result, or a narrowing of the one that `source` names."""

    limit: int
    text: str = ""
    source: str | None = None
    fields: list[str] | None = None
    find: str | None = None


class Pager:
    """For one call. `scope` is its `cache_scope`."""

    def __init__(self, driver: Driver, settings: Settings, scope: object) -> None:
        self._driver, self._store = driver, settings.store
        self._owner = scope, settings.values.digest
        self._reader = settings.catalogue.whole.reader.tool.name

    async def first_part(self, result: Result, limit: int) -> Result:
        if result.status != "ok":
            limit = max(limit, _LEAST_FOR_AN_ERROR)
        if fits(result.content, limit):
            return result
        token = await self._keep(_Held(limit, result.content))
        content = self._page(token, parsed_result(result.content), (), limit)
        return amended(result, content=content)

    async def next_part(self, args: Any) -> str:
        """Answers a valid call of `read_result`, or raises ToolError."""
        if (handle := _HANDLE.search(args.handle)) is None:
            raise ToolError(*_GONE)
        token: str | None = handle[1]
        position = tuple(map(int, handle[2].split("-")[1:]))
        held = await self._find(handle[1])
        whole = held if held.source is None else await self._find(held.source)
        asked = args.fields or held.fields, args.find or held.find
        if asked != (held.fields, held.find):  # a new question, to the whole result
            question = args.fields or None, args.find or None
            held = _Held(held.limit, "", held.source or token, *question)
            token, position = await self._keep(held), ()
        value = _narrowed(parsed_result(whole.text), held.fields, held.find)
        try:
            return self._page(token, value, position, held.limit)
        except BadPosition:
            raise ToolError(*_GONE) from None

    def _page(self, token: str | None, value: Any, start: Position, limit: int) -> str:
        def advice(position: Position) -> str:
            handle = "-".join([f"res_{token}", *map(str, position)])
            more = f"for more, call {self._reader} with handle {handle}"
            return more if token else _NOT_KEPT

        return page(value, start, limit, advice)

    async def _keep(self, held: _Held) -> str | None:
        """The token, or None if the store did not take it."""
        # Of letters alone, so that its estimate, and with it each page, is always the same.
        token = "".join(choice(ascii_lowercase) for _ in range(24))
        key = digest(token, *self._owner)
        if len(held.text) > _LARGEST:
            return None
        text = f"{json.dumps(held._replace(text=''))}\n{held.text}"
        await self._store.put(self._driver, RESULTS, key, text, _SECONDS)
        found = await self._store.get(self._driver, RESULTS, key)
        return token if found and found[1] else None  # a store may be too small for it

    async def _find(self, token: str) -> _Held:
        key = digest(token, *self._owner)
        found = await self._store.get(self._driver, RESULTS, key)
        if found is None:
            raise ToolError(
                "The result cannot be reached just now.", "Try again later."
            )
        if found[1] is None:
            raise ToolError(*_GONE)
        head, _, text = found[1].partition("\n")
        return _Held(*json.loads(head))._replace(text=text)


def _narrowed(value: Any, fields: list[str] | None, find: str | None) -> Any:
    """A smaller value of the same shape. `find` can match a field that `fields` leaves out."""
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
