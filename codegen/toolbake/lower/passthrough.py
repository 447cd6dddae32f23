"""For dialects that take any JSON Schema: the spec's own schema, less what a model cannot use."""

import re
from copy import deepcopy
from functools import lru_cache
from typing import Any

from ..jsonschema import keywords as k
from ..runtime.core.schema_validator import SINK_FORMATS
from .wording import sentence

_SIGN = re.compile(r"[^\w\s.:/-]")


def repeats_name(title: str, name: str) -> bool:
    """Whether a title only repeats a name, as pydantic's "User Id" does for `user_id`."""
    if _letters(title) != _letters(name):
        return False
    return set(_SIGN.findall(title)) <= set(name)  # "Price ($)" says more than `price`


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def tidy_schema(schema: Any, name: str = "") -> Any:
    """A copy without `errorMessage`, empty `required` lists and titles that repeat a name."""
    if isinstance(schema, bool):
        return schema
    tidy: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            tidy[key] = {n: tidy_schema(s, n) for n, s in value.items()}
        elif key == "title" and repeats_name(value, name):
            continue
        elif key != "errorMessage" and (
            value or key not in ("required", "description")
        ):
            tidy[key] = k.map_under(key, value, tidy_schema)
    return tidy


def with_properties(schema: Any) -> Any:
    """The schema with `properties: {}` added to each object that lacks the key."""

    def lacks(node: dict[str, Any]) -> bool:
        return "properties" not in node and "object" in k.types_of(node)

    if any(map(lacks, k.walk(schema))):
        schema = deepcopy(schema)
        for node in filter(lacks, k.walk(schema)):
            node["properties"] = {}
    return schema


def depends_on_custom_formats(schema: dict[str, Any]) -> bool:
    """Whether dropping a format such as `shell-safe` could forbid a value, as it does under `not`."""
    nodes = list(k.walk(schema))
    return any(node.get("format") in SINK_FORMATS for node in nodes) and any(
        node.keys() & {"oneOf", "not", "if", "maxContains"} for node in nodes
    )


def describe_custom_formats(schema: dict[str, Any]) -> list[str]:
    """Moves formats such as `shell-safe` into descriptions, in place. Returns the sentences."""
    sentences = []
    for node in k.walk(schema):
        if node.get("format") in SINK_FORMATS:
            sentences.append(sentence(SINK_FORMATS[node.pop("format")].words))
            node["description"] = "\n".join(
                filter(None, (node.get("description"), sentences[-1]))
            )
    return sentences
