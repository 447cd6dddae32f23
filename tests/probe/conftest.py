import os
import socket
from contextlib import ExitStack

import pytest

from tests.probe.sample import KEY, SPECS, WIRES
from tests.support.servers import serve


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No proxy is used, and any host but 127.0.0.1 is unknown without being looked up."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PROBE_KEY", KEY)


@pytest.fixture(scope="session")
def pkg(build):
    return build(SPECS, targets=[*WIRES, "mcp"])


@pytest.fixture
def endpoint():
    """Starts a stand-in provider, with a script of turns or a function for its model."""
    with ExitStack() as stack:
        yield lambda model: stack.enter_context(serve(model))


@pytest.fixture
def probe(pkg, project):
    """Runs `toolbake probe` with these targets at `url`. A setting of None is left out."""

    def run(url, *words, targets=("openai_chat",), **settings):
        lines = ["[tool.toolbake]", f"output = '{pkg.__path__[0]}'"]
        for name in targets:
            usual = {
                "base_url": url and url + WIRES.get(name, ""),
                "model": "stand-in",
                "api_key_env": "PROBE_KEY",
            }
            given = {**usual, **settings}.items()
            lines += [f"[tool.toolbake.target.{name}]"]
            lines += [f"{key} = '{value}'" for key, value in given if value]
        project.write("pyproject.toml", "\n".join(lines))
        ran = project.run("probe", *targets, *words)
        assert KEY not in ran.out + ran.err
        return ran

    return run
