"""Uses every command and flag. It runs in a copy of this folder."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from mcp import Client, StdioServerParameters

TOOLBAKE = str(Path(sys.executable).with_name("toolbake"))


def toolbake(*words, status=0, cwd=None):
    done = subprocess.run([TOOLBAKE, *words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, (words, done.stdout, done.stderr)
    return done.stdout


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text("utf-8").replace(old, new), "utf-8")


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        function = {"name": "count", "arguments": '{"sku": "AB"}'}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
        self.wfile.write(json.dumps(reply).encode())


async def count_over_mcp(server):
    async with Client(server) as client:
        return (await client.call_tool("count", {"sku": "AB"})).structured_content


model = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=model.serve_forever, daemon=True).start()
edit("pyproject.toml", "127.0.0.1:9/", f"127.0.0.1:{model.server_port}/")
os.environ["GATEWAY_KEY"] = "dummy"

assert toolbake("--version").startswith("toolbake ")
toolbake("init")
toolbake("check", status=1)
toolbake("generate", "--verbose")
with subprocess.Popen(
    [TOOLBAKE, "generate", "--watch"], stdout=subprocess.PIPE
) as watcher:
    assert watcher.stdout.readline()
    watcher.terminate()
git("init")
git("add", ".")
git("commit", "-m", "first")
for command in ("check", "lint", "diff"):
    toolbake(command, "--format", "text")
    toolbake(command, "--format", "github")
    json.loads(toolbake(command, "--format", "json"))

assert "async def count" in toolbake("stub", "shop", "--async")
assert json.loads(toolbake("show", "count", "--target", "anthropic"))["name"] == "count"
toolbake("show", "shop.edit", "--target", "openai_strict", "--diff")
toolbake("report", "--output", "page.html")
assert "<html" in Path("page.html").read_text("utf-8")
assert json.loads(
    toolbake("call", "app:toolbox", "count", '{"sku": "AB"}', "--target", "openai")
) == {"count": 7}
toolbake("call", "app:toolbox", "admin_wipe", status=1)
toolbake("call", "app:toolbox", "admin_wipe", "--approve")
toolbake(
    "probe",
    "gateway",
    "--model",
    "m",
    "--prompt",
    "Count AB.",
    "--only",
    "count",
    "--timeout",
    "60",
    "--verbose",
)

serve = ["serve", "app:toolbox", "--name", "shop"]
assert asyncio.run(
    count_over_mcp(StdioServerParameters(command=TOOLBAKE, args=serve))
) == {"count": 7}
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
with subprocess.Popen(
    [
        TOOLBAKE,
        *serve,
        "--http",
        "--no-auth",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
) as server:
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)) and server.poll() is None:
            time.sleep(0.1)
        url = f"http://127.0.0.1:{port}/mcp"
        toolbake(
            "import",
            url,
            "--name",
            "served",
            "--header",
            "X-Team: a",
            "--timeout",
            "60",
        )
    finally:
        server.terminate()
toolbake(
    "import", f"'{TOOLBAKE}' serve app:toolbox", "--mcp", "--name", "served", "--force"
)
toolbake("import", "tools/schemas/anthropic/admin.json", "--name", "filed")
toolbake("import", "sources:greet", "--name", "coded")
toolbake(
    "import",
    "openapi.yaml",
    "--name",
    "api",
    "--tag",
    "pets",
    "--operation",
    "listPets",
)

edit("specs/shop.yaml", "required: [sku]", "required: [sku, shelf]")
edit("specs/shop.yaml", "examples: [{sku: AB}]", "")
toolbake("diff", "--against", "HEAD", status=1)
edit("specs/shop.yaml", "default: a", "default: c")
found = json.loads(toolbake("check", "--format", "json", status=1))["diagnostics"]
assert ("bad-default", "error", "specs/shop.yaml") in [
    (one["id"], one["severity"], one["file"]) for one in found
]
toolbake("no-such-command", status=2)
