"""The record files of one toolset. A file, and each record in it, is read on first use."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from .installation import check_installed
from .records import VERSION, IndexRecord, SchemaRecord, TargetToolRecord, ToolRecord

RecordT = TypeVar("RecordT")

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_LINE_START = re.compile(rb"(%s):" % _STRING)
_WIRE_NAME = re.compile(rb'\{"name":(%s)' % _STRING)
HEADER = f'{{"version":{VERSION},"tools":{{'


class RecordFile(Mapping[str, RecordT]):
    """Records by tool name, in spec order. They are shared, so do not change them."""

    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            header, *lines = file
        self._parsed: dict[str, RecordT] = {}
        self._lines: dict[str, bytes] = {}
        if header.strip() == HEADER.encode():
            for start in filter(None, map(_LINE_START.match, lines)):
                self._lines[_string(start[1])] = start.string[start.end() :]
            return
        whole = json.loads(b"".join([header, *lines]))  # a formatter has rewritten it
        if whole.get("version") != VERSION:
            raise ValueError(f"{path} is of another version; run `toolbake generate`")
        self._parsed = whole["tools"]
        self._lines = dict.fromkeys(self._parsed, b"")

    def __getitem__(self, name: str) -> RecordT:
        if name not in self._parsed:
            self._parsed[name] = json.loads(self._lines[name].rstrip(b",\r\n"))
        return self._parsed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)


class TargetFile(RecordFile[TargetToolRecord]):
    def wire_name(self, name: str) -> str:
        """`self[name]["name"]`, without parsing the entry that follows it."""
        match = _WIRE_NAME.match(self._lines[name])
        return _string(match[1]) if match else self[name]["name"]


def _string(quoted: bytes) -> str:
    return json.loads(quoted) if b"\\" in quoted else quoted[1:-1].decode()


class Toolset:
    """`file` and `module` are those of the generated module; `_data` is beside it."""

    def __init__(self, name: str, file: str, module: str) -> None:
        check_installed(module, file)
        self.name = name
        self.package = module.rpartition(".")[0]
        self._folder = os.path.join(os.path.dirname(os.path.abspath(file)), "_data")
        self._targets: dict[str, TargetFile] = {}

    @cached_property
    def records(self) -> Mapping[str, ToolRecord]:
        return RecordFile[Any](self._path("tools"))

    @cached_property
    def schemas(self) -> Mapping[str, SchemaRecord]:
        return RecordFile[Any](self._path("schemas"))

    @cached_property
    def definitions(self) -> dict[str, Any]:
        """The `$defs` that the largest `returns` schemas share."""
        with open(self._path("definitions"), "rb") as file:
            definitions: dict[str, Any] = json.load(file)
        return definitions

    @cached_property
    def index(self) -> Mapping[str, IndexRecord]:
        return RecordFile[Any](self._path("index"))

    def on(self, target_name: str) -> TargetFile:
        if target_name not in self._targets:
            try:
                file = TargetFile(self._path("targets", target_name))
            except FileNotFoundError as error:
                raise ValueError(
                    f"{self.package}.{self.name} was generated without the target "
                    f'"{target_name}"; add it to `targets` in [tool.toolbake] '
                    "and run `toolbake generate`"
                ) from error
            self._targets[target_name] = file
        return self._targets[target_name]

    def _path(self, *folders: str) -> str:
        return os.path.join(self._folder, *folders, f"{self.name}.json")
