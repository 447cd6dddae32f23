"""What a project can use of the wires when it holds no agent loop."""

import subprocess
import sys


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
