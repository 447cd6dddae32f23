"""OpenAPI keeps readOnly properties out of requests, and writeOnly ones out of responses."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .references import Dangling, References
from .source_tools import Place, mapping_of, text_of
from .upgrade import Schema

_KEYWORDS_WITH_NAMES = {"properties", "required", "allOf"}


def drop_unsent(own: Schema, flag: str, references: References, place: Place) -> None:
    """Remove the properties that have `flag`, in any part of an `allOf`, from `own`."""
    if not own.keys() & _KEYWORDS_WITH_NAMES:
        return
    unsent = {
        name
        for part in _conjuncts(own, references)
        for name, field in mapping_of(part, "properties").items()
        if _has_flag(field, flag, references)
    }
    if unsent:
        own.update(_without(own, unsent))
        side = "requests" if flag == "readOnly" else "responses"
        place.say("import-dropped", f"left {flag} properties out of {side}")


def _has_flag(field: Any, flag: str, references: References) -> bool:
    if isinstance(field, dict) and "$ref" not in field and "allOf" not in field:
        return field.get(flag) is True  # most fields, and much quicker
    return any(each.get(flag) is True for each in _conjuncts(field, references))


def _conjuncts(schema: Any, references: References) -> Iterator[Schema]:
    """The schema, and all that `$ref` and `allOf` add to it."""
    todo, seen = [schema], set()
    while todo:
        node = todo.pop()
        if not isinstance(node, dict) or id(node) in seen:
            continue
        seen.add(id(node))
        yield node
        if isinstance(node.get("allOf"), list):
            todo += node["allOf"]
        if reference := text_of(node, "$ref"):
            with suppress(Dangling):  # reported when the schema is read
                todo.append(references.follow(node, reference).value)


def _without(schema: Any, unsent: set[str]) -> Any:
    if not isinstance(schema, dict) or not schema.keys() & _KEYWORDS_WITH_NAMES:
        return schema
    kept = dict(schema)
    if isinstance(fields := kept.get("properties"), dict):
        kept["properties"] = {k: v for k, v in fields.items() if k not in unsent}
    if isinstance(names := kept.get("required"), list):
        kept["required"] = [
            n for n in names if not isinstance(n, str) or n not in unsent
        ]
    if isinstance(members := kept.get("allOf"), list):
        kept["allOf"] = [_without(member, unsent) for member in members]
    return kept
