"""Lowering: turns a tool's IR into the schema that one provider accepts, and a plan to decode calls.

`dialects` and `targets` hold the facts about providers. `tool` runs the `passes`, `printer` writes
JSON Schema, and `dialect_check` verifies it.
"""
