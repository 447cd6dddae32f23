"""Run one handler as a model's call would: validation, approval, cache, timeout, retries.

  toolbake call app:tools get_weather '{"city": "Paris"}'

It prints the text that the model would read. The exit status is 1 unless the call
succeeded. No provider is contacted, and no key is needed.
"""

import argparse
import sys
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

from ..diagnostics import Diagnostic, Failure, did_you_mean
from .printing import print_diagnostics, printable
from .toolboxes import add_toolbox_argument, load_toolbox


def configure(parser: argparse.ArgumentParser) -> None:
    add_toolbox_argument(parser)
    add = parser.add_argument
    add("tool", metavar="TOOL", help="the tool's name")
    add(
        "arguments",
        metavar="JSON",
        nargs="?",
        default="{}",
        help="the arguments, or - to read them from standard input (default: {})",
    )
    add("--target", help="read the arguments as a model writes them on this target")
    add("--approve", action="store_true", help="approve the call, if it needs that")


def run(options: argparse.Namespace) -> int:
    toolbox, package = load_toolbox(options.toolbox)
    target = options.target and _target(package, options.target)
    arguments = options.arguments
    if arguments == "-":
        arguments = sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf")
    if options.approve:
        toolbox = toolbox._with(approve=lambda call: True)
    with redirect_stdout(sys.stderr):  # the result alone goes down a pipe
        [result] = toolbox.run([package.Call(options.tool, arguments, target=target)])
    print(printable(result.content) if sys.stdout.isatty() else result.content)
    for image in result.images:
        size = f"{len(image.data):,} bytes"
        print(printable(f"An image: {image.media_type}, {size}"), file=sys.stderr)
    if result.status == "denied" and not options.approve:
        message, fix = f"{options.tool} needs approval", "run it with --approve"
        print_diagnostics([Diagnostic("needs-approval", message, None, fix, "warning")])
    return int(result.status != "ok")


def _target(package: ModuleType, name: str) -> Any:
    built = {
        key: value
        for key in dir(package.targets)
        if hasattr(value := getattr(package.targets, key), "_wire_name")
    }
    if name not in built:
        message = f'the package was generated without the target "{name}"'
        fix = "add it to `targets` in [tool.toolbake] and run `toolbake generate`"
        fix = did_you_mean(name, built, fix)
        raise Failure(Diagnostic("target-not-built", message, None, fix))
    return built[name]
