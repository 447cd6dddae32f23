"""What every integration starts from: a Toolbox's tools as one target declares them."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..core.calls import Call, Target
from ..core.package import packages
from ..core.policy import Policy
from ..core.target import declaration, target_record
from ..core.toolset import BUILTIN, TargetFile
from ..toolbox.catalogue import Entry
from ..toolbox.invocation import Invocation
from ..toolbox.toolbox import Toolbox, settings_of

_USUAL_TARGET = "openai_chat"


class OfferedTool(NamedTuple):
    """One tool as a target's model sees it, without the provider's envelope."""

    name: str
    description: str
    schema: dict[str, Any]
    """A copy, since frameworks edit schemas in place."""
    strict: bool
    entry: Entry


class Hints(NamedTuple):
    """What an effect says of a tool, in MCP's terms."""

    read_only: bool
    destructive: bool | None
    """None for a write: False would promise that it only adds, which no effect says."""
    idempotent: bool


def hints_of(policy: Policy) -> Hints:
    reads = policy.effect == "read"
    destructive = {"read": False, "destructive": True}.get(policy.effect)
    return Hints(reads, destructive, reads or policy.effect == "idempotent")


def built_in(toolbox: Toolbox | None, name: str, otherwise: str = "") -> Target:
    """The target of this name in the generated package that the tools are of."""
    package = packages[0] if toolbox is None else settings_of(toolbox).catalogue.package
    target = getattr(import_module(f"{package}.targets"), name, None)
    if not isinstance(target, Target):
        raise ValueError(
            f'the package was generated without the target "{name}"; add it to '
            f"`targets` in [tool.toolbake] and run `toolbake generate`{otherwise}"
        )
    return target


def target_or_default(toolbox: Toolbox | None, target: Target | None) -> Target:
    if target is None:
        otherwise = ", or pass one that you have as `target`"
        return built_in(toolbox, _USUAL_TARGET, otherwise)
    return target


def offers(toolbox: Toolbox, target: Target) -> list[OfferedTool]:
    settings, record = settings_of(toolbox), target_record(target)
    if record.get("envelope") == "gemini_openapi":
        raise ValueError(
            f"a framework takes JSON Schema, which {target.name} does not hold; "
            'use the target "gemini"'
        )
    target.tools(toolbox)  # refuses what is too much for one request
    return [
        OfferedTool(*declaration(entry.tool, record, settings.values), entry)
        for entry in settings.offered(record["wire"])
    ]


def possible_names(target: Target, *builtins: str) -> list[str]:
    """For a framework that takes its tools before any run: all that a Toolbox could offer.

    Given `builtins`, ours are just those.
    """
    folders = [folder for each in packages for folder in import_module(each).__path__]
    paths = [
        path
        for folder in folders
        for path in Path(folder, "_data", "targets", target.name).glob("*.json")
        if not (builtins and path.stem == BUILTIN)
    ]
    paths.sort(key=lambda path: (path.stem == BUILTIN, path))
    files = map(TargetFile, map(str, paths))
    names = [file.wire_name(name) for file in files for name in file]
    return list(dict.fromkeys([*names, *builtins]))


def shows_all(invocation: Invocation, written: object, shown: Call) -> bool:
    """Whether the arguments as the model wrote them tell all that will run, and for whom."""
    if invocation.entry is None or invocation.tenant:
        return False
    unseen = invocation.entry.compiled.record.keys() & {"host_fields", "http", "mcp"}
    return not unseen and written == shown.arguments
