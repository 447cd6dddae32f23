"""Options that several commands take: a time limit, and the host's values for slots."""

import argparse
import json
import os
import re
from typing import Any

from ..diagnostics import Diagnostic, Failure

_MOST_SECONDS = 86_400


def filled(text: str) -> str:
    """An empty value is most often a shell variable that was not set."""
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return text


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _MOST_SECONDS:
        raise argparse.ArgumentTypeError(
            "give a number of seconds above 0, up to a day"
        )
    return float(text)


def add_value_options(parser: argparse.ArgumentParser) -> None:
    """They name variables, because other users and a shell's history can read a command line."""
    slot: dict[str, Any] = {"action": "append", "default": [], "type": _assignment}
    text = "fill a `valueFrom` slot with the text of an environment variable"
    parser.add_argument("--value", metavar="SLOT=VAR", help=text, **slot)
    text = "fill any slot, such as an `enumFrom` list, with the JSON in a variable"
    parser.add_argument("--json-value", metavar="SLOT=VAR", help=text, **slot)


def _assignment(text: str) -> tuple[str, str]:
    slot, _, variable = text.partition("=")
    if not (slot and variable):
        raise argparse.ArgumentTypeError(
            "write it as SLOT=VAR, such as token=API_TOKEN"
        )
    return slot, variable


def host_values(options: argparse.Namespace) -> dict[str, Any]:
    """The values that --value and --json-value name, by slot."""
    slots = [slot for slot, _ in (*options.value, *options.json_value)]
    if twice := [slot for slot in slots if slots.count(slot) > 1]:
        options.parser.error(f"the slot {twice[0]} is given twice")
    values: dict[str, Any] = {
        slot: from_environment(variable, f"--value {slot}")
        for slot, variable in options.value
    }
    for slot, variable in options.json_value:
        text = from_environment(variable, f"--json-value {slot}")
        try:
            values[slot] = json.loads(text)
        except (ValueError, RecursionError):
            message = f"the variable of --json-value {slot} does not hold JSON"
            fix = 'write a list as ["a", "b"]; for plain text use --value'
            raise Failure(Diagnostic("bad-value", message, None, fix)) from None
    return values


def from_environment(variable: str, option: str) -> str:
    """The message leaves the name out, in case the secret was given in its place."""
    if value := os.environ.get(variable, ""):
        return value
    message = f"the environment variable that {option} names is not set"
    fix = "export it, and give its name, not its value"
    raise Failure(Diagnostic("bad-value", message, None, fix))
