"""Write a spec from tools that exist elsewhere. SOURCE is one of:

  tools.json                  tool JSON: an MCP tools/list reply, or OpenAI, Anthropic,
                              Gemini or Bedrock definitions
  openapi.yaml                OpenAPI 3.0 to 3.2 or Swagger 2.0, as JSON or YAML
  app.tools:search            Python, as MODULE:NAME (the module is run): a function, a
                              pydantic model, or a tool, agent or server of pydantic-ai,
                              LangChain, the OpenAI Agents SDK or FastMCP
  "python server.py"          the command of an MCP server, in quotes
  http://localhost:8000/mcp   the URL of an MCP server

A tool that cannot be read is named, the rest are written, and the exit status is 1.

The spec records its source. Edit it freely; when the source changes, run

  toolbake import --update [TOOLSET]   to merge the changes into your edited spec
  toolbake import --check [TOOLSET]    to list them, and exit with 1 if there are any
"""

import argparse
import gc
import re

from ...config import load_config
from ...importers.selection import Selection
from ...importers.slimming import Slimming
from ...importers.sources import DEFAULT_TIMEOUT, Source, TagsNeedOpenAPI, kind_of
from ...pipeline.project import allow_deep_schemas
from ..options import seconds
from .first_import import write_new_spec
from .update import update_specs

# An update takes these from the spec's `source`.
_ONLY_FOR_NEW_SPECS = (
    "name", "force", "mcp", "tool", "tag", "max_depth", "max_description", "no_returns",
)  # fmt: skip


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = (
        "a file, MODULE:NAME, a command or a URL; with --update or --check, a toolset"
    )
    add("source", nargs="?", metavar="SOURCE", help=about)
    add("--name", metavar="TOOLSET", help="the spec's name (default: from the source)")
    add("--force", action="store_true", help="replace the spec if it exists")

    add = parser.add_mutually_exclusive_group().add_argument
    about = "merge the source's changes into the spec (default: every imported spec)"
    add("--update", action="store_true", help=about)
    about = "exit with 1 if the source has changed, and say how; write nothing"
    add("--check", action="store_true", help=about)

    title = "choosing tools (each may be repeated, and may hold *)"
    add = parser.add_argument_group(title).add_argument
    about = "take the tool or operation with this name"
    add("--tool", "--operation", action="append", metavar="NAME", help=about)
    add("--tag", action="append", help="take the OpenAPI operations with this tag")

    add = parser.add_argument_group("making tools smaller").add_argument
    about = "describe objects only down to this depth; deeper ones take any keys"
    add("--max-depth", type=_depth, metavar="N", help=about)
    about = "cut each description to this length"
    add("--max-description", type=_count, metavar="CHARS", help=about)
    add("--no-returns", action="store_true", help="leave out the schemas of results")

    add = parser.add_argument_group("MCP").add_argument
    add("--mcp", action="store_true", help="SOURCE is a command, though it is one word")
    about = "send this to the URL; may be repeated"
    add("--header", action="append", type=_header, metavar='"NAME: VALUE"', help=about)
    about = f"how long the server has to list its tools (default: {DEFAULT_TIMEOUT})"
    add("--timeout", type=seconds, metavar="SECONDS", help=about)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise argparse.ArgumentTypeError("give a whole number")
    return int(text)


def _depth(text: str) -> int:
    if not _count(text):
        raise argparse.ArgumentTypeError(
            "give 1 or more: the arguments are the first level"
        )
    return int(text)


def _header(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([\w!#$%&'*+.^`|~-]+):([ -~]*)", text.strip(), re.ASCII)
    if not match:  # the text is not repeated, as it can hold a key
        raise argparse.ArgumentTypeError('write it as "Name: value", in ASCII')
    return match[1], match[2].strip()


def run(options: argparse.Namespace) -> int:
    allow_deep_schemas()
    was_enabled = gc.isenabled()
    gc.disable()  # a large API is millions of objects, and nearly none is in a cycle
    try:
        return _update(options) if options.update or options.check else _import(options)
    finally:
        if was_enabled:
            gc.enable()


def _import(options: argparse.Namespace) -> int:
    if options.source is None:
        options.parser.error("give SOURCE, or --update or --check")
    config, kind = load_config(), kind_of(options.source, options.mcp)
    if options.header and kind != "url":
        options.parser.error("--header is only for an MCP server's URL")
    source = Source(
        kind,
        options.source,
        Selection(options.tag or (), options.tool or ()),
        Slimming(options.max_depth, options.max_description, not options.no_returns),
        dict(options.header or ()),
        options.timeout or DEFAULT_TIMEOUT,
    )
    try:
        return write_new_spec(config, source, options.name, options.force)
    except TagsNeedOpenAPI:
        options.parser.error("--tag is only for OpenAPI; choose by name with --tool")
        raise


def _update(options: argparse.Namespace) -> int:
    for option in _ONLY_FOR_NEW_SPECS:
        if getattr(options, option) != options.parser.get_default(option):
            flag = "--" + option.replace("_", "-")
            fix = "to change what is imported, edit `source` in the spec"
            options.parser.error(f"{flag} is only for a first import; {fix}")
    if options.header and options.source is None:
        options.parser.error("--header needs TOOLSET, so that one server alone gets it")
    headers = dict(options.header or ())
    return update_specs(
        load_config(), options.source, options.check, headers, options.timeout
    )
