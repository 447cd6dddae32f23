"""The keys of a spec file and of a tool: one table that checks them and makes the editor schema."""

from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from ..diagnostics import Mark, did_you_mean
from ..documents import Map
from ..jsonschema.keywords import KEYWORDS
from ..runtime.core.policy import Effect
from .http_keys import HTTP_SCHEMA
from .problems import Problems
from .schema_check import (
    checked_schema,
    is_count,
    is_flag,
    is_name,
    is_names,
    is_number,
    is_text,
)

_MAX_SECONDS = 10**9


class ValueKind(NamedTuple):
    wanted: str
    fits: Callable[[Any], bool]
    schema: dict[str, Any]


def _is_seconds(value: Any) -> bool:
    return is_number(value) and 0 < value <= _MAX_SECONDS


_SECONDS = {"type": "number", "exclusiveMinimum": 0}
_TEXT = ValueKind("text", is_text, {"type": "string"})
_FLAG = ValueKind("true or false", is_flag, {"type": "boolean"})
_NAMES = ValueKind(
    "a list of words", is_names, {"type": "array", "items": _TEXT.schema}
)
_SCHEMA = ValueKind("a schema", lambda _: True, {"$ref": "#/$defs/schema"})


_WORDS = ValueKind(
    "a list of names",
    lambda v: isinstance(v, list) and all(map(is_name, v)),
    {"type": "array", "items": {"type": "string", "minLength": 1}},
)


def _is_path(value: Any) -> bool:
    return is_text(value) or (is_names(value) and bool(value))


def _mapping(schema: dict[str, Any]) -> ValueKind:
    return ValueKind(
        "a mapping", lambda v: isinstance(v, dict), {"type": "object", **schema}
    )


POLICY_KEYS: dict[str, tuple[ValueKind, str]] = {
    "effect": (
        ValueKind(
            "read, idempotent, write or destructive",
            lambda v: v in get_args(Effect),
            {"enum": list(get_args(Effect))},
        ),
        "What a call does to the world. The default is write.",
    ),
    "timeout": (
        ValueKind(
            "a number of seconds, or null",
            lambda v: v is None or _is_seconds(v),
            {**_SECONDS, "type": ["number", "null"]},
        ),
        "Seconds that a call may take; 30 by default. null runs it on the caller's thread.",
    ),
    "retries": (
        ValueKind(
            "a whole number, 0 or more", is_count, {"type": "integer", "minimum": 0}
        ),
        "Further tries of a read or idempotent tool that fails; 2 by default.",
    ),
    "cache": (
        ValueKind(
            "a number of seconds, true or false",
            lambda v: is_flag(v) or v == 0 or _is_seconds(v),
            {"type": ["number", "boolean"], "minimum": 0},
        ),
        "Seconds for which a read's result is reused. true is 300.",
    ),
    "max_result_tokens": (
        ValueKind(
            "a whole number above 0, or null",
            lambda v: v is None or (is_count(v) and v > 0),
            {"type": ["integer", "null"], "minimum": 1},
        ),
        "A longer result is cut into parts for read_result; 2000 by default. null never cuts.",
    ),
    "approval": (_FLAG, "Whether each call needs the user's approval."),
    "after": (_NAMES, "Tools whose calls of the same turn run first."),
    "repair": (_FLAG, "Mend an invalid call that has one clear meaning, and run it."),
    "check_returns": (
        ValueKind(
            "error or warn",
            lambda v: v in ("error", "warn"),
            {"enum": ["error", "warn"]},
        ),
        "With warn, a result that breaks `returns` is logged and delivered. The default is error.",
    ),
}
DEFAULTS_KEYS = {
    **POLICY_KEYS,
    "defer": (
        _FLAG,
        "Load the tool only when the provider's own tool search finds it.",
    ),
    "tags": (_WORDS, "Words by which `toolbox.only` picks the tool."),
}
MCP_KEYS = {
    "name": (
        ValueKind("a name", is_name, _TEXT.schema),
        "The tool's name on the server. The default is its name here, without the prefix.",
    ),
    "annotated": (
        _FLAG,
        "false if the server gave no annotations. Calls then need approval until the tool has an `effect`.",
    ),
}
TOOL_KEYS = {
    "title": (_TEXT, "A name for people, which MCP clients show."),
    "description": (
        _TEXT,
        "What the tool does and when to use it. The model reads this.",
    ),
    "parameters": (_SCHEMA, "JSON Schema 2020-12 of the arguments."),
    "returns": (_SCHEMA, "JSON Schema 2020-12 of the result."),
    "examples": (
        ValueKind("a list of calls", lambda v: isinstance(v, list), {"type": "array"}),
        "Valid calls. Each is checked against the parameters.",
    ),
    "aliases": (_WORDS, "Old names that still run, and are never offered."),
    "deprecated": (
        ValueKind(
            "text, true or false",
            lambda v: is_text(v) or is_flag(v),
            {"type": ["string", "boolean"]},
        ),
        "What to use instead. The model reads this.",
    ),
    "keep": (
        ValueKind(
            "a list of one or more paths",
            lambda v: isinstance(v, list) and bool(v) and all(map(_is_path, v)),
            {"type": "array", "minItems": 1, "items": {"type": ["string", "array"]}},
        ),
        "The parts of a result that the model gets, such as `owner.name`.",
    ),
    "http": (_mapping(HTTP_SCHEMA), "The HTTP request that runs the tool."),
    "mcp": (
        ValueKind(
            "a tool's name, or a mapping",
            lambda v: is_name(v) or isinstance(v, dict),
            {"anyOf": [_TEXT.schema, {"$ref": "#/$defs/mcp"}]},
        ),
        "The tool of an MCP server that calls are forwarded to.",
    ),
    **DEFAULTS_KEYS,
}
FILE_KEYS = {
    "version": (
        ValueKind(
            "1 for this toolbake", lambda v: is_count(v) and v == 1, {"const": 1}
        ),
        "The spec format's version. It may be left out.",
    ),
    "description": (_TEXT, "What the toolset is for."),
    "keywords": (_NAMES, "Words, in any language, that select this toolset."),
    "prefix": (_TEXT, "Put before each tool's name, to keep two toolsets apart."),
    "closed": (
        ValueKind(
            "true, false or arguments",
            lambda v: is_flag(v) or v == "arguments",
            {"enum": [True, False, "arguments"]},
        ),
        "Objects that list properties and say nothing of others refuse them. "
        "With `arguments`, those in results do not.",
    ),
    "source": (
        _mapping({}),
        "What `toolbake import` read, and with which options, for `--update`.",
    ),
    "defaults": (
        _mapping({"$ref": "#/$defs/defaults"}),
        "Policy for every tool of the file.",
    ),
    "$defs": (
        _mapping({"additionalProperties": _SCHEMA.schema}),
        "Named types, for this file and others.",
    ),
    "tools": (
        _mapping({"additionalProperties": {"$ref": "#/$defs/tool"}}),
        "The tools, by name.",
    ),
}
_COMMON_MISNAMES = {
    "inputSchema": "parameters",
    "input_schema": "parameters",
    "arguments": "parameters",
    "args": "parameters",
    "outputSchema": "returns",
    "definitions": "$defs",
}


def checked_spec(document: object, toolset: str, file: Mark, problems: Problems) -> Map:
    """The spec without its wrong entries; `$defs`, `defaults` and `tools` are always there."""
    if not isinstance(document, Map):
        message = (
            "the file is empty" if document is None else "a spec must be a mapping"
        )
        problems.add("wrong-value", message, file, "start it with `tools:` or `$defs:`")
        document = Map(file)
    _check_keys(document, FILE_KEYS, problems)
    for key in ("$defs", "defaults", "tools"):
        document.setdefault(key, Map(file))
    _check_keys(document["defaults"], DEFAULTS_KEYS, problems)
    defs, tools = document["$defs"], document["tools"]
    for name in defs:
        defs[name] = checked_schema(defs[name], defs.key_marks[name], name, problems)
    for name, tool in list(tools.items()):
        mark, own = tools.key_marks[name], problems.of(f"{toolset}.{name}")
        if not name.strip():
            own.add("wrong-value", "a tool needs a name", mark, "give it one")
        if not isinstance(tool, Map):
            own.wrong_value(name, "a mapping", tool, mark, "give it a `description`")
            tools[name] = Map(mark)
            continue
        _check_keys(tool, TOOL_KEYS, own)
        if isinstance(tool.get("mcp"), Map):
            _check_keys(tool["mcp"], MCP_KEYS, own)
        for key in ("parameters", "returns"):
            if key in tool:
                tool[key] = checked_schema(tool[key], tool.marks[key], key, own)
    return document


def _check_keys(
    given: Map, keys: dict[str, tuple[ValueKind, str]], problems: Problems
) -> None:
    for key, value in list(given.items()):
        if key in keys and keys[key][0].fits(value):
            continue
        if key in keys:
            kind = keys[key][0]
            fix = (
                did_you_mean(value, kind.schema.get("enum", ()))
                if is_text(value)
                else ""
            )
            if key == "tools" and isinstance(value, list):
                fix = "key each tool by its name, with no dashes"
            problems.wrong_value(key, kind.wanted, value, given.marks[key], fix)
        elif not key.startswith("x-"):
            fix = f"the keys are {', '.join(keys)}"
            if keys is TOOL_KEYS and key in KEYWORDS:
                fix = 'indent it under "parameters"'
            elif keys is FILE_KEYS and key in ("openapi", "swagger"):
                fix = "move this file out of the specs folder, and give it to `toolbake import`"
            elif (
                keys is FILE_KEYS
                and isinstance(value, Map)
                and value.keys() & TOOL_KEYS.keys()
            ):
                fix = 'if it is a tool, indent it under "tools"'
            fix = did_you_mean(_COMMON_MISNAMES.get(key, key), keys, fix)
            problems.add(
                "unknown-key", f'"{key}" is not a key here', given.key_marks[key], fix
            )
        del given[key]
