"""A result over its limit is cut, and kept in the store for `read_result` to go on with.

A handle is `res_<token>-<position>`. The token is random, and finds the result only under
the scope and the `given` values that it was kept under.
"""

import json
import re
from secrets import choice
from string import ascii_lowercase
from typing import Any, NamedTuple

from ...core.calls import Result, ToolError, amended
from .. import failures
from ..callers import digest
from ..catalogue import Entry
from ..driver import Driver
from ..step import Step
from .narrowing import narrowed
from .pages import BadPosition, Position, fits, page, parsed

_SECONDS = 3600
_LARGEST = 16_000_000  # characters
_LEAST_FOR_AN_ERROR = 1000  # tokens
_SECTION = "_results"  # of the store, where no write empties it
_HANDLE = re.compile(r"res_([a-z]{24})((?:-[0-9]{1,9}){0,99})")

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


async def first_part(
    driver: Driver, entry: Entry, step: Step, result: Result
) -> Result:
    limit = entry.policy.max_result_tokens
    if limit is not None and result.status != "ok":
        limit = max(limit, _LEAST_FOR_AN_ERROR)
    if limit is None or fits(result.content, limit):
        return result
    token = await _keep(driver, step, _Held(limit, result.content))
    return amended(
        result, content=_page(step, token, parsed(result.content), (), limit)
    )


async def next_part(driver: Driver, step: Step) -> Result:
    """Answers a valid call of `read_result`."""
    try:
        content = await _next_part(driver, step, step.checked.args)
    except BadPosition:
        return failures.from_tool_error(
            step.call, "failed", ToolError(*_GONE), step.hidden()
        )
    except ToolError as error:
        return failures.from_tool_error(step.call, "failed", error, step.hidden())
    return Result(step.call, "ok", content)


async def _next_part(driver: Driver, step: Step, args: Any) -> str:
    if (handle := _HANDLE.search(args.handle)) is None:
        raise ToolError(*_GONE)
    token: str | None = handle[1]
    position = tuple(map(int, handle[2].split("-")[1:]))
    held = await _find(driver, step, handle[1])
    whole = held if held.source is None else await _find(driver, step, held.source)
    asked = args.fields or held.fields, args.find or held.find
    if asked != (held.fields, held.find):  # a new question, to the whole result
        held = _Held(
            held.limit, "", held.source or token, args.fields or None, args.find or None
        )
        token, position = await _keep(driver, step, held), ()
    value = narrowed(parsed(whole.text), held.fields, held.find)
    return _page(step, token, value, position, held.limit)


def _page(
    step: Step, token: str | None, value: Any, start: Position, limit: int
) -> str:
    reader = step.executor.catalogue.whole.reader.tool.name

    def advice(position: Position) -> str:
        if token is None:
            return _NOT_KEPT
        handle = "-".join([f"res_{token}", *map(str, position)])
        return f"for more, call {reader} with handle {handle}"

    return page(value, start, limit, advice)


def _key(step: Step, token: str) -> str:
    return digest(token, step.scope(), step.executor.values.digest)


async def _keep(driver: Driver, step: Step, held: _Held) -> str | None:
    """The token, or None if the store did not take it."""
    # Of letters alone, so that its estimate, and with it each page, is always the same.
    store, token = step.executor.store, "".join(
        choice(ascii_lowercase) for _ in range(24)
    )
    key, head = _key(step, token), json.dumps(held._replace(text=""))
    if len(held.text) > _LARGEST or not (
        found := await store.get(driver, _SECTION, key)
    ):
        return None
    await store.set(driver, _SECTION, found[0], key, f"{head}\n{held.text}", _SECONDS)
    found = await store.get(driver, _SECTION, key)  # a store may be too small for it
    return token if found and found[1] else None


async def _find(driver: Driver, step: Step, token: str) -> _Held:
    found = await step.executor.store.get(driver, _SECTION, _key(step, token))
    if found is None:
        raise ToolError("The result cannot be reached just now.", "Try again later.")
    if found[1] is None:
        raise ToolError(*_GONE)
    head, _, text = found[1].partition("\n")
    return _Held(*json.loads(head))._replace(text=text)
