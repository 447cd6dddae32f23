"""A project loads only the parts of the core that its calls need."""

import subprocess
import sys

SPEC = """
tools:
  add:
    description: Add one.
    parameters: {properties: {n: {type: integer}}}
"""
PROGRAM = """
import sys
from generated import s

add = s.TOOLS["add"]
print(add.parse('{"n": 1}').n)
late = ("core.explain", "core.repair", "jsonschema_rs")
print([name for name in sys.modules if name.endswith(late)])
print(add.dump(add.parse('{"n": "2"}', repair=True)))
"""


def test_a_plain_tool_runs_without_the_optional_modules(project):
    project.write_specs({"s": SPEC})
    assert project.run("generate").code == 0
    for name in ("slots.py", "real_types.py"):
        (project.root / "generated/_runtime/core" / name).unlink(missing_ok=True)
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["1", "[]", "{'n': 2}"]
