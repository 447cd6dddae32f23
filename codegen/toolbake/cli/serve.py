"""Serve a Toolbox over MCP: on standard input and output, or with --http at /mcp.

  toolbake serve app:tools
  toolbake serve app:tools --http --port 8000
  toolbake serve shop,notes --search
  toolbake serve shop --url https://shop.example --key-env SHOP_KEY
  toolbake serve notes --command "npx notes-server"

Each toolset goes to its [tool.toolbake.upstream.NAME], unless the options name another place.

With --http it takes only requests with the bearer token in TOOLBAKE_TOKEN. If that is not
set, it makes a token and prints it.

It needs the "mcp" target, and the SDK: pip install "mcp>=2.4,<3".
"""

import argparse
import asyncio
import os
import secrets
import signal
import socket
import sys
from contextlib import ExitStack
from importlib import import_module
from importlib.metadata import version
from typing import Any

from ..diagnostics import Diagnostic, Failure
from ..loading import Runtime
from ..mcp_client import require_sdk
from .addresses import add_upstream_options, names_toolsets
from .printing import print_diagnostics
from .toolboxes import (
    add_toolbox_arguments,
    load_toolbox,
    reporting_missing_layers,
    with_values,
)
from .upstream import Gateway, run_connected

# For these the SDK refuses requests that name another host or come from a foreign page.
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PORT = 8000
_MAX_CALLS = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    add_toolbox_arguments(parser)
    add = parser.add_argument
    add("--name", default="toolbake", help="the name that clients are told")
    add("--http", action="store_true", help="serve streamable HTTP instead of stdio")
    add("--host", help=f"the address to listen on (default: {_LOOPBACK[0]})")
    add("--port", type=_port, help=f"0 takes any free one (default: {_PORT})")
    add("--no-auth", action="store_true", help="ask for no token; on loopback only")
    text = f"the most calls that run or wait at once (default: {_MAX_CALLS})"
    add("--max-calls", metavar="N", type=_count, default=_MAX_CALLS, help=text)
    text = "serve just the tools with this name or tag; may be repeated"
    add("--only", metavar="NAME", action="append", default=[], help=text)
    text = "list only a few tools, with which a model finds and calls the others"
    add("--search", action="store_true", help=text)
    text = "with --search, list this tool as well; may be repeated"
    add("--pin", metavar="NAME", action="append", default=[], help=text)
    add(
        "--approval",
        choices=["ask", "allow", "deny"],
        help="for calls that need approval: ask the client's user, or allow or deny all "
        "(default: ask for a TOOLSET; a Toolbox's own `approve`)",
    )
    add_upstream_options(parser)


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError("give a number from 0 to 65535")
    return int(text)


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError("give a number, 1 or more")
    return int(text)


def run(options: argparse.Namespace) -> int:
    if not options.http and (options.host, options.port) != (None, None):
        options.parser.error("--host and --port are only for --http")
    if options.no_auth and not (options.http and options.host in (None, *_LOOPBACK)):
        options.parser.error(f"--no-auth is only for --http on {', '.join(_LOOPBACK)}")
    if options.pin and not options.search:
        options.parser.error("--pin is only for --search")
    is_toolset = names_toolsets(options)
    require_sdk("serving", "serve-no-sdk")
    with reporting_missing_layers():
        if is_toolset:
            options.approval = options.approval or "ask"
            run_connected(
                options, lambda to: _serve(options, to.runtime, to.toolbox, to), True
            )
        else:
            asyncio.run(_serve(options, *load_toolbox(options.toolbox)))
    return 0


async def _serve(
    options: argparse.Namespace,
    runtime: Runtime,
    toolbox: Any,
    gateway: Gateway | None = None,
) -> None:
    toolbox = _configured(options, runtime, toolbox)
    tools = toolbox.tools
    if not (options.approval or runtime.can_approve(toolbox)):
        _warn_of_denials(toolbox)
    server = _server(options, runtime, toolbox)
    host = options.host or _LOOPBACK[0]
    if host not in _LOOPBACK:
        message = f"the token and the calls reach {host} unencrypted"
        fix = "put a proxy that speaks HTTPS in front of the server"
        print_diagnostics([Diagnostic("serve-exposed", message, None, fix, "warning")])
    if gateway:
        await gateway.start(tools)
        _pass_on_instructions(gateway, server)
    count = f"{len(tools)} tool{'s' * (len(tools) != 1)}"
    if options.http:
        port = _PORT if options.port is None else options.port
        await _over_http(server, count, host, port, options.no_auth)
        return
    with ExitStack() as stack:
        # KeyboardInterrupt would wait for the SDK's thread, which waits for input.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if gateway:
            stack.enter_context(gateway.closing_on("SIGINT"))
        print(f"Serving {count} on standard input and output", file=sys.stderr)
        await _over_stdio(server)


def _server(options: argparse.Namespace, runtime: Runtime, toolbox: Any) -> Any:
    package = runtime.package_of(toolbox)
    integration = import_module(f"{package.__name__}.integrations.mcp")
    try:
        return integration.server(
            toolbox,
            options.name,
            ask_approval=options.approval == "ask",
            max_calls=options.max_calls,
            version=version("toolbake"),
        )
    except ValueError as error:
        raise Failure(Diagnostic("target-not-built", str(error))) from error


def _pass_on_instructions(gateway: Gateway, server: Any) -> None:
    """A client also gets those of a server that came up after the start."""

    async def refresh(context: Any, call_next: Any) -> Any:
        if context.method in ("initialize", "server/discover"):
            server.instructions = gateway.instructions()
        return await call_next(context)

    server.instructions = gateway.instructions()
    server.middleware.append(refresh)


def _configured(options: argparse.Namespace, runtime: Runtime, toolbox: Any) -> Any:
    try:
        if options.only:
            toolbox = toolbox.only(*options.only)
        if options.search:
            toolbox = toolbox.searchable(options.pin)
    except ValueError as error:
        raise Failure(Diagnostic("bad-toolbox", str(error))) from error
    if options.approval in ("allow", "deny"):
        toolbox = runtime.approving(toolbox, options.approval == "allow")
    return with_values(runtime, toolbox, options)


def _warn_of_denials(toolbox: Any) -> None:
    policies = toolbox.policies
    if denied := [name for name in policies if policies[name].needs_approval]:
        some = any(policies[name].approval == "when" for name in denied)
        calls = f"every call of {', '.join(denied)}{' that needs approval' * some}"
        message = f"{calls} will be denied"
        fix = "give the Toolbox an `approve` function, or serve with --approval ask"
        print_diagnostics([Diagnostic("needs-approval", message, None, fix, "warning")])


async def _over_stdio(server: Any) -> None:
    from mcp.server.stdio import stdio_server

    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


async def _over_http(
    server: Any, count: str, host: str, port: int, no_auth: bool
) -> None:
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
        app = server.streamable_http_app(host=host)
        if not no_auth:
            app = _behind_token(app, _token())
        print(f"Serving {count} at {url}", file=sys.stderr, flush=True)
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        await uvicorn.Server(settings).serve([listener])


def _token() -> str:
    if not (token := os.environ.get("TOOLBAKE_TOKEN", "").strip()):
        token = secrets.token_hex(32)
        said = "TOOLBAKE_TOKEN is not set, so clients must send Authorization: Bearer"
        print(said, token, file=sys.stderr)
    return token


def _behind_token(app: Any, token: str) -> Any:
    """The SDK's `token_verifier` would make one user, and so one caller, of all clients."""
    from starlette.responses import JSONResponse

    expected = os.fsencode(token)
    said = "Send the server's token as Authorization: Bearer TOKEN"
    body = {"error": "invalid_token", "error_description": said}

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        header = dict(scope.get("headers", ())).get(b"authorization", b"")
        scheme, _, given = header.partition(b" ")
        if scope["type"] == "lifespan" or (
            scheme.lower() == b"bearer"
            and secrets.compare_digest(given.strip(), expected)
        ):
            await app(scope, receive, send)
        else:
            refusal = JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return guarded
