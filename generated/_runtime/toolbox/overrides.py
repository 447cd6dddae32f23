"""A Toolbox's `policy` argument: checked, and laid over what the specs say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..core.policy import POLICY_RULES, Policy, policy_fields

_EVERY_TOOL = "*"
# The validator would also take a Decimal for a number, and an enum's member for its value.
_PLAIN_TYPES = str, int, float, list, tuple, type(None)


def overridden(
    policies: Mapping[str, Policy], overrides: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Policy], dict[str, Any]]:
    """Each tool's policy, and the keys under "*". A tool's own keys win over those."""
    tools = list(policies)
    changes = {name: _checked(name, keys, tools) for name, keys in overrides.items()}
    result = {}
    for name, policy in policies.items():
        own = changes.get(name, {})
        keys = changes.get(_EVERY_TOOL, {}) | own
        if keys.get("effect") == "destructive" and policy.approval == "when":
            keys["approval"] = True
        result[name] = replace(policy, **keys)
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
    for key, value in keys.items():
        require_known(key, POLICY_RULES, where, "policy key")
        rule = POLICY_RULES[key]
        is_valid = isinstance(value, _PLAIN_TYPES) and rule.accepts(value)
        if not is_valid and (key, value) != ("cache", None):
            wanted = rule.wanted.replace("null", "None")
            raise ValueError(f"{where}: {key} must be {wanted}, not {value!r}")
    changes = policy_fields(keys)
    for other in changes.get("after", ()):
        require_known(other, tools, where, "tool of this Toolbox")
    return changes


def require_known(name: str, known: Collection[str], where: str, kind: str) -> None:
    if name not in known:
        close = get_close_matches(str(name), known, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{where}: {name!r} is not a {kind}{hint}")
