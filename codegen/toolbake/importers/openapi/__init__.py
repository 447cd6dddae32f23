"""An OpenAPI 3 or Swagger 2.0 description as tools: one for each operation.

Path, query, header and cookie parameters become arguments of their own, and the request
body is the argument `body`. The tool's `http` key says where each one goes.
"""

from pathlib import Path
from typing import Any

from ...diagnostics import Mark
from ..fetching import Site
from ..selection import Selection
from ..source_tools import Place, SourceTool, SourceTools, shown, text_of
from .description import (
    Description,
    Operation,
    is_unreadable,
    list_operations,
    server_addresses,
)
from .effects import effect_of
from .exchange import parameters_and_route, read_request, read_responses


def is_openapi(document: Any) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"openapi", "swagger"})


def read_tools(
    document: dict[str, Any],
    source: str,
    selection: Selection,
    site: Site | None = None,
) -> SourceTools:
    """The chosen operations of the description that was read from the file `source`, or from `site`."""
    place = Place(Mark(source), [])
    description = Description(document, place, site)
    operations = list_operations(description, place)
    chosen = {each.name for each in selection.choose(operations, place.mark)}
    _note_dropped(description, place)
    tools = tuple(
        _tool(description, operation)
        for operation in operations
        if operation.name in chosen or is_unreadable(operation)
    )
    title, stem = text_of(document.get("info"), "title"), Path(source).stem
    name = title if title and stem.lower() in ("openapi", "swagger") else stem
    return SourceTools(tools, tuple(place.notes), title, name, closes_arguments=True)


def _note_dropped(description: Description, place: Place) -> None:
    document = description.document
    if description.security_schemes:
        message = "dropped the security schemes: your HTTP client adds the credentials"
        place.say("import-dropped", message)
    if addresses := server_addresses(document):
        fix = f"give it a base URL such as {shown(addresses[0])}"
        message = "dropped the servers: your HTTP client has the address"
        place.at(document, "servers").say("import-dropped", message, fix)
    if document.get("webhooks"):
        message = "dropped the webhooks, which the API calls, not the model"
        place.at(document, "webhooks").say("import-dropped", message)


def _tool(description: Description, operation: Operation) -> SourceTool:
    fields, place = operation.fields, operation.place
    summary, details = (
        (text_of(fields, key) or text_of(operation.item, key)).strip()
        for key in ("summary", "description")
    )
    paragraphs = ["" if details.startswith(summary) else summary, details]
    if fields.get("callbacks"):
        message = "dropped an operation's callbacks"
        place.at(fields, "callbacks").say("import-dropped", message)
    own = server_addresses(fields) or server_addresses(operation.item)
    if own and not set(own) & set(server_addresses(description.document)):
        message = f"an operation has a server of its own, {shown(own[0])}"
        fix = "put it in another toolset, and bind that to a client for this address"
        place.at(fields, "servers").say("import-incomplete", message, fix)
    result_place = Place(place.mark, [])
    request = read_request(description, operation)
    responses = read_responses(description, operation, result_place)
    parameters, http = parameters_and_route(operation, request, responses)
    entry = {
        "description": "\n\n".join(part for part in paragraphs if part),
        "deprecated": fields.get("deprecated") is True,
        "tags": list(operation.tags),
        "effect": effect_of(operation, f"{summary}\n{details}".strip()),
        "http": http,
        "parameters": parameters,
        "returns": responses.returns,
    }
    entry = {key: value for key, value in entry.items() if value}
    return SourceTool(
        operation.name, place.mark, entry, tuple(place.notes), tuple(result_place.notes)
    )
