"""Swagger 2.0's parameters, responses and schemas, restated as OpenAPI 3 writes them."""

from typing import Any

from ...jsonschema.keywords import KEYWORDS
from ..source_tools import Schema, mapping_of, text_of
from .files import mappings
from .media_types import FORM, JSON, MULTIPART, is_form

_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_OF_PARAMETER = ("description", "required", "deprecated")


def upgrade_schemas(document: Any) -> None:
    """Change `x-nullable`, `type: file` and a `discriminator` that is a name, in place."""
    for node in mappings(document):
        if isinstance(node.get("x-nullable"), bool):
            node["nullable"] = node.pop("x-nullable")
        if node.get("type") == "file":
            node.update(type="string", format="binary")
        if isinstance(node.get("discriminator"), str):
            node["discriminator"] = {"propertyName": node["discriminator"]}


def media_types(document: Schema, operation: Schema, key: str) -> list[str]:
    """An operation's `consumes` or `produces`, or else the description's."""
    listed = operation.get(key) or document.get(key)
    listed = listed if isinstance(listed, list) else [listed]
    return [media_type for media_type in listed if isinstance(media_type, str)]


def upgraded_parameter(parameter: Schema) -> Schema:
    """`{name: a, in: query, type: integer}` gives `{name: a, in: query, schema: {type: integer}}`."""
    upgraded = {
        key: parameter[key]
        for key in ("name", "in", *_OF_PARAMETER)
        if key in parameter
    }
    return upgraded | {"schema": _schema(parameter)} | _encoding(parameter)


def request_body(parameters: list[Schema], consumes: list[str]) -> Schema | None:
    """The `requestBody` that the parameters in `body` or `formData` stand for."""
    for parameter in reversed(parameters):
        if parameter["in"] == "body":
            offered = [each for each in consumes if not is_form(each)] or consumes
            media = {"schema": parameter.get("schema")}
            body = {key: parameter[key] for key in _OF_PARAMETER if key in parameter}
            return body | {"content": dict.fromkeys(offered or [JSON], media)}
    if not parameters:
        return None
    fields = {
        field["name"]: _schema(field)
        | {key: field[key] for key in ("description", "deprecated") if key in field}
        for field in parameters
    }
    required = [field["name"] for field in parameters if field.get("required") is True]
    has_file = any(field.get("format") == "binary" for field in parameters)
    forms = [MULTIPART] if has_file else [each for each in consumes if is_form(each)]
    form = {
        "schema": {"type": "object", "required": required, "properties": fields},
        "encoding": {field["name"]: _encoding(field) for field in parameters},
    }
    return {"required": bool(required), "content": dict.fromkeys(forms or [FORM], form)}


def response_content(response: Schema, produces: list[str]) -> Schema:
    """A response's `content`. With no schema it has none, unless its example shows otherwise."""
    if response.get("schema") is None:
        return {media_type: {} for media_type in mapping_of(response, "examples")}
    is_file = text_of(response["schema"], "format") == "binary"
    usual = "application/octet-stream" if is_file else JSON
    return dict.fromkeys(produces or [usual], {"schema": response["schema"]})


def _schema(parameter: Schema) -> Schema:
    if isinstance(parameter.get("schema"), dict) and "type" not in parameter:
        return dict(parameter["schema"])  # not Swagger's way, but its meaning is clear
    return {
        key: _schema(value) if key == "items" and isinstance(value, dict) else value
        for key, value in parameter.items()
        if key in ("example", "nullable")
        or (key in KEYWORDS and key not in _OF_PARAMETER)
    }


def _encoding(parameter: Schema) -> Schema:
    """`collectionFormat` as a style. A list is joined with commas unless it says otherwise."""
    collection = text_of(parameter, "collectionFormat")
    if parameter.get("type") != "array" or collection == "multi":
        return {}
    if collection in _STYLES:
        return {"style": _STYLES[collection], "explode": False}
    return {"explode": False}
