"""A running MCP server, on pipes and on loopback."""

import json
import shlex
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.importers import paging_server
from tests.support.projects import Project

COMMAND = shlex.join([sys.executable, paging_server.__file__])
KEY = "Authorization: Bearer dummy"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = 202, b""
        if not self.path.startswith("/mcp"):
            status = 404
        elif self.headers["Authorization"] != "Bearer dummy":
            status = 401
        elif "id" in request:
            status, body = 200, json.dumps(paging_server.answer(request)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def assert_all_pages(got):
    assert got.code == 1 and 'left out tool "broken"' in got.err
    assert list(got.tools) == ["move", "bare", "last", "research"]
    assert got.spec["$defs"] == {"Point": paging_server.POINT}
    assert got.tools["last"]["effect"] == "read"
    assert got.tools["last"]["mcp"] == "last"
    assert got.tools["move"]["mcp"] == {"name": "move", "annotated": False}
    assert "mcp" not in got.tools["research"]
    assert '"research" cannot be forwarded' in got.err


def test_a_command(importing):
    assert_all_pages(importing(COMMAND))


@pytest.mark.parametrize("quirk", ["ends-with-empty", "refuses-empty"])
def test_a_server_may_mean_the_end_by_an_empty_cursor(importing, quirk):
    got = importing(f"{COMMAND} {quirk}")
    assert got.code == 0 and list(got.tools) == ["move"]
    assert ("empty cursor" in got.err) == (quirk == "refuses-empty")


def test_a_url(importing, url):
    assert_all_pages(importing(f"{url}/mcp", "--header", KEY))


def test_a_url_is_recorded_without_its_secrets(project, url, monkeypatch):
    done = project.run(
        "import", f"{url}/mcp?key=hidden", "--header", KEY, "--tool", "last"
    )
    assert "set PLOTTER_KEY, PLOTTER_AUTHORIZATION" in done.err
    written = b"".join(project.files("specs").values())
    assert b"hidden" not in written and b"dummy" not in written
    assert "PLOTTER_KEY is not set" in project.run("import", "--check").err
    monkeypatch.setenv("PLOTTER_KEY", "hidden")
    refused = project.run("import", "--check")
    assert refused.code == 1 and "PLOTTER_AUTHORIZATION is not set" in refused.err
    assert project.run("import", "--check", "plotter", "--header", KEY).code == 0
    monkeypatch.setenv("PLOTTER_AUTHORIZATION", "dummy")
    assert project.run("import", "--check").code == 0


def test_a_command_is_run_again_in_its_own_folder(project):
    project.configure(["mcp"])
    project.write("servers/plot.py", Path(paging_server.__file__).read_text())
    command = shlex.join([sys.executable, "plot.py"])
    assert (
        Project(project.root / "servers").run("import", command, "--tool", "move").code
        == 0
    )
    assert project.run("import", "--check").code == 0
    project.write(
        "servers/plot.py", project.read("servers/plot.py").replace('"y"', '"z"')
    )
    assert project.run("import", "--update").code == 0
    assert "z: {type: number}" in project.read("specs/plotter.yaml")


def test_the_server_gets_the_environment_and_names_the_toolset(project, monkeypatch):
    monkeypatch.setenv("SERVER_NAME", "../My Plotter")
    project.run("import", COMMAND)
    assert (project.root / "specs/my_plotter.yaml").exists()


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([f"{COMMAND} endless"], "its pages never end"),
        ([f"{COMMAND} silent", "--timeout", "0.2"], "within 0.2 s"),
        (
            [shlex.join([sys.executable, "-c", "print('hello')"])],
            "cannot list its tools",
        ),
        (["./no-such-server", "--mcp"], 'cannot run "./no-such-server"'),
        (["'unclosed", "--mcp"], "quotation"),
    ],
)
def test_a_command_that_fails_is_explained(importing, arguments, words):
    got = importing(*arguments)
    assert (got.code, got.text) == (1, "") and words in got.err


def test_a_url_that_fails_is_explained_without_its_secrets(importing, url):
    refused = importing(f"{url}/mcp?key=hidden")
    assert "HTTP 401" in refused.err and "--header" in refused.err
    assert "hidden" not in refused.err
    assert "HTTP 404" in importing(f"{url}/other", "--header", KEY).err
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        got = importing(f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp")
    assert got.code == 1 and "cannot list its tools" in got.err


def test_without_the_package(importing, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    got = importing(COMMAND)
    assert got.code == 1 and 'pip install "mcp' in got.err


SDK_SERVER = '''
import sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("adder")

@server.tool()
def add(a: int, b: int = 1) -> int:
    """Add."""

if len(sys.argv) == 1:
    server.run()
else:
    import socket, uvicorn
    listening = socket.create_server(("127.0.0.1", 0))
    print(listening.getsockname()[1], flush=True)
    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listening])
'''


@pytest.mark.external
@pytest.mark.parametrize("path", ["", "mcp", "sse"])
def test_a_server_of_the_official_sdk(importing, project, path):
    project.write("server.py", SDK_SERVER)
    if not path:
        got = importing(shlex.join([sys.executable, "server.py"]))
    else:
        command = [sys.executable, "server.py", path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                got = importing(
                    f"http://127.0.0.1:{int(server.stdout.readline())}/{path}"
                )
            finally:
                server.kill()
    assert got.code == 0 and got.tools["add"]["description"] == "Add."
    assert got.accepts("add", {"a": 1}) and not got.accepts("add", {"a": "1"})
    assert got.accepts("add", {"result": 2}, "returns")
