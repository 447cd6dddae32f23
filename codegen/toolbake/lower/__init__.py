"""From the IR to the schema that one dialect takes, and to the way back.

`dialects` and `targets` are the data. `passes` name no provider; `tool` runs them, `printer`
prints the result and `check` holds it against the dialect.
"""
