"""Finds the user's code that checks an argument, which no schema can hold."""

import sys
from collections.abc import Iterator
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from ..source_tools import Place, shown

_OWN_CHECKS = {"pydantic", "pydantic_core", *sys.stdlib_module_names}


def package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def warn_of_validators(types: list[Any], place: Place) -> None:
    names: dict[str, None] = {}
    for annotation in types:
        try:
            names |= dict.fromkeys(_validators(TypeAdapter(annotation).core_schema))
        except PydanticUserError:
            continue  # it has no schema, so it is injected and no argument
    for name in names:
        warn_of_validator(name, place)


def warn_of_validator(name: str, place: Place) -> None:
    message = f"a spec cannot hold the validator {shown(name)}"
    fix = "say its rule in keywords, or check it in the handler and raise ToolError"
    place.say("import-validator", message, fix)


def _validators(node: Any) -> Iterator[str]:
    """The user's functions in a pydantic core schema."""
    if isinstance(node, dict):
        kind = node.get("type")
        if isinstance(kind, str):
            code = None
            if kind.startswith("function-"):
                code = node["function"]["function"]
            elif node.get("post_init"):
                hook = "model_post_init" if kind == "model" else "__post_init__"
                code = getattr(node["cls"], hook)
            code = getattr(code, "func", code)  # a partial
            if code and package_of(code) not in _OWN_CHECKS:
                yield getattr(code, "__qualname__", type(code).__name__)
            unread = ("serialization", "metadata", "default")
            node = {key: value for key, value in node.items() if key not in unread}
        node = list(node.values())
    if isinstance(node, list | tuple):
        for item in node:
            yield from _validators(item)
