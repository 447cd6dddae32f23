"""What generated code runs on. It needs only pydantic and jsonschema-rs.

Each folder is a layer, which imports only those before it: core, toolbox, agent, search,
and the integrations.
"""

LAYERS = (
    "toolbox",
    "agent",
    "search",
    "http",
    "mcp",
    "pydantic_ai",
    "langchain",
    "openai_agents",
)
"""What a project can copy beside the core, by the names that `include` takes."""

__version__ = "0.2.0"
