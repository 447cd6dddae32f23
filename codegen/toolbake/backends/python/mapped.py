"""Checks of `types` in [tool.toolbake.python], which maps named types to the user's classes.

A type of the spec is compared with the JSON Schema that pydantic gives for the class: its keys,
JSON types, enum members and defaults. A class may well have tighter bounds than the spec, or
validators: what they refuse reaches the model as an invalid call.
"""

import json
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from operator import attrgetter
from typing import Any, Literal

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ...config import Config, MappedType
from ...diagnostics import Diagnostic
from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Nothing,
    Object,
    Scalar,
    ToolsetSpec,
    Type,
)
from ...ir.queries import canonical_json, kinds, leaves, resolved
from ...loading import add_to_path
from ...runtime.core.json_data import json_type, kind_of
from .real_types import definition_keys

_MOST_REASONS = 8


def class_problems(
    config: Config, toolsets: Collection[ToolsetSpec]
) -> list[Diagnostic]:
    """Where a mapped class no longer fits its schema. This imports the user's modules."""
    taken, returned = (_keys_in(toolsets, part) for part in ("parameters", "returns"))
    problems: list[Diagnostic] = []
    with importing_from(config):
        for toolset in toolsets:
            for entry, name in toolset.definitions.items():
                key = f"{toolset.name}.{entry}"
                if mapped := config.python.types.get(key):
                    uses = key in taken or key not in returned, key in returned
                    problems += _problems(key, mapped, toolset, name, *uses)
    return problems


def _keys_in(toolsets: Iterable[ToolsetSpec], side: str) -> set[str]:
    """The definitions that any tool's `parameters`, or `returns`, reaches."""
    reached = set()
    for toolset in toolsets:
        keys = definition_keys(toolset)
        for part in filter(None, map(attrgetter(side), toolset.tools)):
            reached |= {keys[n] for n in (part.name, *part.shape.defs) if n in keys}
    return reached


@contextmanager
def importing_from(config: Config) -> Iterator[None]:
    """As the user's program would, but leaving no bytecode, and printing nothing to stdout."""
    before = sys.path[:], sys.dont_write_bytecode
    add_to_path(config.root)
    sys.dont_write_bytecode = True
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path[:], sys.dont_write_bytecode = before


def _problems(
    key: str,
    mapped: MappedType,
    toolset: ToolsetSpec,
    name: str,
    taken: bool,
    returned: bool,
) -> Iterator[Diagnostic]:
    source = f"{mapped.module}:{mapped.name}"
    try:
        own_type = attrgetter(mapped.name)(import_module(mapped.module))
        reasons = mismatches(own_type, toolset.defs, name, taken, returned)
    except (Exception, SystemExit) as error:
        yield _load_problem(source, mapped, error)
        return
    for reason in reasons[:_MOST_REASONS]:
        message = f"{source} does not fit {key}: {reason}"
        fix = f"change the class, or the type in {toolset.file}"
        yield Diagnostic("mapped-class-mismatch", message, mapped.mark, fix)


def _load_problem(source: str, mapped: MappedType, error: BaseException) -> Diagnostic:
    reason = str(error).partition("\n")[0]
    message = f"cannot load {source}: {type(error).__name__}: {reason}"
    missing = isinstance(error, ModuleNotFoundError) and error.name
    if missing and not f"{mapped.module}.".startswith(f"{missing}."):
        fix = "run `toolbake check` in the project's own environment"
        return Diagnostic(
            "mapped-class-unchecked", message, mapped.mark, fix, "warning"
        )
    fix = "name an enum, a dataclass or a pydantic model, as MODULE:CLASS"
    if "circular import" in reason:
        fix = "move the class to a module that does not import its toolset"
    return Diagnostic("bad-mapped-class", message, mapped.mark, fix)


Schema = dict[str, Any]
_PARSED_FORMATS = ("date", "date-time", "time", "uuid")


def mismatches(
    own_type: Any, defs: Defs, name: str, taken: bool, returned: bool
) -> list[str]:
    """Sentences, such as `lines[].sku: the class requires it, and the schema does not`.

    `taken` says that tools take the type as an argument, and `returned` that they return it.
    """
    adapter, reasons = TypeAdapter[Any](own_type), list[str]()

    def schema(mode: Literal["validation", "serialization"]) -> Schema:
        return adapter.json_schema(mode=mode, schema_generator=_SchemaWriter)

    if taken:
        root = schema("validation")
        reasons += _Taking(root, defs).compare(defs[name], root, "")
    if returned:
        root = schema("serialization")
        reasons += _Returning(root, defs).compare(defs[name], root, "")
    return [
        reason.removeprefix(".").removeprefix(": ") for reason in dict.fromkeys(reasons)
    ]


class _SchemaWriter(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def handle_invalid_for_json_schema(self, *_: Any, **__: Any) -> Schema:
        return {}

    def decimal_schema(self, schema: Any) -> Schema:
        return {"type": ["string", "number"]}  # the runtime spells it either way


class _Comparison:
    def __init__(self, root: Schema, defs: Defs) -> None:
        self._definitions, self._defs = root.get("$defs", {}), defs
        self._seen: set[tuple[int, int]] = set()

    def compare(
        self, node: Type, schema: Any, path: str, skip_null: bool = False
    ) -> list[str]:
        types = [resolved(leaf, self._defs) for leaf in leaves(node, self._defs)]
        members = [
            m
            for m in self._members(schema)
            if not (skip_null and m.get("type") == "null")
        ]
        pair = id(node), id(schema)
        if pair in self._seen or not all(map(_json_types, members)):
            return []  # a recursive type, or a field that may hold anything
        self._seen.add(pair)
        reasons = list(self._reasons(types, members, path))
        if reasons:
            self._seen.remove(pair)
        return reasons

    def _reasons(
        self, types: list[Type], members: list[Schema], path: str
    ) -> Iterator[str]:
        raise NotImplementedError

    def _members(self, schema: Any) -> Iterator[Schema]:
        """The alternatives of a schema, with no reference or union left."""
        if not isinstance(schema, dict):
            yield {}
        elif "$ref" in schema:
            yield from self._members(
                self._definitions.get(schema["$ref"].split("/")[-1])
            )
        elif branches := schema.get("anyOf") or schema.get("oneOf"):
            yield from (
                member for branch in branches for member in self._members(branch)
            )
        else:
            yield {**schema, "enum": [schema["const"]]} if "const" in schema else schema

    def _inside(self, node: Type, member: Schema, path: str) -> list[str]:
        """The reasons of a list's items, or of a map's values."""
        if isinstance(node, Array) and not node.prefix:
            return self.compare(node.item, member.get("items"), f"{path}[]")
        if isinstance(node, Object) and not isinstance(node.rest, Nothing | None):
            return self.compare(
                node.rest, member.get("additionalProperties"), f"{path}.*"
            )
        return []


class _Taking(_Comparison):
    """Whether the class takes, whole, every value that the schema allows."""

    def _reasons(
        self, types: list[Type], members: list[Schema], path: str
    ) -> Iterator[str]:
        for node in types:
            if isinstance(node, Enum):
                for value in node.values:
                    if not any(_takes(member, value) for member in members):
                        yield f"{path}: the class does not take {json.dumps(value)}"
            elif isinstance(node, Anything):
                yield f"{path}: the schema allows any value, and the class does not"
            elif not isinstance(node, Nothing):
                kind = (
                    node.kind
                    if isinstance(node, Scalar)
                    else min(kinds(node, self._defs))
                )
                alike = [m for m in members if {kind, json_type(kind)} & _json_types(m)]
                tries = ([*self._of_one(node, member, path)] for member in alike)
                none = [
                    f"{path}: the schema allows the type {kind}, and the class does not"
                ]
                yield from min(tries, key=len, default=none)

    def _of_one(self, node: Type, member: Schema, path: str) -> Iterator[str]:
        limits, wanted = dict(node.info.limits), member.get("format")
        if "enum" in member and not node.info.enum_from:
            yield f"{path}: the class takes only {json.dumps(member['enum'])}"
        if (
            wanted in _PARSED_FORMATS
            and limits.get("format") != wanted
            and "pattern" not in limits
        ):
            yield f'{path}: the class needs the format "{wanted}", and the schema lacks it'
        yield from self._inside(node, member, path)
        if isinstance(node, Object) and "properties" in member:
            yield from self._fields(node, member, path)

    def _fields(self, node: Object, member: Schema, path: str) -> Iterator[str]:
        own = member["properties"]
        given = {
            f.name for f in node.fields if f.required or (f.host and _default(f.type))
        }
        for key in member.get("required", ()):
            if key not in given:
                yield f"{path}.{key}: the class requires it, and the schema does not"
        for field in node.fields:
            if field.name in own:
                yield from self.compare(
                    field.type, own[field.name], f"{path}.{field.name}"
                )
                default, other = _default(field.type), own[field.name]
                if (
                    default
                    and field.name not in given
                    and not _has_default(other, *default)
                ):
                    yield f"{path}.{field.name}: the class has another default"
            elif not (
                member.get("additionalProperties") or isinstance(field.type, Nothing)
            ):
                yield f"{path}.{field.name}: the schema has it, and the class does not"


class _Returning(_Comparison):
    """Whether the schema allows what an instance of the class is written as."""

    def _reasons(
        self, types: list[Type], members: list[Schema], path: str
    ) -> Iterator[str]:
        for member in members:
            written = set(map(json_type, _json_types(member)))
            alike = [node for node in types if kinds(node, self._defs) & written]
            listed = [n.values for n in alike if isinstance(n, Enum)]
            if not alike:
                yield f"{path}: the class gives the type {min(written)}, and the schema refuses it"
            elif len(listed) == len(alike):
                allowed = {
                    canonical_json(value) for values in listed for value in values
                }
                for value in map(canonical_json, member.get("enum", ())):
                    if value not in allowed:
                        yield f"{path}: the schema does not allow {value}"
            else:
                yield from min(
                    ([*self._of_one(n, member, path)] for n in alike), key=len
                )

    def _of_one(self, node: Type, member: Schema, path: str) -> Iterator[str]:
        yield from self._inside(node, member, path)
        if not (isinstance(node, Object) and "properties" in member):
            return
        own, fields = member["properties"], {field.name: field for field in node.fields}
        for key, field in fields.items():
            if key in own:
                # The runtime leaves out a None where the field is optional.
                yield from self.compare(
                    field.type, own[key], f"{path}.{key}", not field.required
                )
            elif field.required and not member.get("additionalProperties"):
                yield f"{path}.{key}: the schema requires it, and the class does not have it"
        if isinstance(node.rest, Nothing):
            for key in own:
                if key not in fields:
                    yield f"{path}.{key}: the class has it, and the schema allows no other key"


def _json_types(member: Schema) -> set[str]:
    """Empty for a schema that allows anything."""
    kind = member.get("type") or [kind_of(value) for value in member.get("enum", ())]
    return {kind} if isinstance(kind, str) else set(kind)


def _takes(member: Schema, value: Any) -> bool:
    if "enum" in member:
        return canonical_json(value) in map(canonical_json, member["enum"])
    return bool({kind_of(value), json_type(kind_of(value))} & _json_types(member))


def _default(node: Type) -> list[Any]:
    return [value for keyword, value in node.info.annotations if keyword == "default"]


def _has_default(schema: Schema, default: Any) -> bool:
    """pydantic shows no default that a factory makes, and writes a Decimal as text."""
    if "default" not in schema or isinstance(default, dict | list):
        return True
    own = schema["default"]
    if isinstance(own, str) and kind_of(default) in ("integer", "number"):
        return own.replace(".", "", 1).lstrip("-").isdigit() and float(own) == default
    return canonical_json(own) == canonical_json(default)
