"""Serve a Toolbox over MCP: on standard input and output, or with --http at /mcp.

  toolbake serve app:tools
  toolbake serve app:tools --http --port 8000

It needs the "mcp" target, and the SDK: pip install "mcp>=2.4,<3".
"""

import argparse
import asyncio
import os
import signal
import socket
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..diagnostics import Diagnostic, Failure
from .printing import print_diagnostics
from .toolboxes import add_toolbox_argument, load_toolbox

# For these the SDK refuses requests that name another host or come from a foreign page.
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PORT = 8000


def configure(parser: argparse.ArgumentParser) -> None:
    add_toolbox_argument(parser)
    add = parser.add_argument
    add("--name", default="toolbake", help="the name that clients are told")
    add("--http", action="store_true", help="serve streamable HTTP instead of stdio")
    add("--host", help=f"the address to listen on (default: {_LOOPBACK[0]})")
    add("--port", type=_port, help=f"0 takes any free one (default: {_PORT})")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError("give a number from 0 to 65535")
    return int(text)


def run(options: argparse.Namespace) -> int:
    if not options.http and (options.host, options.port) != (None, None):
        options.parser.error("--host and --port are only for --http")
    if not find_spec("mcp"):
        message = 'serving needs the "mcp" package'
        fix = 'install it: pip install "mcp>=2.4,<3"'
        raise Failure(Diagnostic("serve-no-sdk", message, None, fix))
    toolbox, package = load_toolbox(options.toolbox)
    integration = import_module(f"{package.__name__}.integrations.mcp")
    try:
        server = integration.server(toolbox, options.name)
    except ValueError as error:
        raise Failure(Diagnostic("target-not-built", str(error))) from error
    host = options.host or _LOOPBACK[0]
    print_diagnostics(_warnings(toolbox, host))
    count = f"{len(toolbox.tools)} tool{'s' * (len(toolbox.tools) != 1)}"
    if options.http:
        _over_http(server, count, host, _PORT if options.port is None else options.port)
    else:
        print(f"Serving {count} on standard input and output", file=sys.stderr)
        # KeyboardInterrupt would wait for the SDK's thread, which waits for input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(_over_stdio(server))
    return 0


def _warnings(toolbox: Any, host: str) -> Iterator[Diagnostic]:
    guarded = [
        name
        for name, entry in toolbox._setup.catalogue.entries.items()
        if entry.policy.approval or entry.policy.effect == "destructive"
    ]
    if guarded and toolbox._setup.approve is None:
        message = f"every call of {', '.join(guarded)} will be denied"
        fix = "give the Toolbox an `approve` function"
        yield Diagnostic("needs-approval", message, None, fix, "warning")
    if host not in _LOOPBACK:
        message = f"whoever can reach {host} can run these tools"
        fix = "put a proxy that authenticates in front of the server"
        yield Diagnostic("serve-exposed", message, None, fix, "warning")


async def _over_stdio(server: Any) -> None:
    from mcp.server.stdio import stdio_server

    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


def _over_http(server: Any, count: str, host: str, port: int) -> None:
    import uvicorn

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    address = f"[{host}]" if ":" in host else host
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else "it is no address here"
        message = f"cannot listen on {address}:{port}: {reason}"
        fix = "choose another --port or --host"
        raise Failure(Diagnostic("serve-bad-address", message, None, fix)) from error
    with listener:
        url = f"http://{address}:{listener.getsockname()[1]}/mcp"
        print(f"Serving {count} at {url}", file=sys.stderr, flush=True)
        app = server.streamable_http_app(host=host)
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        uvicorn.Server(settings).run([listener])
