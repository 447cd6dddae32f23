"""The keys below `http`: one table that checks their values and makes the editor schema."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

from ..diagnostics import did_you_mean
from ..documents import Map
from ..runtime.core.request_plan import Style
from .problems import Problems

TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
"""What HTTP allows as a method, or as the name of a header or a cookie."""

_MEDIA_TYPE = re.compile(rf"{TOKEN.pattern}/[!-~]([ -~]*[!-~])?")


class _Key(NamedTuple):
    wanted: str
    fits: Callable[[Any], object]
    schema: dict[str, Any]


def _text(wanted: str, pattern: re.Pattern[str], description: str) -> _Key:
    return _Key(
        wanted,
        lambda value: isinstance(value, str) and pattern.fullmatch(value),
        {"type": "string", "description": description},
    )


def _name(description: str) -> _Key:
    return _text("text", re.compile(".+", re.DOTALL), description)


def _media_type(description: str) -> _Key:
    return _text("a media type, such as application/json", _MEDIA_TYPE, description)


def _flag(description: str) -> _Key:
    schema = {"type": "boolean", "description": description}
    return _Key("true or false", lambda value: isinstance(value, bool), schema)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _names(description: str) -> _Key:
    schema = {"type": "array", "items": {"type": "string"}, "description": description}
    return _Key("a list of argument names", _is_names, schema)


def _schema(keys: dict[str, _Key]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: key.schema for name, key in keys.items()},
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }


def _by_name(keys: dict[str, _Key], description: str) -> _Key:
    return _Key(
        "a mapping from names to mappings",
        lambda value: isinstance(value, dict)
        and all(isinstance(member, dict) for member in value.values()),
        {
            "type": "object",
            "additionalProperties": _schema(keys),
            "description": description,
        },
    )


_FIELD_KEYS = {
    "style": _Key(
        "one of OpenAPI's styles, such as form",
        lambda value: value in get_args(Style),
        {
            "enum": list(get_args(Style)),
            "description": "How a list or object is written.",
        },
    ),
    "explode": _flag("Whether each item of a list or object is written by itself."),
    "allow_reserved": _flag(
        "Leave / unescaped in a path, and also : and their like in a query."
    ),
    "content_type": _media_type("Write the value as this media type, not in a style."),
    "file": _flag("In a multipart body, send the text as a file."),
    "base64": _flag("The text is base64; send the bytes that it stands for."),
}
_ENCODING_KEYS = {
    "name": _name("The argument's name in the request, if that differs."),
    **_FIELD_KEYS,
    "fields": _by_name(_FIELD_KEYS, "For a form body: how its keys are written."),
}
_HTTP_KEYS = {
    "method": _text("an HTTP method, such as GET", TOKEN, "The HTTP method."),
    "path": _name("The path below the client's base URL, with {arguments} in braces."),
    "query": _names("Arguments that go in the query."),
    "querystring": _name("The argument that is the whole query."),
    "header": _names("Arguments that go in headers."),
    "cookie": _names("Arguments that go in cookies."),
    "body": _Key(
        "an argument's name, or a list of names",
        lambda value: isinstance(value, str) or _is_names(value),
        {
            "type": ["string", "array"],
            "items": {"type": "string"},
            "description": "The argument that is the body, or a list of those that are its keys.",
        },
    ),
    "content_type": _media_type("The body's media type; application/json by default."),
    "accept": _media_type("The Accept header."),
    "response_headers": _Key(
        "a list of header names",
        lambda value: _is_names(value) and all(map(TOKEN.fullmatch, value)),
        _names("Headers of the reply that the model reads.").schema,
    ),
    "encoding": _by_name(_ENCODING_KEYS, "How arguments are written, by argument."),
}
_MEANT = {"url": "path", "params": "query", "json": "body", "data": "body"}

HTTP_SCHEMA = {**_schema(_HTTP_KEYS), "required": ["method", "path"]}


def has_valid_keys(http: Map, problems: Problems) -> bool:
    """Report each key below `http` that is unknown, missing or of the wrong kind."""
    valid = _check(http, _HTTP_KEYS, problems)
    for key, example in (("method", "GET"), ("path", "/tickets")):
        if valid and key not in http:
            fix = f"add one, such as `{key}: {example}`"
            problems.add("bad-route", f'"http" needs a "{key}"', http.mark, fix)
            valid = False
    return valid


def _check(given: Map, keys: dict[str, _Key], problems: Problems) -> bool:
    valid = True
    for name, value in given.items():
        if name.startswith("x-"):
            continue
        if name not in keys:
            listed = f"the keys are {', '.join(keys)}"
            fix = did_you_mean(_MEANT.get(name, name), keys, listed)
            message = f'"{name}" is not a key here'
            problems.add("unknown-key", message, given.key_marks[name], fix)
            valid = False
        elif not keys[name].fits(value):
            fix = did_you_mean(str(value), keys[name].schema.get("enum", ()))
            problems.wrong_value(name, keys[name].wanted, value, given.marks[name], fix)
            valid = False
        elif name in ("encoding", "fields"):
            inner = _ENCODING_KEYS if name == "encoding" else _FIELD_KEYS
            for member in value.values():
                valid &= _check(member, inner, problems)
    return valid
