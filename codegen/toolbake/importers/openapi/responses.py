"""An operation's successful responses, as a tool's `returns` and its Accept header."""

from typing import Any, NamedTuple

from ..source_tools import Place, shown
from . import media_types, swagger
from .description import Description
from .operations import Operation
from .parameters import read_schema


class Responses(NamedTuple):
    returns: Any  # None if one of them has no JSON or text schema
    accept: str


def read_responses(
    description: Description, operation: Operation, place: Place
) -> Responses:
    """`returns` is the union of the 2xx responses."""
    responses = description.section(operation.fields, "responses", place)
    schemas: list[Any] = []
    accepted: dict[str, None] = {}
    for code in (code for code in responses if code.startswith("2")):
        where = place.at(operation.fields, "responses").at(responses, code)
        response = description.resolved(responses[code], where)
        if description.is_swagger:
            produces = swagger.media_types(
                description.document, operation.fields, "produces"
            )
            response = {"content": swagger.response_content(response, produces)}
        media_type = media_types.preferred(response)
        if media_type and media_types.concrete(media_type) == media_type:
            accepted[media_type] = None
        if not media_type:
            # Swagger's authors often give no schema for a body that is there.
            schema: Any = (
                {} if description.is_swagger and code != "204" else {"type": "null"}
            )
        elif media_types.is_json(media_type):
            media = description.section(response["content"], media_type, where)
            schema = read_schema(description.responses, media, where)
        elif media_type.startswith("text/"):
            schema = {"type": "string"}
        else:
            message = f'gave no "returns" for a response of type {shown(media_type)}'
            where.say("import-dropped", message)
            schema = {}
        if schema not in schemas:
            schemas.append(schema)
    accept = ", ".join(accepted)
    if {} in schemas or True in schemas or schemas in ([], [{"type": "null"}]):
        return Responses(None, accept)
    return Responses(schemas[0] if len(schemas) == 1 else {"anyOf": schemas}, accept)
