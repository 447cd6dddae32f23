"""Writes specs from tool JSON, a Python function and an OpenAPI description."""

from command_line import toolbake

toolbake("import", "tools/schemas/anthropic/admin.json", "--name", "filed")
toolbake("import", "greetings:greet", "--name", "coded")
chosen = ["--tag", "pets", "--operation", "listPets"]
toolbake("import", "openapi.yaml", "--name", "api", *chosen)
toolbake("generate")
