"""A lowered tool as one entry of a request's `tools`, in each provider's shape."""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache, reduce
from operator import getitem
from typing import Any, TypeAlias

from ..ir import ToolSpec
from ..ir.lowered import Endpoint, LoweredTool
from ..jsonschema.keywords import map_children
from ..runtime.core.decode import encode
from ..runtime.core.records import EntrySlot
from ..runtime.core.schema_validator import compile_schema
from ..runtime.core.toolset import in_namespaces
from ..runtime.toolbox.tokens import estimate_tokens
from .json_text import compact_json

Entry: TypeAlias = dict[str, Any]

_tokens_of_text = lru_cache(maxsize=16384)(estimate_tokens)
# In MCP, `destructiveHint: false` promises that a tool only adds. No effect says that of a
# tool that writes, so the hint is left at its default, true.
_HINTS = {
    "read": {"readOnlyHint": True},
    "idempotent": {"readOnlyHint": False, "idempotentHint": True},
    "write": {"readOnlyHint": False},
    "destructive": {"readOnlyHint": False, "destructiveHint": True},
}

SCHEMA_PATHS = {
    "chat": "function parameters",
    "messages": "input_schema",
    "gemini": "parametersJsonSchema",
    "converse": "toolSpec inputSchema json",
    "mcp": "inputSchema",
}


def entry(tool: ToolSpec, lowered: LoweredTool, endpoint: Endpoint) -> Entry:
    built = _ENVELOPES[endpoint.envelope](tool, lowered)
    return {**built, "defer_loading": True} if is_deferred(tool, endpoint) else built


def schema_path(lowered: LoweredTool, endpoint: Endpoint) -> list[str] | None:
    """Where an entry holds its parameters' schema; None if it has none."""
    if endpoint.envelope == "gemini_openapi" and not lowered.schema["properties"]:
        return None
    return SCHEMA_PATHS.get(endpoint.envelope, "parameters").split()


def slots(lowered: LoweredTool, endpoint: Endpoint) -> list[EntrySlot]:
    """Where the runtime puts the host's lists, by paths from the entry."""
    to_schema = schema_path(lowered, endpoint) or []
    to_declaration = to_schema[:1] if len(to_schema) > 1 else []
    records = []
    for name, path, words, enum in lowered.slots:
        steps = to_declaration if path is None else (*to_schema, *path)
        records.append(EntrySlot(name=name, path=[*steps], words=words))
        if enum is not None:
            records[-1]["enum"] = enum
    return records


def is_deferred(tool: ToolSpec, endpoint: Endpoint) -> bool:
    return tool.defer and endpoint.search_tool is not None


def namespace(lowered: LoweredTool) -> list[str] | None:
    """As a record holds it."""
    group = lowered.namespace
    return [group.name, group.about] if group else None


def is_wrapped(lowered: LoweredTool) -> bool:
    """Whether the result goes under "result": before 2026, MCP takes only an object."""
    return lowered.output is not None and lowered.output.get("type") != "object"


def request_value(entries: list[Any], endpoint: Endpoint, deferred: bool) -> list[Any]:
    """The `tools` of a request that holds these entries, of which some may be `deferred`."""
    if endpoint.search_tool and deferred:
        entries = [*entries, dict(endpoint.search_tool)]
    return [{endpoint.group: entries}] if endpoint.group else entries


def tokens(entry: Entry) -> int:
    # Descriptions recur on every target, so the text is counted in pieces that can be cached.
    # A cut between a letter and a quote changes no count. One is made before the schema's key,
    # which differs by envelope.
    text = compact_json(entry).replace('description"', 'description\0"')
    text = text.replace('"parameters', '"\0parameters').replace('"input', '"\0input')
    return sum(map(_tokens_of_text, text.split("\0")))


def tokens_before_search(entry: Entry, lowered: LoweredTool) -> int:
    """What a tool adds to every request. A namespace is counted with its first tool."""
    if not lowered.namespace:
        return 0 if entry.get("defer_loading") else tokens(entry)
    if not lowered.namespace.is_first:
        return estimate_tokens(f", {lowered.name}")
    (group,) = in_namespaces([(lowered.name, entry, namespace(lowered))])
    return tokens({**group, "tools": []})


def _named(lowered: LoweredTool, must_describe: bool = False) -> Entry:
    text = lowered.description
    if must_describe and not text.strip():
        text = lowered.name
    return {"name": lowered.name, **({"description": text} if text else {})}


def _strict(lowered: LoweredTool) -> Entry:
    """Some compatible servers refuse the key itself."""
    return {"strict": True} if lowered.strict else {}


def _responses(_: ToolSpec, lowered: LoweredTool) -> Entry:
    # Left unsaid, `strict` makes the API turn optional parameters into required ones.
    body = {"parameters": lowered.schema, "strict": lowered.strict}
    return {"type": "function", **_named(lowered), **body}


def _chat(_: ToolSpec, lowered: LoweredTool) -> Entry:
    function = {**_named(lowered), "parameters": lowered.schema, **_strict(lowered)}
    return {"type": "function", "function": function}


def _messages(tool: ToolSpec, lowered: LoweredTool) -> Entry:
    entry = {**_named(lowered), "input_schema": lowered.schema, **_strict(lowered)}
    examples = _sayable_examples(tool, lowered) if tool.examples else []
    return {**entry, "input_examples": examples} if examples else entry


def _sayable_examples(tool: ToolSpec, lowered: LoweredTool) -> list[Any]:
    """The examples, encoded. One that the lowered schema refuses would fail the whole request."""
    plan, examples = lowered.plan, tool.examples
    if tool.enum_slots:
        examples = tuple(
            filter(compile_schema(_with_empty_lists(tool)).is_valid, examples)
        )
    encoded = (encode(plan, example) if plan else example for example in examples)
    return list(filter(compile_schema(lowered.schema).is_valid, encoded))


def _with_empty_lists(tool: ToolSpec) -> Any:
    """The schema of the calls that are valid whatever the host's `enumFrom` lists hold."""
    schema: Any = deepcopy(tool.offered.schema)
    for slot in tool.enum_slots:
        node = reduce(getitem, slot.pointer, schema)
        node["enum"] = [None] * slot.nullable
    return schema


def _gemini(_: ToolSpec, lowered: LoweredTool) -> Entry:
    return {**_named(lowered, True), "parametersJsonSchema": lowered.schema}


def _gemini_openapi(_: ToolSpec, lowered: LoweredTool) -> Entry:
    if not lowered.schema["properties"]:
        return _named(lowered, True)
    return {**_named(lowered, True), "parameters": _upper_types(lowered.schema)}


def _upper_types(schema: dict[str, Any]) -> dict[str, Any]:
    upper = map_children(schema, _upper_types)
    return {**upper, "type": upper["type"].upper()} if "type" in upper else upper


def _interactions(_: ToolSpec, lowered: LoweredTool) -> Entry:
    return {"type": "function", **_named(lowered), "parameters": lowered.schema}


def _converse(_: ToolSpec, lowered: LoweredTool) -> Entry:
    body = {"inputSchema": {"json": lowered.schema}, **_strict(lowered)}
    return {"toolSpec": {**_named(lowered, True), **body}}


def _mcp(tool: ToolSpec, lowered: LoweredTool) -> Entry:
    entry = {**_named(lowered), **({"title": tool.title} if tool.title else {})}
    entry["inputSchema"] = lowered.schema
    if lowered.output is not None:
        entry["outputSchema"] = (
            _wrapped(lowered.output) if is_wrapped(lowered) else lowered.output
        )
    return {**entry, "annotations": _HINTS[tool.policy.effect]}


def _wrapped(schema: dict[str, Any]) -> dict[str, Any]:
    inner = dict(schema)
    defs = {"$defs": inner.pop("$defs")} if "$defs" in inner else {}
    fields = {"properties": {"result": inner}, "required": ["result"]}
    return {"type": "object", **fields, **defs}


_ENVELOPES: dict[str, Callable[[ToolSpec, LoweredTool], Entry]] = {
    "responses": _responses,
    "chat": _chat,
    "messages": _messages,
    "gemini": _gemini,
    "gemini_openapi": _gemini_openapi,
    "interactions": _interactions,
    "converse": _converse,
    "mcp": _mcp,
}
