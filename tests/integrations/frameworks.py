"""Each framework's own agent, on OpenAI's two APIs at a loopback address.

Each function takes what the integration gave, and returns the agent's answer.
"""

import asyncio

from tests.support.servers import clients

PROMPT = "Go."


def pydantic_ai_model(url, wire):
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=clients.client(wire, url, True))
    kind = OpenAIChatModel if wire == "openai_chat" else OpenAIResponsesModel
    profile = {"supports_inline_system_prompts": False}  # the stand-in takes none
    return kind("gpt-4.1", provider=provider, profile=profile)


def pydantic_ai(toolset, url, wire):
    from pydantic_ai import Agent

    agent = Agent(pydantic_ai_model(url, wire), toolsets=[toolset])
    return asyncio.run(agent.run(PROMPT)).output


def chat_openai(url, wire):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(
        model="gpt-4.1",
        base_url=f"{url}/v1",
        api_key=clients.KEY,
        max_retries=0,
        use_responses_api=wire == "openai",
        http_client=clients.client(wire, url)._client,
        http_async_client=clients.client(wire, url, True)._client,
    )


def langchain(tools, url, wire):
    from langchain.agents import create_agent

    agent = create_agent(chat_openai(url, wire), tools)
    # One wire runs the tools' blocking side, and the other their async side.
    given = {"messages": PROMPT}
    state = (
        asyncio.run(agent.ainvoke(given)) if wire == "openai" else agent.invoke(given)
    )
    return state["messages"][-1].text


def agents_model(url, wire):
    import agents

    kind = (
        agents.OpenAIChatCompletionsModel
        if wire == "openai_chat"
        else agents.OpenAIResponsesModel
    )
    return kind("gpt-4.1", clients.client(wire, url, True))


def openai_agents(tools, url, wire):
    import agents

    agent = agents.Agent(name="sample", model=agents_model(url, wire), tools=tools)
    settings = agents.RunConfig(tracing_disabled=True)
    return asyncio.run(
        agents.Runner.run(agent, PROMPT, run_config=settings)
    ).final_output


# By module: its public function, and the way to run an agent.
FRAMEWORKS = {
    "pydantic_ai": ("toolset", pydantic_ai),
    "langchain": ("tools", langchain),
    "openai_agents": ("tools", openai_agents),
}
