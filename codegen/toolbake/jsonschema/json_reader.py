"""JSON as data with positions.

The json module judges the text, at C speed; a second pass over its tokens, which may then
take the grammar for granted, records where each value stands.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..diagnostics import Diagnostic
from .marked import MAX_DEPTH, Map, Mark, Seq, number, syntax_error, too_deep

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s,:\[\]{}]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORDS = {"true": True, "false": False, "null": None}


def read_json(data: bytes, file: str, warnings: list[Diagnostic] | None = None) -> Any:
    try:
        text = data.decode(json.detect_encoding(data))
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
    tokens = _tokens(text, file)
    return _value(*next(tokens), tokens, 1, [] if warnings is None else warnings)


def _tokens(text: str, file: str) -> Iterator[tuple[str, Mark]]:
    line, line_start = 1, 0
    for token in _TOKEN.finditer(text):
        if token[0] == "\n":
            line, line_start = line + 1, token.end()
        else:
            yield token[0], Mark(file, line, token.start() - line_start + 1)


def _value(
    token: str,
    mark: Mark,
    tokens: Iterator[tuple[str, Mark]],
    depth: int,
    warnings: list[Diagnostic],
) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep(mark)
    if token == "{":
        mapping = Map(mark)
        while (key := next(tokens))[0] != "}":
            member = next(tokens)
            mapping.add(
                _text(*key),
                key[1],
                _value(*member, tokens, depth + 1, warnings),
                member[1],
            )
        return mapping
    if token == "[":
        members = Seq(mark)
        while (member := next(tokens))[0] != "]":
            members.append(_value(*member, tokens, depth + 1, warnings))
            members.marks.append(member[1])
        return members
    if token in _WORDS:
        return _WORDS[token]
    return _text(token, mark) if token[0] == '"' else number(token, mark, warnings)


def _text(token: str, mark: Mark) -> str:
    text: str = json.loads(token) if "\\" in token else token[1:-1]
    if _SURROGATE.search(text):
        raise syntax_error(
            "half of a surrogate pair", mark, "write the whole character"
        )
    return text
