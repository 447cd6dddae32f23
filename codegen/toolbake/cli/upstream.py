"""A Toolbox with no Python: toolsets, each bound to its own API or MCP server."""

import argparse
import asyncio
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO, TypeAlias, TypeVar
from urllib.parse import urlencode, urlsplit

from .. import mcp_client
from ..config import Config, load_config
from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..loading import GENERATE, Package, open_package
from ..runtime import LAYERS
from ..runtime.core.redaction import Redactor
from .addresses import Address, addresses_of
from .check import compare_with_specs
from .printing import print_diagnostics

T = TypeVar("T")
_Routed: TypeAlias = dict[str, list[Any]]
"""Tools under "http", "mcp", or "" if they have neither key."""

_START_SECONDS = 5


class Gateway:
    """The toolsets' Toolbox, and the MCP servers behind it, none of which is started yet."""

    toolbox: Any

    def __init__(self, package: Package, is_serving: bool) -> None:
        self.runtime = package.runtime
        self._package, self._is_serving = package, is_serving
        self._servers: dict[Any, tuple[Address, list[str]]] = {}
        """Each with the names of its tools."""
        self._upstreams = 0
        self._closing: asyncio.Task[None] | None = None

    async def bind(
        self, address: Address, tools: _Routed, stack: AsyncExitStack
    ) -> list[Any]:
        bound = []
        self._upstreams += 1
        if tools["http"]:
            client = await stack.enter_async_context(_http_client(address))
            bind = self._integration("http").bind
            bound += bind(tools["http"], client, secrets=address.secrets)
        if tools["mcp"]:
            mcp_client.require_sdk("forwarding", "serve-no-sdk")
            bind = self._integration("mcp").bind
            runtime = bind.__module__.rpartition(".")[0]
            server = import_module(f"{runtime}._upstream").Upstream(
                partial(mcp_client.transport, _mcp_server(address, stack)),
                is_process=bool(address.command),
                secrets=address.secrets,
                warn=partial(self._warn, address),
                asks=self._is_serving,
                handshake=address.handshake,
            )
            self._servers[server] = address, [tool.name for tool in tools["mcp"]]
            bound += bind(tools["mcp"], server, secrets=address.secrets)
        return bound

    def _integration(self, name: str) -> ModuleType:
        with self._package.reading():
            return import_module(f"{self._package.module.__name__}.integrations.{name}")

    def _warn(self, address: Address, reason: str) -> None:
        if self._is_serving:
            message = f"the MCP server of {address.name} is down: {reason}"
            fix = "it will be tried again"
            with suppress(OSError):
                print_diagnostics(
                    [Diagnostic("no-upstream", message, None, fix, "warning")]
                )

    def _connect(self, tools: Iterable[str]) -> list[tuple[Any, Address]]:
        wanted = set(tools)
        return [
            (server.connection(), address)
            for server, (address, names) in self._servers.items()
            if not wanted.isdisjoint(names)
        ]

    async def start(self, tools: Iterable[str]) -> None:
        """Starts these tools' servers, and waits a little for their instructions."""
        connections = self._connect(tools)
        with suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                for connection, _ in connections:
                    await connection.settled.wait()

    async def require(self, tool: str) -> None:
        """Starts this tool's server, and raises Failure if that is down."""
        for connection, address in self._connect([tool]):
            await connection.settled.wait()
            if connection.client is None:
                message = f"cannot connect to the MCP server: {connection.failure}"
                fix = (
                    f"check {'--command' if address.command else '--url'} and --key-env"
                )
                if address.mark:
                    fix = "check this upstream and its variables"
                raise Failure(Diagnostic("no-upstream", message, address.mark, fix))

    def instructions(self) -> str | None:
        """Those of the servers that have answered. With several upstreams, each has a heading."""
        said = [
            f"## {address.name}\n\n" * (self._upstreams > 1) + text
            for server, (address, _) in self._servers.items()
            if (text := server.instructions.strip())
        ]
        return "\n\n".join(said) or None

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers))

    @contextmanager
    def closing_on(self, *names: str) -> Iterator[None]:
        """One of these signals ends the servers' processes, and then this one."""
        loop = asyncio.get_running_loop()

        async def end(number: int) -> None:
            await self.close()
            signal.raise_signal(number)

        def begin(number: int) -> None:
            self._closing = loop.create_task(end(number))

        def handle(number: int, frame: object) -> None:
            signal.signal(number, signal.SIG_DFL)
            loop.call_soon_threadsafe(begin, number)

        is_main = threading.current_thread() is threading.main_thread()
        numbers = [getattr(signal, n) for n in names if is_main and hasattr(signal, n)]
        earlier = {
            number: signal.signal(number, handle)
            for number in numbers
            if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
        }
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


def run_connected(
    options: argparse.Namespace,
    work: Callable[[Gateway], Awaitable[T]],
    is_serving: bool = False,
) -> T:
    """Does the work while the clients are open."""
    config = load_config()
    addresses = addresses_of(options, config)
    with open_package(config.root, config.output, "bad-toolbox") as package:
        routed = {n: _routed_tools(package, n) for n in options.toolbox.split(",")}
        _warn_if_stale(config.root)
        tools = [_joined([routed[n] for n in each.toolsets]) for each in addresses]
        for address, its_tools in zip(addresses, tools, strict=True):
            _check_address(options, address, its_tools)
        routes = [route for route in ("http", "mcp") if _joined(tools)[route]]
        if is_serving:
            routes += ["mcp", *["search"] * options.search]
        _require_layers(config, routes)
        redactor = _redactor(addresses)

        async def main() -> T:
            gateway, bound = Gateway(package, is_serving), []
            async with AsyncExitStack() as stack:
                for address, its_tools in zip(addresses, tools, strict=True):
                    bound += await gateway.bind(address, its_tools, stack)
                try:
                    gateway.toolbox = package.module.Toolbox(bound)
                except ValueError as error:  # two toolsets have a tool of one name
                    raise Failure(Diagnostic("bad-toolbox", str(error))) from error
                stack.enter_context(gateway.closing_on("SIGTERM", "SIGHUP"))
                stack.push_async_callback(gateway.close)
                return await work(gateway)

        try:
            with _redacting_logs(redactor):
                return asyncio.run(main())
        except BaseException as raised:
            error = mcp_client.innermost(raised)
            if isinstance(error, Exception) and not isinstance(error, Failure):
                error = redactor.error(error)
            raise error from None


def _redactor(addresses: Iterable[Address]) -> Redactor:
    """Each line of a key counts, since a command's errors are read by the line."""
    keys = (key for address in addresses for key in address.secrets.values())
    return Redactor([line.strip() for key in keys for line in key.splitlines()])


@contextmanager
def _redacting_logs(redactor: Redactor) -> Iterator[None]:
    """No record of any library's logger holds a key."""
    make_record = logging.getLogRecordFactory()

    def redacted_record(*args: Any, **named: Any) -> logging.LogRecord:
        record = make_record(*args, **named)
        text = logging.Formatter().format(record)
        if (safe := redactor.text(text)) != text:
            record.msg, record.message, record.args = safe, safe, ()
            record.exc_info = record.exc_text = record.stack_info = None
        return record

    logging.setLogRecordFactory(redacted_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_record)


@contextmanager
def _redacted_stderr(redactor: Redactor) -> Iterator[TextIO]:
    """A pipe to standard error, for a command that may print the keys that it was given."""
    source, sink = os.pipe()

    def copy() -> None:
        with open(source, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                # The command must never block on a pipe that nobody reads.
                with suppress(OSError, ValueError):
                    print(redactor.text(line), end="", file=sys.__stderr__, flush=True)

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        with open(sink, "w", encoding="utf-8") as pipe:
            yield pipe
    finally:
        copier.join(1)  # a child of the command can keep the pipe open


def _routed_tools(package: Package, name: str) -> _Routed:
    if name not in package.toolsets:
        message = f'the generated package has no toolset "{name}"'
        fix = did_you_mean(name, package.toolsets, GENERATE)
        raise Failure(Diagnostic("bad-toolbox", message, None, fix))
    tools: _Routed = {"http": [], "mcp": [], "": []}
    for tool in package.tools(name).values():
        record = package.runtime.record(tool)
        tools[next((r for r in ("http", "mcp") if r in record), "")].append(tool)
    return tools


def _joined(toolsets: Sequence[_Routed]) -> _Routed:
    return {key: [t for each in toolsets for t in each[key]] for key in toolsets[0]}


def _warn_if_stale(root: Path) -> None:
    _, stale = compare_with_specs(root)
    if stale:
        message = "the generated package is older than the specs"
        warning = Diagnostic("stale-package", message, None, GENERATE, "warning")
        print_diagnostics([warning])


def _check_address(
    options: argparse.Namespace, address: Address, tools: _Routed
) -> None:
    if tools[""] or not (tools["http"] or tools["mcp"]):
        listed = ", ".join(tool.name for tool in tools[""][:10])
        fix = "write a handler, and name its Toolbox as MODULE:NAME"
        if not (tools["http"] or tools["mcp"]):
            message = f"no tool of {address.name} has `http:` or `mcp:`"
            raise Failure(Diagnostic("bad-toolbox", message, None, fix))
        message = f"tools with neither `http:` nor `mcp:` are left out: {listed}"
        print_diagnostics([Diagnostic("no-route", message, None, fix, "warning")])
    url, command = ('"url"', '"command"') if address.mark else ("--url", "--command")
    if tools["http"] and not address.url:
        message = f"tools with `http:` need {url}, the API's root"
    elif tools["http"] and tools["mcp"] and not address.command:
        message = f"{url} is the API's here, so `mcp:` tools need {command}"
    elif address.command and not (tools["mcp"] and (tools["http"] or not address.url)):
        message = f"{command} is for `mcp:` tools, in place of {url}"
    else:
        return
    if address.mark is None:
        options.parser.error(message)
    fix = f"change the upstream of {address.name}"
    raise Failure(Diagnostic("bad-config", message, address.mark, fix))


def _require_layers(config: Config, needed: list[str]) -> None:
    """The package itself would name them one at a time."""
    python = config.python
    missing = [name for name in LAYERS if name in needed and name not in python.include]
    if missing and python.runtime is None:
        kept = (name for name in LAYERS if name in (*python.include, *missing))
        message = f"`include` leaves out {', '.join(missing)}, which this needs"
        fix = (
            "under [tool.toolbake.python], write\n"
            f"  include = {json.dumps(list(kept))}\nand {GENERATE}"
        )
        raise Failure(Diagnostic("bad-toolbox", message, python.mark, fix))


def _http_client(address: Address) -> Any:
    library = next(filter(find_spec, ("httpx2", "httpx")), None)
    if library is None:
        message = 'tools with `http:` need the "httpx2" or "httpx" package'
        fix = "install it: pip install httpx2"
        raise Failure(Diagnostic("serve-no-sdk", message, None, fix))
    httpx = import_module(library)
    try:
        return httpx.AsyncClient(
            base_url=address.url,
            headers=address.headers,
            params=address.query or None,
            **mcp_client.client_options(httpx),
        )
    except httpx.InvalidURL:
        message, fix = f"the URL of {address.name} cannot be read", "correct it"
        raise Failure(Diagnostic("bad-value", message, address.mark, fix)) from None


def _mcp_server(
    address: Address, stack: AsyncExitStack
) -> mcp_client.CommandServer | mcp_client.UrlServer:
    if address.command:
        stderr = stack.enter_context(_redacted_stderr(_redactor([address])))
        return mcp_client.CommandServer(
            address.command, address.environment, stderr, address.folder
        )
    parts = urlsplit(address.url or "")
    joined = "&".join(filter(None, [parts.query, urlencode(address.query)]))
    return mcp_client.UrlServer(parts._replace(query=joined).geturl(), address.headers)
