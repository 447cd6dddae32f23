"""One API description: its operations, each with the name of its tool, and what reading them needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...diagnostics import did_you_mean, has_errors
from ...names import unique
from ..fetching import Site
from ..references import Dangling
from ..schema import Reader
from ..source_tools import (
    Place,
    Schema,
    bad_source,
    list_of,
    mapping_of,
    shown,
    text_of,
    without,
)
from ..upgrade import Flavour
from .discriminators import Discriminators
from .files import FileReferences
from .swagger import upgrade_schemas

_METHODS = "get put post delete options head patch trace query".split()
_ITEM_KEYS = ("summary", "description", "servers", "parameters", "additionalOperations")


class Description:
    """`place` is the whole file, whose path is `place.mark.file`."""

    def __init__(
        self, document: dict[str, Any], place: Place, site: Site | None
    ) -> None:
        self.document = document
        self.is_swagger = _major_version(document, place) == "2"
        prepare = upgrade_schemas if self.is_swagger else lambda _: None
        prepare(document)
        self._references = FileReferences(document, place.mark.file, prepare, site)
        if self.is_swagger:
            pointer = "#/definitions"
            schemas = self.section(document, "definitions", place)
            schemes = self.section(document, "securityDefinitions", place)
        else:
            components = self.section(document, "components", place)
            pointer = "#/components/schemas"
            schemas = self.section(components, "schemas", place)
            schemes = self.section(components, "securitySchemes", place)
        # A scheme that is not found costs no tool.
        unreported = place._replace(notes=[])
        self.security_schemes = [self.resolved(s, unreported) for s in schemes.values()]
        rewrite = Discriminators(self._references, schemas, pointer).rewrite
        self.requests, self.responses = (
            Reader(
                self._references, Flavour(nullable=True, unsent=unsent), side, rewrite
            )
            for unsent, side in (("readOnly", "request"), ("writeOnly", "response"))
        )

    def section(self, holder: Any, key: str, place: Place) -> Schema:
        """The mapping under `key`, which may be kept in another file. Empty if there is none."""
        if not isinstance(holder, dict) or holder.get(key) in (None, []):
            return {}
        return self.resolved(holder[key], place.at(holder, key))

    def resolved(self, node: Any, place: Place) -> Schema:
        """Follow `$ref`s to a mapping that is no schema. Keys beside a `$ref` win."""
        seen: set[int] = set()
        beside: Schema = {}
        while reference := text_of(node, "$ref"):
            try:
                if id(node) in seen:
                    raise Dangling("leads in a circle")
                seen.add(id(node))
                beside = without(node, ["$ref"]) | beside
                node = self._references.follow(node, reference).value
            except Dangling as problem:
                problem.report(reference, place)
                return beside
        if not isinstance(node, dict):
            place.say("import-bad-tool", f"a mapping is needed, not {shown(node)}")
            return {}
        return node | beside if beside else node


def _major_version(document: dict[str, Any], place: Place) -> str:
    key = "openapi" if "openapi" in document else "swagger"
    if match := re.match(r"([23])(\.|$)", str(document[key])):
        return match[1]
    message = f"OpenAPI version {shown(document[key])} cannot be read"
    fix = "convert it to Swagger 2.0 or OpenAPI 3 first"
    raise bad_source(message, place.at(document, key).mark, fix)


def server_addresses(holder: Schema) -> list[str]:
    """The addresses that a description, a path or an operation names, in either version."""
    servers = holder.get("servers")
    if isinstance(servers, list):
        return [url for server in servers if (url := _server_url(server))]
    host, root = text_of(holder, "host"), text_of(holder, "basePath").rstrip("/")
    return [f"{host and f'https://{host}'}{root}"] if host or root else []


def _server_url(server: Any) -> str:
    url = text_of(server, "url")
    for name, variable in mapping_of(server, "variables").items():
        url = url.replace(f"{{{name}}}", text_of(variable, "default") or f"{{{name}}}")
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)  # a login or a query may hold a key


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
    tags = list_of(document, "tags")  # OpenAPI 3.2 nests them
    parents = {text_of(tag, "name"): text_of(tag, "parent") for tag in tags}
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
    taken: set[str] = set()
    for operation in sorted(operations, key=lambda each: not each.is_standard):
        words = [operation.method.lower(), *re.findall(r"[^\W_]+", operation.path)]
        stem = text_of(operation.fields, "operationId") or "_".join(words)
        operation.name = name = unique(stem, taken)
        taken.add(name)
        if name != stem:
            message = f"named a second {shown(stem)} {shown(name)}"
            operation.place.say(
                "import-repaired", message, "give it an operationId of its own"
            )


def is_unreadable(operation: Operation) -> bool:
    """Its name and tags are then unknown, so no choice of tools can rule it out."""
    return has_errors(operation.place.notes)


def _tags(fields: Schema, parents: dict[str, str]) -> tuple[str, ...]:
    tags: dict[str, None] = {}
    for tag in map(str, list_of(fields, "tags")):
        while tag.strip() and tag not in tags:
            tags[tag] = None
            tag = parents.get(tag, "")
    return tuple(tags)
