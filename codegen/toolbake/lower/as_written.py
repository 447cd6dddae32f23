"""The spec's own schema, less what tells a model nothing."""

import re
from typing import Any

from ..jsonschema import keywords as k
from ..runtime.arguments.formats import SINK_FORMATS
from .schema_prose import sentence


def restates(title: str, name: str) -> bool:
    """Whether a title only spells a name again, as pydantic's do."""
    letters = [re.sub(r"[\W_]", "", text).lower() for text in (title, name)]
    return letters[0] == letters[1]


def tidied(schema: Any, needs_properties: bool = False, name: str = "") -> Any:
    if isinstance(schema, bool):
        return schema
    found: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs"):
            found[key] = {n: tidied(s, needs_properties, n) for n, s in value.items()}
        elif key == "title" and restates(value, name):
            continue
        elif key != "errorMessage" and (
            value or key not in ("required", "description")
        ):
            found[key] = k.map_under(key, value, lambda s: tidied(s, needs_properties))
    if needs_properties and "object" in k.types_of(found):
        found.setdefault("properties", {})
    return found


def needs_its_sinks(schema: dict[str, Any]) -> bool:
    """Whether leaving out our own formats could forbid a value, as it does under `not`."""
    nodes = list(k.walk(schema))
    return any(node.get("format") in SINK_FORMATS for node in nodes) and any(
        node.keys() & {"oneOf", "not", "if", "maxContains"} for node in nodes
    )


def with_sinks_in_words(schema: dict[str, Any]) -> list[str]:
    """Put our own formats, which no model knows, in words; gives the words."""
    said = []
    for node in k.walk(schema):
        if node.get("format") in SINK_FORMATS:
            said.append(sentence(SINK_FORMATS[node.pop("format")].words))
            node["description"] = "\n".join(
                filter(None, (node.get("description"), said[-1]))
            )
    return said
