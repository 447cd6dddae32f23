"""Declarations of types to Python source, by datamodel-code-generator and the templates in models/.

The generator takes over a millisecond for a field, and the 13,000 fields of a large API differ in
little but names and descriptions. So it is given each distinct outline once: a field, an alias or
a class's first line, with placeholders for the names. That is a tenth of the work.
"""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from pydantic_core import to_json

from ...jsonschema.keywords import map_children
from ...locate import TEMPLATES
from .declarations import TypeDeclaration
from .source_text import formatted_statement, runs_of, used_names, wrapped

RunUnits: TypeAlias = Callable[[Callable[[str], str], Sequence[str]], Iterable[str]]
"""Like `map`, for a pure function of text. It may cache the calls, or share them among cores."""

_DECLARATIONS_PER_UNIT = 128
_STATEMENT = re.compile(r"^(?!from |#|class Fields\(|    pass$).+", re.MULTILINE)
_MOST_OUTLINES_KEPT = 20_000
_written: dict[str, tuple[str, set[str]]] = {}
"""By outline: its statement, and the names that the statement reads."""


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


class _Field(NamedTuple):
    name: str
    key: str | None
    """In JSON, if that is not its name."""
    schema: dict[str, Any]
    extra: dict[str, Any]
    """What templates/models needs besides the schema."""


class _Statement(NamedTuple):
    outline: str
    """A TypeDeclaration that has no properties, or a _Field, as JSON."""
    stem: str
    """What each placeholder starts with. A number follows, which is an index into `names`."""
    names: list[str]
    description: str

    def filled(self, text: str) -> str:
        return re.sub(rf"{self.stem}(\d+)", lambda at: self.names[int(at[1])], text)


def write_types(unit: str) -> str:
    """A list of TypeDeclarations to a list of TypeSources, both as JSON."""
    stem = "Placeholder"
    while stem in unit:  # the user's own text, such as a default, must stay as it is
        stem *= 2
    declarations = (TypeDeclaration(*members) for members in json.loads(unit))
    types = {one.name: list(_statements(one, stem)) for one in declarations}
    if len(_written) > _MOST_OUTLINES_KEPT:
        _written.clear()
    types_only = _unwritten(own[0] for own in types.values())
    fields = _unwritten(field for own in types.values() for field in own[1:])
    if types_only or fields:
        asked = [TypeDeclaration(*json.loads(outline)) for outline in types_only]
        asked += _holders([_Field(*json.loads(outline)) for outline in fields])
        lines = _STATEMENT.findall(_generated(asked))
        for outline, line in zip(types_only + fields, lines, strict=True):
            whole = line.lstrip() + " pass" * line.endswith(":")
            _written[outline] = line, used_names(whole)
    return json.dumps([_type_source(name, own) for name, own in types.items()])


def _unwritten(statements: Iterable[_Statement]) -> list[str]:
    outlines = dict.fromkeys(statement.outline for statement in statements)
    return [outline for outline in outlines if outline not in _written]


def _statements(whole: TypeDeclaration, stem: str) -> Iterator[_Statement]:
    """An alias; or a class's first line, then each field."""

    def statement(outline: object, description: str) -> _Statement:
        return _Statement(to_json(outline).decode(), stem, names, description)

    own, data, schema = f"{stem}0", {**whole.template_data}, {**whole.schema}
    extras, fields = data.pop("extras", {}), schema.get("properties", {})
    if fields:
        schema["properties"] = {}
    names, description = [whole.name], schema.pop("description")
    head = TypeDeclaration(own, _with_placeholders(schema, stem, names), {}, data)
    yield statement(head, description)
    for key, schema in fields.items():
        names = [whole.attributes.get(key, key)]
        description = schema.pop("description", "")
        schema = _with_placeholders(schema, stem, names)
        alias = key if key in whole.attributes else None
        yield statement(_Field(own, alias, schema, extras[key]), description)


def _holders(fields: list[_Field]) -> list[TypeDeclaration]:
    """As few classes as can hold these fields in order: the generator is slow on a class too."""
    holders: list[TypeDeclaration] = []
    for number, field in enumerate(fields):
        attribute = f"field{number}"
        key = attribute if field.key is None else field.key
        if not holders or key in holders[-1].schema["properties"]:
            schema = {"type": "object", "properties": {}, "required": []}
            holders.append(TypeDeclaration("Fields", schema, {}, {"extras": {}}))
        holder = holders[-1]
        holder.schema["properties"][key] = field.schema
        # The generator would let an optional field be null, so the template marks those.
        holder.schema["required"].append(key)
        holder.template_data["extras"][key] = {"name": field.name, **field.extra}
        if field.key is not None:
            holder.attributes[key] = attribute
    return holders


def _with_placeholders(schema: dict[str, Any], stem: str, names: list[str]) -> Any:
    """With a placeholder for each type that it names. These types are added to `names`."""
    copy = map_children(schema, lambda child: _with_placeholders(child, stem, names))
    module, _, name = copy.get("customTypePath", "").partition(".")
    if module == "types":
        if name not in names[1:]:
            names.append(name)
        copy["customTypePath"] = f"types.{stem}{names.index(name, 1)}"
    return copy


def _type_source(name: str, statements: list[_Statement]) -> TypeSource:
    texts, uses = [], set[str]()
    for statement in statements:
        line, used = _written[statement.outline]
        uses.update(map(statement.filled, used))
        indent = 4 if line.startswith(("class ", " ")) else 0
        docstring = _docstring(statement.description, indent)
        texts.append(formatted_statement(statement.filled(line)) + docstring)
    head, *fields = texts
    if head.endswith(":"):
        text = "\n".join([head, *(fields or ["    pass"])])
    else:  # a docstring, or an alias
        text = "\n".join([head, "", *fields]).rstrip()
    return TypeSource(name, text, sorted(uses))


@lru_cache(maxsize=4096)
def _docstring(description: str, indent: int) -> str:
    """With the line break before it; empty for no description."""
    # The generator's version is pinned, so its private name stays.
    from datamodel_code_generator._python_syntax import format_docstring

    text = format_docstring(
        wrapped(description, indent=4), indent, use_single_line_docstring=True
    )
    return text and "\n" + formatted_statement(" " * indent + text)


def _generated(declarations: list[TypeDeclaration]) -> str:
    from datamodel_code_generator import (  # slow to import, and a cache may spare it
        InputFileType,
        LiteralType,
        PythonVersion,
        generate,
    )

    types = {f"Type{number}": one for number, one in enumerate(declarations)}
    attributes = {
        f"{title}.{key}": attribute
        for title, one in types.items()
        for key, attribute in one.attributes.items()
    }
    data = {t: {"name": one.name, **one.template_data} for t, one in types.items()}
    with warnings.catch_warnings(action="ignore"):
        source = generate(
            {"$defs": {title: one.schema for title, one in types.items()}},
            input_file_type=InputFileType.JsonSchema,
            schema_version="2020-12",
            allow_remote_refs=False,
            skip_root_model=True,
            formatters=[],
            disable_timestamp=True,
            target_python_version=PythonVersion.PY_311,
            aliases=attributes,
            use_annotated=True,
            field_constraints=True,
            strict_nullable=True,
            enum_field_as_literal=LiteralType.All,
            field_extra_keys={"repr"},
            use_type_alias=True,
            custom_template_dir=TEMPLATES / "models",
            extra_template_data=defaultdict(dict, data),
        )
    assert isinstance(source, str)
    return source
