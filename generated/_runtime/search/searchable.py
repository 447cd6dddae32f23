"""`Toolbox.searchable`: a few tools of ours, through which a model finds and calls all the others.

`call_tool` has no handler. A call of it is exchanged for the call that it carries before
anything else happens, so that call takes the same path as any other.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.calls import Call, carried_by
from ..core.faults import InvalidArguments, Repair, refusal
from ..core.json_data import read_arguments, text_of
from ..core.repair import read_repairing, repair_name
from ..toolbox.catalogue import Catalogue, Entry, Found
from .answers import describe, search
from .choice import pinned_tools
from .ranking import ranking_of

_KEYS = {"name", "arguments"}


@dataclass(frozen=True, slots=True)
class Searchable:
    pinned: tuple[str, ...]
    own: dict[str, Entry]
    """Our tools, by the names that the model sees."""
    carrier: Entry
    """`call_tool`."""
    read_carrier: Entry
    """`call_read_tool`, which only MCP offers."""

    def offered(self, catalogue: Catalogue, for_mcp: bool) -> list[Entry]:
        pinned = [catalogue.entries[n] for n in self.pinned if n in catalogue.entries]
        own = [e for e in self.own.values() if for_mcp or e is not self.read_carrier]
        return [*pinned, *own]

    def pinning(self, name: str, new: Catalogue, old: Catalogue) -> Searchable:
        """For a conversation's output tool, which `new` adds. A search need not find it."""
        new.ranking = ranking_of(old)
        return searchable(new, [*(n for n in self.pinned if n in new.entries), name])

    def lookup(self, catalogue: Catalogue, call: Call) -> Found:
        entry, repairs = self._named(catalogue, call)
        if entry is not self.carrier and entry is not self.read_carrier:
            return entry, repairs, call
        if carried := self._carried(catalogue, call, entry is self.read_carrier):
            inner, more, meant = carried
            may_repair = inner is None or inner.policy.repair
            if may_repair or not (repairs or more):
                return inner, (*repairs, *more), meant
        # As a call of the carrier itself it is invalid, and the model is told why.
        return None if repairs else entry, (), call

    def _named(
        self, catalogue: Catalogue, call: Call
    ) -> tuple[Entry | None, tuple[Repair, ...]]:
        is_named = isinstance(call, Call) and isinstance(call.name, str)
        name = call.name if is_named else ""
        if name in self.own:
            return self.own[name], ()
        entry, repairs = catalogue.lookup(call)
        if entry is None and name and (repaired := repair_name(name, self.own)):
            return self.own[repaired[0]], (repaired[1],)
        return entry, repairs

    def _carried(
        self, catalogue: Catalogue, call: Call, only_reads: bool
    ) -> Found | None:
        """Its arguments stay as they were written: an object, or on some targets JSON text."""
        try:
            data, repairs = _read(call.arguments)
        except InvalidArguments:
            return None
        if not (isinstance(data, dict) and data.keys() <= _KEYS):
            return None
        if not isinstance(data.get("name"), str):
            return None
        meant = carried_by(call, Call(data["name"], data.get("arguments"), call.id))
        entry, more = self._named(catalogue, meant)
        if entry is self.carrier or entry is self.read_carrier:
            return None
        if only_reads and entry is not None and entry.writes:
            return None
        return entry, (*repairs, *more), meant


def searchable(catalogue: Catalogue, pinned: object) -> Searchable:
    whole = catalogue.whole
    runner = whole.builtin("call_tool").name

    def entry(name: str, function: Callable[..., Any], refuse: str = "") -> Entry:
        tool = whole.builtin(name)
        check = partial(_refuse, refuse) if refuse else None
        return Entry(tool.bind(function, check), tool.policy)

    carrier = entry("call_tool", id, "is not a tool that a search finds")
    read_carrier = entry("call_read_tool", id, f"is not a read, so use {runner}")
    own = [
        entry("search_tools", search),
        entry("describe_tool", describe),
        carrier,
        read_carrier,
        whole.reader,
    ]
    names = tuple(tool.name for tool in pinned_tools(pinned, catalogue.tools))
    return Searchable(names, {e.tool.name: e for e in own}, carrier, read_carrier)


def _read(arguments: object) -> tuple[Any, list[Repair]]:
    try:
        return read_arguments(arguments), []
    except InvalidArguments:
        if (text := text_of(arguments)) is None:
            raise
    return read_repairing(text)


def _refuse(fault: str, _: object) -> None:
    """For a call that fits the carrier's schema, and still could not be exchanged."""
    raise refusal(("name",), fault)
