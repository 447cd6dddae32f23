"""JSON Schema as plain data. Knows nothing of tools or providers."""
