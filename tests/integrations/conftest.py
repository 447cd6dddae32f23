import os
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

import pytest

from tests.integrations import sample
from tests.support.servers import Say, serve

# Beside what the conftest of all tests turns off.
_OFFLINE = {
    "LANGCHAIN_TRACING_V2": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "HF_HUB_OFFLINE": "1",
    "no_proxy": "*",
}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in _OFFLINE.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def pkg(build):
    return build({"sample": sample.SPEC}, targets=sample.TARGETS)


@pytest.fixture(scope="session")
def integration(pkg):
    return lambda name: import_module(f"{pkg.__name__}.integrations.{name}")


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(pkg, ran):
    return sample.toolbox(pkg, ran)


@pytest.fixture
def flow_of(pkg):
    """A flow whose model is a function or turns of calls. `flow.seen` has its requests."""
    with ExitStack() as stack:

        def make(kind, *turns, package=pkg):
            def model(seen):
                if turns and callable(turns[0]):
                    return turns[0](seen)
                left = turns[len(seen.turns) :]
                return Say(calls=left[0]) if left else Say("Fine.")

            server = stack.enter_context(serve(model))
            name = f"{package.__name__}.integrations.{kind.module_name}"
            flow = kind(import_module(name), server.url)
            flow.seen = server.seen
            return flow

        yield make


@pytest.fixture
def app(pkg, project, monkeypatch):
    """The path of a user's module that holds a Toolbox, `tools`, and a factory, `make`."""
    folders = [str(Path(pkg.__path__[0]).parent), str(Path(__file__).parents[2])]
    text = f"""
import sys
sys.path += {folders!r}
import {pkg.__name__} as generated
from tests.integrations.sample import toolbox
print("a module may print")
ran = []
tools = toolbox(generated, ran)
def make():
    return toolbox(generated, ran, approve=lambda call: True)
def broken():
    return {{}}["KEY"]
"""
    project.write("app.py", text)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield project.root / "app.py"
    sys.modules.pop("app", None)
