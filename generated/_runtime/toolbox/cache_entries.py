"""A handler's value as the JSON text that a store keeps, and back, with its classes.

Nothing is pickled. An entry names classes, but only one that is generated, is a plain
value type of Python's, or that a handler of this process has returned is ever built.
"""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from ..core.calls import Attachment, Image
from ..core.faults import InvalidArguments
from ..core.model import ABSENT, Model
from .catalogue import Entry
from .outputs import Output, Relayed, WithMedia, split_media

_adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(maxsize=256)(TypeAdapter)
_COLLECTIONS = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, WithMedia)
}


def _name_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


_classes: WeakValueDictionary[str, type] = WeakValueDictionary(
    {_name_of(kind): kind for kind in (date, datetime, time, timedelta, Decimal, UUID)}
)


class UnknownClass(Exception):
    """Another process stored a class that no handler here has returned yet."""


def packed(entry: Entry, output: Output) -> str:
    """Raises if the value could not be read back."""
    value, data, media, relayed = output
    stored: dict[str, Any] = {
        "data": data,
        "typed": False,
        "images": [[_base64(i.data), i.media_type] for i in media if type(i) is Image],
    }
    if relayed:
        stored["relayed"] = relayed.extras, relayed.json_text
    # repr tells an enum's member from its value, and a tuple from a list; == does not.
    if media or repr(value) != repr(data):
        with suppress(InvalidArguments):
            stored["typed"] = repr(split_media(value)[0]) == repr(_typed(entry, data))
        if media or not stored["typed"]:
            stored["value"] = _tagged(value)
            _rebuilt(stored["value"], stored["images"][:])
    return json.dumps(stored, separators=(",", ":"))


def unpacked(entry: Entry, text: str) -> Output:
    """A value of the caller's own, checked again: `returns` may have changed since."""
    stored = json.loads(text)
    data, images = stored["data"], stored["images"]
    has_json = data is not None or "relayed" not in stored
    if has_json and entry.compiled.returns and entry.policy.check_returns == "error":
        entry.compiled.returns.verify(data)
    if "value" in stored:
        value = _rebuilt(stored["value"], images)
    else:
        value = _typed(entry, data) if stored["typed"] else data
        if images := [Image(b64decode(raw), kind) for raw, kind in images]:
            value = images[0] if data is None else [*value, *images]
    media = split_media(value)[1] if "value" in stored or images else ()
    relayed = Relayed(value, *stored["relayed"]) if "relayed" in stored else None
    return value, data, media, relayed


def _typed(entry: Entry, data: Any) -> Any:
    returns = entry.compiled.returns
    return data if returns is None else returns.check(data)


def _tagged(value: Any) -> Any:
    """`(1, date(2030, 1, 2))` gives `["tuple", [1, ["datetime:date", '"2030-01-02"']]]`."""
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if value is ABSENT:
        return ["ABSENT", None]
    if kind is Image:
        return ["Image", None]  # its bytes are under "images"
    if kind is bytes:
        return ["bytes", _base64(value)]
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


def _rebuilt(tagged: Any, images: list[list[str]]) -> Any:
    if not isinstance(tagged, list):
        return tagged
    name, body = tagged
    if name == "ABSENT":
        return ABSENT
    if name == "Image":
        raw, media_type = images.pop(0)
        return Image(b64decode(raw), media_type)
    if name == "bytes":
        return b64decode(body)
    if name == "Attachment":
        return Attachment(*_rebuilt(body, images))
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](_rebuilt(item, images) for item in body)
    kind = _class_named(name)
    if issubclass(kind, dict):
        mapping = kind()
        for key, item in body:
            mapping[_rebuilt(key, images)] = _rebuilt(item, images)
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
    raise UnknownClass(name)


def _base64(data: bytes) -> str:
    return b64encode(data).decode()
