"""The Toolbox: tools tied to their handlers, with the policy that runs them."""

from __future__ import annotations

from collections.abc import Iterable, KeysView, Mapping, Sequence, ValuesView
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..core.calls import Call, Result, Target
from ..core.policy import Policy
from ..core.tool import Binding, Bound, Tool
from ..core.tool_list import GivenTools
from .answer import answer
from .callers import GivenValues, Scope
from .catalogue import Catalogue, Entry, by_name
from .executor import Approve, Around, Executor
from .store_breaker import StoreBreaker
from .stores import Memory, Store
from .sync_driver import SyncDriver
from .turn import Turn, steps_of

if TYPE_CHECKING:
    from ..search.ranking import Embed
    from .async_driver import AsyncDriver

__all__ = ["Toolbox"]


class Toolbox:
    """Runs a model's calls. One Toolbox can serve many threads and tasks at once.

    Args:
        bound: What `<toolset>.bind(handlers)` and `tool.bind(function)` return.
        concurrency: The most calls of one run that are under way at once.
        policy: Changes to what the specs say, by tool name or "*" for every tool,
            such as `{"*": {"timeout": 5}}`.
        approve: Is given each call that needs approval, and returns True to let it run.
        cache: A store from `stores`; by default, a `Memory` of this Toolbox's own.
        cache_scope: Who shares cached results: a user's id, a function that gives it, or
            "everyone". By default they stay with one Conversation, connection or run.
        around: Is given each call and `proceed`, and returns what `proceed()` gives.
    """

    def __init__(
        self,
        *bound: Bound | Sequence[Bound],
        concurrency: int = 5,
        policy: Mapping[str, Mapping[str, Any]] | None = None,
        approve: Approve | None = None,
        cache: Store | None = None,
        cache_scope: Scope = None,
        around: Around | None = None,
    ) -> None:
        if type(concurrency) is not int or concurrency < 1:
            raise ValueError(f"concurrency must be 1 or more, not {concurrency!r}")
        for name, function in (("approve", approve), ("around", around)):
            if function is not None and not callable(function):
                raise TypeError(f"{name} must be a function, not {function!r}")
        if not isinstance(cache, Store | None):
            raise TypeError(
                f"cache must be a store such as stores.Redis(client), not {cache!r}"
            )
        if not (isinstance(cache_scope, str | int | None) or callable(cache_scope)):
            raise TypeError(
                f"cache_scope must be a str, an int or a function, not {cache_scope!r}"
            )
        named = by_name(bound)
        policies = {name: each.tool.policy for name, each in named.items()}
        common: dict[str, Any] = {}
        if policy is not None:
            from .overrides import overridden

            policies, common = overridden(policies, policy)
        entries = {name: Entry(named[name], policies[name]) for name in named}
        # Another Toolbox on the same store may cache what this one does not.
        reads = (e for e in entries.values() if not e.writes)
        cached = {e.toolset for e in reads if e.policy.cache or cache is not None}
        self._executor = Executor(
            Catalogue(entries),
            concurrency,
            approve,
            StoreBreaker.of(Memory() if cache is None else cache),
            cache_scope,
            frozenset(cached),
            around,
            common,
            GivenValues(),
        )

    def __repr__(self) -> str:
        return f"<Toolbox of {len(self.tools)} tools>"

    @property
    def tools(self) -> Mapping[str, Tool[Any, Any]]:
        """By name, in the order given."""
        tools, values = self._executor.catalogue.tools, self._executor.values
        return GivenTools(tools, values) if values else tools

    @property
    def policies(self) -> Mapping[str, Policy]:
        """Each tool's policy in force: its spec's, with this Toolbox's overrides."""
        entries = self._executor.catalogue.entries
        return MappingProxyType({name: e.policy for name, e in entries.items()})

    @property
    def _builtin_tools(self) -> list[Tool[Any, Any]]:
        """What a request offers beside `tools`."""
        catalogue = self._executor.catalogue
        return [catalogue.whole.reader.tool] if catalogue.can_cut else []

    def run(self, calls: Iterable[Call]) -> list[Result]:
        """One result for each call, in order. No fault of a model or a handler raises."""
        driver, executor = SyncDriver(), self._executor
        steps = steps_of(executor, calls)
        if len(steps) == 1:  # there is nothing to order
            return [driver.run(answer(driver, steps[0]))]
        return driver.run(Turn(driver, executor, steps).run())

    async def arun(self, calls: Iterable[Call]) -> list[Result]:
        """`run` for async code. To cancel it cancels its async handlers."""
        driver, executor = _async_driver()(), self._executor
        steps = steps_of(executor, calls)
        if len(steps) == 1:
            return [await driver.run(answer(driver, steps[0]))]
        return await driver.run(Turn(driver, executor, steps).run())

    def given(self, /, **values: Any) -> Self:
        """A Toolbox whose `valueFrom` and `enumFrom` slots hold these values.

        All else is shared, and so are the values given before. A value that no tool
        takes, or that does not fit its slot, is a ValueError.
        """
        catalogue = self._executor.catalogue
        catalogue.whole.require_slots(values)
        merged = GivenValues(self._executor.values)
        for name, value in values.items():  # such as `d.keys()`, which cannot be copied
            is_view = isinstance(value, KeysView | ValuesView)
            merged[name] = deepcopy(list(value) if is_view else value)
        for entry in catalogue.entries.values():
            if entry.slots <= merged.keys() and not entry.slots.isdisjoint(values):
                entry.compiled.host_values(merged)
        return changed(self, values=merged)

    def only(self, *names_or_tags: str) -> Self:
        """A Toolbox with just the tools that have one of these names or tags.

        A tool that is left out cannot run. Handlers, policy, cache and values are shared.
        """
        catalogue = self._executor.catalogue
        catalogue.whole.require_labels(names_or_tags)
        return changed(self, catalogue=catalogue.labelled(frozenset(names_or_tags)))

    def select(
        self,
        text: str,
        limit: int | None = 10,
        *,
        pinned: object = (),
        whole_toolsets: bool = False,
        max_tokens: int | None = None,
        target: Target | None = None,
        embed: Embed | None = None,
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
        from ..search import choice, ranking

        choice.check_options(text, limit, max_tokens, target, embed)
        pins = choice.pinned_tools(pinned, self.tools)
        tools = self.tools.values()
        catalogue = self._executor.catalogue
        if catalogue.ranking is None:
            catalogue.ranking = ranking.Ranking(tools)
        ranked = catalogue.ranking.relevant(text, embed)
        if not ranked:
            ranked, limit = list(tools), None
        groups = (
            choice.by_toolset(ranked, tools)
            if whole_toolsets
            else ([tool] for tool in ranked)
        )
        names = choice.kept(pins, groups, limit, max_tokens, target)
        return changed(self, catalogue=catalogue.subset(names))


@lru_cache
def _async_driver() -> type[AsyncDriver]:
    """asyncio is slow to import, and an import statement is slow to repeat."""
    from .async_driver import AsyncDriver

    return AsyncDriver


AnyToolbox = TypeVar("AnyToolbox", bound=Toolbox)


def executor_of(toolbox: Toolbox) -> Executor:
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"expected a Toolbox of this package, not {toolbox!r}")
    return toolbox._executor


def changed(toolbox: AnyToolbox, **fields: Any) -> AnyToolbox:
    """A copy of a Toolbox with some fields of its Executor replaced."""
    other = object.__new__(type(toolbox))
    vars(other).update(vars(toolbox), _executor=replace(toolbox._executor, **fields))
    return other


def with_answer_tool(toolbox: Toolbox, tool: Tool[Any, Any]) -> Toolbox:
    """With a tool that only validates: a valid call's `.value` is its typed arguments."""
    executor = executor_of(toolbox)
    catalogue = executor.catalogue
    own = catalogue.whole.entries.get(tool.name)
    if own is not None and own.tool is not tool:
        raise ValueError(f"{own.tool!r} and {tool!r} have one name")
    policy = own.policy if own else replace(tool.policy, **executor.common_policy)
    policy = replace(policy, effect="read", approval=False, cache=None)
    bound = Binding(tool, id, own.check if own else None)
    added = {tool.name: Entry(bound, policy, is_answer=True)}
    whole = Catalogue({**catalogue.whole.entries, **added})
    return changed(toolbox, catalogue=whole.subset({**catalogue.entries, **added}))
