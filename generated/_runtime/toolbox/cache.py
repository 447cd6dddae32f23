"""The cache of reads: a read is looked up, shared while it runs, and stored as JSON text.

An entry belongs to the version that its toolset had before the handler started, and a
write ends that version. So an answer that a write overtook is never served.

Nothing is pickled. An entry names classes, but only one that is generated, is a plain
value type of Python's, or that a handler of this process has returned is ever built.
"""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from os import getpid
from threading import get_ident
from typing import Any, TypeAlias
from uuid import UUID
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from ..core.calls import Attachment, Call, Image, Result, amended
from ..core.faults import InvalidArguments
from ..core.model import ABSENT, Model
from .catalogue import Entry
from .results import Output, Relayed, WithMedia, log, result_of, split_media
from .stores import StoreBreaker
from .tasks import Driver, Future

_Read: TypeAlias = tuple[Result, Output | None]

_LARGEST_ENTRY = 1_000_000  # characters
_COLLECTIONS = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, WithMedia)
}
_adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(maxsize=256)(TypeAdapter)


async def read_through(
    driver: Driver,
    store: StoreBreaker,
    entry: Entry,
    call: Call,
    key: str,
    run: Callable[[], Awaitable[_Read]],
    longest: float | None,
) -> _Read:
    """From the store, or from an identical read that ends within `longest`, or else by `run`."""
    while stored := await store.get(driver, entry.toolset, key):
        version, text = stored
        if hit := _hit(entry, call, text):
            return hit
        # By process: in a forked child, nothing would finish the parent's reads.
        place, mine = (getpid(), version, key), Future[Any]()
        first = store.running_reads.setdefault(place, (mine, driver, get_ident()))
        ended, its_driver, its_thread = first
        if ended is mine:
            shared = (
                None  # if this run is cancelled, those that wait try for themselves
            )
            try:
                # An identical read may have ended since the look-up.
                stored = await store.get(driver, entry.toolset, key)
                if hit := _hit(entry, call, stored and stored[1]):
                    return hit
                result, output = await run()
                if text := _entry_text(entry, output) if output else None:
                    seconds = entry.policy.cache
                    await store.set(driver, entry.toolset, version, key, text, seconds)
                shared = result, output, text
                return result, output
            finally:
                del store.running_reads[place]
                mine.resolve(shared)
        if driver.blocks and its_thread == get_ident() and its_driver is not driver:
            break  # this run blocks the very thread that it would wait for
        await driver.wait(ended, longest)
        if not ended.done:
            break
        if ended.value:
            result, output, text = ended.value
            if output is None:
                return amended(result, call=call, attempts=0), None
            return _hit(entry, call, text) or (result_of(entry, call, output), output)
    return await run()


def _hit(entry: Entry, call: Call, text: str | None) -> _Read | None:
    """A value of the caller's own, checked again: `returns` may have changed since."""
    if text is None:
        return None
    try:
        stored = json.loads(text)
        data, returns = stored["data"], entry.compiled.returns
        has_json = data is not None or "relayed" not in stored
        if has_json and returns and entry.policy.check_returns == "error":
            returns.verify(data)
        if "value" in stored:
            value = _rebuilt(stored["value"])
        else:
            value = _typed(entry, data) if stored["typed"] else data
        relayed = Relayed(value, *stored["relayed"]) if "relayed" in stored else None
        output = Output(value, data, split_media(value)[1], relayed)
        return result_of(entry, call, output), output
    except _UnknownClass:
        return None
    except Exception as error:
        kind = type(error).__name__
        log.warning("a cache entry of %s is ignored: %s", entry.tool.name, kind)
        return None


def _entry_text(entry: Entry, output: Output) -> str | None:
    """None if it is too large, or could not be read back."""
    value, data, media = output.value, output.data, output.media
    stored: dict[str, Any] = {"data": data, "typed": False}
    if relayed := output.relayed:
        stored["relayed"] = relayed.extras, relayed.json_text
    try:
        # repr tells an enum's member from its value, and a tuple from a list; == does not.
        if media or repr(value) != repr(data):
            with suppress(InvalidArguments):
                stored["typed"] = not media and repr(value) == repr(_typed(entry, data))
            if not stored["typed"]:
                stored["value"] = _tagged(value)
                _rebuilt(stored["value"])
        text = json.dumps(stored, separators=(",", ":"))
    except Exception as error:
        kind = type(error).__name__
        log.warning("the value of %s cannot be cached: %s", entry.tool.name, kind)
        return None
    return text if len(text) <= _LARGEST_ENTRY else None


def _typed(entry: Entry, data: Any) -> Any:
    returns = entry.compiled.returns
    return data if returns is None else returns.check(data)


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


_classes: WeakValueDictionary[str, type] = WeakValueDictionary(
    {_name_of(kind): kind for kind in (date, datetime, time, timedelta, Decimal, UUID)}
)


class _UnknownClass(Exception):
    """Another process stored a class that no handler here has returned yet."""


def _tagged(value: Any) -> Any:
    """`(1, date(2030, 1, 2))` gives `["tuple", [1, ["datetime:date", '"2030-01-02"']]]`."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if value is ABSENT:
        return ["ABSENT", None]
    if kind is Image:
        return ["Image", _tagged([value.data, value.media_type])]
    if kind is bytes:
        return ["bytes", b64encode(value).decode()]
    if kind is Attachment:
        return ["Attachment", _tagged([value.data, value.media_type, value.uri])]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [_tagged(item) for item in value]]
    name = _name_of(kind)
    _classes[name] = kind
    if isinstance(value, dict):
        return [name, [[_tagged(key), _tagged(item)] for key, item in value.items()]]
    text = _adapter(kind).dump_json(
        value, by_alias=True, round_trip=True, exclude_unset=isinstance(value, Model)
    )
    return [name, text.decode()]


def _rebuilt(tagged: Any) -> Any:
    if not isinstance(tagged, list):
        return tagged
    name, body = tagged
    if name == "ABSENT":
        return ABSENT
    if name == "Image":
        return Image(*_rebuilt(body))
    if name == "bytes":
        return b64decode(body)
    if name == "Attachment":
        return Attachment(*_rebuilt(body))
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](_rebuilt(item) for item in body)
    kind = _class_named(name)
    if issubclass(kind, dict):
        mapping = kind()
        for key, item in body:
            mapping[_rebuilt(key)] = _rebuilt(item)
        return mapping
    return _adapter(kind).validate_json(body, by_alias=True, by_name=True)


def _class_named(name: str) -> type:
    if name == _name_of(dict):
        return dict
    if (returned := _classes.get(name)) is not None:
        return returned
    module, _, attribute = name.partition(":")
    kind = getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    if isinstance(kind, type) and issubclass(kind, Model):
        return kind
    raise _UnknownClass(name)
