"""The calls in a reply, checked as a Toolbox would check them. No handler runs."""

import difflib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..diagnostics import Diagnostic, did_you_mean
from ..jsonschema.keywords import applied
from ..runtime.agent.wires.data import as_object
from ..runtime.agent.wires.wire import WireCall
from .exchange import Channel
from .package import BuiltTarget, OfferedTool
from .routes import config_table

_MOST_FIELDS = 5


def call_problem(
    channel: Channel, target: BuiltTarget, tools: Sequence[OfferedTool], call: WireCall
) -> Diagnostic | None:
    by_name = {tool.name: tool for tool in tools}
    tool = by_name.get(call.name)
    if tool is None:
        message = (
            f'the model called "{channel.quoted(call.name)}", which it was not offered'
        )
        close = did_you_mean(call.name[:200], by_name)
        fix = (
            "check whether the endpoint renames tools"
            if close
            else "try a stronger model"
        )
        return Diagnostic("probe-invalid-call", message, None, fix)
    faults = ""
    try:
        target.parse(tool.tool, call.arguments)
    except ValueError as error:
        faults = channel.quoted(str(error))
    unlisted = dict(
        _unlisted_keys(tool.schema, [tool.schema], as_object(call.arguments), "")
    )
    # An open object may have other keys; one that resembles a missing field is a mistake.
    wrong = [
        f"{json.dumps(path, ensure_ascii=False)}" + (f' for "{meant}"' if meant else "")
        for path, meant in unlisted.items()
        if meant or faults
    ]
    dialect = f"set `dialect` in {config_table(channel.endpoint)} to that of the model behind the endpoint"
    if wrong:
        listed = channel.quoted(", ".join(wrong[:_MOST_FIELDS]))
        message = (
            f"the call of {tool.label} has field names that its schema lacks: {listed}"
        )
        fix = f"the model may not have seen the whole schema: {dialect}, or use a strict target"
        return Diagnostic("probe-field-names", message, None, fix, tool=tool.label)
    if faults:
        message = f"the call of {tool.label} is invalid: {faults}"
        fix = f"make the descriptions clearer, use a strict target, or {dialect}"
        return Diagnostic("probe-invalid-call", message, None, fix, tool=tool.label)
    return None


def _unlisted_keys(
    root: Any, schemas: list[Any], value: Any, path: str
) -> Iterator[tuple[str, str]]:
    """Each key that no schema of its place lists, with the absent field that it resembles."""
    nodes = _in_place(root, schemas)
    if isinstance(value, list):
        items = [node["items"] for node in nodes if "items" in node]
        for index, item in enumerate(value):
            yield from _unlisted_keys(root, items, item, f"{path}[{index}]")
    if not isinstance(value, dict):
        return
    listings = [node["properties"] for node in nodes if node.get("properties")]
    absent = {
        _folded(key): key for keys in listings for key in keys if key not in value
    }
    is_map = any(
        node.get("additionalProperties") or node.get("patternProperties")
        for node in nodes
    )
    for key, member in value.items():
        place = f"{path}.{key}" if path else key
        if below := [keys[key] for keys in listings if key in keys]:
            yield from _unlisted_keys(root, below, member, place)
        elif listings and not is_map:
            close = difflib.get_close_matches(_folded(key[:200]), absent, n=1)
            yield place, absent[close[0]] if close else ""


def _in_place(root: Any, schemas: list[Any]) -> list[dict[str, Any]]:
    """These schemas, and all that apply to the same value through unions and references."""

    def resolve(reference: str) -> Any:
        name = reference.removeprefix("#/$defs/")
        return root if reference == "#" else root.get("$defs", {}).get(name)

    return [node for schema in schemas for node in applied(schema, resolve)]


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
