"""The examples of frameworks.md and mcp.md that need a provider or a client."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.integrations.test_serve import over_http
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Say, clients, serve
from tests.support.stdio import stdio

pytestmark = pytest.mark.external

PAGES = REPOSITORY / "docs/how-to"
SETUP, *AGENTS = (
    block.text
    for block in blocks(PAGES / "frameworks.md")
    if block.language == "python"
)


def set_up(project, page):
    """Generates from the page's files, each as it first appears."""
    for block in reversed(blocks(PAGES / page)):
        if block.title:
            project.write(block.title, block.text)
    assert project.run("generate").code == 0


def model(seen):
    if seen.results:
        return Say(f"It is {json.loads(seen.results[0].content)['temperature']}.")
    return Say(calls=[("get_weather", {"city": "Paris"})])


@pytest.mark.parametrize("example", AGENTS, ids=lambda text: text.split()[1])
def test_an_agent(project, example):
    set_up(project, "frameworks.md")
    with serve(model) as server:
        url = f"{server.url}/v1"
        settings = {"OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
        ran = subprocess.run(
            [sys.executable, "-c", SETUP + example],
            cwd=project.root,
            env={**os.environ, **settings, "OPENAI_API_KEY": clients.KEY},
            capture_output=True,
            text=True,
            timeout=180,
        )
    assert ran.stdout == "It is 17.5.\n", ran.stderr


def test_the_desktop_clients_entry(project, tmp_path):
    from mcp import Client

    set_up(project, "mcp.md")
    [text] = (b.text for b in blocks(PAGES / "mcp.md") if b.language == "json")
    text = text.replace("/srv/project/.venv/bin", str(Path(sys.executable).parent))
    text = text.replace("/srv/project", str(project.root))
    entry = json.loads(text)["mcpServers"]["weather"]

    async def main():
        async with Client(stdio(**entry, cwd=tmp_path)) as client:
            return await client.call_tool("get_weather", {"city": "Paris"})

    assert asyncio.run(main()).structured_content["temperature"] == 17.5


SERVE_APP = """
import socket, sys, uvicorn
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[1]))])
"""


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_oauth_and_a_key_for_each_user(project, mode):
    import httpx2
    from joserfc import jwk, jwt
    from mcp import Client

    key, seen = jwk.RSAKey.generate_key(2048, {"kid": "1"}), []

    class IssuerAndApi(BaseHTTPRequestHandler):
        def do_GET(self):
            body = {"keys": [key.as_dict(private=False)]}
            if self.path == "/tickets":
                seen.append(self.headers["Authorization"])
                body = list(range(5000))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *given):
            pass

    async def call(user, tool, **arguments):
        claims = {"iss": there, "aud": here, "sub": user}
        token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, key)
        async with Client(over_http(here, token), mode=mode) as client:
            return await client.call_tool(tool, arguments)

    async def main():
        [handle] = re.findall(
            r"res_[\w-]+", (await call("ann", "list_tickets")).content[0].text
        )
        await call("bob", "list_tickets")
        assert not (await call("ann", "read_result", handle=handle)).is_error
        assert (await call("bob", "read_result", handle=handle)).is_error

    project.write("vault.py", "def key_of(user): return f'dummy-key-of-{user}'")
    set_up(project, "mcp.md")
    [text] = (b.text for b in blocks(PAGES / "mcp.md") if "JWTVerifier" in b.text)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), IssuerAndApi) as others,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        there = f"http://127.0.0.1:{others.server_port}"
        here = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        text = text.replace("https://tools.example/mcp", here)
        text = re.sub(r"https://[\w./]+", there, text) + SERVE_APP
        threading.Thread(target=others.serve_forever, args=(0.01,)).start()
        words = [sys.executable, "-c", text, str(listener.fileno())]
        with subprocess.Popen(words, pass_fds=[listener.fileno()]) as process:
            try:
                assert httpx2.post(here, json={}, timeout=60).status_code == 401
                asyncio.run(asyncio.wait_for(main(), 60))
            finally:
                process.kill()
                others.shutdown()
    assert seen == ["Bearer dummy-key-of-ann", "Bearer dummy-key-of-bob"]
