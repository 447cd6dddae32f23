"""A schema as the flat list of demands that one value must all meet.

`allOf`, `$ref` and the keywords beside them are all "and". Types are made from such lists, so
that each way of writing the same thing gives the same type.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..ir import Keywords
from ..jsonschema import keywords as k
from ..runtime.core.json_data import kind_of
from .graph import NON_VALIDATING, Graph

ALL_TYPES = frozenset(k.TYPES)
_COMBINING = k.words("$ref allOf anyOf oneOf")
_NOT_OWN = NON_VALIDATING | _COMBINING
IMPOSSIBLE: dict[str, Any] = {"enum": []}
_LOWER = k.words("minimum exclusiveMinimum minLength minItems minProperties")
_UPPER = k.words("maximum exclusiveMaximum maxLength maxItems maxProperties")
_NUMBER_LIMITS = k.NUMBER_LIMITS | {"format"}
_NO_WORDS = k.words("")
LIMITS_OF = {
    "string": k.words(
        "minLength maxLength pattern format contentEncoding contentMediaType"
    ),
    "integer": _NUMBER_LIMITS,
    "number": _NUMBER_LIMITS,
    "array": k.words("minItems maxItems uniqueItems"),
    "object": k.words("minProperties maxProperties"),
}


class Conjunct(NamedTuple):
    """A schema's own keywords, or one of its `$ref`, `anyOf` and `oneOf`."""

    node: dict[str, Any]
    keyword: str = ""

    @property
    def key(self) -> tuple[int, str]:
        return id(self.node), self.keyword

    @property
    def own(self) -> set[str]:
        return {key for key in self.node if key not in _NOT_OWN}


def members(schemas: Iterable[Any], graph: Graph | None) -> Iterator[dict[str, Any]]:
    """Each schema that must hold, outermost first. References are followed in `graph`."""
    todo, seen = list(schemas)[::-1], set()
    while todo:
        node = todo.pop()
        if node is True or id(node) in seen:
            continue
        seen.add(id(node))
        if node is False or node.get("not") in (True, {}):
            yield IMPOSSIBLE
        if node is False:
            continue
        yield node
        if _COMBINING.isdisjoint(node):
            continue
        for key in ("oneOf", "anyOf", "allOf"):
            if key in node and (key == "allOf" or len(node[key]) == 1):
                todo += node[key][::-1]
        if graph and "$ref" in node:
            todo.append(graph.defs[node["$ref"]])


def conjuncts(schemas: Iterable[Any], graph: Graph | None) -> list[Conjunct]:
    """The demands of `schemas`. Without a graph, a `$ref` is one, and is not followed."""
    demands = []
    for node in members(schemas, graph):
        if not _NOT_OWN.issuperset(node):
            demands.append(Conjunct(node))
        if "$ref" in node and graph is None:
            demands.append(Conjunct(node, "$ref"))
        for keyword in ("anyOf", "oneOf"):
            if len(node.get(keyword, ())) > 1:
                demands.append(Conjunct(node, keyword))
    return demands


def own_nodes(demands: Iterable[Conjunct]) -> list[dict[str, Any]]:
    return [conjunct.node for conjunct in demands if not conjunct.keyword]


def allowed_types(nodes: Iterable[dict[str, Any]]) -> frozenset[str]:
    """What their `type` keywords leave. "number" brings "integer" with it."""
    allowed = ALL_TYPES
    for node in nodes:
        if "type" in node:
            named = set(k.types_of(node))
            allowed &= named | ({"integer"} if "number" in named else set())
    return allowed


def possible_types(schema: Any, graph: Graph) -> frozenset[str]:
    """As `allowed_types`, narrowed by enums and by the branches of unions."""
    demands = conjuncts([schema], graph)
    allowed = allowed_types(own_nodes(demands))
    for node, keyword in demands:
        if keyword:
            allowed &= {
                t for branch in node[keyword] for t in possible_types(branch, graph)
            }
        elif (values := listed_values(node)) is not None:
            allowed &= set(map(kind_of, values))
    return allowed


def listed_values(node: dict[str, Any]) -> list[Any] | None:
    return [node["const"]] if "const" in node else node.get("enum")


def limits(nodes: Iterable[dict[str, Any]], types: Iterable[str]) -> Keywords:
    """The simple constraints on these types; of two bounds, the tighter."""
    wanted = _NO_WORDS.union(*[LIMITS_OF.get(type, ()) for type in types])
    tightest: dict[Any, tuple[str, Any]] = {}
    for node in nodes:
        for keyword, value in () if wanted.isdisjoint(node) else node.items():
            if keyword not in wanted or (
                not value and keyword not in k.NUMBER_LIMITS | _UPPER
            ):
                continue
            if keyword in _LOWER or keyword in _UPPER:
                earlier = tightest.get(keyword, (keyword, value))[1]
                tightest[keyword] = keyword, (max if keyword in _LOWER else min)(
                    earlier, value
                )
            else:
                tightest[keyword, value] = keyword, value
    return tuple(tightest.values())
