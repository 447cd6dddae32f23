"""Makes the fields of an HTTP tool's body its arguments, for `--flatten`.

It works on a tool of a spec as well as on one that is being imported, so that an update can
flatten the user's edited tool too.
"""

from collections.abc import Callable, Iterator
from typing import Any

from ..ir.http import WITHOUT_BODY
from ..jsonschema.keywords import ANNOTATIONS, types_of, words
from ..names import unique
from .schema import in_order
from .source_tools import Schema, list_of, mapping_of, text_of, without

Resolve = Callable[[Any], Any]
"""Gives the schema that the value of a `$ref` stands for."""

_OF_PLAIN_OBJECTS = ANNOTATIONS | words(
    "$ref allOf $comment type required properties additionalProperties"
)


class NotFlat(Exception):
    """The text says why, and follows "a body that"."""


def has_body(tool: Any) -> bool:
    """Whether one argument is the whole body."""
    return bool(text_of(mapping_of(tool, "http"), "body"))


def flattened(tool: Schema, resolve: Resolve) -> Schema:
    """A tool that `has_body`, with that argument replaced by its fields. Raises NotFlat."""
    http, parameters = tool["http"], mapping_of(tool, "parameters")
    body, arguments = http["body"], mapping_of(parameters, "properties")
    required = list_of(parameters, "required")
    parts = list(_parts(arguments.get(body), resolve, body not in required))
    fields, needed = _fields(parts)
    if needed and body not in required:
        raise NotFlat("may be left out, but has required fields")

    others = without(arguments, [body])
    names = {
        key: unique(f"body_{key}", {*others, *fields}) if key in others else key
        for key in fields
    }
    schema = parameters | {
        "required": _spliced(required, body, [names[key] for key in needed]),
        "properties": {
            name: each
            for argument in arguments
            for name, each in (
                ((names[key], fields[key]) for key in fields)
                if argument == body
                else [(argument, arguments[argument])]
            )
        },
    }
    if text := next((p["description"] for p in parts if p.get("description")), ""):
        schema.setdefault("description", text)
    schema = in_order({key: value for key, value in schema.items() if value != []})
    flat = tool | {"http": _route(http, names, others), "parameters": schema}
    if examples := list_of(tool, "examples"):
        flat["examples"] = [
            without(call, [body])
            | {names.get(k, k): value for k, value in mapping_of(call, body).items()}
            for call in examples
            if isinstance(call, dict)
        ]
    return flat


def _spliced(items: list[str], old: str, new: list[str]) -> list[str]:
    return [name for item in items for name in (new if item == old else [item])]


def _parts(schema: Any, resolve: Resolve, is_optional: bool) -> Iterator[Schema]:
    """What the body must all meet. Null, for a body that may be left out, says no more than that."""
    todo, seen = [schema], set()
    while todo:
        node = todo.pop()
        if node is True or id(node) in seen:
            continue
        seen.add(id(node))
        if not isinstance(node, dict):
            raise NotFlat("is not an object")
        todo += reversed(list_of(node, "allOf"))
        todo += [resolve(node["$ref"])] if "$ref" in node else []
        for key in ("anyOf", "oneOf"):
            branches = list_of(node, key)
            kept = [b for b in branches if not is_optional or b != {"type": "null"}]
            if len(kept) == 1:
                todo.append(kept[0])
                node = without(node, [key])
        types = [t for t in types_of(node) if t != "null" or not is_optional]
        if "type" in node and types != ["object"]:
            raise NotFlat("may be null" if "object" in types else "is not an object")
        if node.get("additionalProperties", False) is not False:
            raise NotFlat("takes keys that it does not list")
        if rules := sorted(node.keys() - _OF_PLAIN_OBJECTS):
            raise NotFlat(f'has "{rules[0]}"')
        yield node


def _fields(parts: list[Schema]) -> tuple[Schema, list[str]]:
    """The schema of each field, and the names of those that are required."""
    declared: dict[str, list[Any]] = {}
    for part in parts:
        for key, field in mapping_of(part, "properties").items():
            if field not in declared.setdefault(key, []):
                declared[key].append(field)
    if not declared:
        raise NotFlat("lists no fields")
    needed = list(dict.fromkeys(str(k) for p in parts for k in list_of(p, "required")))
    fields = {
        k: own[0] if len(own) == 1 else {"allOf": own} for k, own in declared.items()
    }
    fields |= {key: {} for key in needed if key not in fields}
    closed = (part for part in parts if "additionalProperties" in part)
    if any(fields.keys() - mapping_of(part, "properties").keys() for part in closed):
        raise NotFlat("forbids some of its own fields")
    return fields, needed


def _route(http: Schema, names: dict[str, str], others: Schema) -> Schema:
    """`names` gives each field's argument, and `others` are the remaining arguments."""
    encoding = mapping_of(http, "encoding")
    of_fields = mapping_of(mapping_of(encoding, http["body"]), "fields")
    encoding = without(encoding, [http["body"]])
    for key, name in names.items():
        own = ({"name": key} if name != key else {}) | mapping_of(of_fields, key)
        if (beside := text_of(own, "filename_from")) and beside in names:
            own["filename_from"] = names[beside]
        encoding |= {name: own} if own else {}
    # An argument that is not placed is a field if there is no `body`, and else in the query.
    placed = {
        str(n) for key in ("query", "header", "cookie") for n in list_of(http, key)
    }
    placed |= {text_of(http, "querystring")}
    path = text_of(http, "path")
    must_list = text_of(http, "method").upper() in WITHOUT_BODY or any(
        name not in placed and f"{{{name}}}" not in path for name in others
    )
    route = http | {"body": list(names.values()) * must_list, "encoding": encoding}
    return {key: value for key, value in route.items() if value not in ([], {})}
