"""Approval through each framework's own flow, with a Toolbox that has given values."""

import asyncio
from importlib import import_module

import pytest

from tests.integrations import frameworks
from tests.support.servers import Say, serve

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
  note: {description: Write a note.}
"""


def pydantic_ai(module, tools, url, approved):
    from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults

    agent = Agent(
        frameworks.pydantic_ai_model(url, "openai_chat"),
        toolsets=[module.toolset(tools, ask_approval=True)],
        output_type=[str, DeferredToolRequests],
    )

    async def main():
        paused = await agent.run("Go.")
        [call] = paused.output.approvals
        await agent.run(
            message_history=paused.all_messages(),
            deferred_tool_results=DeferredToolResults(
                approvals={call.tool_call_id: approved}
            ),
        )
        return call.args_as_dict()

    return asyncio.run(main())


def langchain(module, tools, url, approved):
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    agent = create_agent(
        frameworks.chat_openai(url, "openai_chat"),
        module.tools(tools, ask_approval=True),
        checkpointer=InMemorySaver(),
    )
    config = {"configurable": {"thread_id": "1"}}
    [request] = agent.invoke({"messages": "Go."}, config)["__interrupt__"]
    decision = {"type": "approve" if approved else "reject"}
    asyncio.run(agent.ainvoke(Command(resume={"decisions": [decision]}), config))
    return request.value["action_requests"][0]["args"]


def openai_agents(module, tools, url, approved):
    import json

    import agents

    model = frameworks.agents_model(url, "openai_chat")
    agent = agents.Agent(
        "desk", model=model, tools=module.tools(tools, ask_approval=True)
    )
    settings = agents.RunConfig(tracing_disabled=True)

    async def main():
        paused = await agents.Runner.run(agent, "Go.", run_config=settings)
        [request], state = paused.interruptions, paused.to_state()
        (state.approve if approved else state.reject)(request)
        await agents.Runner.run(agent, state, run_config=settings)
        return json.loads(request.arguments)

    return asyncio.run(main())


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["openai_chat"])


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize("flow", [pydantic_ai, langchain, openai_agents])
def test_only_a_valid_call_waits_and_nothing_runs_twice(pkg, flow, approved):
    refunds, notes = [], []
    tools = pkg.Toolbox(
        pkg.desk.TOOLS["refund"].bind(refunds.append),
        pkg.desk.TOOLS["note"].bind(notes.append),
    ).given(tenant="acme", reasons=["late"])
    calls = [("note", {}), *[("refund", {"reason": r}) for r in ("bored", "late")]]
    module = import_module(f"{pkg.__name__}.integrations.{flow.__name__}")
    with serve([Say(calls=calls), Say("Fine.")]) as server:
        assert flow(module, tools, server.url, approved) == {"reason": "late"}
    assert ([args.tenant for args in refunds], len(notes)) == (["acme"] * approved, 1)
    first, last = server.seen
    offered = first.body["tools"][0]["function"]["parameters"]["properties"]
    assert offered == {"reason": {"type": "string", "enum": ["late"]}}
    assert len(last.results) == 3 and "acme" not in str(last.body)
