"""Listing a description's operations, each with the name of its tool."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...diagnostics import did_you_mean, has_errors
from ..source_tools import Place, shown, text_of
from ..upgrade import Schema
from .description import Description

_METHODS = (
    "get",
    "put",
    "post",
    "delete",
    "options",
    "head",
    "patch",
    "trace",
    "query",
)
_ITEM_KEYS = ("summary", "description", "servers", "parameters", "additionalOperations")


@dataclass
class Operation:
    method: str  # as it is sent
    path: str
    item: Schema  # the path item, whose parameters it shares
    fields: Schema
    place: Place
    is_standard: bool  # under `paths`, by a method's own key
    name: str = ""
    tags: tuple[str, ...] = ()  # with their parents


def list_operations(description: Description, top: Place) -> list[Operation]:
    """Whatever may be an operation and cannot be read is an error in `top`'s notes."""
    document = description.document
    operations: list[Operation] = []
    for key in ("paths", "x-ms-paths"):  # Azure's paths that differ only in their query
        paths = description.section(document, key, top)
        for path in (path for path in paths if not path.startswith("x-")):
            place = top.at(paths, path)
            if paths[path] is not None:
                item = description.resolved(paths[path], place)
                operations += _of_item(description, path, item, place, key == "paths")
    _name(operations)
    parents = _tag_parents(document)
    for operation in operations:
        operation.tags = _tags(operation.fields, parents)
    return operations


def _of_item(
    description: Description, path: str, item: Schema, place: Place, in_paths: bool
) -> Iterator[Operation]:
    further = description.section(item, "additionalOperations", place)
    listed = [(key.upper(), item, key) for key in item if key.lower() in _METHODS]
    for method, holder, key in (*listed, *((key, further, key) for key in further)):
        own = Place(place.at(holder, key).mark, [])
        fields = description.resolved(holder[key], own)
        is_standard = in_paths and holder is item and key in _METHODS
        yield Operation(method, path, item, fields, own, is_standard)
    for key in item:
        is_known = key.lower() in _METHODS or key in _ITEM_KEYS
        has_responses = isinstance(item[key], dict) and "responses" in item[key]
        if not is_known and (has_responses or not key.startswith("x-")):
            fix = did_you_mean(
                key,
                (*_METHODS, *_ITEM_KEYS),
                'list an operation under "additionalOperations"',
            )
            id = "import-bad-tool" if has_responses else "import-incomplete"
            place.at(item, key).say(
                id, f"left out {shown(key)}, which is no HTTP method", fix
            )


def _name(operations: list[Operation]) -> None:
    """The `operationId`, or the method and the path's words. A second `get` is `get_2`."""
    taken: dict[str, int] = {}
    for operation in sorted(operations, key=lambda each: not each.is_standard):
        words = [operation.method.lower(), *re.findall(r"[^\W_]+", operation.path)]
        name = stem = text_of(operation.fields, "operationId") or "_".join(words)
        while name in taken:
            taken[stem] += 1
            name = f"{stem}_{taken[stem]}"
        taken[name] = 1
        operation.name = name
        if name != stem:
            message = f"named a second {shown(stem)} {shown(name)}"
            operation.place.say(
                "import-repaired", message, "give it an operationId of its own"
            )


def is_unreadable(operation: Operation) -> bool:
    """Its name and tags are then unknown, so no choice of tools can rule it out."""
    return has_errors(operation.place.notes)


def _tag_parents(document: Schema) -> dict[str, str]:
    """OpenAPI 3.2 nests tags."""
    tags = document.get("tags")
    listed = tags if isinstance(tags, list) else []
    return {text_of(tag, "name"): text_of(tag, "parent") for tag in listed}


def _tags(fields: Schema, parents: dict[str, str]) -> tuple[str, ...]:
    listed = fields.get("tags")
    tags: dict[str, None] = {}
    for tag in map(str, listed if isinstance(listed, list) else []):
        while tag.strip() and tag not in tags:
            tags[tag] = None
            tag = parents.get(tag, "")
    return tuple(tags)
