"""Checking a tool's `http` key against its parameters, and placing every argument."""

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal

from ..diagnostics import Mark, did_you_mean
from ..documents import Map, plain
from ..ir import Field, Nothing, Object, Part, Type
from ..ir.http import CLIENT_HEADERS, WITHOUT_BODY, HttpRoute
from ..ir.queries import leaves, resolved
from ..runtime.integrations._request_plan import (
    NOT_A_FILENAME,
    NOT_IN_HEADER,
    PLACEHOLDER,
    Encoding,
    Location,
)
from .keys import TOKEN
from .problems import Problems
from .structure import is_valid_http

_LISTS: tuple[Location, ...] = ("query", "querystring", "header", "cookie", "body")
_DELIMITED = ("spaceDelimited", "pipeDelimited", "tabDelimited")
_IN_FORM = ("form", *_DELIMITED, "deepObject")
_STYLES: dict[Location, tuple[str, ...]] = {
    "path": ("simple", "label", "matrix", *_DELIMITED),
    "query": _IN_FORM,
    "header": ("simple", *_DELIMITED),
    "cookie": ("form", "cookie"),
    "field": _IN_FORM,
}
# Python's own table varies with its version and the machine. For a type that is not listed,
# the extension is the last word of the subtype, as in `text/csv` and `application/ld+json`.
_EXTENSIONS = {
    "octet-stream": "bin", "plain": "txt", "markdown": "md", "javascript": "js",
    "tab-separated-values": "tsv", "calendar": "ics", "vcard": "vcf", "rfc822": "eml",
    "jpeg": "jpg", "svg+xml": "svg", "x-icon": "ico", "audio/mpeg": "mp3", "audio/mp4": "m4a",
    "quicktime": "mov", "x-msvideo": "avi", "gzip": "gz", "x-gzip": "gz", "x-bzip2": "bz2",
    "x-zip-compressed": "zip", "x-7z-compressed": "7z", "epub+zip": "epub",
    "java-archive": "jar", "vnd.android.package-archive": "apk", "x-pem-file": "pem",
    "x-python": "py", "msword": "doc", "vnd.ms-excel": "xls", "vnd.ms-powerpoint": "ppt",
    "vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "vnd.oasis.opendocument.text": "odt", "vnd.oasis.opendocument.spreadsheet": "ods",
}  # fmt: skip


def checked_route(http: Map, parameters: Part, problems: Problems) -> HttpRoute | None:
    """The request that `http` describes, or None once an error is reported.

    An argument that `http` does not place is a key of the JSON body. It goes in the query if
    the method takes no body, or if `body` is given.
    """
    if not is_valid_http(http, problems):
        return None
    checker = _RouteChecker(http, parameters, problems)
    route = checker.route()
    return None if checker.failed else route


class _RouteChecker:
    def __init__(self, http: Map, parameters: Part, problems: Problems) -> None:
        self.failed = False
        self._http = http
        self._problems = problems
        self._defs = parameters.shape.defs
        self._objects = self._objects_of(parameters.shape.root)
        self._fields = {f.name: f for node in self._objects for f in node.fields}
        self._encoding: dict[str, Encoding] = {
            name: _without_extensions(plain(given))
            for name, given in http.get("encoding", {}).items()
        }
        self._placed: dict[str, Location] = {}

    def route(self) -> HttpRoute:
        http = self._http
        method = http["method"].upper()
        unplaced: Literal["query", "field"] = (
            "query" if method in WITHOUT_BODY or "body" in http else "field"
        )
        self._place_listed()
        self._place_path()
        self._report_unknown_names()
        self._name_files()
        arguments = {name: self._placed.get(name, unplaced) for name in self._fields}
        others = unplaced if any(map(_allows_others, self._objects)) else None
        has_body = {"body", "field"} & {*arguments.values(), others}
        if "querystring" in arguments.values() and "query" in arguments.values():
            message = (
                '"querystring" is the whole query, but other arguments go there too'
            )
            self._error(message, http.marks["querystring"], 'list it under "query"')
        self._check_encoding(arguments)
        self._list_keys(arguments)
        self._add_header_defaults(arguments)
        return HttpRoute(
            method=method,
            path=http["path"],
            arguments=arguments,
            encoding={n: e for n, e in self._encoding.items() if e and n in arguments},
            others=others,
            content_type=http.get(
                "content_type", "application/json" if has_body else ""
            ),
            accept=http.get("accept", ""),
            response_headers=tuple(http.get("response_headers", ())),
        )

    def _objects_of(self, node: Type) -> list[Object]:
        types = (resolved(branch, self._defs) for branch in leaves(node, self._defs))
        return [branch for branch in types if isinstance(branch, Object)]

    def _list_keys(self, arguments: dict[str, Location]) -> None:
        """An object's keys become parameters, so one that no schema lists is not sent."""
        for name, location in arguments.items():
            if location in ("query", "cookie"):
                objects = self._objects_of(self._fields[name].type)
                if objects and not any(map(_allows_others, objects)):
                    keys = dict.fromkeys(
                        f.name for node in objects for f in node.fields
                    )
                    self._encoding.setdefault(name, {})["keys"] = list(keys)

    def _add_header_defaults(self, arguments: dict[str, Location]) -> None:
        """A header's default, such as an API's version, is one that the server expects to get."""
        for name, field in self._fields.items():
            if arguments[name] != "header" or field.host:
                continue
            default = self._default(field)
            items = default if isinstance(default, list) else [default]
            if default not in (None, "", [], {}) and not any(
                isinstance(item, str) and NOT_IN_HEADER.search(item) for item in items
            ):
                self._encoding.setdefault(name, {})["default"] = default

    def _default(self, field: Field) -> Any:
        for node in (field.type, resolved(field.type, self._defs)):
            if (default := dict(node.info.annotations).get("default")) is not None:
                return default
        return None

    def _name_files(self) -> None:
        for argument, given in self._http.get("encoding", {}).items():
            if argument not in self._fields:
                continue
            encoding = self._encoding[argument]
            if self._placed.get(argument) != "body":
                self._name_file(argument, encoding, given, self._fields)
                key = encoding.get("filename_from")
                if key and (where := self._placed.setdefault(key, "field")) != "field":
                    message = f'"{key}" is placed twice: {where} and filename_from'
                    self._error(message, given.marks["filename_from"], "remove one")
            objects = self._objects_of(self._fields[argument].type)
            keys = [field.name for node in objects for field in node.fields]
            for name, own in encoding.get("fields", {}).items():
                self._name_file(name, own, given["fields"][name], keys)

    def _name_file(
        self, name: str, encoding: Encoding, given: Map, beside: Collection[str]
    ) -> None:
        """Check how a file is named, and give it a name if the spec does not."""
        if not encoding.get("file"):
            for word in sorted(given.keys() & {"filename", "filename_from"}):
                message = f'"{word}" is only for a file'
                self._error(message, given.key_marks[word], 'add "file: true"')
            return
        if "filename" not in encoding:
            encoding["filename"] = _filename(
                encoding.get("name", name), encoding.get("content_type", "")
            )
        elif NOT_A_FILENAME.search(encoding["filename"]):
            fix = 'write a name with no folder, such as "report.csv"'
            self._error("this cannot be a file's name", given.marks["filename"], fix)
        others = [key for key in beside if key != name]
        if (key := encoding.get("filename_from")) and beside and key not in others:
            message = f'"{key}" is not a key beside the file "{name}"'
            fix = did_you_mean(key, others, "remove it here")
            mark = given.marks["filename_from"]
            self._problems.add("unknown-argument", message, mark, fix)
            del encoding["filename_from"]

    def _error(self, message: str, mark: Mark, fix: str) -> None:
        self._problems.add("bad-route", message, mark, fix)
        self.failed = True

    def _listed(self) -> Iterator[tuple[str, Location, Mark]]:
        for key in _LISTS:
            value = self._http.get(key, ())
            if isinstance(value, str):
                yield value, key, self._http.marks[key]
            elif value:
                for name, mark in zip(value, value.marks, strict=True):
                    yield name, "field" if key == "body" else key, mark

    def _place_listed(self) -> None:
        for name, location, mark in self._listed():
            if self._placed.setdefault(name, location) != location:
                message = (
                    f'"{name}" is placed twice: {self._placed[name]} and {location}'
                )
                self._error(message, mark, "remove one")

    def _place_path(self) -> None:
        path, mark = self._http["path"], self._http.marks["path"]
        if problem := _path_problem(path):
            self._error(f"the path {problem[0]}", mark, problem[1])
            return
        free = [name for name in self._fields if name not in self._placed]
        by_request_name = {self._request_name(name): name for name in free}
        # `{id}` is the argument `id`, even if `query_id` is also sent under that name.
        by_request_name |= {n: n for n in free if self._request_name(n) == n}
        for placeholder in dict.fromkeys(PLACEHOLDER.findall(path)):
            if placeholder in by_request_name:
                name = by_request_name[placeholder]
                self._placed[name] = "path"
                self._require(self._fields[name], mark)
            elif placeholder in self._placed:
                where = self._placed[placeholder]
                message = f'"{placeholder}" is placed twice: path and {where}'
                self._error(message, mark, "remove one")
            else:
                fix = did_you_mean(
                    placeholder, by_request_name, "add it to the parameters"
                )
                self._error(
                    f'"{placeholder}" in the path is not an argument', mark, fix
                )

    def _require(self, field: Field, mark: Mark) -> None:
        """A path needs a value for each of its arguments."""
        if all(
            any(own.name == field.name and own.required for own in node.fields)
            for node in self._objects
        ):
            return
        if (default := self._default(field)) is not None:
            self._encoding.setdefault(field.name, {})["default"] = default
            return
        message = f'"{field.name}" is in the path, but a call may leave it out'
        self._error(message, mark, 'list it in "required", or give it a default')

    def _report_unknown_names(self) -> None:
        """A name left behind by a removed parameter is harmless. A misspelt one is not."""
        encoded = getattr(self._http.get("encoding"), "key_marks", {})
        listed = {name: mark for name, _, mark in self._listed()}
        for marks, named in ((listed, self._placed), (encoded, encoded)):
            unnamed = [name for name in self._fields if name not in named]
            for name in (name for name in marks if name not in self._fields):
                message = f'"{name}" is not an argument of this tool'
                fix = did_you_mean(name, unnamed)
                if fix and marks is listed:
                    self._error(message, marks[name], fix)
                else:
                    fix = fix or "remove it here"
                    self._problems.add("unknown-argument", message, marks[name], fix)

    def _request_name(self, argument: str) -> str:
        return self._encoding.get(argument, {}).get("name", argument)

    def _check_encoding(self, arguments: dict[str, Location]) -> None:
        given = self._http.get("encoding", {})
        seen: dict[tuple[Location, str], str] = {}
        for argument, location in arguments.items():
            name = self._request_name(argument)
            mark = given.key_marks[argument] if argument in given else self._http.mark
            if location in ("header", "cookie") and not re.fullmatch(TOKEN, name):
                message = f'"{name}" cannot be the name of a {location}'
                self._error(message, mark, 'give it a "name" under "encoding"')
            if location == "header" and (name := name.lower()) in CLIENT_HEADERS:
                message = f'the header "{name}" is the client\'s to set'
                self._error(message, mark, "remove the argument")
            if (first := seen.setdefault((location, name), argument)) != argument:
                message = f'"{first}" and "{argument}" have one name in the request'
                self._error(message, mark, "rename one")
            if argument in given:
                self._check_style(given[argument], location)
                for field in given[argument].get("fields", {}).values():
                    self._check_style(field, "field")

    def _check_style(self, given: Map, location: Location) -> None:
        styles = _STYLES.get(location, ())
        if "style" in given and given["style"] not in styles:
            message = f'the style "{given["style"]}" is not for a {location} argument'
            fix = f"use one of {', '.join(styles)}" if styles else "remove it"
            self._error(message, given.marks["style"], fix)


def _allows_others(node: Object) -> bool:
    """Whether the schema says that there may be other keys, and is not just silent."""
    return node.rest is not None and not isinstance(node.rest, Nothing)


def _filename(field: str, content_type: str) -> str:
    """The field `sheet`, of the type `text/csv`, gives `sheet.csv`."""
    stem = re.sub(r"[^\w.-]+", "_", field).strip("_.") or "file"
    media_type = content_type.partition(";")[0].strip().lower()
    subtype = media_type.partition("/")[2]
    word = re.fullmatch(r"(?:.*\+|x-|vnd\.(?:apache\.)?)?([a-z0-9]{1,8})", subtype)
    listed = _EXTENSIONS.get(media_type) or _EXTENSIONS.get(subtype)
    extension = listed or (word[1] if word else "bin")
    if "." in stem and (extension == "bin" or stem.lower().endswith(f".{extension}")):
        return stem
    return f"{stem}.{extension}"


def _path_problem(path: str) -> tuple[str, str] | None:
    """What is wrong with a path template, and the fix."""
    text = PLACEHOLDER.sub("x", path)
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://|//", text):
        return (
            "names a host",
            "keep only the path; the client's base URL has the address",
        )
    if not text.startswith("/"):
        return 'does not start with "/"', f'write "/{path}"'
    if re.search(r"[{}]", text):
        return (
            "has a brace that is not part of a {name}",
            "close it, or write %7B or %7D",
        )
    if re.search(r"[#\\\x00-\x1f\x7f]", text):
        return 'has "#", "\\" or a control character', "percent-encode it, or remove it"
    if {".", ".."} & set(text.partition("?")[0].split("/")):
        return 'has a "." or ".." segment', "change the client's base URL instead"
    return None


def _without_extensions(encoding: Any) -> Any:
    """An encoding without its `x-` keys, which are the author's own."""
    kept = {key: value for key, value in encoding.items() if not key.startswith("x-")}
    if "fields" in kept:
        fields = kept["fields"].items()
        kept["fields"] = {name: _without_extensions(field) for name, field in fields}
    return kept
