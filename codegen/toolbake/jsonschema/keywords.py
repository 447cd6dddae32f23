"""The keywords that a spec's schema may hold, and where the subschemas are.

Everything that walks a schema does it through here, so that a property named like a
keyword, and data under `default` or `const`, are never taken for one.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any
Schema: TypeAlias = dict[str, Any] | bool


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BY_NAME = words("properties patternProperties dependentSchemas $defs")
IN_LIST = words("allOf anyOf oneOf prefixItems")
SINGLE = words(
    "items contains additionalProperties propertyNames unevaluatedItems "
    "unevaluatedProperties not if then else contentSchema"
)
# Their subschemas apply to the same value as the schema that holds them.
IN_PLACE = words("allOf anyOf oneOf not if then else dependentSchemas")

ANNOTATIONS = words("title description default examples deprecated readOnly writeOnly")
NUMBER_LIMITS = words("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf")
COUNTS = words(
    "minLength maxLength minItems maxItems minContains maxContains "
    "minProperties maxProperties"
)
KEYWORDS = (
    BY_NAME
    | IN_LIST
    | SINGLE
    | ANNOTATIONS
    | NUMBER_LIMITS
    | COUNTS
    | words(
        "type enum const pattern format uniqueItems required dependentRequired "
        "contentEncoding contentMediaType $ref $anchor $schema $comment errorMessage"
    )
)
# toolbake's own keywords, for what the host supplies. No compiled schema holds them.
SLOTS = words("valueFrom hidden enumFrom")
# Their subschema is for the items or keys that the schema does not list one by one.
OTHER_MEMBERS = words(
    "items additionalProperties unevaluatedItems unevaluatedProperties"
)
TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")

HOLDERS = BY_NAME | IN_LIST | SINGLE


def children(schema: Json, under: frozenset[str] = HOLDERS) -> list[Json]:
    """The direct subschemas, boolean ones too. A malformed holder is passed over."""
    subschemas: list[Json] = []
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key not in under:
            continue
        if key in SINGLE:
            subschemas.append(value)
        elif key in IN_LIST and isinstance(value, list):
            subschemas += value
        elif key in BY_NAME and isinstance(value, dict):
            subschemas += value.values()
    return subschemas


def located(schema: Json) -> Iterator[tuple[tuple[str | int, ...], Json]]:
    """Each direct subschema with the steps to it, such as `("anyOf", 0)`."""
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key in SINGLE:
            yield (key,), value
        elif key in IN_LIST or key in BY_NAME:
            members = enumerate(value) if key in IN_LIST else value.items()
            yield from (((key, step), member) for step, member in members)


def walk(schema: Json, under: frozenset[str] = HOLDERS) -> Iterator[dict[str, Any]]:
    """The schema and each one below it that is a mapping. References are not followed."""
    todo = [schema]
    while todo:
        node = todo.pop()
        if isinstance(node, dict):
            yield node
            if not under.isdisjoint(node):
                todo += reversed(children(node, under))


def applied(
    schema: Json, resolve: Callable[[str], Json], under: frozenset[str] = IN_PLACE
) -> Iterator[dict[str, Any]]:
    """The schemas that apply to the same value as `schema`: itself, and all under `allOf`,
    `if`, `$ref` and the like. `resolve` gives a `$ref`'s target, which is entered once.
    """
    entered: set[str] = set()

    def visit(schema: Json) -> Iterator[dict[str, Any]]:
        for node in walk(schema, under):
            yield node
            if isinstance(ref := node.get("$ref"), str) and ref not in entered:
                entered.add(ref)
                yield from visit(resolve(ref))

    return visit(schema)


def map_children(
    schema: dict[str, Any], change: Callable[[Json], Json]
) -> dict[str, Any]:
    """A copy of the schema with each direct subschema changed."""
    copy = dict(schema)
    if not HOLDERS.isdisjoint(schema):
        for key in filter(HOLDERS.__contains__, schema):
            copy[key] = map_under(key, schema[key], change)
    return copy


def map_under(key: str, value: Json, change: Callable[[Json], Json]) -> Json:
    """The value of one keyword with each of its subschemas changed."""
    if key in SINGLE:
        return change(value)
    if key in IN_LIST and isinstance(value, list):
        return [change(member) for member in value]
    if key in BY_NAME and isinstance(value, dict):
        return {name: change(member) for name, member in value.items()}
    return value


def types_of(schema: dict[str, Any]) -> list[str]:
    named = schema.get("type", [])
    return named if isinstance(named, list) else [named]
