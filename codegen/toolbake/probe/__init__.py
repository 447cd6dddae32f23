"""Sends a target's tool JSON to its endpoint, and says what is wrong and how to mend it.

It uses no provider SDK, runs no handler, and lets the key into nothing that it returns.
Replies are read by the compiler's own wires, so a package needs only its core.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from ..loading import Package
from ..runtime.agent.wires.model_wire import Choice
from ..runtime.agent.wires.wire import Turn
from .exchange import Channel, Reply, open_channel
from .refusals import error_cause, refused_tools, turn_of
from .tools import BuiltTarget, OfferedTool, call_problem


@dataclass(frozen=True)
class Settings:
    prompt: str
    model: str | None
    timeout: float
    show: Callable[[str], None] | None
    values: dict[str, Any]
    """For the tools' `valueFrom` and `enumFrom`."""


@dataclass
class Outcome:
    """`accepted` is whether the endpoint is known to have taken the tools."""

    target: str
    model: str
    accepted: bool = False
    called: list[str] = field(default_factory=list)
    valid: int = 0
    findings: list[Diagnostic] = field(default_factory=list)


def probe(
    endpoint: Endpoint, package: Package, tools: dict[str, Any], settings: Settings
) -> Outcome:
    """`tools` are some of the package's, by `toolset.tool`."""
    outcome = Outcome(endpoint.name, settings.model or endpoint.model or "")
    try:
        channel = open_channel(endpoint, outcome.model, settings.timeout, settings.show)
        target = BuiltTarget(package, endpoint, settings.values)
        _probe(channel, target, target.offered(tools), settings.prompt, outcome)
    except Failure as failure:
        outcome.findings += failure.diagnostics
    outcome.findings = [
        finding._replace(message=f'target "{endpoint.name}": {finding.message}')
        for finding in dict.fromkeys(outcome.findings)
    ]
    return outcome


def _probe(
    channel: Channel,
    target: BuiltTarget,
    offers: list[OfferedTool],
    prompt: str,
    outcome: Outcome,
) -> None:
    def send(some: Sequence[OfferedTool]) -> Reply:
        """With no tool choice, since several models refuse a forced one."""
        wire, tools = channel.wire, target.request_value(offer.tool for offer in some)
        messages = wire.user(prompt, [])
        return channel.send(
            wire.request(messages, None, tools, Choice(), channel.options)
        )

    reply = send(offers)
    if (reply.refused or reply.data is None) and (
        problem := error_cause(channel, reply)
    ):
        raise Failure(problem)
    if reply.refused:
        outcome.findings = refused_tools(channel, send, offers, reply)
        return
    turn = turn_of(channel, reply)
    outcome.accepted = True
    if turn.ending not in ("whole", "paused") or not turn.calls:
        raise Failure(_no_call(channel, turn))
    for call in turn.calls:
        outcome.called.append(channel.quoted(call.name))
        if problem := call_problem(channel, target, offers, call):
            outcome.findings.append(problem)
        else:
            outcome.valid += 1


def _no_call(channel: Channel, turn: Turn) -> Diagnostic:
    fix = "give a --prompt that needs a tool, and check that the model can call tools"
    if turn.ending in ("whole", "paused"):
        message = f'the model called no tool, and said: "{channel.quoted(turn.text)}"'
    else:
        message = f"the model's turn ended with {channel.quoted(turn.reason) or 'an error'}, so no call counts"
        fix = "probe again with another --prompt, or with fewer tools"
    return Diagnostic("probe-no-call", message, None, fix)
