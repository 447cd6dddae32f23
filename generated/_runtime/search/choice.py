"""`Toolbox.select`: from ranked tools to those that are kept, by pins, a limit and a budget."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ..core.calls import Target
from ..core.target import tools_of
from ..core.tool import Tool, compiled
from ..toolbox.catalogue import Catalogue
from ..toolbox.tokens import estimate_tokens
from .ranking import ranking_of

Tools: TypeAlias = list[Tool[Any, Any]]


def select(
    catalogue: Catalogue,
    text: str,
    limit: int | None,
    pinned: object,
    whole_toolsets: bool,
    max_tokens: int | None,
    target: Target | None,
    embed: Any,
) -> Iterator[str]:
    _check_options(text, limit, max_tokens, target, embed)
    pins, tools = pinned_tools(pinned, catalogue.tools), catalogue.tools.values()
    ranked = ranking_of(catalogue).relevant(text, embed)
    if not ranked:
        ranked, limit = list(tools), None
    groups = _by_toolset(ranked, tools) if whole_toolsets else ([t] for t in ranked)
    return _kept(pins, groups, limit, max_tokens, target)


def _check_options(
    text: object, limit: object, max_tokens: object, target: object, embed: object
) -> None:
    if not isinstance(text, str):
        raise TypeError(f"select takes the request as a str, not {type(text).__name__}")
    for name, number in (("limit", limit), ("max_tokens", max_tokens)):
        if number is not None and (type(number) is not int or number < 1):
            raise ValueError(f"{name} must be 1 or more, or None, not {number!r}")
    if not isinstance(target, Target | None):
        raise TypeError(f"target must be one of `targets`, not {target!r}")
    if embed is not None and not callable(embed):
        raise TypeError(f"embed must be a function, not {embed!r}")


def pinned_tools(pinned: object, tools: Mapping[str, Tool[Any, Any]]) -> Tools:
    """The tools that `pinned` names. A toolset pins those of its tools that the Toolbox holds."""
    if isinstance(pinned, Iterable) and not isinstance(pinned, str):
        return list({t: None for item in pinned for t in pinned_tools(item, tools)})
    if isinstance(pinned, str):
        held = [tools[pinned]] if pinned in tools else []
    else:
        held = [tool for tool in tools_of([pinned]) if tools.get(tool.name) is tool]
    if not held:
        raise ValueError(f"cannot pin {pinned!r}: it is not in this Toolbox")
    return held


def _by_toolset(ranked: Tools, tools: Iterable[Tool[Any, Any]]) -> list[Tools]:
    """The tools grouped by toolset, with the groups in the order of their best tools."""
    groups: dict[object, Tools] = {compiled(tool).toolset: [] for tool in ranked}
    for tool in tools:
        if compiled(tool).toolset in groups:
            groups[compiled(tool).toolset].append(tool)
    return list(groups.values())


def _kept(
    pinned: Tools,
    groups: Iterable[Tools],
    limit: int | None,
    max_tokens: int | None,
    target: Target | None,
) -> Iterator[str]:
    """The pinned tools, then up to `limit` groups. One that does not fit is passed over."""

    def cost(tools: Tools) -> int:
        return sum(_tokens(tool, target) for tool in tools) if max_tokens else 0

    budget, spent = max_tokens or 0, cost(pinned)
    if spent > budget:
        raise ValueError(
            f"the pinned tools take about {spent} tokens, and max_tokens is {budget}"
        )
    yield from (tool.name for tool in pinned)
    taken, held = 0, set(pinned)
    for group in groups:
        if taken == limit:
            return
        new = [tool for tool in group if tool not in held]
        if new and (total := spent + cost(new)) <= budget:
            taken, spent = taken + 1, total
            yield from (tool.name for tool in new)


def _tokens(tool: Tool[Any, Any], target: Target | None) -> int:
    if target is None:
        schema = compiled(tool).offered_schema
        entry = {"name": tool.name, "description": tool.description, "schema": schema}
    else:
        entry = compiled(tool).toolset.entry(target.name, compiled(tool).on(target))
    return estimate_tokens(json.dumps(entry, ensure_ascii=False, separators=(",", ":")))
