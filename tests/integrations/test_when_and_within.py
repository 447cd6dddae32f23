"""`approval: {when: ...}` and `within`, by every way in."""

import asyncio
import json
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module

import pytest

from tests.integrations.pauses import FLOWS, LangGraph, OpenAIAgents
from tests.laws.ways import all_ways

pytestmark = pytest.mark.external  # the frameworks take seconds to import

SPEC = """
tools:
  refund:
    description: Refund.
    approval: {when: {properties: {amount: {exclusiveMinimum: 100}}}}
    parameters: {properties: {amount: {type: integer, default: 500}}}
  note: {description: Note., parameters: {properties: {amount: {type: integer}}}}
  peek:
    description: Peek.
    effect: read
    approval: {when: {properties: {amount: {exclusiveMinimum: 100}}}}
    parameters: {properties: {amount: {type: integer}}}
"""
SMALL, LARGE = ("refund", {"amount": 100}), ("refund", {})
WAYS = all_ways()


@pytest.fixture(scope="module")
def pkg(build):
    return build({"till": SPEC}, targets=["openai_chat", "openai", "mcp"])


@pytest.fixture
def till(pkg, ran):
    """`ran` gets each amount that a handler was given, and how its transaction ended."""

    @contextmanager
    def transaction(call):
        try:
            yield
        except BaseException:
            ran.append("rollback")
            raise
        ran.append("commit")

    def handler(args):
        ran.append(args.amount)
        if args.amount < 0:
            raise pkg.ToolError("Too little.")
        return "Done."

    bound = [tool.bind(handler) for tool in pkg.till.TOOLS.values()]
    return pkg.Toolbox(bound, within=transaction)


@pytest.mark.parametrize("way", WAYS, ids=repr)
def test_with_nobody_to_ask_only_a_small_call_runs(pkg, till, ran, way):
    def script():
        assert (yield SMALL) == "Done."
        assert "Too little." in (yield "refund", {"amount": -1})
        if "Mcp" not in repr(way):  # it asks its client
            assert "denied" in (yield LARGE)

    way.talk(pkg, till, script())
    assert ran == [100, "commit", -1, "rollback"]


@pytest.mark.parametrize("way", [w for w in WAYS if hasattr(w, "pause")], ids=repr)
def test_only_a_large_call_pauses(pkg, till, ran, way):
    assert not way.pause(pkg, till, SMALL).shown
    pause = way.pause(pkg, till, LARGE)
    assert (pause.shown, ran) == ([{"amount": 500}], [100, "commit"])
    for approved in (False, True, True):
        way.resume(pkg, till, LARGE, pause, approved)
    assert ran[2:] == [500, "commit"]


def test_a_small_call_needs_no_graph_and_no_checkpointer(flow_of, till, ran):
    flow = flow_of(LangGraph, [SMALL], [LARGE])
    refund = flow.module.tools(till, ask_approval=True)[0]
    assert refund.invoke(SMALL[1]) == "Done."
    with pytest.raises(RuntimeError, match="needs a graph"):
        refund.invoke(LARGE[1])
    assert flow.graph(till, None).invoke({"messages": "Go."})["__interrupt__"]
    assert ran == [100, "commit"] * 2


def test_always_approve_covers_calls_on_both_sides(flow_of, till, ran):
    flow = flow_of(OpenAIAgents, [SMALL], [LARGE], [SMALL], [LARGE])
    assert not flow.resume(till, flow.start(till), always_approve=True).shown
    assert ran[::2] == [100, 500, 100, 500]


@pytest.fixture
def watched(pkg, ran):
    """Its handlers and checks note in `ran` how many of them are under way."""
    inside = []

    @asynccontextmanager
    async def transaction(call):
        yield

    async def work(args):
        inside.append(args)
        for _ in range(20):
            await asyncio.sleep(0)
            ran.append((args.amount, len(inside)))
        inside.pop()

    bound = [tool.bind(work, check=work) for tool in pkg.till.TOOLS.values()]
    return pkg.Toolbox(bound, within=transaction)


WRITES = [(name, {"amount": n}) for n, name in enumerate(["refund", "note"] * 2)]
READS = [("peek", {"amount": n}) for n in (4, 5, 6, 500, 501)]


@pytest.mark.parametrize("kind", FLOWS)
def test_a_turns_calls_take_turns(flow_of, watched, ran, kind):
    flow = flow_of(kind, [*WRITES, *READS])
    pause = flow.start(watched)
    assert len(pause.shown) == 2 and not flow.resume(watched, pause).shown
    order = list(dict.fromkeys(amount for amount, _ in ran))
    assert [n for n in order if n < 4] == [0, 1, 2, 3] and len(order) == 9
    assert {together for _, together in ran} == {1}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_mcp_clients_calls_take_turns(pkg, watched, ran, mode):
    from mcp import Client, types

    asked = []

    async def accept(context, params):
        asked.append(json.loads(params.message.partition("\n")[2])["amount"])
        return types.ElicitResult(action="accept")

    async def main():
        mcp = import_module(f"{pkg.__name__}.integrations.mcp")
        server = mcp.server(watched, ask_approval=True)
        async with Client(server, mode=mode, elicitation_callback=accept) as client:
            return await asyncio.gather(*(client.call_tool(*c) for c in READS + WRITES))

    assert not any(result.is_error for result in asyncio.run(main()))
    assert sorted(asked) == [500, 501]
    assert {together for _, together in ran} == {1}
