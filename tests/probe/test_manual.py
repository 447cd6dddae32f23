"""The probe of docs/how-to/providers.md, and the ids that docs/troubleshooting.md names."""

import re

from tests.probe.sample import refusing
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say
from toolbake.diagnostics.ids import PROBE_IDS as IDS


def test_the_example(project, endpoint):
    config, spec, _, console = blocks(REPOSITORY / "docs/how-to/providers.md")
    call = Say(calls=[("get_forecast", {"days": 3})])
    servers = {
        "llama_cpp": endpoint([call]),
        "vllm": endpoint(refusing('"maximum"', 'Unknown name "maximum"')),
    }
    addresses = "".join(
        f'[tool.toolbake.target.{name}]\nbase_url = "{server.url}/v1"\n'
        for name, server in servers.items()
    )
    project.write(config.title, config.text + addresses)
    project.write(spec.title, spec.text)
    assert project.run("generate").code == 0
    command, _, shown = console.text.partition("\n")
    ran = project.run(*command.split()[2:])
    assert ran.err + ran.out == shown


def test_troubleshooting_names_real_ids():
    page = (REPOSITORY / "docs/troubleshooting.md").read_text("utf-8")
    assert set() < set(re.findall(r"`(probe-[a-z-]+)`", page)) <= set(IDS)
