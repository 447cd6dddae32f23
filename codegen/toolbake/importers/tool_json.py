"""Tool definitions as MCP, OpenAI, Anthropic, Gemini, Bedrock and Cohere write them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark
from ..documents import plain, read_document
from ..jsonschema.keywords import BY_NAME, KEYWORDS, SINGLE, TYPES, words
from .references import References
from .schema import Reader
from .source_tools import (
    Place,
    Schema,
    SourceTool,
    SourceTools,
    bad_source,
    mapping_of,
    shown,
    text_of,
    without,
)
from .upgrade import Flavour, draft_of, type_name

_GEMINI_LISTS = ("functionDeclarations", "function_declarations")
_ENVELOPES = ("tools", "functions", *_GEMINI_LISTS, "result", "toolConfig", "config")
_WRAPPERS = ("function", "toolSpec")
_PARAMETERS = (
    "inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema",
    "parameters", "parameter_definitions",
)  # fmt: skip
_RETURNS = (
    "outputSchema", "output_schema", "responseJsonSchema", "response_json_schema",
    "response",
)  # fmt: skip
_HOSTED = (
    "googleSearch", "google_search", "googleSearchRetrieval", "google_search_retrieval",
    "googleMaps", "google_maps", "codeExecution", "code_execution", "urlContext",
    "url_context", "fileSearch", "file_search", "computerUse", "computer_use",
    "retrieval", "systemTool", "cachePoint",
)  # fmt: skip
_READ = {*_PARAMETERS, *_RETURNS, "name", "title", "description", "type", "annotations"}
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint")
_NOT_NAMES = words("$id $defs definitions defs dependencies discriminator components")
_HOLD_DATA = words("default const example dependentRequired errorMessage")
_SCHEMA_KEYS = words("type properties description enum $ref anyOf oneOf allOf")
_DECLARING = words("properties $ref anyOf oneOf allOf any_of ref")


def read_tools(document: Any, source: str) -> SourceTools:
    """The tools of one definition, a list, or a request or reply that holds a list."""
    notes: list[Diagnostic] = []
    place = Place(getattr(document, "mark", Mark(source)), notes)
    if not isinstance(document, dict | list):
        held = "nothing" if document is None else shown(document)
        message = f"it holds {held}, not tool definitions"
        fix = "give tool JSON or an OpenAPI description"
        raise bad_source(message, place.mark, fix)
    tools = tuple(_tools(document, place, gemini=False))
    return SourceTools(tools, tuple(notes), name=Path(source).stem)


def tool_from_memory(definition: Any, mark: Mark) -> SourceTool:
    """A definition that no file held, within the limits that a file's would keep."""
    try:
        text = json.dumps(definition, allow_nan=False)
        node = plain(read_document(text.encode(), "tool.json"))
    except Failure as failure:
        problem = failure.diagnostics[0]._replace(mark=mark)
    except (TypeError, ValueError, RecursionError) as error:
        problem = Diagnostic("import-bad-tool", f"it is not JSON: {error}", mark)
    else:
        return _tool(node if isinstance(node, dict) else {}, mark)
    return SourceTool(text_of(definition, "name"), mark, {}, (problem,))


def _tools(node: Any, place: Place, gemini: bool) -> Iterator[SourceTool]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from _tools(item, place.at(node, index), gemini)
        return
    if not isinstance(node, dict):
        place.say("import-bad-tool", f"{shown(node)} is not a tool", "remove it")
        return
    has_schema = any(node.get(key) is not None for key in _PARAMETERS)
    inner = [key for key in _ENVELOPES if isinstance(node.get(key), dict | list)]
    if has_schema or not inner:
        yield from _definition(node, place, gemini, has_schema)
        return
    if node.get("nextCursor") is not None:
        fix = "give the server's command or URL, and every page is read"
        message = "this is one page of a longer list"
        place.at(node, "nextCursor").say("import-incomplete", message, fix)
    listed = [key for key in inner if isinstance(node[key], list)]
    for key in listed or inner:
        yield from _tools(node[key], place.at(node, key), key in _GEMINI_LISTS)


def _definition(
    node: dict[str, Any], place: Place, gemini: bool, has_schema: bool
) -> Iterator[SourceTool]:
    kind = text_of(node, "type")
    wrapper = next((k for k in _WRAPPERS if isinstance(node.get(k), dict)), None)
    hosted = next((key for key in _HOSTED if node.get(key) is not None), kind)
    if wrapper:
        outer = without(node, [wrapper])
        tool = _tool(node[wrapper], place.at(node, wrapper).mark, outer=outer)
        yield replace(tool, is_mcp=False)  # Bedrock has an "inputSchema" too
    elif not has_schema and kind == "custom":
        message = "a custom tool takes free text, and a spec needs a schema"
        place.say("import-bad-tool", message, "declare it as a function")
    elif not has_schema and hosted not in ("", "function", "object"):
        message = f"left out {shown(hosted)}, which the provider defines"
        place.say("import-incomplete", message, "add it to your requests yourself")
    else:
        yield _tool(node, place.mark, gemini=gemini)


def _tool(
    node: dict[str, Any],
    mark: Mark,
    gemini: bool = False,
    outer: dict[str, Any] | None = None,
) -> SourceTool:
    """One definition. `outer` holds the keys of the wrapper around it."""
    place = Place(mark, [])
    given = {k: v for k, v in {**(outer or {}), **node}.items() if v is not None}
    name = text_of(given, "name")
    if not name:
        wrong = shown(given.get("name"))
        message = f'"name" is {wrong}' if "name" in given else "it has no name"
        fix = 'a tool needs "name", and its schema in "inputSchema" or "parameters"'
        place.say("import-bad-tool", message, fix)

    hints = mapping_of(given, "annotations")
    entry: dict[str, Any] = {
        "title": text_of(given, "title") or text_of(hints, "title"),
        "description": text_of(given, "description"),
        "effect": _effect_of(hints),
    }
    entry = {key: value for key, value in entry.items() if value}
    result = Place(mark, [])
    sides = ("parameters", _PARAMETERS, place), ("returns", _RETURNS, result)
    for field, keys, side in sides:
        if key := next((key for key in keys if key in given), None):
            # Only Gemini gives "parameters" with no "type" beside it and means `nullable`.
            untyped = gemini or "type" not in given
            is_gemini = untyped and key in ("parameters", "response")
            where = side.at(node, key)
            entry[field] = _schema(given[key], field, name, is_gemini, where)
    if isinstance(given.get("input_examples"), list):
        entry["examples"] = given.pop("input_examples")
    if given.pop("defer_loading", False) is True:
        entry["defer"] = True

    for key, value in given.items():
        where = place.at(node, key)
        if key not in _READ and "parameters" not in entry and _is_schema_like(value):
            message = f"its schema seems to be under {shown(key)}"
            where.say("import-bad-tool", message, 'rename that to "parameters"')
        elif key not in _READ or (
            key in ("title", "description") and key not in entry and value
        ):
            message = f"dropped {shown(key)}, which a spec cannot hold"
            where.say("import-dropped", message)
    for key in hints:
        if key not in (*_HINTS, "title") and hints[key] is not None:
            message = f"dropped the annotation {shown(key)}, which a spec cannot hold"
            place.at(hints, key).say("import-dropped", message)
    notes, is_mcp = tuple(place.notes), "inputSchema" in given
    return SourceTool(name, mark, entry, notes, tuple(result.notes), is_mcp)


def _schema(root: Any, field: str, tool: str, gemini: bool, place: Place) -> Any:
    if _is_bedrock_wrapper(root):
        root, place = root["json"], place.at(root, "json")
    if root == [] or root is True:
        root = {}
    if field == "parameters" and isinstance(root, dict):
        root = _as_object_schema(root, place)
    draft = draft_of(root)
    gemini = gemini and not text_of(root, "$schema")
    flavour = Flavour(draft, nullable=gemini, gemini=gemini)
    references = References(root, [root], "id" if draft == 4 else "$id")
    return Reader(references, flavour, tool).read(root, place)


def _is_bedrock_wrapper(root: Any) -> bool:
    """`{"json": {"type": "string"}}` is no wrapper, but a bare map with one parameter."""
    if not isinstance(root, dict) or root.keys() != {"json"}:
        return False
    return text_of(root["json"], "type").lower() in ("", "object", "dict")


def _effect_of(annotations: dict[str, Any]) -> str:
    """What MCP's annotations mean for the `effect`, or "" if there are none at all.

    A hint that is absent has the protocol's default, and that of `destructiveHint` is
    true: `{readOnlyHint: false}` is "destructive".
    """
    if all(value is None for value in annotations.values()):
        return ""
    if annotations.get("readOnlyHint") is True:
        return "read"
    if annotations.get("destructiveHint") is not False:
        return "destructive"
    return "idempotent" if annotations.get("idempotentHint") is True else "write"


def _is_schema_like(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, dict) and _is_schema_like(item) for item in value)
    return isinstance(value, dict) and bool(value.keys() & _SCHEMA_KEYS)


def _as_object_schema(root: Schema, place: Place) -> Schema:
    """`root`, or the object schema that it stands for if it is a bare map.

    As JSON Schema, `{"city": {"type": "string"}}` is valid and declares nothing, so it would
    silently become a tool with no arguments. It is repaired, or refused.
    """
    typed = isinstance(root.get("type"), str | list)
    entries = {
        key: value
        for key, value in root.items()
        if value is not None and key not in _NOT_NAMES and not key.startswith("x-")
    }
    names = {key for key in entries if _is_parameter(key, entries[key], typed)}
    declares = any(root.get(key) for key in _DECLARING - names)
    if declares or not names or (typed and type_name(root["type"]) != "object"):
        return root
    fields: Schema = {}
    for key, value in entries.items():
        if key not in names and (typed or key.startswith("$")):
            continue
        if isinstance(value, dict) or _is_type_name(value):
            fields[key] = dict(value) if isinstance(value, dict) else {"type": value}
        elif key in names:
            message = f"a bare map of parameters has no schema for {shown(key)}"
            fix = 'write {"type": "object", "properties": {NAME: SCHEMA}}'
            place.at(root, key).say("import-bad-schema", message, fix)
    rest = without(root, fields)
    marked = any(isinstance(field.get("required"), bool) for field in fields.values())
    optional = {name for name, field in fields.items() if field.pop("optional", False)}
    rule = "only those that it marks are required"
    if not (typed or marked or "required" in rest):
        rest["required"] = [
            name
            for name in fields
            if name not in optional and "default" not in fields[name]
        ]
        rule = 'each is required unless it has a default or "optional: true"'
    message = f"read a bare map of parameters as an object's properties: {rule}"
    place.say("import-repaired", message, 'check "required" in the spec')
    return {**rest, "type": "object", "properties": fields}


def _is_type_name(value: Any) -> bool:
    return isinstance(value, str) and type_name(value) in TYPES


def _is_parameter(key: str, value: Any, typed: bool) -> bool:
    """Whether this entry makes sense only as a parameter, and not as a keyword."""
    if key not in KEYWORDS and key not in _HOLD_DATA:
        return not typed or _is_schema_like(value) or _is_type_name(value)
    if not isinstance(value, dict):
        return False
    if key in BY_NAME:  # {"properties": {"type": "object"}}: a type is no schema
        return not typed and any(
            isinstance(value.get(sign), str) for sign in _SCHEMA_KEYS
        )
    if key in _HOLD_DATA or key in ("items", "contains"):
        return not typed and _is_schema_like(value)
    return key not in SINGLE and _is_schema_like(value)
