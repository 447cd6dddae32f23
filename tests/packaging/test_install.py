"""Installed outside the checkout, toolbake works in an empty folder and gives the same bytes."""

import json
import os
import re
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.projects import REPOSITORY, Project
from tests.support.random_schemas import drawn_tools

pytestmark = pytest.mark.external
# Commands or paths, such as "python3.12 python3.13".
PYTHONS = os.environ.get("TOOLBAKE_PYTHONS", sys.executable).split()
BILLING = '''
import enum

class Reason(enum.Enum):
    LATE = "late"

def refund(order: int, reason: Reason) -> str:
    """Refund an order.

    Args:
        order: The order's number.
    """
'''
LOCAL_TARGET = """
[tool.toolbake.target.local]
wire = "openai_chat"
dialect = "openai_chat"
base_url = "{}"
model = "any"
"""
PETS = {
    "openapi": "3.1.0",
    "info": {"title": "Pets", "version": "1"},
    "paths": {"/pets": {"get": {"operationId": "list_pets", "responses": {}}}},
}


class Provider(BaseHTTPRequestHandler):
    """Answers every Chat request with one call of `greet`."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        function = {"name": "greet", "arguments": '{"name": "Ada"}'}
        calls = [{"id": "1", "type": "function", "function": function}]
        message = {"role": "assistant", "tool_calls": calls}
        reply = {"choices": [{"finish_reason": "tool_calls", "message": message}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture(scope="module")
def wheel(packager, tmp_path_factory):
    return packager.wheel(REPOSITORY, tmp_path_factory.mktemp("dist"))


def test_every_command_runs_with_only_the_declared_dependencies(
    packager, tmp_path, wheel, provider
):
    bin, project = packager.install(tmp_path / "env", wheel), Project(tmp_path / "new")
    used = set()

    def toolbake(*words, status=0):
        used.add(words[0])
        printed = packager.run(
            bin / "toolbake", *words, cwd=project.root, status=status
        )
        assert "Traceback" not in printed
        return printed

    assert "jsonschema-rs" in toolbake("init")
    config = project.read("pyproject.toml").replace(
        "targets = [", 'targets = ["local", '
    )
    config = config.replace('["toolbox"]', '["toolbox", "http"]')
    project.write("pyproject.toml", config + LOCAL_TARGET.format(provider))
    project.write("billing.py", BILLING)
    project.write("pets.json", json.dumps(PETS))
    project.write(
        "tools.json", '[{"name": "ping", "input_schema": {"type": "object"}}]'
    )
    for source in ("billing:refund", "pets.json", "tools.json"):
        toolbake("import", source)
    toolbake("import", "--check")
    toolbake("import", "--update")
    toolbake("generate")
    hello = packager.run(bin / "python", "hello_tools.py", cwd=project.root)
    assert hello.startswith("ok Hello, world!")
    author = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "First"]):
        packager.run("git", *words, cwd=project.root)
    for words in (
        "check",
        "diff",
        "report",
        "stub hello",
        "show greet --target mcp",
        "probe local",
    ):
        toolbake(*words.split())
    assert "Hello, Ada!" in toolbake(
        "call", "hello_tools:toolbox", "greet", '{"name": "Ada"}'
    )
    failed = toolbake("eval", "local", "--json", "eval.json", status=1)
    assert 'language is "en", and should be "zh"' in failed
    toolbake("report", "--eval", "eval.json")
    assert "missing-description" in toolbake("lint", status=1)
    # These need an extra, and must say so.
    assert "pip install" in toolbake("serve", "hello_tools:toolbox", status=1)
    assert "pip install" in toolbake(
        "call", "pets", "list_pets", "--url", provider, status=1
    )
    assert set(re.findall(r"(?m)^    (\w+) ", toolbake("--help"))) == used - {"--help"}


def test_an_install_from_git_works_in_an_empty_folder(packager, tmp_path):
    bin = packager.install(tmp_path / "env", f"git+{REPOSITORY.as_uri()}")
    folder = Project(tmp_path / "new").root
    for command in ("init", "generate", "report"):
        packager.run(bin / "toolbake", command, cwd=folder)
    hello = packager.run(bin / "python", "hello_tools.py", cwd=folder)
    assert hello.startswith("ok Hello, world!")


@pytest.mark.parametrize("python", PYTHONS)
def test_each_python_gives_the_same_bytes(packager, tmp_path, wheel, project, python):
    shutil.copy(REPOSITORY / "pyproject.toml", project.root)
    shutil.copytree(REPOSITORY / "specs", project.root / "specs", dirs_exist_ok=True)
    newer = "\U0001fae8 \U00031350 \u2ffc"  # unassigned in Python 3.11's Unicode
    field = {"enum": [newer], "default": newer, "description": newer}
    tools = {name: {"parameters": s} for name, (s, _) in drawn_tools(1, 25).items()}
    tools[newer] = {"description": newer, "parameters": {"properties": {newer: field}}}
    project.write_specs({"drawn": {"tools": tools}})
    assert project.run("generate").code == 0
    shutil.rmtree(project.root / ".toolbake_cache")
    bin = packager.install(tmp_path / "env", wheel, python=python)
    packager.run(bin / "toolbake", "check")
    packager.run(
        bin / "python",
        "-c",
        "from generated import *; database.TOOLS['query_order'].parse({})",
    )
