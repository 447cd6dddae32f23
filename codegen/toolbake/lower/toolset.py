"""Lowers a toolset for its targets: tool names, and the limits on a whole request."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..diagnostics import Diagnostic
from ..diagnostics.ids.targets import IDS
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import Change, LoweredTool
from ..names import distinct_name, portable_name
from ..runtime.core.json_data import literal
from .dialect import Dialect
from .output_schema import output_schema
from .passthrough import repeats_name
from .targets import ADVISED_TOOLS, ResolvedTarget
from .tool import ToolLowerer


@lru_cache(maxsize=4096)
def _portable_name(name: str) -> str:
    return portable_name(name, "tool")


def contested_names(names: Iterable[str]) -> frozenset[str]:
    """The portable names that several tools would share: "a.b" and "a_b" both give "a_b"."""
    counts = Counter(map(_portable_name, set(names)))
    return frozenset(name for name, count in counts.items() if count > 1)


class Lowerer:
    """Lowers each dialect once, however many targets use it. `contested` covers the whole project."""

    def __init__(self, toolset: ToolsetSpec, contested: Collection[str] = ()) -> None:
        self._toolset = toolset
        self._contested = {*contested, *contested_names(t.name for t in toolset.tools)}
        self._whole: dict[Dialect, dict[str, LoweredTool]] = {}
        self._outputs: dict[object, dict[str, Any] | None] = {}
        self._latest: ToolLowerer | None = None
        self._of_latest: dict[Dialect, LoweredTool] = {}

    def tools(self, target: ResolvedTarget) -> list[LoweredTool]:
        self._all(target.dialect)
        return [self.tool(tool, target) for tool in self._toolset.tools]

    def tool(self, tool: ToolSpec, target: ResolvedTarget) -> LoweredTool:
        """One tool. No other is lowered, unless the target's tools share a budget."""
        dialect = target.dialect
        shared = dialect.has_shared_budget
        lowered = self._all(dialect)[tool.name] if shared else self._one(tool, dialect)
        return self._for_wire(tool, lowered, target)

    def surroundings(self, tool: ToolSpec, target: ResolvedTarget) -> tuple[str, ...]:
        """What the other tools decide about this one: its name, and whether it may be strict."""
        name = self._name(tool, target)
        if not target.dialect.has_shared_budget:
            return (name,)
        changes = self._all(target.dialect)[tool.name].changes
        return name, *(c.message for c in changes if c.id == "not-strict")

    def _one(self, tool: ToolSpec, dialect: Dialect) -> LoweredTool:
        if dialect in self._whole:
            return self._whole[dialect][tool.name]
        if self._latest is None or self._latest.tool is not tool:
            self._latest, self._of_latest = ToolLowerer(tool), {}
        if dialect not in self._of_latest:
            lowered = self._latest.lower(dialect)
            if dialect.plain and lowered.refusals:
                lowered = self._plain(tool, dialect.plain, lowered.refusals)
            self._of_latest[dialect] = lowered
        return self._of_latest[dialect]

    def _all(self, dialect: Dialect) -> dict[str, LoweredTool]:
        """Every tool, by name. They are strict in spec order, as long as there is room."""
        if dialect in self._whole:
            return self._whole[dialect]
        tools: dict[str, LoweredTool] = {}
        spent: Counter[str] = Counter()

        def excess(cost: Mapping[str, int]) -> list[str]:
            return [
                f"over {most} {what} in one request"
                for what, most in dialect.request_limits.items()
                if spent[what] + cost.get(what, 0) > most
            ]

        for tool in self._toolset.tools:
            if dialect.plain and (
                over := excess({"strict tools": 1})
                or excess(self._one(tool, dialect).cost)
            ):
                tools[tool.name] = self._plain(tool, dialect.plain, over)
            else:
                tools[tool.name] = self._one(tool, dialect)
            spent.update(tools[tool.name].cost)
        self._whole[dialect] = tools
        return tools

    def _plain(self, tool: ToolSpec, plain: Dialect, why: Iterable[str]) -> LoweredTool:
        change = Change("not-strict", "", f"sent plain: {'; '.join(why)}", tool.mark)
        lowered = self._one(tool, plain)
        return replace(lowered, changes=(change, *lowered.changes))

    def _name(self, tool: ToolSpec, target: ResolvedTarget) -> str:
        if target.takes_name(tool.name):
            return tool.name
        name = _portable_name(tool.name)
        contested = name in self._contested
        return distinct_name(name, tool.name, "tool") if contested else name

    def _for_wire(
        self, tool: ToolSpec, lowered: LoweredTool, target: ResolvedTarget
    ) -> LoweredTool:
        if target.endpoint.envelope == "mcp" and tool.returns:
            # Tools that return one type share one Part.
            key = id(tool.returns), tool.keep, tool.policy.check_returns
            if key not in self._outputs:
                self._outputs[key] = output_schema(tool)
            lowered = replace(lowered, output=self._outputs[key])
        if (name := self._name(tool, target)) == tool.name:
            return lowered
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
    for tool, lowered in zip(toolset.tools, tools, strict=True):
        yield from tool_diagnostics(toolset, target, tool, lowered)
    yield from size_diagnostics(toolset, target)


def tool_diagnostics(
    toolset: ToolsetSpec, target: ResolvedTarget, tool: ToolSpec, lowered: LoweredTool
) -> Iterator[Diagnostic]:
    name, label = target.endpoint.name, f"{toolset.name}.{tool.key}"
    for reason in lowered.refusals:
        message = f'target "{name}" refuses {reason}'
        fix = "simplify the schema, or drop fewer keywords from the target"
        yield Diagnostic("not-accepted", message, tool.mark, fix, tool=label)
    fix = f"see why with `toolbake show {label} --target {name} --diff`"
    for change in lowered.changes:
        place = f"{tool.key}.{change.where}" if change.where else tool.key
        message, mark = f'target "{name}", {place}: {change.message}', change.mark
        yield Diagnostic(
            change.id, message, mark or tool.mark, fix, IDS[change.id][0], label
        )


def size_diagnostics(
    toolset: ToolsetSpec, target: ResolvedTarget
) -> Iterator[Diagnostic]:
    most, count = target.endpoint.limits.get("tools"), len(toolset.tools)
    if most and count > ADVISED_TOOLS:
        verb = "refuses" if count > most else "may refuse"
        message = f'target "{target.endpoint.name}" {verb} a request with all {count} tools of this file'
        fix = "split the toolset, or send a part of it with Toolbox.select"
        yield Diagnostic(
            "too-many-tools", message, toolset.tools[0].mark, fix, "warning"
        )
