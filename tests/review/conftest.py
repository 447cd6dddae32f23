import json
import os
import shutil
import subprocess

import pytest

from tests.support.projects import REPOSITORY, Project
from toolbake.backends.python.naming import toolset_name


@pytest.fixture
def git(project, monkeypatch):
    """Run git in the project, which is a repository, with none of the machine's settings."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def run(*words, cwd=project.root):
        who = "-c", "user.name=test", "-c", "user.email=test@example.com"
        command = ["git", *who, *words]
        return subprocess.run(command, cwd=cwd, check=True, capture_output=True).stdout

    run("init", "-q")
    return run


@pytest.fixture
def commit(git):
    def run(**where):
        git("add", "-A", **where)
        git("commit", "-q", "--allow-empty", "-m", "A step", **where)

    return run


@pytest.fixture
def example(project):
    """The project with the example specs, and `.edit(toolset, old, new)`."""
    shutil.copytree(REPOSITORY / "specs", project.root / "specs", dirs_exist_ok=True)
    project.configure(["openai", "ollama"])

    def edit(toolset, old, new):
        text = project.read(f"specs/{toolset}.yaml")
        assert old in text
        project.write(f"specs/{toolset}.yaml", text.replace(old, new))

    project.edit = edit
    return project


@pytest.fixture
def findings(project):
    """The exit status and the diagnostics of a command."""

    def run(*argv):
        done = project.run(*argv, "--format", "json")
        assert not done.err
        return done.code, json.loads(done.out)["diagnostics"]

    return run


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    """A project with every tool of the corpus that imports, and the default targets."""
    found = Project(tmp_path_factory.mktemp("corpus"))
    found.write("pyproject.toml", "[tool.toolbake]\n")
    for path in sorted((shared / "corpus/tools").glob("*.json")):
        found.run("import", path, "--name", toolset_name(path.stem))
    return found
