"""Copies of arguments that hold classes of the user's.

Other arguments are copied by validating the call again. That would run the user's code
again: a `default_factory` would give a retry another key, and a validator could refuse
what it had accepted.
"""

from copy import deepcopy
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from ..core.model import Absent, Model, remember_written, to_data, written_data

_PLAIN = frozenset(
    [str, int, float, bool, type(None), Absent, date, datetime, time, Decimal, UUID]
)


def copy_if_users(args: Any) -> Any:
    """A deep copy. None if `args` holds no class of the user's, or cannot be copied."""
    written = written_data(args)
    if written is None and Model in type(args).__mro__:  # nothing was converted
        return None
    try:
        if _is_generated(args):
            return None
        copy = deepcopy(args)
        if written is not None:
            remember_written(copy, written, to_data(copy))
    except Exception:  # it holds a lock or a connection, say
        return None
    return copy


def _is_generated(value: Any) -> bool:
    if isinstance(value, Model):
        value = [vars(value), value.__pydantic_extra__]
    if type(value) is dict:
        return all(map(_is_generated, value.values()))
    if type(value) in (list, tuple):
        return all(map(_is_generated, value))
    return type(value) in _PLAIN
