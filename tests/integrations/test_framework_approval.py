"""Approval through each framework's own flow: what is shown, and what then runs."""

import asyncio
import json
from functools import partial

import pytest

from tests.integrations.pauses import (
    FLOWS,
    AsyncLangGraph,
    LangGraph,
    OneNode,
    OpenAIAgents,
    PydanticAI,
)
from tests.laws.ways import carried

pytestmark = pytest.mark.external  # the frameworks take seconds to import

SPEC = """
tools:
  refund:
    description: Refund an order.
    effect: destructive
    parameters:
      required: [tenant, reason]
      properties:
        tenant: {type: string, valueFrom: tenant}
        reason: {type: string, enumFrom: reasons}
        percent: {type: number, default: 10}
  close:
    description: Close a ticket.
    approval: true
    parameters: {properties: {ticket: {type: integer}}}
  note: {description: Write a note.}
"""
TENANT = "tenant-acme"
REFUND = "refund", {"reason": "late"}
CLOSE = "close", {"ticket": 1}

every_flow = pytest.mark.parametrize("kind", FLOWS)
both_graphs = pytest.mark.parametrize("kind", [LangGraph, AsyncLangGraph])


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["openai_chat"])


@pytest.fixture(scope="module")
def edited(build):
    spec = SPEC.replace("default: 10", "default: 100")
    return build({"desk": spec}, targets=["openai_chat"])


@pytest.fixture
def desk(pkg, ran):
    """A new Toolbox, with a new store. `ran` gets each call's arguments."""

    def make(package=pkg, tenant=TENANT, **options):
        def handler(args):
            ran.append(args)
            return "Done."

        bound = [tool.bind(handler) for tool in package.desk.TOOLS.values()]
        tools = package.Toolbox(bound, **options)
        return tools.given(tenant=tenant, reasons=["late"])

    return make


def told(flow):
    return [result.content for result in flow.seen[-1].results]


def unsealed(data):
    """Saved JSON without what toolbake keeps in it."""
    if isinstance(data, dict):
        return {k: unsealed(v) for k, v in data.items() if "toolbake" not in k}
    return list(map(unsealed, data)) if isinstance(data, list) else data


@every_flow
@pytest.mark.parametrize("approved", [True, False])
def test_only_a_valid_call_waits_and_nothing_runs_twice(
    flow_of, desk, ran, kind, approved
):
    flow = flow_of(kind, [("note", {}), ("refund", {"reason": "bored"}), REFUND])
    pause = flow.start(desk())
    assert pause.shown == [{"reason": "late", "percent": 10}]
    assert TENANT not in repr(pause.saved)
    assert not flow.resume(desk(), pause, approved).shown
    assert [getattr(args, "tenant", None) for args in ran] == [None] + [
        TENANT
    ] * approved
    offered = flow.seen[0].body["tools"][0]["function"]["parameters"]["properties"]
    assert offered["reason"]["enum"] == ["late"] and "tenant" not in offered
    assert len(told(flow)) == 3 and TENANT not in str(flow.seen[-1].body)


@every_flow
def test_a_save_runs_once_and_each_conversation_runs_its_own(flow_of, desk, ran, kind):
    flow = flow_of(kind, [REFUND])
    one, other = flow.start(desk()), flow.start(desk())  # both calls have one id
    flow.resume(desk(), one)
    flow.resume(desk(), one)
    assert len(ran) == 1 and "already started" in told(flow)[0]
    flow.resume(desk(), other)
    assert len(ran) == 2 and told(flow) == ["Done."]


@every_flow
@pytest.mark.parametrize("change", ["default", "host value"])
def test_a_call_that_has_changed_does_not_run_on_the_old_answer(
    pkg, edited, flow_of, desk, ran, kind, change
):
    package, tenant = (edited, TENANT) if change == "default" else (pkg, "another")
    percent = 100 if change == "default" else 10
    pause = flow_of(kind, [REFUND]).start(desk())
    flow, tools = flow_of(kind, [REFUND], package=package), desk(package, tenant)
    for _ in range(2):
        again = flow.resume(tools, pause)
        assert ran == []
    if kind is OpenAIAgents:
        assert "no longer the call that the user approved" in told(flow)[0]
        return
    assert again.shown == [{"reason": "late", "percent": percent}]
    flow.resume(tools, again)
    flow.resume(tools, again)
    assert [(args.tenant, args.percent) for args in ran] == [(tenant, percent)]


@every_flow
def test_an_answer_is_not_for_the_next_turns_call(flow_of, desk, ran, kind):
    flow, tools = flow_of(kind, [REFUND], [REFUND]), desk()
    second = flow.resume(tools, flow.start(tools))
    assert (len(ran), len(second.shown)) == (1, 1)
    flow.resume(tools, second)
    assert len(ran) == 2


@every_flow
def test_answers_hold_when_the_tool_ceases_to_need_them(flow_of, desk, ran, kind):
    flow, tools = flow_of(kind, [CLOSE]), desk(policy={"close": {"approval": False}})
    pause = flow.start(desk())
    for approved, runs in [(False, 0), (True, 1), (True, 1)]:
        flow.resume(tools, pause, approved)
        assert len(ran) == runs


@every_flow
def test_a_number_with_many_digits_is_still_the_same_call(flow_of, desk, ran, kind):
    text = '{"reason": "late", "percent": 0.12345678901234567890123}'
    flow = flow_of(kind, [("refund", text)])
    flow.resume(desk(), flow.start(desk()))
    assert len(ran) == 1


@pytest.mark.parametrize("kind", [PydanticAI, OpenAIAgents])
def test_a_save_with_no_seal_runs_once_what_the_person_saw_whole(
    flow_of, desk, ran, kind
):
    for call, runs in [(REFUND, 0), (CLOSE, 1)]:
        flow = flow_of(kind, [call])
        pause = flow.start(desk())
        pause = pause._replace(saved=unsealed(pause.saved))
        flow.resume(desk(), pause)
        flow.resume(desk(), pause)
        assert len(ran) == runs


def test_a_history_from_a_chat_ui_finds_its_seal_in_the_store(flow_of, desk, ran):
    flow, tools = flow_of(PydanticAI, [REFUND]), desk()
    pause = flow.start(tools)
    pause = pause._replace(saved=unsealed(pause.saved))
    flow.resume(tools, pause)
    flow.resume(tools, pause)
    assert len(ran) == 1


def test_to_ask_again_leaves_the_history_in_memory_as_it_was(flow_of, desk, ran):
    from pydantic_ai import DeferredToolResults

    flow = flow_of(PydanticAI, [REFUND])
    paused = asyncio.run(flow.agent(desk()).run("Go."))
    answers = {call.tool_call_id: True for call in paused.output.approvals}
    history, tools = paused.new_messages(), desk(tenant="another")
    for _ in range(2):
        results = DeferredToolResults(approvals=answers)
        again = flow.run(tools, message_history=history, deferred_tool_results=results)
        assert again.shown and not ran
    results = DeferredToolResults(approvals=answers)
    flow.run(desk(), message_history=history, deferred_tool_results=results)
    assert len(ran) == 1


def test_arguments_that_the_person_edited_run_once(flow_of, desk, ran):
    from pydantic_ai import ToolApproved

    flow = flow_of(PydanticAI, [REFUND])
    pause = flow.start(desk())
    edit = ToolApproved(override_args={"reason": "late", "percent": 5})
    assert flow.resume(desk(tenant="another"), pause, edit).shown
    flow.resume(desk(), pause, edit)
    flow.resume(desk(), pause)
    assert [args.percent for args in ran] == [5]


def test_always_approve_is_for_later_calls_too(flow_of, desk, ran):
    flow = flow_of(OpenAIAgents, [REFUND], [REFUND])
    assert not flow.resume(desk(), flow.start(desk()), always_approve=True).shown
    assert len(ran) == 2


@both_graphs
def test_a_checkpoint_with_no_seal_asks_again(flow_of, desk, ran, kind):
    flow = flow_of(kind, [REFUND])
    pause = flow.start(desk())
    for writes in pause.saved[1].values():
        for key in [key for key, write in writes.items() if write[1] == "toolbake"]:
            del writes[key]
    again = flow.resume(desk(), pause)
    assert again.shown and not ran
    flow.resume(desk(), again)
    assert len(ran) == 1


@pytest.mark.parametrize("kind", [LangGraph, AsyncLangGraph, OneNode])
def test_a_graph_that_goes_on_with_no_answer_reuses_none(flow_of, desk, ran, kind):
    flow, tools = flow_of(kind, [REFUND]), desk(tenant="another")
    again = flow.resume(tools, flow.start(desk()))
    again = flow.run(tools, flow.restored(again), None)
    assert again.shown and not ran
    flow.resume(tools, again)
    assert len(ran) == 1


every_graph = pytest.mark.parametrize("kind", [LangGraph, AsyncLangGraph, OneNode])
CLOSES = [("close", {"ticket": ticket}) for ticket in range(4)]


def decided(*approved):
    from langgraph.types import Command

    kinds = ["approve" if each else "reject" for each in approved]
    return Command(resume={"decisions": [{"type": kind} for kind in kinds]})


@every_graph
@pytest.mark.parametrize("at_once", [4, 3, 1])
def test_one_interrupt_asks_about_a_turns_calls(flow_of, desk, ran, kind, at_once):
    flow = flow_of(kind, [*CLOSES, ("note", {})])
    pause = flow.start(desk())
    for first in range(0, 4, at_once):
        assert pause.shown == [arguments for _, arguments in CLOSES[first:]]
        answer = decided(*(call["ticket"] % 2 == 0 for call in pause.shown[:at_once]))
        pause = flow.run(desk(), flow.restored(pause), answer)
    assert not pause.shown
    assert sorted(getattr(args, "ticket", -1) for args in ran) == [-1, 0, 2]
    assert [text == "Done." for text in told(flow)] == [True, False, True, False, True]


@every_graph
def test_decisions_for_an_earlier_question_count_for_nothing(flow_of, desk, ran, kind):
    flow = flow_of(kind, CLOSES[:2])
    pause = flow.resume(desk(), flow.start(desk())._replace(shown=[{}]), False)
    again = flow.run(desk(), flow.restored(pause), decided(True, False))
    assert (again.shown, ran) == ([{"ticket": 1}], [])


@every_graph
def test_only_the_call_that_changed_is_asked_about_again(flow_of, desk, ran, kind):
    flow, tools = flow_of(kind, [CLOSE, REFUND]), desk(tenant="another")
    again = flow.resume(tools, flow.start(desk()))
    assert (again.shown, len(ran)) == ([{"reason": "late", "percent": 10}], 1)
    assert not flow.resume(tools, again).shown and ran[1].tenant == "another"


def test_two_toolboxes_ask_one_after_the_other(flow_of, desk, ran):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    from tests.integrations.frameworks import chat_openai

    flow = flow_of(LangGraph, [CLOSE, REFUND])
    adapt = partial(flow.module.tools, ask_approval=True)
    given = [*adapt(desk().only("close")), *adapt(desk().only("refund"))]
    model = chat_openai(flow.url, "openai_chat")
    graph = create_agent(model, given, checkpointer=InMemorySaver())
    state = graph.invoke({"messages": "Go."}, flow.config)
    for runs in (0, 1):
        assert (len(state["__interrupt__"]), len(ran)) == (1, runs)
        state = graph.invoke(decided(True), flow.config)
    assert "__interrupt__" not in state and len(ran) == 2


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
def test_a_threads_calls_are_answered_by_id_and_replayed(
    flow_of, desk, ran, durability
):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    flow = flow_of(LangGraph, [CLOSE, REFUND])
    graph = flow.graph(desk(), InMemorySaver())
    go = partial(graph.invoke, config=flow.config, durability=durability)
    [both] = go({"messages": "Go."})["__interrupt__"]
    paused = graph.get_state(flow.config)
    assert paused.next == ("tools", "tools") and paused.interrupts == (both,)
    [second] = go(Command(resume={both.id: True}))["__interrupt__"]
    assert second.value["action_requests"] == both.value["action_requests"][1:]
    assert "__interrupt__" not in go(Command(resume=True))
    assert len(ran) == 2
    go(decided(True, True), config=paused.config)
    go(None, config=paused.config)
    assert len(ran) == 2 and list(graph.get_state_history(flow.config))


def test_outside_a_graph_only_a_call_that_needs_approval_raises(flow_of, desk, ran):
    given = flow_of(LangGraph).module.tools(desk(), ask_approval=True)
    named = {tool.name: tool for tool in given}
    assert named["note"].invoke({}) == "Done."
    with pytest.raises(RuntimeError, match="needs a graph"):
        named["close"].invoke({})


def test_a_streamed_runs_state_in_memory_runs_once(flow_of, desk, ran):
    import agents

    async def streamed(given):
        settings = agents.RunConfig(tracing_disabled=True)
        result = agents.Runner.run_streamed(agent, given, run_config=settings)
        async for _ in result.stream_events():
            pass
        return result

    async def main():
        paused = await streamed("Go.")
        for state in (paused.to_state(), paused.to_state()):
            state.approve(*paused.interruptions)
            await streamed(state)

    agent = flow_of(OpenAIAgents, [REFUND]).agent(desk())
    asyncio.run(main())
    assert len(ran) == 1


def test_pydantic_ais_chat_adapter_goes_on_after_an_approval(flow_of, desk, ran):
    from pydantic_ai.ui.vercel_ai import VercelAIAdapter

    async def post(*messages):
        body = {"trigger": "submit-message", "id": "chat", "messages": messages}
        given = VercelAIAdapter.build_run_input(json.dumps(body).encode())
        adapter = VercelAIAdapter(agent, given, sdk_version=6)
        return {chunk.type: chunk async for chunk in adapter.run_stream()}

    async def main():
        go = {"id": "1", "role": "user", "parts": [{"type": "text", "text": "Go."}]}
        asked = (await post(go))["tool-approval-request"]
        part = {
            "type": "tool-refund",
            "toolCallId": asked.tool_call_id,
            "state": "approval-responded",
            "input": REFUND[1],
            "approval": {"id": asked.approval_id, "approved": True},
        }
        for _ in range(2):
            await post(go, {"id": "2", "role": "assistant", "parts": [part]})

    agent = flow_of(PydanticAI, [REFUND]).agent(desk())
    asyncio.run(main())
    assert len(ran) == 1


@every_flow
def test_call_tool_asks_about_the_tool_that_it_carries(flow_of, desk, ran, kind):
    flow = flow_of(kind, [carried(("note", {}))], [carried(REFUND)])
    tools = desk().searchable()
    pause = flow.start(tools)
    assert (pause.shown, len(ran)) == ([{"reason": "late", "percent": 10}], 1)
    assert not flow.resume(tools, pause).shown
    assert [args.percent for args in ran[1:]] == [10]


def test_an_edit_of_a_carried_call_runs(flow_of, desk, ran):
    from pydantic_ai import ToolApproved

    flow = flow_of(PydanticAI, [carried(REFUND)])
    tools, (_, edited) = desk().searchable(), carried(("refund", {"reason": "late"}))
    edited["arguments"]["percent"] = 5
    flow.resume(tools, flow.start(tools), ToolApproved(override_args=edited))
    assert [args.percent for args in ran] == [5]


def test_always_approve_through_call_tool_is_for_that_tool_alone(flow_of, desk, ran):
    later = [REFUND, CLOSE, ("note", {})]
    flow = flow_of(OpenAIAgents, *([carried(call)] for call in [REFUND, *later]))
    tools = desk().searchable()
    flow.resume(tools, flow.start(tools), always_approve=True)
    assert [type(args).__name__ for args in ran] == ["RefundArgs"] * 2 + ["NoteArgs"]


def test_always_approve_for_one_of_two_carried_tools_runs_neither(flow_of, desk, ran):
    flow, tools = (
        flow_of(OpenAIAgents, [carried(REFUND), carried(CLOSE)]),
        desk().searchable(),
    )
    pause = flow.start(tools)
    flow.resume(tools, pause, always_approve=True)
    assert (len(pause.shown), ran) == (2, [])
