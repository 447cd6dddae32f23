"""An OpenAPI 3 description as tools: one for each operation.

Path, query, header and cookie parameters become arguments of their own, and the request
body is the argument `body`. `x-http` records where each goes, for whoever writes handlers.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, Failure, Mark
from ..references import References
from ..schema import Reader
from ..selection import Selection
from ..source_tools import Place, SourceTool, SourceTools, mapping_of, shown, text_of
from ..upgrade import Flavour
from .discriminators import Discriminators
from .operation_schemas import Api, parameters_schema, returns_schema

_EFFECTS = {
    "get": "read", "head": "read", "options": "read", "trace": "read", "query": "read",
    "put": "idempotent", "post": "write", "patch": "write", "delete": "destructive",
}  # fmt: skip


class _Operation(NamedTuple):
    name: str
    method: str
    path: str
    item: dict[str, Any]
    place: Place

    @property
    def fields(self) -> dict[str, Any]:
        return mapping_of(self.item, self.method)

    @property
    def tags(self) -> list[str]:
        tags = self.fields.get("tags")
        return [str(tag) for tag in tags] if isinstance(tags, list) else []


def is_openapi(document: Any) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"openapi", "swagger"})


def harvest(
    document: Any, source: str, tags: Sequence[str] = (), names: Sequence[str] = ()
) -> SourceTools:
    return read_tools(document, source, Selection(tags, names))


def read_tools(
    document: dict[str, Any], source: str, selection: Selection
) -> SourceTools:
    """The chosen operations of the description that was read from the file `source`."""
    place = Place(Mark(source), [])
    key = "openapi" if "openapi" in document else "swagger"
    if not re.match(r"3(\.|$)", str(document[key])):
        message = f"OpenAPI version {shown(document[key])} cannot be read"
        fix = "convert it to OpenAPI 3.0 or 3.1 first"
        mark = place.at(document, key).mark
        raise Failure(Diagnostic("import-bad-source", message, mark, fix))
    components = mapping_of(document, "components")
    schemas = mapping_of(components, "schemas")
    references = References(document, schemas.values())
    rewrite = Discriminators(references, schemas).rewrite
    api = Api(
        references,
        Reader(
            references, Flavour(nullable=True, unsent="readOnly"), "request", rewrite
        ),
        Reader(
            references, Flavour(nullable=True, unsent="writeOnly"), "response", rewrite
        ),
    )
    operations = selection.choose(list(_operations(document, api, place)), place.mark)
    if components.get("securitySchemes"):
        message = (
            "dropped the security schemes: handlers add credentials, not the model"
        )
        place.at(components, "securitySchemes").say("import-dropped", message)
    if document.get("servers"):
        message = "dropped the servers: handlers choose the address"
        place.at(document, "servers").say("import-dropped", message)
    if document.get("webhooks"):
        message = "dropped the webhooks, which the API calls, not the model"
        place.at(document, "webhooks").say("import-dropped", message)
    tools = tuple(_tool(operation, api) for operation in operations)
    title, stem = text_of(document.get("info"), "title"), Path(source).stem
    name = title if title and stem.lower() in ("openapi", "swagger") else stem
    return SourceTools(tools, tuple(place.notes), title, name)


def _operations(document: dict[str, Any], api: Api, top: Place) -> Iterator[_Operation]:
    paths = mapping_of(document, "paths")
    taken: dict[str, int] = {}
    for path in (path for path in paths if not path.startswith("x-")):
        item = api.resolved(paths[path], top.at(paths, path))
        for method in (key for key in item if key in _EFFECTS):
            place = Place(top.at(item, method).mark, [])
            words = re.findall(r"[^\W_]+", path)
            name = stem = text_of(item[method], "operationId") or "_".join(
                [method, *words]
            )
            while name in taken:
                taken[stem] += 1
                name = f"{stem}_{taken[stem]}"
            taken[name] = 1
            if name != stem:
                message = f"named a second {shown(stem)} {shown(name)}"
                place.say(
                    "import-repaired", message, "give it an operationId of its own"
                )
            if not isinstance(item[method], dict):
                place.say(
                    "import-bad-tool", f"{shown(item[method])} is not an operation"
                )
            yield _Operation(name, method, path, item, place)


def _tool(operation: _Operation, api: Api) -> SourceTool:
    body, place = operation.fields, operation.place
    summary, details = (
        (text_of(body, key) or text_of(operation.item, key)).strip()
        for key in ("summary", "description")
    )
    paragraphs = ["" if details.startswith(summary) else summary, details]
    if body.get("deprecated") is True:
        paragraphs.append("Deprecated.")
    if body.get("callbacks"):
        place.at(body, "callbacks").say(
            "import-dropped", "dropped an operation's callbacks"
        )
    result_place = Place(place.mark, [])
    entry = {
        "description": "\n\n".join(part for part in paragraphs if part),
        "effect": _EFFECTS[operation.method],
        "parameters": parameters_schema(
            api, operation.method, operation.path, operation.item, place
        ),
        "returns": returns_schema(api, body, result_place),
    }
    entry = {key: value for key, value in entry.items() if value}
    return SourceTool(
        operation.name, place.mark, entry, tuple(place.notes), tuple(result_place.notes)
    )
