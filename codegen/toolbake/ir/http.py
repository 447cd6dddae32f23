"""The HTTP request that a tool makes, as its `http` key describes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..runtime.integrations._request_plan import Encoding, Location, RequestPlan

WITHOUT_BODY = ("GET", "HEAD", "DELETE", "OPTIONS", "TRACE")
"""The methods whose arguments go in the query, unless `http` places them."""

CLIENT_HEADERS = (
    "host", "connection", "content-length", "transfer-encoding", "accept-encoding",
)  # fmt: skip
"""The headers that address and frame a request, which no argument may set."""


@dataclass(frozen=True, slots=True)
class HttpRoute:
    """Every argument has its place here, so equal routes make equal requests."""

    method: str
    path: str
    arguments: Mapping[str, Location]
    encoding: Mapping[str, Encoding]
    others: Literal["query", "field"] | None
    content_type: str
    accept: str
    response_headers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


def request_plan(route: HttpRoute) -> RequestPlan:
    """The route as the JSON record that a runtime follows."""
    plan = RequestPlan(
        method=route.method, path=route.path, arguments=dict(route.arguments)
    )
    if route.encoding:
        plan["encoding"] = dict(route.encoding)
    if route.others:
        plan["others"] = route.others
    if route.content_type:
        plan["content_type"] = route.content_type
    if route.accept:
        plan["accept"] = route.accept
    if route.response_headers:
        plan["response_headers"] = list(route.response_headers)
    return plan


def route_changes(old: HttpRoute, new: HttpRoute) -> list[str]:
    """How a call that both versions accept would make another request, in sentences.

    An argument that only one version has is a change of the parameters, not of the route.
    """
    changes = [f"{old} is now {new}"] if str(old) != str(new) else []
    for name, location in old.arguments.items():
        if name not in new.arguments:
            continue
        if new.arguments[name] != location:
            changes.append(f'"{name}" moved from {location} to {new.arguments[name]}')
        elif _written_encoding(old, name) != _written_encoding(new, name):
            changes.append(f'"{name}" is encoded in another way')
    if old.others and new.others and old.others != new.others:
        changes.append(f"unlisted keys moved from {old.others} to {new.others}")
    for key in ("content_type", "accept"):
        before, after = getattr(old, key), getattr(new, key)
        if before != after:
            changes.append(
                f"{key} was {before or 'not set'}, and is {after or 'not set'}"
            )
    return changes


def _written_encoding(route: HttpRoute, argument: str) -> dict[str, object]:
    """An argument's encoding without `keys` and a header's default, which follow from its schema."""
    encoding = route.encoding.get(argument, {})
    derived = (
        ("keys", "default") if route.arguments[argument] == "header" else ("keys",)
    )
    return {key: value for key, value in encoding.items() if key not in derived}
