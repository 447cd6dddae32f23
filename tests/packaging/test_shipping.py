"""A user's wheel, built as docs/how-to/ship.md says, runs without toolbake."""

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.external
PAGE = REPOSITORY / "docs/how-to/ship.md"
[HATCHLING] = (b.text for b in blocks(PAGE) if b.title == "pyproject.toml")
[PACKAGE_DATA] = (b.text for b in blocks(PAGE) if "shipping" in (b.tested_by or ""))
PROJECT = HATCHLING.partition("[build-system]")[0]
UV = f"""{PROJECT}
[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
SETUPTOOLS = f"""{PROJECT}
[build-system]
requires = ["setuptools>=69"]
build-backend = "setuptools.build_meta"
"""
PROGRAM = """
import importlib.util
from desk.generated import Call, Toolbox, targets, tickets
assert not importlib.util.find_spec("toolbake")
toolbox = Toolbox(tickets.TOOLS["close"].bind(lambda args: args.id))
assert targets.openai.tools(toolbox)
print([r.status for r in toolbox.run([Call("close", {"id": 1}), Call("close", {"id": "a"})])])
"""


@pytest.fixture
def shipped(project, packager, tmp_path):
    def run(config, status=0):
        project.write("pyproject.toml", config)
        project.write("src/desk/__init__.py", "")
        parameters = {"properties": {"id": {"type": "integer"}}}
        project.write_specs(
            {"tickets": {"tools": {"close": {"parameters": parameters}}}}
        )
        assert project.run("generate").code == 0
        bin = packager.install(
            tmp_path / "env", packager.wheel(project.root, tmp_path / "dist")
        )
        return packager.run(bin / "python", "-I", "-c", PROGRAM, status=status)

    return run


@pytest.mark.parametrize(
    "config",
    [HATCHLING, UV, SETUPTOOLS + PACKAGE_DATA],
    ids=["hatchling", "uv", "setuptools"],
)
def test_each_backend_ships_all_that_is_needed(shipped, config):
    assert shipped(config) == "['ok', 'invalid']\n"


def test_setuptools_without_package_data_gives_the_line_to_add(shipped):
    assert PACKAGE_DATA.splitlines()[-1] in shipped(SETUPTOOLS, status=1)


def test_a_missing_dependency_is_named(shipped):
    config = UV.replace(', "jsonschema-rs>=0.66,<1"', "")
    assert '"jsonschema-rs>=0.66,<1"' in shipped(config, status=1)
