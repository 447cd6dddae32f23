"""The commands and the agent of README.md."""

import subprocess
import sys

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, clients, serve

COMMANDS, AGENT = (
    block.text
    for block in blocks(REPOSITORY / "README.md")
    if block.tested_by == "tests/docs/test_readme.py"
)


def test_ci_runs_its_commands():
    script = (REPOSITORY / ".ci/run").read_text().splitlines()
    for line in COMMANDS.splitlines():
        assert line.partition("#")[0].strip() in script


def test_it_links_to_every_page():
    text = (REPOSITORY / "README.md").read_text("utf-8")
    pages = (
        p.relative_to(REPOSITORY).as_posix() for p in REPOSITORY.glob("docs/**/*.md")
    )
    assert [page for page in pages if f"({page})" not in text] == []


def test_its_agent_answers(monkeypatch, capsys):
    def model(seen):
        if seen.results:
            return Say(seen.results[0].content)
        return Say(calls=[("get_weather", {"city": "Beijing"})])

    with serve(model) as server:
        local = clients.client("openai", server.url, False)
        monkeypatch.setattr("openai.OpenAI", lambda: local)
        exec(AGENT, {})
    assert capsys.readouterr().out == '{"temperature":21.5}\n'


@pytest.mark.external
def test_its_agent_passes_mypy():
    command = [sys.executable, "-m", "mypy", "--strict", "-c", AGENT]
    done = subprocess.run(
        [*command, "--config-file="], cwd=REPOSITORY, capture_output=True
    )
    assert done.returncode == 0, done.stdout
