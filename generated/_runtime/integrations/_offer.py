"""What every integration starts from: a Toolbox's ready entries on one target."""

from __future__ import annotations

from copy import deepcopy
from importlib import import_module
from typing import Any, NamedTuple

from ..execution.catalogue import Entry
from ..toolbox import Toolbox
from ..tools.target import Target

_USUAL_TARGET = "openai_chat"
_SCHEMA_KEYS = ("parameters", "input_schema", "parametersJsonSchema", "inputSchema")


class Offer(NamedTuple):
    """One tool as a target's model sees it, without the provider's envelope."""

    name: str
    description: str
    schema: dict[str, Any]
    """A copy, since frameworks edit schemas in place."""
    strict: bool
    entry: Entry


def built_in(name: str, otherwise: str = "") -> Target:
    """The target of this name in the package that this runtime was copied into."""
    target = getattr(import_module("...targets", __package__), name, None)
    if not isinstance(target, Target):
        raise ValueError(
            f'the package was generated without the target "{name}"; add it to '
            f"`targets` in [tool.toolbake] and run `toolbake generate`{otherwise}"
        )
    return target


def chosen(target: Target | None) -> Target:
    if target is None:
        return built_in(_USUAL_TARGET, ", or pass one that you have as `target`")
    if not isinstance(target, Target):
        raise TypeError(f"expected a target, such as targets.openai, not {target!r}")
    return target


def check_toolbox(toolbox: object) -> None:
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"expected a Toolbox of this package, not {toolbox!r}")


def offers(toolbox: Toolbox, target: Target) -> list[Offer]:
    check_toolbox(toolbox)
    target.tools(toolbox)  # refuses what is too much for one request
    return [_offer(e, target) for e in toolbox._setup.catalogue.entries.values()]


def unwrapped(listed: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of an entry in any envelope: the object that has its name, and its schema."""
    function = listed.get("function") or listed.get("toolSpec") or listed
    schema: Any = next((function[key] for key in _SCHEMA_KEYS if key in function), {})
    return function, schema["json"] if "toolSpec" in listed else schema


def _offer(entry: Entry, target: Target) -> Offer:
    function, schema = unwrapped(target._listing.entry(entry.tool)[0])
    if target._wire_name == "gemini" and "parametersJsonSchema" not in function:
        raise ValueError(
            f"a framework takes JSON Schema, which {target.name} does not hold; "
            'use the target "gemini"'
        )
    return Offer(
        function["name"],
        function.get("description", ""),
        deepcopy(schema),
        function.get("strict", False),
        entry,
    )
