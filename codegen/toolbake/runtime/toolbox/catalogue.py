"""What a Toolbox holds: its tools, each with its handler and policy, and its settings."""

from __future__ import annotations

import re
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import iscoroutinefunction
from types import MappingProxyType
from typing import Any, TypeAlias

from ..core.calls import Call, Result, Target
from ..core.faults import Repair
from ..core.package import packages
from ..core.policy import Policy
from ..core.records import ToolRecord
from ..core.target import target_record
from ..core.tool import Bound, Tool, builtin_tools, compiled
from ..core.toolset import BUILTIN, slots_of_package
from .callers import GivenValues, Scope
from .stores import StoreBreaker

Approve: TypeAlias = Callable[[Call], bool | Awaitable[bool]]
Around: TypeAlias = (
    Callable[[Call, Callable[[], Result]], Result]
    | Callable[[Call, Callable[[], Awaitable[Result]]], Awaitable[Result]]
)
Within: TypeAlias = Callable[
    [Call], AbstractContextManager[Any] | AbstractAsyncContextManager[Any]
]
KeepTree: TypeAlias = dict[str, "KeepTree | None"]
"""The keys of an object that a spec's `keep` lets the model see. None keeps all below a key."""

_KEPT_SUBSETS = 64
_READER, _SPARE = "read_result", "toolbake_"


class Entry:
    """One tool of a Toolbox."""

    def __init__(self, bound: Bound, policy: Policy, is_answer: bool = False) -> None:
        self.bound = bound
        self.tool, self.function, self.check = (
            bound._tool,
            bound._function,
            bound._check,
        )
        self.compiled = compiled(self.tool)
        self.policy = policy
        self.is_answer = is_answer
        """Its arguments are a conversation's final answer, so no handler runs."""
        self.toolset = self.compiled.toolset.name
        self.is_builtin = self.toolset == BUILTIN
        """The Toolbox answers it itself."""
        self.is_reader = self.is_builtin and self.tool.name.endswith(_READER)
        self.writes = policy.effect != "read"
        self.uncut_length = policy.max_result_tokens or sys.maxsize
        """A result of no more characters than this is surely within its limit."""
        self.needs_approval = policy.needs_approval
        """Whether any of its calls can. `Invocation` knows whether one does."""
        self.inline = policy.timeout is None or iscoroutinefunction(self.function)
        """Whether the handler is called on the run's own thread."""

    @cached_property
    def slots(self) -> frozenset[str]:
        """The names of the values that it takes from `Toolbox.given`."""
        return frozenset(self.compiled.record.get("uses", ()))

    @cached_property
    def relays(self) -> bool:
        """Whether its calls go to another service."""
        return "http" in self.compiled.record or "mcp" in self.compiled.record

    @cached_property
    def minds_caller(self) -> bool:
        """False for a plain read, which is the same whoever calls and however often."""
        guarded = self.writes or self.needs_approval
        return bool(guarded or self.policy.cache or self.relays)

    @cached_property
    def labels(self) -> frozenset[str]:
        """The words by which `Toolbox.only` picks it."""
        return frozenset(_labels_of(self.tool.name, self.compiled.record))

    @cached_property
    def keep(self) -> KeepTree | None:
        return keep_tree(self.compiled.record.get("keep", ()))


class Catalogue:
    """`whole` is the catalogue that `only` or `select` took these entries from."""

    def __init__(
        self, entries: Mapping[str, Entry], whole: Catalogue | None = None
    ) -> None:
        self.entries = entries
        self.whole: Catalogue = whole or self
        self.tools: Mapping[str, Tool[Any, Any]] = MappingProxyType(
            {name: entry.tool for name, entry in entries.items()}
        )
        self._by_target: dict[str, Mapping[str, Entry]] = {}
        self._by_labels: dict[frozenset[str], Catalogue] = {}
        self.ranking: Any = None
        """The index for searches, once one has made it."""

    @property
    def package(self) -> str:
        """The generated package of its first tool, which has its targets."""
        entries = self.whole.entries.values()
        return next((e.compiled.toolset.package for e in entries), packages[0])

    @cached_property
    def can_cut(self) -> bool:
        """Whether a result may be cut, so that `reader` must be offered beside these tools."""
        entries = self.entries.values()
        return any(e.policy.max_result_tokens and not e.is_answer for e in entries)

    @cached_property
    def reader(self) -> Entry:
        tool = self.builtin(_READER)
        return Entry(tool.bind(id), tool.policy)

    def builtin(self, name: str) -> Tool[Any, Any]:
        """A tool of ours, under its spare name if a tool of the user's has this one."""
        return builtin_tools(self.package)[_SPARE * (name in self._taken) + name]

    @cached_property
    def _taken(self) -> set[str]:
        return {re.sub(r"[^\w-]", "_", name) for name in self._every_name(None)}

    def subset(self, names: Iterable[str]) -> Catalogue:
        return Catalogue({name: self.entries[name] for name in names}, self.whole)

    def with_policy(self, **changes: Any) -> Catalogue:
        entries = {
            name: Entry(entry.bound, replace(entry.policy, **changes))
            for name, entry in self.whole.entries.items()
        }
        return Catalogue(entries).subset(self.entries)

    def labelled(self, labels: frozenset[str]) -> Catalogue:
        """The tools that have one of these names or tags. A service asks this per request."""
        if (subset := self._by_labels.get(labels)) is None:
            subset = self.subset(
                n for n, e in self.entries.items() if e.labels & labels
            )
            if len(self._by_labels) < _KEPT_SUBSETS:
                self._by_labels[labels] = subset
        return subset

    def require_slots(self, names: Collection[str]) -> None:
        """Raises for a name that is no slot of any tool in the generated packages.

        A conversation's `output` tool takes its values from a Toolbox that need not hold it.
        """
        known = self._slots if self._slots.issuperset(names) else self._package_slots
        self._require(names, known, "given", "`valueFrom` or `enumFrom` name")

    def require_labels(self, labels: Iterable[str]) -> None:
        """Raises for a word that names or tags none of these tools, nor another in their specs."""
        self._require(labels, self._labels, "only", "tool's name or tag")

    def _require(
        self, names: Iterable[str], known: set[str], method: str, kind: str
    ) -> None:
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f'expected text, as in only("a", "b"), not {name!r}')
            if name not in known:
                from .overrides import require_known

                require_known(name, sorted(known), f"Toolbox.{method}", kind)

    @cached_property
    def lists(self) -> set[str]:
        """The names that `enumFrom` uses."""
        records = (record for _, record in self._records)
        return {slot["name"] for each in records for slot in each.get("enum_slots", ())}

    @cached_property
    def _slots(self) -> set[str]:
        return {name for _, record in self._records for name in record.get("uses", ())}

    @cached_property
    def _package_slots(self) -> set[str]:
        return self._slots.union(*map(slots_of_package, packages))

    @cached_property
    def _labels(self) -> set[str]:
        return {word for each in self._records for word in _labels_of(*each)}

    @cached_property
    def _records(self) -> list[tuple[str, ToolRecord]]:
        toolsets = {entry.compiled.toolset for entry in self.entries.values()}
        return [each for toolset in toolsets for each in toolset.records.items()]

    def offered_on(self, target: Target | None) -> Mapping[str, Entry]:
        """The entries by the names that a target's model sees."""
        if target is None:
            return self.entries
        try:
            return self._by_target[target.name]
        except (KeyError, AttributeError):
            target_record(target)  # raises for what is no target
        offered = {e.compiled.name_on(target): e for e in self.entries.values()}
        return self._by_target.setdefault(target.name, offered)

    def find(self, call: Call) -> Entry | None:
        return self.lookup(call)[0]

    def lookup(self, call: Call) -> tuple[Entry | None, tuple[Repair, ...]]:
        """The tool that a call means, and the repair if its name needed one.

        A description may name a renamed tool as its spec does, so that name is found too.
        """
        if not isinstance(call, Call):
            raise TypeError(f"expected a Call, not {call!r}")
        name = call.name
        if not isinstance(name, str):
            return None, ()
        if entry := self.offered_on(call.target).get(name) or self.entries.get(name):
            return entry, ()
        may_read = name in (_READER, _SPARE + _READER) and self.whole.can_cut
        if may_read and name == self.whole.reader.tool.name:
            return self.whole.reader, ()

        from ..core.repair import repair_name

        # Among all tools: the name of one that `only` left out must not reach another.
        known = self.whole._every_name(call.target)
        repairs: tuple[Repair, ...] = ()
        if name not in known and (repaired := repair_name(name, known)):
            name, repairs = repaired[0], (repaired[1],)
        entry = self.entries.get(known.get(name, ""))
        if entry is None or (repairs and not entry.policy.repair):
            return None, ()
        return entry, repairs

    def _every_name(self, target: Target | None) -> dict[str, str]:
        """Each name that a call may use, aliases included, with the tool's own name."""
        names = {
            alias: name
            for name, entry in self.entries.items()
            for alias in entry.compiled.aliases_on(target)
        }
        for spelling in (self.entries, self.offered_on(target)):
            names.update({key: entry.tool.name for key, entry in spelling.items()})
        return names


Found: TypeAlias = tuple[Entry | None, tuple[Repair, ...], Call]
"""The tool that a call means, what was mended to find it, and the call as that tool gets it."""


@dataclass(frozen=True, slots=True)
class Settings:
    """A Toolbox's arguments, checked, with what its methods such as `given` have changed."""

    catalogue: Catalogue
    concurrency: int
    approve: Approve | None
    store: StoreBreaker
    scope: Scope
    cached_toolsets: frozenset[str]
    """Those whose reads the store may hold."""
    around: Around | None
    within: Within | None
    common_policy: Mapping[str, Any]
    """The policy overrides under "*"."""
    values: GivenValues
    search: Any = None
    """For `Toolbox.searchable`: a `search.searchable.Searchable`."""

    def lookup(self, call: Call) -> Found:
        if self.search is None:
            entry, repairs = self.catalogue.lookup(call)
            return entry, repairs, call
        found: Found = self.search.lookup(self.catalogue, call)
        return found

    def find(self, call: Call) -> Entry | None:
        return self.lookup(call)[0]

    def offered(self, wire: str) -> list[Entry]:
        """What a request on this wire lists: the user's tools, and then ours."""
        catalogue = self.catalogue
        if self.search is None:
            reader = [catalogue.whole.reader] if catalogue.can_cut else []
            return [*catalogue.entries.values(), *reader]
        self.require_values()
        entries: list[Entry] = self.search.offered(catalogue, wire == "mcp")
        return entries

    def require_values(self) -> None:
        """Raises if a tool needs a value that `Toolbox.given` did not supply."""
        for entry in self.catalogue.entries.values():
            if entry.slots:
                entry.compiled.host_values(self.values)


def keep_tree(paths: Iterable[Sequence[str]]) -> KeepTree | None:
    """`[["id"], ["owner", "name"]]` gives `{"id": None, "owner": {"name": None}}`."""
    below: dict[str, list[Sequence[str]]] = {}
    for path in paths:
        if not path:
            return None
        below.setdefault(path[0], []).append(path[1:])
    return {key: keep_tree(rest) for key, rest in below.items()} or None


def _labels_of(name: str, record: ToolRecord) -> list[str]:
    return [name, *record.get("tags", ()), *record.get("aliases", ())]
