"""Results for MCP, whose clients check structured content against `outputSchema`.

Shortened text may break that schema, so the whole value goes beside the text.
"""

from dataclasses import fields

from ..calls import Result, StructuredResult
from . import failures
from .catalogue import Entry
from .outputs import is_for_mcp, output_of, shown_data
from .step import log


def for_mcp(entry: Entry, result: Result) -> Result:
    target = result.call.target
    if target is None or not is_for_mcp(result.call):
        return result
    if not entry.compiled.has_returns or result.status != "ok":
        return result
    try:
        _, data, _ = output_of(entry, result.value, warn=False)
        data = shown_data(entry, data)
    except Exception as error:  # an `around` hook can make a result of its own
        log.exception("the value of %s is not what `returns` says", entry.tool.name)
        return failures.unusable(result.call, error, entry.writes, result.attempts)
    wrapped = entry.compiled.on(target).get("wrapped") or not isinstance(data, dict)
    same = {field.name: getattr(result, field.name) for field in fields(Result)}
    return StructuredResult(**same, structured={"result": data} if wrapped else data)
