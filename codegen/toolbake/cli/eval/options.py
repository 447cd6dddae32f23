"""The options of `eval`."""

import argparse
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...runtime.core.json_data import loads
from ..options import add_value_options, filled, seconds

_MOST_REPEATS, _MOST_AT_ONCE = 1000, 256


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", nargs="?", help="whose endpoint to ask")
    add("--model", default="", help="the model to ask (default: the target's own)")
    add("--search", action="store_true", help="offer the tools through search")
    text = "offer only this toolset or tool, and ask its cases; may be repeated"
    add("--only", action="append", default=[], metavar="NAME", help=text)
    text = "ask each case N times (default: 1)"
    add("--repeat", type=_up_to(_MOST_REPEATS), default=1, metavar="N", help=text)
    text = "ask the cases with this git revision's tools too, and compare"
    add("--against", type=filled, metavar="GIT_REF", help=text)
    text = "the share of attempts that must pass, such as 0.9 (default: all)"
    add("--threshold", type=_share, default=Fraction(1), metavar="SHARE", help=text)
    add("--json", type=Path, metavar="FILE", help="write the results as JSON")
    add("--junit", type=Path, metavar="FILE", help="write the results as JUnit XML")
    text = "add to each request, as in temperature=0; may be repeated"
    add(
        "--option",
        type=_option,
        action="append",
        default=[],
        metavar="KEY=JSON",
        help=text,
    )
    add("--fresh", action="store_true", help="use no reply of an earlier run")
    text = "the most requests at once (default: 4)"
    add("--concurrency", type=_up_to(_MOST_AT_ONCE), default=4, metavar="N", help=text)
    text = "how long to wait for each reply (default: 120)"
    add("--timeout", type=seconds, default=120, metavar="SECONDS", help=text)
    add_value_options(parser)


def _up_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {most}")
        return int(text)

    return number


def _share(text: str) -> Fraction:
    match = re.fullmatch(r"([0-9]{0,9}\.?[0-9]{1,9})(%?)", text)
    if match and (share := Fraction(match[1]) / (100 if match[2] else 1)) <= 1:
        return share
    raise argparse.ArgumentTypeError("write it as 0.9 or as 90%")


def _option(text: str) -> tuple[str, Any]:
    key, is_pair, value = text.partition("=")
    if not (key and is_pair):
        raise argparse.ArgumentTypeError("write it as KEY=JSON, such as temperature=0")
    if key in ("model", "modelId", "stream"):
        raise argparse.ArgumentTypeError(f"eval sets {key} itself")
    try:
        return key, loads(value)
    except (ValueError, RecursionError):
        if value.lstrip().startswith(("{", "[", '"')):
            raise argparse.ArgumentTypeError(
                f"the value of {key} is not JSON"
            ) from None
        return key, value  # a word, as in reasoning_effort=low
