"""Cuts a value into pages. Each is valid JSON of the value's shape, and together they are all of it.

A position is the way to where a page starts: the index of a member at each level, and last
perhaps an offset into a text. Only as much of a value is walked as could fit on the page.

One long string is paged as a JSON string, or as the JSON that it holds. Under a limit of about
60 tokens, the note of the cut may alone exceed it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from ..core.json_data import exact_text
from .tokens import estimate_tokens

Position: TypeAlias = tuple[int, ...]

CURSOR = re.compile(
    r"next|cursor|continuation|page_?token|has_?more|^after$|^links?$|pag(ination|ing)|page_?info",
    re.IGNORECASE,
)
"""Keys that lead on to the service's next page. They come last, after all the rows."""

_CUT = "…"
_CHARACTERS_PER_TOKEN = 20  # a token of the estimate seldom spans more
_NOTE = 45  # tokens that the note of a cut takes, with its handle
_LEAST = 8  # tokens of the value on a page, whatever the limit
_ROUNDS = 8
_DEEPEST = 12
_MOST_SORTED = 200  # keys


class BadPosition(Exception):
    pass


def fits(text: str, limit: int) -> bool:
    return len(text) <= limit or _tokens(text, limit) <= limit


def page(
    value: Any, start: Position, limit: int, advice: Callable[[Position], str]
) -> str:
    """The most from `start` on that fits in `limit` tokens. `advice` says how to go on.

    The costs of the parts do not add up exactly, so the budget is tuned in a few rounds.
    """
    if (
        not start
        and _cost(value, limit) <= limit
        and fits(whole := exact_text(value), limit)
    ):
        return whole
    best, budget = None, max(limit - _NOTE, _LEAST)
    for _ in range(_ROUNDS):
        cutter = _Cutter(budget, limit, advice)
        text = exact_text(cutter.part(value, start, ()))
        used = estimate_tokens(text)
        if used <= limit:
            best = max(best or "", text, key=len)
            if used > 0.9 * limit or not cutter.is_cut or budget >= 2 * limit:
                break
        elif budget == _LEAST:
            break
        budget = max(min(int(0.95 * budget * limit / used), 2 * limit), _LEAST)
    return best or exact_text(_Cutter(_LEAST, limit, advice).part(value, start, ()))


class _Cutter:
    """Makes one page. It always takes something, so that every page gets further."""

    def __init__(
        self, budget: int, limit: int, advice: Callable[[Position], str]
    ) -> None:
        self._budget = self._room = budget
        self._limit = limit
        self._advice = advice
        self.is_cut = False

    def part(self, value: Any, start: Position, path: Position) -> Any:
        """Of the value that is at `path`, what fits from `start` on."""
        if isinstance(value, dict | list):
            if not self._is_awkward(value, len(path)):
                return self._members(value, start or (0,), path)
            value = exact_text(value)
        if isinstance(value, str) and len(start) < 2:
            return self._text(value, start[0] if start else 0, path)
        if start:
            raise BadPosition
        self._room -= _cost(value, self._room)
        return value

    def _is_awkward(self, value: dict[str, Any] | list[Any], depth: int) -> bool:
        """Whether the keys and notes around a part could fill a page. It is then cut as text."""
        longest = max(map(len, value), default=0) if isinstance(value, dict) else 0
        deepest = min(max(self._limit // 30, 3), _DEEPEST)
        return depth >= deepest or longest > max(self._limit // (2 * deepest), 30)

    def _members(self, value: Any, start: Position, path: Position) -> Any:
        first, is_object = start[0], isinstance(value, dict)
        if first and first >= len(value):
            raise BadPosition
        keys = self._ordered(value) if isinstance(value, dict) else range(len(value))
        kept: dict[Any, Any] = {}
        for index, key in enumerate(islice(keys, first, None), first):
            member, inside = value[key], () if kept else start[1:]
            label = _cost(key, self._room) if is_object else 0
            cost = label + _cost(member, max(self._room, 0))
            if not inside and cost <= self._room:
                self._room -= cost
                kept[key] = member
                continue
            # A row stays in one piece, unless it is too large for any page.
            splits = is_object or _cost(member, self._budget) > self._budget
            if kept and not (splits and self._room > self._budget // 2):
                break
            self._room -= label
            kept[key] = self.part(member, inside, (*path, index))
            if self.is_cut:
                break
        end, unit = first + len(kept), "keys" if is_object else "items"
        shown = f"{unit} {first + 1} to {end}" if first else f"the first {end}"
        extent = f"{shown} of {len(value)}" + ("" if first else f" {unit}")
        note = None
        if end < len(value):
            note = self._note(extent, (*path, end))
        elif first and not is_object:
            note = f"[{extent}]"
        if not is_object:
            return [*kept.values(), *([f"{_CUT} {note}"] if note else [])]
        mark = _CUT
        while mark in value:
            mark += _CUT
        return {**kept, mark: note} if note else kept

    def _ordered(self, fields: dict[str, Any]) -> list[str]:
        """Small members first, since they say what the large ones are."""
        if len(fields) > _MOST_SORTED:
            return list(fields)
        small = max(self._limit // 10, _NOTE)

        def rank(key: str) -> int:
            is_small = _cost(fields[key], small) <= small
            is_cursor = CURSOR.search(key) or (is_small and _holds_cursor(fields[key]))
            return 2 if is_cursor else 0 if is_small else 1

        return sorted(fields, key=rank)

    def _text(self, text: str, start: int, path: Position) -> str:
        if start > len(text):
            raise BadPosition
        room = max(self._room, _LEAST)
        head = text[start : start + room * _CHARACTERS_PER_TOKEN]
        ends = range(1, len(head) + 1)
        size = bisect_right(
            ends, room, key=lambda n: estimate_tokens(exact_text(head[:n]))
        )
        if start + size >= len(text):
            self._room -= _cost(head, room)
            return head
        for gap in (
            "\n",
            " ",
            ",",
        ):  # so that no line or word is parted, if that can be
            if (at := head.rfind(gap, size // 2, size)) >= 0:
                size = at + 1
                break
        end = start + max(size, 1)
        note = self._note(f"{len(text)} characters in all", (*path, end))
        return f"{text[start:end]}{_CUT} {note}"

    def _note(self, extent: str, position: Position) -> str:
        """The innermost cut, which is made first, says how to go on."""
        is_first, self.is_cut = not self.is_cut, True
        return (
            f"[cut: {extent}; {self._advice(position)}]"
            if is_first
            else f"[cut: {extent}]"
        )


def _holds_cursor(value: Any) -> bool:
    """As in `"meta": {"next_cursor": ...}`."""
    return isinstance(value, dict) and any(
        CURSOR.search(key) or _holds_cursor(member) for key, member in value.items()
    )


def _tokens(text: str, cap: int) -> int:
    """The estimate, or some number above `cap` if it is larger."""
    head = text[: (cap + 1) * _CHARACTERS_PER_TOKEN]
    count = estimate_tokens(head)
    return count if count > cap or len(head) == len(text) else estimate_tokens(text)


def _cost(value: Any, cap: int) -> int:
    """About the tokens of a value as JSON; the count stops once it is above `cap`."""
    total, cap = 0, max(cap, 0)
    pending: list[Iterator[Any]] = [iter((value,))]
    while pending and total <= cap:
        part = next(pending[-1], pending)
        if part is pending:
            pending.pop()
        elif isinstance(part, dict):
            pending.append(half for pair in part.items() for half in pair)
            total += 1
        elif isinstance(part, list):
            pending.append(iter(part))
            total += 1
        else:
            total += 1 + _tokens(str(part), cap)
    return max(min(total, cap + 1), 1)
