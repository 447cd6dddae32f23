"""The Toolbox: tools tied to their handlers, and the one door to running them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .calls import Call, Result
from .execution.caching import Cache, Scope
from .execution.catalogue import Catalogue, Entry, by_name
from .execution.step import Approve, Around, Executor
from .execution.sync_driver import SyncDriver
from .execution.turn import run_turn
from .execution.window import Window
from .stores import Memory, Store
from .tools.tool import Bound, Tool

if TYPE_CHECKING:
    from .selection.ranking import Ranking
    from .selection.vectors import Embed
    from .tools.target import Target


class Toolbox:
    """Runs a model's calls. One Toolbox can serve many threads and tasks at once.

    Args:
        bound: What `<toolset>.bind(handlers)` and `tool.bind(function)` return.
        concurrency: The most calls of one run that are under way at once.
        policy: Changes to what the specs say, by tool name or "*" for every tool,
            such as `{"*": {"timeout": 5}}`.
        approve: Is given each call that needs approval, and returns True to let it run.
        cache: A store from `stores`; by default, a `Memory` of this Toolbox's own.
        cache_scope: Whose entries these are: a user's id, or a function that gives it.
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
        caching = Cache(Memory() if cache is None else cache, cache_scope)
        catalogue = _catalogue(by_name(bound), policy)
        self._setup = Executor(catalogue, concurrency, approve, caching, around)
        self._ranking: Ranking | None = None

    def __repr__(self) -> str:
        return f"<Toolbox of {len(self.tools)} tools>"

    @property
    def tools(self) -> Mapping[str, Tool[Any, Any]]:
        """By name, in the order given."""
        return self._setup.catalogue.tools

    def run(self, calls: Iterable[Call]) -> list[Result]:
        """One result for each call, in order. No fault of a model or a handler raises."""
        driver = SyncDriver()
        return driver.run(run_turn(driver, self._setup, calls))

    async def arun(self, calls: Iterable[Call]) -> list[Result]:
        """`run` for async code. To cancel it cancels its async handlers."""
        from .execution.async_driver import AsyncDriver

        driver = AsyncDriver()
        return await driver.run(run_turn(driver, self._setup, calls))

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
            max_tokens: The most that all the definitions may take, as estimated.
            target: Whose definitions `max_tokens` measures; by default, the specs'.
            embed: Is given a list of texts, and returns a vector for each.
        """
        from .selection import choice, ranking

        choice.check_options(text, limit, max_tokens, target, embed)
        pins = choice.pinned_tools(pinned, self.tools)
        tools = self.tools.values()
        if self._ranking is None:
            self._ranking = ranking.Ranking(tools)
        ranked = self._ranking.relevant(text, embed)
        if not ranked:
            ranked, limit = list(tools), None
        groups = (
            choice.by_toolset(ranked, tools)
            if whole_toolsets
            else ([tool] for tool in ranked)
        )
        return self._subset(choice.kept(pins, groups, limit, max_tokens, target))

    def _subset(self, names: Iterable[str]) -> Toolbox:
        """These tools alone, in the order named, with all else shared."""
        entries = self._setup.catalogue.entries
        return self._with(catalogue=Catalogue({name: entries[name] for name in names}))

    def _with_one_window(self) -> Toolbox:
        """For callers that pass a turn's calls one at a time, in simultaneous runs.

        Its runs share the concurrency cap, and a write runs alone among all of them.
        """
        return self._with(window=Window(self._setup.concurrency))

    def _with(self, **changes: Any) -> Toolbox:
        other = object.__new__(type(self))
        vars(other).update(
            vars(self), _ranking=None, _setup=self._setup._replace(**changes)
        )
        return other


def _catalogue(
    named: Mapping[str, Bound], overrides: Mapping[str, Mapping[str, Any]] | None
) -> Catalogue:
    policies = {name: bound._tool.policy for name, bound in named.items()}
    if overrides is not None:
        from .execution.overrides import overridden

        policies = overridden(policies, overrides)
    return Catalogue({name: Entry(named[name], policies[name]) for name in named})
