"""The three laws, held against a built package."""

import json
import re

import jsonschema_rs

from toolbake.jsonschema.keywords import types_of, walk
from toolbake.lower.targets import BUILT_IN
from toolbake.runtime.core.schema_validator import SINK_FORMATS

TARGETS = list(BUILT_IN)
_SCHEMA_KEYS = ("parameters", "parametersJsonSchema", "input_schema", "inputSchema")


def oracle(schema):
    formats = {name: format.accepts for name, format in SINK_FORMATS.items()}
    return jsonschema_rs.Draft202012Validator(
        schema, formats=formats, validate_formats=True, offline=True
    )


def canonical(value):
    """Text that is equal for equal JSON values: 1.0 is 1, and true is not."""

    def number(text):
        return int(float(text)) if float(text).is_integer() else float(text)

    return json.dumps(json.loads(json.dumps(value), parse_float=number), sort_keys=True)


def declaration(target, tool):
    """A tool's name, description and schema, out of its envelope."""
    entry = target.tools(tool)[0]
    entry = entry.get("functionDeclarations", [entry])[0]
    return entry.get("function", entry.get("toolSpec", entry))


def wire_schema(target, tool):
    entry = declaration(target, tool)
    empty = {"type": "OBJECT", "maxProperties": 0}
    schema = next((entry[key] for key in _SCHEMA_KEYS if key in entry), empty)
    return schema["json"] if target.name == "bedrock" else schema


def writable(target, tool):
    """A validator of what the provider lets a model write."""
    schema = json.loads(json.dumps(wire_schema(target, tool)))
    for node in list(walk(schema)):
        if isinstance(node.get("type"), str):
            node["type"] = node["type"].lower()
        if node.pop("nullable", False):
            node["anyOf"] = [
                {key: node.pop(key) for key in list(node)},
                {"type": "null"},
            ]
        # llama.cpp closes an object only if it lists properties.
        closes = {"xai": "object" in types_of(node), "llama_cpp": "properties" in node}
        if closes.get(target.name):
            node.setdefault("additionalProperties", False)
        if target.name == "xai" and "pattern" in node:
            node["pattern"] = f"^(?:{node['pattern']})$"
    return oracle(schema)


def dropped_by_mcp_clients(entry):
    """Why an MCP client would drop a tool. Written from the reports, apart from the compiler."""
    schema = entry["inputSchema"]
    reasons = [entry["name"]] * (len(entry["name"]) >= 60)
    reasons += schema.keys() & {"anyOf", "oneOf", "allOf", "not", "if"}
    for node in walk(schema):
        names = node.get("properties", ())
        reasons += (n for n in names if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", n))
        if "array" in types_of(node) and node.get("items", False) is False:
            reasons.append("no items")
    return reasons


def parsed(tool, arguments, target=None):
    """The call as the handler gets it; None if it is refused."""
    try:
        return tool.dump(tool.parse(arguments, target=target))
    except ValueError as error:
        assert error.faults, error
        return None


def assert_sayable(tool, target, calls):
    wire = writable(target, tool)
    for call in calls:
        said = tool.encode(call, target=target)
        assert wire.is_valid(said), (target, call, said, wire_schema(target, tool))
        back = parsed(tool, json.dumps(said), target)
        assert canonical(back) == canonical(call), (target, call, said)


def assert_enforced(tool, target, schema, calls):
    allowed = oracle(schema)
    for call in calls:
        got = parsed(tool, call, target)
        assert got is None or allowed.is_valid(got), (target, call, got)
