"""Declarations to Python source, by datamodel-code-generator and the templates in models/."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...locate import TEMPLATES
from .declarations import Declaration
from .formatting import formatted_statements, statements
from .source_text import runs_of, used_names, wrapped

RunUnits: TypeAlias = Callable[[Callable[[str], str], Sequence[str]], Iterable[str]]
"""Like `map`, for a pure function of text. It may cache the calls, or share them among cores."""

_DECLARATIONS_PER_UNIT = 64
_DECLARED_NAME = re.compile(r"(?!from |#|\")(?:class )?([^ :(]+)")


class TypeSource(NamedTuple):
    """A class or an alias, as finished source."""

    name: str
    text: str
    uses: list[str]
    """Each name that the text reads."""


def type_sources(
    declarations: Iterable[Declaration], run: RunUnits
) -> list[TypeSource]:
    runs = runs_of(declarations, lambda one: one.name, _DECLARATIONS_PER_UNIT)
    units = run(write_types, [json.dumps(unit) for unit in runs])
    return [TypeSource(*source) for unit in units for source in json.loads(unit)]


def write_types(unit: str) -> str:
    """A list of Declarations to a list of TypeSources, both as JSON."""
    declarations = [Declaration(*members) for members in json.loads(unit)]
    written: dict[str, list[str]] = {}
    for batch in _batches(declarations):
        own: list[str] = []
        for statement in statements(_generated(batch)):
            if match := not statement.startswith(" ") and _DECLARED_NAME.match(
                statement
            ):
                own = written[match[1]] = []
            own.append(statement)
    texts = {one.name: formatted_statements(written[one.name]) for one in declarations}
    return json.dumps(
        [(n, text, sorted(used_names(text))) for n, text in texts.items()]
    )


def _batches(declarations: list[Declaration]) -> Iterator[list[Declaration]]:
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


def _generated(declarations: list[Declaration]) -> str:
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
            {"$defs": {one.name: _documented(one.schema) for one in declarations}},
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


def _documented(schema: dict[str, Any]) -> dict[str, Any]:
    """With its descriptions wrapped to the width of a docstring, which the generator leaves."""
    for described in (schema, *schema.get("properties", {}).values()):
        if text := wrapped(described.pop("description", ""), indent=4):
            described["description"] = text
    return schema
