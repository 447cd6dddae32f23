"""Write a spec from tools that exist elsewhere. SOURCE is one of:

  tools.json                  tool JSON: an MCP tools/list reply, or OpenAI, Anthropic,
                              Gemini or Bedrock definitions
  openapi.yaml                OpenAPI 3.0 or 3.1, as JSON or YAML
  app.tools:search            Python, as MODULE:NAME (the module is run): a function, a
                              pydantic model, or a tool, agent or server of pydantic-ai,
                              LangChain, the OpenAI Agents SDK or FastMCP
  "python server.py"          the command of an MCP server, in quotes
  http://localhost:8000/mcp   the URL of an MCP server

A tool that cannot be read is named, the rest are written, and the exit status is 1.
"""

import argparse
import os
import re
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ..config import Config, load_config
from ..diagnostics import Diagnostic, Failure, Mark, has_errors
from ..importers import mcp, openapi, tool_json
from ..importers.source_tools import SourceTools
from ..importers.spec_writer import write_spec
from ..jsonschema.document import read_document
from ..locate import spec_files
from ..names import module_name, toolset_name, toolset_problem
from ..output import write_whole
from ..pipeline.project import check_spec_text
from .options import seconds
from .printing import print_diagnostics, printable

_ONLY_FOR = {
    "tag": "OpenAPI",
    "operation": "OpenAPI",
    "header": "an MCP server's URL",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a file, MODULE:NAME, a command or a URL")
    add("--name", metavar="TOOLSET", help="the spec's name (default: from the source)")
    add("--force", action="store_true", help="replace the spec if it exists")
    add = parser.add_argument_group(
        "OpenAPI (each may be repeated, and may hold *)"
    ).add_argument
    add("--tag", action="append", default=[], help="take the operations with this tag")
    take = "take this operation"
    add("--operation", action="append", default=[], metavar="ID", help=take)
    add = parser.add_argument_group("MCP").add_argument
    add("--mcp", action="store_true", help="SOURCE is a command, though it is one word")
    add(
        "--header",
        action="append",
        default=[],
        type=_header,
        metavar='"NAME: VALUE"',
        help="send this to the URL; may be repeated",
    )
    add(
        "--timeout",
        type=seconds,
        default=60,
        metavar="SECONDS",
        help="how long the server has to list its tools (default: 60)",
    )


def _header(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([\w!#$%&'*+.^`|~-]+):([ -~]*)", text.strip(), re.ASCII)
    if not match:  # the text is not repeated, as it can hold a key
        raise argparse.ArgumentTypeError('write it as "Name: value", in ASCII')
    return match[1], match[2].strip()


def run(options: argparse.Namespace) -> int:
    config = load_config()
    if options.name is not None:
        _destination(config, options.name, options.force)  # before any slow work
    source_tools = _read_source(options)
    path = _destination(
        config, options.name or toolset_name(source_tools.name), options.force
    )
    editor_schema = os.path.relpath(config.output / "spec.schema.json", path.parent)
    check = partial(check_spec_text, config, path.name)
    spec = write_spec(source_tools, quote(Path(editor_schema).as_posix()), check)
    print_diagnostics(spec.diagnostics)
    if not spec.tools:
        fix = "see `toolbake import --help` for what SOURCE can be"
        message = "found no tool to import, so nothing was written"
        raise Failure(
            Diagnostic(
                "import-bad-source", message, None, "" if source_tools.tools else fix
            )
        )
    write_whole(path, spec.text.encode())
    count = f"{len(spec.tools)} tool{'s' * (len(spec.tools) != 1)}"
    left_out = f", {spec.left_out} left out" if spec.left_out else ""
    print(printable(f"Wrote {path}: {count}{left_out}. Next: toolbake generate"))
    return int(has_errors(spec.diagnostics))


def _read_source(options: argparse.Namespace) -> SourceTools:
    source: str = options.source

    def allow(kind: str = "") -> None:
        for flag, meant in _ONLY_FOR.items():
            if getattr(options, flag) and meant != kind:
                options.parser.error(f"--{flag} is only for {meant}")

    if mcp.is_url(source):
        allow(_ONLY_FOR["header"])
        return mcp.read_tools(source, dict(options.header), options.timeout)
    if os.path.exists(source) and not options.mcp:
        if source.endswith(".py"):
            fix = f'give {source}:NAME, or "python {source}" if it is an MCP server'
            message = "a Python file needs the name of what to import"
            raise Failure(Diagnostic("import-bad-source", message, Mark(source), fix))
        document = read_document(Path(source).read_bytes(), source)
        if openapi.is_openapi(document):
            allow("OpenAPI")
            return openapi.harvest(document, source, options.tag, options.operation)
        allow()
        return tool_json.read_tools(document, source)
    words = source.split()
    if options.mcp or (len(words) > 1 and shutil.which(words[0].strip("\"'"))):
        allow()
        return mcp.read_tools(source, {}, options.timeout)
    if re.fullmatch(r"\S{2,}:[\w.]+|\w:\w[\w.]*", source):
        from ..importers import python

        allow()
        return python.read_tools(source)
    fix = "give a file, MODULE:NAME, a URL, or a command with --mcp"
    raise Failure(
        Diagnostic("import-bad-source", "there is no such file", Mark(source), fix)
    )


def _destination(config: Config, name: str, force: bool) -> Path:
    module = module_name(name)
    problem = toolset_problem(module)
    if problem or not re.fullmatch(r"[^\W\d_][\w-]{0,79}", name):
        message = problem or f'"{name}" cannot name a toolset'
        fix = f"try --name {toolset_name(name)}"
        raise Failure(Diagnostic("import-bad-name", message, None, fix))
    for file in spec_files(config.specs):
        if module_name(Path(file).stem) == module:
            if force:
                return config.specs / file
            message = f'the toolset "{module}" exists'
            fix = "choose another --name, or replace it with --force"
            mark = Mark(str(config.specs / file))
            raise Failure(Diagnostic("import-spec-exists", message, mark, fix))
    return config.specs / f"{name}.yaml"
