"""Send the generated tool JSON and a prompt to each target's endpoint, and check the calls.

  toolbake probe openai anthropic gateway
  toolbake probe ollama --model qwen3 --only get_weather --prompt "Is it warm in Paris?"

Its requests may be billed: one for each target, and more to find the tool at fault if
that one is refused. No handler runs. The address, model and key variable are the target's
base_url, model and api_key_env.
"""

import argparse
import sys
from collections.abc import Sequence

from ..config import Config, load_config
from ..diagnostics import Diagnostic, Failure
from ..ir.lowered import Endpoint
from ..loading import GENERATE, open_package
from ..lower.targets import resolve_targets
from ..probe import Outcome, Settings, probe
from ..probe.tools import chosen_tools
from .options import add_value_options, filled, host_values, seconds
from .printing import paint, print_diagnostics, printable

_PROMPT = (
    "This is a test of your tools. Call one of them now, with plausible arguments "
    "that you make up. Ask no questions."
)
_HEADINGS = ("TARGET", "MODEL", "TOOLS TAKEN", "VALID CALLS", "CALLED", "RESULT")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("targets", metavar="TARGET", nargs="+", help="a target of the config")
    add("--model", type=filled, help="the model to ask (default: each target's own)")
    add(
        "--prompt",
        type=filled,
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
    add_value_options(parser)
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


def run(options: argparse.Namespace) -> int:
    config = load_config()
    endpoints = _endpoints(config, options.targets)
    show = _show if options.verbose else None
    values = host_values(options)
    settings = Settings(options.prompt, options.model, options.timeout, show, values)
    outcomes = []
    with open_package(config.root, config.output, "target-not-built") as package:
        tools = chosen_tools(package, options.only, values)
        for endpoint in endpoints:
            outcomes.append(probe(endpoint, package, tools, settings))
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
