"""A valid call's arguments as they will run: copies of them, and their seal.

A seal tells whether a call has changed since a person saw it. It is `<claim>.<digest>`. The
claim is random, and names the call for ever. It also salts the digest, which covers the
arguments, their defaults, the host's values and the route.
"""

from copy import deepcopy
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from ..core.model import Absent, Model, remember_written, to_data, written_data
from ..core.records import ToolRecord
from ..core.tool import CheckedCall
from .callers import digest
from .catalogue import Entry

_PLAIN = frozenset(
    [str, int, float, bool, type(None), Absent, date, datetime, time, Decimal, UUID]
)


def copy_of_mapped(args: Any) -> Any:
    """A deep copy. None if `args` holds no class of the user's, or cannot be copied.

    Other arguments are copied by validating the call again. That would run the user's code
    again: a `default_factory` would give a retry another key, and a validator could refuse
    what it had accepted.
    """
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


def seal_of(entry: Entry, checked: CheckedCall, claim: str) -> str:
    arguments = with_defaults(entry, checked)
    route = _route(entry.compiled.record, arguments)
    return f"{claim}.{digest(claim, arguments, route)}"


def claim_in(seal: str) -> str:
    return seal.partition(".")[0]


def needs_approval(entry: Entry, checked: CheckedCall) -> bool:
    """Of a valid call. If its defaults cannot be told, it does."""
    if entry.policy.approval != "when":
        return entry.needs_approval
    try:
        return entry.compiled.matches_approval_when(_completed(entry, checked))
    except Exception:
        return True


def with_defaults(entry: Entry, checked: CheckedCall) -> dict[str, Any]:
    """The call in the spec's terms, with its defaults and the host's values."""
    try:
        return _completed(entry, checked)
    except Exception:  # a class of the user's that is not JSON data
        return checked.full_data


def _completed(entry: Entry, checked: CheckedCall) -> dict[str, Any]:
    data, respelled = checked.full_data, entry.compiled.parameters.respelled
    typed = again = respelled(to_data(checked.args, True))
    if copy_of_mapped(checked.args) is not None:
        again = respelled(to_data(checked.fresh_args(), True))
    _add_defaults(data, typed, again)
    return data


def _add_defaults(written: Any, typed: Any, again: Any) -> None:
    """A value that differs each time, such as a new id, is no default."""
    if type(written) is not type(typed) or type(typed) is not type(again):
        return
    if isinstance(written, list):
        for items in zip(written, typed, again, strict=False):
            _add_defaults(*items)
    elif isinstance(written, dict):
        for key, value in typed.items():
            if key in written:
                _add_defaults(written[key], value, again.get(key))
            elif key in again and again[key] == value:
                written[key] = value


def _route(record: ToolRecord, arguments: dict[str, Any]) -> Any:
    """Where the call goes, and how. An argument that it does not use has no say."""
    if (plan := record.get("http")) is None:
        return record.get("mcp")
    places, encoding = plan["arguments"], plan.get("encoding", {})
    used = arguments.keys() | {name for name in places if places[name] == "path"}
    sent = {
        key: [places.get(key, plan.get("others")), encoding.get(key)] for key in used
    }
    return [plan["method"], plan["path"], plan.get("content_type"), sent]
