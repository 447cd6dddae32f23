"""Finds the tools for which a request was refused, by sending each half of them again.

Providers word and number their errors in many ways, and some name no tool at all.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..diagnostics import Diagnostic, Failure
from .exchange import Channel, Reply
from .http_errors import error_cause, status_text
from .package import OfferedTool
from .routes import config_table
from .schema_errors import schema_error

MOST_TOOLS = 3
"""Tools at fault that are named; each can take two requests for every halving."""

Send = Callable[[Sequence[OfferedTool]], Reply]


def refused_tools(
    channel: Channel, send: Send, tools: Sequence[OfferedTool], reply: Reply
) -> list[Diagnostic]:
    def refused(some: Sequence[OfferedTool]) -> Reply | None:
        reply = send(some)
        if reply.refused and (other := error_cause(channel, reply)):
            raise Failure(other)
        return reply if reply.refused else None

    def at_fault(some: Sequence[OfferedTool], reply: Reply) -> Iterator[Diagnostic]:
        if len(some) == 1:
            yield schema_error(channel, some[0], reply)
            return
        together = True
        for half in some[: len(some) // 2], some[len(some) // 2 :]:
            if again := refused(half):
                together = False
                yield from at_fault(half, again)
        if together:
            message = (
                f"{len(some)} tools are refused together, though each half is taken"
            )
            fix = "send fewer in one request, with Toolbox.select, or use a target that is not strict"
            yield Diagnostic(
                "probe-too-many-tools",
                f"{message} ({status_text(channel, reply)})",
                None,
                fix,
            )

    problems: list[Diagnostic] = []
    try:
        if bare := refused([]):
            return [_without_tools(channel, bare)]
        for each in islice(at_fault(tools, reply), MOST_TOOLS):
            problems.append(each)
    except Failure as failure:
        message = f"the tools were refused ({status_text(channel, reply)})"
        first = Diagnostic(
            "probe-refused", message, None, "the search for the cause was cut short"
        )
        return [*(problems or [first]), *failure.diagnostics]
    return problems


def _without_tools(channel: Channel, reply: Reply) -> Diagnostic:
    message = f"a request with no tools is refused too ({status_text(channel, reply)})"
    if reply.status == 500:
        return Diagnostic("probe-server-error", message, None, "probe again later")
    fix = f"check `model`, `wire` and `base_url` in {config_table(channel.endpoint)}"
    return Diagnostic("probe-refused", message, None, fix)
