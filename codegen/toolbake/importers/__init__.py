"""Tools from elsewhere, as specs.

Each source (`tool_json`, `openapi`, `python`, `mcp`) gives `found.Harvest`, whose schemas
`schema.Reader` has put into the spec's dialect. `spec.compose` makes the YAML of it.
"""
