"""The Python package: models, handler protocols and a copy of the runtime."""
