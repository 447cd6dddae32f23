"""Each run of a framework is one caller, and can read its cut results to their end."""

import asyncio
import gc
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integrations import sample
from tests.integrations.frameworks import FRAMEWORKS
from tests.support.servers import Say, serve

pytestmark = pytest.mark.external  # the frameworks take seconds to import

# On "openai" LangChain runs the tools' async side.
every_way = pytest.mark.parametrize(
    "framework, wire",
    [*((name, "openai_chat") for name in FRAMEWORKS), ("langchain", "openai")],
)


@pytest.fixture
def adapt(integration, framework):
    return getattr(integration(framework), FRAMEWORKS[framework][0])


@pytest.fixture
def converse(framework, wire):
    """One run, whose model is a function or turns of calls. Gives its requests."""

    def run(given, *turns):
        script = [*(Say(calls=calls) for calls in turns), Say("Fine.")]
        with serve(turns[0] if callable(turns[0]) else script) as server:
            FRAMEWORKS[framework][1](given, server.url, wire)
        return server.seen

    return run


@every_way
def test_a_cached_read_hits_within_a_run_alone(adapt, converse, tools, ran):
    def model(seen):
        gc.collect(1)
        calls = [("get_weather", {"city": "Paris"})]
        return Say(calls=calls) if len(seen.turns) < 2 else Say("Fine.")

    given = adapt(tools)
    for runs in (1, 2, 3):
        converse(given, model)
        assert len(ran) == runs


@every_way
def test_a_runs_write_holds_up_no_other_run(pkg, adapt, converse):
    both = threading.Barrier(2)
    edit = pkg.sample.TOOLS["notes.edit"].bind(lambda args: both.wait(20))
    given = adapt(pkg.Toolbox(edit))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(converse, given, [("notes_edit", {})]) for _ in range(2)]
    assert sorted(run.result()[-1].results[0].content for run in runs) == ["0", "1"]


@every_way
def test_a_turns_calls_keep_their_order_and_the_cap(pkg, adapt, converse):
    order, inside = [], []

    async def handler(args):
        inside.append(args)
        order.append((getattr(args, "to", None) or int(args.due), len(inside)))
        for _ in range(20):
            await asyncio.sleep(0)
        inside.pop()
        return []

    named = pkg.sample.TOOLS
    bound = [named[name].bind(handler) for name in ("notes.edit", "count")]
    writes = [("notes_edit", {"due": str(n)}) for n in range(1, 21)]
    reads = [("count", {"to": n}) for n in range(21, 27)]
    converse(adapt(pkg.Toolbox(bound, concurrency=2)), [*writes, *reads])
    assert order[:20] == [(n, 1) for n in range(1, 21)]
    assert max(together for _, together in order) <= 2


def reader(seen):
    """A model that counts to 200, and follows each handle."""
    if not seen.results:
        return Say(calls=[("count", {"to": 200})])
    handle = re.search(r"res_[\w-]+", seen.results[0].content)
    return Say(calls=[("read_result", {"handle": handle[0]})]) if handle else Say("Ok.")


@every_way
@pytest.mark.parametrize("first", [True, False])
def test_one_read_result_serves_all_of_an_agents_toolboxes(
    pkg, adapt, converse, framework, ran, first
):
    policy = {"count": {"max_result_tokens": 200}}
    counting = sample.toolbox(pkg, ran, policy=policy).only("count")
    given = [adapt(counting), adapt(sample.toolbox(pkg, ran).only("draw"))]
    given = given if first else given[::-1]
    if framework == "pydantic_ai":
        from pydantic_ai.toolsets import CombinedToolset

        seen = converse(CombinedToolset(given), reader)
    else:
        seen = converse([*given[0], *given[1]], reader)
    assert sorted(seen[0].tools) == ["count", "draw", "read_result"]
    parts = [json.loads(request.results[0].content) for request in seen[1:]]
    assert len(parts) > 1 and len(ran) == 1
    assert sample.numbers_in(parts) == list(range(200))


def test_a_graph_that_a_handler_invokes_does_not_wait_for_it(pkg, integration):
    from langchain_core.messages import AIMessage
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    def call(**args):
        made = AIMessage(
            "", tool_calls=[{"name": "notes_edit", "args": args, "id": "1"}]
        )
        *_, state = graph.stream({"messages": made}, stream_mode="values")
        return state["messages"][-1].content

    edit = pkg.sample.TOOLS["notes.edit"].bind(lambda a: call() if a.due else "Inner.")
    node = ToolNode(integration("langchain").tools(pkg.Toolbox(edit)))
    graph = StateGraph(MessagesState).add_node(node).set_entry_point("tools").compile()
    assert call(due="outer") == "Inner."
