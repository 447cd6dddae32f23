"""Users' text as Python literals, and finished source: imports found, black run."""

import ast
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

import black
from black.mode import TargetVersion

_WIDTH = 88
_MODE = black.Mode(target_versions={TargetVersion.PY311}, line_length=_WIDTH)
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
    text = repr(value)
    return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text


def docstring(text: str, indent: int = 0) -> str:
    """`text` in triple quotes, for a line that is already indented; empty for no text."""
    escaped = text.strip().replace("\r\n", "\n").replace("\\", "\\\\")
    escaped = re.sub(r'"(?="")|"\Z', r"\\\g<0>", escaped.replace("\t", "    "))
    escaped = re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", lambda m: _escape(m[0]), escaped)
    room = _WIDTH - indent - 6
    lines = [
        part.rstrip()
        for line in escaped.split("\n")
        for part in (_wrapped(line, room) if len(line) > room else [line])
    ]
    if len(lines) == 1:
        return f'"""{" " * lines[0].startswith(chr(34))}{lines[0]}"""' * bool(lines[0])
    body = "\n".join(line and " " * indent + line for line in lines[1:])
    return (
        f'"""{" " * lines[0].startswith(chr(34))}{lines[0]}\n{body}\n{" " * indent}"""'
    )


def _wrapped(line: str, room: int) -> list[str]:
    parts = textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False)
    return parts or [""]


def _escape(character: str) -> str:
    return character.encode("unicode_escape").decode()


def portable(source: str) -> str:
    """What `repr` escapes depends on Python's Unicode version. Each carries 3.2's tables."""

    def spelled(found: re.Match[str]) -> str:
        category = unicodedata.ucd_3_2_0.category(found[0])
        return _escape(found[0]) if category[0] in "CZ" else found[0]

    return re.sub(r"[^\x00-\x7f]", spelled, source)


def used_names(source: str) -> set[str]:
    """The names that `source` reads, in the quoted types of `TypeAliasType` too."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif (
            isinstance(node, ast.Call)
            and getattr(node.func, "id", "") == "TypeAliasType"
        ):
            value = node.args[1]
            if isinstance(value, ast.Constant) and isinstance(value.value, str):
                names |= used_names(value.value)
    return names


def import_lines(names: Iterable[str], homes: Mapping[str, str]) -> str:
    """The imports of those `names` that have a home, as isort would group and order them."""

    def section(name: str) -> int:
        return 0 if homes[name] in _STANDARD else 2 if homes[name][0] == "." else 1

    def order(name: str) -> tuple[int, str, bool, bool, str]:
        return (
            section(name),
            homes[name],
            not name.isupper(),
            name.islower(),
            name.lower(),
        )

    blocks = []
    for _, block in groupby(sorted(homes.keys() & names, key=order), section):
        modules = groupby(block, homes.__getitem__)
        lines = (f"from {home} import {', '.join(found)}" for home, found in modules)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def formatted(source: str) -> str:
    # `format_str` makes a second pass, which takes as long and changes nothing in such code.
    return black._format_str_once(portable(source), mode=_MODE)
