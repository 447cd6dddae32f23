"""`call`, `serve` and `probe` on a package that the first release generated, as git has it."""

import io
import subprocess
import tarfile

import pytest

from tests.integrations.test_serve import TOOLBAKE
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, serve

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


@pytest.mark.parametrize(
    "words", [("call", "app:tools", "get_weather"), ("serve", "app:tools")]
)
def test_call_and_serve_ask_for_a_new_package(words):
    done = toolbake(*words)
    assert done.returncode == 1 and "run `toolbake generate`" in done.stderr
    assert "Traceback" not in done.stderr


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
