"""Typed functions and pydantic models as tool definitions, and what those cannot hold."""

import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, create_model

from ...jsonschema.keywords import map_children
from ..source_tools import Place, shown
from ..upgrade import Schema

Function = Callable[..., Any]

FRAMEWORKS = ("pydantic_ai", "langchain_core", "agents", "fastmcp", "mcp")
_OWN_CHECKS = {"pydantic", "pydantic_core", *sys.stdlib_module_names}


def package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def from_model(model: Any) -> Schema:
    schema = TypeAdapter(model).json_schema()
    own = schema
    if "$ref" in schema:  # a recursive model stands in its own `$defs`
        own = dict(schema["$defs"][schema["$ref"].rpartition("/")[2]])
    description = own.pop("description", "")
    return {"name": model.__name__, "description": description, "inputSchema": schema}


def from_function(function: Function, place: Place) -> Schema:
    documented = docstring_parser.parse(inspect.getdoc(function) or "")
    texts = {item.arg_name: item.description for item in documented.params}
    fields: dict[str, Any] = {}
    config = ConfigDict(extra="forbid")
    for name, parameter in _parameters(function).items():
        if parameter.kind is parameter.VAR_KEYWORD:
            config["extra"] = "allow"
            message = f"**{name} became any further arguments, of any type"
            place.say("import-incomplete", message, 'set "additionalProperties"')
        elif parameter.kind is parameter.VAR_POSITIONAL:
            message = f"left out *{name}, as a tool's arguments have names"
            place.say("import-incomplete", message, "declare a list instead")
        else:
            default = ... if parameter.default is parameter.empty else parameter.default
            # By alias, because a model's field cannot have every name that a parameter can.
            typed = Annotated[_annotation(parameter), Field(alias=name)]  # type: ignore[valid-type]
            fields[f"field_{len(fields)}"] = (typed, default)
    schema = create_model("Arguments", __config__=config, **fields).model_json_schema()
    for name, field in schema["properties"].items():
        if texts.get(name):
            field.setdefault("description", texts[name])
    between = "\n\n" if documented.blank_after_short_description else "\n"
    parts = documented.short_description, documented.long_description
    sections = [
        f"{item.args[0].capitalize()}: {item.description}"
        for item in documented.meta
        if item.description and not isinstance(item, docstring_parser.DocstringParam)
    ]
    opening = between.join(part for part in parts if part)
    description = "\n\n".join([opening, *sections]).strip()
    return {
        "name": function.__name__,
        "description": description,
        "inputSchema": schema,
    }


def _annotation(parameter: inspect.Parameter) -> Any:
    return Any if parameter.annotation is parameter.empty else parameter.annotation


def _parameters(function: Function) -> dict[str, inspect.Parameter]:
    """Those that the model gives: a framework passes its context itself."""
    listed = inspect.signature(function, eval_str=True).parameters
    is_unbound = next(iter(listed), "") == "self" and inspect.isfunction(function)
    given = list(listed.items())[is_unbound:]
    return {k: p for k, p in given if not _is_of_framework(p.annotation)}


def _is_of_framework(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    inner = any(_is_of_framework(argument) for argument in get_args(annotation))
    return package_of(kind) in FRAMEWORKS or inner


def parameter_types(function: Function) -> list[Any]:
    return [_annotation(parameter) for parameter in _parameters(function).values()]


def result_schema(function: Function, place: Place) -> Schema | None:
    annotation = inspect.signature(function, eval_str=True).return_annotation
    if annotation in (inspect.Signature.empty, None):
        return None
    try:
        if not _is_of_framework(annotation):
            return TypeAdapter(annotation).json_schema(mode="serialization") or None
    except PydanticUserError:
        pass
    name = getattr(annotation, "__name__", str(annotation))
    place.say("import-dropped", f'gave no "returns" for {name}, which has no schema')
    return None


def warn_of_validators(types: list[Any], place: Place) -> None:
    names: dict[str, None] = {}
    for annotation in types:
        try:
            names |= dict.fromkeys(_validators(TypeAdapter(annotation).core_schema))
        except PydanticUserError:
            continue  # it has no schema, so it is injected and no argument
    for name in names:
        warn_of_validator(name, place)


def warn_of_validator(name: str, place: Place) -> None:
    message = f"a spec cannot hold the validator {shown(name)}"
    fix = "say its rule in keywords, or check it in the handler and raise ToolError"
    place.say("import-validator", message, fix)


def _validators(node: Any) -> Iterator[str]:
    """The user's functions in a pydantic core schema."""
    if isinstance(node, dict):
        kind = node.get("type")
        if isinstance(kind, str):
            code = None
            if kind.startswith("function-"):
                code = node["function"]["function"]
            elif node.get("post_init"):
                hook = "model_post_init" if kind == "model" else "__post_init__"
                code = getattr(node["cls"], hook)
            code = getattr(code, "func", code)  # a partial
            if code and package_of(code) not in _OWN_CHECKS:
                yield getattr(code, "__qualname__", type(code).__name__)
            unread = ("serialization", "metadata", "default")
            node = {key: value for key, value in node.items() if key not in unread}
        node = list(node.values())
    if isinstance(node, list | tuple):
        for item in node:
            yield from _validators(item)


def without_default_titles(schema: Any, name: str | None = None) -> Any:
    """pydantic titles every model and field after its name, which tells a model nothing."""
    if not isinstance(schema, dict):
        return schema
    named = {**schema.get("$defs", {}), **schema.get("properties", {})}
    names = {id(child): key for key, child in named.items()}
    bare = map_children(
        schema, lambda c: without_default_titles(c, names.get(id(c), ""))
    )
    is_default = name is None or bare.get("title") in (
        name,
        name.replace("_", " ").title().strip(),
    )
    return {
        key: value for key, value in bare.items() if key != "title" or not is_default
    }
