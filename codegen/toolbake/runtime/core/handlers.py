"""Ties a toolset's tools to the methods of a `Handlers` object."""

from collections.abc import Callable, Mapping
from typing import Any

from .tool import Bound, Tool


def bind_all(
    tools: Mapping[str, Tool[Any, Any]],
    methods: Mapping[str, Callable[[Any], Any]],
    checks: Mapping[str, Any] | None,
) -> tuple[Bound, ...]:
    """All three are keyed as `TOOLS` is."""
    checks = {} if checks is None else checks
    if not isinstance(checks, Mapping):
        raise TypeError('give a check for each tool: check={"tool_name": function}')
    if unknown := checks.keys() - tools.keys():
        raise ValueError(f"`check` names no tool of this toolset: {sorted(unknown)}")
    return tuple(tools[key].bind(methods[key], checks.get(key)) for key in tools)
