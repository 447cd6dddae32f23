"""Decorated tools of the real frameworks. Importing those is slow."""

import pytest

pytestmark = pytest.mark.external

COMMON = """
from pydantic import BaseModel, field_validator

class Place(BaseModel):
    city: str
    country: str

    @field_validator("city")
    @classmethod
    def known(cls, city):
        return city
"""
BODY = '''place: Place, days: int = 3, {after}) -> list[float]:
    """Forecast.

    Args:
        place: Where.
        days: How far ahead.
    """
'''


def module(head, before="", after="", tail=""):
    return f"{COMMON}\n{head}\ndef forecast({before}{BODY.format(after=after)}\n{tail}"


PYDANTIC_AI = module(
    "from pydantic_ai import Agent, RunContext\nholder = Agent()\n"
    "@holder.tool(name='outlook', timeout=5, requires_approval=True)",
    "ctx: RunContext[None], ",
)
LANGCHAIN = module(
    "from typing import Annotated\n"
    "from langchain_core.tools import InjectedToolArg, tool\n"
    "@tool('outlook', parse_docstring=True)",
    after="user: Annotated[str, InjectedToolArg] = ''",
    tail="holder = [forecast]",
)
AGENTS = module(
    "from agents import Agent, RunContextWrapper, function_tool\n"
    "@function_tool(name_override='outlook', needs_approval=True)",
    "ctx: RunContextWrapper[None], ",
    tail="holder = Agent(name='a', tools=[forecast])",
)
HINTED = "(name='outlook', annotations={'readOnlyHint': True})"
FASTMCP = module(
    f"from fastmcp import Context, FastMCP\nholder = FastMCP('s')\n@holder.tool{HINTED}",
    "ctx: Context, ",
)
STANDALONE = module(
    f"from fastmcp.tools import tool\n@tool{HINTED}", tail="holder = [forecast]"
)
MCP_SDK = module(
    "from mcp.server.mcpserver import Context, MCPServer\nholder = MCPServer('s')\n"
    f"@holder.tool{HINTED}",
    "ctx: Context, ",
)
CASES = {
    "pydantic-ai": (PYDANTIC_AI, {"timeout": 5, "approval": True}),
    "langchain": (LANGCHAIN, {}),
    "openai-agents": (AGENTS, {"approval": True}),
    "fastmcp": (FASTMCP, {"effect": "read"}),
    "fastmcp alone": (STANDALONE, {"effect": "read"}),
    "mcp": (MCP_SDK, {"effect": "read"}),
}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")


@pytest.mark.parametrize("name", ["forecast", "holder"])
@pytest.mark.parametrize("framework", CASES)
def test_a_decorated_tool(importing_python, framework, name):
    text, policy = CASES[framework]
    got = importing_python(text, name)
    assert got.code == 0, got.err
    [(called, tool)] = got.tools.items()
    assert called == "outlook" and tool.pop("description").startswith("Forecast.")
    assert tool.pop("returns") == {"type": "array", "items": {"type": "number"}}
    schema = tool.pop("parameters")
    assert tool == policy
    assert list(schema["properties"]) == ["place", "days"] and schema["required"] == [
        "place"
    ]
    if framework != "mcp":  # which leaves the docstring whole
        days = {"type": "integer", "description": "How far ahead.", "default": 3}
        assert schema["properties"]["days"] == days
    assert got.accepts("outlook", {"place": {"city": "Oslo", "country": "NO"}})
    assert not got.accepts("outlook", {"place": {"city": "Oslo"}})
    assert got.err.count("warning[") == 1 and '"Place.known"' in got.err


def test_hooks_and_foreign_toolsets_are_named(importing_python):
    text = """
from pydantic_ai import Agent, ExternalToolset, ToolDefinition
agent = Agent(toolsets=[ExternalToolset([ToolDefinition(name="locate")])])
async def sometimes(ctx, definition): ...
def positive(ctx, n): ...
@agent.tool_plain(prepare=sometimes, args_validator=positive)
def double(n: int): ...
"""
    got = importing_python(text, "agent")
    assert got.code == 0 and list(got.tools) == ["double", "locate"]
    for words in '"prepare"', '"positive"', "runs elsewhere":
        assert words in got.err


def test_a_frameworks_schema_gains_the_rules_and_classes_of_its_types(
    importing_python, project
):
    text = f"""{COMMON}
from decimal import Decimal
from typing import Annotated
from pydantic_ai import Agent
agent = Agent()
@agent.tool_plain
def pay(amount: Annotated[Decimal, "In euros."], to: Place): ...
@agent.tool_plain
def visit(place: Place): ...
"""
    got = importing_python(text, "agent")
    to = {"city": "Oslo", "country": "NO"}
    verdicts = [got.accepts("pay", {"amount": a, "to": to}) for a in ("1.5", "lots")]
    assert verdicts == [True, False] and "In euros." in got.text
    assert got.tools["visit"]["parameters"] == {"$ref": "#/$defs/Place"}
    assert '"got.Place" = "users_tools:Place"' in project.read("pyproject.toml")


def test_a_langchain_tool_with_a_schema_of_its_own(importing_python):
    text = f"""{COMMON}
from langchain_core.tools import BaseTool
class Locate(BaseTool):
    name: str = "locate"
    description: str = "Find it."
    args_schema: type = Place
    def _run(self, city, country): ...
locate = Locate()
"""
    got = importing_python(text, "locate")
    assert got.tools["locate"]["parameters"]["required"] == ["city", "country"]
    assert '"Place.known"' in got.err
