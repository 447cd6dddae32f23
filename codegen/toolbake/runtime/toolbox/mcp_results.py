"""Results for MCP, which sends structured content and files beside the text.

Some clients give their model the structured content. So it says no more than the text,
unless the tool's `outputSchema` promises the whole value, which clients check.
"""

import json
from dataclasses import fields, replace
from typing import Any

from ..core.calls import Attachment, Result, StructuredResult, amended
from . import failures
from .catalogue import Entry
from .results import Output, output_of, result_of, shown_file, trimmed


def for_the_hook(entry: Entry, output: Output, result: Result) -> Result:
    """With the text of its files in `content`, as on other wires: the hook may redact it."""
    if not any(map(_is_text_file, output.media)):
        return result
    plain = result_of(entry, replace(result.call, target=None), output)
    return amended(result, content=plain.content)


def after_the_hook(own: Result, shown: Result, result: Result) -> tuple[Result, Result]:
    """The result, and what to compare it with. Text files go out only if the hook left them."""
    if shown.content == own.content:
        return result, own
    if shown.content in result.content:
        content = result.content.replace(shown.content, own.content)
        return amended(result, content=content), own
    value = result.value
    if isinstance(value, list | tuple):
        value = type(value)(item for item in value if not _is_text_file(item))
    return amended(result, value=None if _is_text_file(value) else value), shown


def _is_text_file(item: object) -> bool:
    return isinstance(item, Attachment) and isinstance(item.data, str)


def for_mcp(
    entry: Entry,
    output: Output | None,
    unhooked: Result | None,
    whole: Result,
    cut: Result,
) -> Result:
    """One result at three stages: the call's own, after the `around` hook, and cut.

    Raises if the hook made a result of its own, with a value that the tool may not return.
    """
    target = whole.call.target
    if whole.status != "ok":
        return cut
    if entry.keep is not None:
        cut = amended(cut, value=_with_shown_files(entry, cut.value))
    # A call that `call_tool` carried has no target, and no `outputSchema` was promised for it.
    if target is None or (returns := entry.compiled.returns) is None:
        return cut
    record = entry.compiled.on(target)
    promised = "has_output_schema" in record and entry.policy.check_returns == "error"
    is_rewritten = unhooked is not None and unhooked.content not in whole.content
    has_extras = output and output.relayed and output.relayed.extras
    if not promised and (is_rewritten or has_extras or cut.content != whole.content):
        return cut
    if is_rewritten:  # the hook may be there to redact
        try:
            data = _data_in(output, whole.content, bool(has_extras))
            if entry.keep is None:
                returns.verify(data)
        except (ValueError, LookupError, TypeError, RecursionError):
            return failures.out_of_shape(cut.call, cut.content, cut.attempts)
    else:
        data = trimmed(output_of(entry, whole.value, warn=False).data, entry.keep)
    wrapped = record.get("wrapped") or not isinstance(data, dict)
    same = {field.name: getattr(cut, field.name) for field in fields(Result)}
    return StructuredResult(**same, structured={"result": data} if wrapped else data)


def _data_in(output: Output | None, content: str, has_extras: bool) -> Any:
    if output and isinstance(output.data, str) and not has_extras:
        return content
    data = json.loads(content)
    return data["result"] if has_extras else data


def _with_shown_files(entry: Entry, value: Any) -> Any:
    if isinstance(value, Attachment):
        return shown_file(entry, value)
    if isinstance(value, list | tuple) and any(
        isinstance(v, Attachment) for v in value
    ):
        return type(value)(_with_shown_files(entry, item) for item in value)
    return value
