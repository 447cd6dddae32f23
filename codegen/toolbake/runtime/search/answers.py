"""What `search_tools` and `describe_tool` answer. Both show only what the spec offers a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..core.calls import Call, ToolError
from ..core.json_data import literal
from ..core.policy import policy_in_words
from ..core.records import Schema
from ..toolbox.catalogue import Catalogue, Entry, Settings
from ..toolbox.tokens import estimate_tokens
from .ranking import ranking_of

_BEST = 5
_MOST_VALUES = 10  # of a host's list, beside a signature
_MOST_NAMES = 40
_ROOM = 1600  # tokens of a definition, past which its lower levels are left out
_DEEPEST = 6
_CUT = "…"
_DEFS = "#/$defs/"
_INNER = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def best_matches(catalogue: Catalogue, query: str) -> list[Entry]:
    # A model may ask for a tool by its name, whose words could suit others as well.
    names = [query.strip()] if query.strip() in catalogue.entries else []
    names += (tool.name for tool in ranking_of(catalogue).ranked(query)[: _BEST + 1])
    return [catalogue.entries[name] for name in dict.fromkeys(names)][:_BEST]


def search(settings: Settings, args: Any) -> str:
    catalogue = settings.catalogue
    if not (best := best_matches(catalogue, args.query)):
        return _overview(catalogue)
    call, describe = map(catalogue.whole.builtin, ("call_tool", "describe_tool"))
    advice = f"Run one with {call.name}. {describe.name} gives what is left out here."
    return "\n\n".join([*(_signature(entry, settings) for entry in best), advice])


def _signature(entry: Entry, settings: Settings) -> str:
    name, tool = entry.tool.name, entry.compiled
    lines = [f"{name} [{policy_in_words(entry.policy)}] "]
    lines[0] += tool.toolset.index[name]["signature"]
    for key in dict.fromkeys(s["name"] for s in tool.record.get("enum_slots", ())):
        values = tool.host_values(settings.values)[key]
        more = ", …" * (len(values) > _MOST_VALUES)
        shown = (
            ", ".join(map(literal, values[:_MOST_VALUES])) or "(no values at present)"
        )
        lines.append(f"list {literal(key)}: {shown}{more}")
    return "\n".join(lines)


def _overview(catalogue: Catalogue) -> str:
    """The tags and toolsets with the most tools, which give the model words to search by."""
    topics = Counter(
        topic
        for entry in catalogue.entries.values()
        for topic in dict.fromkeys(
            [entry.toolset, *entry.compiled.record.get("tags", ())]
        )
    )
    listed = ", ".join(f"{t} ({n})" for t, n in topics.most_common(_MOST_NAMES))
    return f"No tool matches. Search by other words. There are tools for: {listed or 'nothing'}."


def describe(settings: Settings, args: Any) -> dict[str, Any]:
    entry = settings.catalogue.find(Call(args.name))
    if entry is None:
        finder = settings.catalogue.whole.builtin("search_tools").name
        message = f"There is no tool named '{args.name[:100]}'."
        raise ToolError(message, f"Find its name with {finder}.")
    tool = entry.compiled
    root = dict(tool.offered_schema_with(settings.values))
    defs = root.pop("$defs", {})
    answer = {"name": entry.tool.name, "effect": entry.policy.effect}
    if args.part:
        return answer | _with_types("schema", _part(args.part, root, defs), defs)
    answer["description"] = entry.tool.description
    return answer | _with_types("parameters", root, defs)


def _with_types(key: str, whole: Any, defs: dict[str, Any]) -> dict[str, Any]:
    """The schema's upper levels, and then the nearest types that it refers to, as room allows."""
    schema, depth = whole, _DEEPEST
    while (room := _ROOM - estimate_tokens(literal(schema))) < 0 and depth:
        schema, depth = _outline(whole, depth), depth - 1
    names, shown, left = list(dict.fromkeys(_references(schema, defs))), {}, []
    for name in names:
        if (cost := estimate_tokens(literal(defs[name]))) > room:
            left.append(name)
            continue
        shown[name], room = defs[name], room - cost
        names += [
            n for n in dict.fromkeys(_references(defs[name], defs)) if n not in names
        ]
    answer = {key: {**schema, "$defs": shown} if shown else schema}
    notes = [f"Give the path of a field that has {_CUT} as `part`."] * (schema != whole)
    if left:
        notes.append(f"Give one of these types as `part`: {', '.join(left)}")
    return answer | {"not_shown": " ".join(notes)} if notes else answer


def _outline(schema: Any, depth: int) -> Any:
    """The schema with only so many levels of properties."""
    if isinstance(schema, list):
        return [_outline(member, depth) for member in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: _outline(schema[key], depth) for key in _INNER if key in schema}
    if fields := schema.get("properties"):
        below = ((name, _outline(field, depth - 1)) for name, field in fields.items())
        inner["properties"] = dict(below) if depth else _CUT
    return schema | inner


def _references(value: Any, defs: dict[str, Any]) -> Iterator[str]:
    if isinstance(value, dict):
        if (name := str(value.get("$ref")).removeprefix(_DEFS)) in defs:
            yield name
        value = list(value.values())
    for member in value if isinstance(value, list) else ():
        yield from _references(member, defs)


def _part(path: str, root: Schema, defs: dict[str, Any]) -> Any:
    """An argument, a field below one as in `body.items.price`, or a type by its name."""
    schemas: list[Any] = [root]
    rest = path.removeprefix(_DEFS)
    while True:
        fields = _fields(schemas, defs)
        if rest == path.removeprefix(_DEFS):
            fields = {name: [schema] for name, schema in defs.items()} | fields
        if rest in fields:
            schemas = fields[rest]
            break
        step, _, rest = rest.partition(".")
        if not (found := fields.get(step) or fields.get(step.removesuffix("[]"))):
            listed = ", ".join(list(_fields(schemas, defs))[:_MOST_NAMES]) or "none"
            raise ToolError(
                f"There is no part '{step[:100]}'.", f"These are: {listed}."
            )
        schemas = found
        if not rest:
            break
    if len(schemas) > 1:
        return {"anyOf": schemas}
    [schema] = schemas
    # A bare reference would say nothing if its type were too large to be shown beside it.
    if isinstance(schema, dict) and (
        name := schema.get("$ref", "").removeprefix(_DEFS)
    ):
        own = {key: value for key, value in schema.items() if key != "$ref"}
        return (
            {**own, "allOf": [defs[name], *own.get("allOf", ())]} if own else defs[name]
        )
    return schema


def _fields(schemas: list[Any], defs: dict[str, Any]) -> dict[str, list[Any]]:
    """The schemas of each property, through references, lists and unions."""
    fields: dict[str, list[Any]] = {}
    todo, seen = list(schemas), set()
    for schema in todo:
        if isinstance(schema, list):
            todo += schema
        elif isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            for name, field in schema.get("properties", {}).items():
                if field not in fields.setdefault(name, []):
                    fields[name].append(field)
            todo.append(defs.get(schema.get("$ref", "").removeprefix(_DEFS)))
            todo += (schema.get(keyword) for keyword in _INNER)
    return fields
