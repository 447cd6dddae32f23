"""Typed functions, with their docstrings, and classes with fields, as tools in MCP's shape."""

import inspect
import itertools
import re
import sys
import typing
from collections.abc import Callable, Collection
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, create_model
from typing_extensions import Unpack

from ...jsonschema.keywords import map_children
from ..references import type_named
from ..source_tools import Place, Schema, without
from .annotations import add_description, describe, package_of
from .hints import Placeholder, has_added_names, inner_types, resolve, types_within
from .partials import innermost, unbound
from .schema_generator import json_schema

Function = Callable[..., Any]

_FRAMEWORKS = (
    "pydantic_ai",
    "langchain",
    "langchain_core",
    "langgraph",
    "agents",
    "fastmcp",
    "mcp",
)
_INJECTED = re.compile("Context|Runtime|RunnableConfig|Injected|Callback")
_CONTEXTS = ("RunContext", "RunContextWrapper", "ToolContext", "ToolRuntime")
_UNDERLINE = re.compile("-{3,}")
_TYPE_FIELDS = (":type", ":rtype", "@type", "@rtype")


class Signature(NamedTuple):
    parameters: dict[str, inspect.Parameter]
    """Those that the model gives, each with its resolved type as `annotation`."""
    left_out: list[str]
    """Those that a framework passes, such as its context, or that a partial binds."""
    returns: Any
    lenient: bool
    """Whether its module imports types only for a type checker. Any of those may lack a schema."""

    @property
    def types(self) -> list[Any]:
        return [parameter.annotation for parameter in self.parameters.values()]


def signature_of(function: Function, only: Collection[str] | None = None) -> Signature:
    """With `only`, every other parameter is taken to be injected."""
    function, bound = unbound(function)
    written = inspect.signature(function)
    namespace = getattr(innermost(function), "__globals__", {})
    parameters, left_out = {}, []
    for position, (name, parameter) in enumerate(written.parameters.items()):
        annotation = (
            Any if parameter.annotation is parameter.empty else parameter.annotation
        )
        is_self = (name, position) == ("self", 0) and inspect.isfunction(function)
        is_given = not is_self and name not in bound and (only is None or name in only)
        if not is_given or _is_injected(typed := resolve(annotation, namespace)):
            left_out.append(name)
        else:
            parameters[name] = parameter.replace(annotation=typed)
    returns = written.return_annotation
    returns = type(None) if returns is written.empty else resolve(returns, namespace)
    for annotation in *(each.annotation for each in parameters.values()), returns:
        types_within(annotation)  # which defines the names that their fields need
    return Signature(parameters, left_out, returns, has_added_names(namespace))


def _is_injected(annotation: Any, depth: int = 0) -> bool:
    """`RunContext[Deps]`, `Context | None`, `Annotated[str, InjectedToolArg]` and their like."""
    kind = get_origin(annotation) or annotation
    kind = kind if isinstance(kind, type) else type(kind)
    if isinstance(kind, Placeholder) and kind.__name__.rpartition(".")[2] in _CONTEXTS:
        return True
    if any(
        package_of(c) in _FRAMEWORKS and _INJECTED.search(c.__name__)
        for c in kind.__mro__
    ):
        return True
    inner = get_args(annotation) or inner_types(annotation)
    return depth < 4 and any(_is_injected(each, depth + 1) for each in inner)


def from_model(model: Any, place: Place) -> Schema:
    types_within(model)  # which defines the names that its fields need
    schema = json_schema(TypeAdapter(model), place)
    own = schema
    if "$ref" in schema:  # a recursive model stands in its own `$defs`
        own = dict(schema["$defs"][type_named(schema)])
    description = own.pop("description", "")
    return {"name": model.__name__, "description": description, "inputSchema": schema}


def from_function(function: Function, signature: Signature, place: Place) -> Schema:
    schema = _arguments_schema(signature, place)
    fields = schema["properties"]
    # A partial has a name and a docstring only if it was given them.
    inner, own = unbound(function).function, getattr(function, "__dict__", {})
    docstring = inspect.getdoc(function if "__doc__" in own else inner) or ""
    description, texts = _split_docstring(docstring, fields, signature.left_out)
    for name, field in fields.items():
        add_description(field, texts.get(name))
    name = own.get("__name__") or getattr(inner, "__name__", "")
    return {"name": name, "description": description, "inputSchema": schema}


def _arguments_schema(signature: Signature, place: Place) -> Schema:
    fields: dict[str, Any] = {}
    rest = None

    def add(name: str, annotation: Any, default: Any) -> None:
        # By alias, because a model's field cannot have every name that a parameter can.
        fields[f"field_{len(fields)}"] = (
            Annotated[annotation, Field(alias=name)],
            default,
        )

    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            rest = parameter.annotation
            add("**", get_args(rest)[0] if _is_unpacked(rest) else rest, ...)
        elif parameter.kind is parameter.VAR_POSITIONAL:
            message = f"left out *{name}, as a tool's arguments have names"
            place.say("import-incomplete", message, "declare a list instead")
        else:
            has_default = parameter.default is not parameter.empty
            add(name, parameter.annotation, parameter.default if has_default else ...)
        if rest is Any:
            message = f"**{name} became any further arguments, of any type"
            place.say("import-incomplete", message, 'set "additionalProperties"')
    config = ConfigDict(extra="forbid", arbitrary_types_allowed=signature.lenient)
    model = create_model("Arguments", __config__=config, **fields)
    schema = json_schema(TypeAdapter(model), place, lenient=signature.lenient)
    if rest is not None:
        others = schema["properties"].pop("**")
        schema["required"].remove("**")
        if _is_unpacked(rest) and "$ref" in others:
            keys = schema["$defs"][type_named(others)]
            schema["properties"] |= keys["properties"]
            schema["required"] += keys.get("required", [])
        else:
            others.pop("title", None)
            schema["additionalProperties"] = others or True
    return schema


def _is_unpacked(annotation: Any) -> bool:
    """`**options: Unpack[Options]` takes the keys of that TypedDict."""
    return get_origin(annotation) in (Unpack, typing.Unpack)


def result_schema(signature: Signature, place: Place) -> Schema | None:
    annotation = signature.returns
    if annotation is type(None):
        return None
    try:
        if not any(map(is_of_framework, types_within(annotation))):
            # As a list's items, a class stays a named type, which can be mapped.
            config = ConfigDict(arbitrary_types_allowed=signature.lenient)
            adapter = TypeAdapter(list[annotation], config=config)  # type: ignore[valid-type]
            listed = json_schema(adapter, place, "serialization", signature.lenient)
            describe(annotation, listed["items"], place)
            return (
                {**listed["items"], "$defs": listed.get("$defs", {})}
                if listed["items"]
                else None
            )
    except PydanticUserError:
        pass
    name = getattr(annotation, "__name__", str(annotation))
    place.say("import-dropped", f'gave no "returns" for {name}, which has no schema')
    return None


def is_of_framework(value: Any) -> bool:
    """Whether a framework defines the class or function. The user may have a package `agents` too."""
    package = package_of(value)
    file = getattr(sys.modules.get(package), "__file__", None) or "site-packages"
    return package in (*_FRAMEWORKS, "mcp_types") and "-packages" in file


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
    return without(bare, ["title"]) if is_default else bare


def _split_docstring(
    docstring: str, arguments: Collection[str], left_out: Collection[str]
) -> tuple[str, dict[str, str]]:
    """A function's description, and the text for each of its `arguments`.

    The docstring is in Google's, NumPy's or Sphinx's style. What it says of other things stays in
    the description, but for the parameters that are `left_out`.
    """
    parsed = docstring_parser.parse(docstring)
    between = "\n\n" if parsed.blank_after_short_description else "\n"
    opening = parsed.short_description, parsed.long_description
    sections = [between.join(part for part in opening if part)]
    texts: dict[str, str] = {}
    for item in (item for item in parsed.meta if item.description):
        heading = item.args[0].replace("_", " ").capitalize()
        if isinstance(item, docstring_parser.DocstringParam):
            heading, names = item.arg_name, re.split(r", *", item.arg_name)
            if all(name in arguments or name in left_out for name in names):
                texts |= dict.fromkeys(names, item.description or "")
                continue
        if snippet := getattr(item, "snippet", None):  # of a NumPy example
            sections.append(f"{heading}:\n{snippet}\n{item.description}")
        else:
            sections.append(f"{heading}: {item.description}")
    types = [getattr(item, "type_name", None) or "" for item in parsed.meta]
    read = " ".join([*sections, *texts.values(), *types])
    sections.append(_unread_lines(docstring, read, [*arguments, *left_out]))
    return "\n\n".join(filter(None, sections)).strip(), texts


def _unread_lines(docstring: str, read: str, names: list[str]) -> str:
    """The lines that are not in `read`: the parser skips a `Note:` below `Args:`, say."""
    read = " ".join(read.split())
    unread: list[str] = []
    heading: list[str] = []
    for line, following in itertools.pairwise([*docstring.splitlines(), ""]):
        words = " ".join(line.split())
        if re.fullmatch(r"[\w ]+:", words) or _UNDERLINE.fullmatch(following.strip()):
            heading = [line]
        elif not _was_read(words, read, names):
            unread += [*heading, line]
            heading = []
    return "\n".join(unread)


def _was_read(line: str, read: str, names: list[str]) -> bool:
    if line in read or line.startswith(_TYPE_FIELDS) or _UNDERLINE.fullmatch(line):
        return True
    label, text = re.findall(r"^:?([^:]*):? *(.*)", line)[0]
    if label.rstrip().split(",")[0] in names and (label.endswith(" ") or not text):
        return True  # NumPy's "days : int"
    return text in read if ":" in line else False
