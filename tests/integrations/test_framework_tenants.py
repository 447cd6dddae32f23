"""An adapter that is given a function: each run has a Toolbox of its own."""

import asyncio
import gc
import json
import re
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import copy
from functools import cache

import pytest

from tests.integrations.pauses import (
    AsyncLangGraph,
    AsyncMiddleware,
    LangGraph,
    Middleware,
    OneNode,
    OpenAIAgents,
    PydanticAI,
)
from tests.support.servers import Say

pytestmark = pytest.mark.external  # the frameworks take seconds to import

SPEC = """
tools:
  order:
    description: Order a product.
    parameters:
      required: [shop, product]
      properties:
        shop: {type: string, valueFrom: shop}
        product: {type: string, enumFrom: products}
  close:
    description: Close a ticket.
    approval: true
    parameters: {properties: {ticket: {type: integer}, note: {type: string, default: ok}}}
  count: {description: Count., effect: read, max_result_tokens: 60}
"""
CLOSE = "close", {"ticket": 1}

ANY_TOOLS = [PydanticAI, Middleware, AsyncMiddleware, OpenAIAgents]
every_flow = pytest.mark.parametrize(
    "kind", [*ANY_TOOLS, LangGraph, AsyncLangGraph, OneNode]
)


@pytest.fixture(scope="module")
def pkg(build):
    return build({"shop": SPEC}, targets=["openai_chat"])


@pytest.fixture
def box(pkg, ran):
    """A new Toolbox, whose handlers know their tenant. `ran` gets that and the tool."""

    def make(tenant, shop="main", products=("tea",), **options):
        def bound(tool):
            def handler(args):
                ran.append((tenant, tool.name))
                return list(range(200)) if tool.name == "count" else f"For {tenant}."

            return tool.bind(handler)

        tools = pkg.Toolbox(*map(bound, pkg.shop.TOOLS.values()), **options)
        return tools.given(shop=shop, products=list(products))

    return make


def as_tenant(flow, tenant):
    other = copy(flow)
    other.context = tenant
    return other


def offered(seen):
    return {t["function"]["name"]: t["function"] for t in seen.body["tools"]}


@every_flow
def test_one_agent_serves_two_tenants_at_once(flow_of, box, ran, kind):
    both, made = threading.Barrier(2), []

    def for_run(given):
        made.append(tenant := kind.context_in(given))

        def within(call):
            both.wait(20)
            return nullcontext()

        return box(tenant, tenant, [f"{tenant}-tea"], within=within)

    def model(seen):
        order = offered(seen)["order"]
        assert order["description"].startswith("Order a product.")
        [product] = order["parameters"]["properties"]["product"]["enum"]
        assert [r.content for r in seen.results] in ([], [f"For {product[:3]}."])
        calls = [("order", {"product": product})]
        return Say(calls=calls) if len(seen.turns) < 2 else Say("Fine.")

    flow = flow_of(kind, model)
    if isinstance(flow, LangGraph):
        graph = flow.graph(for_run, None)
        flow.graph = lambda tools, saver: graph
    else:
        flow.agent = cache(flow.agent)
        flow.agent(for_run)

    async def on_one_loop(tenant):
        if kind is OpenAIAgents:
            return await as_tenant(flow, tenant).run(flow.agent(for_run), "Go.")
        if kind is PydanticAI:
            return await flow.agent(for_run).run("Go.", deps=tenant)
        return await graph.ainvoke({"messages": "Go."}, context=tenant)

    async def main():
        await asyncio.gather(*map(on_one_loop, ["ann", "bob"]))

    if kind in (LangGraph, Middleware, OneNode):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda t: as_tenant(flow, t).start(for_run), ["ann", "bob"]))
    else:
        asyncio.run(main())
    assert sorted(made) == ["ann", "bob"]
    assert sorted(ran) == [("ann", "order")] * 2 + [("bob", "order")] * 2


@pytest.mark.parametrize("kind", ANY_TOOLS)
def test_an_async_function_chooses_the_tools(flow_of, box, kind):
    async def for_run(given):
        await asyncio.sleep(0)
        tools, role = box("ann"), kind.context_in(given)
        return tools.searchable() if role == "search" else tools.only(role)

    flow = flow_of(kind)
    for role in ("order", "close", "search"):
        as_tenant(flow, role).start(for_run)
    assert [sorted(offered(seen).keys() - {"read_result"}) for seen in flow.seen] == [
        ["order"],
        ["close"],
        ["call_tool", "describe_tool", "search_tools"],
    ]


@every_flow
@pytest.mark.parametrize("differ_in", ["shop", "cache_scope"])
def test_an_approval_holds_for_its_tenant_alone(flow_of, box, ran, kind, differ_in):
    made = []

    def for_run(given):
        made.append(tenant := kind.context_in(given))
        # A list may change during the pause.
        return box(tenant, products=[str(len(made))], **{differ_in: tenant})

    flow = flow_of(kind, [CLOSE])
    ann, bob = as_tenant(flow, "ann"), as_tenant(flow, "bob")
    pause = ann.start(for_run)
    assert pause.shown == [{"ticket": 1, "note": "ok"}]
    bob.resume(for_run, pause)
    assert ran == []
    ann.resume(for_run, pause)
    ann.resume(for_run, pause)
    assert (ran, made) == ([("ann", "close")], ["ann", "bob", "ann", "ann"])


def test_where_only_lists_differ_they_name_the_tenant(pkg, flow_of, ran):
    def for_run(ctx):
        tools = pkg.Toolbox(pkg.shop.TOOLS["close"].bind(ran.append))
        return tools.given(products=[ctx.deps])

    flow = flow_of(PydanticAI, [CLOSE])
    pause = as_tenant(flow, "ann").start(for_run)
    assert as_tenant(flow, "bob").resume(for_run, pause).shown and not ran


def test_always_approve_holds_for_its_tenant_alone(flow_of, box, ran):
    def for_run(given):
        return box(given.context, given.context)

    flow = flow_of(OpenAIAgents, [CLOSE], [CLOSE])
    pause = as_tenant(flow, "ann").start(for_run)
    for tenant in ("bob", "ann"):
        as_tenant(flow, tenant).resume(for_run, pause, always_approve=True)
    assert ran == [("ann", "close")] * 2


@every_flow
def test_a_cut_result_outlasts_its_toolbox(flow_of, box, kind):
    handles = []

    def model(seen):
        handles.extend(re.findall(r"res_[\w-]+", str(seen.results)))
        read = ("read_result", {"handle": handles[0]}) if handles else None
        calls = [("count", {}), CLOSE, read][len(seen.turns) :]
        return Say(calls=calls[:1]) if calls else Say("Fine.")

    def for_run(given):
        return box("", kind.context_in(given))

    flow = as_tenant(flow_of(kind, model), "ann")
    pause = flow.start(for_run)
    gc.collect()
    flow.resume(for_run, pause)
    part = json.loads(flow.seen[-1].results[0].content)
    assert any(isinstance(n, int) and n > 0 for n in part)
    as_tenant(flow, "bob").resume(for_run, pause, False)
    assert "has expired" in flow.seen[-1].results[0].content


@every_flow
def test_a_toolbox_that_holds_its_context_ends_with_its_run(flow_of, box, kind):
    held = weakref.WeakSet()

    def for_run(given):
        def within(call):
            return nullcontext(given)

        held.add(within)
        return box("ann", within=within)

    flow_of(kind, [("count", {})], [CLOSE]).start(for_run)
    for _ in range(3):
        gc.collect()
    assert not held


@every_flow
def test_a_function_that_gives_no_toolbox_raises(flow_of, kind):
    with pytest.raises(TypeError, match="expected a Toolbox"):
        flow_of(kind).start(lambda given: None)


def test_langchains_fixed_list_points_to_the_middleware(flow_of, box):
    async def for_run(given):
        return box("ann")

    fix = r"middleware=\[middleware\(function\)\]"
    with pytest.raises(ValueError, match=fix):
        flow_of(LangGraph).start(lambda given: box("ann").only("order"))
    with pytest.raises(TypeError, match=fix):
        flow_of(AsyncLangGraph).start(for_run)


def test_a_tool_node_refuses_what_the_runs_toolbox_lacks(flow_of, box, ran):
    from langchain_core.messages import AIMessage
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    given = flow_of(LangGraph).module.tools(lambda run: box("").only(run.context))
    graph = StateGraph(MessagesState).add_node(ToolNode(given))
    graph = graph.set_entry_point("tools").compile()
    made = AIMessage("", tool_calls=[{"name": "count", "args": {}, "id": "1"}])
    for role, status in [("order", "error"), ("count", "success")]:
        state = graph.invoke({"messages": made}, context=role)
        assert state["messages"][-1].status == status
    assert len(ran) == 1


def test_another_worker_shows_a_pending_call_given_the_context(flow_of, box):
    import agents

    def for_run(given):
        return box(given.context)

    async def main():
        state = await agents.RunState.from_json(flow.agent(for_run), saved)
        [item] = state.get_interruptions()
        with pytest.raises(LookupError, match="pass the run's context"):
            await flow.module.pending_call(item)
        return await flow.module.pending_call(item, agents.RunContextWrapper("ann"))

    flow = flow_of(OpenAIAgents, [CLOSE])
    saved = flow.start(for_run).saved
    assert asyncio.run(main()).arguments == {"ticket": 1, "note": "ok"}
