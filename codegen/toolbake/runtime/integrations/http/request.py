"""A valid call and its tool's plan, to the parts of a request. It does no I/O."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from .._request_plan import PLACEHOLDER, Encoding, Location, RequestPlan
from .bodies import Body, body_of, form_text
from .styles import (
    Pair,
    cookie_pairs,
    header_text,
    is_json,
    json_text,
    path_text,
    percent_encoded,
    query_pairs,
    text_of,
)


@dataclass
class RequestParts:
    """The path, the query and the cookies are percent-encoded already."""

    method: str
    path: str = ""
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[Pair] = field(default_factory=list)
    body: Body | None = None
    written: list[tuple[str, Location, str, str]] = field(default_factory=list)
    """Each query parameter, header and cookie as (argument, location, name, text)."""


def request_parts(plan: RequestPlan, arguments: Mapping[str, Any]) -> RequestParts:
    """Raises ValueError, in words for the model, if a value cannot be sent as it is."""
    return _Writer(plan).write(arguments)


@contextmanager
def _naming(argument: str) -> Iterator[None]:
    """Begin the message of a ValueError with the argument's name."""
    try:
        yield
    except UnicodeEncodeError:
        raise ValueError(f"{json_text(argument)} is not valid Unicode") from None
    except ValueError as error:
        raise ValueError(f"{json_text(argument)} {error}") from None


class _Writer:
    def __init__(self, plan: RequestPlan) -> None:
        self._plan = plan
        self._encodings = plan.get("encoding", {})
        self._parts = RequestParts(plan["method"])
        self._template, _, self._fixed_query = plan["path"].partition("?")
        self._owners: dict[tuple[Location, str], str | None] = {
            ("query", key): None for key, _ in parse_qsl(self._fixed_query, True)
        }
        for argument, location in plan["arguments"].items():
            self._owners[location, self._name(argument)] = argument

    def write(self, arguments: Mapping[str, Any]) -> RequestParts:
        plan, parts = self._plan, self._parts
        self._write_path(arguments)
        if "accept" in plan:
            parts.headers["Accept"] = plan["accept"]
        fields = {}
        for argument, value in arguments.items():
            location = plan["arguments"].get(argument, plan.get("others"))
            with _naming(argument):
                if location == "field":
                    self._claim("field", self._name(argument), argument)
                    fields[self._name(argument)] = value
                elif location not in (None, "path"):
                    self._write_argument(argument, location, value)
        if "content_type" in plan and "body" not in plan["arguments"].values():
            encodings = {self._name(name): own for name, own in self._encodings.items()}
            with _naming("body"):
                parts.body = body_of(
                    fields, plan["content_type"], {"fields": encodings}
                )
        return parts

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
                return path_text(match[1], value, encoding)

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
        self._parts.path = "/".join(segments)
        if self._fixed_query:
            self._parts.query.append(PLACEHOLDER.sub(fill, self._fixed_query))

    def _write_argument(
        self, argument: str, location: Location | None, value: Any
    ) -> None:
        parts, name, encoding = (
            self._parts,
            self._name(argument),
            self._encoding(argument),
        )
        if location == "body":
            parts.body = body_of(value, self._plan["content_type"], encoding)
        elif location == "querystring" and value is not None:
            if query := _whole_query(value, encoding):
                parts.query.append(query)
                for key, text in parse_qsl(query, True):
                    self._record(argument, "query", key, text)
        elif location == "query":
            for key, text in query_pairs(name, value, encoding):
                self._record(argument, location, unquote(key), unquote(text))
                parts.query.append(f"{key}={text}")
        elif location == "cookie":
            for key, text in cookie_pairs(name, value, encoding):
                self._record(argument, location, key, text)
                parts.cookies.append((key, text))
        elif location == "header" and value not in (None, [], {}):
            text = parts.headers[name] = header_text(value, encoding)
            text.encode()  # a lone surrogate raises here, where the argument is known
            self._record(argument, location, name, text)

    def _record(self, argument: str, location: Location, name: str, text: str) -> None:
        self._claim(location, name, argument)
        self._parts.written.append((argument, location, name, text))


def _whole_query(value: Any, encoding: Encoding) -> str:
    """OpenAPI 3.2's `querystring`: a form, unless `content_type` says otherwise."""
    if is_json(encoding.get("content_type", "")):
        return percent_encoded(json_text(value))
    if isinstance(value, dict):
        return form_text(value, encoding.get("fields", {}))
    return percent_encoded(text_of(value))
