"""The exact check of a value against JSON Schema. Importing this loads jsonschema-rs."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import jsonschema_rs

_SHELL_SAFE = re.compile(r"[\w@%+:,./][\w@%+=:,./-]*")
_SQL_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,62}")
# A root, a home folder, a drive or stream, a control character, or a step up. Windows reads
# `\` as `/` and ignores dots and spaces at the end of a name.
_LEAVES_FOLDER = re.compile(r"^[/\\~]|[:\x00-\x1f\x7f]|(?:^|[/\\])\.\.[. ]*(?:[/\\]|$)")


class Format(NamedTuple):
    accepts: Callable[[str], bool]
    words: str


SINK_FORMATS = {
    "shell-safe": Format(
        lambda text: bool(_SHELL_SAFE.fullmatch(text)),
        "one word of letters, digits and _@%+=:,./- that does not start with - or =",
    ),
    "sql-identifier": Format(
        lambda text: bool(_SQL_IDENTIFIER.fullmatch(text)),
        "an SQL identifier: up to 63 ASCII letters, digits and _, not starting with a digit",
    ),
    "relative-path": Format(
        lambda text: bool(text) and not _LEAVES_FOLDER.search(text),
        'a relative path inside its folder, with no ".." and no ":"',
    ),
}
"""String formats for values that go to a shell, SQL or a file system. No value is altered."""

_FORMATS = {name: format.accepts for name, format in SINK_FORMATS.items()}
_RUNS = 32


def compile_schema(schema: Any) -> jsonschema_rs.Draft202012Validator:
    """A validator that checks formats and never fetches anything."""
    return jsonschema_rs.Draft202012Validator(
        schema, formats=_FORMATS, validate_formats=True, offline=True
    )


def matches(pattern: str, text: str) -> bool:
    return _pattern_validator(pattern).is_valid(text)


@lru_cache(maxsize=1024)
def _pattern_validator(pattern: str) -> jsonschema_rs.Draft202012Validator:
    return compile_schema({"pattern": pattern})


def refused_members(
    holder: Any, accepts: Callable[[Any], bool], start: int = 0
) -> Iterator[Any]:
    """The index or key of each member of a list or object that `accepts` refuses, lazily.

    It is given a list or object of some of the members: long runs first, so that a good member
    costs no call of its own. The items of a list before `start` are not looked at.
    """
    if isinstance(holder, list):
        return _refused(range(start, len(holder)), lambda run: accepts(holder[run]))
    keys = list(holder)
    indexes = _refused(
        range(len(keys)), lambda run: accepts({key: holder[key] for key in keys[run]})
    )
    return (keys[index] for index in indexes)


def _refused(span: range, accepts: Callable[[slice], bool]) -> Iterator[int]:
    size = len(span) // _RUNS + 1 if len(span) > _RUNS else 1
    for start in span[::size]:
        stop = min(start + size, span.stop)
        if not accepts(slice(start, stop)):
            yield from [start] if size == 1 else _refused(range(start, stop), accepts)
