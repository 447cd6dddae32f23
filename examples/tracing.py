"""OpenTelemetry spans for a run, named by its conventions for generative AI.

Give the Toolbox `around=partial(trace_call, tracer)`, and pass each `reply_finished` event of
`chat.events` to `trace_reply`.
"""

from collections.abc import Callable
from time import time_ns

from opentelemetry.trace import SpanKind, StatusCode, Tracer

from generated import Call, ReplyFinished, Result


def trace_call(tracer: Tracer, call: Call, proceed: Callable[[], Result]) -> Result:
    """The handler's own spans become children of this one."""
    with tracer.start_as_current_span(f"execute_tool {call.name}") as span:
        span.set_attribute("gen_ai.operation.name", "execute_tool")
        span.set_attribute("gen_ai.tool.name", call.name)
        result = proceed()
        if result.status != "ok":
            span.set_attribute("error.type", result.status)
            span.set_status(StatusCode.ERROR)
        if result.exception is not None:
            # Its type alone: its text is not redacted, and may quote a host's value.
            span.set_attribute("exception.type", type(result.exception).__name__)
        return result


def trace_reply(
    tracer: Tracer, reply: ReplyFinished, provider: str, requested_model: str
) -> None:
    """The reply has ended, streamed or not, so its span is dated back."""
    began = time_ns() - int(reply.seconds * 1e9)
    name = f"chat {requested_model}"
    span = tracer.start_span(name, kind=SpanKind.CLIENT, start_time=began)
    span.set_attributes(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": requested_model,
            "gen_ai.response.model": reply.model,
            "gen_ai.response.finish_reasons": [reply.stop_reason],
            "gen_ai.usage.input_tokens": reply.usage.input_tokens,  # with cached ones
            "gen_ai.usage.cache_read.input_tokens": reply.usage.cached_tokens,
            "gen_ai.usage.output_tokens": reply.usage.output_tokens,
        }
    )
    span.end()
