"""Small pieces of Python source: literals, docstrings and imports."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import groupby
from typing import Any, TypeVar

from .formatting import WIDTH, bracketed, portable

_T = TypeVar("_T")
_STANDARD = ("abc", "collections.abc", "typing")


def literal(value: Any) -> str:
    """JSON data, or a tuple, as Python in the quotes that black would give it."""
    if isinstance(value, dict):
        pairs = (f"{literal(key)}: {literal(member)}" for key, member in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    text = portable(repr(value))
    if text[0] != "'" or value.count('"') > value.count("'"):
        return text
    quoted = {"\\'": "'", '"': '\\"'}
    return '"{}"'.format(re.sub(r'\\.|"', lambda m: quoted.get(m[0], m[0]), text[1:-1]))


def wrapped(text: str, indent: int = 0) -> str:
    """`text` in lines that fit in a docstring at this indent."""
    room, lines = WIDTH - indent - 6, []
    first, *rest = text.strip().replace("\t", "    ").splitlines() or [""]
    dedented = textwrap.dedent("\n".join(map(str.rstrip, rest))).splitlines()
    for line in (first, *dedented):
        while len(line) > room and (space := _last_space(line, room)) > 0:
            lines.append(line[:space].rstrip())
            line = line[space:].lstrip()
        lines.append(line.rstrip())
    return "\n".join(lines)


def _last_space(line: str, room: int) -> int:
    """Where to break `line`: within `room`, or else after its first word."""
    start = len(line) - len(line.lstrip())
    return max(line.rfind(" ", start, room + 1), line.find(" ", start))


def docstring(text: str, indent: int = 0) -> str:
    """`text` in triple quotes, for a line that is already indented; empty for no text."""
    escaped = re.sub(r'\\|"(?="")|"\Z', r"\\\g<0>", wrapped(text, indent))
    if "\n" in escaped:
        escaped = textwrap.indent(escaped, " " * indent).lstrip() + "\n" + " " * indent
    return escaped and portable(f'"""{" " * escaped.startswith(chr(34))}{escaped}"""')


def used_names(source: str) -> set[str]:
    """The names that `source` reads, in the quoted types of `TypeAliasType` too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif getattr(getattr(node, "func", None), "id", "") == "TypeAliasType":
            value = node.args[1]  # type: ignore[attr-defined]
            if isinstance(value, ast.Constant) and isinstance(value.value, str):
                names |= used_names(value.value)
    return names


def import_lines(
    names: Iterable[str], homes: Mapping[str, str], indent: int = 0
) -> str:
    """The imports of those `names` that have a home, as isort would group and order them.

    A home is a module. With `{"B": ".common:A"}` the line is `from .common import A as B`.
    """

    def section(name: str) -> int:
        return 0 if homes[name] in _STANDARD else 2 if homes[name][0] == "." else 1

    def order(name: str) -> tuple[int, list[str], bool, bool, str, str]:
        home = homes[name].split(":")
        return (
            section(name),
            home,
            not name.isupper(),
            not name[0].isupper(),
            name.lower(),
            name,
        )

    blocks = []
    for _, block in groupby(sorted(homes.keys() & names, key=order), section):
        lines = []
        for home, members in groupby(block, homes.__getitem__):
            module, _, original = home.partition(":")
            items = [f"{original} as {name}" if original else name for name in members]
            line = bracketed(f"from {module} import (", items, ")", indent)
            lines.append(line if "\n" in line else line.replace("(", "")[:-1])
        blocks.append(f"\n{' ' * indent}".join(lines))
    return f"\n\n{' ' * indent}".join(blocks)


def runs_of(
    items: Iterable[_T], name: Callable[[_T], str], size: int
) -> Iterator[list[_T]]:
    """`items` in runs of about `size`. The names decide where, so a new item moves no other."""
    run: list[_T] = []
    for item in items:
        run.append(item)
        if sha256(name(item).encode()).digest()[0] % size == 0 or len(run) == 4 * size:
            yield run
            run = []
    if run:
        yield run
