"""JSON as data with positions.

The json module judges the text, at C speed; a second pass over its tokens, which may then
take the grammar for granted, records where each value stands.
"""

import json
import re
from typing import Any

from ..diagnostics import Diagnostic, Mark
from ..text import decode_text
from .marked import MAX_DEPTH, Map, Seq, number, syntax_error, too_deep

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# Any space up to the last line break in it.
_BREAKS = r"((?:[ \t\r,]*+\n)++)?[ \t\r,]*+"
# A value or a bracket, after its key if it has one.
_MEMBER = re.compile(
    rf"{_BREAKS}(?:({_STRING})(\s*+:\s*+))?({_STRING}|[\[\]{{}}]|[^\s,\]}}]+)"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS = {"true": True, "false": False, "null": None}


def read_json(data: bytes, file: str, warnings: list[Diagnostic] | None = None) -> Any:
    try:
        text = decode_text(data)
        if not text.strip():
            return None
        json.loads(text, parse_int=str, object_hook=bool)  # nothing is kept
    except UnicodeDecodeError as error:
        mark = Mark(file, data.count(b"\n", 0, error.start) + 1, 1)
        raise syntax_error("not UTF-8 text", mark, "save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        fix = (
            "JSON has double quotes only, no comments and no comma after a last member"
        )
        if error.msg == "Extra data":
            fix = "a file holds one value; put several in a [list], with commas"
        raise syntax_error(
            error.msg, Mark(file, error.lineno, error.colno), fix
        ) from None
    except RecursionError:
        raise too_deep(Mark(file, 1, 1)) from None
    return _with_marks(text, file, [] if warnings is None else warnings)


def _with_marks(text: str, file: str, warnings: list[Diagnostic]) -> Any:
    """One flat loop, as an API description can have a million values."""
    new_mark = tuple.__new__
    top = Seq(Mark(file))
    holder: Any = top
    outer: list[Any] = []
    line, line_break = 1, -1
    names: dict[str, str] = {}  # keys recur, so each is decoded and kept once
    for member in _MEMBER.finditer(text):
        breaks, key, colon, token = member.groups()
        if breaks:
            line, line_break = line + breaks.count("\n"), member.end(1) - 1
        if token in "]}":
            holder = outer.pop()
            continue
        if key:
            key_mark = new_mark(Mark, (file, line, member.start(2) - line_break))
            if "\n" in colon:
                line += colon.count("\n")
                line_break = member.start(3) + colon.rindex("\n")
        mark = new_mark(Mark, (file, line, member.start(4) - line_break))
        if len(outer) >= MAX_DEPTH:
            raise too_deep(mark)
        value: Any
        if token[0] == '"':
            value = _text(token, mark) if "\\" in token else token[1:-1]
        elif token in "[{":
            value = Seq(mark) if token == "[" else Map(mark)
        else:
            value = _WORDS[token] if token in _WORDS else number(token, mark, warnings)
        if key:
            name = names.get(key) or names.setdefault(key, _text(key, key_mark))
            holder.add(name, key_mark, value, mark)
        else:
            holder.append(value)
            holder.marks.append(mark)
        if token in "[{":
            outer.append(holder)
            holder = value
    return top[0]


def _text(token: str, mark: Mark) -> str:
    """Only an escape can give half of a surrogate pair: the file's decoding refuses others."""
    text: str = json.loads(token)
    if not text.isascii() and _SURROGATE.search(text):
        raise syntax_error(
            "half of a surrogate pair", mark, "write the whole character"
        )
    return text
