"""Lowers a toolset for its targets: tool names, and the limits on a whole request."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from ..diagnostics import Diagnostic
from ..diagnostics.ids.targets import IDS
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import Change, LoweredTool
from ..names import distinct_name, portable_name
from ..runtime.arguments.phrases import literal
from .dialect import Dialect
from .passthrough import repeats_name
from .targets import ADVISED_TOOLS, ResolvedTarget
from .tool import lower_tool, output_schema


def contested_names(names: Iterable[str]) -> frozenset[str]:
    """The portable names that several tools would share: "a.b" and "a_b" both give "a_b"."""
    counts = Counter(portable_name(name, "tool") for name in set(names))
    return frozenset(name for name, count in counts.items() if count > 1)


class Lowerer:
    """Lowers each dialect once, however many targets use it. `contested` covers the whole project."""

    def __init__(self, toolset: ToolsetSpec, contested: Collection[str] = ()) -> None:
        self._toolset = toolset
        self._contested = {*contested, *contested_names(t.name for t in toolset.tools)}
        self._by_dialect: dict[Dialect, list[LoweredTool]] = {}

    def tools(self, target: ResolvedTarget) -> list[LoweredTool]:
        dialect = target.dialect
        if dialect not in self._by_dialect:
            self._by_dialect[dialect] = list(self._within_limits(dialect))
        pairs = zip(self._toolset.tools, self._by_dialect[dialect], strict=True)
        return [self._for_wire(tool, lowered, target) for tool, lowered in pairs]

    def _within_limits(self, dialect: Dialect) -> Iterator[LoweredTool]:
        """Tools are strict in spec order, as long as there is room for each."""
        spent: Counter[str] = Counter()
        for tool in self._toolset.tools:
            lowered = lower_tool(tool, dialect)
            over = [
                f"over {most} {what} in one request"
                for what, most in dialect.request_limits.items()
                if spent[what] + lowered.cost.get(what, 0) > most
            ]
            if dialect.plain and (reasons := [*lowered.refusals, *over]):
                change = Change(
                    "not-strict", "", f"sent plain: {'; '.join(reasons)}", tool.mark
                )
                lowered = lower_tool(tool, dialect.plain)
                lowered = replace(lowered, changes=(change, *lowered.changes))
            spent.update(lowered.cost)
            yield lowered

    def _for_wire(
        self, tool: ToolSpec, lowered: LoweredTool, target: ResolvedTarget
    ) -> LoweredTool:
        if target.endpoint.envelope == "mcp" and tool.returns:
            lowered = replace(lowered, output=output_schema(tool.returns))
        if target.takes_name(tool.name):
            return lowered
        name = portable_name(tool.name, "tool")
        if name in self._contested:
            name = distinct_name(name, tool.name, "tool")
        change = Change("tool-renamed", "", f'called "{name}"', tool.mark)
        original = (
            "" if repeats_name(name, tool.name) else f"Stands for {literal(tool.name)}."
        )
        return replace(
            lowered,
            name=name,
            description="\n".join(filter(None, (lowered.description, original))),
            changes=(change, *lowered.changes),
        )


def target_diagnostics(
    toolset: ToolsetSpec, target: ResolvedTarget, tools: list[LoweredTool]
) -> Iterator[Diagnostic]:
    on = f'target "{target.endpoint.name}"'
    for tool, lowered in zip(toolset.tools, tools, strict=True):
        label = f"{toolset.name}.{tool.key}"
        for reason in lowered.refusals:
            fix = "simplify the schema, or drop fewer keywords from the target"
            yield Diagnostic(
                "not-accepted", f"{on} refuses {reason}", tool.mark, fix, tool=label
            )
        for change in lowered.changes:
            message = f"{on}, {'.'.join(filter(None, (tool.key, change.where)))}: {change.message}"
            yield Diagnostic(
                change.id,
                message,
                change.mark or tool.mark,
                f"see why with `toolbake show {label} --target {target.endpoint.name} --diff`",
                IDS[change.id][0],
                label,
            )
    most = target.endpoint.limits.get("tools")
    if most and len(tools) > ADVISED_TOOLS:
        verb = "refuses" if len(tools) > most else "may refuse"
        message = f"{on} {verb} a request with all {len(tools)} tools of this file"
        fix = "split the toolset, or send a part of it with Toolbox.select"
        yield Diagnostic(
            "too-many-tools", message, toolset.tools[0].mark, fix, "warning"
        )
