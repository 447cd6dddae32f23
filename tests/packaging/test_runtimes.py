"""A program runs from wheels in each of the three ways of docs/how-to/ship.md."""

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY, Project
from toolbake.runtime import __version__

pytestmark = pytest.mark.external
PAGE = REPOSITORY / "docs/how-to/ship.md"
[INSTALLED] = (
    b.text for b in blocks(PAGE) if b.tested_by and "runtimes" in b.tested_by
)
SPEC = """
tools:
  close:
    description: Close a ticket.
    parameters: {required: [id], properties: {id: {type: integer}}}
"""
CORE = """
import importlib.util
assert not importlib.util.find_spec("toolbake")
from generated import targets, tickets
close = tickets.TOOLS["close"]
print(close.parse('{"id": 1}').id, targets.openai.tools(tickets)[0]["name"])
"""
EVERYTHING = f"""{CORE}
from generated import Call, Conversation, Toolbox, stores, testing
from generated.integrations import http
toolbox = Toolbox(close.bind(lambda args: "closed " * 5000), cache=stores.Memory())
model = testing.Model(targets.openai, toolbox, [Call("close", {{"id": 2}}), "Done."])
chat = Conversation(targets.openai, toolbox.select("close a ticket"), "Close 2.")
print(chat.run(model.create), "read_result" in model.requests[-1].results[0].content)
answering = Conversation(targets.openai, Toolbox(), "Which one?", output=close)
print(Conversation.load(targets.openai, Toolbox(), answering.save()).done)
"""
PRINTED = "1 close\nDone. True\nFalse\n"


@pytest.fixture(scope="module")
def wheels(packager, tmp_path_factory):
    return {
        name: packager.wheel(REPOSITORY / name, tmp_path_factory.mktemp("dist"))
        for name in (".", "runtime")
    }


@pytest.fixture(scope="module")
def generate(packager, wheels, tmp_path_factory):
    """With the compiler in an environment of its own, as a tool is installed."""
    bin = packager.install(tmp_path_factory.mktemp("compiler"), wheels["."])

    def run(config):
        project = Project(tmp_path_factory.mktemp("project"))
        project.write("pyproject.toml", config)
        project.write_specs({"tickets": SPEC})
        packager.run(bin / "toolbake", "generate", cwd=project.root)
        return project

    return run


@pytest.fixture(scope="module")
def libraries(packager, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    return packager.install(folder, "pydantic", "jsonschema-rs") / "python"


def test_the_core_alone(packager, generate, libraries):
    project = generate("[tool.toolbake.python]\ninclude = []")
    assert packager.run(libraries, "-c", CORE, cwd=project.root) == "1 close\n"


def test_all_layers(packager, generate, libraries):
    project = generate("[tool.toolbake]")
    assert packager.run(libraries, "-c", EVERYTHING, cwd=project.root) == PRINTED


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_runtime(packager, generate, wheels, tmp_path, source):
    project = generate(INSTALLED)
    assert not (project.root / "generated/_runtime").exists()
    url = f"git+{REPOSITORY.as_uri()}#subdirectory=runtime"
    bin = packager.install(tmp_path, wheels["runtime"] if source == "wheel" else url)
    assert packager.run(bin / "python", "-c", EVERYTHING, cwd=project.root) == PRINTED

    [module] = tmp_path.glob("lib/*/site-packages/toolbake_runtime/__init__.py")
    changed = module.read_text().replace(__version__, "9.10.0")
    module.unlink()  # it may be a link into the installer's cache
    module.write_text(changed)
    error = packager.run(bin / "python", "-c", CORE, cwd=project.root, status=1)
    assert f"is version 9.10.0; install toolbake-runtime {__version__}" in error


def test_a_runtime_that_is_not_installed_is_named(packager, generate, libraries):
    folder = generate(INSTALLED).root
    error = packager.run(libraries, "-c", CORE, cwd=folder, status=1)
    assert "#subdirectory=runtime" in error
