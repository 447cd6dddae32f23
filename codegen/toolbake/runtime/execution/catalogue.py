"""A Toolbox's tools, each with its handler and its policy in force, found by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING

from ..calls import Call
from ..tools.policy import Policy
from ..tools.tool import Bound
from .driver import is_async

if TYPE_CHECKING:
    from ..tools.target import Target


class Entry:
    __slots__ = ("function", "inline", "policy", "tool", "toolset", "writes")

    def __init__(self, bound: Bound, policy: Policy) -> None:
        self.tool, self.function = bound._tool, bound._function
        self.policy = policy
        self.toolset = self.tool._toolset.name
        self.writes = policy.effect != "read"
        self.inline = policy.timeout is None or is_async(self.function)


class Catalogue:
    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self.entries = entries
        self.tools = MappingProxyType({name: e.tool for name, e in entries.items()})
        self._seen: dict[Target | None, Mapping[str, Entry]] = {None: entries}

    def seen_on(self, target: Target | None) -> Mapping[str, Entry]:
        """By the names that a target's model sees."""
        if target is not None and target not in self._seen:
            self._seen[target] = {
                entry.tool._name_on(target): entry for entry in self.entries.values()
            }
        return self._seen[target]

    def find(self, call: Call) -> Entry | None:
        """A description may name a renamed tool as its spec does, so that is found too."""
        if not isinstance(call, Call):
            raise TypeError(f"expected a Call, not {call!r}")
        if not isinstance(call.name, str):
            return None
        return self.seen_on(call.target).get(call.name) or self.entries.get(call.name)


def by_name(groups: Iterable[object]) -> dict[str, Bound]:
    """What was given to a Toolbox, as tool name -> its binding."""
    named: dict[str, Bound] = {}
    for bound in _flattened(groups):
        first = named.setdefault(bound._tool.name, bound)
        if first._tool is not bound._tool:
            raise ValueError(
                f"{first._tool!r} and {bound._tool!r} have one name; "
                "give one of their specs a `prefix`"
            )
        if first != bound:
            raise ValueError(f"{bound._tool!r} is bound to two handlers")
    return named


def _flattened(groups: Iterable[object]) -> Iterator[Bound]:
    for group in groups:
        if isinstance(group, Bound):
            yield group
        elif isinstance(group, (list, tuple)):
            yield from _flattened(group)
        else:
            raise TypeError(
                "a Toolbox takes what <toolset>.bind(handlers) or tool.bind(function) "
                f"returns, not {group!r}"
            )
