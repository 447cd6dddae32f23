"""The plan by which `parse` fills in defaults. In Python the generated classes do this.

It follows the type, and has nodes only on the way to a default. `{unit: {default: "celsius"}}`
gives `{"op": "object", "defaults": {"unit": "celsius"}}`. runtime/defaults.ts declares its shape.

The repair plan cannot serve: it lacks the host's fields, and the bounds that tell variants apart.
Nor can the validator's schema, in which `allOf` is not merged.
"""

from decimal import Decimal
from typing import Any

from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Nothing,
    Object,
    Ref,
    Scalar,
    Shape,
    Type,
    Union,
)
from ...ir.queries import (
    kinds,
    leaves,
    reachable_shape,
    references,
    with_named_variants,
)
from ...ir.rewrite import walk
from ...jsonschema.graph import components
from ..records.tools import non_empty

# Every JavaScript object inherits these, so an omitted field of such a name would seem given.
_INHERITED = frozenset(
    "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString "
    "valueOf __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__".split()
)


def filled_defaults(defs: Defs) -> dict[str, dict[str, Any]]:
    """By definition and field, the defaults that are filled in."""
    filled: dict[str, dict[str, Any]] = {}
    for cycle in components(defs, lambda name: references(defs[name])):
        for name in cycle:
            node = defs[name]
            for field in node.fields if isinstance(node, Object) else ():
                annotations = dict(field.type.info.annotations)
                if field.required or "default" not in annotations:
                    continue
                # An object of the type's own kind would get this default again, for ever.
                value = annotations["default"]
                if not (
                    _holds_object(value) and set(references(field.type)) & set(cycle)
                ):
                    filled.setdefault(name, {})[field.name] = value
    return filled


def _holds_object(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(map(_holds_object, value))
    )


def _would_round(value: Any) -> bool:
    """Whether it holds an integer that JavaScript reads as another, such as 2**53 + 1."""
    if isinstance(value, (dict, list)):
        members = value.values() if isinstance(value, dict) else value
        return any(map(_would_round, members))
    return type(value) is int and Decimal(repr(float(Decimal(value)))) != value


def defaults_plan(shape: Shape) -> dict[str, Any] | None:
    shape = Shape(shape.root, with_named_variants(shape.defs))
    planner = _Planner(shape.defs)
    root = planner.plan(shape.root)
    if root is None:
        return None
    plans = {
        name: planner.plan(node, name)
        for name, node in shape.defs.items()
        if name in planner.needed
    }
    used = reachable_shape(Union(tuple(planner.ambiguous)), shape.defs).defs
    schemas = {name: _schema(node) for name, node in used.items()}
    return non_empty(root=root, defs=plans, schemas=schemas)


class _Planner:
    def __init__(self, defs: Defs) -> None:
        self._defs, self._defaults = defs, filled_defaults(defs)
        self.ambiguous: list[Type] = []
        """The variants of unions that only a schema tells apart."""
        self.needed = {
            *self._defaults,
            *(n for n in defs if _has_inherited_name(defs[n])),
        }
        for cycle in components(defs, lambda name: references(defs[name])):
            if any(
                name in self.needed or self._leads_to_default(defs[name])
                for name in cycle
            ):
                self.needed.update(cycle)

    def _leads_to_default(self, node: Type) -> bool:
        return any(
            isinstance(each, Ref) and each.name in self.needed for each in walk(node)
        )

    def plan(self, node: Type, name: str = "") -> dict[str, Any] | None:
        if not (name or self._leads_to_default(node)):
            return None
        if isinstance(node, Ref):
            return {"op": "ref", "name": node.name}
        if isinstance(node, Array):
            prefix = [self.plan(member) for member in node.prefix]
            return non_empty(op="array", prefix=prefix, item=self.plan(node.item))
        if isinstance(node, Object):
            rest = node.rest and self.plan(node.rest)
            fields = {field.name: self.plan(field.type) for field in node.fields}
            defaults = self._defaults.get(name, {})
            return non_empty(
                op="object",
                defaults=defaults,
                too_large=[key for key in defaults if _would_round(defaults[key])],
                fields={key: plan for key, plan in fields.items() if plan or rest},
                rest=rest,
                no_prototype=_has_inherited_name(node),
            )
        return {"op": "union", "variants": self._variants(node)}

    def _variants(self, node: Type) -> list[dict[str, Any]]:
        alternatives = list(leaves(node, self._defs))
        variants = []
        for kind in ("object", "array"):
            alike = [leaf for leaf in alternatives if kind in kinds(leaf, self._defs)]
            self.ambiguous += alike if len(alike) > 1 else []
            for leaf in alike:
                target = self._defs[leaf.name] if isinstance(leaf, Ref) else leaf
                keys = (
                    [field.name for field in target.fields]
                    if isinstance(target, Object)
                    else []
                )
                test = {"fits": _schema(leaf), "keys": keys} if len(alike) > 1 else {}
                variants.append({"kind": kind, "node": self.plan(leaf), **test})
        return variants


def _has_inherited_name(node: Type) -> bool:
    return isinstance(node, Object) and any(
        f.name in _INHERITED and not f.required for f in node.fields
    )


def _schema(node: Type) -> Any:
    """The JSON Schema of a type, without its rules."""
    schema: dict[str, Any] = dict(node.info.limits)
    if isinstance(node, Ref):
        schema["$ref"] = f"#/$defs/{node.name}"
    elif isinstance(node, Scalar):
        schema["type"] = node.kind
    elif isinstance(node, Enum):
        schema["enum"] = list(node.values)
    elif isinstance(node, Union):
        schema["anyOf"] = list(map(_schema, node.variants))
    elif isinstance(node, Array):
        schema |= {
            "type": "array",
            "prefixItems": list(map(_schema, node.prefix)),
            "items": _schema(node.item),
        }
    elif isinstance(node, Object):
        schema |= {
            "type": "object",
            "properties": {field.name: _schema(field.type) for field in node.fields},
            "required": [field.name for field in node.fields if field.required],
            "additionalProperties": _schema(node.rest or Anything()),
        }
    return False if isinstance(node, Nothing) else schema
