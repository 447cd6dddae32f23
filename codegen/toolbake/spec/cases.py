"""A file's `cases`, checked against the tools that they name.

A case that a rename has left behind could never pass, so each name, key and value in it must be
one that a call can have. One that is wrong is reported and left out.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from ..documents import Map, plain
from ..ir import ToolsetSpec, ToolSpec
from ..ir.cases import Case, EarlierCall, EarlierText
from ..jsonschema.partial import for_parts, unlisted_keys
from ..runtime.core.json_data import value_at
from .files import SpecFolder, module_of
from .problems import Problems
from .tool import set_by_the_host
from .values import fault

LoadOther: TypeAlias = Callable[[str], ToolsetSpec | None]
"""Gives the toolset of another spec file, or None if that has errors."""


def checked_cases(
    entries: Iterable[Map],
    own: ToolsetSpec,
    folder: SpecFolder,
    load: LoadOther,
    problems: Problems,
) -> tuple[Case, ...]:
    reader, cases = _Reader(own, folder, load), []
    for entry in entries:
        try:
            cases.append(reader.case(entry))
        except Failure as failure:
            problems.diagnostics.extend(failure.diagnostics)
    return tuple(cases)


def call_fault(
    tool: ToolSpec, arguments: Any, given: Mapping[str, Any], is_whole: bool = False
) -> tuple[str, str] | None:
    """A message and a fix, if no call of the tool has these arguments among its own."""
    if why := set_by_the_host(tool.host_fields, arguments):
        return why, "remove it; a made-up value of the host's goes under `given`"
    schema = tool.offered.schema
    if slots := [slot for slot in tool.enum_slots if slot.name in given]:
        schema = plain(schema)
        for slot in slots:
            null = [None] * slot.nullable
            value_at(schema, slot.pointer)["enum"] = [*given[slot.name], *null]
    return _value_fault(schema, arguments, is_whole)


def _value_fault(schema: Any, value: Any, is_whole: bool) -> tuple[str, str] | None:
    for path, meant in unlisted_keys(schema, value):
        fix = f'did you mean "{meant}"?' if meant else "use the name that the spec has"
        return f'there is no "{path}"', fix
    why = fault(schema if is_whole else for_parts(schema), value)
    return (why, "correct it") if why else None


def _bad(message: str, mark: Mark, fix: str) -> Failure:
    return Failure(Diagnostic("bad-case", message, mark, fix))


class _Reader:
    def __init__(self, own: ToolsetSpec, folder: SpecFolder, load: LoadOther) -> None:
        self._own, self._folder, self._load = own, folder, load
        self._paths = {module_of(path): path for path in folder.paths}
        self._named: dict[str, dict[str, ToolSpec]] = {}
        self._in_reach: dict[str, ToolsetSpec] = {}
        """The file's own toolset, and those that the case at hand names."""

    def case(self, entry: Map) -> Case:
        self._in_reach = {self._own.name: self._own}
        label, tool = None, None
        if entry["tool"] is not None:
            label, tool = self._tool(entry["tool"], entry.marks["tool"])
        forbidden = self._labels(entry, "forbidden")
        allowed = self._labels(entry, "allowed")
        if both := [each for each in forbidden if each in (label, *allowed)]:
            message = f"{both[0]} is forbidden, and also expected or allowed"
            raise _bad(message, entry.marks["forbidden"], "remove one")
        history = tuple(map(self._earlier, entry.get("history", ())))
        given = self._given(entry["given"]) if "given" in entry else {}
        return Case(
            mark=entry.mark,
            prompt=entry["prompt"],
            tool=label,
            wanted=tuple(_wanted(entry, tool, given)),
            forbidden=forbidden,
            allowed=allowed,
            system=entry.get("system"),
            history=history,
            given=given,
        )

    def _labels(self, entry: Map, key: str) -> tuple[str, ...]:
        names = entry.get(key, ())
        return tuple(self._tool(n, names.marks[at])[0] for at, n in enumerate(names))

    def _tool(self, name: str, mark: Mark) -> tuple[str, ToolSpec]:
        """By its key or its name, or as `toolset.tool`."""
        home: ToolsetSpec | None = self._own
        module, dot, rest = name.partition(".")
        if name not in self._names(self._own) and dot and module in self._paths:
            is_own = module == self._own.name
            home, name = home if is_own else self._load(self._paths[module]), rest
        if home is None:
            raise Failure()  # that file's errors are reported with it
        if name not in self._names(home):
            message = f'{home.file} has no tool "{name}"'
            raise _bad(message, mark, self._advice(name, home))
        self._in_reach[home.name], tool = home, self._names(home)[name]
        return f"{home.name}.{tool.name}", tool

    def _names(self, toolset: ToolsetSpec) -> dict[str, ToolSpec]:
        if toolset.name not in self._named:
            by_name = {tool.name: tool for tool in toolset.tools}
            self._named[toolset.name] = by_name | {t.key: t for t in toolset.tools}
        return self._named[toolset.name]

    def _advice(self, name: str, home: ToolsetSpec) -> str:
        for key, entry in self._folder.file(home.file).spec["tools"].items():
            if name in entry.get("aliases", ()):
                return f'it is now called "{key}"'
        for module, path in self._paths.items():
            if name in self._folder.file(path).spec["tools"]:
                return f'write "{module}.{name}" for the tool of {path}'
        otherwise = "name one of its tools"
        if name.lower() in ("none", "no", "false"):
            otherwise = "write `tool: null` if no call is right"
        return did_you_mean(name, self._names(home), otherwise)

    def _earlier(self, entry: Map) -> EarlierText | EarlierCall:
        if "tool" not in entry:
            [(role, text)] = entry.items()
            return EarlierText("user" if role == "user" else "assistant", text)
        label, tool = self._tool(entry["tool"], entry.marks["tool"])
        arguments, result = plain(entry.get("arguments", {})), plain(entry["result"])
        if problem := call_fault(tool, arguments, {}, is_whole=True):
            message = f"this is not a valid call of {tool.name}: {problem[0]}"
            raise _bad(message, entry.marks.get("arguments", entry.mark), problem[1])
        returns = (
            None if isinstance(result, str) else tool.returns
        )  # text may be an error
        if returns and (problem := _value_fault(returns.schema, result, False)):
            message = f"{tool.name} never returns this: {problem[0]}"
            raise _bad(message, entry.marks["result"], problem[1])
        return EarlierCall(label, arguments, result)

    def _given(self, given: Map) -> dict[str, Any]:
        tools = [tool for each in self._in_reach.values() for tool in each.tools]
        schemas, values = slot_schemas(tools), plain(given)
        for name, value in values.items():
            if name not in schemas:
                fix = did_you_mean(name, schemas, "name a `valueFrom` or an `enumFrom`")
                message = f'no tool here has the slot "{name}"'
                raise _bad(message, given.key_marks[name], fix)
            if why := next(filter(None, (fault(s, value) for s in schemas[name])), ""):
                message = f'the slot "{name}" cannot take this: {why}'
                raise _bad(message, given.marks[name], "correct it")
        return dict(values)


def slot_schemas(tools: Iterable[ToolSpec]) -> dict[str, list[dict[str, Any]]]:
    """By slot, all that the host's value must meet."""
    schemas: dict[str, list[dict[str, Any]]] = {}
    for tool in tools:
        for field in tool.host_fields:
            if field.value_from:
                schemas.setdefault(field.value_from, []).append(field.schema)
        for slot in tool.enum_slots:
            offered = tool.offered.schema
            member = {"allOf": [{"type": slot.kind}, value_at(offered, slot.pointer)]}
            whole = {
                "type": "array",
                "items": member,
                "$defs": offered.get("$defs", {}),
            }
            schemas.setdefault(slot.name, []).append(whole)
    return schemas


def _wanted(
    entry: Map, tool: ToolSpec | None, given: Mapping[str, Any]
) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """`arguments: {a: 1}` and `accept: {b: [2, 3]}` give `("a", (1,))` and `("b", (2, 3))`."""
    fixed: dict[str, Any] = {}
    for key in filter(entry.get, ("arguments", "accept")):
        if tool is None:
            message = f'no call is expected, so "{key}" checks nothing'
            raise _bad(message, entry.key_marks[key], "remove it, or name the tool")
        for name, value in plain(entry[key]).items():
            values: Sequence[Any] = value if key == "accept" else [value]
            for each in values:
                if problem := call_fault(tool, fixed | {name: each}, given):
                    message = f"no call of {tool.name} matches: {problem[0]}"
                    raise _bad(message, entry[key].key_marks[name], problem[1])
            fixed |= {name: value} if key == "arguments" else {}
            yield name, tuple(values)
