"""`call`, `serve` and `probe` on a package of another version, or without a layer."""

import io
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.integrations.test_serve import TOOLBAKE
from tests.support.projects import REPOSITORY
from toolbake.runtime import __version__

FIRST_RELEASE = "e7034b4"
NOWHERE = "http://127.0.0.1:1"
CONFIG = f"[tool.toolbake.target.ollama]\nbase_url = '{NOWHERE}'\nmodel = 'm'"
SPEC = "tools: {get_weather: {effect: read, http: {method: GET, path: /now}}}"
APP = """
import {0}
def make():
    return {0}.Toolbox({0}.weather.TOOLS["get_weather"].bind(print))
"""
COMMANDS = [
    ("call", "app:make", "get_weather"),
    ("serve", "app:make"),
    ("call", "weather", "get_weather", "--url", NOWHERE),
    ("probe", "ollama"),
]


@pytest.fixture
def made(project, monkeypatch):
    """A project whose package, `made`, is unloaded afterwards."""
    project.configure(["mcp", "ollama"], f'output = "made"\n{CONFIG}')
    project.write_specs({"weather": SPEC})
    project.write("app.py", APP.format("made"))
    assert project.run("generate").code == 0
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield project
    for name in [n for n in sys.modules if n.split(".")[0] in ("app", "made")]:
        del sys.modules[name]


@pytest.mark.parametrize("words", COMMANDS)
def test_a_runtime_of_another_version_is_refused(made, words):
    file = "made/_runtime/__init__.py"
    made.write(file, made.read(file).replace(__version__, "0.0.1"))
    ran = made.run(*words)
    assert (ran.code, ran.out) == (1, "")
    assert f"not that of toolbake {__version__}; run `toolbake generate`" in ran.err


@pytest.mark.external
@pytest.mark.parametrize("words", COMMANDS)
def test_a_package_of_the_first_release_is_refused(project, words):
    command = ["git", "-C", REPOSITORY, "archive", FIRST_RELEASE, "generated"]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(project.root, filter="data")
    project.configure(["ollama"], CONFIG)
    project.write("app.py", APP.format("generated"))
    done = subprocess.run([TOOLBAKE, *words], capture_output=True, text=True, input="")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"toolbake {__version__}; run `toolbake generate`" in done.stderr


def test_the_runtime_may_have_any_name(made):
    shutil.move(made.root / "made/_runtime", made.root / "made/engine")
    for file in (made.root / "made").glob("*.py"):
        file.write_text(file.read_text().replace("._runtime.", ".engine."))
    assert made.run("call", "app:make", "get_weather").code == 0


def test_a_module_in_src_is_found(made):
    made.write("src/app.py", made.read("app.py"))
    (made.root / "app.py").unlink()
    assert made.run("call", "app:make", "get_weather").code == 0


@pytest.mark.parametrize(
    "include, words, wanted",
    [
        ([], COMMANDS[0], '["toolbox"]'),
        ([], COMMANDS[2], '["http"]'),
        (["toolbox"], COMMANDS[1], '["toolbox", "mcp"]'),
        (["toolbox"], COMMANDS[2], '["toolbox", "http"]'),
    ],
)
def test_a_missing_layer_is_shown_with_the_line_to_add(made, include, words, wanted):
    layers = f"[tool.toolbake.python]\ninclude = {include}\n"
    made.write("pyproject.toml", f"{made.read('pyproject.toml')}\n{layers}")
    assert made.run("generate").code == 0
    ran = made.run(*words)
    assert ran.code == 1 and f"  include = {wanted}\n" in ran.err
    assert "damaged" not in ran.err


def test_a_module_that_the_environment_lacks_is_not_called_damage(made):
    made.write("made/weather.py", "import absent_library")
    ran = made.run("probe", "ollama")
    assert ran.code == 1 and "absent_library" in ran.err and "environment" in ran.err
