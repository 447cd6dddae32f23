"""A valid call and its tool's plan, to the parts of a request. It does no I/O.

Each argument is written in one of OpenAPI's styles, so that its text stays text. A value
that the server could not read back raises ValueError, in words for the model. The message
follows the argument's name, and never holds the value.
"""

import base64
import json
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qsl, quote, unquote

from .._relaying import NamedText
from .._request_plan import (
    NOT_A_FILENAME,
    NOT_IN_HEADER,
    PLACEHOLDER,
    Encoding,
    Location,
    RequestPlan,
)

Escape: TypeAlias = Callable[[str], str]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_SAFE_IN_COOKIE = "!#$&'()*+/:<=>?@[]^`{|}"
# The reserved characters that neither part parameters nor end the query.
_SAFE_IN_QUERY = ":/?@!$'()*,"
_FORM = "application/x-www-form-urlencoded"
_RECORD_SEPARATORS = {
    "application/jsonl": "",
    "application/x-ndjson": "",
    "application/json-seq": "\x1e",
}


class Body(NamedTuple):
    content_type: str
    content: bytes


class RequestParts:
    """The path, the query and the cookies are percent-encoded already.

    `library` is httpx or httpx2, which writes a multipart body.
    """

    def __init__(
        self, plan: RequestPlan, arguments: Mapping[str, Any], library: ModuleType
    ) -> None:
        self.method = plan["method"]
        self.path = ""
        self.query: list[str] = []
        self.headers = {"Accept": plan["accept"]} if "accept" in plan else {}
        self.default_headers: dict[str, str] = {}
        """Those of the arguments that the call left out."""
        self.cookies: list[NamedText] = []
        self.body: Body | None = None
        self.written: list[tuple[str, Location, str, str]] = []
        """Each query parameter, header and cookie as (argument, location, name, text)."""
        self._plan, self._library = plan, library
        self._encodings = plan.get("encoding", {})
        self._template, _, self._fixed_query = plan["path"].partition("?")
        self._owners: dict[tuple[Location, str], str | None] = {
            ("query", key): None for key, _ in parse_qsl(self._fixed_query, True)
        }
        for argument, location in plan["arguments"].items():
            self._owners[location, self._name(argument)] = argument
        self._write_path(arguments)
        self._write_rest(arguments)

    def _write_rest(self, arguments: Mapping[str, Any]) -> None:
        """The query, the headers, the cookies and the body."""
        plan = self._plan
        fields = {}
        for argument, value in arguments.items():
            location = plan["arguments"].get(argument, plan.get("others"))
            with _naming(argument):
                if location == "field":
                    self._claim("field", self._name(argument), argument)
                    fields[self._name(argument)] = value
                elif location not in (None, "path"):
                    self._write_argument(argument, location, value)
        for argument, own in self._encodings.items():
            is_header = plan["arguments"][argument] == "header"
            if is_header and "default" in own and argument not in arguments:
                with _naming(argument):
                    text = _header_text(own["default"], own)
                self.default_headers[self._name(argument)] = text
        if "content_type" in plan and "body" not in plan["arguments"].values():
            encodings = {
                self._name(name): own.copy()
                for name, own in self._encodings.items()
                if plan["arguments"][name] == "field"
            }
            for own in encodings.values():
                if "filename_from" in own:
                    own["filename_from"] = self._name(own["filename_from"])
            with _naming("body"):
                self._write_body(fields, {"fields": encodings})

    def _encoding(self, argument: str) -> Encoding:
        return self._encodings.get(argument, {})

    def _name(self, argument: str) -> str:
        return self._encoding(argument).get("name", argument)

    def _claim(self, location: Location, name: str, argument: str) -> None:
        """A key of an exploded object must not stand in for a parameter with its own checks."""
        if self._owners.setdefault((location, name), argument) != argument:
            raise ValueError(
                f"cannot set {json_text(name)}, which is another parameter"
            )

    def _write_path(self, arguments: Mapping[str, Any]) -> None:
        def fill(match: re.Match[str]) -> str:
            argument = self._owners["path", match[1]] or ""
            encoding = self._encoding(argument)
            value = arguments.get(argument, encoding.get("default"))
            with _naming(argument):
                return _path_text(match[1], value, encoding)

        segments = []
        for template in re.split(r"/(?![^{}]*\})", self._template):
            segment = PLACEHOLDER.sub(fill, template)
            # /users/{id} with no id would be another operation.
            is_missing = {"", ".", ".."} & set(segment.split("/"))
            if is_missing and (match := PLACEHOLDER.search(template)):
                with _naming(self._owners["path", match[1]] or ""):
                    raise ValueError(
                        "is part of the path, so it cannot be empty or a dot"
                    )
            segments.append(segment)
        self.path = "/".join(segments)
        if self._fixed_query:
            self.query.append(PLACEHOLDER.sub(fill, self._fixed_query))

    def _write_argument(
        self, argument: str, location: Location | None, value: Any
    ) -> None:
        name, encoding = self._name(argument), self._encoding(argument)
        if location == "body":
            self._write_body(value, encoding)
        elif location == "querystring" and value is not None:
            if query := _whole_query(value, encoding):
                self.query.append(query)
                for key, text in parse_qsl(query, True):
                    self._record(argument, "query", key, text)
        elif location == "query":
            for key, text in _query_pairs(name, value, encoding):
                self._record(argument, location, unquote(key), unquote(text))
                self.query.append(f"{key}={text}")
        elif location == "cookie":
            for key, text in _cookie_pairs(name, value, encoding):
                self._record(argument, location, key, text)
                self.cookies.append((key, text))
        elif location == "header" and value not in (None, [], {}):
            text = self.headers[name] = _header_text(value, encoding)
            text.encode()  # a lone surrogate raises here, where the argument is known
            self._record(argument, location, name, text)

    def _write_body(self, value: Any, encoding: Encoding) -> None:
        self.body = _body_of(value, self._plan["content_type"], encoding, self._library)

    def _record(self, argument: str, location: Location, name: str, text: str) -> None:
        self._claim(location, name, argument)
        self.written.append((argument, location, name, text))


@contextmanager
def _naming(argument: str) -> Iterator[None]:
    """Begin the message of a ValueError with the argument's name."""
    try:
        yield
    except UnicodeEncodeError:
        raise ValueError(f"{json_text(argument)} is not valid Unicode") from None
    except ValueError as error:
        raise ValueError(f"{json_text(argument)} {error}") from None


def _whole_query(value: Any, encoding: Encoding) -> str:
    """OpenAPI 3.2's `querystring`: a form, unless `content_type` says otherwise."""
    if is_json(encoding.get("content_type", "")):
        return _percent_encoded(json_text(value))
    if isinstance(value, dict):
        return _form_text(value, encoding.get("fields", {}))
    return _percent_encoded(_text_of(value))


def _body_of(
    value: Any, content_type: str, encoding: Encoding, library: ModuleType
) -> Body:
    """JSON, a form, multipart, JSON lines, or plain text or bytes."""
    media_type, fields = media_type_of(content_type), encoding.get("fields", {})
    if media_type == _FORM and isinstance(value, dict):
        return Body(content_type, _form_text(value, fields).encode())
    if media_type.startswith("multipart/"):
        return _multipart(value, content_type, fields, library)
    if media_type in _RECORD_SEPARATORS and isinstance(value, list):
        start = _RECORD_SEPARATORS[media_type]
        lines = "".join(f"{start}{json_text(item)}\n" for item in value)
        return Body(content_type, lines.encode())
    return Body(content_type, _content(value, content_type, encoding))


def _form_text(values: Mapping[str, Any], fields: Mapping[str, Encoding]) -> str:
    """`{"a": [1, 2], "b": {"c": 3}}` gives `a=1&a=2&b={"c":3}`, percent-encoded."""
    pairs: list[NamedText] = []
    for name, value in values.items():
        encoding = fields.get(name, {})
        if isinstance(value, dict) and not _has_style(encoding):
            value = json_text(value)
        # A form has no null. An empty value is how one clears a field.
        pairs += _query_pairs(name, "" if value is None else value, encoding)
    return "&".join(f"{key}={text}" for key, text in pairs)


def _has_style(encoding: Encoding) -> bool:
    return bool(encoding.keys() & {"style", "explode", "content_type"})


def _content(value: Any, content_type: str, encoding: Encoding) -> bytes:
    if encoding.get("base64") and isinstance(value, str):
        try:
            return base64.b64decode("".join(value.split()), validate=True)
        except ValueError:
            raise ValueError("must hold base64 text") from None
    is_document = is_json(content_type) and not encoding.get("file")
    return (json_text(value) if is_document else _text_of(value)).encode()


def _multipart(
    value: Any, content_type: str, fields: Mapping[str, Encoding], library: ModuleType
) -> Body:
    if not isinstance(value, dict):
        raise ValueError("is a form, so it must be an object")
    unsent = {own.get("filename_from") for own in fields.values()}
    parts = [
        part
        for name in value
        if name not in unsent
        for part in _form_parts(name, value, fields.get(name, {}))
    ]
    boundary = secrets.token_hex(16)  # random, so no argument can hold it
    # httpx takes a boundary only for form-data, and writes nothing for an empty form.
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    content = library.Request("POST", "", headers=headers, files=parts).read()
    empty = f"--{boundary}--\r\n".encode()
    return Body(f"{content_type}; boundary={boundary}", content or empty)


def _form_parts(
    name: str, form: Mapping[str, Any], encoding: Encoding
) -> Iterator[tuple[str, Any]]:
    """A field as items of httpx's `files`: (name, (file name, content, media type)).

    A list gives one part for each item.
    """
    value, is_file = form[name], encoding.get("file", False)
    if encoding.keys() & {"style", "explode"} and not is_file:
        for key, text in _styled_pairs(name, value, encoding, _unescaped):
            yield key, (None, text)
        return
    filenames = iter(_given_filenames(form, encoding))
    for item in value if isinstance(value, list) else [value]:
        filename = next(filenames, None) or encoding.get("filename", name)
        if isinstance(item, dict | list):
            usual = "application/json"
        else:
            usual = "application/octet-stream" if is_file else ""
        content_type = encoding.get("content_type", usual)
        if item is not None:
            content = _content(item, content_type, encoding)
            yield name, (filename if is_file else None, content, content_type or None)
        elif not is_file:
            yield name, (None, "")


def _given_filenames(form: Mapping[str, Any], encoding: Encoding) -> list[str | None]:
    """The names that the call gives to a field's files, by position."""
    if (key := encoding.get("filename_from")) is None:
        return []
    names = given if isinstance(given := form.get(key), list) else [given]
    for name in (name for name in names if name is not None):
        if not isinstance(name, str) or NOT_A_FILENAME.search(name):
            raise ValueError(
                f"takes a file's name from {json_text(key)}, so that cannot be empty, "
                '"." or "..", nor hold a slash, a backslash or a control character'
            )
    return names


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _text_of(value: Any) -> str:
    """A string as it is, and any other value as JSON: True gives `true`."""
    return value if isinstance(value, str) else json_text(value)


def media_type_of(content_type: str) -> str:
    """`Text/HTML; charset=utf-8` gives `text/html`."""
    return content_type.partition(";")[0].strip().lower()


def is_json(content_type: str) -> bool:
    return media_type_of(content_type).endswith(("/json", "+json"))


def _percent_encoded(text: str) -> str:
    return quote(text, safe="")


def _unescaped(text: str) -> str:
    return text


def _path_text(name: str, value: Any, encoding: Encoding) -> str:
    """What stands for `{name}` in a path. `["a", "b"]` in the style `label` gives `.a,b`."""
    value, style = _as_content(value, encoding), encoding.get("style", "simple")
    explode = encoding.get("explode", False)
    if value is None:
        raise ValueError("is part of the path, so it cannot be null")
    # Some servers decode %2F before they resolve "..".
    if any(".." in re.split(r"[/\\;]", text) for text in _items(value)):
        raise ValueError('is part of the path, so it cannot hold ".."')
    if style == "matrix":
        pairs = _pairs(name, value, "form", explode, _percent_encoded)
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in pairs)
    if style == "label":
        return "." + _joined(value, "." if explode else ",", explode, _percent_encoded)
    if encoding.get("allow_reserved") and isinstance(value, str):
        return quote(value, safe="/")
    return _joined(value, _DELIMITERS.get(style, ","), explode, _percent_encoded)


def _header_text(value: Any, encoding: Encoding) -> str:
    separator = _DELIMITERS.get(encoding.get("style", "simple"), ",")
    value = _as_content(value, encoding)
    text = _joined(value, separator, encoding.get("explode", False), _unescaped)
    if NOT_IN_HEADER.search(text):
        raise ValueError(
            "goes in a header, so it cannot hold a line break or another control "
            "character, nor begin or end with a space"
        )
    return text


def _query_pairs(name: str, value: Any, encoding: Encoding) -> list[NamedText]:
    """Percent-encoded keys and values. `["a", "b"]` gives `[(name, "a"), (name, "b")]`."""
    safe = _SAFE_IN_QUERY if encoding.get("allow_reserved") else ""
    return _styled_pairs(name, value, encoding, lambda text: quote(text, safe=safe))


def _cookie_pairs(name: str, value: Any, encoding: Encoding) -> list[NamedText]:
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

    pairs = _styled_pairs(name, value, encoding, escape)
    if any("=" in key or not key for key, _ in pairs):
        raise ValueError('gives cookies, so a key cannot be empty or hold "="')
    return pairs


def _styled_pairs(
    name: str, value: Any, encoding: Encoding, escape: Escape
) -> list[NamedText]:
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
    return json_text(value) if is_json(encoding["content_type"]) else _text_of(value)


def _pairs(
    name: str, value: Any, style: str, explode: bool, escape: Escape
) -> list[NamedText]:
    if value is None or value in ([], {}):
        return []  # RFC 6570 counts these as undefined
    if style == "deepObject":
        return [(escape(key), escape(text)) for key, text in _bracketed(name, value)]
    if explode and isinstance(value, dict):
        return [(escape(key), escape(text)) for key, text in _members(value)]
    if explode:
        return [(escape(name), escape(text)) for text in _items(value)]
    return [(escape(name), _joined(value, _DELIMITERS.get(style, ","), False, escape))]


def _bracketed(name: str, value: Any) -> Iterator[NamedText]:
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
        yield name, "" if value is None else _text_of(value)


def _members(value: dict[str, Any]) -> Iterator[NamedText]:
    """An object's keys and values. A list gives its key once for each item."""
    return ((key, text) for key, member in value.items() for text in _items(member))


def _items(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [text for pair in _members(value) for text in pair]
    items = value if isinstance(value, list) else [value]
    return [_text_of(item) for item in items if item is not None]


def _joined(value: Any, separator: str, explode: bool, escape: Escape) -> str:
    """`{"a": 1, "b": 2}` gives `a,1,b,2`, or `a=1,b=2` when it is exploded."""
    if not isinstance(value, list | dict):
        return escape(_text_of(value))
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
