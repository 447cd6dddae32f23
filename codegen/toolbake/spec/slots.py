"""Finds the places in a tool's parameters that the host fills, and refuses unclear ones.

`valueFrom` and `hidden` take a property away from the model, and `enumFrom` lets the host list
the values of one. Each place is compiled here, so that the runtime never searches a schema.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NoReturn

from ..diagnostics import Diagnostic, Failure, Mark
from ..ir import (
    Anything,
    Array,
    Enum,
    Field,
    Host,
    HostField,
    Object,
    Part,
    Ref,
    Rule,
    Step,
    Type,
    Union,
)
from ..ir.queries import all_references, references
from ..ir.rewrite import nodes, walk
from ..jsonschema import keywords as k
from ..jsonschema.graph import reachable
from . import conjuncts as c
from .graph import Graph, Node
from .graph import references as schema_references
from .offered import applied_at, has_key, without_slot_keywords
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
        self, types: Sequence[Type], path: tuple[Step, ...], above: tuple[Type, ...]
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

    def _steps(self, containers: Sequence[Object | Array]) -> dict[Step, list[Type]]:
        steps: dict[Step, list[Type]] = {}
        for node in containers:
            for step, type in _members(node).items():
                steps.setdefault(step, []).append(type)
        return steps

    def _check_step(self, step: Step, here: Sequence[Type], mark: Mark | None) -> None:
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
        self, path: tuple[Step, ...], here: Sequence[Type], above: Sequence[Type]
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
        schemas = applied_at(self._graph, self._name, path)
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
            if has_key(dict(node.info.annotations).get("default"), key):
                message = f'this default sets "{key}", which is hidden'
                _refuse(message, node.info.mark, "remove the default")


def _members(node: Object | Array) -> dict[Step, Type]:
    """The type under each key or position; under None, that of all the others."""
    if isinstance(node, Array):
        return {**dict(enumerate(node.prefix)), None: node.item}
    members: dict[Step, Type] = {field.name: field.type for field in node.fields}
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
