"""Declarations of types to Python source, by datamodel-code-generator and the templates in models/."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import to_json

from ...locate import TEMPLATES
from .declarations import TypeDeclaration
from .source_text import formatted_statement, runs_of, statements, used_names, wrapped

RunUnits: TypeAlias = Callable[[Callable[[str], str], Sequence[str]], Iterable[str]]
"""Like `map`, for a pure function of text. It may cache the calls, or share them among cores."""

_DECLARATIONS_PER_UNIT = 64
_DECLARED_NAME = re.compile(r"(?!from |#)(?:class )?([^ :(]+)")
_MOST_FIELDS_KEPT = 20_000
_written_fields: dict[str, str] = {}


class TypeSource(NamedTuple):
    """A class or an alias, as finished source."""

    name: str
    text: str
    uses: list[str]
    """Each name that the text reads."""


def type_sources(
    declarations: Iterable[TypeDeclaration], run: RunUnits
) -> list[TypeSource]:
    runs = runs_of(declarations, lambda one: one.name, _DECLARATIONS_PER_UNIT)
    units = run(write_types, [to_json(unit).decode() for unit in runs])
    return [TypeSource(*source) for unit in units for source in json.loads(unit)]


def write_types(unit: str) -> str:
    """A list of TypeDeclarations to a list of TypeSources, both as JSON.

    The generator takes over a millisecond for a field, and an API has `id: int` hundreds of
    times. So it is given each distinct field once, with the first class that has it. That halves
    the back end's time on a large API, as the goal in docs/benchmarks.md needs.
    """
    declarations = [TypeDeclaration(*members) for members in json.loads(unit)]
    if len(_written_fields) > _MOST_FIELDS_KEPT:
        _written_fields.clear()
    keys = {one.name: _field_keys(one) for one in declarations}
    asked: dict[str, str] = {}
    for one in declarations:
        for name, key in keys[one.name].items():
            if key in _written_fields or asked.setdefault(key, one.name) != one.name:
                del one.schema["properties"][name]
    heads = {}
    for batch in _batches(declarations):
        for name, (heads[name], *fields) in _split(_generated(batch)).items():
            own = (key for key in keys[name].values() if asked.get(key) == name)
            _written_fields.update(zip(own, fields, strict=True))
    sources = []
    for name, own_keys in keys.items():
        text = _joined(heads[name], [_written_fields[key] for key in own_keys.values()])
        sources.append((name, text, sorted(used_names(text))))
    return json.dumps(sources)


def _field_keys(declaration: TypeDeclaration) -> dict[str, str]:
    """For each property, all that decides how its field is written."""
    extras = declaration.template_data.get("extras", {})
    return {
        name: repr((name, declaration.attributes.get(name), schema, extras.get(name)))
        for name, schema in declaration.schema.get("properties", {}).items()
    }


def _split(source: str) -> dict[str, list[str]]:
    """By type: the alias or the class's first line, then each field; all with their docstrings."""
    types: dict[str, list[str]] = {}
    pieces = [""]
    for statement in statements(source):
        if statement.lstrip().startswith('"""'):
            pieces[-1] += f"\n{formatted_statement(statement)}"
        elif match := _DECLARED_NAME.match(statement):
            pieces = types[match[1]] = [formatted_statement(statement)]
        elif types and statement != "    pass":
            pieces.append(formatted_statement(statement))
    return types


def _joined(head: str, fields: list[str]) -> str:
    if head.endswith(":"):
        return "\n".join([head, *(fields or ["    pass"])])
    return "\n".join([head, "", *fields]).rstrip()  # a docstring, or an alias


def _batches(declarations: list[TypeDeclaration]) -> Iterator[list[TypeDeclaration]]:
    """The generator renames a type if any field of the module has its name, so a class with
    such a field is written by itself."""
    types = set(re.findall(r"'customTypePath': 'types\.([^']+)'", repr(declarations)))
    types.update(one.name for one in declarations)
    together = []
    for one in declarations:
        keys = one.schema.get("properties", ())
        if any(one.attributes.get(key, key) in types for key in keys):
            yield [one]
        else:
            together.append(one)
    if together:
        yield together


def _generated(declarations: list[TypeDeclaration]) -> str:
    from datamodel_code_generator import (  # slow to import, and a cache may spare it
        InputFileType,
        LiteralType,
        PythonVersion,
        generate,
    )

    attributes = {
        f"{one.name}.{key}": attribute
        for one in declarations
        for key, attribute in one.attributes.items()
    }
    # The generator would number a class that another one uses, taking it for an import.
    data = {one.name: {"name": one.name, **one.template_data} for one in declarations}
    with warnings.catch_warnings(action="ignore"):
        source = generate(
            {"$defs": {one.name: _prepared(one.schema) for one in declarations}},
            input_file_type=InputFileType.JsonSchema,
            schema_version="2020-12",
            allow_remote_refs=False,
            skip_root_model=True,
            formatters=[],
            disable_timestamp=True,
            target_python_version=PythonVersion.PY_311,
            custom_class_name_generator=str,
            allow_leading_underscore_class_name=True,
            aliases=attributes,
            use_annotated=True,
            field_constraints=True,
            strict_nullable=True,
            enum_field_as_literal=LiteralType.All,
            field_extra_keys={"repr"},
            use_type_alias=True,
            use_schema_description=True,
            use_field_description=True,
            custom_template_dir=TEMPLATES / "models",
            extra_template_data=defaultdict(dict, data),
        )
    assert isinstance(source, str)
    return source


def _prepared(schema: dict[str, Any]) -> dict[str, Any]:
    """With its descriptions wrapped to the width of a docstring, which the generator leaves."""
    if "properties" in schema:
        # The generator would let an optional field be null, so the template marks those.
        schema["required"] = list(schema["properties"])
    for described in (schema, *schema.get("properties", {}).values()):
        if text := wrapped(described.pop("description", ""), indent=4):
            described["description"] = text
    return schema
