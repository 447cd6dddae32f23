"""Reads JSON text that has a slip with one clear meaning. Nothing is ever completed."""

import re
from typing import Any

from .faults import InvalidArguments, Path, Repair
from .json_input import MAX_SIZE, read_text

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_KNOWN_ESCAPE = r'["\\/bfnrt]|u[0-9A-Fa-f]{4}'
# Text that needs no repair, and then what may: a string, which may be cut off; a comma that
# opens a list; or a comma that ends one.
_TOKEN = re.compile(
    rf"""((?:[^"\[{{,]++|,(?!\s*+[\]}}])|[\[{{](?!\s*+,)
    |"(?:[^"\\\n\r\t]++|\\(?:{_KNOWN_ESCAPE}))*+")*+)
    ("(?:[^"\\]++|\\.)*+"?|[\[{{]\s*+,|,|\Z)""",
    re.DOTALL | re.VERBOSE,
)
_MOST_TOKENS = 10_000
_UNKNOWN_ESCAPE = re.compile(rf"\\(?!{_KNOWN_ESCAPE})")
# Beside an unknown escape these have two readings: is `C:\data\new` broken by a newline?
# And `\'` may be an apostrophe, or a backslash before one. So may a line's last backslash.
_DOUBTFUL_ESCAPE = re.compile(r"\\[\\/bfnrt'\r\n]")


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
        if text.lstrip().startswith(("{", "[", '"')):
            text = _TOKEN.sub(
                lambda m: m[1] + _repaired_token(m[2], done), text, _MOST_TOKENS
            )
        if not done:
            raise
    return read_text(text), [Repair(path, "text", message) for message in done]


def _repaired_token(token: str, done: dict[str, None]) -> str:
    if token == ",":
        done["removed a trailing comma"] = None
        return ""
    if not token.startswith('"'):
        return token
    if _UNKNOWN_ESCAPE.search(token.replace("\\\\", "..")):
        if _DOUBTFUL_ESCAPE.search(token):
            return token
        done["kept the backslash of an unknown escape"] = None
        token = "\\\\".join(_UNKNOWN_ESCAPE.split(token))
    escaped = token.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
    if escaped != token:
        done["escaped a raw line break or tab"] = None
    return escaped
