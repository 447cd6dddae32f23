"""The committed `source` and `.imported` file still let the edited spec be updated."""

import subprocess
import sys
from pathlib import Path

TOOLBAKE = Path(sys.executable).with_name("toolbake")
SOURCE, SPEC = Path("source.json"), Path("specs/shop.yaml")


def toolbake(*words, status=0):
    done = subprocess.run([TOOLBAKE, *words], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def change_source(old, new):
    SOURCE.write_text(SOURCE.read_text().replace(old, new))


toolbake("import", "--check")
change_source("Delete every order.", "Delete all orders.")
toolbake("import", "--check", "shop", status=1)
toolbake("import", "--update")
assert "Delete all orders." in SPEC.read_text()
assert "Find an order by its number.  # ours" in SPEC.read_text()
toolbake("import", "--check")

change_source("Find an order.", "Get an order.")
assert "import-conflict" in toolbake("import", "--update", "shop", status=1)
assert "by its number" in SPEC.read_text() and "Get an order." in SPEC.read_text()
toolbake("generate")

slim = ["--max-depth", "1", "--max-description", "50", "--no-returns"]
toolbake("import", "source.json", "--name", "slim", "--tool", "other", *slim)
