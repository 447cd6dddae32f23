"""What a project can use of the wires when it holds no agent loop."""

import subprocess
import sys

import pytest

from toolbake.lower.targets import WIRES
from toolbake.runtime.agent.wires import has_chat_shape, wire_named


@pytest.mark.parametrize("name", [n for n, wire in WIRES.items() if not wire.speaks])
def test_the_chat_shape_is_known_without_the_wire(name):
    assert has_chat_shape(name) == (wire_named(name).shape == "chat")


def test_the_mcp_wire_loads_nothing_of_a_conversation():
    program = """
import sys
from toolbake.runtime.core.target import CompiledTarget
target = CompiledTarget("mcp", "mcp")
target.calls({"name": "f"}), target.results([])
print(*sorted(m.rpartition(".")[2] for m in sys.modules if ".runtime.agent." in m))
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert loaded.split() == ["data", "mcp", "streams", "wire", "wires"]
