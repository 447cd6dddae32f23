"""The places in a tool's parameters that the host fills, and the parameters without them.

`valueFrom` and `hidden` take a property away from the model, and `enumFrom` lets the host list
the values of one. Each place is compiled here, so that the runtime never searches a schema, and
an unclear one is refused.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NoReturn, TypeAlias

from ..diagnostics import Diagnostic, Failure, Mark
from ..ir import (
    Anything,
    Array,
    Defs,
    Enum,
    EnumSlot,
    Field,
    Host,
    HostField,
    Object,
    Part,
    PathStep,
    Ref,
    Rule,
    Shape,
    Type,
    Union,
)
from ..ir.queries import all_references, references
from ..ir.rewrite import nodes, rewrite, walk, with_info
from ..jsonschema import keywords as k
from ..jsonschema.graph import reachable
from . import conjuncts as c
from .graph import Graph, Node, beside_reference, is_reference
from .graph import references as schema_references
from .problems import Problems

MAX_HOST_FIELDS = 1000


def check_slot_keywords(graph: Graph, problems: Problems) -> None:
    """Check what a slot's keyword may stand beside."""
    for name, schema in graph.defs.items():
        own = problems.of(graph.owners.get(name, ""))
        for node in k.walk(schema):
            if isinstance(node, Node) and not k.SLOTS.isdisjoint(node):
                _check_node(node, graph, own)


def _check_node(node: Node, graph: Graph, problems: Problems) -> None:
    if "valueFrom" in node and "default" in node:
        message = 'this default is never used: the host must give each "valueFrom"'
        mark = node.marks.get("default", node.mark)
        problems.add("idle-keyword", message, mark, "remove it")
    if "enumFrom" not in node:
        return
    mark = node.marks.get("enumFrom", node.mark)
    members = list(c.members([node], graph))
    if c.possible_types(node, graph) - {"null"} not in ({"string"}, {"integer"}):
        message = '"enumFrom" lists the values of a string or an integer'
        fix = "give it one of these types; for a list, move it under `items`"
    elif any(member.get("hidden") or "valueFrom" in member for member in members):
        message = '"enumFrom" is for a value that the model writes, not a hidden one'
        fix = "remove one of the two"
    elif any(c.listed_values(member) is not None for member in members):
        message, fix = 'both "enumFrom" and the spec list these values', "remove one"
    else:
        return
    problems.add("bad-slot", message, mark, fix)


def host_fields(parameters: Part, graph: Graph) -> tuple[HostField, ...]:
    """The hidden and `valueFrom` fields, in the spec's order. Raises Failure."""
    _check_conditions(parameters, graph)
    search = _Search(parameters, graph)
    search.visit([parameters.shape.root], (), ())
    return tuple(search.fields)


def _refuse(message: str, mark: Mark | None, fix: str) -> NoReturn:
    raise Failure(Diagnostic("bad-slot", message, mark, fix))


def _rule_schemas(rules: Iterable[Rule], graph: Graph) -> Iterator[dict[str, Any]]:
    """Every schema in these rules, and in the definitions that they refer to."""
    for rule in rules:
        named = (graph.defs[n] for n in graph.reach(schema_references(rule.schema)))
        for schema in (rule.schema, *named):
            yield from k.walk(schema)


def _check_conditions(parameters: Part, graph: Graph) -> None:
    for node in nodes(parameters.shape):
        for schema in _rule_schemas(node.info.rules, graph):
            for keyword in sorted(k.SLOTS.intersection(schema)):
                message = f'"{keyword}" cannot stand in a condition, such as `if`, `not` or `patternProperties`'
                fix = "put it on a property that is listed under `properties`"
                _refuse(message, getattr(schema, "mark", node.info.mark), fix)


class _Search:
    """Goes down the parameters, holding all the types that a value may have at each path."""

    def __init__(self, parameters: Part, graph: Graph) -> None:
        self.fields: list[HostField] = []
        self._graph, self._name = graph, parameters.name
        self._defs = defs = parameters.shape.defs
        users: dict[str, list[str]] = {}
        for name, definition in defs.items():
            for used in all_references(definition):
                users.setdefault(used, []).append(name)
        holders = (n for n, d in defs.items() if any(t.info.host for t in walk(d)))
        self._holders = set(reachable(holders, lambda name: users.get(name, ())))

    def visit(
        self, types: Sequence[Type], path: tuple[PathStep, ...], above: tuple[Type, ...]
    ) -> None:
        """`above` holds the types of the values that enclose this one."""
        if not any(map(self._holds_host, types)):
            return
        here = [node for type in types for node in self._alternatives(type)]
        for node in here:
            if node.info.host:
                message = '"valueFrom" and "hidden" belong on a property'
                fix = "move it up to the property that holds this value"
                _refuse(message, node.info.mark, fix)
            if self._holds_host(node) and any(node is outer for outer in above):
                message = "a type that contains itself cannot have a hidden field"
                fix = "move the field out of the recursive type"
                _refuse(message, node.info.mark, fix)
        containers = [node for node in here if isinstance(node, (Object, Array))]
        above = (*above, *here)
        for step, below in self._steps(containers).items():
            if isinstance(step, str) and any(type.info.host for type in below):
                self._add((*path, step), here, above)
            elif any(map(self._holds_host, below)):
                self._check_step(step, here, below[0].info.mark)
                self.visit(below, (*path, step), above)

    def _holds_host(self, type: Type) -> bool:
        return any(node.info.host for node in walk(type)) or any(
            name in self._holders for name in references(type)
        )

    def _alternatives(self, type: Type) -> Iterator[Type]:
        """The type itself, what it refers to, and the variants of a union."""
        yield type
        if isinstance(type, Ref):
            yield from self._alternatives(self._defs[type.name])
        elif isinstance(type, Union):
            for variant in type.variants:
                yield from self._alternatives(variant)

    def _steps(
        self, containers: Sequence[Object | Array]
    ) -> dict[PathStep, list[Type]]:
        steps: dict[PathStep, list[Type]] = {}
        for node in containers:
            for step, type in _members(node).items():
                steps.setdefault(step, []).append(type)
        return steps

    def _check_step(
        self, step: PathStep, here: Sequence[Type], mark: Mark | None
    ) -> None:
        """Refuse a step that would also lead into values of another type."""
        for node in here:
            if isinstance(node, (Object, Array)):
                steps = {
                    other
                    for other, type in _members(node).items()
                    if other is not None or self._may_hold_object(type)
                }
                clear = steps <= {None} if step is None else step in steps
                clear = clear or (step is not None and None not in steps)
            else:
                clear = not _is_untyped(node)
            if not clear:
                message = "it is not clear which of the values here hold the hidden field below"
                _refuse(message, mark, "give that value a property of its own")

    def _may_hold_object(self, type: Type) -> bool:
        return any(
            isinstance(node, (Object, Array)) or _is_untyped(node)
            for node in self._alternatives(type)
        )

    def _add(
        self, path: tuple[PathStep, ...], here: Sequence[Type], above: Sequence[Type]
    ) -> None:
        key = str(path[-1])
        objects = [node for node in here if isinstance(node, Object)]
        fields = [f for node in objects for f in node.fields if f.name == key]
        field = next(field for field in fields if field.host)
        mark = field.type.info.mark
        if (
            len(fields) < len(objects)
            or any(other.type != field.type for other in fields)
            or any(map(_is_untyped, here))
        ):
            message = (
                f'"{key}" is hidden in only some of the objects that may stand here'
            )
            _refuse(message, mark, "declare it once, in `properties` beside the union")
        self._check_independent(key, here, above, mark)
        value_from = (field.host or Host()).value_from
        default = () if value_from else self._default(field)
        if not (value_from or default) and any(other.required for other in fields):
            message = f'"{key}" is required and hidden, so no call could have it'
            _refuse(message, mark, "give it a valid `default`, or use `valueFrom`")
        if len(self.fields) == MAX_HOST_FIELDS:
            message = f"a tool with over {MAX_HOST_FIELDS:,} hidden fields"
            raise Failure(Diagnostic("too-large", message, mark, "split it"))
        schemas = _applied_at(self._graph, self._name, path)
        schema = schemas[0] if len(schemas) == 1 else {"allOf": schemas}
        document = without_slot_keywords(self._graph.document(schema))
        self.fields.append(HostField(path, value_from, default, document))

    def _default(self, field: Field) -> tuple[Any] | tuple[()]:
        annotations = dict(field.type.info.annotations)
        return (annotations["default"],) if "default" in annotations else ()

    def _check_independent(
        self, key: str, here: Sequence[Type], above: Sequence[Type], mark: Mark | None
    ) -> None:
        """Refuse a hidden field that decides what else is valid, or that a default would set."""
        rules = [rule for node in above for rule in node.info.rules]
        counted = any(
            keyword.endswith("Properties")
            for node in here
            for keyword, _ in node.info.limits
        )
        if counted or any(_names(s, key) for s in _rule_schemas(rules, self._graph)):
            message = (
                f'"{key}" is hidden, but a condition or a count of keys depends on it'
            )
            _refuse(message, mark, "the model could not know what is valid: remove one")
        for node in above:
            if _has_key(dict(node.info.annotations).get("default"), key):
                message = f'this default sets "{key}", which is hidden'
                _refuse(message, node.info.mark, "remove the default")


def _members(node: Object | Array) -> dict[PathStep, Type]:
    """The type under each key or position; under None, that of all the others."""
    if isinstance(node, Array):
        return {**dict(enumerate(node.prefix)), None: node.item}
    members: dict[PathStep, Type] = {field.name: field.type for field in node.fields}
    return members if node.rest is None else {**members, None: node.rest}


def _is_untyped(node: Type) -> bool:
    """Whether it may be an object or a list whose members have no type of their own."""
    if isinstance(node, Enum):
        return any(isinstance(value, (dict, list)) for value in node.values)
    return isinstance(node, Anything)


def _names(schema: dict[str, Any], key: str) -> bool:
    dependent = schema.get("dependentRequired", {})
    return (
        schema.get("properties", {}).get(key, True) is not True
        or key in schema.get("required", ())
        or key in schema.get("dependentSchemas", ())
        or any(key in (name, *names) for name, names in dependent.items())
    )


ValuePath: TypeAlias = tuple[PathStep, ...]
_COMBINING = ("allOf", "anyOf", "oneOf")


def offered_definitions(defs: Defs) -> Defs:
    """The definitions without their hidden fields, or examples of them; the same object if they have none."""

    keys = {
        field.name
        for node in walk(*defs.values())
        if isinstance(node, Object)
        for field in node.fields
        if field.host
    }

    def without_hidden(node: Type) -> Type:
        examples = dict(node.info.annotations).get("examples")
        if examples and any(_has_key(examples, key) for key in keys):
            others = tuple(a for a in node.info.annotations if a[0] != "examples")
            node = with_info(node, replace(node.info, annotations=others))
        if not (isinstance(node, Object) and any(f.host for f in node.fields)):
            return node
        hidden = {field.name for field in node.fields if field.host}
        rules = tuple(_rule_without(rule, hidden) for rule in node.info.rules)
        fields = tuple(field for field in node.fields if not field.host)
        return replace(node, fields=fields, info=replace(node.info, rules=rules))

    offered = rewrite(Shape(Ref(""), defs), without_hidden).defs
    return defs if all(offered[name] is defs[name] for name in defs) else offered


def _has_key(value: Any, key: str) -> bool:
    """Whether any object in this JSON value has the key."""
    if isinstance(value, dict):
        return key in value or any(_has_key(member, key) for member in value.values())
    return isinstance(value, list) and any(_has_key(item, key) for item in value)


def _rule_without(rule: Rule, keys: Collection[str]) -> Rule:
    if "properties" not in rule.schema:
        return rule
    return replace(rule, schema=_without_keys(rule.schema, keys))


def _without_keys(schema: dict[str, Any], keys: Collection[PathStep]) -> dict[str, Any]:
    schema = dict(schema)
    if "properties" in schema:
        listed = schema["properties"]
        schema["properties"] = {key: listed[key] for key in listed if key not in keys}
    if "required" in schema:
        schema["required"] = [key for key in schema["required"] if key not in keys]
        if not schema["required"]:
            del schema["required"]
    return schema


def without_paths(schema: Any, paths: Collection[ValuePath], graph: Graph) -> Any:
    """`schema` without the property at each path.

    A definition on the way is copied in, because it may also be used where nothing is hidden.
    """
    if not paths or isinstance(schema, bool):
        return schema
    if is_reference(schema) and isinstance(target := graph.defs[schema["$ref"]], dict):
        return without_paths(beside_reference(target, schema), paths, graph)
    schema = _without_keys(schema, {path[0] for path in paths if len(path) == 1})
    if any(_has_key(schema.get("examples"), str(path[-1])) for path in paths):
        del schema["examples"]
    if "$ref" in schema:
        schema["allOf"] = [graph.defs[schema.pop("$ref")], *schema.get("allOf", ())]

    def below(step: PathStep, member: Any) -> Any:
        rests = [path[1:] for path in paths if path[0] == step and path[1:]]
        return without_paths(member, rests, graph)

    for keyword, value in schema.items():
        if keyword in _COMBINING:
            schema[keyword] = [without_paths(member, paths, graph) for member in value]
        elif keyword == "properties":
            schema[keyword] = {key: below(key, value[key]) for key in value}
        elif keyword == "prefixItems":
            schema[keyword] = [below(*entry) for entry in enumerate(value)]
        elif keyword in k.OTHER_MEMBERS:
            schema[keyword] = below(None, value)
    return schema


def _applied_at(graph: Graph, name: str, path: ValuePath) -> list[Any]:
    """The distinct schemas that the definition `name` gives to the value at `path`."""
    schemas = [graph.defs[name]]
    for step in path:
        applied = (n for s in schemas for n in graph.applied(s, frozenset(_COMBINING)))
        members = (member for node in applied for member in _under(node, step))
        schemas = list({repr(member): member for member in members}.values())
    return schemas


def _under(node: dict[str, Any], step: PathStep) -> list[Any]:
    if step is None:
        return [node[keyword] for keyword in node if keyword in k.OTHER_MEMBERS]
    if isinstance(step, int):
        return list(node.get("prefixItems", [])[step : step + 1])
    return [node["properties"][step]] if step in node.get("properties", ()) else []


def without_slot_keywords(schema: Any) -> Any:
    """A copy that is plain JSON Schema."""
    if isinstance(schema, bool):
        return schema
    kept = {key: value for key, value in schema.items() if key not in k.SLOTS}
    return k.map_children(kept, without_slot_keywords)


def enum_slots(document: dict[str, Any]) -> Iterator[EnumSlot]:
    """Each `enumFrom` of a self-contained schema, with the steps that lead to it."""
    defs = document.get("$defs", {})
    graph = Graph({f"#/$defs/{name}": schema for name, schema in defs.items()})
    todo: list[tuple[tuple[str | int, ...], Any]] = [((), document)]
    for pointer, schema in todo:  # grows meanwhile
        if isinstance(schema, dict) and "enumFrom" in schema:
            types = c.possible_types(schema, graph)
            yield EnumSlot(
                schema["enumFrom"],
                "string" if "string" in types else "integer",
                "null" in types,
                pointer,
            )
        todo += (((*pointer, *steps), child) for steps, child in k.located(schema))
