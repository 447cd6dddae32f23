"""Send the generated tool JSON and a prompt to each target's endpoint, and check the calls.

  toolbake probe openai anthropic gateway
  toolbake probe ollama --model qwen3 --only get_weather --prompt "Is it warm in Paris?"

This is the only command that contacts a provider, and its requests may be billed: one
for each target, and more to find the tool at fault if that one is refused. No handler
runs. The address, model and key variable are the target's base_url, model and api_key_env.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from typing import Any

from ..backends.python.mapped import importing_from
from ..config import Config, load_config
from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from ..lower.targets import resolve_targets
from ..probe import Outcome, Settings, probe
from ..probe.package import GENERATE, chosen_tools, load_package
from .options import seconds
from .printing import paint, print_diagnostics, printable

_PROMPT = (
    "This is a test of your tools. Call one of them now, with plausible arguments "
    "that you make up. Ask no questions."
)
_HEADINGS = ("TARGET", "MODEL", "TOOLS TAKEN", "VALID CALLS", "CALLED", "RESULT")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", metavar="TARGET", nargs="+", help="a target of the config")
    add("--model", type=_text, help="the model to ask (default: each target's own)")
    add(
        "--prompt",
        type=_text,
        default=_PROMPT,
        help="what to ask (default: to call any tool)",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="send only this toolset or tool; may be repeated",
    )
    add(
        "--given",
        action="append",
        default=[],
        type=_value,
        metavar="NAME=JSON",
        help="a made-up value for valueFrom or enumFrom; may be repeated",
    )
    add(
        "--timeout",
        type=seconds,
        default=120,
        metavar="SECONDS",
        help="how long to wait for each reply (default: 120)",
    )
    add(
        "--verbose",
        action="store_true",
        help="print each request and reply, without the key",
    )


def _text(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return text


def _value(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        example = """write NAME=JSON, such as 'tenant="acme"' or 'queues=["a", "b"]'"""
        raise argparse.ArgumentTypeError(example) from None


def run(options: argparse.Namespace) -> int:
    config = load_config()
    endpoints = _endpoints(config, options.targets)
    show = _show if options.verbose else None
    settings = Settings(
        options.prompt, options.model, options.timeout, show, dict(options.given)
    )
    outcomes = []
    # The package imports the user's mapped classes, and a runtime that it shares.
    with importing_from(config), load_package(config.output) as package:
        tools = chosen_tools(package, options.only)
        for endpoint in endpoints:
            outcomes.append(probe(endpoint, tools, settings))
            print_diagnostics(outcomes[-1].findings)
    _print_table(outcomes, len(tools))
    return int(any(outcome.findings for outcome in outcomes))


def _endpoints(config: Config, names: Sequence[str]) -> list[Endpoint]:
    known = {t.endpoint.name: t.endpoint for t in resolve_targets(config.targets)}
    fix = f"name one of {', '.join(known)}, or add it to `targets` and {GENERATE}"
    problems = [
        Diagnostic(
            "probe-bad-target",
            f'"{name}" is not among the targets of the config',
            fix=fix,
        )
        for name in names
        if name not in known
    ]
    if problems:
        raise Failure(*problems)
    return [known[name] for name in dict.fromkeys(names)]


def _show(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _print_table(outcomes: Sequence[Outcome], tools: int) -> None:
    rows = [_HEADINGS, *(_row(outcome, tools) for outcome in outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = ["bold", *("error" if each.findings else "good" for each in outcomes)]
    for (*cells, result), style in zip(rows, styles, strict=True):
        padded = map(str.ljust, cells, widths)
        print(*padded, paint(result, style, sys.stdout), sep="  ")


def _row(outcome: Outcome, tools: int) -> tuple[str, ...]:
    names = list(dict.fromkeys(name[:64] for name in outcome.called))
    cells = (
        outcome.target,
        outcome.model,
        str(tools) if outcome.accepted else "",
        f"{outcome.valid} of {len(outcome.called)}" if outcome.called else "",
        ", ".join(names[:3] + ["…"] * (len(names) > 3)),
        ", ".join(dict.fromkeys(finding.id for finding in outcome.findings)) or "ok",
    )
    return tuple(printable(cell) or "-" for cell in cells)
