"""String formats for values that go to a shell, SQL or a file system. No value is altered."""

import re
from collections.abc import Callable
from typing import NamedTuple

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
