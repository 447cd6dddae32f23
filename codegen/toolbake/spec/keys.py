"""What a spec may hold: a table for each of its mappings, with each key's rule and meaning.

The checks in `structure`, the reference page and the schema for editors are all made from these.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, get_args

from ..jsonschema import keywords as k
from ..jsonschema.formats import CHECKED_FORMATS
from ..runtime.core.policy import COUNT, FLAG, POLICY_RULES, ValueRule
from ..runtime.integrations._request_plan import Style

TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
"""What HTTP allows as a method, or as the name of a header or a cookie."""

_MAX_SECONDS = 10**9


class Key(NamedTuple):
    rule: ValueRule
    meaning: str = ""
    inside: Mapping[str, Any] = {}
    """Further JSON Schema for editors, where the compiler has a check of its own."""


Keys: TypeAlias = Mapping[str, Key]


def _ref(table: str) -> dict[str, str]:
    return {"$ref": f"#/$defs/{table}"}


def _text(wanted: str, pattern: str) -> ValueRule:
    return ValueRule(wanted, type="string", pattern=pattern)


def _list(wanted: str, item: ValueRule) -> ValueRule:
    return ValueRule(wanted, type="array", items=item.schema)


def _seconds(key: str) -> ValueRule:
    rule = POLICY_RULES[key]
    return ValueRule(rule.wanted, **rule.schema, maximum=_MAX_SECONDS)


_TEXT = ValueRule("text", type="string")
_FILLED_TEXT = ValueRule("text", type="string", minLength=1)
_NAME = _text("a name", r"\S")
_NAMES = _list("a list of names", _NAME)
_MAPPING = ValueRule("a mapping", type="object")
_SCHEMA = ValueRule("a schema")
_METHOD = _text("an HTTP method, such as GET", f"^{TOKEN}$")
_MEDIA_TYPE = _text(
    "a media type, such as application/json", f"^{TOKEN}/[!-~]([ -~]*[!-~])?$"
)
_ARGUMENTS = _list("a list of argument names", _TEXT)
_MAPPINGS = ValueRule(
    "a mapping from names to mappings",
    type="object",
    additionalProperties=_MAPPING.schema,
)

FIELD_KEYS = {
    "style": Key(
        ValueRule("one of OpenAPI's styles, such as form", enum=list(get_args(Style))),
        "How a list or object is written.",
    ),
    "explode": Key(FLAG, "Whether each item of a list or object is written by itself."),
    "allow_reserved": Key(
        FLAG, "Leave / unescaped in a path, and also : and their like in a query."
    ),
    "content_type": Key(
        _MEDIA_TYPE, "Write the value as this media type, not in a style."
    ),
    "file": Key(FLAG, "In a multipart body, send the text as a file."),
    "filename": Key(
        _FILLED_TEXT,
        "The file's name if the call gives none. The default is the field's, with an extension for its type.",
    ),
    "filename_from": Key(
        _FILLED_TEXT, "The key beside the file that holds its name, and is not sent."
    ),
    "base64": Key(FLAG, "The text is base64; send the bytes that it stands for."),
}
ENCODING_KEYS = {
    "name": Key(_FILLED_TEXT, "The argument's name in the request, if that differs."),
    **FIELD_KEYS,
    "fields": Key(
        _MAPPINGS,
        "For a form body: how its keys are written.",
        {"additionalProperties": _ref("field")},
    ),
}
HTTP_KEYS = {
    "method": Key(_METHOD, "The HTTP method."),
    "path": Key(
        _FILLED_TEXT,
        "The path below the client's base URL, with {arguments} in braces.",
    ),
    "query": Key(_ARGUMENTS, "Arguments that go in the query."),
    "querystring": Key(_FILLED_TEXT, "The argument that is the whole query."),
    "header": Key(_ARGUMENTS, "Arguments that go in headers."),
    "cookie": Key(_ARGUMENTS, "Arguments that go in cookies."),
    "body": Key(
        ValueRule(
            "an argument's name, or a list of names",
            type=["string", "array"],
            items=_TEXT.schema,
        ),
        "The argument that is the body, or a list of those that are its keys.",
    ),
    "content_type": Key(
        _MEDIA_TYPE, "The body's media type; application/json by default."
    ),
    "accept": Key(_MEDIA_TYPE, "The Accept header."),
    "response_headers": Key(
        _list("a list of header names", _text("a header name", f"^{TOKEN}$")),
        "Headers of the reply that the model reads.",
    ),
    "encoding": Key(
        _MAPPINGS,
        "How arguments are written, by argument.",
        {"additionalProperties": _ref("encoding")},
    ),
}
MCP_KEYS = {
    "name": Key(
        _NAME,
        "The tool's name on the server. The default is its name here, without the prefix.",
    ),
    "annotated": Key(
        FLAG,
        "false if the server gave no annotations. Calls then need approval until the tool has an `effect`.",
    ),
}
APPROVAL_KEYS = {
    "when": Key(
        _SCHEMA,
        "Only a call that meets this schema, with its defaults, needs approval.",
        _ref("schema"),
    ),
}
DEFAULTS_KEYS = {
    "effect": Key(
        POLICY_RULES["effect"], "What a call does to the world. The default is write."
    ),
    "timeout": Key(
        _seconds("timeout"),
        "Seconds that a call may take; 30 by default. null runs it on the caller's thread.",
    ),
    "retries": Key(
        POLICY_RULES["retries"],
        "Further tries of a read or idempotent tool that fails; 2 by default.",
    ),
    "cache": Key(
        _seconds("cache"), "Seconds for which a read's result is reused. true is 300."
    ),
    "max_result_tokens": Key(
        POLICY_RULES["max_result_tokens"],
        "A longer result is cut into parts for read_result; 2000 by default. null never cuts.",
    ),
    "approval": Key(
        ValueRule("true, false or a mapping", type=["boolean", "object"]),
        "Whether each call needs the user's approval, or `when` one does.",
        {"anyOf": [FLAG.schema, {**_ref("approval"), "required": ["when"]}]},
    ),
    "after": Key(
        POLICY_RULES["after"], "Tools whose calls of the same turn run first."
    ),
    "repair": Key(
        POLICY_RULES["repair"],
        "Mend an invalid call that has one clear meaning, and run it.",
    ),
    "check_returns": Key(
        POLICY_RULES["check_returns"],
        "With warn, a result that breaks `returns` is logged and delivered. The default is error.",
    ),
    "defer": Key(
        FLAG, "Load the tool only when the provider's own tool search finds it."
    ),
    "tags": Key(_NAMES, "Words by which `toolbox.only` picks the tool."),
}
TOOL_KEYS = {
    "title": Key(_TEXT, "A name for people, which MCP clients show."),
    "description": Key(
        _TEXT, "What the tool does and when to use it. The model reads this."
    ),
    "parameters": Key(_SCHEMA, "JSON Schema 2020-12 of the arguments.", _ref("schema")),
    "returns": Key(_SCHEMA, "JSON Schema 2020-12 of the result.", _ref("schema")),
    "examples": Key(
        ValueRule("a list of calls", type="array"),
        "Valid calls. Each is checked against the parameters.",
    ),
    "aliases": Key(_NAMES, "Old names that still run, and are never offered."),
    "deprecated": Key(
        ValueRule("text, true or false", type=["string", "boolean"]),
        "What to use instead. The model reads this.",
    ),
    "keep": Key(
        ValueRule(
            "a list of one or more paths",
            type="array",
            minItems=1,
            items={"type": ["string", "array"], "minItems": 1, "items": _TEXT.schema},
        ),
        "The parts of a result that the model gets, such as `owner.name`.",
    ),
    "http": Key(
        _MAPPING,
        "The HTTP request that runs the tool.",
        {**_ref("http"), "required": ["method", "path"]},
    ),
    "mcp": Key(
        ValueRule("a tool's name, or a mapping", anyOf=[_NAME.schema, _MAPPING.schema]),
        "The tool of an MCP server that calls are forwarded to.",
        {"anyOf": [_TEXT.schema, _ref("mcp")]},
    ),
    **DEFAULTS_KEYS,
}
_SAID = _text("text", r"\S")
_LIST_OF_MAPPINGS = _list("a list of mappings", _MAPPING)
TURN_KEYS = {
    "user": Key(_SAID, "What the user said."),
    "assistant": Key(_SAID, "What the model said."),
    "tool": Key(_NAME, "The tool that the model called."),
    "arguments": Key(_MAPPING, "All the arguments of that call."),
    "result": Key(ValueRule("any value"), "What the model read in answer to it."),
}
CASE_KEYS = {
    "prompt": Key(_SAID, "What the user says."),
    "tool": Key(
        ValueRule("a tool's name, or null", anyOf=[_NAME.schema, {"type": "null"}]),
        "The tool to call, or null if no call is right. One of another file is `toolset.tool`.",
    ),
    "arguments": Key(_MAPPING, "Arguments that must match. The call may have others."),
    "accept": Key(
        ValueRule(
            "a mapping from arguments to lists of values",
            type="object",
            additionalProperties={"type": "array", "minItems": 1},
        ),
        "Arguments that must match one of several values.",
    ),
    "forbidden": Key(_NAMES, "Tools that must not be called."),
    "allowed": Key(_NAMES, "Tools that may be called as well."),
    "system": Key(_SAID, "The system prompt."),
    "history": Key(
        _LIST_OF_MAPPINGS, "The turns before the prompt.", {"items": _ref("turn")}
    ),
    "given": Key(_MAPPING, "Made-up values for `valueFrom` and `enumFrom` slots."),
}
FILE_KEYS = {
    "version": Key(
        ValueRule("1 for this toolbake", const=1),
        "The spec format's version. It may be left out.",
    ),
    "description": Key(_TEXT, "What the toolset is for."),
    "keywords": Key(
        _list("a list of words", _TEXT),
        "Words, in any language, that select this toolset.",
    ),
    "prefix": Key(_TEXT, "Put before each tool's name, to keep two toolsets apart."),
    "closed": Key(
        ValueRule("true, false or arguments", enum=[True, False, "arguments"]),
        "Objects that list properties and say nothing of others refuse them. "
        "With `arguments`, those in results do not.",
    ),
    "source": Key(
        _MAPPING, "What `toolbake import` read, and with which options, for `--update`."
    ),
    "defaults": Key(_MAPPING, "Policy for every tool of the file.", _ref("defaults")),
    "$defs": Key(
        _MAPPING,
        "Named types, for this file and others.",
        {"additionalProperties": _ref("schema")},
    ),
    "tools": Key(
        _MAPPING, "The tools, by name.", {"additionalProperties": _ref("tool")}
    ),
    "cases": Key(
        _LIST_OF_MAPPINGS,
        "Prompts, each with the call that is right, for `toolbake eval`.",
        {"items": {**_ref("case"), "required": ["prompt", "tool"]}},
    ),
}

_REQUIRED = _list("a list of names", _TEXT)
_TYPE = {"enum": [*k.TYPES, None]}
_MESSAGE = {"type": ["string", "object"], "additionalProperties": _TEXT.schema}
_KEYWORDS = {
    **dict.fromkeys(k.KEYWORDS, Key(_TEXT)),
    **dict.fromkeys(k.SINGLE, Key(_SCHEMA, inside=_ref("schema"))),
    **dict.fromkeys(
        k.IN_LIST,
        Key(
            ValueRule("a list of schemas", type="array", minItems=1),
            inside={"items": _ref("schema")},
        ),
    ),
    **dict.fromkeys(
        k.BY_NAME,
        Key(
            ValueRule("a mapping of schemas", type="object"),
            inside={"additionalProperties": _ref("schema")},
        ),
    ),
    **dict.fromkeys(k.NUMBER_LIMITS, Key(ValueRule("a number", type="number"))),
    **dict.fromkeys(k.COUNTS, Key(COUNT)),
    **dict.fromkeys(k.words("uniqueItems deprecated readOnly writeOnly"), Key(FLAG)),
    **dict.fromkeys(("enum", "examples"), Key(ValueRule("a list", type="array"))),
    **dict.fromkeys(("const", "default"), Key(ValueRule("any value"))),
    "type": Key(
        ValueRule("a JSON type"),
        inside={"anyOf": [_TYPE, {"type": "array", "items": _TYPE}]},
    ),
    "format": Key(_TEXT, inside={"anyOf": [{"enum": sorted(CHECKED_FORMATS)}, {}]}),
    "multipleOf": Key(ValueRule("a number above 0", type="number", exclusiveMinimum=0)),
    "required": Key(_REQUIRED),
    "dependentRequired": Key(
        ValueRule(
            "a mapping of lists of names",
            type="object",
            additionalProperties=_REQUIRED.schema,
        )
    ),
    "valueFrom": Key(
        _NAME,
        "The host gives this property's value under this name. The model neither sees nor sets it.",
    ),
    "hidden": Key(
        FLAG, "The model neither sees nor sets this property, which takes its default."
    ),
    "enumFrom": Key(
        _NAME, "The host lists the allowed strings or integers under this name."
    ),
    "errorMessage": Key(
        ValueRule(
            "text, or a mapping of keywords to text",
            **_MESSAGE,
            properties={"required": _MESSAGE},
        ),
        "What the model is told when this schema, or one keyword of it, fails.",
    ),
}
SCHEMA_KEYS = dict(sorted(_KEYWORDS.items()))

# An editor could offer nothing for these, and the compiler explains them in better words.
_NOT_FOR_EDITORS = ("pattern", "minLength", "maximum", "exclusiveMaximum")
_LONGEST_LINE = 300


def editor_schema() -> str:
    """The JSON Schema of a spec file, for completion in editors. Each key takes one line."""
    tables: dict[str, Keys] = {
        "spec": FILE_KEYS,
        "defaults": DEFAULTS_KEYS,
        "tool": TOOL_KEYS,
        "approval": APPROVAL_KEYS,
        "case": CASE_KEYS,
        "turn": TURN_KEYS,
        "mcp": MCP_KEYS,
        "http": HTTP_KEYS,
        "field": FIELD_KEYS,
        "encoding": ENCODING_KEYS,
        "schema": {**SCHEMA_KEYS, "discriminator": Key(ValueRule("any value"))},
    }
    defs: dict[str, Any] = {}
    written: dict[str, Any] = {}  # a reference to where each schema first stands
    for table, keys in tables.items():
        properties = {}
        for name, key in keys.items():
            schema = _for_editors(key)
            text, here = json.dumps(schema), _ref(f"{table}/properties/{name}")
            first = written.setdefault(text, here)
            is_repeat = first is not here and len(text) > len(json.dumps(first))
            properties[name] = first if is_repeat else schema
        defs[table] = {
            "type": ["object", "boolean"] if table == "schema" else "object",
            "properties": properties,
            "patternProperties": {"^x-": {}},
            "additionalProperties": False,
        }
    draft = "https://json-schema.org/draft/2020-12/schema"
    return _in_lines({"$schema": draft, **_ref("spec"), "$defs": defs}, "\n") + "\n"


def _for_editors(key: Key) -> dict[str, Any]:
    described = {"description": key.meaning} if key.meaning else {}
    rule = {w: v for w, v in key.rule.schema.items() if w not in _NOT_FOR_EDITORS}
    return {**described, **rule, **key.inside}


def _in_lines(value: Any, newline: str) -> str:
    """JSON in which only an object that is too long for one line is broken up."""
    text, inner = json.dumps(value), newline + "  "
    if len(text) <= _LONGEST_LINE or not isinstance(value, dict):
        return text
    members = (f'{inner}"{key}": {_in_lines(v, inner)}' for key, v in value.items())
    return f"{{{','.join(members)}{newline}}}"
