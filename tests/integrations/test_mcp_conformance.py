"""The official MCP conformance suite against `toolbake serve`. CI installs it with npm."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.integrations.test_serve import started

pytestmark = pytest.mark.external

FIXTURES = Path(__file__).with_name("conformance")


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_every_scenario_passes_or_is_in_the_baseline(project, revision):
    project.configure(["mcp"])
    shutil.copy(FIXTURES / "fixtures.yaml", project.root / "specs")
    shutil.copy(FIXTURES / "app.py", project.root)
    assert project.run("generate").code == 0
    words = "app:tools", "--http", "--no-auth", "--port", "0", "--approval", "ask"
    with started(*words) as (_, line):
        command = ["conformance", "server", "--url", line.split()[-1]]
        command += ["--requirements", revision]
        command += ["--expected-failures", FIXTURES / f"baseline-{revision}.yaml"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    assert "✓ tools-call-with-progress" in done.stdout
