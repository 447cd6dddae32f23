"""The examples of frameworks.md and mcp.md that need a provider or a client."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, clients, serve
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

PAGES = REPOSITORY / "docs/how-to"
SETUP, *AGENTS = (block.text for block in blocks(PAGES / "frameworks.md"))


def model(seen):
    if seen.results:
        return Say(f"It is {json.loads(seen.results[0].content)['temperature']}.")
    return Say(calls=[("get_weather", {"city": "Paris"})])


@pytest.mark.parametrize("example", AGENTS, ids=lambda text: text.split()[1])
def test_an_agent(example):
    with serve(model) as server:
        url = f"{server.url}/v1"
        settings = {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
        ran = subprocess.run(
            [sys.executable, "-c", SETUP + example],
            cwd=REPOSITORY,
            env={**os.environ, **settings, "OPENAI_API_KEY": clients.KEY},
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert ran.stdout == "It is 17.5.\n", ran.stderr


def test_the_desktop_clients_entry(tmp_path):
    from mcp import Client

    page = blocks(PAGES / "mcp.md")
    folder = tmp_path / "project"
    for name in ("generated", "examples"):
        shutil.copytree(REPOSITORY / name, folder / name)
    (folder / page[0].title).write_text(page[0].text)
    [text] = (block.text for block in page if block.language == "json")
    text = text.replace("/srv/project/.venv/bin", str(Path(sys.executable).parent))
    entry = json.loads(text.replace("/srv/project", str(folder)))["mcpServers"][
        "weather"
    ]

    async def main():
        async with Client(stdio(**entry, cwd=tmp_path)) as client:
            return await client.call_tool("get_weather", {"city": "Paris"})

    assert asyncio.run(main()).structured_content["temperature"] == 17.5
