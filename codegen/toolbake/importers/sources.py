"""Where tools come from: the four kinds of source, and the reader for each."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from ..diagnostics import Diagnostic, Failure, Mark
from ..documents import read_document
from . import mcp, openapi, tool_json
from .echoes import Echoes
from .secrets import Redactor
from .selection import Selection
from .slimming import Slimming, slimmed
from .source_tools import SourceTools

Kind: TypeAlias = Literal["file", "python", "command", "url"]

DEFAULT_TIMEOUT = 60


class TagsNeedOpenAPI(Exception):
    """Tools were chosen by tag from a source that has no tags."""


@dataclass(frozen=True)
class Source:
    """A source and the options to read it with. It can hold secrets."""

    kind: Kind
    address: str = field(repr=False)
    selection: Selection
    slimming: Slimming
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = DEFAULT_TIMEOUT
    directory: Path = Path()  # where a command is run, or a module is looked for


def kind_of(address: str, is_command: bool = False) -> Kind:
    """What the SOURCE of `toolbake import` is."""
    if mcp.is_url(address):
        return "url"
    if os.path.exists(address) and not is_command:
        if not address.endswith(".py"):
            return "file"
        fix = f'give {address}:NAME, or "python {address}" if it is an MCP server'
        message = "a Python file needs the name of what to import"
        raise Failure(Diagnostic("import-bad-source", message, Mark(address), fix))
    words = address.split()
    if is_command or (len(words) > 1 and shutil.which(words[0].strip("\"'"))):
        return "command"
    if "://" not in address and re.fullmatch(r"\S{2,}:[\w.]+|\w:\w[\w.]*", address):
        return "python"
    message = "there is no such file"
    fix = "give a file, MODULE:NAME, a URL, or a command with --mcp"
    # What follows a path's own characters can be a key: a command's arguments, a URL's login.
    path = re.sub(r"(?s)(\s|=|(?<=\w\w):).*", r"\1...", address)
    raise Failure(Diagnostic("import-bad-source", message, Mark(path), fix))


def read_source(source: Source) -> SourceTools:
    """The chosen tools, slimmed as asked."""
    return slimmed(_chosen_tools(source), source.slimming)


def _chosen_tools(source: Source) -> SourceTools:
    address, selection = source.address, source.selection
    if source.kind == "file":
        document = read_document(Path(address).read_bytes(), address)
        if openapi.is_openapi(document):
            return openapi.read_tools(document, address, selection)
    if selection.tags:
        raise TagsNeedOpenAPI
    if source.kind == "file":
        offered = tool_json.read_tools(document, address)
    else:
        with chdir(source.directory):
            try:
                offered = _run_and_read(source)
            except Failure as failure:
                raise Failure(
                    *_echoes(source).out_of_notes(failure.diagnostics)
                ) from None
            offered = _echoes(source).out_of_tools(offered)
    # An address that is no file or module is not shown, as it can hold a key.
    mark = Mark(address if source.kind in ("file", "python") else "MCP server")
    return replace(offered, tools=tuple(selection.choose(offered.tools, mark)))


def _echoes(source: Source) -> Echoes:
    """Made after the source has run, as a module may load more variables."""
    redactor = Redactor("")
    if source.kind == "url":
        redactor.url(source.address)
    elif source.kind == "command":
        try:
            redactor.command(source.address)
        except ValueError:  # a quote is not closed
            redactor.withheld.append(source.address)
    for name, value in source.headers.items():
        redactor.header(name, value)
    return Echoes(redactor.withheld)


def _run_and_read(source: Source) -> SourceTools:
    if source.kind == "python":
        from . import python  # pydantic is slow to import

        return python.read_tools(source.address)
    return mcp.read_tools(source.address, source.headers, source.timeout)
