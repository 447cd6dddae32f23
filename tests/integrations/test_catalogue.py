"""The README's gateway, from config alone: Jupyter, a git server, and GitHub against a mock."""

import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from tests.support import jupyter
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.stdio import stdio
from toolbake.runtime.toolbox.tokens import estimate_tokens

pytestmark = pytest.mark.external

CONFIG, COMMANDS = (
    block.text
    for block in blocks(REPOSITORY / "README.md")
    if block.tested_by == "tests/integrations/test_catalogue.py"
)
IMPORT, GENERATE, SERVE = (shlex.split(c, comments=True) for c in COMMANDS.splitlines())
KEY = "dummy-github-key"
ISSUES = [{"number": n, "title": f"Fault {n} " + "word " * 30} for n in range(200)]


class GitHub(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers["Authorization"]
        self.server.seen.append((self.command, self.path, key, body))
        data = json.dumps(ISSUES if self.command == "GET" else {"number": 200}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def github():
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def serve(tmp_path_factory, github):
    """The entry that a client needs to start the gateway."""
    root, home = map(tmp_path_factory.mktemp, ("gateway", "jupyter"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (root / "pyproject.toml").write_text(CONFIG)
    shutil.copy(os.environ["TOOLBAKE_GITHUB"], root)
    for command in (
        ["git", "init", "--quiet"],
        ["toolbake", "import", "mcp-server-git --repository .", "--name", "git"],
        ["toolbake", "import", jupyter.description(), "--name", "jupyter"],
        IMPORT,
        GENERATE,
    ):
        env = {**os.environ, "PATH": path}
        done = subprocess.run(command, cwd=root, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
    with jupyter.started(home) as (url, files):
        (files / "plan.txt").write_text("Ship it.")
        variables = {
            "PATH": path,
            "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
            "GITHUB_TOKEN": KEY,
            "JUPYTER_URL": url,
            "JUPYTER_TOKEN": jupyter.TOKEN,
        }
        yield {"command": SERVE[0], "args": SERVE[1:], "cwd": root, "env": variables}


def git_servers():
    started = psutil.Process().children(recursive=True)
    return [p for p in started if "mcp-server-git" in " ".join(p.cmdline())]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_searches_calls_pages_and_outlives_a_server(serve, github, mode):
    from mcp import Client, types

    async def user(context, params):
        asked.append(params.message)
        return types.ElicitResult(action="decline")

    async def main():
        async with Client(
            stdio(**serve), mode=mode, elicitation_callback=user
        ) as client:

            async def say(tool, /, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            async def use(query, carrier="call_read_tool", /, **arguments):
                best = (await say("search_tools", query=query)).partition(" [")[0]
                return await say(carrier, name=best, arguments=arguments)

            listed = (await client.list_tools()).tools
            data = [t.model_dump(by_alias=True, exclude_none=True) for t in listed]
            assert estimate_tokens(json.dumps(data, separators=(",", ":"))) < 500
            writing = [t.name for t in listed if not t.annotations.read_only_hint]
            assert writing == ["call_tool"]

            where = {"owner": "acme", "repo": "web"}
            pages = [await use("list repository issues", **where)]
            while handle := re.search(r"res_[\w-]+", pages[-1]):
                pages.append(await say("read_result", handle=handle[0]))
            rows = [row for page in pages for row in json.loads(page)]
            assert len(pages) > 1
            assert [row for row in rows if isinstance(row, dict)] == ISSUES

            assert "not a read" in await use("open an issue", title="Bug", **where)
            assert "200" in await use(
                "open an issue", "call_tool", title="Bug", **where
            )
            assert "denied" in await use("delete a repository", "call_tool", **where)
            unknown = await client.call_tool("call_tool", {"name": "no_such_tool"})
            assert unknown.is_error

            read = await use("get contents of file or directory", path="plan.txt")
            assert "Ship it." in read

            status = {"repo_path": str(serve["cwd"])}
            assert "pyproject.toml" in await use("git status", **status)
            [first] = git_servers()
            first.kill()
            assert "pyproject.toml" in await use("git status", **status)
            assert first not in git_servers()
            assert (await client.list_tools()).tools == listed

    asked, github.seen = [], []
    asyncio.run(main())
    assert github.seen == [
        ("GET", "/repos/acme/web/issues", f"Bearer {KEY}", b""),
        ("POST", "/repos/acme/web/issues", f"Bearer {KEY}", b'{"title":"Bug"}'),
    ]
    assert [text.split()[1] for text in asked] == ["repos/delete"]
    assert git_servers() == []
