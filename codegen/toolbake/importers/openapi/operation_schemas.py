"""The schemas of one OpenAPI operation: what it takes, and what it returns."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..references import Dangling, References
from ..schema import Reader, in_order
from ..source_tools import Place, mapping_of, shown, text_of
from ..upgrade import Schema

_LOCATIONS = ("path", "query", "header", "cookie")  # the earlier keeps a clashing name
_IGNORED_HEADERS = ("accept", "content-type", "authorization")  # as OpenAPI says
_JSON = re.compile(r"[/+]json\b|^\*/\*", re.IGNORECASE)
_FORM = re.compile(r"form-data|form-urlencoded", re.IGNORECASE)


class Api(NamedTuple):
    references: References
    requests: Reader
    responses: Reader

    def resolved(self, node: Any, place: Place) -> dict[str, Any]:
        """Follow `$ref`s to a path item, parameter, request body or response."""
        seen: set[int] = set()
        description = text_of(node, "description")
        while reference := text_of(node, "$ref"):
            try:
                if id(node) in seen:
                    raise Dangling("leads in a circle")
                seen.add(id(node))
                node = self.references.follow(node, reference).value
            except Dangling as problem:
                problem.report(reference, place)
                return {}
        if not isinstance(node, dict):
            place.say("import-bad-tool", f"a mapping is needed, not {shown(node)}")
            return {}
        return {**node, "description": description} if seen and description else node


class _Argument(NamedTuple):
    location: str
    name: str
    schema: Any
    required: bool


def parameters_schema(
    api: Api, method: str, path: str, item: Schema, place: Place
) -> Schema:
    operation = mapping_of(item, method)
    by_place = {
        (a.location, a.name): a for a in _parameters(api, item, operation, place)
    }
    for name in re.findall(r"\{([^{}]+)\}", path):
        if ("path", name) not in by_place:
            by_place["path", name] = _Argument("path", name, {"type": "string"}, True)
            message = (
                f"the path has an undeclared parameter {shown(name)}; made it a string"
            )
            place.say("import-repaired", message)
    listed = sorted(by_place.values(), key=lambda a: _LOCATIONS.index(a.location))
    http: Schema = {"method": method.upper(), "path": path}
    if operation.get("requestBody") is not None:
        where = place.at(operation, "requestBody")
        body = api.resolved(operation["requestBody"], where)
        if media := _preferred_media_type(body):
            http["content-type"] = media
            schema = _with_annotations(_body(api, body, media, where), body)
            argument = _Argument("body", "body", schema, body.get("required") is True)
            listed.insert(sum(a.location == "path" for a in listed), argument)

    wanted = {argument.name for argument in listed}
    fields: Schema = {}
    required = []
    for location, original, schema, is_required in listed:
        name = original
        while name in fields or (name != original and name in wanted):
            name = f"{'request' if location == 'body' else location}_{name}"
        if name != original:
            http.setdefault("renamed", {})[name] = original
            message = f"two parameters are called {shown(original)}"
            place.say(
                "import-renamed",
                f"{message}; the one in the {location} is {shown(name)}",
            )
        if location not in ("path", "body"):
            http.setdefault(location, []).append(name)
        fields[name] = schema
        required += [name] * is_required
    parts = {"required": required, "additionalProperties": False, "properties": fields}
    kept = {key: value for key, value in parts.items() if value not in ([], {})}
    return {"x-http": http, "type": "object", **kept}


def _parameters(
    api: Api, item: Schema, operation: Schema, place: Place
) -> Iterator[_Argument]:
    for owner in item, operation:  # the operation's own come later, and so override
        listed = owner.get("parameters") or []
        outer = place.at(owner, "parameters")
        if not isinstance(listed, list):
            outer.say("import-bad-tool", f'"parameters" is {shown(listed)}, not a list')
            continue
        for index, node in enumerate(listed):
            where, note_count = outer.at(listed, index), len(place.notes)
            parameter = api.resolved(node, where)
            name, location = text_of(parameter, "name"), text_of(parameter, "in")
            if not name or location not in _LOCATIONS:
                fix = 'it needs "name", and "in" as path, query, header or cookie'
                if len(place.notes) == note_count:
                    where.say("import-bad-tool", "a parameter cannot be read", fix)
            elif location != "header" or name.lower() not in _IGNORED_HEADERS:
                media = _preferred_media_type(parameter)
                holder = parameter["content"][media] if media else parameter
                schema = _with_annotations(
                    _schema_in(api.requests, holder, where), parameter
                )
                if parameter.keys() & {"style", "explode", "allowReserved"}:
                    message = (
                        'dropped "style" and "explode": handlers write the request'
                    )
                    where.say("import-dropped", message)
                required = location == "path" or parameter.get("required") is True
                yield _Argument(location, name, schema, required)


def _preferred_media_type(holder: Schema) -> str:
    """The media type that a schema describes best, if the holder has any content."""
    offered = list(mapping_of(holder, "content"))
    ranked = sorted(offered, key=lambda m: (not _JSON.search(m), not _FORM.search(m)))
    return ranked[0] if ranked else ""


def _schema_in(reader: Reader, holder: Any, place: Place) -> Any:
    if not isinstance(holder, dict) or holder.get("schema") is None:
        return {}
    return reader.read(holder["schema"], place.at(holder, "schema"))


def _body(api: Api, body: Schema, media: str, place: Place) -> Any:
    schema = _schema_in(api.requests, body["content"][media], place)
    if _JSON.search(media):
        return schema
    if not media.startswith("text/") and "urlencoded" not in media:
        message = (
            f"a body of type {shown(media)} can hold files, and arguments are JSON"
        )
        fix = "have the handler take a path, a URL or base64 text"
        place.say("import-incomplete", message, fix)
    return schema or {"type": "object" if _FORM.search(media) else "string"}


def _with_annotations(schema: Any, holder: Schema) -> Any:
    """The schema, with the description and example of its parameter or request body."""
    if not isinstance(schema, dict):
        return schema
    texts = [
        text_of(holder, "description").strip(),
        text_of(schema, "description").strip(),
    ]
    extra: Schema = {}
    if text := "\n\n".join(dict.fromkeys(part for part in texts if part)):
        extra["description"] = text
    if holder.get("deprecated") is True:
        extra["deprecated"] = True
    if "example" in holder and "examples" not in schema:
        extra["examples"] = [holder["example"]]
    return in_order({**schema, **extra})


def returns_schema(api: Api, operation: Schema, place: Place) -> Any:
    """The union of the 2xx responses, or None if one of them has no JSON or text schema."""
    responses = mapping_of(operation, "responses")
    codes = [code for code in responses if code.startswith("2")]
    schemas: list[Any] = []
    for code in codes:
        where = place.at(operation, "responses").at(responses, code)
        response = api.resolved(responses[code], where)
        media = _preferred_media_type(response)
        if not media:
            schema: Any = {"type": "null"}
        elif _JSON.search(media):
            schema = _schema_in(api.responses, response["content"][media], where)
        elif media.startswith("text/"):
            schema = {"type": "string"}
        else:
            message = f'gave no "returns" for a response of type {shown(media)}'
            where.say("import-dropped", message)
            return None
        if schema in ({}, True):
            return None
        if schema not in schemas:
            schemas.append(schema)
    if schemas in ([], [{"type": "null"}]):
        return None
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
