"""What every stream's assembler needs to join fragments of text and of calls.

Gateways open a call with a placeholder `{}`, send its arguments a second time, or send
the whole call again. Text that parses as it came is never changed, and text that was
cut off is never completed. Two different objects stay joined, so the call is invalid and
the model is told.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from ...core.json_data import DECODER, exact_text, is_inexact
from .data import MalformedData, Object, StreamedText, as_object, get, to_plain


def continued(begun: Mapping[int, Object], event: Object, kind: str) -> Object:
    """The block, step or call that an event adds to, by the event's `index`."""
    index = get(event, "index", int)
    if index not in begun:
        raise MalformedData(f"it continues a {kind} that never began")
    return begun[index]


def list_member(holder: Object, key: str) -> list[Any]:
    """The list under a key, to add to. It is made if it is absent or null."""
    items: list[Any] = get(holder, key, list)
    holder[key] = items
    return items


def append_text(holder: Object, key: str, text: str) -> None:
    current = holder.get(key)
    if isinstance(current, StreamedText):
        current.parts.append(text)
    else:
        holder[key] = StreamedText(current if isinstance(current, str) else "", text)


class StreamedArguments(StreamedText):
    def text(self) -> str:
        return join_arguments(self.parts)


def append_arguments(holder: Object, key: str, fragment: str) -> None:
    current = holder.get(key)
    if isinstance(current, StreamedArguments):
        current.parts.append(fragment)
    elif fragment and not (fragment == "{}" and isinstance(current, dict) and current):
        start = current if isinstance(current, str) else ""
        holder[key] = StreamedArguments(start, fragment)


def join_arguments(fragments: list[str]) -> str:
    """For example, `{}`, `{"a"`, `:1}` and `{"a":1}` give `{"a":1}`."""
    joined = "".join(fragments)
    texts = _concatenated_objects(joined)
    if texts is None:
        return _last_snapshot(fragments) or joined
    distinct = {canonical(text): text for text in texts}
    if len(distinct) > 1:
        distinct.pop("{}", None)
    return distinct.popitem()[1] if len(texts) > 1 and len(distinct) == 1 else joined


def _concatenated_objects(text: str) -> list[str] | None:
    """The JSON objects that the text consists of; None if it holds anything else."""
    texts, start, length = [], 0, len(text.rstrip())
    while start < length:
        if text[start].isspace():
            start += 1
            continue
        try:
            value, end = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            return None
        if not isinstance(value, dict):
            return None
        texts.append(text[start:end])
        start = end
    return texts


def _last_snapshot(fragments: list[str]) -> str | None:
    """The last fragment, if it is whole and those before it only begin the same text."""
    *earlier, last = [fragment for fragment in fragments if fragment.strip()]
    if earlier[:1] == ["{}"]:
        del earlier[0]
    repeats = last.startswith("".join(earlier)) or all(map(last.startswith, earlier))
    return last if repeats and as_object(last) is not None else None


def canonical(arguments: object) -> str:
    """Text that is equal for equal arguments, whatever their spacing and key order."""
    data = as_object(arguments)
    if data is None:
        return repr(arguments) if arguments else "{}"
    return exact_text(data) if is_inexact(data) else json.dumps(data, sort_keys=True)


def is_whole(arguments: object) -> bool:
    return as_object(to_plain(arguments)) is not None


def function_call(item: Object) -> Object | None:
    """The item, if it is a call as Responses and Interactions write one."""
    return item if item.get("type") == "function_call" else None


def without_resent(
    blocks: list[Object],
    call_in: Callable[[Object], object],
    id_key: str,
    arguments_key: str,
) -> list[Object]:
    """Drops each call whose id, name and arguments all repeat an earlier call's."""
    kept, seen = [], set()
    for block in blocks:
        call = to_plain(call_in(block))
        if isinstance(call, dict) and call.get(id_key):
            key = repr((call[id_key], call.get("name")))
            identity = key, canonical(call.get(arguments_key))
            if identity in seen:
                continue
            seen.add(identity)
        kept.append(block)
    return kept
