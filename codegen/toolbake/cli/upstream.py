"""A Toolbox with no Python: toolsets bound to the API or MCP server that the options name."""

import argparse
import asyncio
import logging
import os
import re
import shlex
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TextIO, TypeVar
from urllib.parse import urlencode, urlsplit

from .. import cache
from ..config import load_config
from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..runtime.core.redaction import Redactor
from .printing import print_diagnostics
from .toolboxes import LoadedToolbox, from_environment, load_name

T = TypeVar("T")

_KEY = "{key}"
_BEARER = f"Authorization: Bearer {_KEY}"
_CONNECT_SECONDS = 60
_MAX_EVENT_BYTES = 64 * 2**20  # the SDK drops a result of over 1 MiB by default
_GENERATE = "run `toolbake generate`"


def add_upstream_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("with a TOOLSET").add_argument
    add("--url", type=_url, help="the API's root, or the MCP server's address")
    add("--command", type=_words, help="the command line that starts the MCP server")
    text = (
        "the variable that holds the key; a --command inherits it (repeat for several)"
    )
    add("--key-env", metavar="VAR", action="append", default=[], help=text)
    text = f"the header that carries the key (default: '{_BEARER}')"
    add("--key-header", metavar="HEADER", type=_header, help=text)
    add("--key-query", metavar="NAME", help="send the key as this query parameter")


def _url(text: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    raise argparse.ArgumentTypeError("give one such as https://api.example.com/v1")


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        if words := shlex.split(text, posix=os.name != "nt"):
            return words
    raise argparse.ArgumentTypeError("it is empty, or has a quote that is not closed")


def _header(text: str) -> str:
    """A bare name, such as X-API-Key, holds the key alone."""
    header = text if ":" in text else f"{text}: {_KEY}"
    if not (re.fullmatch(r"[\w-]+:[ -~]*", header, re.ASCII) and _KEY in header):
        raise argparse.ArgumentTypeError(
            f"write it as X-API-Key, or as 'Authorization: token {_KEY}'"
        )
    return header


def names_toolsets(options: argparse.Namespace) -> bool:
    """Whether the command was given toolsets and not a Toolbox. Exits on wrong usage."""
    error = options.parser.error
    placed = [option for option in (options.key_header, options.key_query) if option]
    if ":" in options.toolbox:
        if options.url or options.command or options.key_env or placed:
            error("--url, --command and --key-* are for a TOOLSET, not MODULE:TOOLBOX")
        return False
    if not (options.url or options.command):
        error("a TOOLSET needs --url or --command; a Toolbox is written MODULE:NAME")
    if len(placed) > 1 or (placed and not (options.key_env and options.url)):
        error("give one of --key-header and --key-query, with --key-env and --url")
    if options.url and len(options.key_env) > 1:
        error("--url takes one --key-env")
    return True


def run_connected(
    options: argparse.Namespace, work: Callable[[LoadedToolbox], Awaitable[T]]
) -> T:
    """Does the work while the clients are open."""
    package, tools = _routed_tools(options.toolbox.split(","))
    _check_addresses(options, tools)
    keys, redactor = _keys(options), _redactor(options)

    async def main() -> T:
        async with AsyncExitStack() as stack:
            bound = []
            for route, connect in (("http", _http_client), ("mcp", _mcp_client)):
                if tools[route]:
                    client = await connect(options, stack)
                    module = import_module(f"{package.__name__}.integrations.{route}")
                    if "secrets" not in signature(module.bind).parameters:
                        message = "a TOOLSET needs a newer generated package"
                        raise Failure(
                            Diagnostic("bad-toolbox", message, None, _GENERATE)
                        )
                    named = {repr(tool): tool for tool in tools[route]}
                    bound += module.bind(
                        SimpleNamespace(TOOLS=named), client, secrets=keys
                    )
            try:
                toolbox = package.Toolbox(bound)
            except ValueError as error:  # two toolsets have a tool of one name
                raise Failure(Diagnostic("bad-toolbox", str(error))) from error
            runtime = sys.modules[package.Toolbox.__module__]
            return await work(LoadedToolbox(toolbox, runtime))

    try:
        with _redacting_logs(redactor):
            return asyncio.run(main())
    except BaseException as raised:
        error = _innermost(raised)  # the SDK's task groups wrap what passes them
        if isinstance(error, Exception) and not isinstance(error, Failure):
            error = redactor.error(error)
        raise error from None


def _keys(options: argparse.Namespace) -> dict[str, str]:
    """The values of --key-env, by name. With --url it is a key, whatever its name."""
    return {
        "key" if options.url else name: from_environment(name, "--key-env")
        for name in options.key_env
    }


def _redactor(options: argparse.Namespace) -> Redactor:
    """Each line of a key counts, since a command's errors are read by the line."""
    return Redactor(
        [line.strip() for key in _keys(options).values() for line in key.splitlines()]
    )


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
                with suppress(
                    OSError, ValueError
                ):  # the command must never block on it
                    print(redactor.text(line), end="", file=sys.__stderr__, flush=True)

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        with open(sink, "w", encoding="utf-8") as pipe:
            yield pipe
    finally:
        copier.join(1)  # a child of the command can keep the pipe open


def _routed_tools(names: list[str]) -> tuple[ModuleType, dict[str, list[Any]]]:
    """The generated package, and the toolsets' tools that have `http:` and `mcp:`."""
    config = load_config()
    records = config.output.glob("_data/tools/*.json")
    known = [file.stem for file in records if file.stem != "_builtin"]
    sys.path.insert(0, str(config.root))
    tools: dict[str, list[Any]] = {"http": [], "mcp": [], "": []}
    for name in dict.fromkeys(names):
        if name not in known:
            message = f'the generated package has no toolset "{name}"'
            fix = did_you_mean(name, known, _GENERATE)
            raise Failure(Diagnostic("bad-toolbox", message, None, fix))
        module, named = load_name(f"{config.output / name}.py:TOOLS")
        package = import_module(str(module.__package__))
        runtime = sys.modules[package.Tool.__module__]
        LoadedToolbox(None, sys.modules[package.Toolbox.__module__]).require_current(
            "a TOOLSET"
        )
        for tool in named.values():
            record = runtime.compiled(tool).record
            tools[next((r for r in ("http", "mcp") if r in record), "")].append(tool)
    if _is_stale(config.root):
        message = "the generated package is older than the specs"
        print_diagnostics(
            [Diagnostic("stale-package", message, None, _GENERATE, "warning")]
        )
    return package, tools


def _is_stale(root: Path) -> bool:
    if cache.unchanged(root) is not None:
        return False

    from ..pipeline.build import drift, dry_run
    from .progress import progress_bar

    with progress_bar() as progress, dry_run(root, progress) as build:
        return any(drift(build))


def _check_addresses(options: argparse.Namespace, tools: dict[str, list[Any]]) -> None:
    if tools[""] or not (tools["http"] or tools["mcp"]):
        listed = ", ".join(tool.name for tool in tools[""][:10])
        fix = "write a handler, and name its Toolbox as MODULE:NAME"
        if not (tools["http"] or tools["mcp"]):
            message = f"no tool of {options.toolbox} has `http:` or `mcp:`"
            raise Failure(Diagnostic("bad-toolbox", message, None, fix))
        message = f"tools with neither `http:` nor `mcp:` are left out: {listed}"
        print_diagnostics([Diagnostic("no-route", message, None, fix, "warning")])
    if tools["http"] and not options.url:
        options.parser.error("tools with `http:` need --url, the API's root")
    if tools["http"] and tools["mcp"] and not options.command:
        options.parser.error("--url is the API's here, so `mcp:` tools need --command")
    if options.command and not (tools["mcp"] and (tools["http"] or not options.url)):
        options.parser.error("--command is for `mcp:` tools, in place of --url")


def _credentials(options: argparse.Namespace) -> tuple[dict[str, str], dict[str, str]]:
    """The headers and the query parameters that carry the key."""
    if not options.key_env:
        return {}, {}
    key = from_environment(options.key_env[0], "--key-env").strip()
    if not (key.isascii() and key.isprintable()):
        message = "the key holds a line break, or a character that is not ASCII"
        raise Failure(Diagnostic("bad-value", message, None, "copy the key again"))
    if options.key_query:
        return {}, {options.key_query: key}
    name, _, value = (options.key_header or _BEARER).partition(":")
    return {name: value.strip().replace(_KEY, key)}, {}


async def _http_client(options: argparse.Namespace, stack: AsyncExitStack) -> Any:
    library = next(filter(find_spec, ("httpx2", "httpx")), None)
    if library is None:
        message = 'tools with `http:` need the "httpx2" or "httpx" package'
        fix = "install it: pip install httpx2"
        raise Failure(Diagnostic("serve-no-sdk", message, None, fix))
    headers, query = _credentials(options)
    client = import_module(library).AsyncClient(
        base_url=options.url, headers=headers, params=query or None, timeout=None
    )  # each tool's policy has the timeout
    return await stack.enter_async_context(client)


async def _mcp_client(options: argparse.Namespace, stack: AsyncExitStack) -> Any:
    require_sdk("forwarding")
    from mcp import Client, MCPError

    # The SDK logs its failures with a traceback, and they are reported here instead.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    statuses: list[int] = []
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            transport = await _transport(options, stack, statuses)
            return await stack.enter_async_context(Client(transport))
    except Failure:
        raise
    except Exception as error:
        cause = _innermost(error)
        reason = getattr(cause, "strerror", None) or type(cause).__name__
        if statuses and statuses[-1] >= 300:
            reason = f"it answered HTTP {statuses[-1]}"
        elif isinstance(cause, MCPError):
            reason = _redactor(options).text(str(cause))[:200]
        message = f"cannot connect to the MCP server: {reason}"
        fix = f"check {'--command' if options.command else '--url'} and --key-env"
        raise Failure(Diagnostic("no-upstream", message, None, fix)) from error


async def _transport(
    options: argparse.Namespace, stack: AsyncExitStack, statuses: list[int]
) -> Any:
    import httpx2
    from mcp import StdioServerParameters, stdio_client
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    if options.command:
        command, *words = options.command
        keys = {name: from_environment(name, "--key-env") for name in options.key_env}
        server = StdioServerParameters(command=command, args=words, env=keys)
        errors = stack.enter_context(_redacted_stderr(_redactor(options)))
        return stdio_client(server, errors)
    headers, query = _credentials(options)
    parts = urlsplit(options.url)
    joined = "&".join(filter(None, [parts.query, urlencode(query)]))
    url = parts._replace(query=joined).geturl()
    if parts.path.rstrip("/").endswith("/sse"):
        return sse_client(url, headers, max_sse_event_size=_MAX_EVENT_BYTES)

    async def note_status(response: httpx2.Response) -> None:
        statuses[:] = [response.status_code]

    hooks = {"response": [note_status]}
    http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks)
    return streamable_http_client(
        url,
        http_client=await stack.enter_async_context(http),
        max_sse_event_size=_MAX_EVENT_BYTES,
    )


def require_sdk(purpose: str) -> None:
    if not find_spec("mcp"):
        message = f'{purpose} needs the "mcp" package'
        fix = 'install it: pip install "mcp>=2.4,<3"'
        raise Failure(Diagnostic("serve-no-sdk", message, None, fix))


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
