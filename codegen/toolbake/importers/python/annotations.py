"""What a type says that pydantic's schema does not show.

A text in `Annotated`, or beside a field, becomes a description. The user's code that checks an
argument, which no schema can hold, gets a warning.
"""

import ast
import dataclasses
import inspect
import itertools
import sys
import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any, get_args, get_origin

import annotated_types
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from ..source_tools import Place, Schema, shown
from .hints import Placeholder, field_types, inner_types

# Where `Doc`, msgspec's `Meta`, Typer's `Option` and their like keep their text.
_TEXT_NAMES = ("documentation", "description", "doc", "help")
_READ_PACKAGES = (
    "pydantic",
    "annotated_types",
    "typing_extensions",
    "warnings",
    "langchain_core",
    "langgraph",
)
_OWN_CHECKS = {"pydantic", "pydantic_core", *sys.stdlib_module_names}


def add_description(schema: Schema, *texts: str | None) -> None:
    """Appends each text that the description does not hold yet."""
    for text in (inspect.cleandoc(text) for text in texts if text):
        current = schema.get("description", "")
        if " ".join(text.split()) not in " ".join(current.split()):
            schema["description"] = f"{current}\n{text}".lstrip("\n")


def describe(annotation: Any, schema: Schema, place: Place, depth: int = 0) -> None:
    """Adds the texts in an annotation: `list[Annotated[int, "An id"]]` describes `items`."""
    if depth > 16:  # an alias that refers to itself
        return
    if get_origin(annotation) is Annotated:
        add_description(schema, *_texts(get_args(annotation)[1:], schema, place))
    inner = inner_types(annotation)
    if isinstance(annotation, type) and hasattr(annotation, "_fields"):  # a NamedTuple
        inner = tuple(field_types(annotation).values())
        add_description(schema, _class_docstring(annotation))
    parts = [schema] * len(inner)
    if len(schema.get("prefixItems", ())) == len(inner) > 1:
        parts = schema["prefixItems"]
    elif inner and get_origin(annotation) is not Annotated:
        contents = schema.get("items", schema.get("additionalProperties"))
        if isinstance(contents, dict) and isinstance(get_origin(annotation), type):
            parts[-1 if "additionalProperties" in schema else 0] = contents
    for member, part in zip(inner, parts, strict=True):
        describe(member, part, place, depth + 1)


def _texts(metadata: Iterable[Any], schema: Schema, place: Place) -> Iterator[str]:
    """The texts among `Annotated`'s extras. One that nothing reads gets a warning."""
    for item in metadata:
        if isinstance(item, str):
            yield item
        elif isinstance(item, Placeholder):
            warn_of_unresolved(item, "what it says was dropped", place)
        elif isinstance(item, annotated_types.GroupedMetadata):
            yield from _texts(item, schema, place)
        elif isinstance(item, FieldInfo):
            yield from _texts(item.metadata, schema, place)
        elif isinstance(item, annotated_types.Predicate | annotated_types.Not):
            warn_of_validator(getattr(item.func, "__qualname__", "Predicate"), place)
        elif isinstance(item, annotated_types.Unit):
            yield f"Unit: {item.unit}."
        elif item is not None:
            read = item.get if isinstance(item, dict) else partial(getattr, item)
            texts = (read(name, None) for name in _TEXT_NAMES)
            yield from (text for text in texts if isinstance(text, str))
            if not _is_understood(item):
                message = f"dropped the annotation {shown(type(item).__name__)}, but for any text"
                place.say("import-incomplete", message, "say its rule in keywords")


def _is_understood(item: Any) -> bool:
    """Whether pydantic, or `_texts`, reads all that it says."""
    if isinstance(item, annotated_types.Timezone):
        return False
    hooks = (
        "__get_pydantic_core_schema__",
        "__get_pydantic_json_schema__",
        "documentation",
    )
    return package_of(item) in _READ_PACKAGES or any(hasattr(item, h) for h in hooks)


def warn_of_unresolved(unknown: type, outcome: str, place: Place) -> None:
    fault = "cannot resolve" if isinstance(unknown, Placeholder) else "JSON cannot hold"
    message = f"{fault} {shown(unknown.__name__)}, so {outcome}"
    place.say("import-incomplete", message, "complete that part of the spec")


def _class_docstring(cls: type) -> str:
    """Its author's. A dataclass with none gets its signature as one."""
    text = vars(cls).get("__doc__") or ""
    return "" if text.startswith(f"{cls.__name__}(") else text


def attribute_texts(cls: type) -> dict[str, list[str]]:
    """By attribute: the string on the line below it, and a dataclass field's `help`."""
    texts: dict[str, list[str]] = {}
    for owner in reversed(cls.__mro__):
        for statement, following in itertools.pairwise(_class_body(owner)):
            match statement, following:
                case (
                    ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]),
                    ast.Expr(ast.Constant(str(text))),
                ):
                    texts[name] = [text]
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        given = (field.metadata.get(name) for name in _TEXT_NAMES)
        texts.setdefault(field.name, []).extend(t for t in given if isinstance(t, str))
    return texts


def _class_body(cls: type) -> list[ast.stmt]:
    if package_of(cls) in ("builtins", "enum", "pydantic", "typing"):
        return []
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return []
    return definition.body if isinstance(definition, ast.ClassDef) else []


def package_of(value: Any) -> str:
    name = getattr(value, "__name__" if inspect.ismodule(value) else "__module__", "")
    return str(name).partition(".")[0]


def validators_of(types: list[Any]) -> list[str]:
    names: dict[str, None] = {}
    for annotation in types:
        try:
            names |= dict.fromkeys(_validators(TypeAdapter(annotation).core_schema))
        except PydanticUserError:
            continue  # it has no schema, so it is injected and no argument
    return list(names)


def warn_of_validators(types: list[Any], place: Place) -> None:
    for name in validators_of(types):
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
