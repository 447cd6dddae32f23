"""A target: a provider's wire, and the record of what its requests may hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Unpack

from . import calls as public
from .calls import Call, Result
from .package import load, require
from .records import TargetOptions, TargetRecord
from .tool_list import request_value


class CompiledTarget(public.Target):
    """Holds no tool: each is looked up in its own package, under this target's name.

    Targets are equal by value, so a copied or pickled Call equals its original.
    """

    def __init__(self, name: str, wire: str, **options: Unpack[TargetOptions]) -> None:
        self.name = name
        self.base_url = options.get("base_url")
        self.model = options.get("model")
        self.api_key_env = options.get("api_key_env")
        self._record: TargetRecord = {"name": name, "wire": wire, **options}

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.name)

    def tools(self, *sources: object) -> list[Any]:
        return request_value(self._record, sources)

    def calls(self, reply: object) -> list[Call]:
        wire = self._wire("Target.calls")
        turn = load(".agent.wires.streams", "Target.calls").read_turn(wire, reply)
        return [call.as_call(self) for call in turn.runnable_calls]

    def results(self, results: Iterable[Result]) -> list[Any]:
        wire = self._wire("Target.results")
        messages: list[Any] = wire.results(results, self.model or "")
        return messages

    def _wire(self, user: str) -> Any:
        try:
            return load(".agent.wires", user).wire_named(self._record["wire"])
        except ValueError:  # the MCP server brings along only its own wire
            require("agent", user)
            raise


def target_record(target: object) -> TargetRecord:
    if not isinstance(target, CompiledTarget):
        raise TypeError(f"expected a target, such as targets.openai, not {target!r}")
    return target._record
