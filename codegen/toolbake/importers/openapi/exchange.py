"""An operation's request and responses, as a tool's `parameters`, `returns` and `http`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...ir.http import CLIENT_HEADERS, WITHOUT_BODY
from ...jsonschema.keywords import types_of
from ...names import unique
from ...runtime.integrations._request_plan import NOT_IN_HEADER, PLACEHOLDER
from ..schema import Reader, in_order
from ..source_tools import (
    Place,
    Schema,
    applied,
    mapping_of,
    shown,
    text_of,
    valid_default,
    with_properties,
)
from . import media_types, swagger
from .credentials import from_host, is_credential, is_secret_header
from .description import Description, Operation

_LOCATIONS = ("path", "query", "querystring", "header", "cookie")
_IN_SWAGGER_BODY = ("body", "formData")
# OpenAPI says to ignore the first three as parameters.
_CLIENT_HEADERS = ("accept", "content-type", "authorization", *CLIENT_HEADERS)
_USUAL_STYLES = {"path": "simple", "header": "simple"}
_STYLES_OF_SCALARS = (("path", "label"), ("path", "matrix"), ("cookie", "cookie"))
_OF_THE_BODY = ("content-type", "content-encoding", "transfer-encoding")


class Argument(NamedTuple):
    location: str
    name: str  # in the request
    schema: Any
    required: bool
    encoding: Schema  # its entry under `http.encoding`


class Request(NamedTuple):
    parameters: list[Argument]
    body: Argument | None
    content_type: str


def read_request(description: Description, operation: Operation) -> Request:
    # The operation's own come later, and so replace those of its path.
    listed = {}
    for each, place in _listed_parameters(description, operation):
        name = each["name"].lower() if each["in"] == "header" else each["name"]
        listed[each["in"], name] = each, place
    in_body = [each for each, _ in listed.values() if each["in"] in _IN_SWAGGER_BODY]
    parameters = [
        _parameter(description, parameter, place)
        for parameter, place in listed.values()
        if parameter["in"] in _LOCATIONS and not _is_clients(parameter, place)
    ]
    fields = operation.fields
    place = operation.place.at(fields, "requestBody")
    if in_body:
        consumes = swagger.media_types(description.document, fields, "consumes")
        body = swagger.request_body(in_body, consumes) or {}
    else:
        body = description.section(fields, "requestBody", operation.place)
    if not (media_type := media_types.preferred(body)):
        if body:
            place.say(
                "import-incomplete", 'left out a request body that has no "content"'
            )
        return Request(parameters, None, "")
    argument = _body(description, body, media_type, place)
    return Request(parameters, argument, media_types.concrete(media_type))


def _listed_parameters(
    description: Description, operation: Operation
) -> Iterator[tuple[Schema, Place]]:
    locations = (*_LOCATIONS, *(_IN_SWAGGER_BODY if description.is_swagger else ()))
    for owner in operation.item, operation.fields:
        listed = owner.get("parameters") or []
        outer = operation.place.at(owner, "parameters")
        if not isinstance(listed, list):
            outer.say("import-bad-tool", f'"parameters" is {shown(listed)}, not a list')
            continue
        for index, node in enumerate(listed):
            place, note_count = outer.at(listed, index), len(outer.notes)
            parameter = description.resolved(node, place)
            if text_of(parameter, "name") and text_of(parameter, "in") in locations:
                yield parameter, place
            elif len(outer.notes) == note_count:
                fix = f'it needs "name", and "in" as one of {", ".join(locations)}'
                place.say("import-bad-tool", "a parameter cannot be read", fix)


def _is_clients(parameter: Schema, place: Place) -> bool:
    name = parameter["name"]
    if parameter["in"] != "header" or name.lower() not in _CLIENT_HEADERS:
        return False
    place.say(
        "import-dropped", f"dropped the header {shown(name)}, which no model sets"
    )
    return True


def _parameter(description: Description, parameter: Schema, place: Place) -> Argument:
    if description.is_swagger:
        parameter = swagger.upgraded_parameter(parameter)
    name, location = parameter["name"], parameter["in"]
    if media_type := media_types.preferred(parameter):
        media = description.section(parameter["content"], media_type, place)
        schema = _read_schema(description.requests, media, place)
        if media_types.is_form(media_type):
            encoding = _field_encodings(schema, media, media_type)
        else:
            encoding = {"content_type": media_types.concrete(media_type)}
    else:
        schema = _read_schema(description.requests, parameter, place)
        encoding = _style(parameter, location) if _may_be_compound(schema) else {}
        if (location, parameter.get("style")) in _STYLES_OF_SCALARS:
            encoding["style"] = parameter["style"]
        if parameter.get("allowReserved") is True and location == "query":
            encoding["allow_reserved"] = True
    schema = _with_annotations(schema, parameter)
    text, schemes = text_of(schema, "description"), description.security_schemes
    if _may_be_secret(schema) and is_credential(name, location, text, schemes):
        return Argument(location, name, from_host(schema, name, place), True, encoding)
    required = location == "path" or parameter.get("required") is True
    if required and location == "header":
        # A header's default is sent, so the model need not write it.
        defaults = valid_default(schema)
        required = not any(
            isinstance(v, str | int | float) and _is_sent(v) for v in defaults
        )
    return Argument(location, name, schema, required, encoding)


def _is_sent(default: str | float) -> bool:
    return default != "" and not NOT_IN_HEADER.search(str(default))


def _style(parameter: Schema, location: str) -> Schema:
    """`style` and `explode`, where they are not the usual ones."""
    usual = _USUAL_STYLES.get(location, "form")
    style, explode = text_of(parameter, "style") or usual, parameter.get("explode")
    if style in ("form", "simple") and style != usual:
        # A common slip. Both join a list with commas, if it is not exploded.
        style, explode = usual, style == "simple" and explode is True
    encoding: Schema = {} if style == usual else {"style": style}
    explodes_anyway = style in ("form", "cookie")
    if (
        isinstance(explode, bool)
        and explode != explodes_anyway
        and style != "deepObject"
    ):
        encoding["explode"] = explode
    return encoding


def _may_be_compound(schema: Any) -> bool:
    """Whether a value may be a list or an object, for which a style matters."""
    types = [node["type"] for node in applied(schema) if "type" in node]
    return not types or any("array" in each or "object" in each for each in types)


def _may_be_secret(schema: Any) -> bool:
    """A flag such as `include_api_key` holds no credential, whatever its name."""
    is_flag = any("boolean" in node.get("type", ()) for node in applied(schema))
    return not is_flag and not _may_be_compound(schema)


def _read_schema(reader: Reader, holder: Schema, place: Place) -> Any:
    """The schema of a parameter or a media type. OpenAPI 3.2's `itemSchema` gives a list."""
    if holder.get("schema") is not None:
        return reader.read(holder["schema"], place.at(holder, "schema"))
    if holder.get("itemSchema") is not None:
        item = reader.read(holder["itemSchema"], place.at(holder, "itemSchema"))
        return {"type": "array", "items": item}
    return {}


def _body(
    description: Description, body: Schema, media_type: str, place: Place
) -> Argument:
    media = description.section(body["content"], media_type, place)
    schema = _read_schema(description.requests, media, place)
    required, encoding = body.get("required") is True, {}
    if media_types.is_form(media_type):
        schema = schema or {"type": "object"}
        encoding = _field_encodings(schema, media, media_type)
        if any(field.get("file") for field in encoding.get("fields", {}).values()):
            _warn_of_bytes(media_type, place)
        if media.keys() & {"prefixEncoding", "itemEncoding", "itemSchema"}:
            message = (
                f"a {shown(media_type)} body whose parts have no names cannot be sent"
            )
            place.say("import-incomplete", message, "give this tool a handler")
        if filled := _with_credentials(schema, description, place):
            schema, required = filled, True
        schema = _with_filenames(schema, encoding.get("fields", {}))
    elif media_types.is_json_lines(media_type):
        schema = schema or {"type": "array"}
        if not any(node.get("type") in ("array", "string") for node in applied(schema)):
            schema = {"type": "array", "items": schema}  # the schema is of one line
    elif not media_types.is_json(media_type):
        schema = _text_body(schema, media_type, place)
    return Argument("body", "body", _with_annotations(schema, body), required, encoding)


def _text_body(schema: Any, media_type: str, place: Place) -> Any:
    """A body that is neither JSON nor a form is sent as the text that the model writes."""
    if "yaml" in media_type:
        return schema or {"type": "string"}  # JSON is YAML too
    if not re.search(r"^text/|xml|graphql|sql", media_type):
        _warn_of_bytes(media_type, place)
    if schema and _may_be_compound(schema):
        message = f"made a body of type {shown(media_type)} a string, which the model writes out"
        place.say("import-incomplete", message, "describe its form in the description")
        return {"type": "string", "description": f"A document of type {media_type}."}
    return schema or {"type": "string"}


def _warn_of_bytes(media_type: str, place: Place) -> None:
    message = (
        f"a body of type {shown(media_type)} holds a file, which is sent as UTF-8 text"
    )
    fix = 'to send other bytes, set "base64: true" for it under http.encoding'
    place.say("import-incomplete", message, fix)


def _field_encodings(schema: Any, media: Schema, media_type: str) -> Schema:
    """`fields` for a form: the fields that are files, or have a style or a type of their own."""
    is_multipart = media_types.is_multipart(media_type)
    given, fields = mapping_of(media, "encoding"), {}
    for node in applied(schema):
        for name, field in node.get("properties", {}).items():
            own = mapping_of(given, name)
            encoding: Schema = {}
            content_type = text_of(own, "contentType")
            if is_multipart and (files := _files_in(field)):
                encoding["file"] = True
                content_type = content_type or text_of(files[0], "contentMediaType")
                if content_type.startswith(("*/*", "application/*", media_types.BYTES)):
                    content_type = ""
            elif own.keys() & {"style", "explode"} and _may_be_compound(field):
                # With no style at all, an object would be written as JSON.
                encoding = _style(own, "query") or {"style": "form"}
            if own.get("allowReserved") is True and not is_multipart:
                encoding["allow_reserved"] = True
            if content_type and not encoding.keys() & {"style", "explode"}:
                content_type = media_types.concrete(content_type)
                if is_multipart or media_types.is_json(content_type):
                    encoding["content_type"] = content_type
            if encoding:
                fields[name] = encoding
    return {"fields": fields} if fields else {}


def _files_in(field: Any) -> list[Schema]:
    """The schemas of a field, or of its items, that are bytes, as OpenAPI 3.0 or 3.1 says that."""
    nodes = list(applied(field))
    nodes += [item for node in nodes for item in applied(node.get("items"))]
    return [
        node
        for node in nodes
        if node.get("format") == "binary"
        or ("contentMediaType" in node and "contentEncoding" not in node)
    ]


def _with_filenames(schema: Any, fields: Schema) -> Any:
    """A form's schema with an optional key beside each file, for its name.

    The file's encoding, in `fields`, gains that key as `filename_from`.
    """
    files = [name for name, encoding in fields.items() if encoding.get("file")]
    taken = {name for node in applied(schema) for name in node.get("properties", ())}
    for name in files:
        is_free = len(files) == 1 and "filename" not in taken
        key = (
            "filename"
            if is_free
            else unique(f"{name.removesuffix('[]')}_filename", taken)
        )
        fields[name]["filename_from"] = key
        taken.add(key)

    def named(name: str, field: Any) -> Schema:
        key = fields[name]["filename_from"]
        return {name: field, key: _filename_schema(name, field)}

    return with_properties(schema, files, named)


def _filename_schema(name: str, field: Any) -> Schema:
    if any("array" in types_of(node) for node in applied(field)):
        text = f"The name of each file in `{name}`, with its extension."
        return {"type": "array", "description": text, "items": {"type": "string"}}
    text = f"The name of the file in `{name}`, with its extension."
    return {"type": "string", "description": text}


def _with_credentials(
    schema: Any, description: Description, place: Place
) -> Schema | None:
    """A form's schema with its credentials taken from the host, or None if it has none."""
    if isinstance(schema, dict) and schema.keys() == {"$ref"}:
        schema = schema["$ref"].schema
    fields = mapping_of(schema, "properties")
    credentials = {
        name: from_host(field, name, place)
        for name, field in fields.items()
        if _may_be_secret(field)
        and is_credential(
            name, "form", text_of(field, "description"), description.security_schemes
        )
    }
    return {**schema, "properties": fields | credentials} if credentials else None


def _with_annotations(schema: Any, holder: Schema) -> Any:
    """The schema, with the description and example of its parameter or request body."""
    if not isinstance(schema, dict):
        return schema
    texts = [text_of(each, "description").strip() for each in (holder, schema)]
    extra: Schema = {}
    if text := "\n\n".join(dict.fromkeys(part for part in texts if part)):
        extra["description"] = text
    if holder.get("deprecated") is True:
        extra["deprecated"] = True
    if "example" in holder and "examples" not in schema:
        extra["examples"] = [holder["example"]]
    return in_order({**schema, **extra})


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
            schema = _read_schema(description.responses, media, where)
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


def parameters_and_route(
    operation: Operation, request: Request, responses: Responses
) -> tuple[Schema, Schema]:
    """A tool's `parameters`, and the `http` key that says where each one goes.

    `http` leaves out what goes without saying, such as the query of a GET.
    """
    path, listed = _path_and_parameters(operation, request.parameters)
    listed.sort(key=lambda argument: _LOCATIONS.index(argument.location))
    if request.body:
        listed.insert(sum(each.location == "path" for each in listed), request.body)
    arguments = _named(listed, operation.place)

    http: Schema = {"method": operation.method, "path": path}
    for name, argument in arguments.items():
        if argument.location in ("body", "querystring"):
            http[argument.location] = name
        elif argument.location != "path":
            http.setdefault(argument.location, []).append(name)
    if operation.method in WITHOUT_BODY:
        http.pop("query", None)
    if request.content_type not in ("", media_types.JSON):
        http["content_type"] = request.content_type
    if responses.accept:
        http["accept"] = responses.accept
    if responses.headers:
        http["response_headers"] = responses.headers
    for name, argument in arguments.items():
        is_renamed = name != argument.name and argument.location != "body"
        if (
            encoding := ({"name": argument.name} if is_renamed else {})
            | argument.encoding
        ):
            http.setdefault("encoding", {})[name] = encoding

    schema = {
        "type": "object",
        "required": [name for name, argument in arguments.items() if argument.required],
        "additionalProperties": False,
        "properties": {name: argument.schema for name, argument in arguments.items()},
    }
    return {key: value for key, value in schema.items() if value not in ([], {})}, http


def _path_and_parameters(
    operation: Operation, parameters: list[Argument]
) -> tuple[str, list[Argument]]:
    """The path as it is sent, and the parameters, repaired so that they fit each other."""
    # Some descriptions add a "#fragment", only to list one path twice.
    path, place = "/" + operation.path.partition("#")[0].lstrip("/"), operation.place
    declared = {each.name: each for each in parameters if each.location == "path"}
    for placeholder in PLACEHOLDER.findall(path):
        # Google writes {+name}, and AWS {name+}, for a value of several segments.
        name = re.sub(r"^\+|\+$", "", placeholder)
        if placeholder not in declared and name in declared:
            path = path.replace(f"{{{placeholder}}}", f"{{{name}}}")
            encoding = declared[name].encoding | {"allow_reserved": True}
            declared[name] = declared[name]._replace(encoding=encoding)
    in_path = dict.fromkeys(PLACEHOLDER.findall(path))
    for name in [name for name in declared if name not in in_path]:
        del declared[name]
        message = f"left out the path parameter {shown(name)}, which is not in the path"
        place.say("import-repaired", message)
    for name in [name for name in in_path if name not in declared]:
        declared[name] = Argument("path", name, {"type": "string"}, True, {})
        message = (
            f"the path has an undeclared parameter {shown(name)}; made it a string"
        )
        place.say("import-repaired", message)
    others = [each for each in parameters if each.location != "path"]
    return path, [*declared.values(), *others]


def _named(arguments: list[Argument], place: Place) -> dict[str, Argument]:
    """By the name in the spec. The earlier keeps a clashing name; the later is `query_id`."""
    wanted = {argument.name for argument in arguments}
    named: dict[str, Argument] = {}
    for argument in arguments:
        name, location = argument.name, argument.location
        while name in named or (name != argument.name and name in wanted):
            name = f"{'request' if location == 'body' else location}_{name}"
        if name != argument.name:
            clash = f"two parameters are called {shown(argument.name)}"
            place.say(
                "import-renamed", f"{clash}; the one in the {location} is {shown(name)}"
            )
        named[name] = argument
    return named
