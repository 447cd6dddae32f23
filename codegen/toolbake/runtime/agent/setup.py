"""What a conversation is held with and does not save: its target, tools and handlers."""

from __future__ import annotations

from typing import Any

from ..core.calls import Call, Target
from ..core.json_data import copy_json
from ..core.target import CompiledTarget, target_record
from ..core.tool import Tool, compiled
from ..toolbox.catalogue import Entry
from ..toolbox.toolbox import Toolbox, executor_of, with_answer_tool
from .state import Pending
from .wires import wire_named
from .wires.data import to_plain
from .wires.turn import new_call
from .wires.wire import ModelWire


class Setup:
    """`toolbox` is the user's, with the output tool added."""

    def __init__(
        self, target: Target, toolbox: Toolbox, output: Tool[Any, Any] | None
    ) -> None:
        if not isinstance(target, CompiledTarget) or not isinstance(toolbox, Toolbox):
            raise TypeError(
                "expected a target, such as targets.openai, and then a Toolbox; "
                f"got {type(target).__name__} and {type(toolbox).__name__}"
            )
        if not isinstance(output, Tool | None):
            raise TypeError(
                f'output is a tool, such as shop.TOOLS["answer"], not {output!r}'
            )
        self.wire_name = target_record(target)["wire"]
        wire = wire_named(self.wire_name)
        if not isinstance(wire, ModelWire):
            raise ValueError(f"{target.name} serves tools; it has no model to talk to")
        self.target: Target = target
        self.wire, self.output = wire, output
        self.toolbox = with_answer_tool(toolbox, output) if output else toolbox
        executor = executor_of(self.toolbox)
        self.catalogue, self.values = executor.catalogue, executor.values
        self.output_name = compiled(output).name_on(target) if output else None

    def offered(self, with_reader: bool) -> list[Any]:
        """The request's `tools`. `read_result` waits until a result has been cut."""
        whole = self.target.tools(
            self.toolbox
        )  # too many tools are refused at the start
        return whole if with_reader else self.target.tools(self.toolbox.tools)

    def require_values(self) -> None:
        """Raises if a tool needs a value that `Toolbox.given` did not supply."""
        for entry in self.catalogue.entries.values():
            if entry.slots:
                entry.compiled.host_values(self.values)

    def typed_answer(self, output: Tool[Any, Any], data: Any) -> Any:
        """The host's lists are not enforced again: they may have changed since the answer."""
        tool = compiled(output)
        if tool.slots is not None:
            data = tool.slots.filled(data, tool.host_values(self.values))
        return tool.parameters.check(copy_json(data))

    def entry_named(self, name: str) -> Entry | None:
        return self.catalogue.find(Call(name, target=self.target))

    def is_output(self, name: str) -> bool:
        entry = self.entry_named(name) if self.output else None
        return entry is not None and entry.is_answer

    def call_of(self, pending: Pending) -> Call:
        arguments, caller = to_plain(pending.arguments), to_plain(pending.caller)
        return new_call(pending.name, arguments, pending.id, self.target, caller)
