"""`include` says which layers of the runtime a project copies, and a missing one says so."""

import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.projects import REPOSITORY, Project
from toolbake import runtime

SPEC = "tools: {add: {effect: read, parameters: {properties: {n: {type: integer}}}}}"
START = "from generated import Call, sums, targets\nadd = sums.TOOLS['add']\n"
BOX = "from generated import Toolbox\nbox = Toolbox(add.bind(lambda args: args.n))\n"
REPLY = {"type": "message", "role": "assistant", "content": []}
USES = [
    ("toolbox", "from generated import Toolbox"),
    ("toolbox", "from generated import stores"),
    ("agent", "from generated import Conversation, TextDelta, ReplyError"),
    ("agent", "import generated.testing"),
    ("agent", f"assert targets.anthropic.calls({REPLY}) == []"),
    ("agent", "assert targets.anthropic.results([]) == []"),
    ("search", f"{BOX}assert list(box.select('add').tools) == ['add']"),
    ("http", "from generated.integrations import http"),
    ("mcp", f"{BOX}from generated.integrations.mcp import server\nserver(box)"),
    ("pydantic_ai", "from generated.integrations.pydantic_ai import toolset"),
    ("langchain", "import generated.integrations.langchain"),
    ("openai_agents", "import generated.integrations.openai_agents"),
]


def python(project, code):
    command = [sys.executable, "-B", "-c", START + code]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True)


def generated(project, line):
    project.configure(["anthropic", "mcp"], f"[tool.toolbake.python]\n{line}")
    project.write_specs({"sums": SPEC})
    assert project.run("generate").code == 0
    return project


def test_the_core_alone_validates_and_gives_tool_json(project):
    generated(project, "include = []")
    assert {path.split("/")[0] for path in project.files("generated/_runtime")} == {
        "__init__.py",
        "core",
    }
    code = "from generated import *\nprint(add.parse('{\"n\": 1}').n, targets.mcp.tools(sums)[0]['name'])"
    assert python(project, code).stdout == "1 add\n"


@pytest.mark.parametrize(
    ("layer", "use"),
    [
        pytest.param(*use, marks=[pytest.mark.external] * (number > 4))
        for number, use in enumerate(USES)
    ],
)
def test_a_missing_layer_gives_the_line_that_mends_it(project, layer, use):
    generated(
        project, "include = []" if layer == "toolbox" else 'include = ["toolbox"]'
    )
    error = python(project, use).stderr.rpartition("ImportError: ")[2]
    assert f'needs the layer "{layer}"' in error
    done = python(generated(project, re.search(r"include = .*", error)[0]), use)
    assert done.returncode == 0, done.stderr


def test_the_line_keeps_the_layers_that_are_there(project):
    generated(project, 'include = ["mcp"]')
    error = python(project, f"targets.anthropic.calls({REPLY})").stderr
    assert 'include = ["toolbox", "agent", "mcp"]' in error


@pytest.mark.parametrize("layer", ["search", "http"])
def test_a_layer_that_does_not_import_the_toolbox_still_brings_it(project, layer):
    generated(project, f'include = ["{layer}"]')
    done = python(project, f"{BOX}from generated import stores")
    assert done.returncode == 0, done.stderr


def test_a_layer_that_is_dropped_leaves_no_file(project):
    small = generated(project, 'include = ["toolbox"]').files()
    assert len(generated(project, "").files()) > len(small)
    assert generated(project, 'include = ["toolbox"]').files() == small


def test_an_unknown_layer_is_named(project):
    project.configure(["mcp"], '[tool.toolbake.python]\ninclude = ["agnet"]')
    project.write_specs({"sums": SPEC})
    error = project.run("generate").err
    assert "pyproject.toml:4:" in error and 'did you mean "agent"' in error


def test_a_shared_runtime_that_lacks_a_layer_says_so(tmp_path):
    generated(Project(tmp_path / "owner"), 'include = ["toolbox"]')
    project = generated(Project(tmp_path), 'runtime = "owner.generated"')
    assert python(project, BOX).returncode == 0
    for use in ("from generated import Conversation", "import generated.testing"):
        assert "which owner.generated._runtime lacks" in python(project, use).stderr


@pytest.mark.external
@pytest.mark.parametrize("layer", ["core", *runtime.LAYERS])
def test_each_layer_type_checks_without_the_others(project, layer):
    generated(project, f'include = ["{layer}"]')
    command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "generated"]
    cache = "--cache-dir", project.root.parent / "mypy"
    done = subprocess.run([*command, *cache], cwd=project.root, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_both_distributions_have_the_runtimes_version():
    for folder in (".", "runtime"):
        config = (REPOSITORY / folder / "pyproject.toml").read_text("utf-8")
        assert tomllib.loads(config)["project"]["version"] == runtime.__version__
