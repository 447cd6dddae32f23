"""Each framework's approval flow, behind one shape.

`start` and `resume` make a new agent, as another worker would, and return a `Pause`. To
resume one leaves it as it was, so that it can be resumed again.
"""

import asyncio
import json
from copy import deepcopy
from typing import Any, NamedTuple

from tests.integrations import frameworks


class Pause(NamedTuple):
    saved: Any
    shown: list[dict]
    """The arguments of each call that waits; empty if the run has ended."""


class Flow:
    context = None
    """What the host gives each run."""

    def __init__(self, module, url):
        self.module, self.url = module, url

    @staticmethod
    def context_in(given):
        """The same, from what the framework gives an adapter's function."""
        return given.context


class PydanticAI(Flow):
    module_name = "pydantic_ai"

    @staticmethod
    def context_in(given):
        return given.deps

    def start(self, tools):
        return self.run(tools, user_prompt="Go.")

    def resume(self, tools, pause, approved=True, **options):
        from pydantic_ai import DeferredToolResults, ModelMessagesTypeAdapter

        history = ModelMessagesTypeAdapter.validate_python(pause.saved["messages"])
        answers = dict.fromkeys(pause.saved["ids"], approved)
        results = DeferredToolResults(approvals=answers)
        return self.run(
            tools, message_history=history, deferred_tool_results=results, **options
        )

    def agent(self, tools):
        from pydantic_ai import Agent, DeferredToolRequests

        return Agent(
            frameworks.pydantic_ai_model(self.url, "openai_chat"),
            toolsets=[self.module.toolset(tools, ask_approval=True)],
            output_type=[str, DeferredToolRequests],
        )

    def run(self, tools, **options):
        result = asyncio.run(self.agent(tools).run(**options, deps=self.context))
        ids = [call.tool_call_id for call in getattr(result.output, "approvals", ())]
        saved = {"messages": json.loads(result.all_messages_json()), "ids": ids}
        return Pause(saved, [result.output.metadata[id]["arguments"] for id in ids])


class LangGraph(Flow):
    module_name = "langchain"
    config = {"configurable": {"thread_id": "1"}}  # noqa: RUF012

    def start(self, tools):
        from langgraph.checkpoint.memory import InMemorySaver

        return self.run(tools, InMemorySaver(), {"messages": "Go."})

    def resume(self, tools, pause, approved=True):
        from langgraph.types import Command

        decision = {"type": "approve" if approved else "reject"}
        answer = Command(resume={"decisions": [decision] * len(pause.shown)})
        return self.run(tools, self.restored(pause), answer)

    def restored(self, pause):
        from langgraph.checkpoint.memory import InMemorySaver

        saver = InMemorySaver()
        saver.storage, saver.writes, saver.blobs = deepcopy(pause.saved)
        return saver

    def graph(self, tools, saver):
        from langchain.agents import create_agent

        model = frameworks.chat_openai(self.url, "openai_chat")
        given = self.module.tools(tools, ask_approval=True)
        return create_agent(model, given, checkpointer=saver)

    def invoke(self, graph, given):
        return graph.invoke(given, self.config, context=self.context)

    def run(self, tools, saver, given):
        state = self.invoke(self.graph(tools, saver), given)
        requests = [each.value for each in state.get("__interrupt__", ())]
        shown = [a["args"] for request in requests for a in request["action_requests"]]
        return Pause((saver.storage, saver.writes, saver.blobs), shown)


class AsyncLangGraph(LangGraph):
    def invoke(self, graph, given):
        return asyncio.run(graph.ainvoke(given, self.config, context=self.context))


class OneNode(LangGraph):
    """A graph with one `ToolNode` for a whole turn, inside another graph."""

    def graph(self, tools, saver):
        from langgraph.graph import MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode, tools_condition

        given = self.module.tools(tools, ask_approval=True)
        model = frameworks.chat_openai(self.url, "openai_chat")
        inner = StateGraph(MessagesState).add_node(ToolNode(given))
        inner.add_node(
            "model",
            lambda s: {"messages": model.bind_tools(given).invoke(s["messages"])},
        )
        inner.add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        outer = StateGraph(MessagesState)
        outer.add_node("inner", inner.set_entry_point("model").compile())
        return outer.set_entry_point("inner").compile(checkpointer=saver)


class Middleware(LangGraph):
    def graph(self, tools, saver):
        from langchain.agents import create_agent

        model = frameworks.chat_openai(self.url, "openai_chat")
        given = self.module.middleware(tools, ask_approval=True)
        return create_agent(model, middleware=[given], checkpointer=saver)


class AsyncMiddleware(Middleware, AsyncLangGraph):
    pass


class OpenAIAgents(Flow):
    module_name = "openai_agents"

    def start(self, tools):
        return asyncio.run(self.run(self.agent(tools), "Go."))

    def resume(self, tools, pause, approved=True, **options):
        import agents

        async def main():
            agent = self.agent(tools)
            state = await agents.RunState.from_json(agent, deepcopy(pause.saved))
            for item in state.get_interruptions():
                (state.approve if approved else state.reject)(item, **options)
            return await self.run(agent, state)

        return asyncio.run(main())

    def agent(self, tools):
        import agents

        model = frameworks.agents_model(self.url, "openai_chat")
        given = self.module.tools(tools, ask_approval=True)
        return agents.Agent("desk", model=model, tools=given)

    async def run(self, agent, given):
        import agents

        settings = agents.RunConfig(tracing_disabled=True)
        result = await agents.Runner.run(
            agent, given, context=self.context, run_config=settings
        )
        calls = [await self.module.pending_call(i) for i in result.interruptions]
        return Pause(result.to_state().to_json(), [call.arguments for call in calls])


FLOWS = [PydanticAI, LangGraph, AsyncLangGraph, OpenAIAgents]
