"""A handler's value as a Result: checked against `returns`, trimmed to `keep`, and as text."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import PydanticSerializationError, to_json

from ..core.calls import Attachment, Call, Image, Result, as_written, success
from ..core.faults import Fault, InvalidArguments
from ..core.json_data import RESULT_DECODER, exact_text, sendable
from ..core.model import to_data
from .catalogue import Entry, KeepTree

_MEDIA = (Image, Attachment)
_NO_MEDIA = (dict, str)
_MOST_FIELDS = 5
WITHHELD = (
    "[withheld: only some fields of this result may be shown, and it is not JSON]"
)

log = logging.getLogger("toolbake")


class Relayed(NamedTuple):
    """What a handler returns that passes on another service's reply."""

    value: Any
    extras: dict[str, Any]
    """What came beside the value. The model then reads `{"result": value, **extras}`.

    Only "text" is part of the result, so `keep` applies to that one alone.
    """
    json_text: str | None = None
    """The value as the service wrote it, if its floats have lost digits."""


@dataclass(slots=True)
class Output:
    """A handler's value, taken apart."""

    value: Any
    data: Any
    """The JSON data of all in it but its `media`."""
    media: tuple[Image | Attachment, ...]
    relayed: Relayed | None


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
    relayed = None
    if type(value) is Relayed:
        relayed, value = value, value.value
    rest, media = (value, ()) if type(value) in _NO_MEDIA else split_media(value)
    for item in media:
        if isinstance(item, Image) and not isinstance(item.data, bytes):
            raise TypeError(f"an Image holds bytes, not {type(item.data).__name__}")
    data = to_data(rest, True)
    # `returns` describes a reply's JSON, and a file or an empty reply has none.
    has_json = relayed is None or data is not None
    if has_json and (returns := entry.compiled.returns) is not None:
        data = returns.respelled(data)
        try:
            returns.verify(data)
        except InvalidArguments as error:
            if entry.policy.check_returns == "error":
                raise
            if warn:
                log_faults(entry, error.faults, logging.WARNING)
    return Output(value, data, media, relayed)


def log_faults(entry: Entry, faults: Iterable[Fault], level: int) -> None:
    """Says where a result is wrong. A map's key is part of the result, so it is shown as `*`."""
    declared, fields = entry.compiled.returns_text, list[str]()
    for fault in list(faults)[:_MOST_FIELDS]:
        path = [
            step if isinstance(step, int) or json.dumps(step) in declared else "*"
            for step in fault.path
        ]
        fields.append(Fault(tuple(path), "").field or "the whole")
    log.log(
        level,
        "a result of %s breaks `returns` at %s",
        entry.tool.name,
        ", ".join(fields),
    )


def is_for_mcp(call: Call) -> bool:
    return getattr(call.target, "_wire_name", None) == "mcp"


def text_for_model(data: Any) -> str:
    """Text as it is, and other data as JSON."""
    if isinstance(data, str) and data.strip():
        return sendable(data)
    try:
        return to_json(data).decode()
    except PydanticSerializationError:  # it is the faster, but refuses deep data too
        return sendable(json.dumps(data, ensure_ascii=False, separators=(",", ":")))


def result_of(entry: Entry, call: Call, output: Output, attempts: int = 0) -> Result:
    """Its content is whole. It is cut last, when the `around` hook has seen it."""
    value, data, media, relayed = (
        output.value,
        output.data,
        output.media,
        output.relayed,
    )
    if not media and relayed is None:
        shown = data if entry.keep is None else trimmed(data, entry.keep)
        return success(call, text_for_model(shown), value, attempts)
    is_exact = relayed is not None and relayed.json_text is not None
    if relayed and relayed.json_text:
        data = RESULT_DECODER.decode(relayed.json_text)
    data = trimmed(data, entry.keep)
    images = tuple(item for item in media if isinstance(item, Image))
    files = [item for item in media if isinstance(item, Attachment)]
    if files and not is_for_mcp(as_written(call)):  # an MCP client gets them whole
        items = data if isinstance(data, list) else [data] if data else []
        data = [*items, *(_described(shown_file(entry, file)) for file in files)]
    if media and not data:
        data = f"[{'files' if files else 'images'} attached: {len(media)}]"
    if relayed and relayed.extras:
        data = {"result": data, **relayed.extras}
        if "text" in data:
            data["text"] = trimmed(data["text"], entry.keep)
    content = exact_text(data) if is_exact else text_for_model(data)
    return Result(call, "ok", content, value, attempts, images)


def shown_file(entry: Entry, file: Attachment) -> Attachment:
    """Under `keep`, a file could hold any field, so it is treated as text is."""
    if entry.keep is None or file.data is None:
        return file
    text = trimmed(file.data, entry.keep) if isinstance(file.data, str) else WITHHELD
    return Attachment(
        text, "text/plain" if text == WITHHELD else file.media_type, file.uri
    )


def _described(attachment: Attachment) -> dict[str, Any]:
    """A model reads an attachment that is text, and is told of any other."""
    facts = {"uri": attachment.uri, "media_type": attachment.media_type}
    if isinstance(attachment.data, str):
        facts["text"] = attachment.data
    elif attachment.data is not None:
        facts["note"] = f"{len(attachment.data)} bytes, not shown"
    return {key: fact for key, fact in facts.items() if fact is not None}


def trimmed(data: Any, tree: KeepTree | None) -> Any:
    """A result with only the kept fields.

    Text in the place of an object could hold any field. It is read as JSON, or else withheld.
    """
    if tree is None:
        return data
    if isinstance(data, list):
        return [trimmed(item, tree) for item in data]
    if isinstance(data, dict):
        return {key: trimmed(data[key], tree[key]) for key in data if key in tree}
    if isinstance(data, str) and data.strip():
        return "\n".join(_trimmed_values(data.strip().lstrip("\ufeff"), tree))
    return data


def _trimmed_values(text: str, tree: KeepTree) -> Iterator[str]:
    """Several values in a row are each trimmed: JSON Lines, or an MCP server's text blocks."""
    end = 0
    while end < len(text):
        if text[end].isspace():
            end += 1
            continue
        try:
            if text[end] not in "{[":
                raise ValueError("not an object or a list")
            value, end = RESULT_DECODER.raw_decode(text, end)
            yield exact_text(trimmed(value, tree))
        except (ValueError, RecursionError):
            yield WITHHELD
            return
