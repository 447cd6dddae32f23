"""What generated code runs on. It needs only pydantic and jsonschema-rs.

Each folder is a layer, which imports only those before it: core, toolbox, agent, search,
and the integrations.
"""

__version__ = "0.2.0"

LAYERS = {
    "toolbox": "toolbox.toolbox",
    "agent": "agent.conversation",
    "search": "search.searchable",
    "http": "integrations.http",
    "mcp": "integrations.mcp",
    "pydantic_ai": "integrations.pydantic_ai",
    "langchain": "integrations.langchain",
    "openai_agents": "integrations.openai_agents",
}
"""What a project can `include` beside the core, each with its main module."""
