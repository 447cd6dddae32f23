"""What passing on a service's reply needs: exact numbers, its status's meaning, no credential.

A result is the model's to read unaltered, so it loses only what is surely a credential. An
error loses whatever may be one.
"""

import base64
import json
import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from os.path import isabs
from typing import Any, NoReturn, TypeAlias

from ..core.calls import TemporaryError, ToolError
from ..core.json_data import RESULT_DECODER, is_inexact
from ..core.model import to_data
from ..core.redaction import LONG, Redactor, is_words

NamedText: TypeAlias = tuple[str, str]
"""A name and its value, such as those of a header, a cookie or a query parameter."""

TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504)

_CREDENTIAL = re.compile(
    r"(auth|authori[sz]ation|authentication|token|secret|passw(or)?d|passphrase|signature"
    r"|credentials?|sess(ion)?(.?id)?|jwt|key|(\b|_)(sig|sid|pwd|pass|pat))$",
    re.IGNORECASE,
)
_NO_CREDENTIAL = re.compile(
    r"(sort|order|group|partition|primary|project|idempotency|page|next).?(key|token)$",
    re.IGNORECASE,
)
_NEAR_CREDENTIAL = re.compile(
    r"auth(?!or(?!i[sz]))|token|secret|passw|session|signature|credential|api.?key",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(mode|type|method|scheme|version|region|scope|user(.?id)?|name|email|expires)$",
    re.IGNORECASE,
)
_DATE_OR_VERSION = re.compile(r"\d{4}-\d\d-\d\d([-.][a-z]+)?|v?\d{1,4}(\.\d{1,4})+")


class Credentials:
    """`sent` is what the client and the host added to a call. `secrets` were named as such."""

    def __init__(self, sent: Iterable[NamedText], secrets: Mapping[str, str]) -> None:
        self._sure: list[str] = []
        self._possible: list[str] = []
        for name, text in _with_parts(sent):
            if is_credential(name, text):
                self._sure.append(text)
            elif len(text) >= LONG and not _is_plain(text):
                self._possible.append(text)
        for name, text in _with_parts(secrets.items()):
            # A command's variables also hold its settings, such as a folder.
            is_setting = _is_plain(text) or isabs(text)
            is_sure = is_credential(name, text) or not is_setting
            (self._sure if is_sure else self._possible).append(text)

    @cached_property
    def in_result(self) -> Redactor:
        return Redactor(None, self._sure)

    @cached_property
    def in_error(self) -> Redactor:
        return Redactor([self._sure, self._possible])

    def raise_without(self, error: Exception) -> NoReturn:
        """Raise the error, or its like with no credential. A ToolError keeps its kind."""
        redactor = self.in_error
        if (safe := redactor.error(error)) is error:
            raise error
        if isinstance(error, ToolError):
            error.message = redactor.message(str(getattr(error, "message", error)))
            error.suggestion = error.suggestion and redactor.text(str(error.suggestion))
            error.args, safe = (error.message,), error
        raise safe from None

    def in_link(self, address: Iterable[str]) -> Redactor:
        """A link repeats the request's address, where a key can go by any name."""
        return Redactor(None, [self._sure, set(address) & set(self._possible)])


def parsed_json(text: str) -> tuple[Any, str | None]:
    """The data, or the text if it is not JSON; and `Relayed.json_text`, if a float lost digits."""
    try:
        if not is_inexact(data := RESULT_DECODER.decode(text)):
            return data, None
        return to_data(json.loads(text)), text  # that refuses what no float can hold
    except (ValueError, RecursionError):
        return text, None


def status_error(message: str, response: Any, has_begun: bool) -> ToolError:
    """For an HTTP reply that is no success. A TemporaryError if another try may succeed.

    `has_begun` says that an earlier request of the same call was taken.
    """
    status, wait = response.status_code, retry_after(response.headers)
    if status in TEMPORARY_STATUSES:
        # Only 429 says that nothing was done. A proxy can send 503 after the server has acted.
        was_refused = status == 429 and not has_begun
        return TemporaryError(message, retry_after=wait, may_have_run=not was_refused)
    return ToolError(message, f"Try again in {math.ceil(wait)} s." if wait else None)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date. A date is measured by the server's own clock."""
    text = headers.get("retry-after", "")
    with suppress(ValueError):
        if math.isfinite(seconds := float(text)):
            return max(seconds, 0)
    if (until := _timestamp(text)) is None:
        return None
    return max(until - (_timestamp(headers.get("date", "")) or time.time()), 0)


def _timestamp(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(text):
            return mktime_tz(date)
    return None


def hidden_values(full: Any, shown: Any, name: str = "") -> Iterator[NamedText]:
    """The keys and texts that a call has in `full`, and not in the model's own `shown`."""
    if isinstance(full, dict):
        visible = shown if isinstance(shown, dict) else {}
        for key, member in full.items():
            yield from hidden_values(member, visible.get(key), key)
    elif isinstance(full, list):
        for index, item in enumerate(full):
            is_visible = isinstance(shown, list) and index < len(shown)
            yield from hidden_values(item, shown[index] if is_visible else None, name)
    elif shown is None and full is not None and not isinstance(full, bool):
        yield name, str(full)


def is_credential(name: str, text: str) -> bool:
    """`X-Auth-Token` holds one, `X-Auth-Mode` does not, and `X-Auth-Data` may."""
    if _NO_CREDENTIAL.search(name) or _SETTING.search(name):
        return False
    if _CREDENTIAL.search(name):
        return True
    return (
        bool(_NEAR_CREDENTIAL.search(name)) and len(text) >= LONG and not is_words(text)
    )


def _is_plain(text: str) -> bool:
    return (text.isalpha() and is_words(text)) or bool(_DATE_OR_VERSION.fullmatch(text))


def _with_parts(values: Iterable[NamedText]) -> Iterator[NamedText]:
    """`Bearer abc` also gives `abc`, Basic's base64 the password, and a URL its password."""
    for name, text in values:
        yield name, text.strip()
        if match := re.match(r"[\w+]+://[^/:@]*:([^/@]+)@", text):
            yield "password", match[1]
        match = re.fullmatch(r"([A-Za-z][\w-]*) +(\S+)", text)
        if match and (match[1] in ("Bearer", "Basic") or _CREDENTIAL.search(name)):
            yield "token", match[2]
            if match[1].lower() == "basic":
                with suppress(ValueError):
                    user, password = base64.b64decode(match[2]).decode().split(":", 1)
                    # Some APIs take the key as the user, with no password or a dummy one.
                    yield "user", user
                    yield "password", user if len(password) <= 1 else password
