description: A tool of another MCP server.
tools:
  tickets_there: {description: List tickets., effect: read, mcp: list_tickets}
