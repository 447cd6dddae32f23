"""Whether two types, or two schemas, have the same constraints, whatever their wording."""

import json
from typing import Any

from ...ir import Array, Defs, Enum, Object, Ref, Rule, Scalar, Type, Union
from ...ir.queries import canonical_json
from ...ir.rewrite import children
from ...jsonschema import keywords as k

_WORDING = k.ANNOTATIONS | {"errorMessage"}


def constraints_text(schema: Any) -> str:
    """Text that is equal for schemas that differ only in wording and in the order of keys."""
    return json.dumps(_without(schema, _WORDING), sort_keys=True)


def _without(schema: Any, dropped: frozenset[str]) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = {word: value for word, value in schema.items() if word not in dropped}
    return k.map_children(kept, lambda child: _without(child, dropped))


class Equivalence:
    def __init__(self, left: Defs, right: Defs) -> None:
        self._left, self._right = left, right

    def types(self, left: Type, right: Type) -> bool:
        return self._all([(left, right)])

    def rules(self, left: Rule, right: Rule) -> bool:
        (text, used), (other_text, other_used) = _rule(left), _rule(right)
        return text == other_text and self._all(
            list(zip(used, other_used, strict=True))
        )

    def _all(self, pairs: list[tuple[Type, Type]]) -> bool:
        seen = set()
        for left, right in pairs:  # grows meanwhile
            left, right = _dereferenced(left, self._left), _dereferenced(
                right, self._right
            )
            if (id(left), id(right)) in seen:
                continue
            seen.add((id(left), id(right)))
            (own, below), (other, other_below) = (
                _outline(left, self._left),
                _outline(right, self._right),
            )
            if own != other:
                return False
            pairs += zip(below, other_below, strict=True)
        return True


def _dereferenced(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref) and not (node.info.limits or node.info.rules):
        node = defs[node.name]
    return node


def _rule(rule: Rule) -> tuple[str, list[Type]]:
    """A rule with its references blanked, and what they refer to, in an order of its own."""
    used: list[Type] = []

    def blanked(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        ordered = {
            word: dict(sorted(value.items())) if word in k.BY_NAME else value
            for word, value in sorted(schema.items())
        }
        if "$ref" in ordered:
            used.append(Ref(schema["$ref"]))
            ordered["$ref"] = ""
        return k.map_children(ordered, blanked)

    return constraints_text(blanked(rule.schema)), used


def _outline(node: Type, defs: Defs) -> tuple[Any, list[Type]]:
    """What a node says itself, and the types below it."""
    below = list(children(node))
    own: Any = None
    if isinstance(node, Object):
        fields = sorted(node.fields, key=lambda field: field.name)
        own = [(field.name, field.required) for field in fields], node.rest is None
        below[: len(fields)] = (field.type for field in fields)
    elif isinstance(node, Scalar):
        own = node.kind
    elif isinstance(node, Enum):
        own = set(map(canonical_json, node.values))
    elif isinstance(node, Array | Union):
        own = len(below), isinstance(node, Union) and node.exclusive
    elif isinstance(node, Ref):
        below = [defs[node.name]]
    rules = [_rule(rule) for rule in node.info.rules]
    below += (name for _, used in rules for name in used)
    return (type(node), own, set(node.info.limits), [text for text, _ in rules]), below
