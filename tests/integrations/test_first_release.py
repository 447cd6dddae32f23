"""`call`, `serve` and `probe` on a package that the first release generated, as git has it."""

import asyncio
import io
import subprocess
import tarfile

import pytest

from tests.integrations.test_serve import TOOLBAKE
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, serve
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

FIRST_RELEASE = "e7034b4"
APP = """
from generated import Toolbox, weather
tool = weather.TOOLS["get_weather"].bind(lambda args: {"temperature": 1.5})
tools = Toolbox(tool, policy={"*": {"approval": True}})
"""


@pytest.fixture(autouse=True)
def old_package(project):
    command = ["git", "-C", REPOSITORY, "archive", FIRST_RELEASE, "generated"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(project.root, filter="data")
    project.write("app.py", APP)


def toolbake(*words):
    return subprocess.run([TOOLBAKE, *words], capture_output=True, text=True, input="")


def test_call():
    words = "call", "app:tools", "get_weather", '{"city": "Paris", "unit": null}'
    done = toolbake(*words, "--target", "openai_strict", "--approve")
    assert (done.returncode, done.stdout) == (0, '{"temperature":1.5}\n')
    assert "run `toolbake generate`" in toolbake(*words, "--value", "a=PATH").stderr


def test_serve():
    from mcp import Client

    async def main():
        words = ["serve", "app:tools", "--approval", "allow"]
        async with Client(stdio(command=TOOLBAKE, args=words)) as client:
            return await client.call_tool("get_weather", {"city": "Paris"})

    assert asyncio.run(main()).structured_content == {"temperature": 1.5}
    done = toolbake("serve", "app:tools")
    assert done.returncode == 0 and "get_weather will be denied" in done.stderr


def test_probe(project, monkeypatch):
    monkeypatch.setenv("PROBE_KEY", "dummy")
    with serve([Say(calls=[("get_weather", {"city": "Paris"})])]) as server:
        settings = (
            f"base_url = '{server.url}/v1'\nmodel = 'm'\napi_key_env = 'PROBE_KEY'"
        )
        project.configure(
            ["openai_chat"], f"[tool.toolbake.target.openai_chat]\n{settings}"
        )
        done = toolbake("probe", "openai_chat")
    assert done.returncode == 0 and "1 of 1" in done.stdout, done.stderr
