"""A request's `tools` value, picked from the entries that were built. No schema is read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .tool import Bound, Tool
from .toolset import Toolset

if TYPE_CHECKING:
    from .target import Target

_GROUP = "functionDeclarations"


def tools_of(sources: Iterable[object]) -> Iterator[Tool[Any, Any]]:
    """The tools of toolset modules, toolboxes, tools, and collections of those."""
    for source in sources:
        if isinstance(source, Tool):
            yield source
        elif isinstance(source, Bound):
            yield source._tool
        elif isinstance(source, (list, tuple)):
            yield from tools_of(source)
        else:
            named = getattr(source, "TOOLS", getattr(source, "tools", source))
            if not isinstance(named, Mapping):
                raise TypeError(f"expected a toolset, a Toolbox or a tool: {source!r}")
            yield from tools_of(named.values())


class Listing:
    """One target's entries. `limits` caps what one request may hold of each kind."""

    def __init__(
        self,
        target: Target,
        limits: Mapping[str, int],
        search_tool: Mapping[str, Any] | None,
    ) -> None:
        self._target = target
        self._limits = limits
        self._search_tool = search_tool
        self._entries: dict[Toolset, dict[str, tuple[Any, dict[str, Any]]]] = {}

    def entry(self, tool: Tool[Any, Any]) -> tuple[Any, dict[str, Any]]:
        """A tool's entry (shared: do not change it), and what else was built for it."""
        toolset = tool._toolset
        if toolset not in self._entries:
            listed = toolset.read(f"schemas/{self._target.name}")
            entries = listed[0].get(_GROUP, listed)
            built = toolset.targets[self._target.name]
            self._entries[toolset] = {
                name: (entry, built.get(name, {}))
                for name, entry in zip(toolset.tools, entries, strict=False)
            }
        return self._entries[toolset][tool.name]

    def request_value(self, sources: Iterable[object]) -> list[Any]:
        entries: list[Any] = []
        owners: dict[str, Tool[Any, Any]] = {}
        spent: Counter[str] = Counter()
        deferred = False
        for tool in dict.fromkeys(tools_of(sources)):
            entry, built = self.entry(tool)
            other = owners.setdefault(built.get("name", tool.name), tool)
            if other is not tool:
                raise ValueError(
                    f"{other!r} and {tool!r} have one name; "
                    "give one of their specs a `prefix`"
                )
            if "cost" in built:
                spent.update(built["cost"])
            deferred = deferred or "deferred" in built
            entries.append(entry.copy())  # callers add keys such as cache_control
        spent["tools"] = len(entries)
        self._refuse_excess(spent)
        if deferred and self._search_tool:
            entries.append(dict(self._search_tool))
        grouped = entries and self._target._wire_name == "gemini"
        return [{_GROUP: entries}] if grouped else entries

    def _refuse_excess(self, spent: Counter[str]) -> None:
        over = [
            f"{spent[kind]} {kind} (at most {most})"
            for kind, most in self._limits.items()
            if spent[kind] > most
        ]
        if over:
            raise ValueError(
                f"too much for one request to {self._target.name}: {', '.join(over)}; "
                "send fewer toolsets, narrow them with Toolbox.select, "
                "or use a target without this limit"
            )
