"""The `toolbake` command. Each subcommand is a module with `configure` and `run`.

Only the chosen one is imported, so that a build with nothing to do starts quickly.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from itertools import pairwise
from typing import Any

from ..diagnostics import Failure
from .printing import print_failure, working_in

COMMANDS = {
    "init": "set up config, a Makefile target, a spec and a handler",
    "generate": "compile the specs into the output folder",
    "check": "fail if the output folder is not what the specs give",
    "import": "write a spec from tool JSON, OpenAPI, Python or an MCP server",
    "stub": "print a handler skeleton for a toolset",
    "show": "print a tool's JSON for a target",
    "lint": "give advice on the specs",
    "diff": "compare the specs with a git revision, and fail on a breaking change",
    "call": "run one handler through the executor",
    "serve": "serve a Toolbox over MCP",
    "probe": "send the tool JSON to each target's endpoint and check the calls",
    "eval": "ask a model the specs' cases, and check the calls that it makes",
    "report": "write one HTML page of tools, targets and token costs",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"toolbake {version('toolbake')}")
        parser.exit()


class _Once(argparse.Action):
    """By argparse's default, a repeated option would silently replace the first."""

    def __init__(self, given: set[str], *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        self._given = given

    def __call__(
        self, parser: Any, namespace: Any, values: Any, option_string: Any = None
    ) -> None:
        if self.dest in self._given:
            raise argparse.ArgumentError(self, "give it only once")
        self._given.add(self.dest)
        setattr(namespace, self.dest, values)


def _add_folder_option(parser: argparse.ArgumentParser) -> None:
    """It is taken after the command too, where pre-commit puts a hook's `args`."""
    text = "run as if started in DIR"
    parser.add_argument("-C", metavar="DIR", default=argparse.SUPPRESS, help=text)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toolbake",
        description="Compile YAML tool specs into validators, stubs and provider JSON.",
        epilog="Exit status: 0 success, 1 findings or bad input, 2 wrong usage.",
    )
    once = partial(_Once, set())
    parser.register("action", None, once)
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_folder_option(parser)
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name == chosen:
            file = "import_" if name == "import" else name
            module = importlib.import_module(f"{__name__}.{file}")
            command.description = module.__doc__
            command.formatter_class = argparse.RawDescriptionHelpFormatter
            command.register("action", None, once)
            module.configure(command)
            _add_folder_option(command)
            command.set_defaults(run=module.run, parser=command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    plain = (w for last, w in pairwise(["", *words]) if last != "-C" and w[:1] != "-")
    chosen = next(plain, None)
    options = _parser(chosen).parse_args(words)
    if argv is None:
        _restart_in_utf8(runs_handlers=chosen in ("call", "serve"))
    folder = getattr(options, "C", "")
    if folder and not os.path.isdir(folder):
        options.parser.error(f"argument -C: there is no folder {folder}")
    with working_in(folder) if folder else nullcontext():
        return _run(options)


def _restart_in_utf8(runs_handlers: bool) -> None:
    """File names and arguments must read the same in every locale, as the output depends on them.

    Python fixes their encoding as it starts, so only a new start can change it.
    Handlers keep the user's locale, unless it is plain ASCII.
    """
    encoding = sys.getfilesystemencoding()
    wanted = encoding == "ascii" or (encoding != "utf-8" and not runs_handlers)
    if wanted and os.name == "posix" and not sys.flags.utf8_mode:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _run(options: argparse.Namespace) -> int:
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has left, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Failure, OSError, MemoryError) as error:
        print_failure(error, getattr(options, "format", "text"))
        return 1
