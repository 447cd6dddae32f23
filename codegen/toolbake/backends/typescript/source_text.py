"""Users' names and text as TypeScript identifiers, literals and comments."""

import json
import re
import textwrap
from collections.abc import Iterable
from typing import Any

_WIDTH = 100
_RESERVED = frozenset(
    "arguments await break case catch class const continue debugger default delete do else "
    "enum eval export extends false finally for function if implements import in instanceof "
    "interface let new null package private protected public return static super switch this "
    "throw true try typeof var void while with yield undefined require exports".split()
)
# JavaScript ends a line at the last two as well.
_LINE_BREAK = re.compile("\r\n|[\n\r\u2028\u2029]")


def literal(value: Any) -> str:
    """JSON, which is also a TypeScript value and a literal type."""
    text = json.dumps(value, ensure_ascii=False)
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def json_string(value: Any) -> str:
    """A string that holds `value` as JSON: `{"a": 1}` gives `'{"a":1}'`.

    In an object literal a key `__proto__` would set the prototype; `JSON.parse` keeps it as data.
    """
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "'"


def member_name(name: str) -> str:
    """A key of an interface. Unquoted, `new(...)` would declare a constructor."""
    plain = re.fullmatch(r"[A-Za-z_$][\w$]*", name, re.ASCII) and name != "new"
    return name if plain else literal(name)


def variable_name(name: str) -> str:
    """A toolset's or a target's name as a variable. Exports keep the name itself."""
    return f"{name}$" if name in _RESERVED else name


def doc_comment(text: str, tags: Iterable[str] = (), indent: int = 0) -> str:
    """A JSDoc comment, for a line that is already indented; empty if there is nothing to say."""
    room = _WIDTH - indent - 7
    text = "\n".join((text.strip(), *tags)).strip().replace("*/", "*\\/")
    # A comment that begins so would switch off the type check of the next line.
    text = re.sub(
        r"@(?=ts-)", "\\@", re.sub(r"[\x00-\x09\x0b\x0c\x0e-\x1f\x7f]", " ", text)
    )
    lines = [
        part.rstrip()
        for line in _LINE_BREAK.split(text)
        for part in (_wrapped(line, room) if len(line) > room else [line])
    ]
    if len(lines) == 1:
        return lines[0] and f"/** {lines[0]} */"
    return f"\n{' ' * indent}".join(
        ("/**", *(f" * {line}".rstrip() for line in lines), " */")
    )


def _wrapped(line: str, room: int) -> list[str]:
    return textwrap.wrap(
        line, room, break_long_words=False, break_on_hyphens=False
    ) or [""]
