"""Run one tool as a model's call would: validation, approval, cache, timeout, retries.

  toolbake call app:tools get_weather '{"city": "Paris"}'
  toolbake call shop get_order '{"id": 7}'
  toolbake call shop get_order '{"id": 7}' --url https://shop.example --key-env SHOP_KEY

It prints the text that the model would read, whole. The exit status is 1 unless the call
succeeded. No model is contacted.
"""

import argparse
import sys
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..loading import GENERATE, Runtime
from .addresses import add_upstream_options, names_toolsets
from .printing import print_diagnostics, printable
from .toolboxes import (
    add_toolbox_arguments,
    load_toolbox,
    reporting_missing_layers,
    with_values,
)
from .upstream import Gateway, run_connected


def configure(parser: argparse.ArgumentParser) -> None:
    add_toolbox_arguments(parser)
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
    add_upstream_options(parser)


def run(options: argparse.Namespace) -> int:
    with reporting_missing_layers():
        result = _result(options)
    for repair in result.repairs:
        print(printable(f"Repaired: {repair}"), file=sys.stderr)
    print(printable(result.content) if sys.stdout.isatty() else result.content)
    for image in result.images:
        size = f"{len(image.data):,} bytes"
        print(printable(f"An image: {image.media_type}, {size}"), file=sys.stderr)
    if result.status == "denied" and not options.approve:
        message, fix = f"{options.tool} needs approval", "run it with --approve"
        print_diagnostics([Diagnostic("needs-approval", message, None, fix, "warning")])
    return int(result.status != "ok")


def _result(options: argparse.Namespace) -> Any:
    async def forward(gateway: Gateway) -> Any:
        toolbox, call = _prepared(gateway.runtime, gateway.toolbox, options)
        if tool := gateway.runtime.find(toolbox, call):
            await gateway.require(tool.name)
        return (await toolbox.arun([call]))[0]

    if names_toolsets(options):
        return run_connected(options, forward)
    toolbox, call = _prepared(*load_toolbox(options.toolbox), options)
    with redirect_stdout(sys.stderr):  # the result alone goes down a pipe
        return toolbox.run([call])[0]


def _prepared(
    runtime: Runtime, toolbox: Any, options: argparse.Namespace
) -> tuple[Any, Any]:
    """The Toolbox as the options change it, and the call."""
    package, arguments = runtime.package_of(toolbox), options.arguments
    if arguments == "-":
        arguments = sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf")
    target = options.target and _target(package, options.target)
    call = package.Call(options.tool, arguments, target=target)
    toolbox = with_values(runtime, toolbox, options, call)
    if options.approve:
        toolbox = runtime.approving(toolbox, True)
    return runtime.uncut(toolbox), call


def _target(package: ModuleType, name: str) -> Any:
    built = {
        key: value
        for key in dir(package.targets)
        if isinstance(value := getattr(package.targets, key), package.Target)
    }
    if name not in built:
        message = f'the package was generated without the target "{name}"'
        fix = f"add it to `targets` in [tool.toolbake] and {GENERATE}"
        fix = did_you_mean(name, built, fix)
        raise Failure(Diagnostic("target-not-built", message, None, fix))
    return built[name]
