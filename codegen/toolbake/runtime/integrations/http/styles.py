"""Writing one argument in one of OpenAPI's styles, so that its text stays text.

Each function raises ValueError, in words for the model, for a value that the server could
not read back. The message follows the argument's name, and never holds the value.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias
from urllib.parse import quote

from .._request_plan import Encoding

Escape: TypeAlias = Callable[[str], str]
Pair: TypeAlias = tuple[str, str]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_SAFE_IN_COOKIE = "!#$&'()*+/:<=>?@[]^`{|}"
# The reserved characters that neither part parameters nor end the query.
_SAFE_IN_QUERY = ":/?@!$'()*,"


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def text_of(value: Any) -> str:
    """A string as it is, and any other value as JSON: True gives `true`."""
    return value if isinstance(value, str) else json_text(value)


def media_type_of(content_type: str) -> str:
    """`Text/HTML; charset=utf-8` gives `text/html`."""
    return content_type.partition(";")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type_of(content_type).endswith(("/json", "+json"))


def percent_encoded(text: str) -> str:
    return quote(text, safe="")


def unescaped(text: str) -> str:
    return text


def path_text(name: str, value: Any, encoding: Encoding) -> str:
    """What stands for `{name}` in a path. `["a", "b"]` in the style `label` gives `.a,b`."""
    value, style = _as_content(value, encoding), encoding.get("style", "simple")
    explode = encoding.get("explode", False)
    if value is None:
        raise ValueError("is part of the path, so it cannot be null")
    # Some servers decode %2F before they resolve "..".
    if any(".." in re.split(r"[/\\;]", text) for text in _items(value)):
        raise ValueError('is part of the path, so it cannot hold ".."')
    if style == "matrix":
        pairs = _pairs(name, value, "form", explode, percent_encoded)
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in pairs)
    if style == "label":
        return "." + _joined(value, "." if explode else ",", explode, percent_encoded)
    if encoding.get("allow_reserved") and isinstance(value, str):
        return quote(value, safe="/")
    return _joined(value, _DELIMITERS.get(style, ","), explode, percent_encoded)


def header_text(value: Any, encoding: Encoding) -> str:
    separator = _DELIMITERS.get(encoding.get("style", "simple"), ",")
    value = _as_content(value, encoding)
    text = _joined(value, separator, encoding.get("explode", False), unescaped)
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]|^[ \t]|[ \t]\Z", text):
        raise ValueError(
            "goes in a header, so it cannot hold a line break or another control "
            "character, nor begin or end with a space"
        )
    return text


def query_pairs(name: str, value: Any, encoding: Encoding) -> list[Pair]:
    """Percent-encoded keys and values. `["a", "b"]` gives `[(name, "a"), (name, "b")]`."""
    safe = _SAFE_IN_QUERY if encoding.get("allow_reserved") else ""
    return styled_pairs(name, value, encoding, lambda text: quote(text, safe=safe))


def cookie_pairs(name: str, value: Any, encoding: Encoding) -> list[Pair]:
    """The style `form` percent-encodes what a cookie cannot hold. `cookie` refuses it."""

    def escape(text: str) -> str:
        if encoding.get("style") != "cookie":
            return quote(text, safe=_SAFE_IN_COOKIE)
        if re.search(r'[^!-~]|[",;\\]', text):
            raise ValueError(
                "goes in a cookie, so it must be ASCII with no space, quote, comma, "
                "semicolon or backslash"
            )
        return text

    pairs = styled_pairs(name, value, encoding, escape)
    if any("=" in key or not key for key, _ in pairs):
        raise ValueError('gives cookies, so a key cannot be empty or hold "="')
    return pairs


def styled_pairs(
    name: str, value: Any, encoding: Encoding, escape: Escape
) -> list[Pair]:
    """The keys and values of a query, cookie or form argument."""
    style = encoding.get("style", "form")
    explode = encoding.get("explode", style in ("form", "cookie"))
    if isinstance(value, dict) and "keys" in encoding:
        value = {key: value[key] for key in value if key in encoding["keys"]}
    return _pairs(name, _as_content(value, encoding), style, explode, escape)


def _as_content(value: Any, encoding: Encoding) -> Any:
    """An argument with a `content_type` is one text, whatever its style."""
    if "content_type" not in encoding:
        return value
    return json_text(value) if is_json(encoding["content_type"]) else text_of(value)


def _pairs(
    name: str, value: Any, style: str, explode: bool, escape: Escape
) -> list[Pair]:
    if value is None or value in ([], {}):
        return []  # RFC 6570 counts these as undefined
    if style == "deepObject":
        return [(escape(key), escape(text)) for key, text in _bracketed(name, value)]
    if explode and isinstance(value, dict):
        return [(escape(key), escape(text)) for key, text in _members(value)]
    if explode:
        return [(escape(name), escape(text)) for text in _items(value)]
    return [(escape(name), _joined(value, _DELIMITERS.get(style, ","), False, escape))]


def _bracketed(name: str, value: Any) -> Iterator[Pair]:
    """`{"a": [1]}` gives `(name[a][0], "1")`. Below the first level, as Stripe and qs do."""
    if isinstance(value, dict):
        for key, member in value.items():
            if not key or "[" in key or "]" in key:
                raise ValueError("cannot have a key that is empty or holds a bracket")
            yield from _bracketed(f"{name}[{key}]", member)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _bracketed(f"{name}[{index}]", item)
    else:
        yield name, "" if value is None else text_of(value)


def _members(value: dict[str, Any]) -> Iterator[Pair]:
    """An object's keys and values. A list gives its key once for each item."""
    return ((key, text) for key, member in value.items() for text in _items(member))


def _items(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [text for pair in _members(value) for text in pair]
    items = value if isinstance(value, list) else [value]
    return [text_of(item) for item in items if item is not None]


def _joined(value: Any, separator: str, explode: bool, escape: Escape) -> str:
    """`{"a": 1, "b": 2}` gives `a,1,b,2`, or `a=1,b=2` when it is exploded."""
    if not isinstance(value, list | dict):
        return escape(text_of(value))
    # A URL keeps a comma apart from %2C. It has one spelling only for the other separators.
    written = separator if separator == "," else escape(separator)
    if explode and isinstance(value, dict):
        pairs = [(escape(key), escape(text)) for key, text in _members(value)]
        if any("=" in key for key, _ in pairs):
            raise ValueError('cannot have a key that holds "="')
        items = [f"{key}={text}" for key, text in pairs]
    else:
        items = [escape(text) for text in _items(value)]
    if separator == ".":
        items = [item.replace(".", "%2E") for item in items]
    if any(written in item for item in items):
        shown = json.dumps(separator)
        raise ValueError(f"is joined with {shown}, so no item can hold that")
    return written.join(items)
