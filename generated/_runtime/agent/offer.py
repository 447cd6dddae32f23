"""What a conversation is held with and does not save: its tools, as its target sees them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..core.calls import Call, Target
from ..core.json_data import copy_json
from ..core.target import CompiledTarget, target_record
from ..core.tool import Tool, compiled
from ..toolbox.catalogue import Catalogue, Entry
from ..toolbox.toolbox import Toolbox
from .wires import wire_named
from .wires.model_wire import ModelWire


class Offer:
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
        self.toolbox = _with_output(toolbox, output) if output else toolbox
        self.settings = self.toolbox._settings
        self.catalogue, self.values = self.settings.catalogue, self.settings.values
        self.output_name = compiled(output).name_on(target) if output else None

    def tools(self, with_reader: bool) -> list[Any]:
        """The request's `tools`. `read_result` waits for a cut, but a search's list never changes."""
        whole = self.target.tools(self.toolbox)  # refuses too many tools at the start
        if self.settings.search:
            return whole
        tools = self.target.tools(self.toolbox.tools)
        return self.with_reader(tools) if with_reader else tools

    def has_reader(self, tools: list[Any]) -> bool:
        whole = self.catalogue.whole
        return whole.can_cut and f"'name': '{whole.reader.tool.name}'" in repr(tools)

    def with_reader(self, tools: list[Any]) -> list[Any]:
        """With `read_result` last, if a result can be cut. The other entries stay as they are."""
        whole = self.catalogue.whole
        if not whole.can_cut or self.has_reader(tools):
            return tools
        added = self.target.tools(whole.reader.tool)
        if not tools:
            return added
        extended: list[Any] = copy_json(tools)
        self.entries_in(extended).extend(self.entries_in(added))
        return extended

    def entries_in(self, tools: list[Any]) -> list[Any]:
        """The list within a request's `tools` that holds an entry for each tool."""
        group = target_record(self.target).get("group")
        entries: list[Any] = tools[0].get(group, []) if group and tools else tools
        return entries

    def entry_named(self, name: str, arguments: Any = None) -> Entry | None:
        """With the `arguments` of a call of `call_tool`, it is the tool that they name."""
        return self.settings.find(Call(name, arguments, target=self.target))


def _with_output(toolbox: Toolbox, tool: Tool[Any, Any]) -> Toolbox:
    """With a tool that only validates: a valid call's `.value` is its typed arguments."""
    settings = toolbox._settings
    catalogue = settings.catalogue
    own = catalogue.whole.entries.get(tool.name)
    if own is not None and own.tool is not tool:
        raise ValueError(f"{own.tool!r} and {tool!r} have one name")
    policy = own.policy if own else replace(tool.policy, **settings.common_policy)
    policy = replace(policy, effect="read", approval=False, cache=None)
    bound = tool.bind(id, own.check if own else None)
    added = {tool.name: Entry(bound, policy, is_answer=True)}
    whole = Catalogue({**catalogue.whole.entries, **added})
    subset, search = whole.subset({**catalogue.entries, **added}), settings.search
    if search is not None:
        search = search.pinning(tool.name, subset, catalogue)
    return toolbox._with(catalogue=subset, search=search)
