"""Where tools come from: the kinds of source, the reader for each, and its record.

The record is a spec's `source` key, which says how to read the source again:

    source: {file: apis/shop.yaml, tags: [orders], max_depth: 3}

Its paths are relative to the project, so that it works in any clone.
"""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import chdir, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from ..diagnostics import Failure, Mark, did_you_mean
from ..documents import Map, plain, read_document
from ..jsonschema.keywords import walk
from ..runtime.core.policy import COUNT, FLAG, ValueRule
from . import mcp, openapi, tool_json
from .curation import EFFECT_RULE, EFFECTS, Curation, curated
from .fetching import MARK, NotFetched, Site
from .overlaps import repair_overlaps
from .repetition import drop_from_properties, drop_from_tool, drop_from_type
from .secrets import Echoes, Redactor, expand, expand_command
from .selection import Selection
from .slimming import Slimming, slimmed
from .source_tools import (
    SIDES,
    Definition,
    Place,
    Schema,
    SourceTools,
    bad_record,
    bad_source,
)

Kind: TypeAlias = Literal["file", "document", "python", "command", "url"]
"""`document` is a description's URL, and `url` an MCP server's."""

DEFAULT_TIMEOUT = 60
_KINDS: tuple[Kind, ...] = get_args(Kind)
_MAX_TIMEOUT = 86_400
_FILE_NAME = re.compile(r"(?i)[^/]+\.(json|ya?ml)$")
_MCP_PATH = re.compile(r"/(mcp|sse)/?$")


class TagsNeedOpenAPI(Exception):
    """Tools were chosen by tag from a source that has no tags."""


@dataclass(frozen=True)
class Source:
    """A source and the options to read it with. It can hold secrets."""

    kind: Kind
    address: str = field(repr=False)
    selection: Selection
    slimming: Slimming
    curation: Curation
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = DEFAULT_TIMEOUT
    directory: Path = Path()  # where a command is run, or a module is looked for


def kind_of(address: str, is_command: bool = False) -> Kind:
    """What the SOURCE of `toolbake import` is. For a URL, `read_new_source` has the last word."""
    if mcp.is_url(address):
        return "url" if is_command else "document"
    if os.path.exists(address) and not is_command:
        if not address.endswith(".py"):
            return "file"
        fix = f'give {address}:NAME, or "python {address}" if it is an MCP server'
        message = "a Python file needs the name of what to import"
        raise bad_source(message, Mark(address), fix)
    words = address.split()
    if is_command or (len(words) > 1 and shutil.which(words[0].strip("\"'"))):
        return "command"
    if "://" not in address and re.fullmatch(r"\S{2,}:[\w.]+|\w:\w[\w.]*", address):
        return "python"
    message = "there is no such file"
    fix = "give a file, MODULE:NAME, a URL, or a command with --mcp"
    # What follows a path's own characters can be a key: a command's arguments, a URL's login.
    path = re.sub(r"(?s)(\s|=|(?<=\w\w):).*", r"\1...", address)
    raise bad_source(message, Mark(path), fix)


def read_new_source(source: Source) -> tuple[Source, SourceTools]:
    """As `read_source`, with the source as it turned out to be.

    What a URL answers tells a description from an MCP server. Its path only says which to try first.
    """
    if source.kind != "document":
        return source, read_source(source)
    server, path = replace(source, kind="url"), _path_of(source.address)
    if _MCP_PATH.search(path) and not source.selection.tags:
        try:
            return server, read_source(server)
        except Failure as failure:
            with suppress(NotFetched):
                return source, read_source(source)
            raise failure
    try:
        return source, read_source(source)
    except NotFetched as failure:
        may_be_server = (
            ("mcp",) if _FILE_NAME.search(path) else ("mcp", "refusal", "other")
        )
        if failure.answer not in may_be_server or source.selection.tags:
            raise
        try:
            return server, read_source(server)
        except Failure as second:
            raise Failure(*failure.diagnostics, *second.diagnostics) from None


def _path_of(url: str) -> str:
    return re.sub(r"(?s)^[^/]*//[^/?#]*|[?#].*", "", url)


def read_source(source: Source) -> SourceTools:
    """The chosen tools, tidied, and then curated and slimmed as asked."""
    offered = _tidied(_chosen_tools(source))
    return slimmed(curated(offered, source.curation), source.slimming)


def _tidied(source: SourceTools) -> SourceTools:
    """Drops repeated names and repairs overlapping unions, in place."""
    notes, seen = list(source.notes), set[Definition]()
    for tool in source.tools:
        drop_from_tool(tool)
    for side in SIDES:
        nodes: list[Schema] = []
        marks: dict[int, Mark] = {}  # of the first tool that uses each union
        for tool in source.tools:
            todo = [tool.entry.get(side)]
            for node in (node for schema in todo for node in walk(schema)):
                nodes.append(node)
                if "properties" in node:
                    drop_from_properties(node)
                if "oneOf" in node:
                    marks[id(node)] = tool.mark
                if "$ref" in node and (target := node["$ref"]) not in seen:
                    seen.add(target)
                    drop_from_type(target.name, target.schema)
                    todo.append(target.schema)
        are_closed = source.closes_arguments and side == "parameters"
        for node in repair_overlaps(nodes, are_closed, source.closes_arguments):
            message = f'made an "anyOf" of a "oneOf" in {side}, which refused values because its branches overlap'
            fix = "check that this is what was meant"
            Place(marks[id(node)], notes).say("import-repaired", message, fix)
    return replace(source, notes=tuple(notes))


def _chosen_tools(source: Source) -> SourceTools:
    address, selection = source.address, source.selection
    if source.kind == "file":
        document = read_document(Path(address).read_bytes(), address)
        return _of_document(document, address, selection)
    if source.kind == "document":
        return _fetched(source)
    if selection.tags:
        raise TagsNeedOpenAPI
    with chdir(source.directory):
        try:
            offered = _run_and_read(source)
        except Failure as failure:
            echoes = Echoes(_withheld(source))
            raise Failure(*echoes.out_of_notes(failure.diagnostics)) from None
        offered = Echoes(_withheld(source)).out_of_tools(offered)
    # An address that is no module is not shown, as it can hold a key.
    mark = Mark(address if source.kind == "python" else "MCP server")
    return replace(offered, tools=tuple(selection.choose(offered.tools, mark)))


def _of_document(
    document: Any, file: str, selection: Selection, site: Site | None = None
) -> SourceTools:
    if openapi.is_openapi(document):
        return openapi.read_tools(document, file, selection, site)
    if selection.tags:
        raise TagsNeedOpenAPI
    offered = tool_json.read_tools(document, file)
    return replace(offered, tools=tuple(selection.choose(offered.tools, Mark(file))))


def _fetched(source: Source) -> SourceTools:
    """Tool JSON counts only under a file's name, since an MCP server may show a list to a GET."""
    site = Site(source.address, source.headers, source.timeout)
    content, withheld = site.description(), _withheld(source)
    named = _FILE_NAME.search(_path_of(source.address))
    stem = Path(named[0]).stem if named and named[0] not in withheld else "openapi"
    is_json = re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', content)
    file = f"{MARK.file}/{stem}.{'json' if is_json else 'yaml'}"
    is_claimed = re.search(rb"""(?m)(^|")(openapi|swagger)["']?\s*:""", content)
    is_page = content.lstrip().startswith(b"<")
    try:
        document = None
        if (named or is_claimed) and not is_page:
            document = read_document(content, file)
        if not openapi.is_openapi(document) and not (named and document):
            fix = "give the URL of its JSON or YAML, such as /openapi.json"
            raise NotFetched("it is no API description", fix, "other")
        offered = _of_document(document, file, source.selection, site)
    except NotFetched:
        raise
    except Failure as failure:
        raise Failure(*Echoes(withheld).out_of_notes(failure.diagnostics)) from None
    return Echoes(withheld).out_of_tools(offered) if withheld else offered


def _withheld(source: Source) -> list[str]:
    """Found after the source has run, as a module may load more variables."""
    redactor = Redactor("")
    if source.kind in ("url", "document"):
        redactor.url(source.address, source.kind == "document")
    elif source.kind == "command":
        try:
            redactor.command(source.address)
        except ValueError:  # a quote is not closed
            redactor.withheld.append(source.address)
    for name, value in source.headers.items():
        redactor.header(name, value)
    return redactor.withheld


def _run_and_read(source: Source) -> SourceTools:
    if source.kind == "python":
        from . import python

        return python.read_tools(source.address)
    return mcp.read_tools(source.address, source.headers, source.timeout)


_TEXT = ValueRule("text", type="string", pattern="^[^\\x00]+$")
_NAMES = ValueRule("a list of names", type="array", items=_TEXT.schema)
_KEYS = {
    **dict.fromkeys((*_KINDS, "directory"), _TEXT),
    **dict.fromkeys(("tags", "tools", "hide"), _NAMES),
    "flatten": FLAG,
    "effects": ValueRule(
        f"a list of PATTERN=EFFECT, where EFFECT is one of {', '.join(EFFECTS)}",
        type="array",
        items={"type": "string", "pattern": EFFECT_RULE},
    ),
    "max_depth": ValueRule("a whole number above 0", type="integer", minimum=1),
    "max_description": COUNT,
    "returns": FLAG,
    "headers": ValueRule(
        "a mapping from names to text", type="object", additionalProperties=_TEXT.schema
    ),
    "timeout": ValueRule(
        "a number of seconds, up to a day",
        type="number",
        exclusiveMinimum=0,
        maximum=_MAX_TIMEOUT,
    ),
}


def to_record(source: Source, root: Path, toolset: str, place: Place) -> dict[str, Any]:
    """The value of `source`; empty for a pipe, which cannot be read again."""
    redactor, address, directory = Redactor(toolset), source.address, "."
    if source.kind == "file":
        if not os.path.isfile(address) or address.startswith("/dev/"):
            return {}
        address = _from_project(address, root)
    elif source.kind in ("url", "document"):
        address = redactor.url(address, source.kind == "document")
    else:
        directory = _from_project(str(source.directory), root)
        module, _, name = address.rpartition(":")
        if source.kind == "command":
            address = redactor.command(address)
        elif os.path.isabs(module):
            address = f"{_from_project(module, source.directory)}:{name}"
    options = {
        "directory": None if directory == "." else directory,
        "headers": {k: redactor.header(k, v) for k, v in source.headers.items()}
        or None,
        "timeout": None if source.timeout == DEFAULT_TIMEOUT else source.timeout,
        "tags": list(source.selection.tags) or None,
        "tools": list(source.selection.tools) or None,
        "max_depth": source.slimming.max_depth,
        "max_description": source.slimming.max_description,
        "returns": None if source.slimming.returns else False,
        **source.curation.record(),
    }
    if redactor.invented:
        message = (
            "`source` has a variable in place of each part that is not plainly harmless"
        )
        fix = f"set {', '.join(redactor.invented)} for --update and --check, or write in what is no secret"
        place.say("import-secret", message, fix)
    return {source.kind: address, **{k: v for k, v in options.items() if v is not None}}


def _from_project(path: str, root: Path) -> str:
    """An absolute path outside the project stays absolute."""
    is_outside = not Path(os.path.abspath(path)).is_relative_to(os.path.abspath(root))
    stays = is_outside and os.path.isabs(path)
    return Path(path if stays else os.path.relpath(path, root)).as_posix()


def from_record(
    spec: Map, root: Path, headers: Mapping[str, str], place: Place
) -> Source:
    """The source that a spec's `source` names, with its variables filled in.

    `headers` take the place of recorded ones with the same name.
    """
    record = spec["source"]
    kind = _checked_kind(record, spec.key_marks["source"])
    address, mark = record[kind], record.marks[kind]
    try:
        if kind in ("url", "document", "command"):
            address = expand_command(address) if kind == "command" else expand(address)
    except KeyError as error:
        message = f"the variable {error.args[0]} is not set"
        fix = "set it to the value that it stands for"
        raise bad_record(message, mark, fix) from None
    except ValueError as error:
        message = f"the command cannot be read: {error}"
        raise bad_record(message, mark, "correct it") from None
    if kind == "document" and not mcp.is_url(address):
        raise bad_record("this is no URL", mark, "for a path, write `file`")
    if kind == "file":
        address = os.path.normpath(root / address)
        if not os.path.isfile(address):
            raise bad_record(f"there is no file {address}", mark, "correct the path")
    directory = root / record.get("directory", ".")
    if not directory.is_dir():
        message = f"there is no folder {directory}"
        raise bad_record(message, record.marks["directory"], "correct the path")
    return Source(
        kind,
        address,
        Selection(record.get("tags", ()), record.get("tools", ()), must_match=False),
        Slimming(
            int(record["max_depth"]) if "max_depth" in record else None,
            int(record["max_description"]) if "max_description" in record else None,
            record.get("returns", True),
        ),
        Curation.from_record(record),
        _headers(record.get("headers", {}), headers, place),
        record.get("timeout", DEFAULT_TIMEOUT),
        directory,
    )


def _checked_kind(record: Any, mark: Mark) -> Kind:
    kinds = [kind for kind in _KINDS if isinstance(record, Map) and kind in record]
    if len(kinds) != 1:
        message = f"`source` needs exactly one of {', '.join(_KINDS)}"
        raise bad_record(message, mark, "write, say, `source: {file: openapi.yaml}`")
    for key, value in record.items():
        if key not in _KEYS:
            fix = did_you_mean(key, _KEYS, f"the keys are {', '.join(_KEYS)}")
            raise bad_record(f'`source` has no key "{key}"', record.key_marks[key], fix)
        if not _KEYS[key].accepts(plain(value)):
            message = f'"{key}" must be {_KEYS[key].wanted}'
            raise bad_record(message, record.marks[key], "change it")
    return kinds[0]


def _headers(
    recorded: Mapping[str, str], given: Mapping[str, str], place: Place
) -> dict[str, str]:
    headers = dict(given)
    for name, value in recorded.items():
        if name.lower() in map(str.lower, given):
            continue
        try:
            headers[name] = expand(value).strip()
        except KeyError as error:
            message = f'the header "{name}" is not sent, as {error.args[0]} is not set'
            fix = "set that variable, or give --header"
            place.at(recorded, name).say("import-missing-header", message, fix)
            continue
        if not re.fullmatch("[ -~]*", name + headers[name]):
            message = f'the header "{name}" is not one line of ASCII'
            mark = place.at(recorded, name).mark
            raise bad_record(message, mark, "check its variable")
    return headers
