"""Results as text for a model, cut to a number of tokens and still valid JSON.

Only as much of a value is walked as could be kept, so the work follows the limit and
not the size of the result.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from ..tools.tokens import estimate_tokens

_CUT = "…"
_CHARACTERS_PER_TOKEN = 20  # a token of the estimate seldom spans more
_NOTE = 14  # tokens that the note of a cut takes
_FIELD = 40  # tokens that make a field worth keeping
_ROUNDS = 8


def text_for_model(data: Any, limit: int | None = None) -> str:
    """Text as it is and other data as JSON. What is shortened is always JSON."""
    text = _sendable(data) if isinstance(data, str) and data.strip() else _encode(data)
    if limit is not None and len(text) > limit and _tokens(text, limit) > limit:
        return _shortened(_parsed(data) if isinstance(data, str) else data, limit)
    return text


def _encode(data: Any) -> str:
    try:
        return to_json(data).decode()
    except PydanticSerializationError:  # it is the faster, but refuses deep data too
        return _sendable(json.dumps(data, ensure_ascii=False, separators=(",", ":")))


def _sendable(text: str) -> str:
    """A lone surrogate, as in a file name that is not UTF-8, must be escaped."""
    return text.encode(errors="backslashreplace").decode()


def _parsed(text: str) -> Any:
    """A handler may return JSON that is text already, such as the body of a reply."""
    try:
        return json.loads(text, parse_constant=str, parse_float=_finite)
    except (ValueError, RecursionError):
        return text


def _finite(number: str) -> float | str:
    return number if abs(float(number)) == float("inf") else float(number)


def _tokens(text: str, cap: int) -> int:
    """The estimate, or some number above `cap` if it is larger."""
    head = text[: (cap + 1) * _CHARACTERS_PER_TOKEN]
    count = estimate_tokens(head)
    return count if count > cap or len(head) == len(text) else estimate_tokens(text)


def _shortened(data: Any, limit: int) -> str:
    """The data as JSON within `limit` tokens.

    The parts' costs do not add up exactly, so the budget is tuned in a few rounds.
    """
    best, budget = None, limit
    for _ in range(_ROUNDS):
        text = _encode(_fit(data, budget))
        used = estimate_tokens(text)
        if used <= limit:
            best = max(best or "", text, key=len)
            if used > 0.9 * limit or budget == 2 * limit:
                break
        budget = min(int(0.95 * budget * limit / used), 2 * limit)
    return best or _encode(_fit(data, 0))


def _cost(value: Any, cap: int) -> int:
    """About the tokens of a value as JSON; the count stops once it is above `cap`."""
    total = 0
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


def _fit(value: Any, budget: int) -> Any:
    if _cost(value, budget) <= budget:
        return value
    if isinstance(value, str):
        return _fit_text(value, budget)
    if isinstance(value, list):
        return _fit_list(value, budget)
    if isinstance(value, dict):
        return _fit_object(value, budget)
    return value


def _fit_text(text: str, budget: int) -> str:
    room = max(budget - _NOTE, 0)
    head = text[: room * _CHARACTERS_PER_TOKEN]
    ends = range(1, len(head) + 1)
    end = bisect_right(ends, room, key=lambda n: estimate_tokens(_encode(head[:n])))
    cut = f"{head[:end]}{_CUT} [cut: {len(text)} characters in all]"
    return min(text, cut, key=len)


def _fit_list(items: list[Any], budget: int) -> list[Any]:
    shares = _shares((_cost(item, budget) for item in items), budget, budget // 4)
    kept = [_fit(item, share) for item, share in zip(items, shares, strict=False)]
    if len(kept) < len(items):
        kept.append(f"{_CUT} [cut: the first {len(kept)} of {len(items)} items]")
    return kept


def _fit_object(fields: dict[str, Any], budget: int) -> dict[str, Any]:
    """Keeps every key and shortens the values; with too many keys, keeps the first ones."""

    def costs() -> Iterator[int]:
        return (_cost(k, budget) + _cost(v, budget) for k, v in fields.items())

    shares = _shares(costs(), budget, _FIELD)
    if len(shares) < len(fields):
        shares = _shares(costs(), budget, budget // 4)
    kept = {}
    for (key, value), share in zip(fields.items(), shares, strict=False):
        name = _fit(key, max(share - 1, _FIELD))
        kept[name] = _fit(value, share - _cost(name, share))
    if len(kept) < len(fields):
        kept[_CUT] = f"[cut: the first {len(kept)} of {len(fields)} keys]"
    return kept


def _shares(costs: Iterable[int], budget: int, least: int) -> list[int]:
    """Divides a budget of tokens among as many of the first parts as it has room for.

    A part gets all that it costs, or at least `least`. What the small parts leave is split
    evenly among the large: costs of 10, 500 and 500 share 211 as 10, 100 and 100.
    """
    kept: list[int] = []
    room = left = budget - 1
    least = max(least, min(_FIELD, room - _NOTE), _NOTE)
    for cost in costs:
        if min(cost, least) > left:
            room -= _NOTE
            while kept and left < _NOTE:
                left += min(kept.pop(), least)
            break
        left -= min(cost, least)
        kept.append(cost)
    for done, cost in enumerate(sorted(kept)):
        level = room // (len(kept) - done)
        if cost > level:
            return [min(each, level) for each in kept]
        room -= cost
    return kept
