"""An operation's successful responses, as a tool's `returns` and the headers of its route."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..source_tools import Place, shown, text_of
from ..upgrade import Schema
from . import media_types, swagger
from .credentials import is_secret_header
from .description import Description
from .operations import Operation
from .parameters import read_schema

_OF_THE_BODY = ("content-type", "content-encoding", "transfer-encoding")


class Responses(NamedTuple):
    returns: Any  # None if one of them has no JSON or text schema
    accept: str
    headers: list[str]  # those that the model reads


def read_responses(
    description: Description, operation: Operation, place: Place
) -> Responses:
    """`returns` is the union of the 2xx responses."""
    responses = description.section(operation.fields, "responses", place)
    schemas: list[Any] = []
    accepted: dict[str, None] = {}
    headers: dict[str, str] = {}
    for code in (code for code in responses if code.startswith("2")):
        where = place.at(operation.fields, "responses").at(responses, code)
        response = description.resolved(responses[code], where)
        for name in _headers_to_show(description, response, where):
            headers.setdefault(name.lower(), name)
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
    accept, names = ", ".join(accepted), list(headers.values())
    if {} in schemas or True in schemas or schemas in ([], [{"type": "null"}]):
        return Responses(None, accept, names)
    return Responses(
        schemas[0] if len(schemas) == 1 else {"anyOf": schemas}, accept, names
    )


def _headers_to_show(
    description: Description, response: Schema, place: Place
) -> Iterator[str]:
    unreported = place._replace(notes=[])  # a broken header costs no `returns`
    for name, header in description.section(response, "headers", unreported).items():
        text = text_of(description.resolved(header, unreported), "description")
        if is_secret_header(name, text, description.security_schemes):
            message = (
                f"left out the reply's header {shown(name)}, which may be a credential"
            )
            fix = "if it is not, add it to `response_headers`"
            place.say("import-dropped", message, fix)
        elif (
            re.fullmatch(r"[A-Za-z0-9_.-]+", name) and name.lower() not in _OF_THE_BODY
        ):
            yield name
