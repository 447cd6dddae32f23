"""A Toolbox's `policy` argument: checked, and laid over what the specs say."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from math import inf
from typing import Any, get_args

from ..core.policy import Effect, Policy

_EVERY_TOOL = "*"
_CACHE_SECONDS = 300


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < inf


def _is_names(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and all(isinstance(n, str) for n in value)


_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "effect": (lambda v: v in get_args(Effect), " or ".join(get_args(Effect))),
    "timeout": (lambda v: v is None or _is_seconds(v) and v > 0, "seconds, or None"),
    "retries": (lambda v: type(v) is int and v >= 0, "a whole number, 0 or more"),
    "backoff": (_is_seconds, "seconds"),
    "cache": (
        lambda v: v is None or isinstance(v, bool) or _is_seconds(v),
        "seconds, True or False",
    ),
    "max_result_tokens": (
        lambda v: v is None or type(v) is int and v > 0,
        "a positive whole number, or None",
    ),
    "approval": (lambda v: isinstance(v, bool), "True or False"),
    "repair": (lambda v: isinstance(v, bool), "True or False"),
    "check_returns": (lambda v: v in ("error", "warn"), "'error' or 'warn'"),
    "after": (_is_names, "a list of tool names"),
}


def overridden(
    policies: Mapping[str, Policy], overrides: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Policy], dict[str, Any]]:
    """Each tool's policy, and the keys under "*". A tool's own keys win over those."""
    tools = list(policies)
    changes = {name: _checked(name, keys, tools) for name, keys in overrides.items()}
    result = {}
    for name, policy in policies.items():
        own = changes.get(name, {})
        result[name] = replace(policy, **changes.get(_EVERY_TOOL, {}) | own)
        if own.get("cache") and result[name].effect != "read":
            raise ValueError(f"policy[{name!r}]: only a `read` tool can be cached")
    order = {name: set(policy.after) - {name} for name, policy in result.items()}
    try:
        TopologicalSorter(order).prepare()
    except CycleError as error:
        circle = " -> ".join(error.args[1])
        raise ValueError(f"policy: `after` goes in a circle: {circle}") from None
    return result, changes.get(_EVERY_TOOL, {})


def _checked(name: str, keys: object, tools: Sequence[str]) -> dict[str, Any]:
    where = f"policy[{name!r}]"
    if not isinstance(keys, Mapping):
        raise TypeError(
            f"{where} must be a dict. The policy goes by tool name, or by '*' for "
            "every tool, as in policy={'*': {'timeout': 5}}"
        )
    if name != _EVERY_TOOL:
        require_known(name, tools, "policy", "tool of this Toolbox")
    changes = dict(keys)
    for key, value in changes.items():
        require_known(key, list(_KEYS), where, "policy key")
        allowed, expected = _KEYS[key]
        if not allowed(value):
            raise ValueError(f"{where}: {key} must be {expected}, not {value!r}")
    if "cache" in changes:
        seconds = changes["cache"]
        changes["cache"] = _CACHE_SECONDS if seconds is True else seconds or None
    if "after" in changes:
        changes["after"] = tuple(changes["after"])
        for other in changes["after"]:
            require_known(other, tools, where, "tool of this Toolbox")
    return changes


def require_known(name: str, known: Collection[str], where: str, kind: str) -> None:
    if name not in known:
        close = get_close_matches(str(name), known, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{where}: {name!r} is not a {kind}{hint}")
