"""A toolset's types as TypeScript interfaces and aliases."""

from collections.abc import Iterator
from typing import Any, NamedTuple, assert_never

from ...ir import (
    Anything,
    Array,
    Enum,
    Info,
    Nothing,
    Object,
    Pairs,
    Ref,
    Scalar,
    Text,
    ToolsetSpec,
    Type,
    Union,
)
from ...ir.queries import references
from ...jsonschema.graph import reachable
from .defaults import filled_defaults
from .source_text import doc_comment, literal, member_name


class Member(NamedTuple):
    comment: str
    name: str
    type: str


class TypeDeclaration(NamedTuple):
    """An interface with `members`, or else an alias of `type`."""

    name: str
    comment: str
    members: list[Member] | None = None
    type: str = ""


def used_names(toolset: ToolsetSpec) -> list[str]:
    """The types that the module declares or imports, in the spec's order."""
    parts = (p for tool in toolset.tools for p in (tool.parameters, tool.returns) if p)
    starts = [*toolset.exported, *(part.name for part in parts)]
    defs, imported = toolset.defs, toolset.imported
    return list(
        reachable(
            starts, lambda name: () if name in imported else references(defs[name])
        )
    )


def declarations(toolset: ToolsetSpec) -> Iterator[TypeDeclaration]:
    # `parse` fills in defaults, but a handler may leave such a field out of its result.
    results = {
        name
        for tool in toolset.tools
        if tool.returns
        for name in tool.returns.shape.defs
    }
    defaults = filled_defaults(toolset.defs)
    for name in (name for name in used_names(toolset) if name not in toolset.imported):
        node = toolset.defs[name]
        comment = _comment(node.info)
        if isinstance(node, Object) and (
            node.fields or isinstance(node.rest, Nothing | None)
        ):
            filled = {} if name in results else defaults.get(name, {})
            yield TypeDeclaration(name, comment, list(_members(node, filled)))
        else:
            yield TypeDeclaration(name, comment, type=type_text(node))


def _members(node: Object, filled: dict[str, Any]) -> Iterator[Member]:
    types = []
    for field in node.fields:
        optional = not field.required and field.name not in filled
        types += [*_alternatives(field.type), *["undefined"] * optional]
        name = member_name(field.name) + "?" * optional
        yield Member(_comment(field.type.info, 2), name, type_text(field.type))
    if node.rest is not None and not isinstance(node.rest, Nothing):
        # An index signature has to take in the listed fields too.
        yield Member("", "[key: string]", _joined([*_alternatives(node.rest), *types]))


def _comment(info: Info, indent: int = 0) -> str:
    annotations = dict(info.annotations)
    tags = [
        f"@{word} {value if isinstance(value, str) else literal(value)}"
        for word, value in info.limits
    ]
    tags += (
        [f"@default {literal(annotations['default'])}"]
        if "default" in annotations
        else []
    )
    tags += ["@deprecated"] if annotations.get("deprecated") else []
    notes = [info.description]
    if info.enum_from:
        notes.append(f"One of the values that the host gives as `{info.enum_from}`.")
    if info.host:
        notes.append("The model neither sees nor sets this.")
    return doc_comment("\n".join(filter(None, notes)), tags, indent)


def type_text(node: Type) -> str:
    """A list of strings or null gives `string[] | null`."""
    return _joined(_alternatives(node))


def _joined(alternatives: list[str]) -> str:
    if "unknown" in alternatives:
        return "unknown"
    return " | ".join(dict.fromkeys(alternatives)) or "never"


def _alternatives(node: Type) -> list[str]:
    match node:
        case Anything():
            return ["unknown"]
        case Nothing():
            return []
        case Scalar(kind):
            return ["number" if kind == "integer" else kind]
        case Enum(values):
            return list(map(literal, values))
        case Ref(name):
            return [name]
        case Array():
            return [_array(node)]
        case Object(_, rest):  # one that lists fields is always a named definition
            return [f"{{ [key: string]: {type_text(rest or Anything())} }}"]
        case Union(variants):
            return [text for variant in variants for text in _alternatives(variant)]
        case Text() | Pairs():
            raise AssertionError("types are declared before they are lowered")
        case _:
            assert_never(node)


def _operand(node: Type) -> str:
    alternatives = _alternatives(node)
    text = _joined(alternatives)
    return f"({text})" if len(set(alternatives)) > 1 and text != "unknown" else text


def _array(node: Array) -> str:
    items = f"{_operand(node.item)}[]"
    if not node.prefix:
        return items
    limits = dict(node.info.limits)
    members = [
        (
            type_text(member)
            if index < limits.get("minItems", 0)
            else f"{_operand(member)}?"
        )
        for index, member in enumerate(node.prefix)
    ]
    closed = isinstance(node.item, Nothing) or limits.get("maxItems") == len(members)
    return f"[{', '.join(members if closed else [*members, f'...{items}'])}]"
