"""Turns tools that exist elsewhere into specs.

Each reader (`tool_json`, `openapi`, `python`, `mcp`) returns `SourceTools`, with schemas
in JSON Schema 2020-12. `spec_writer.write_spec` makes a spec's YAML of them.
"""
