"""Remembers what the model wrote for arguments that were converted to Python's own types.

A `datetime` does not know that it was written with `Z`, nor a dataclass which of its keys were
given. So the written data is kept beside the arguments, for as long as they live.
"""

import marshal
import weakref
from typing import Any, NamedTuple


class _Spelling(NamedTuple):
    owner: weakref.ref[Any]
    written: bytes
    converted: Any
    """The arguments as JSON data when they were new, to tell what has changed since."""


_SPELLINGS: dict[int, _Spelling] = {}


def remember(args: object, written: Any, converted: Any) -> None:
    key, spellings = id(args), _SPELLINGS
    try:
        owner = weakref.ref(args, lambda _: spellings.pop(key, None))
    except TypeError:  # a dict, or a dataclass with slots
        return
    spellings[key] = _Spelling(owner, marshal.dumps(written), converted)


def written_data(args: object) -> Any:
    """The data that `args` was made from; None if nothing in it was converted."""
    spelling = _SPELLINGS.get(id(args))
    return spelling and marshal.loads(spelling.written)


def as_written(args: object, data: Any) -> Any:
    """`data`, which `args` holds now, with each part that is unchanged as the model wrote it."""
    spelling = _SPELLINGS.get(id(args))
    if spelling is None:
        return data
    return _restored(data, spelling.converted, marshal.loads(spelling.written))


def _restored(now: Any, then: Any, written: Any) -> Any:
    if now == then:
        return written
    kinds = {type(now), type(then), type(written)}
    if kinds == {list} and len(now) == len(then) == len(written):
        return list(map(_restored, now, then, written))
    if kinds != {dict}:
        return now
    data = {
        key: value for key, value in written.items() if key in now or key not in then
    }
    for key, value in now.items():
        if key in then and key in written:
            data[key] = _restored(value, then[key], written[key])
        elif key not in then or value != then[key]:
            data[key] = value
    return data
