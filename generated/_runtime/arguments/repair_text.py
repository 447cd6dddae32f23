"""Reads JSON text that has a slip with one clear meaning. Nothing is ever completed."""

import re
from typing import Any

from .faults import InvalidArguments, Path, Repair
from .json_input import MAX_SIZE, read_text

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
# A string, which may be cut off; a comma that opens a list; or a comma that ends one.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[{]\s*+,|,(?=\s*+[\]}])', re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|.)", re.DOTALL)
_KNOWN_ESCAPES = frozenset('"\\/bfnrt')
# Beside an unknown escape these have two readings: is `C:\data\new` broken by a newline?
# And `\'` may be an apostrophe, or a backslash before one. So may a line's last backslash.
_DOUBTFUL_ESCAPES = frozenset("\\/bfnrt'\r\n")
_BREAKS = str.maketrans({"\n": "\\n", "\r": "\\r", "\t": "\\t"})


def read_repairing(text: str, path: Path = ()) -> tuple[Any, list[Repair]]:
    r"""`{"a": "tea\_cup",}` gives `{"a": "tea\\_cup"}` and two repairs.

    Raises InvalidArguments if the text is not JSON even then.
    """
    try:
        return read_text(text), []
    except InvalidArguments:
        if len(text) > MAX_SIZE:
            raise
        done: dict[str, None] = {}
        if fenced := _FENCE.fullmatch(text.strip()):
            text, done["removed a code fence"] = fenced[1], None
        text = _TOKEN.sub(lambda token: _repaired_token(token[0], done), text)
        if not done:
            raise
    return read_text(text), [Repair(path, "text", message) for message in done]


def _repaired_token(token: str, done: dict[str, None]) -> str:
    if token == ",":
        done["removed a trailing comma"] = None
        return ""
    if not token.startswith('"'):
        return token
    escapes = {escape for escape in _ESCAPE.findall(token) if len(escape) == 1}
    if escapes - _KNOWN_ESCAPES:
        if escapes & _DOUBTFUL_ESCAPES:
            return token
        done["kept the backslash of an unknown escape"] = None
        token = _ESCAPE.sub(_with_backslash_kept, token)
    if (escaped := token.translate(_BREAKS)) != token:
        done["escaped a raw line break or tab"] = None
    return escaped


def _with_backslash_kept(escape: re.Match[str]) -> str:
    known = len(escape[1]) > 1 or escape[1] in _KNOWN_ESCAPES
    return escape[0] if known else f"\\{escape[0]}"
