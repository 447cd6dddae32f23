"""Installed outside the checkout, toolbake works in an empty folder and gives the same bytes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import REPOSITORY
from tests.support.random_schemas import drawn_tools

pytestmark = pytest.mark.external
UV = Path(sys.executable).with_name("uv")
# Commands or paths, such as "python3.12 python3.13".
PYTHONS = os.environ.get("TOOLBAKE_PYTHONS", sys.executable).split()


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--out-dir", folder, REPOSITORY)  # by way of the sdist
    return next(folder.glob("*.whl"))


def installed(folder, source, python):
    run(UV, "venv", "--python", python, folder)
    constraints = REPOSITORY / "constraints.txt"
    run(
        UV,
        "pip",
        "install",
        "--python",
        folder / "bin/python",
        "-c",
        constraints,
        source,
    )
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_and_generate_work_in_an_empty_folder(tmp_path, wheel, source):
    given = wheel if source == "wheel" else f"git+{REPOSITORY.as_uri()}"
    bin, project = installed(tmp_path / "env", given, sys.executable), tmp_path / "new"
    project.mkdir()
    run(bin / "toolbake", "init", cwd=project)
    run(bin / "toolbake", "generate", cwd=project)
    assert run(bin / "python", "hello_tools.py", cwd=project).startswith(
        "ok Hello, world!"
    )
    run(bin / "toolbake", "report", cwd=project)


@pytest.mark.parametrize("python", PYTHONS)
def test_each_python_gives_the_same_bytes(tmp_path, wheel, project, python):
    shutil.copy(REPOSITORY / "pyproject.toml", project.root)
    shutil.copytree(REPOSITORY / "specs", project.root / "specs", dirs_exist_ok=True)
    newer = "\U0001fae8 \U00031350 \u2ffc"  # unassigned in Python 3.11's Unicode
    field = {"enum": [newer], "default": newer, "description": newer}
    tools = {name: {"parameters": s} for name, (s, _) in drawn_tools(1, 25).items()}
    tools[newer] = {"description": newer, "parameters": {"properties": {newer: field}}}
    project.write_specs({"drawn": {"tools": tools}})
    assert project.run("generate").code == 0
    shutil.rmtree(project.root / ".toolbake_cache")
    bin = installed(tmp_path / "env", wheel, python)
    run(bin / "toolbake", "check")
    run(
        bin / "python",
        "-c",
        "from generated import *; database.TOOLS['query_order'].parse({})",
    )
