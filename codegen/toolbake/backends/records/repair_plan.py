"""A tool's repair plan: its type, without descriptions and bounds. See `runtime.plans`."""

import json
from functools import lru_cache
from typing import assert_never

from ... import ir
from ...ir.queries import leaves, with_named_variants
from ...runtime.core.plans import ArrayNode, Node, ObjectNode, RepairPlan
from ...runtime.core.schema_validator import compile_schema


def repair_plan(shape: ir.Shape) -> RepairPlan:
    defs = with_named_variants(shape.defs)
    nodes = {name: _node(node, defs) for name, node in defs.items()}
    return {"root": _node(shape.root, defs), "defs": nodes}


def _node(node: ir.Type, defs: ir.Defs) -> Node:
    match node:
        case ir.Anything() | ir.Text() | ir.Pairs():
            return "any"
        case ir.Nothing():
            return "nothing"
        case ir.Scalar(kind):
            if node.info.enum_from:
                return {"op": "enum", "name": node.info.enum_from}
            return (
                "non-empty string"
                if kind == "string" and _refuses_empty(node)
                else kind
            )
        case ir.Enum(values):
            return {"op": "enum", "values": list(values)}
        case ir.Ref(name):
            return {"op": "ref", "name": name}
        case ir.Union():
            variants = [_node(leaf, defs) for leaf in leaves(node, defs)]
            return {"op": "union", "variants": variants}
        case ir.Array(item, prefix):
            array = ArrayNode(op="array", item=_node(item, defs))
            if prefix:
                array["prefix"] = [_node(member, defs) for member in prefix]
            return array
        case ir.Object():
            return _object(node, defs)
        case _:
            assert_never(node)


def _object(node: ir.Object, defs: ir.Defs) -> ObjectNode:
    planned = ObjectNode(op="object")
    if node.fields:
        planned["fields"] = {f.name: _node(f.type, defs) for f in node.fields}
    if required := [field.name for field in node.fields if field.required]:
        planned["required"] = required
    null = ("default", None)
    if names := [f.name for f in node.fields if null in f.type.info.annotations]:
        planned["null_by_default"] = names
    if node.rest is not None and not isinstance(node.rest, ir.Anything):
        planned["rest"] = _node(node.rest, defs)
    return planned


def _refuses_empty(node: ir.Scalar) -> bool:
    schemas = [{keyword: value} for keyword, value in node.info.limits]
    schemas += (rule.schema for rule in node.info.rules if rule.standalone)
    return any(_schema_refuses_empty(json.dumps(schema)) for schema in schemas)


@lru_cache(maxsize=1024)
def _schema_refuses_empty(schema: str) -> bool:
    return '"$ref"' not in schema and not compile_schema(json.loads(schema)).is_valid(
        ""
    )
