"""Serves a Toolbox on pipes and over HTTP, and imports the tools of both servers."""

import asyncio
import socket
import subprocess
import time

from command_line import TOOLBAKE, toolbake
from mcp import Client, StdioServerParameters


async def count_over_mcp(server):
    async with Client(server) as client:
        return (await client.call_tool("count", {"sku": "AB"})).structured_content


serve = ["serve", "shop_app:toolbox", "--name", "shop"]
assert asyncio.run(
    count_over_mcp(StdioServerParameters(command=TOOLBAKE, args=serve))
) == {"count": 7}
with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
http = ["--http", "--no-auth", "--host", "127.0.0.1", "--port", str(port)]
with subprocess.Popen([TOOLBAKE, *serve, *http]) as server:
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)) and server.poll() is None:
            time.sleep(0.1)
        options = ["--name", "served", "--header", "X-Team: a", "--timeout", "60"]
        toolbake("import", f"http://127.0.0.1:{port}/mcp", *options)
    finally:
        server.terminate()
command = f"'{TOOLBAKE}' serve shop_app:toolbox"
toolbake("import", command, "--mcp", "--name", "served", "--force")

usage = toolbake("serve", "--help").stdout
assert all(flag in usage for flag in ("--url", "--key-header", "--key-query"))
