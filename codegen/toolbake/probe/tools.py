"""A package's tools as one target offers them, and the model's calls checked against them.

The probe sends what was built, and checks a call as a Toolbox would. No handler runs.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..ir.lowered import Endpoint
from ..jsonschema.partial import unlisted_keys
from ..loading import GENERATE, Package
from ..runtime.agent.wires.data import as_object
from ..runtime.agent.wires.wire import WireCall
from .exchange import Channel, config_table

_MOST_FIELDS = 5


class OfferedTool(NamedTuple):
    """A tool of the package, with the name and the schema that one target's model sees."""

    tool: Any
    label: str
    name: str
    schema: dict[str, Any]


def chosen_tools(
    package: Package, only: Sequence[str], slots: Iterable[str]
) -> dict[str, Any]:
    """By `toolset.tool`: every tool, or those that `only` names or whose toolset it names.

    Fails too if one of `slots` is not in the package.
    """
    tools = {
        (toolset, name, f"{toolset}.{name}"): tool
        for toolset in package.toolsets
        for name, tool in package.tools(toolset).items()
    }
    known = {name for names in tools for name in names}
    problems = [
        Diagnostic(
            "probe-no-tools",
            f'there is no toolset or tool "{name}"',
            fix=did_you_mean(name, known, f"check the name, or {GENERATE}"),
        )
        for name in only
        if name not in known
    ]
    if not tools:
        fix = f"write a spec, and {GENERATE}"
        problems = [Diagnostic("probe-no-tools", "the package has no tools", None, fix)]
    if problems := problems or _unknown_slots(package, tools.values(), slots):
        raise Failure(*problems)
    return {
        names[-1]: tool
        for names, tool in tools.items()
        if not only or set(names) & set(only)
    }


def _unknown_slots(
    package: Package, tools: Iterable[Any], slots: Iterable[str]
) -> list[Diagnostic]:
    with package.reading():
        records = map(package.runtime.record, tools)
        known = {slot for record in records for slot in record.get("uses", ())}
    return [
        Diagnostic(
            "bad-value",
            f'no tool has the slot "{slot}"',
            fix=did_you_mean(slot, known, "name a `valueFrom` or an `enumFrom`"),
        )
        for slot in slots
        if slot not in known
    ]


class BuiltTarget:
    """A target of the package, with the host's values."""

    def __init__(
        self, package: Package, endpoint: Endpoint, values: Mapping[str, Any]
    ) -> None:
        self._package, self._runtime, self._values = package, package.runtime, values
        with package.reading():
            self._target: Any = getattr(package.module.targets, endpoint.name, None)
        built = self._target and self._runtime.target_record(self._target)
        if not built or built["envelope"] != endpoint.envelope:
            message = "the package was generated before this target was configured"
            raise Failure(Diagnostic("target-not-built", message, None, GENERATE))

    def request_value(self, tools: Iterable[Any]) -> list[Any]:
        filled = self._runtime.with_values(list(tools), self._values)
        value: list[Any] = self._target.tools(filled)
        return value

    def parse(self, tool: Any, arguments: Any) -> None:
        tool.parse(arguments, self._target, given=self._values)

    def offered(self, tools: dict[str, Any]) -> list[OfferedTool]:
        """Fails unless one request can hold them all."""
        offers = []
        with self._package.reading():
            try:
                self.request_value(tools.values())
            except ValueError as error:
                raise _unsendable(error) from error
            for label, tool in tools.items():
                seen = self._runtime.declaration(tool, self._target, self._values)
                offers.append(OfferedTool(tool, label, seen.name, seen.schema))
        return offers


def _unsendable(error: ValueError) -> Exception:
    if type(error).__name__ == "HostValueError":
        fix = "give --value or --json-value SLOT=VAR, or choose other tools with --only"
        return Failure(
            Diagnostic("probe-no-tools", str(error).partition(": use ")[0], None, fix)
        )
    if type(error) is not ValueError:
        return error
    fix = "choose a part of the tools with --only"
    return Failure(
        Diagnostic("probe-too-many-tools", str(error).partition("; ")[0], None, fix)
    )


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
    unlisted = dict(unlisted_keys(tool.schema, as_object(call.arguments)))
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
