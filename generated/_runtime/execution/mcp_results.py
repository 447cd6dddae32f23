"""Results for MCP, whose clients check structured content against `outputSchema`.

Shortened text may break that schema, so the whole value goes beside the text.
"""

from collections.abc import Awaitable
from dataclasses import fields

from ..calls import Result
from ..wires.mcp import Structured
from . import failures
from .catalogue import Entry
from .outputs import output_of
from .step import log


async def structured(entry: Entry, answered: Awaitable[Result]) -> Result:
    result = await answered
    target = result.call.target
    if target is None or entry.tool._returns is None or result.status != "ok":
        return result
    try:
        _, data, _ = output_of(entry, result.value)
    except Exception:  # an `around` hook can make a result of its own
        log.exception("the value of %s is not what `returns` says", entry.tool.name)
        return failures.unusable(result.call, entry.writes, result.attempts)
    wrapped = entry.tool._on(target).get("wrapped")
    same = {field.name: getattr(result, field.name) for field in fields(Result)}
    return Structured(**same, _whole={"result": data} if wrapped else data)
