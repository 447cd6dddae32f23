"""Checks defaults and examples against their schemas."""

from dataclasses import replace
from typing import Any

from ..jsonschema import keywords as k
from ..runtime.core.explain import Explainer
from ..runtime.core.faults import short_json
from ..runtime.core.schema_validator import compile_schema
from .graph import Graph, Node
from .problems import Problems


def fault(document: dict[str, Any], value: Any) -> str:
    """Why a self-contained schema refuses `value`; empty if it does not."""
    if compile_schema(document).is_valid(value):
        return ""
    return str(replace(Explainer(document).faults(value)[0], suggestion=""))


def drop_bad_values(graph: Graph, problems: Problems) -> None:
    """Report each default and example that its own schema forbids, and remove it."""
    for name, schema in graph.defs.items():
        own = problems.of(graph.owners.get(name, ""))
        for node in k.walk(schema):
            if not isinstance(node, Node) or not node.keys() & {"default", "examples"}:
                continue
            document = graph.document(node)
            if "default" in node and (why := fault(document, node["default"])):
                message = (
                    f"the default {short_json(node.pop('default'))} is not used: {why}"
                )
                fix = "correct it, or remove it"
                if node.get("type") == "boolean":
                    fix = "write true or false"
                own.add(
                    "bad-default", message, node.marks.get("default", node.mark), fix
                )
            for example in list(node.get("examples", ())):
                if why := fault(document, example):
                    node["examples"] = [e for e in node["examples"] if e is not example]
                    message = f"the example {short_json(example)} is not used: {why}"
                    mark = node.marks.get("examples", node.mark)
                    own.add(
                        "bad-schema-example", message, mark, "correct it, or remove it"
                    )
