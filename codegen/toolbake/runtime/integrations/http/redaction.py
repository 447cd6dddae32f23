"""Keeping credentials, and the host's hidden values, out of what the model reads."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

from .styles import Pair, text_of

_MARK = "[redacted]"
_LONG = 8  # a text of this length is not in a reply by chance
_CREDENTIAL = re.compile(
    r"auth(?!or(?!iz))|token|secret|passw|session|signature|credential"
    r"|(^|api|access|[-_])key$|^sig$",
    re.IGNORECASE,
)


class Redaction:
    """`client` is what the client added to a request, and `host` the call's hidden values."""

    def __init__(self, client: Iterable[Pair], host: Iterable[Pair]) -> None:
        self._client = [part for pair in client for part in _parts(*pair)]
        self._host = [part for pair in host for part in _parts(*pair)]

    def of_error(self, text: str) -> str:
        """The text without any hidden value, or any value of the client's that may be secret."""
        secrets = [
            secret
            for name, secret in self._client
            if len(secret) >= _LONG or _CREDENTIAL.search(name)
        ]
        return _without(text, [*secrets, *(secret for _, secret in self._host)])

    def of_result(self, text: str) -> str:
        """The text without credentials. A result may well hold a tenant's id, so that stays."""
        secrets = [
            secret
            for name, secret in (*self._client, *self._host)
            if len(secret) >= _LONG and _CREDENTIAL.search(name)
        ]
        return _without(text, secrets)


def hidden_values(full: Any, shown: Any, name: str = "") -> Iterator[Pair]:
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
        yield name, text_of(full)


def _parts(name: str, text: str) -> Iterator[Pair]:
    """`Bearer abc` also gives `abc`, and Basic's base64 the user and the password."""
    yield name, text
    if match := re.fullmatch(r"([A-Za-z][\w-]*) +(\S+)", text):
        yield name, match[2]
        if match[1].lower() == "basic":
            with suppress(ValueError):
                user, password = base64.b64decode(match[2]).decode().split(":", 1)
                # Some APIs take the key as the user, with no password or a dummy one.
                is_key = len(password) <= 1
                yield from (
                    [(name, user)] if is_key else [("user", user), (name, password)]
                )


def _without(text: str, secrets: Iterable[str]) -> str:
    spellings = {
        spelling for secret in secrets if secret for spelling in _spellings(secret)
    }
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) >= _LONG:
            text = text.replace(spelling, _MARK)
        else:  # only as a word: the tenant "7" is not in the year 2027
            word = rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])"
            text = re.sub(word, _MARK, text)
    return text


def _spellings(secret: str) -> set[str]:
    """The ways in which a server may echo a text: in JSON, a URL or a page."""
    escaped, encoded = json.dumps(secret)[1:-1], secret.encode(errors="replace")
    return {
        secret,
        escaped,
        json.dumps(escaped)[1:-1],  # a JSON body, quoted in a JSON error
        escaped.replace("/", "\\/"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(encoded),
        quote(encoded, safe=""),
        quote_plus(encoded),
        html.escape(secret),
    }
