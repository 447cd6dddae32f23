"""The JSON Schema of a spec file, for completion in editors."""

from typing import Any

from ..jsonschema import keywords as k
from ..jsonschema.formats import CHECKED_FORMATS
from .structure import DEFAULTS_KEYS, FILE_KEYS, MCP_KEYS, TOOL_KEYS, ValueKind

_SCHEMA = {"$ref": "#/$defs/schema"}
_TYPE = {"enum": [*k.TYPES, None]}
_NAMES = {"type": "array", "items": {"type": "string"}}
_KEYWORDS: dict[str, Any] = {
    **dict.fromkeys(k.KEYWORDS, {"type": "string"}),
    **dict.fromkeys(k.SINGLE, _SCHEMA),
    **dict.fromkeys(k.IN_LIST, {"type": "array", "minItems": 1, "items": _SCHEMA}),
    **dict.fromkeys(k.BY_NAME, {"type": "object", "additionalProperties": _SCHEMA}),
    **dict.fromkeys(k.NUMBER_LIMITS, {"type": "number"}),
    **dict.fromkeys(k.COUNTS, {"type": "integer", "minimum": 0}),
    **dict.fromkeys(
        k.words("uniqueItems deprecated readOnly writeOnly"), {"type": "boolean"}
    ),
    **dict.fromkeys(("enum", "examples"), {"type": "array"}),
    **dict.fromkeys(("const", "default", "discriminator"), {}),
    "type": {"anyOf": [_TYPE, {"type": "array", "items": _TYPE}]},
    "format": {"anyOf": [{"enum": sorted(CHECKED_FORMATS)}, {"type": "string"}]},
    "required": _NAMES,
    "dependentRequired": {"type": "object", "additionalProperties": _NAMES},
    "valueFrom": {
        "type": "string",
        "description": "The host gives this property's value under this name. The model neither sees nor sets it.",
    },
    "hidden": {
        "type": "boolean",
        "description": "The model neither sees nor sets this property, which takes its default.",
    },
    "enumFrom": {
        "type": "string",
        "description": "The host lists the allowed strings or integers under this name.",
    },
    "errorMessage": {
        "type": ["string", "object"],
        "description": "What the model is told when this schema, or one keyword of it, fails.",
    },
}


def _closed(properties: dict[str, Any], type: Any = "object") -> dict[str, Any]:
    return {
        "type": type,
        "properties": properties,
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }


def _keys(keys: dict[str, tuple[ValueKind, str]]) -> dict[str, Any]:
    return _closed(
        {
            key: {"description": text, **kind.schema}
            for key, (kind, text) in keys.items()
        }
    )


def editor_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "toolbake spec",
        **_keys(FILE_KEYS),
        "$defs": {
            "tool": _keys(TOOL_KEYS),
            "mcp": _keys(MCP_KEYS),
            "defaults": _keys(DEFAULTS_KEYS),
            "schema": _closed(dict(sorted(_KEYWORDS.items())), ["object", "boolean"]),
        },
    }
