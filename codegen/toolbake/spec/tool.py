"""One tool's entry in a spec, with its schemas already typed, to a ToolSpec."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..diagnostics import Mark
from ..documents import Map, plain
from ..ir import DEPRECATED, HostField, McpRoute, Part, Step, ToolSpec
from ..runtime.core.policy import Policy
from .files import SpecFile
from .http import checked_route
from .keep import kept_paths
from .parts import ToolSchemas
from .problems import Problems
from .structure import POLICY_KEYS
from .values import fault

_CACHE_SECONDS = 300


def tool_spec(
    file: SpecFile, key: str, schemas: ToolSchemas, problems: Problems
) -> ToolSpec:
    parameters, offered, returns, host_fields, enum_slots = schemas
    entry, defaults = file.spec["tools"][key], file.spec["defaults"]
    given = {**defaults, **entry}
    marks: dict[str, Mark] = {
        word: (entry if word in entry else defaults).marks[word] for word in given
    }
    if entry.get("cache") and given.get("effect") != "read":
        message, fix = "only a read is cached", "add `effect: read`, or remove it"
        problems.add("cache-needs-read", message, marks["cache"], fix)
    if "http" in entry and "mcp" in entry:
        message = 'a tool runs through "http" or through "mcp", not both'
        problems.add("wrong-value", message, entry.key_marks["mcp"], "remove one")
    http = entry.get("http")
    deprecated = entry.get("deprecated") or ""
    aliases = (_prefixed(file, alias) for alias in entry.get("aliases", ()))
    return ToolSpec(
        key=key,
        name=_prefixed(file, key),
        title=entry.get("title", ""),
        description=entry.get("description", ""),
        parameters=parameters,
        offered=offered,
        returns=returns,
        examples=tuple(_examples(entry, offered, host_fields, problems)),
        policy=_policy(file, key, given),
        defer=given.get("defer", False),
        mark=file.spec["tools"].key_marks[key],
        marks=marks,
        tags=tuple(dict.fromkeys((*defaults.get("tags", ()), *entry.get("tags", ())))),
        aliases=tuple(dict.fromkeys(aliases)),
        deprecated=DEPRECATED if deprecated is True else deprecated,
        keep=kept_paths(entry["keep"], returns, problems) if "keep" in entry else (),
        http=None if http is None else checked_route(http, parameters, problems),
        mcp=_mcp_route(entry["mcp"], key) if "mcp" in entry else None,
        host_fields=host_fields,
        enum_slots=enum_slots,
    )


def check_aliases(file: SpecFile, problems: Problems) -> None:
    """Report each alias that is also a tool of the file, or another tool's alias."""
    tools = file.spec["tools"]
    owners = {key: key for key in tools}
    for key, entry in tools.items():
        for index, alias in enumerate(entry.get("aliases", ())):
            owner = owners.setdefault(alias, key)
            if alias in tools or owner != key:
                what = "a tool" if alias in tools else f'an alias of "{owner}"'
                problems.of(f"{file.module}.{key}").add(
                    "duplicate-alias",
                    f'"{alias}" is already {what}',
                    entry["aliases"].marks[index],
                    "remove this alias",
                )


def _examples(
    entry: Map, offered: Part, host_fields: Sequence[HostField], problems: Problems
) -> Iterator[Any]:
    for index, example in enumerate(plain(entry.get("examples", ()))):
        hidden = (field.path[-1] for field in host_fields if _has(example, field.path))
        why = next((f'the model cannot set "{key}"' for key in hidden), "")
        if why := why or fault(offered.schema, example):
            message = f"this is not a valid call: {why}"
            mark = entry["examples"].marks[index]
            problems.add("bad-example", message, mark, "correct it")
        else:
            yield example


def _has(value: Any, path: Sequence[Step]) -> bool:
    if not path:
        return True
    members = dict(enumerate(value)) if isinstance(value, list) else value
    return isinstance(members, dict) and any(
        _has(member, path[1:])
        for step, member in members.items()
        if path[0] in (step, None)
    )


def _mcp_route(given: str | Map, key: str) -> McpRoute:
    return McpRoute(given if isinstance(given, str) else given.get("name", key))


def _prefixed(file: SpecFile, key: str) -> str:
    prefix = file.spec.get("prefix", "")
    return f"{prefix}_{key}" if prefix[-1:].isalnum() else f"{prefix}{key}"


def _policy(file: SpecFile, key: str, given: dict[str, Any]) -> Policy:
    policy = {word: value for word, value in given.items() if word in POLICY_KEYS}
    seconds = policy.get("cache") if policy.get("effect") == "read" else None
    policy["cache"] = _CACHE_SECONDS if seconds is True else seconds or None
    for word in ("retries", "max_result_tokens"):
        if policy.get(word) is not None:
            policy[word] = int(policy[word])
    policy["after"] = tuple(
        _prefixed(file, name) if name in file.spec["tools"] else name
        for name in policy.get("after", ())
        if name != key or "after" in file.spec["tools"][key]
    )
    mcp = given.get("mcp")
    if isinstance(mcp, Map) and mcp.get("annotated") is False and "effect" not in given:
        policy.setdefault("approval", True)  # nobody has said what it does
    return Policy(**policy)
