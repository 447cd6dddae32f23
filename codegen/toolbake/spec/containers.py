"""The type of an object or an array, from all the schemas that apply to it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from ..diagnostics import Mark
from ..ir import Anything, Array, Field, Info, Nothing, Object, Rule, Type
from ..jsonschema import keywords as k
from ..names import class_part
from ..runtime.core.schema_validator import matches
from .graph import Graph

OBJECT_KEYWORDS = k.words(
    "properties required additionalProperties patternProperties propertyNames "
    "dependentRequired dependentSchemas unevaluatedProperties"
)
ARRAY_KEYWORDS = k.words("items prefixItems contains unevaluatedItems")
_OTHER_KEYS = k.words("additionalProperties patternProperties unevaluatedProperties")


class Site(NamedTuple):
    """The place in a tool or a definition for which a type is built."""

    name: str
    """The name that the type gets if it needs one."""
    where: str
    """Its path for reports, such as `filter.tags[]`."""
    root: bool = False
    """Whether it is a tool's parameters."""
    own: bool = False
    """Whether it is the top of a definition, which already holds `name`."""
    depth: int = 0
    product: int = 1
    """How many variants the unions around it have multiplied to."""
    description: str = ""
    mark: Mark | None = None

    def below(self, name: str, step: str) -> "Site":
        where = (self.where + step).removeprefix(".")
        name = (self.name + name)[:160]
        return Site(name, where, depth=self.depth + 1, mark=self.mark)


TypeOf: TypeAlias = Callable[[list[Any], Site], Type]
Nodes: TypeAlias = list[dict[str, Any]]


def object_type(
    nodes: Nodes,
    beside: list[Rule],
    info: Info,
    site: Site,
    type_of: TypeOf,
    graph: Graph,
) -> Type:
    own = list(_object_rules(nodes))
    conditional = [
        n
        for rule in (*beside, *own)
        if rule.standalone and "patternProperties" not in rule.schema
        for n in graph.applied(rule.schema)
    ]
    listed = dict.fromkeys(
        name for node in nodes for name in node.get("properties", ())
    )
    required = dict.fromkeys(
        name for node in nodes for name in node.get("required", ())
    )
    # Keys that only a condition names are fields too: a model must be able to write them.
    named = dict.fromkeys(name for node in conditional for name in _names(node))
    opened = any(
        node.get(key, False) is not False for node in conditional for key in _OTHER_KEYS
    )
    unevaluated = [
        n["unevaluatedProperties"] for n in nodes if "unevaluatedProperties" in n
    ]
    # `unevaluatedProperties` stands for the other keys only if nothing else may take them.
    evaluates = ("additionalProperties", "patternProperties")
    taken = opened or any(key in node for node in nodes for key in evaluates)
    last_resort = unevaluated if len(unevaluated) == 1 and not taken else []
    if unevaluated and (
        conditional or not last_resort or _lists_keys_elsewhere(nodes, graph)
    ):
        own += (
            Rule({"unevaluatedProperties": s}, standalone=False) for s in unevaluated
        )

    fields = []
    for name in {**listed, **required, **named}:
        schemas = [schema for node in nodes for schema in _for_key(node, name)]
        if last_resort and name not in listed:
            given = [
                n["properties"][name]
                for n in conditional
                if name in n.get("properties", ())
            ]
            schemas = [{"anyOf": [*given, *last_resort]}]
        type = type_of(schemas, site.below(class_part(name) or "Field", f".{name}"))
        # An impossible branch of a union goes. A definition keeps its fields, to show why.
        if isinstance(type, Nothing) and name in required and not site.own:
            return Nothing(replace(info, mark=type.info.mark, where=type.info.where))
        if name in listed or name in required or not isinstance(type, Nothing):
            filled = bool(type.info.host and type.info.host.value_from)
            fields.append(Field(name, type, name in required or filled))

    others = [
        s for node in nodes if (s := _for_other_keys(node)) is not None
    ] or last_resort
    rest: Type | None = None
    if others:
        rest = type_of(others, site.below("Value", ".*"))
    elif (
        taken
        or unevaluated
        or not (listed or site.root)
        or _needs_unlisted_keys(info, fields)
    ):
        rest = Anything(Info(where=f"{site.where}.*".removeprefix("."), mark=site.mark))
    elif not listed and any(_names_keys(rule) for rule in own):
        rest = Anything(Info(where="*", mark=site.mark))
    return Object(tuple(fields), rest, replace(info, rules=(*info.rules, *own)))


def _lists_keys_elsewhere(nodes: Nodes, graph: Graph) -> bool:
    """Whether keys are listed outside the schema that says `unevaluatedProperties`."""
    holder = next(node for node in nodes if "unevaluatedProperties" in node)
    seen = set(map(id, graph.applied(holder)))
    return any(node.get("properties") and id(node) not in seen for node in nodes)


def _needs_unlisted_keys(info: Info, fields: list[Field]) -> bool:
    return bool(dict(info.limits).get("minProperties", 0) > len(fields))


def _names_keys(rule: Rule) -> bool:
    return "propertyNames" in rule.schema


def _object_rules(nodes: Nodes) -> Iterator[Rule]:
    for node in nodes:
        if node.get("propertyNames", True) not in (True, {}, {"type": "string"}):
            yield Rule({"propertyNames": node["propertyNames"]})
        for key in ("dependentRequired", "dependentSchemas"):
            if node.get(key):
                yield Rule({key: node[key]})
        if node.get("patternProperties"):
            rule = {"patternProperties": node["patternProperties"]}
            if "additionalProperties" in node:
                rule["additionalProperties"] = node["additionalProperties"]
                if node.get("properties"):
                    rule["properties"] = dict.fromkeys(node["properties"], True)
            yield Rule(rule)


def _names(node: dict[str, Any]) -> Iterator[str]:
    for key in ("properties", "required", "dependentSchemas", "dependentRequired"):
        yield from node.get(key, ())
    for names in node.get("dependentRequired", {}).values():
        yield from names


def _for_key(node: dict[str, Any], name: str) -> list[Any]:
    by_pattern = [
        s for p, s in node.get("patternProperties", {}).items() if matches(p, name)
    ]
    if name in node.get("properties", ()):
        return [node["properties"][name], *by_pattern]
    return by_pattern or [node[key] for key in ("additionalProperties",) if key in node]


def _for_other_keys(node: dict[str, Any]) -> Any:
    if "additionalProperties" not in node:
        return None
    by_pattern = list(node.get("patternProperties", {}).values())
    rest = node["additionalProperties"]
    return {"anyOf": [*by_pattern, rest]} if by_pattern else rest


def array_type(
    nodes: Nodes, beside: list[Rule], info: Info, site: Site, type_of: TypeOf
) -> Type:
    rules = [
        Rule(
            {
                key: node[key]
                for key in ("contains", "minContains", "maxContains")
                if key in node
            }
        )
        for node in nodes
        if "contains" in node
    ]
    tails = [node["items"] for node in nodes if "items" in node]
    unevaluated = [
        node["unevaluatedItems"] for node in nodes if "unevaluatedItems" in node
    ]
    if len(unevaluated) == 1 and not (tails or rules or beside or len(nodes) > 1):
        tails = unevaluated
    else:
        rules += (Rule({"unevaluatedItems": s}, standalone=False) for s in unevaluated)

    limits = dict(info.limits)
    most = limits.get("maxItems")
    length = max((len(node.get("prefixItems", ())) for node in nodes), default=0)
    prefix = []
    for index in range(length if most is None else min(length, most)):
        schemas = [
            (
                node["prefixItems"][index]
                if index < len(node.get("prefixItems", ()))
                else node.get("items", True)
            )
            for node in nodes
        ]
        type = type_of(schemas, site.below(f"Item{index + 1}", f"[{index}]"))
        if isinstance(type, Nothing):
            most = index
            break
        prefix.append(type)
    ended = bool(length) and most is not None and most <= len(prefix)
    item = Nothing() if ended else type_of(tails, site.below("Item", "[]"))
    if isinstance(item, Nothing):
        limits["maxItems"] = len(prefix)
    info = replace(info, limits=tuple(limits.items()), rules=(*info.rules, *rules))
    return Array(item, tuple(prefix), info)
