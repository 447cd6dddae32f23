"""Write a spec from tools that exist elsewhere. SOURCE is one of:

  tools.json                  tool JSON: an MCP tools/list reply, or OpenAI, Anthropic,
                              Gemini or Bedrock definitions
  openapi.yaml                OpenAPI 3.0 to 3.2 or Swagger 2.0, as JSON or YAML
  https://host/openapi.json   the URL of such a description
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
from ...importers.curation import EFFECTS, Curation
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

    title = "shaping tools (recorded for later tools too; --update adds to the record)"
    add = parser.add_argument_group(title).add_argument
    about = "make the fields of each request body arguments of their own"
    add("--flatten", action="store_true", help=about)
    about = "hide this parameter from the model in every tool; may be repeated, and may hold *"
    add("--hide", action="append", type=_name, metavar="NAME", help=about)
    about = 'give this effect to the tools whose name or "METHOD /path" matches; may be repeated, and the last match counts'
    add("--effect", action="append", type=_effect, metavar="PATTERN=EFFECT", help=about)

    add = parser.add_argument_group("making tools smaller").add_argument
    about = "describe objects only down to this depth; deeper ones take any keys"
    add("--max-depth", type=_depth, metavar="N", help=about)
    about = "cut each description to this length"
    add("--max-description", type=_count, metavar="CHARS", help=about)
    add("--no-returns", action="store_true", help="leave out the schemas of results")

    add = parser.add_argument_group("URLs and MCP").add_argument
    about = "SOURCE is an MCP server: a command of one word, or a URL"
    add("--mcp", action="store_true", help=about)
    about = "send this to the URL; may be repeated"
    add("--header", action="append", type=_header, metavar='"NAME: VALUE"', help=about)
    about = f"how long the server has to give its tools (default: {DEFAULT_TIMEOUT})"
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


def _name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError("give a name, or a pattern with *")
    return text


def _effect(text: str) -> str:
    pattern, _, effect = text.rpartition("=")
    if not pattern or effect not in EFFECTS:
        raise argparse.ArgumentTypeError(
            f"write it as PATTERN=EFFECT, where EFFECT is one of {', '.join(EFFECTS)}"
        )
    return f"{_name(pattern)}={effect}"


def _curation(options: argparse.Namespace) -> Curation:
    return Curation(options.flatten, options.hide or (), options.effect or ())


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
        gc.freeze()  # or the next collection would walk them all
        if was_enabled:
            gc.enable()


def _import(options: argparse.Namespace) -> int:
    if options.source is None:
        options.parser.error("give SOURCE, or --update or --check")
    config, kind = load_config(), kind_of(options.source, options.mcp)
    if options.header and kind not in ("url", "document"):
        options.parser.error("--header is only for a URL")
    source = Source(
        kind,
        options.source,
        Selection(options.tag or (), options.tool or ()),
        Slimming(options.max_depth, options.max_description, not options.no_returns),
        _curation(options),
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
        load_config(),
        options.source,
        options.check,
        headers,
        options.timeout,
        _curation(options),
    )
