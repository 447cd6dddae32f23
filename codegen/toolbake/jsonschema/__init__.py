"""JSON Schema and its documents as plain data. Knows nothing of tools or providers."""
