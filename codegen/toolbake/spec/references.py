"""What a `$ref` points at. It never leaves the specs folder."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..diagnostics import did_you_mean
from ..jsonschema import keywords as k
from .files import SpecFile, SpecFolder


@dataclass(frozen=True, eq=False)
class Scope:
    """What `#` means: a tool's `parameters` or `returns`, or an entry of a file's `$defs`."""

    file: SpecFile
    root: Any
    entry: str | None = None
    """Its name in the file's `$defs`."""


class Place(NamedTuple):
    file: SpecFile
    entry: str | None
    """The entry of that file's `$defs` that holds it; None for the scope of the reference."""
    steps: tuple[str, ...]
    schema: Any


class Unresolved(Exception):
    def __init__(self, id: str, message: str, fix: str) -> None:
        self.id, self.message, self.fix = id, message, fix


def resolve(ref: str, scope: Scope, folder: SpecFolder) -> Place:
    path, _, fragment = ref.partition("#")
    file = _file(path, scope, folder)
    fragment, defs = unquote(fragment), file.spec["$defs"]
    own = {} if path else {None: scope.root}
    if fragment and not fragment.startswith("/"):
        for entry, root in {**own, **defs}.items():
            if (anchored := _anchored(root, fragment)) is not None:
                return Place(file, entry, *anchored)
        fix = did_you_mean(fragment, defs).replace('"', '"#/$defs/', 1)
        raise _missing(ref, fix or f"add `$anchor: {fragment}` to a schema")

    steps = tuple(
        s.replace("~1", "/").replace("~0", "~") for s in fragment.split("/")[1:]
    )
    local = scope.root.get("$defs", {}) if own and isinstance(scope.root, dict) else {}
    by_name = len(steps) > 1 and steps[0] == "$defs"
    if by_name and steps[1] not in local:
        if steps[1] not in defs:
            raise _missing(
                ref, did_you_mean(steps[1], [*local, *defs], "define it in $defs")
            )
        return Place(file, steps[1], steps[2:], _follow(defs[steps[1]], steps[2:], ref))
    if not own:
        raise _missing(ref, f'name one of its types: "{path}#/$defs/NAME"')
    return Place(file, None, steps, _follow(scope.root, steps, ref))


def _file(path: str, scope: Scope, folder: SpecFolder) -> SpecFile:
    if not path:
        return scope.file
    target = scope.file.path_named_by(path)
    if re.match(r"[A-Za-z][\w+.-]*:|/|\\", path) or target.split("/")[0] == "..":
        fix = "copy the schema into a spec's $defs"
        raise Unresolved(
            "remote-reference", f'"{path}" is outside the specs folder', fix
        )
    if target not in folder.paths:
        fix = did_you_mean(
            target, folder.paths, 'a type of this file is "#/$defs/NAME"'
        )
        raise Unresolved("unresolved-reference", f'there is no spec "{target}"', fix)
    return folder.file(target)


def _missing(ref: str, fix: str) -> Unresolved:
    return Unresolved("unresolved-reference", f'"{ref}" points at no schema', fix)


def _follow(schema: Any, steps: tuple[str, ...], ref: str) -> Any:
    while steps:
        below = dict(_below(schema))
        step = next((s for s in (steps[:1], steps[:2]) if s in below), None)
        if step is None:
            known = ("/".join(s) for s in below)
            fix = 'a type is "#/$defs/NAME", and "#" is the schema that it stands in'
            raise _missing(ref, did_you_mean("/".join(steps[:2]), known, fix))
        schema, steps = below[step], steps[len(step) :]
    return schema


def _below(schema: Any) -> list[tuple[tuple[str, ...], Any]]:
    return [(tuple(map(str, steps)), child) for steps, child in k.located(schema)]


def _anchored(root: Any, anchor: str) -> tuple[tuple[str, ...], Any] | None:
    todo: list[tuple[tuple[str, ...], Any]] = [((), root)]
    for steps, schema in todo:
        if isinstance(schema, dict) and schema.get("$anchor") == anchor:
            return steps, schema
        todo += (((*steps, *step), member) for step, member in _below(schema))
    return None
