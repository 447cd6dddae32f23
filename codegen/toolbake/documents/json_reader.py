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
# A value or a bracket, after its key if it has one.
_MEMBER = re.compile(
    rf"[\s,]*+(?:({_STRING})\s*+:\s*+)?({_STRING}|[\[\]{{}}]|[^\s,\]}}]+)"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS = {"true": True, "false": False, "null": None}


def read_json(data: bytes, file: str, warnings: list[Diagnostic] | None = None) -> Any:
    try:
        text = decode_text(data)
        if not text.strip():
            return None
        json.loads(text, parse_int=str)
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
    line, line_break, counted = 1, -1, 0
    for member in _MEMBER.finditer(text):
        key, token = member.groups()
        if token in "]}":
            holder = outer.pop()
            continue
        for group in (1, 2) if key else (2,):
            start = member.start(group)
            if breaks := text.count("\n", counted, start):
                line, line_break = line + breaks, text.rfind("\n", counted, start)
            counted, mark = start, new_mark(Mark, (file, line, start - line_break))
            if group == 1:
                key_mark = mark
        if len(outer) >= MAX_DEPTH:
            raise too_deep(mark)
        value: Any
        if token[0] == '"':
            value = _text(token, mark)
        elif token in "[{":
            value = Seq(mark) if token == "[" else Map(mark)
        else:
            value = _WORDS[token] if token in _WORDS else number(token, mark, warnings)
        if key:
            holder.add(_text(key, key_mark), key_mark, value, mark)
        else:
            holder.append(value)
            holder.marks.append(mark)
        if token in "[{":
            outer.append(holder)
            holder = value
    return top[0]


def _text(token: str, mark: Mark) -> str:
    text: str = json.loads(token) if "\\" in token else token[1:-1]
    if not text.isascii() and _SURROGATE.search(text):
        raise syntax_error(
            "half of a surrogate pair", mark, "write the whole character"
        )
    return text
