"""A target's key: read from the environment, checked, and kept out of all that is shown."""

import base64
import json
import os
import re
from datetime import UTC, datetime

from ..diagnostics import Diagnostic, Failure
from ..runtime.core.redaction import MARK, Redactor

_RECOGNISABLE = 12  # characters of a key, in a row, that give too much of it away
_HIDDEN = "[key]"
_PADDING = {
    r"\A\s|\s\Z": "begins or ends with a space or a line break",
    r"\A[\"']|[\"']\Z": "has quotes around it",
    r"(?i)\Abearer\s": 'begins with "Bearer"',
    r"[^!-~]": "holds a space, or a character that is invisible or not ASCII",
}


def read_key(variable: str | None) -> str:
    """Empty for an endpoint that is configured without one."""
    if variable is None:
        return ""
    key = os.environ.get(variable, "")
    if not key.strip():
        message = f"{variable} is {'empty' if variable in os.environ else 'not set'}"
        fix = f"export {variable}, or name another variable in api_key_env"
        raise Failure(Diagnostic("probe-missing-key", message, None, fix))
    for pattern, fault in _PADDING.items():
        if re.search(pattern, key):
            message = f"the key in {variable} {fault}, so it was not sent"
            fix = "set the variable to the key alone"
            raise Failure(Diagnostic("probe-padded-key", message, None, fix))
    return key


def expired_at(key: str) -> datetime | None:
    """When a JSON Web Token says that it ran out, if that is past."""
    try:
        _, claims, _ = key.split(".")
        seconds = json.loads(base64.urlsafe_b64decode(f"{claims}=="))["exp"]
        end = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, LookupError, TypeError, OverflowError, OSError):
        return None
    return end if end < datetime.now(UTC) else None


def redacted(text: str, key: str) -> str:
    """Some servers repeat the key in an error: whole, cut short, or with escapes in it."""
    starts = range(len(key) - _RECOGNISABLE + 1)
    pieces = [key[start : start + _RECOGNISABLE] for start in starts]
    return Redactor([key, pieces]).text(text).replace(MARK, _HIDDEN)
