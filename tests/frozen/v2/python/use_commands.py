"""`check` of mapped classes, and a second package that shares the first one's runtime."""

import json
import subprocess
import sys
from pathlib import Path

import generated


def toolbake(*arguments):
    command = [Path(sys.executable).with_name("toolbake"), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


assert toolbake("-C", "desk", "generate").returncode == 0
from desk import tools  # noqa: E402

assert tools.ToolError is generated.ToolError
bound = [generated.shop.TOOLS["save"].bind(repr), tools.status.TOOLS["ping"].bind(repr)]
offered = tools.targets.anthropic.tools(generated.Toolbox(bound))
assert [tool["name"] for tool in offered] == ["save", "ping", "read_result"]

assert toolbake("check").returncode == 0
domain = Path("domain.py")
domain.write_text(domain.read_text().replace('PAID = "paid"', ""))
done = toolbake("check", "--format", "json")
assert done.returncode == 1
assert "mapped-class-mismatch" in json.dumps(json.loads(done.stdout))
