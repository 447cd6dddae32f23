"""Turns a graph's definitions into types. Every object that lists keys gets a class name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ..diagnostics import Diagnostic, Failure, Mark
from ..ir import (
    Anything,
    Array,
    Enum,
    Field,
    Host,
    Info,
    Nothing,
    Object,
    Ref,
    Rule,
    Scalar,
    Type,
    Union,
)
from ..ir.queries import canonical_json, distinct, is_bare
from ..ir.rewrite import map_children, with_info, with_outer_info
from ..jsonschema import keywords as k
from ..names import class_part
from ..runtime.core.json_data import kind_of
from ..runtime.core.schema_validator import matches
from . import conjuncts as c
from .conjuncts import Conjunct
from .graph import Graph, Node
from .values import fault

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

    def below(self, name: str, step: str) -> Site:
        where = (self.where + step).removeprefix(".")
        name = (self.name + name)[:160]
        return Site(name, where, depth=self.depth + 1, mark=self.mark)


TypeOf: TypeAlias = Callable[[list[Any], Site], Type]
Nodes: TypeAlias = list[dict[str, Any]]


def _object_type(
    nodes: Nodes,
    beside: list[Rule],
    info: Info,
    site: Site,
    type_of: TypeOf,
    graph: Graph,
) -> Type:
    """The type of an object, from all the schemas that apply to it."""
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


def _array_type(
    nodes: Nodes, beside: list[Rule], info: Info, site: Site, type_of: TypeOf
) -> Type:
    """The type of an array, from all the schemas that apply to it."""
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


MAX_DEPTH = 64
MAX_TYPES = 500_000
MAX_VARIANTS = 1000  # Python cannot compile a much longer `A | B | ...`
_MAX_PRODUCT = 256  # variants that two or more unions on one value may multiply to
_COPIED_SIZE = 50  # a larger type that is used twice gets a name
_STRUCTURE = k.words("properties items prefixItems")
_SCALAR_KEYWORDS = k.ANNOTATIONS.union(["type"], *c.LIMITS_OF.values())


@dataclass
class _Built:
    """A type that is built or under way. One that is needed while under way is recursive."""

    type: Type | None = None
    name: str | None = None
    size: int = 0
    where: str = ""


class TypeBuilder:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.defs: dict[str, Type] = {}
        self._built: dict[tuple[tuple[int, str], ...], _Built] = {}
        self._alive: list[Any] = []  # keeps the objects whose ids are keys above
        self._count = 0

    def define(self, names: Iterable[str], roots: set[str], keep: bool) -> list[str]:
        """Build the types of these definitions. Gives their names, and those of new inner ones.

        Unless `keep`, later types reuse none of these, so no tool uses another tool's class.
        """
        known, built, self._count = len(self.defs), len(self._built), 0
        for name in names:
            site = Site(
                name, "" if name in roots else name, root=name in roots, own=True
            )
            self.defs[name] = self.type([self.graph.defs[name]], site)
        while not keep and len(self._built) > built:
            self._built.popitem()
        return list(islice(reversed(self.defs), len(self.defs) - known))[::-1]

    def type(
        self, schemas: list[Any], site: Site, beside: Sequence[Conjunct] = ()
    ) -> Type:
        """The type of values that meet all `schemas`, and the demands `beside` a union's branch."""
        if len(schemas) == 1 and not beside and _is_plain_scalar(schemas[0]):
            self._check_size(site)
            return _plain_scalar(schemas[0], site)
        direct = [*beside, *c.conjuncts(schemas, None)]
        if name := self._sole_reference(direct):
            return Ref(name, self._annotations(schemas, beside, site, follow=False))
        info = self._annotations(schemas, beside, site, follow=True)
        conjuncts = {x.key: x for x in (*beside, *c.conjuncts(schemas, self.graph))}
        site = site._replace(description=info.description, mark=info.mark)
        return with_outer_info(info, self._memoized(list(conjuncts.values()), site))

    def _sole_reference(self, direct: list[Conjunct]) -> str | None:
        """The name in the one `$ref` here, if nothing beside it narrows the type."""
        names = {node["$ref"] for node, keyword in direct if keyword == "$ref"}
        others = [x for x in direct if x.keyword != "$ref"]
        if len(names) != 1 or any(x.keyword or x.own != {"type"} for x in others):
            return None
        name: str = names.pop()
        if not others:
            return name
        possible = c.possible_types(self.graph.defs[name], self.graph)
        return name if possible <= c.allowed_types(c.own_nodes(others)) else None

    def _annotations(
        self, schemas: list[Any], beside: Sequence[Conjunct], site: Site, follow: bool
    ) -> Info:
        all_members = list(c.members(schemas, self.graph))
        nodes = all_members if follow else list(c.members(schemas, None))
        texts = dict.fromkeys(n["description"] for n in nodes if n.get("description"))
        annotations = {
            w: v for n in reversed(nodes) for w, v in n.items() if w in k.ANNOTATIONS
        }
        annotations.pop("description", None)
        for node in (node for node in all_members if "default" in node):
            # One that a member gives may be forbidden by the other members.
            demands = [*schemas, *(_rule(conjunct).schema for conjunct in beside)]
            alone = len(demands) == 1 and node is schemas[0]
            if alone or not fault(
                self.graph.document({"allOf": demands}), node["default"]
            ):
                annotations["default"] = node["default"]
                break
            annotations.pop("default", None)
        mark = next((getattr(n, "mark", None) for n in nodes), site.mark)
        host = _host(all_members, mark) if self.graph.has_slots else None
        pairs = tuple(annotations.items())
        return Info("\n".join(texts), pairs, where=site.where, mark=mark, host=host)

    def _memoized(self, conjuncts: list[Conjunct], site: Site) -> Type:
        """Build each list of conjuncts once. A recursive or a large, reused type gets a name."""
        key = tuple(conjunct.key for conjunct in conjuncts)
        self._check_size(site)
        if entry := self._built.get(key):
            if entry.name is None and (entry.type is None or entry.size > _COPIED_SIZE):
                entry.name = self.graph.claim(site.name, f"{site.name}Value")
                self.defs[entry.name] = entry.type or Anything()
            if entry.name is None and entry.type is not None:
                self._count += entry.size
                return _moved(entry.type, entry.where, site.where)
            return Ref(str(entry.name))
        entry, start = _Built(where=site.where), self._count
        self._built[key] = entry
        self._alive.append(conjuncts)
        type = self._type_of_conjuncts(conjuncts, site)
        entry.type, entry.size = type, self._count - start
        if site.own and key and isinstance(type, Object):
            entry.type, entry.size = Ref(site.name), 1
        if entry.name is None:
            return type
        self.defs[entry.name] = type
        return Ref(entry.name)

    def _check_size(self, site: Site) -> None:
        self._count += 1
        if site.depth > MAX_DEPTH:
            message = f"values are nested more than {MAX_DEPTH} levels deep"
            raise Failure(Diagnostic("too-deep", message, site.mark, "flatten them"))
        if self._count > MAX_TYPES:
            message = f"this expands to more than {MAX_TYPES:,} types"
            raise Failure(
                Diagnostic("too-large", message, site.mark, "combine fewer schemas")
            )

    def _type_of_conjuncts(self, conjuncts: list[Conjunct], site: Site) -> Type:
        nodes = c.own_nodes(conjuncts)
        choices = [x for x in conjuncts if x.keyword]
        for choice in choices:
            if self._is_union(choice, nodes, site):
                return self._union(
                    choice, [x for x in conjuncts if x is not choice], site
                )
        rules = [Rule({keyword: node[keyword]}) for node, keyword in choices]
        # Even with no outcome, an `if` that holds marks keys and items as evaluated.
        marks = any(key.startswith("unevaluated") for node in nodes for key in node)
        for node in nodes:
            if "not" in node and node["not"] is not False:
                rules.append(Rule({"not": node["not"]}))
            if "if" in node and (marks or node.keys() & {"then", "else"}):
                rules.append(
                    Rule({w: node[w] for w in ("if", "then", "else") if w in node})
                )
        if any(c.listed_values(node) is not None for node in nodes):
            enum = _enum(nodes, rules)
            if isinstance(enum, Enum) and _slot_name(nodes, "enumFrom", site.mark):
                message = 'both "enumFrom" and the spec list these values'
                raise Failure(Diagnostic("bad-slot", message, site.mark, "remove one"))
            return enum
        return self._by_type(nodes, rules, site)

    def _is_union(
        self, choice: Conjunct, nodes: list[dict[str, Any]], site: Site
    ) -> bool:
        """Whether `anyOf` or `oneOf` gives a union, or only a rule as `anyOf: [{required: [a]}, ...]` does."""
        branches = choice.node[choice.keyword]
        if site.product > 1 and site.product * len(branches) > _MAX_PRODUCT and nodes:
            return False
        if any(c.listed_values(node) is not None for node in nodes):
            return False
        if choice.keyword == "anyOf" and any(
            "unevaluatedProperties" in n for n in nodes
        ):
            return False  # a value may take keys from several branches
        if not any(node.get(key) for node in nodes for key in _STRUCTURE):
            return site.product * len(branches) <= MAX_TYPES
        listed = {name for node in nodes for name in node.get("properties", ())}
        inner = (
            node for branch in branches for node in c.members([branch], self.graph)
        )
        return any(node.get("properties", {}).keys() - listed for node in inner)

    def _union(self, choice: Conjunct, beside: list[Conjunct], site: Site) -> Type:
        branches, exclusive = choice.node[choice.keyword], choice.keyword == "oneOf"
        product = (
            site.product * len(branches)
            if any(x.keyword for x in beside)
            else site.product
        )
        variants: list[Type] = []
        for branch, suffix in zip(
            branches, self._variant_suffixes(branches), strict=True
        ):
            at = site._replace(name=site.name + suffix, own=False, product=product)
            variant = self.type([branch], at, beside)
            if (
                isinstance(variant, Union)
                and is_bare(variant.info)
                and not exclusive
                and not variant.exclusive
            ):
                variants += variant.variants
            elif not isinstance(variant, Nothing):
                variants.append(variant)
        if any(isinstance(variant, Anything) for variant in variants):
            rules = (Rule({choice.keyword: branches}), *(_rule(x) for x in beside))
            return Anything(Info(rules=rules))
        variants = _merge_enums(variants, exclusive)
        if sum(not isinstance(variant, Enum) for variant in variants) > MAX_VARIANTS:
            message = f"a union of more than {MAX_VARIANTS:,} types"
            fix = "split it, or split the tool"
            raise Failure(Diagnostic("too-large", message, site.mark, fix))
        if len(variants) < 2:
            return variants[0] if variants else Nothing()
        return Union(tuple(variants), exclusive)

    def _variant_suffixes(self, branches: list[Any]) -> list[str]:
        """What tells the branches' classes apart: a tag, a title, or else the position."""
        holders = {"object", "array"}
        holds = [bool(c.possible_types(b, self.graph) & holders) for b in branches]
        suffixes = []
        for number, branch in enumerate(branches, 1):
            nodes = list(c.members([branch], self.graph)) if sum(holds) > 1 else []
            fields = (s for n in nodes for s in n.get("properties", {}).values())
            values = (c.listed_values(s) for s in fields if isinstance(s, dict))
            tags = [v[0] for v in values if v and len(v) == 1 and isinstance(v[0], str)]
            words = [*tags, *(node["title"] for node in nodes if "title" in node)]
            suffix = class_part(words[0])[:40] if words else ""
            suffixes.append(suffix or (f"Option{number}" if nodes else ""))
        return suffixes

    def _by_type(
        self, nodes: list[dict[str, Any]], rules: list[Rule], site: Site
    ) -> Type:
        allowed = c.allowed_types(nodes)
        structure = OBJECT_KEYWORDS | ARRAY_KEYWORDS
        if allowed == c.ALL_TYPES and not any(
            structure & node.keys() for node in nodes
        ):
            return Anything(Info(limits=c.limits(nodes, allowed), rules=tuple(rules)))
        written = (type for node in nodes for type in k.types_of(node))
        types = [
            t
            for t in dict.fromkeys((*written, "object", "array", *k.TYPES))
            if t in allowed
        ]
        types = [t for t in types if t != "integer" or "number" not in allowed]
        variants: list[Type] = []
        own = tuple(rules) if len(types) == 1 else ()
        for type in types:
            info = Info(
                limits=c.limits(nodes, [type]),
                rules=own,
                where=site.where,
                mark=site.mark,
            )
            variant: Type
            if type == "object":
                variant = _object_type(nodes, rules, info, site, self.type, self.graph)
                if isinstance(variant, Object) and not (site.own and len(types) == 1):
                    variant = self._as_definition(variant, site)
            elif type == "array":
                variant = _array_type(nodes, rules, info, site, self.type)
            elif self.graph.has_slots and type != "null":
                enum_from = _slot_name(nodes, "enumFrom", site.mark)
                variant = Scalar(type, replace(info, enum_from=enum_from))
            else:
                variant = Scalar(type, info)
            variants += [] if isinstance(variant, Nothing) else [variant]
        shared = Info(rules=() if own else tuple(rules))
        if len(variants) < 2:
            only = variants[0] if variants else Nothing()
            return with_outer_info(shared, only) if variants and shared.rules else only
        return Union(tuple(variants), False, shared)

    def _as_definition(self, node: Object, site: Site) -> Type:
        if not (node.fields or site.root or isinstance(node.rest, Nothing)):
            return node  # a map
        name = self.graph.claim(site.name, f"{site.name}Object")
        self.defs[name] = with_outer_info(Info(site.description), node)
        return Ref(name)


def _moved(type: Type, old: str, new: str) -> Type:
    """A type that was built for the path `old`, with the paths that it has at `new`."""
    type = map_children(type, lambda child: _moved(child, old, new))
    if not (type.info.where and type.info.where.startswith(old)):
        return type
    below = type.info.where[len(old) :]
    where = f"{new}.{below}" if not old and below[0] != "[" else new + below
    return with_info(type, replace(type.info, where=where.removeprefix(".")))


def _is_plain_scalar(schema: Any) -> bool:
    """Most schemas are like `{type: string, maxLength: 5}`, and need none of the work above."""
    return (
        isinstance(schema, Node)
        and schema.get("type") in ("string", "integer", "boolean", "number", "null")
        and _SCALAR_KEYWORDS.issuperset(schema)
    )


def _plain_scalar(schema: Node, site: Site) -> Scalar:
    annotations = {w: v for w, v in schema.items() if w in k.ANNOTATIONS}
    description = annotations.pop("description", "")
    limits = c.limits([schema], [schema["type"]])
    pairs = tuple(annotations.items())
    info = Info(description, pairs, limits, where=site.where, mark=schema.mark)
    return Scalar(schema["type"], info)


def _slot_name(nodes: list[dict[str, Any]], keyword: str, mark: Mark | None) -> str:
    """The name that these schemas of one value give under `keyword`; empty if none does."""
    names = list(dict.fromkeys(node[keyword] for node in nodes if keyword in node))
    if len(names) > 1:
        message = f'"{keyword}" is both "{names[0]}" and "{names[1]}" here'
        raise Failure(Diagnostic("bad-slot", message, mark, "remove one"))
    return names[0] if names else ""


def _host(nodes: list[dict[str, Any]], mark: Mark | None) -> Host | None:
    if name := _slot_name(nodes, "valueFrom", mark):
        return Host(name)
    return Host() if any("hidden" in node for node in nodes) else None


def _rule(conjunct: Conjunct) -> Rule:
    keys = [conjunct.keyword] if conjunct.keyword else sorted(conjunct.own)
    return Rule({key: conjunct.node[key] for key in keys}, standalone=False)


def _enum(nodes: list[dict[str, Any]], rules: list[Rule]) -> Type:
    lists = [node["enum"] for node in nodes if "enum" in node]
    lists += ([node["const"]] for node in nodes if "const" in node)
    others = [set(map(canonical_json, values)) for values in lists[1:]]
    allowed = c.allowed_types(nodes)
    values = tuple(
        value
        for value in distinct(lists[0])
        if kind_of(value) in allowed
        and all(canonical_json(value) in other for other in others)
    )
    types = set(map(kind_of, values))
    if types & {"object", "array"}:
        for node in nodes:
            if keys := [key for key in node if key in OBJECT_KEYWORDS | ARRAY_KEYWORDS]:
                rules.append(Rule({key: node[key] for key in keys}, standalone=False))
    info = Info(limits=c.limits(nodes, types), rules=tuple(rules))
    if types == {"null"}:
        return Scalar("null", info)
    return (
        Enum(values, info)
        if values
        else Nothing(forbidden=any(n is c.IMPOSSIBLE for n in nodes))
    )


def _merge_enums(variants: list[Type], exclusive: bool) -> list[Type]:
    """Merge variants that are plain enums: `{const: a}` and `{const: b}` give one enum."""
    enums = [v for v in variants if isinstance(v, Enum) and is_bare(v.info)]
    values = [value for enum in enums for value in enum.values]
    if len(enums) < 2 or (exclusive and len(distinct(values)) < len(values)):
        return variants
    pooled, later = Enum(distinct(values), enums[0].info), set(map(id, enums[1:]))
    return [pooled if v is enums[0] else v for v in variants if id(v) not in later]
