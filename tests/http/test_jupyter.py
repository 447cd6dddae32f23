"""A real server that we did not write, driven from its own Swagger file with no handler."""

import asyncio
import importlib
import json
import sys
from pathlib import Path

import httpx
import httpx2
import mcp
import pytest

from tests.support import jupyter
from tests.support.projects import Project

pytestmark = pytest.mark.external

TOKEN = jupyter.TOKEN
HEADERS = {"Authorization": f"token {TOKEN}"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyter.started(tmp_path_factory.mktemp("jupyter")) as found:
        yield found


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    project.configure(["mcp"])
    description = jupyter.description()
    for command in (["import", description, "--name", "jupyter"], ["generate"]):
        done = project.run(*command)
        assert done.code == 0, done.err
    return project


@pytest.fixture(scope="module")
def package(imported, build):
    return build({"jupyter": imported.read("specs/jupyter.yaml")}, ["openai_strict"])


def toolbox(package, client):
    http = importlib.import_module(f"{package.__name__}.integrations.http")
    return package.Toolbox(
        http.bind(package.jupyter, client), approve=lambda call: True
    )


def test_a_file_is_written_read_renamed_and_deleted(package, server):
    url, root = server
    tools = toolbox(package, httpx.Client(base_url=url, headers=HEADERS, timeout=60))
    target = package.targets.openai_strict

    def call(name, **arguments):
        written = package.jupyter.TOOLS[name].encode(arguments, target)
        return tools.run([package.Call(name, written, target=target)])[0]

    name, text = "a b#?%41&é.txt", "héllo"
    folder = call("put_api_contents_path", path="docs", body={"type": "directory"})
    model = {"type": "file", "format": "text", "content": text}
    saved = call("put_api_contents_path", path=f"docs/{name}", body=model)
    assert (folder.status, saved.status) == ("ok", "ok"), saved.content
    assert (root / "docs" / name).read_text("utf-8") == text
    assert text in call("get_api_contents_path", path=f"docs/{name}").content
    assert (
        text
        not in call("get_api_contents_path", path=f"docs/{name}", content=0).content
    )

    renamed = call(
        "patch_api_contents_path", path=f"docs/{name}", body={"path": "b.txt"}
    )
    assert renamed.status == "ok" and (root / "b.txt").exists()
    assert "b.txt" in call("get_api_contents_path", path="/").content
    assert call("delete_api_contents_path", path="b.txt").status == "ok"
    assert not (root / "b.txt").exists()
    assert "HTTP 404" in call("get_api_contents_path", path="b.txt").content
    assert call("get_api_contents_path", path="../outside.txt").status == "invalid"


def test_an_async_client_with_the_right_token_and_a_wrong_one(package, server):
    async def status(token):
        headers = {"Authorization": f"token {token}"}
        async with httpx2.AsyncClient(
            base_url=server[0], headers=headers, timeout=60
        ) as client:
            return (
                await toolbox(package, client).arun([package.Call("get_api_status")])
            )[0]

    assert asyncio.run(status(TOKEN)).value["kernels"] == 0
    refused = asyncio.run(status("not-the-token"))
    assert "HTTP 403" in refused.content and "not-the-token" not in refused.content


def test_it_is_served_over_mcp_with_no_python(imported, server):
    parameters = mcp.StdioServerParameters(
        command=str(Path(sys.executable).with_name("toolbake")),
        args=["serve", "jupyter", "--url", server[0], "--key-env", "JUPYTER_TOKEN"],
        env={"JUPYTER_TOKEN": TOKEN},
        cwd=imported.root,
    )

    async def use():
        async with mcp.Client(parameters) as client:
            return await client.list_tools(), await client.call_tool(
                "get_api_status", {}
            )

    listing, result = asyncio.run(use())
    assert len(listing.tools) > 30 and not result.is_error
    assert json.loads(result.content[0].text)["kernels"] == 0
