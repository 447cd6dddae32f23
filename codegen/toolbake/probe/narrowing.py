"""From a refused request to the tools at fault, by sending fewer and fewer of them.

Providers word and number their errors in many ways, and some name no tool at all.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..diagnostics import Diagnostic, Failure
from .causes import answer, cause
from .exchange import Channel, Reply
from .package import Offered
from .refusals import refusal
from .routes import table_of

MOST_TOOLS = 3
"""Tools at fault that are named; each can take two requests for every halving."""

Send = Callable[[Sequence[Offered]], Reply]


def narrowed(
    channel: Channel, send: Send, tools: Sequence[Offered], reply: Reply
) -> list[Diagnostic]:
    def refused(some: Sequence[Offered]) -> Reply | None:
        reply = send(some)
        if reply.refused and (other := cause(channel, reply)):
            raise Failure(other)
        return reply if reply.refused else None

    def at_fault(some: Sequence[Offered], reply: Reply) -> Iterator[Diagnostic]:
        if len(some) == 1:
            yield refusal(channel, some[0], reply)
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
                f"{message} ({answer(channel, reply)})",
                None,
                fix,
            )

    found: list[Diagnostic] = []
    try:
        if bare := refused([]):
            return [_without_tools(channel, bare)]
        for each in islice(at_fault(tools, reply), MOST_TOOLS):
            found.append(each)
    except Failure as failure:
        message = f"the tools were refused ({answer(channel, reply)})"
        first = Diagnostic(
            "probe-refused", message, None, "the search for the cause was cut short"
        )
        return [*(found or [first]), *failure.diagnostics]
    return found


def _without_tools(channel: Channel, reply: Reply) -> Diagnostic:
    message = f"a request with no tools is refused too ({answer(channel, reply)})"
    if reply.status == 500:
        return Diagnostic("probe-server-error", message, None, "probe again later")
    fix = f"check `model`, `wire` and `base_url` in {table_of(channel.endpoint)}"
    return Diagnostic("probe-refused", message, None, fix)
