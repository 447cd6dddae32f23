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
late = ("core.explain", "core.repair", "core.slots", "jsonschema_rs")
print([name for name in sys.modules if name.endswith(late)])
print(add.dump(add.parse('{"n": "2"}', repair=True)))
"""


def test_a_plain_tool_loads_only_what_a_valid_call_needs(project):
    project.write_specs({"s": SPEC})
    assert project.run("generate").code == 0
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert printed.splitlines() == ["1", "[]", "{'n': 2}"]
