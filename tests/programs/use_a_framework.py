"""Hands a Toolbox to the MCP SDK and to each agent framework."""

from shop_app import toolbox
from tools import targets
from tools.integrations import langchain, mcp, openai_agents, pydantic_ai

assert mcp.server(toolbox, name="shop").name == "shop"
assert pydantic_ai.toolset(toolbox, targets.openai_chat, id="shop").id == "shop"
for adapter in (langchain, openai_agents):
    names = [tool.name for tool in adapter.tools(toolbox, targets.openai_chat)]
    assert names == [*toolbox.tools, "read_result"]
