"""The tools that the import page migrates go on the wire as they did before the move."""

import runpy

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, serve

PAGE = blocks(REPOSITORY / "docs/how-to/import.md")


def tools_sent_by(agent):
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    with serve([Say("80.")]) as server:
        provider = OpenAIProvider(base_url=f"{server.url}/v1", api_key="dummy")
        model = OpenAIChatModel("gpt-4o", provider=provider)
        agent.run_sync("How much to Oslo?", model=model, deps={})
    return server.seen[0].body["tools"]


@pytest.mark.external
def test_the_wire_schema_is_the_same(importing_python, build):
    [source] = [block.text for block in PAGE if block.title == "travel_agent.py"]
    got = importing_python(source, "agent")
    assert got.code == 0, got.err
    package = build({"travel": got.text}, targets=["openai_chat"])
    before = tools_sent_by(runpy.run_path("users_tools.py")["agent"])
    # pydantic-ai chooses strict mode by itself, for a schema that allows it.
    assert [tool["function"].pop("strict", False) for tool in before] == [False, True]
    assert package.targets.openai_chat.tools(package.travel) == before
