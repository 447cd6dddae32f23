"""The probe of docs/how-to/probe.md, and the ids that docs/troubleshooting.md names."""

import re
import shutil

from tests.probe.sample import CALL, refusing
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from toolbake.diagnostics.ids import PROBE_IDS as IDS


def test_the_example(project, endpoint):
    config, console = (
        b.text for b in blocks(REPOSITORY / "docs/how-to/probe.md") if b.tested_by
    )
    anthropic = endpoint([CALL])
    gateway = endpoint(refusing('"maximum"', 'Unknown name "maximum"'))
    table = "[tool.toolbake.target.anthropic]\n"
    config = config.replace(table, f'{table}base_url = "{anthropic.url}"\n')
    config = config.replace("https://gateway.example", gateway.url)
    project.write("pyproject.toml", config.replace("GATEWAY_API_KEY", "PROBE_KEY"))
    for name in ("common.yaml", "weather.yaml"):
        shutil.copy(REPOSITORY / "specs" / name, project.root / "specs")
    assert project.run("generate").code == 0
    command, _, shown = console.partition("\n")
    ran = project.run(*command.split()[2:])
    assert ran.err + ran.out == shown


def test_troubleshooting_names_real_ids():
    page = (REPOSITORY / "docs/troubleshooting.md").read_text("utf-8")
    assert set() < set(re.findall(r"`(probe-[a-z-]+)`", page)) <= set(IDS)
