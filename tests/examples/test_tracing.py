"""examples/tracing.py, with an exporter that keeps its spans in memory."""

from functools import partial

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from examples.tracing import trace_call, trace_reply
from generated import Call, Conversation, Toolbox, Usage, targets, testing, weather

CALL = Call("get_weather", {"city": "Beijing"})


@pytest.fixture
def exporter():
    return InMemorySpanExporter()


@pytest.fixture
def tracer(exporter):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider.get_tracer("test")


def traced(tracer, handler):
    bound, policy = weather.TOOLS["get_weather"].bind(handler), {"*": {"retries": 0}}
    return Toolbox(bound, policy=policy, around=partial(trace_call, tracer))


def test_spans_nest_from_the_run_to_the_handler(tracer, exporter):
    def get_weather(args):
        with tracer.start_as_current_span("ask the station"):
            return weather.Report(temperature=21.5)

    tools = traced(tracer, get_weather)
    model = testing.Model(targets.openai, tools, [CALL, "Warm."], usage=Usage(900, 40))
    chat = Conversation(targets.openai, tools, "How warm is Beijing?")
    with tracer.start_as_current_span("invoke_agent"):
        for event in chat.events(model.create, model="small"):
            if event.type == "reply_finished":
                trace_reply(tracer, event, "openai", "small")

    first, handler, call, last, run = exporter.get_finished_spans()
    assert (first.name, call.name) == ("chat small", "execute_tool get_weather")
    assert handler.parent.span_id == call.context.span_id
    assert {s.parent.span_id for s in (first, call, last)} == {run.context.span_id}
    assert last.attributes["gen_ai.usage.input_tokens"] == 900


def test_a_failure_is_marked_without_its_text(tracer, exporter):
    def get_weather(args):
        raise OSError("hunter2")

    traced(tracer, get_weather).run([CALL])

    (span,) = exporter.get_finished_spans()
    assert span.attributes["error.type"] == "failed" and not span.status.is_ok
    assert span.attributes["exception.type"] == "OSError"
    assert "hunter2" not in span.to_json()
