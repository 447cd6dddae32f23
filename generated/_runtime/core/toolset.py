"""The JSON files of one toolset. A file, and each record in it, is read on first use."""

import json
import marshal
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

from .json_data import value_at
from .records import VERSION, IndexRecord, SchemaRecord, TargetToolRecord, ToolRecord

BUILTIN = "_builtin"
"""The toolset that every package has, whose tools a Toolbox answers itself."""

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


def in_namespaces(tools: Iterable[tuple[str, Any, Sequence[str] | None]]) -> list[Any]:
    """From each tool's name, entry and `namespace`: the entries, with those that have one
    gathered in it (types/responses/namespace_tool_param.py in OpenAI's SDK).

    Until it searches, the model sees only a namespace's name and description. So that names
    the tools, and only those of this request.
    """
    entries: list[Any] = []
    groups: dict[str, dict[str, Any]] = {}
    for tool, entry, namespace in tools:
        if not namespace:
            entries.append(entry)
            continue
        name, about = namespace
        if name in groups:
            groups[name]["description"] += f", {tool}"
            groups[name]["tools"].append(entry)
        else:
            text = f"{about} Tools: {tool}".lstrip()
            group = {"type": "namespace", "name": name, "description": text}
            groups[name] = {**group, "tools": [entry]}
            entries.append(groups[name])
    return entries


class Toolset:
    """`file` and `module` are those of the generated module; the JSON is beside it."""

    def __init__(self, name: str, file: str, module: str) -> None:
        self.name = name
        self.package = module.rpartition(".")[0]
        self._folder = os.path.dirname(os.path.abspath(file))
        self._targets: dict[str, TargetFile] = {}
        self._entries: dict[str, dict[str, bytes]] = {}
        self._check_installed()

    def _check_installed(self) -> None:
        """Raises at import for what a deployment may lack. It loads nothing."""
        if not (sys.modules.get("jsonschema_rs") or find_spec("jsonschema_rs")):
            raise ModuleNotFoundError(
                f'{self.package} needs "jsonschema-rs>=0.66,<1" at run time; add it to '
                "your project's dependencies, not only to those for development",
                name="jsonschema_rs",
            )
        needed = [self._path("tools")]
        if self.name != BUILTIN and os.path.isdir(f"{self._folder}/_data/targets"):
            needed.append(os.path.join(self._folder, "schemas"))
        for path in needed:
            if not os.path.exists(path):
                raise ImportError(
                    f"{path} is missing; ship the JSON files of {self.package} with its "
                    f'code. With setuptools, add "{self.package}" = ["**/*.json", "py.typed"] '
                    "to [tool.setuptools.package-data]. In a checkout, run `toolbake generate`"
                )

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

    def entry(self, target_name: str, record: TargetToolRecord) -> dict[str, Any]:
        """A tool's element of a request's `tools`, as a copy that the caller may change."""
        if target_name not in self._entries:
            named = {}
            for entry in reversed(self._provider_json(target_name, record)):
                declared = value_at(entry, record.get("declaration_path", ()))
                named[declared.get("name")] = marshal.dumps(entry)
            self._entries[target_name] = named
        copy: dict[str, Any] = marshal.loads(self._entries[target_name][record["name"]])
        return copy

    def _provider_json(self, target_name: str, record: TargetToolRecord) -> Any:
        if self.name == BUILTIN:
            return [each["entry"] for each in self.on(target_name).values()]
        path = os.path.join(self._folder, "schemas", target_name, f"{self.name}.json")
        with open(path, "rb") as file:
            tools = json.load(file)
        if "group" in record:
            return tools[0][record["group"]]
        return [entry for tool in tools for entry in tool.get("tools", [tool])]

    def _path(self, *folders: str) -> str:
        return os.path.join(self._folder, "_data", *folders, f"{self.name}.json")


@cache
def slots_of_package(package: str) -> frozenset[str]:
    """The names that `Toolbox.given` can fill. They are read without importing a toolset."""
    from pathlib import Path

    names: set[str] = set()
    for folder in getattr(sys.modules.get(package), "__path__", ()):
        for file in Path(folder, "_data", "tools").glob("*.json"):
            for record in RecordFile[ToolRecord](str(file)).values():
                names.update(record.get("uses", ()))
    return frozenset(names)
