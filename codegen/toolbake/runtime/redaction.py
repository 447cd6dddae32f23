"""Takes secrets out of a message, or out of parsed data, before anyone else reads it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .exact_json import RESULT_DECODER, exact_text

MARK = "[redacted]"
LONG = 8
"""A secret of this length is not inside other text by chance."""


class Redactor:
    """Each argument is a text or a number, or JSON data that holds them at any depth.

    Of `others`, which are less likely to be quoted, only the long ones are looked for.
    """

    def __init__(self, secrets: Any, others: Any = None) -> None:
        texts = [*_texts(secrets), *(t for t in _texts(others) if len(t) >= LONG)]
        spellings = {each for text in texts for each in _spellings(text)}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._pattern = "|".join(map(_pattern_of, longest_first))
        self._long = "|".join(re.escape(s) for s in longest_first if len(s) >= 2 * LONG)

    def text(self, text: str) -> str:
        return re.sub(self._pattern, MARK, text) if self._pattern else text

    def finds(self, value: Any) -> bool:
        return any(self.text(text) != text for text in self._pattern and _texts(value))

    def message(self, text: str) -> str:
        """A text that may be JSON, which then keeps its keys and stays JSON."""
        if not self._pattern or not text.lstrip().startswith(("{", "[")):
            return self.text(text)
        try:
            data = RESULT_DECODER.decode(text)
            safe = self.data(data)
            # A long secret can also be a key, as in {"<token>": "has expired"}.
            written = text if safe == data else exact_text(safe)
        except (ValueError, RecursionError):
            return self.text(text)
        return re.sub(self._long, MARK, written) if self._long else written

    def data(self, value: Any) -> Any:
        """JSON data with its values redacted. Its keys and its shape stay."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {key: self.data(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return MARK if is_number and self.text(str(value)) == MARK else value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple | set | frozenset):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
    elif value is not None and not isinstance(value, bool) and str(value).strip():
        yield str(value)


def _spellings(secret: str) -> set[str]:
    """The ways in which an error may quote a text: in JSON, Python, a URL or a page."""
    import html
    from urllib.parse import quote, quote_plus

    escaped, encoded = json.dumps(secret)[1:-1], secret.encode(errors="replace")
    return {
        secret,
        escaped,
        json.dumps(escaped)[1:-1],  # a JSON body, quoted in a JSON error
        escaped.replace("/", "\\/"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        repr(secret)[1:-1],
        repr(encoded)[2:-1],
        quote(encoded),
        quote(encoded, safe=""),
        quote_plus(encoded),
        html.escape(secret),
    }


def _pattern_of(spelling: str) -> str:
    """A short secret matches only as a word: the tenant "7" is not in the year 2027."""
    exact = re.escape(spelling)
    return exact if len(spelling) >= LONG else rf"(?<![^\W_]){exact}(?![^\W_])"
