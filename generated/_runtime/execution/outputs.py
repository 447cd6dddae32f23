"""A handler's value, checked against `returns` and turned into a Result."""

import logging
from typing import Any, TypeAlias

from ..arguments.faults import InvalidArguments
from ..arguments.model import to_data
from ..calls import Attachment, Call, Image, Result, success
from ..tools.target import target_record
from .catalogue import Entry
from .keep import trimmed
from .shorten import text_for_model

_log = logging.getLogger("toolbake")
_MEDIA = (Image, Attachment)
_NO_MEDIA = (dict, str)
_MOST_FIELDS = 5


Output: TypeAlias = tuple[Any, Any, tuple[Image | Attachment, ...]]
"""A value, the JSON data of all in it but its images and attachments, and those."""


class WithMedia(list[Any]):
    """A value that is not a list itself, followed by its images and attachments."""


def split_media(value: Any) -> tuple[Any, tuple[Image | Attachment, ...]]:
    """`["A chart.", image]` gives `["A chart."], (image,)`."""
    if isinstance(value, _MEDIA):
        return None, (value,)
    if isinstance(value, WithMedia):
        return value[0], tuple(value[1:])
    if isinstance(value, (list, tuple)) and any(isinstance(v, _MEDIA) for v in value):
        media = tuple(item for item in value if isinstance(item, _MEDIA))
        return [item for item in value if not isinstance(item, _MEDIA)], media
    return value, ()


def output_of(entry: Entry, value: Any, warn: bool = True) -> Output:
    """Raises if the value is not JSON data, or breaks `returns` where that is an error."""
    rest, media = (value, ()) if type(value) in _NO_MEDIA else split_media(value)
    for item in media:
        if isinstance(item, Image) and not isinstance(item.data, bytes):
            raise TypeError(f"an Image holds bytes, not {type(item.data).__name__}")
    data = to_data(rest, True)
    if (returns := entry.compiled.returns) is not None:
        data = returns.fitted(data)
        try:
            returns.verify(data)
        except InvalidArguments as error:
            _tolerate(entry, error, warn)
    return value, data, media


def _tolerate(entry: Entry, error: InvalidArguments, warn: bool) -> None:
    """Raises the error again, unless the tool has `check_returns: warn`."""
    if entry.policy.check_returns == "error":
        raise error
    if warn:  # without the faults' text, which quotes the result
        fields = [fault.field or "the whole" for fault in error.faults]
        where = ", ".join(fields[:_MOST_FIELDS])
        _log.warning("a result of %s breaks `returns` at %s", entry.tool.name, where)


def is_for_mcp(call: Call) -> bool:
    return call.target is not None and target_record(call.target)["wire"] == "mcp"


def shown_data(entry: Entry, data: Any) -> Any:
    """What a model or an MCP client may see of a result."""
    return data if entry.keep is None else trimmed(data, entry.keep)


def result_of(entry: Entry, call: Call, output: Output, attempts: int = 0) -> Result:
    value, data, media = output
    limit = entry.policy.max_result_tokens
    if entry.keep is not None:
        data = trimmed(data, entry.keep)
    if not media:
        return success(call, text_for_model(data, limit), value, attempts)
    images = tuple(item for item in media if isinstance(item, Image))
    files = [item for item in media if isinstance(item, Attachment)]
    if files and not is_for_mcp(call):  # an MCP client gets them whole
        items = data if isinstance(data, list) else [data] if data else []
        data = [*items, *map(_described, files)]
    note = f"[{'files' if files else 'images'} attached: {len(media)}]"
    content = text_for_model(data, limit) if data else note
    return Result(call, "ok", content, value, attempts, images)


def _described(attachment: Attachment) -> dict[str, Any]:
    """A model reads an attachment that is text, and is told of any other."""
    facts = {"uri": attachment.uri, "media_type": attachment.media_type}
    if isinstance(attachment.data, str):
        facts["text"] = attachment.data
    elif attachment.data is not None:
        facts["note"] = f"{len(attachment.data)} bytes, not shown"
    return {key: fact for key, fact in facts.items() if fact is not None}
