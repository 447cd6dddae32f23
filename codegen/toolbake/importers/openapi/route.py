"""An operation as a tool's `parameters`, and the `http` key that says where each one goes."""

import re

from ...ir.http import WITHOUT_BODY
from ...runtime.integrations._request_plan import PLACEHOLDER
from ..source_tools import Place, shown
from ..upgrade import Schema
from . import media_types
from .operations import Operation
from .parameters import LOCATIONS, Argument, Request
from .responses import Responses


def parameters_and_route(
    operation: Operation, request: Request, responses: Responses
) -> tuple[Schema, Schema]:
    """`http` leaves out what goes without saying, such as the query of a GET."""
    path, listed = _path_and_parameters(operation, request.parameters)
    listed.sort(key=lambda argument: LOCATIONS.index(argument.location))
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
