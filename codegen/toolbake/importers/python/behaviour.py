"""Gives an imported function the policy that it had, and names what will still differ."""

import datetime
import enum
import inspect
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from types import NoneType, UnionType
from typing import Any, get_origin

from pydantic import AwareDatetime, NaiveDatetime, PydanticUserError, TypeAdapter

from ...jsonschema.formats import CHECKED_FORMATS
from ..source_tools import Schema, SourceTool, mapping_of, nodes_of, shown
from .bodies import RAISE, approval_condition, signals_in
from .findings import NARROW, Found, Guard
from .frameworks import reader_for
from .hints import Placeholder, inner_types, is_record
from .partials import innermost, unbound
from .signatures import signature_of

_A_DAY = 86_400
_NO_LIMITS = {"timeout": None, "retries": 0, "max_result_tokens": None}
_ASKS = {
    "ApprovalRequired": "it raises ApprovalRequired",
    "tool_call_approved": "it reads tool_call_approved",
    "interrupt": "it calls LangGraph's interrupt",
    "GraphInterrupt": "it raises LangGraph's interrupt",
    "elicit": "it asks the user with elicit",
}
_NEEDS_FRAMEWORK = {
    "CallDeferred": "leave it, and run the Toolbox through its pydantic-ai adapter",
    "ModelRetry": "raise generated.ToolError, or run the Toolbox through its pydantic-ai adapter",
    "ToolReturn": "return the value alone; the model would read its metadata too",
    "Command": "return plain data, or keep this tool in LangGraph",
}
# A handler gets these as the function did.
_KEPT_TYPES = (
    str, int, float, bool, list, dict, tuple, NoneType, UnionType, Any, object, Decimal,
    datetime.date, datetime.time, datetime.datetime, AwareDatetime, NaiveDatetime, uuid.UUID,
)  # fmt: skip


def defaults_for(tools: Iterable[Found]) -> Schema:
    """A spec's `defaults`, which lift the limits that its functions never had."""
    # With no timeout at all, a sync handler would run on the event loop and block it.
    threaded = [f for f in tools if f.has_thread and "timeout" not in f.policy]
    for found in threaded:
        message = 'a first import sets "timeout" to a day, as with none a sync handler would block the event loop'
        found.place.say(
            "import-changed", message, "give the spec a `timeout` that suits"
        )
    return {**_NO_LIMITS, "timeout": _A_DAY if threaded else None}


def keep_behaviour(
    found: Found, tool: SourceTool, function: Any, hooks: Iterable[Any]
) -> None:
    """Adds the policy to the tool's entry. `hooks` is other code that runs for each call."""
    parameters = tool.entry.get("parameters", {})
    _read_body(found, function, hooks, mapping_of(parameters, "properties"))
    if function:
        _read_signature(found, function, parameters)
    for guard in found.guards:
        found.policy["approval"] = True
        what = f"{guard.what}, so every call needs approval"
        found.say("import-guard", what, guard.fix, guard.mark)
    if reader_for(found.tool):
        _keep_order(found, tool.entry.get("effect", ""))
        _name_stricter_checks(found, parameters)
    tool.entry.update(found.policy)


def _read_body(
    found: Found, function: Any, hooks: Iterable[Any], arguments: Collection[str]
) -> None:
    uses = signals_in(*filter(None, [function, *hooks]))
    first = {use.signal: use.mark for use in reversed(uses)}
    if signal := next((name for name in _ASKS if name in first), None):
        asks = [use for use in uses if use.signal in _ASKS]
        when = None
        if first.keys() & _ASKS <= {"ApprovalRequired", "tool_call_approved"}:
            when = approval_condition(function, asks, arguments)
        remove = "take that out of the handler"
        if when and not found.guards and "approval" not in found.policy:
            found.policy["approval"] = {"when": when}
            what = (
                f"{_ASKS[signal]}, so `approval.when` asks about at least those calls"
            )
            found.say("import-guard", what, remove, first[signal])
        else:
            fix = f"{remove}, and {NARROW}"
            found.guards.append(Guard(_ASKS[signal], fix, first[signal]))
    for signal, fix in _NEEDS_FRAMEWORK.items():
        if signal in first:
            what = f"only its framework understands {signal}"
            found.say("import-incomplete", what, fix, first[signal])
    signalled = {use.mark for use in uses if use.signal != RAISE}
    for use in [u for u in uses if u.signal == RAISE and u.mark not in signalled][:1]:
        what = "an exception will become a failed result, without its text"
        fix = "raise generated.ToolError where the model should read the text"
        found.say("import-changed", what, fix, use.mark)
    inner = innermost(function)
    if inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner):
        found.say("import-incomplete", "a handler cannot yield", "return a list")


def _read_signature(found: Found, function: Any, parameters: Schema) -> None:
    fields = mapping_of(parameters, "properties")
    if bound := unbound(function).bound:
        names = ", ".join(map(shown, bound))
        fix = "have the handler call the partial, or add a property with `valueFrom`"
        found.say("import-changed", f"left out {names}, which a partial binds", fix)
        if "properties" in parameters and parameters.get("additionalProperties", True):
            # Or a further argument of that name would replace the bound one.
            parameters["properties"] |= {name: {"hidden": True} for name in bound}
    for name, parameter in signature_of(function, fields).parameters.items():
        if name in fields and _is_strict(parameter.annotation):
            found.policy["repair"] = False
        for kind in dict.fromkeys(_lost_types(parameter.annotation)):
            what = f"{shown(name)} will arrive as JSON has it, not as {kind.__name__}"
            found.say("import-changed", what, "convert it in the handler")
        extras = getattr(parameter.annotation, "__metadata__", ())
        if any(
            getattr(e, "default_factory", None) for e in (parameter.default, *extras)
        ):
            what = f"{shown(name)} will not get a value from its default_factory"
            found.say("import-changed", what, "make the value in the handler")


def _lost_types(annotation: Any, depth: int = 0) -> Iterator[type]:
    kind = get_origin(annotation) or annotation
    if is_record(kind) or isinstance(kind, Placeholder) or depth > 16:
        return
    if (
        isinstance(kind, type)
        and kind not in _KEPT_TYPES
        and not issubclass(kind, enum.Enum)
        and kind.__module__ != "typing"
        and kind.__name__ not in ("Sequence", "Mapping", "Iterable", "EmailStr")
    ):
        yield kind
    for inner in inner_types(annotation):
        yield from _lost_types(inner, depth + 1)


def _is_strict(annotation: Any) -> bool:
    """Whether pydantic was told to convert nothing, somewhere in the type."""
    todo: list[Any] = []
    with suppress(PydanticUserError):
        todo.append(TypeAdapter(annotation).core_schema)
    for node in todo:
        if isinstance(node, dict):
            if node.get("strict") is True and node.get("type") != "lax-or-strict":
                return True
            todo += (
                v for k, v in node.items() if k not in ("strict_schema", "default")
            )
        elif isinstance(node, list):
            todo += node
    return False


def _keep_order(found: Found, effect: str) -> None:
    """A framework runs calls side by side unless told not to. A Toolbox does so only with reads."""
    if found.runs_alone and effect in ("", "read"):
        found.policy["effect"] = kept = "idempotent" if effect else "write"
        what = f'it is sequential, which "effect: {kept}" keeps'
        found.say("import-changed", what, 'do not make it a "read"')
    elif not found.runs_alone and effect != "read":
        message = "calls that ran side by side will run one at a time"
        fix = "give `effect: read` to each tool that changes nothing"
        found.place.say("import-changed", message, fix)
    if effect == "destructive" and "approval" not in found.policy:
        what = 'its annotations make it "destructive", so every call needs approval'
        found.say("import-changed", what, "if it destroys nothing, set `effect: write`")


def _name_stricter_checks(found: Found, parameters: Schema) -> None:
    """pydantic takes more than its own schema allows, and `repair` mends only some of that."""
    for node in nodes_of([parameters]):
        if (name := node.get("format")) in CHECKED_FORMATS:
            message = f"a value that does not meet the format {shown(name)} exactly will be refused"
            fix = "to take more, remove `format` and convert the value in the handler"
            found.place.say("import-changed", message, fix)
        elif name == "iso-date-time" or node.get("type") == "boolean":
            kind = "a number for a datetime" if name else '"yes" or 1 for a boolean'
            fix = "to take it, widen the `type` and convert the value in the handler"
            found.place.say("import-changed", f"{kind} will be refused", fix)
