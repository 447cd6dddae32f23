"""How a tool may be run. The spec sets it; a Toolbox can override it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

Effect: TypeAlias = Literal["read", "idempotent", "write", "destructive"]

_CACHE_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Policy:
    """Times are in seconds. None turns off the timeout, the cache or the cutting."""

    effect: Effect = "write"
    timeout: float | None = 30
    retries: int = 2
    cache: float | None = None
    max_result_tokens: int | None = 2000
    approval: bool | Literal["when"] = False
    """With "when", only the calls that match the spec's `approval: {when: ...}` need it."""
    after: tuple[str, ...] = ()
    """Names of tools, with their prefix, whose calls of the same turn come first."""
    backoff: float = 1
    """The wait before the first retry. It doubles with each one."""
    repair: bool = False
    """Whether an invalid call that has one clear meaning is mended and run."""
    check_returns: Literal["error", "warn"] = "error"
    """With "warn", a result that breaks `returns` is logged and still delivered."""

    @property
    def needs_approval(self) -> bool:
        """Whether any call can need it."""
        return bool(self.approval) or self.effect == "destructive"


def policy_in_words(policy: Policy) -> str:
    """Such as "write, needs approval"."""
    if not policy.needs_approval:
        return policy.effect
    need = "may need" if policy.approval == "when" else "needs"
    return f"{policy.effect}, {need} approval"


class ValueRule:
    """What a key's value must be: in words, and in the keywords of JSON Schema."""

    def __init__(self, wanted: str, **schema: Any) -> None:
        self.wanted, self.schema = wanted, schema

    def accepts(self, value: object) -> bool:
        try:
            return bool(self._validator.is_valid(value))
        except ValueError:  # it is not JSON data
            return False

    @cached_property
    def _validator(self) -> Any:
        import jsonschema_rs  # slow to import, and many programs never need it

        return jsonschema_rs.Draft202012Validator(self.schema)


FLAG = ValueRule("true or false", type="boolean")
COUNT = ValueRule(
    "a whole number, 0 or more", type="integer", minimum=0, exclusiveMaximum=2**63
)
POLICY_RULES = {
    "effect": ValueRule(
        "read, idempotent, write or destructive", enum=list(get_args(Effect))
    ),
    "timeout": ValueRule(
        "a number of seconds, or null", type=["number", "null"], exclusiveMinimum=0
    ),
    "retries": COUNT,
    "backoff": ValueRule("a number of seconds", type="number", minimum=0),
    "cache": ValueRule(
        "a number of seconds, true or false", type=["number", "boolean"], minimum=0
    ),
    "max_result_tokens": ValueRule(
        "a whole number above 0, or null",
        type=["integer", "null"],
        minimum=1,
        exclusiveMaximum=2**63,
    ),
    "approval": FLAG,
    "after": ValueRule("a list of tool names", type="array", items={"type": "string"}),
    "repair": FLAG,
    "check_returns": ValueRule("error or warn", enum=["error", "warn"]),
}


def policy_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """The policy keys among these valid ones, as a Policy holds them: `cache: true` is 300."""
    fields = {key: given[key] for key in given if key in POLICY_RULES}
    if "cache" in fields:
        seconds = fields["cache"]
        fields["cache"] = _CACHE_SECONDS if seconds is True else seconds or None
    for key, kind in (("retries", int), ("max_result_tokens", int), ("after", tuple)):
        if fields.get(key) is not None:
            fields[key] = kind(fields[key])
    return fields
