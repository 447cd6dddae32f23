"""Pieces of Python source in black's style: statements, literals, docstrings and imports.

Only statements that are long or hold escapes go through black. To format whole files with it
would double the time of the Python back end, and miss the build goals in docs/benchmarks.md.
"""

import ast
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from hashlib import sha256
from itertools import groupby
from typing import Any, TypeVar

WIDTH = 88
_NEEDS_NO_ESCAPE = re.compile(r"[\w ./:-]*", re.ASCII)
_NOT_PLAIN_ASCII = re.compile(r"[^\n -~]")
_EXPONENT = re.compile(r"\de\+")


def formatted(source: str, width: int = WIDTH) -> str:
    import black  # slow to import, and a cache may spare it
    from black.mode import TargetVersion

    mode = black.Mode(target_versions={TargetVersion.PY311}, line_length=width)
    # `format_str` adds a second pass, which changes nothing in such code, and for which the goal
    # for a large API has no room. black's version is pinned, so its private name stays.
    return black._format_str_once(portable(source), mode=mode)


def portable(source: str) -> str:
    """With each invisible character as its escape, whatever Python's Unicode version."""

    def spelled(match: re.Match[str]) -> str:
        invisible = unicodedata.ucd_3_2_0.category(match[0])[0] in "CZ"
        return match[0].encode("unicode_escape").decode() if invisible else match[0]

    return _NOT_PLAIN_ASCII.sub(spelled, source)


def formatted_statement(statement: str) -> str:
    """A statement of one line, or a docstring, as black would write it."""
    line = portable(statement)
    if line.lstrip().startswith('"""'):
        plain = "\\" not in line and '""""' not in line
    else:
        if '"' not in line and "\\" not in line:
            line = line.replace("'", '"')
        plain = fits(line) and not (
            "'" in line or "\\" in line or _EXPONENT.search(line)
        )
    return line if plain else by_black(line)


@lru_cache(maxsize=4096)
def by_black(statement: str) -> str:
    """One statement, or the first line of a class or a function, at any indent."""
    indent = " " * (len(statement) - len(statement.lstrip()))
    source = statement.replace(f"\n{indent}", "\n").lstrip()
    body = "\n    pass" * source.endswith(":")
    text = formatted(source + body, WIDTH - len(indent)).rstrip().removesuffix(body)
    return textwrap.indent(text, indent)


def fits(line: str) -> bool:
    if line.isascii():
        return len(line) <= WIDTH
    from black.strings import str_width

    return str_width(line) <= WIDTH


def bracketed(head: str, items: Iterable[str], tail: str, indent: int = 0) -> str:
    """`f(`, `a`, `b` and `)` give `f(a, b)`, broken into lines if that is too long.

    black would break it in the same way, but too slowly for the goal of a clean build.
    """
    items, margin = list(items), " " * indent
    if "\n" not in (joined := ", ".join(items)):
        if fits(f"{margin}{head}{joined}{tail}"):
            return f"{head}{joined}{tail}"
        if (
            head.endswith("(")
            and not head.endswith(" (")
            and fits(f"{margin}    {joined}")
        ):
            return f"{head}\n{margin}    {joined}\n{margin}{tail}"  # a call or a `def`
    body = "".join(f"\n{margin}    {item}," for item in items)
    return f"{head}{body}\n{margin}{tail}"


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
    if type(value) is str and _NEEDS_NO_ESCAPE.fullmatch(value):
        return f'"{value}"'
    text = portable(repr(value))
    if text[0] != "'" or value.count('"') > value.count("'"):
        return text
    quoted = {"\\'": "'", '"': '\\"'}
    return '"{}"'.format(re.sub(r'\\.|"', lambda m: quoted.get(m[0], m[0]), text[1:-1]))


def wrapped(text: str, indent: int = 0) -> str:
    """`text` in lines that fit in a docstring at this indent."""
    room, lines = WIDTH - indent - 6, []
    first, *rest = text.strip().replace("\t", "    ").splitlines() or [""]
    dedented = rest and textwrap.dedent("\n".join(map(str.rstrip, rest))).splitlines()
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
