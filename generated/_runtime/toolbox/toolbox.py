"""The Toolbox: tools tied to their handlers, with the policy that runs them."""

from __future__ import annotations

from collections.abc import (
    Callable,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
    ValuesView,
)
from copy import deepcopy
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self, SupportsFloat

from ..core.calls import Call, Result, Target
from ..core.package import load
from ..core.policy import Policy
from ..core.target import GivenTools
from ..core.tool import Bound, Tool
from .callers import GivenValues, Scope
from .catalogue import Approve, Around, Catalogue, Entry, Settings, Within
from .run import Run
from .scheduler import run_blocking, run_on_loop
from .stores import Memory, Store, StoreBreaker

__all__ = ["Toolbox"]


class Toolbox:
    """Runs a model's calls. One Toolbox can serve many threads and tasks at once.

    Args:
        bound: What `<toolset>.bind(handlers)` and `tool.bind(function)` return.
        concurrency: The most calls of one run that are under way at once: by default 5,
            or 1 with `within`.
        policy: Changes to what the specs say, by tool name or "*" for every tool,
            such as `{"*": {"timeout": 5}}`.
        approve: Is given each call that needs approval, and returns True to let it run.
        cache: A store from `stores`; by default, a `Memory` of this Toolbox's own.
        cache_scope: Who shares cached results: a user's id, a function that gives it, or
            "everyone". By default they stay with one Conversation, connection or run.
        around: Is given each call and `proceed`, and returns what `proceed()` gives.
        within: Is given a call, and returns a sync or async context manager, such as a
            transaction. Each attempt runs inside one, and a failure leaves it by an exception.
    """

    def __init__(
        self,
        *bound: Bound | Sequence[Bound],
        concurrency: int | None = None,
        policy: Mapping[str, Mapping[str, Any]] | None = None,
        approve: Approve | None = None,
        cache: Store | None = None,
        cache_scope: Scope = None,
        around: Around | None = None,
        within: Within | None = None,
    ) -> None:
        if concurrency is None:  # a database session is seldom safe to share
            concurrency = 5 if within is None else 1
        if type(concurrency) is not int or concurrency < 1:
            raise ValueError(f"concurrency must be 1 or more, not {concurrency!r}")
        for name, function in (("approve", approve), ("around", around)):
            if function is not None and not callable(function):
                raise TypeError(f"{name} must be a function, not {function!r}")
        is_manager = hasattr(type(within), "__exit__") or hasattr(
            type(within), "__aexit__"
        )
        if within is not None and (is_manager or not callable(within)):
            raise TypeError(
                "within must be a function that gives a context manager for each attempt, "
                f"as in `lambda call: session.begin()`, not {within!r}"
            )
        if not isinstance(cache, Store | None):
            raise TypeError(
                f"cache must be a store such as stores.Redis(client), not {cache!r}"
            )
        if not (isinstance(cache_scope, str | int | None) or callable(cache_scope)):
            raise TypeError(
                f"cache_scope must be a str, an int or a function, not {cache_scope!r}"
            )
        named = _by_name(bound)
        policies = {name: each._tool.policy for name, each in named.items()}
        common: dict[str, Any] = {}
        if policy is not None:
            from .overrides import overridden

            policies, common = overridden(policies, policy)
        entries = {name: Entry(named[name], policies[name]) for name in named}
        # Another Toolbox on the same store may cache what this one does not.
        reads = (e for e in entries.values() if not e.writes)
        cached = {e.toolset for e in reads if e.policy.cache or cache is not None}
        self._settings = Settings(
            Catalogue(entries),
            concurrency,
            approve,
            StoreBreaker.of(Memory() if cache is None else cache),
            cache_scope,
            frozenset(cached),
            around,
            within,
            common,
            GivenValues(),
        )

    def __repr__(self) -> str:
        return f"<Toolbox of {len(self.tools)} tools>"

    @property
    def tools(self) -> Mapping[str, Tool[Any, Any]]:
        """By name, in the order given."""
        tools, values = self._settings.catalogue.tools, self._settings.values
        return GivenTools(tools, values) if values else tools

    @property
    def policies(self) -> Mapping[str, Policy]:
        """Each tool's policy in force: its spec's, with this Toolbox's overrides."""
        entries = self._settings.catalogue.entries
        return MappingProxyType({name: e.policy for name, e in entries.items()})

    def _offered(self, wire: str) -> tuple[GivenTools, list[Tool[Any, Any]]]:
        """For `Target.tools`: the user's tools that a request lists, and ours."""
        entries = self._settings.offered(wire)
        tools = {e.tool.name: e.tool for e in entries if not e.is_builtin}
        own = [entry.tool for entry in entries if entry.is_builtin]
        return GivenTools(tools, self._settings.values), own

    def run(self, calls: Iterable[Call]) -> list[Result]:
        """One result for each call, in order. No fault of a model or a handler raises."""
        return run_blocking(Run(self._settings, calls).answer)

    async def arun(self, calls: Iterable[Call]) -> list[Result]:
        """`run` for async code. To cancel it cancels its async handlers."""
        return await run_on_loop(Run(self._settings, calls).answer)

    def given(self, /, **values: Any) -> Self:
        """A Toolbox whose `valueFrom` and `enumFrom` slots hold these values.

        All else is shared, and so are the values given before. A value that no tool
        takes, or that does not fit its slot, is a ValueError.
        """
        catalogue = self._settings.catalogue
        catalogue.whole.require_slots(values)
        merged = GivenValues(self._settings.values)
        for name, value in values.items():  # such as `d.keys()`, which cannot be copied
            is_view = isinstance(value, KeysView | ValuesView)
            merged[name] = deepcopy(list(value) if is_view else value)
        for entry in catalogue.entries.values():
            if entry.slots <= merged.keys() and not entry.slots.isdisjoint(values):
                entry.compiled.host_values(merged)
        return self._with(values=merged)

    def only(self, *names_or_tags: str) -> Self:
        """A Toolbox with just the tools that have one of these names or tags.

        A tool that is left out cannot run. Handlers, policy, cache and values are shared.
        """
        catalogue = self._settings.catalogue
        catalogue.whole.require_labels(names_or_tags)
        return self._with(catalogue=catalogue.labelled(frozenset(names_or_tags)))

    def select(
        self,
        text: str,
        limit: int | None = 10,
        *,
        pinned: object = (),
        whole_toolsets: bool = False,
        max_tokens: int | None = None,
        target: Target | None = None,
        embed: Callable[[list[str]], Iterable[Iterable[SupportsFloat]]] | None = None,
    ) -> Toolbox:
        """The tools that `text` is about, best first; all of them if nothing matches.

        A tool that is left out cannot run. Handlers, policy and cache are shared.

        Args:
            limit: The most tools to pick, beside the pinned ones.
            pinned: Tool names, tools or toolsets to keep, whatever the text says.
            whole_toolsets: Pick toolsets; `limit` then counts those.
            max_tokens: The most that their definitions may take, as estimated.
            target: Whose definitions `max_tokens` measures; by default, the specs'.
            embed: Is given a list of texts, and returns a vector for each.
        """
        catalogue = self._settings.catalogue
        names = load(".search.choice", "Toolbox.select").select(
            catalogue, text, limit, pinned, whole_toolsets, max_tokens, target, embed
        )
        return self._with(catalogue=catalogue.subset(names))

    def searchable(self, pinned: object = ()) -> Self:
        """A Toolbox that offers the pinned tools, and the rest through a search.

        The model finds a tool with `search_tools`, and runs it with `call_tool`, under all
        its guards. `pinned` takes tool names, tools or toolsets.
        """
        module = load(".search.searchable", "Toolbox.searchable")
        return self._with(search=module.searchable(self._settings.catalogue, pinned))

    def _with(self, **changes: Any) -> Self:
        """A copy with some of its settings replaced."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _settings=replace(self._settings, **changes))
        return other


def settings_of(toolbox: Toolbox) -> Settings:
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"expected a Toolbox of this package, not {toolbox!r}")
    return toolbox._settings


def _by_name(groups: Iterable[object]) -> dict[str, Bound]:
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
