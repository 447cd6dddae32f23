"""Tool definitions as MCP, OpenAI, Anthropic, Gemini, Bedrock and Cohere write them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark
from ..documents import plain, read_document
from .annotations import HINTS, effect_of
from .property_map import as_object_schema, is_schema_like
from .references import References
from .schema import Reader
from .source_tools import Place, SourceTool, SourceTools, mapping_of, shown, text_of
from .upgrade import Flavour, draft_of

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


def read_tools(document: Any, source: str) -> SourceTools:
    """The tools of one definition, a list, or a request or reply that holds a list."""
    notes: list[Diagnostic] = []
    place = Place(getattr(document, "mark", Mark(source)), notes)
    if not isinstance(document, dict | list):
        held = "nothing" if document is None else shown(document)
        message = f"it holds {held}, not tool definitions"
        fix = "give tool JSON or an OpenAPI description"
        raise Failure(Diagnostic("import-bad-source", message, place.mark, fix))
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
        outer = {k: v for k, v in node.items() if k != wrapper}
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
        "effect": effect_of(hints),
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
        if key not in _READ and "parameters" not in entry and is_schema_like(value):
            message = f"its schema seems to be under {shown(key)}"
            where.say("import-bad-tool", message, 'rename that to "parameters"')
        elif key not in _READ or (
            key in ("title", "description") and key not in entry and value
        ):
            message = f"dropped {shown(key)}, which a spec cannot hold"
            where.say("import-dropped", message)
    for key in hints:
        if key not in (*HINTS, "title") and hints[key] is not None:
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
        root = as_object_schema(root, place)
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
