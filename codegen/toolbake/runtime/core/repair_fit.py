"""Whether values fit the nodes of a RepairPlan as they are, so that repair can pass them by.

jsonschema-rs tells this a hundred times sooner than a reading does. It may miss a fit, as of a
host's list, but never claims one that a reading would not find.
"""

from collections.abc import Callable
from typing import Any

from .plans import Node, RepairPlan
from .schema_validator import compile_schema

_SCALARS = {
    "any": True,
    "nothing": False,
    "non-empty string": {"type": "string", "minLength": 1},
}
_OF_MEMBERS = ("items", "properties", "additionalProperties")
# Each entry holds its plan, so that no other object gets the same id.
_COMPILED: dict[int, tuple[RepairPlan, Callable[[Any], bool]]] = {}


def members_fit(plan: RepairPlan, node: Node, members: Any) -> bool:
    """For some of the keys of an object, or some of the items that follow a list's prefix."""
    if id(plan) not in _COMPILED:
        _COMPILED[id(plan)] = plan, compile_schema(_plan_schema(plan)).is_valid
    return _COMPILED[id(plan)][1]({_name(node): members})


def _name(node: Node) -> str:
    return node.replace(" ", "-") if isinstance(node, str) else str(id(node))


def _plan_schema(plan: RepairPlan) -> dict[str, Any]:
    """One schema for all nodes: under each node's name, what it asks of its members."""
    defs: dict[str, Any] = {}
    pending = [plan["root"]]

    def ref(node: Node) -> dict[str, str]:
        pending.append(node)
        return {"$ref": f"#/$defs/{_name(node)}"}

    while pending:
        node = pending.pop()
        if _name(node) not in defs:
            defs[_name(node)] = _node_schema(plan, node, ref)
    members = {
        name: {key: schema[key] for key in _OF_MEMBERS if key in schema}
        for name, schema in defs.items()
        if isinstance(schema, dict)
    }
    return {"properties": members, "additionalProperties": False, "$defs": defs}


def _node_schema(plan: RepairPlan, node: Node, ref: Callable[[Node], Any]) -> Any:
    if isinstance(node, str):
        return _SCALARS.get(node, {"type": node})
    if node["op"] == "ref":
        return ref(plan["defs"][node["name"]])
    if node["op"] == "enum":
        return {"enum": node["values"]} if node.get("values") else False
    if node["op"] == "union":
        return {"anyOf": [False, *map(ref, node["variants"])]}
    if node["op"] == "array":
        prefix = list(map(ref, node.get("prefix", ())))
        schema = {"type": "array", "items": ref(node["item"])}
        return {**schema, "prefixItems": prefix} if prefix else schema
    return {
        "type": "object",
        "required": node.get("required", []),
        "properties": {key: ref(n) for key, n in node.get("fields", {}).items()},
        "additionalProperties": ref(node.get("rest", "any")),
    }
