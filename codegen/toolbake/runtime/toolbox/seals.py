"""A call as it will run: what a person is shown of it, and a seal that tells if it changes.

A seal is `<claim>.<digest>`. The claim is random, and names the call for ever. It also salts
the digest, which covers the arguments, their defaults, the host's values and the route.
"""

from typing import Any

from ..core.calls import Call
from ..core.model import to_data
from ..core.records import ToolRecord
from .callers import digest
from .catalogue import Entry
from .copies import copy_if_users
from .step import Step


def shown_for_approval(entry: Entry, step: Step) -> Call:
    """The call in the spec's terms, with its defaults and without the host's values."""
    arguments = entry.compiled.without_host_fields(_as_it_will_run(entry, step))
    return Call(entry.tool.name, arguments, step.call.id)


def seal_of(entry: Entry, step: Step, claim: str) -> str:
    arguments = _as_it_will_run(entry, step)
    route = _route(entry.compiled.record, arguments)
    return f"{claim}.{digest(claim, arguments, route)}"


def claim_in(seal: str) -> str:
    return seal.partition(".")[0]


def _as_it_will_run(entry: Entry, step: Step) -> dict[str, Any]:
    checked, respelled = step.checked, entry.compiled.parameters.respelled
    data = checked.full_data
    try:
        typed = again = respelled(to_data(checked.args, True))
        if copy_if_users(checked.args) is not None:
            again = respelled(to_data(checked.fresh_args(), True))
    except Exception:  # a class of the user's that is not JSON data
        return data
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
