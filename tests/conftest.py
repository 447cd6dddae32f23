"""Projects to compile, and an environment in which no SDK reaches outside."""

import gc
import importlib.util
import itertools
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import speed
from tests.support.projects import REPOSITORY, Project

os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
    FASTMCP_CHECK_FOR_UPDATES="off",
    HF_HUB_DISABLE_TELEMETRY="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    NO_PROXY="127.0.0.1,localhost",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
speed.remember_what_builds_share()
speed.collect_young_objects_only()


@pytest.fixture(scope="module", autouse=True)
def earlier_objects_frozen():
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build({toolset: YAML or data}, targets=, config=) -> the imported package."""
    numbers = itertools.count(1)

    def compile_and_import(specs, targets=("openai",), config=""):
        name = f"built_{next(numbers)}"
        # hypothesis parses each loaded module for constants, unless it is below "tests".
        project = Project(tmp_path_factory.mktemp(name) / "tests")
        project.configure(targets, f'output = "{name}"\n{config}')
        project.write_specs(specs)
        done = project.run("generate")
        assert done.code == 0, done.err
        spec = importlib.util.spec_from_file_location(
            name, project.root / name / "__init__.py"
        )
        package = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(package)
        return package

    return compile_and_import


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project with the default config, which is also the working folder."""
    found = Project(tmp_path / "project")
    found.write("pyproject.toml", "[tool.toolbake]\n")
    (found.root / "specs").mkdir()
    monkeypatch.chdir(found.root)
    return found


@pytest.fixture(scope="session")
def shared():
    """The folder of the corpus and the conformance check."""
    folder = Path(os.environ.get("TOOLBAKE_SHARED", REPOSITORY.parent / "shared"))
    assert folder.is_dir(), f"{folder} is missing; set TOOLBAKE_SHARED"
    return folder.resolve()
