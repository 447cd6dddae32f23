"""The committed `source` and `.imported` file still let the edited spec be updated."""

from pathlib import Path

from command_line import edit, toolbake

from generated import shop

SPEC = Path("specs/shop.yaml")

assert list(shop.TOOLS) == ["find", "wipe"]
assert shop.TOOLS["find"].policy.effect == "read"
assert shop.TOOLS["wipe"].policy.effect == "destructive"

toolbake("import", "--check")
edit("source.json", "Delete every order.", "Delete all orders.")
toolbake("import", "--check", "shop", status=1)
toolbake("import", "--update")
assert "Delete all orders." in SPEC.read_text()
assert "Find an order by its number.  # ours" in SPEC.read_text()
toolbake("import", "--check")

edit("source.json", "Find an order.", "Get an order.")
refused = toolbake("import", "--update", "shop", status=1)
assert "import-conflict" in refused.stdout + refused.stderr
assert "by its number" in SPEC.read_text() and "Get an order." in SPEC.read_text()
toolbake("generate")

slim = ["--max-depth", "1", "--max-description", "50", "--no-returns"]
toolbake("import", "source.json", "--name", "slim", "--tool", "other", *slim)
