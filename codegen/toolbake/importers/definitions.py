"""Which definitions a schema refers to, while each `$ref` still holds a `Definition`."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..jsonschema.graph import reachable
from ..jsonschema.keywords import walk
from .source_tools import Definition


def referenced(schema: Any) -> Iterator[Definition]:
    """The definitions that the schema itself names, with repeats."""
    return (node["$ref"] for node in walk(schema) if "$ref" in node)


def used_by(schemas: Iterable[Any]) -> list[Definition]:
    """Every definition that the schemas lead to, directly or not, nearest first."""
    starts = (target for schema in schemas for target in referenced(schema))
    return reachable(starts, lambda definition: referenced(definition.schema))
