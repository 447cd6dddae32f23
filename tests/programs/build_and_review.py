"""Sets up and builds a project, looks at its tools, and reviews a change to a spec."""

import json
import shutil
import subprocess
from pathlib import Path

from command_line import TOOLBAKE, edit, toolbake


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


shutil.rmtree("tools")
assert toolbake("--version").stdout.startswith("toolbake ")
toolbake("init")
toolbake("check", status=1)
toolbake("generate", "--verbose")
with subprocess.Popen(
    [TOOLBAKE, "generate", "--watch"], stdout=subprocess.PIPE
) as watcher:
    assert watcher.stdout.readline()
    watcher.terminate()
git("init")
git("add", ".")
git("commit", "-m", "first")
for command in ("check", "lint", "diff"):
    toolbake(command, "--format", "text")
    toolbake(command, "--format", "github")
    json.loads(toolbake(command, "--format", "json").stdout)

assert "async def count" in toolbake("stub", "shop", "--async").stdout
assert (
    json.loads(toolbake("show", "count", "--target", "anthropic").stdout)["name"]
    == "count"
)
toolbake("show", "shop.edit", "--target", "openai_strict", "--diff")
toolbake("report", "--output", "page.html")
assert "<html" in Path("page.html").read_text("utf-8")

edit("specs/shop.yaml", "required: [sku]", "required: [sku, shelf]")
edit("specs/shop.yaml", "examples: [{sku: AB}]", "")
toolbake("diff", "--against", "HEAD", status=1)
edit("specs/shop.yaml", "default: a", "default: c")
found = json.loads(toolbake("check", "--format", "json", status=1).stdout)[
    "diagnostics"
]
assert ("bad-default", "error", "specs/shop.yaml") in [
    (one["id"], one["severity"], one["file"]) for one in found
]
toolbake("no-such-command", status=2)
