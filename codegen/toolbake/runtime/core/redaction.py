"""Takes secrets out of a message, parsed data or an exception, before anyone else reads it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .json_data import RESULT_DECODER, exact_text

MARK = "[redacted]"
LONG = 8
"""A secret of this length is not inside other text by chance, unless it is a word."""

_AFTER_ESCAPE = r"(?s).*(%[0-9A-Fa-f]{2}|\\[nrt])"
_WORDS = r"(([A-Z]?[a-z]{1,15}|[A-Z]{1,15})([-_ ]|\Z)){1,4}"


class Redactor:
    """Each argument is a text or a number, or JSON data that holds them at any depth.

    Of `others`, which are less likely to be quoted, only the long ones are looked for.
    """

    def __init__(self, secrets: Any, others: Any = None) -> None:
        texts = [*_texts(secrets), *(t for t in _texts(others) if len(t) >= LONG)]
        self._spellings = {each for text in texts for each in _spellings(text)}

    def text(self, text: str) -> str:
        return _marked(text, self._spans(text))

    def finds(self, value: Any) -> bool:
        return any(map(self._spans, _texts(value) if self._spellings else ()))

    def message(self, text: str) -> str:
        """A text that may hold JSON, whole or by the line, which keeps its keys and stays JSON."""
        # An escape can hide a secret: Go writes "&" as \u0026.
        if not (self._spellings and ("\\u" in text or self._spans(text))):
            return text
        if around := self._around_json(text):
            before, written, after = around
            return self.text(before) + written + self._lines(after)
        return self._lines(text)

    def data(self, value: Any) -> Any:
        """JSON data, or a file's bytes, with its values redacted. Its shape stays."""
        if not self._spellings:
            return value
        if isinstance(value, str):
            return self.message(value)
        if isinstance(value, bytes):
            return self.text(value.decode("latin-1")).encode("latin-1")
        if isinstance(value, dict):
            return {self._key(key): self.data(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return MARK if is_number and self.text(str(value)) == MARK else value

    def error(self, error: Exception) -> Exception:
        """The exception, or one to raise in its place if it or its causes quote a secret."""
        from traceback import format_exception

        if not self._spellings:
            return error
        trace = "".join(format_exception(error)).rstrip()
        if not self.finds([trace, error.args]):
            return error
        return RuntimeError(f"an exception that quotes a secret:\n{self.text(trace)}")

    def _key(self, key: Any) -> Any:
        """A key stays, unless it holds what is no name, as in `{"<token>": "has expired"}`."""
        if not isinstance(key, str) or len(key) < 2 * LONG:
            return key
        spans = [(a, b) for a, b in self._spans(key) if b - a >= 2 * LONG]
        return _marked(key, [(a, b) for a, b in spans if not is_words(key[a:b])])

    def _lines(self, text: str) -> str:
        if any("\n" in text[start:end] for start, end in self._spans(text)):
            return self.text(text)
        lines = []
        for line in text.split("\n"):
            before, written, after = self._around_json(line) or (line, "", "")
            lines.append(self.text(before) + written + self.text(after))
        return "\n".join(lines)

    def _around_json(self, text: str) -> tuple[str, str, str] | None:
        """What is before the text's first JSON value, that value redacted, and the rest."""
        if not (opening := re.search(r'[{\[]|\A"(?=.*"\s*\Z)', text)):
            return None
        start, spans = opening.start(), self._spans(text)
        try:
            data, end = RESULT_DECODER.raw_decode(text, start)
            if any(a <= start < b or a < end <= b for a, b in spans):
                return None  # the brackets are part of a secret
            safe = self.data(data)
            is_same = safe == data and not any(start < a < end for a, _ in spans)
            written = text[start:end] if is_same else exact_text(safe)
        except (ValueError, RecursionError):
            return None
        return text[:start], written, text[end:]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans = []
        for spelling in self._spellings:
            start = text.find(spelling)
            while start >= 0:
                end = start + len(spelling)
                if not _is_in_word(text, start, end):
                    spans.append((start, end))
                start = text.find(spelling, end)
        return spans


def is_words(text: str) -> bool:
    """As `standard` and `read-only` are, and `hunter2` is not."""
    return re.fullmatch(_WORDS, text) is not None


def _is_in_word(text: str, start: int, end: int) -> bool:
    """The tenant "7" is not in the year 2027, and "standard" is not in "standardise"."""
    found, before = text[start:end], text[max(start - 3, 0) : start]
    if len(found) < LONG:
        goes_on = str.isalnum
    elif len(found) < 2 * LONG and (found.isalpha() or found.isdigit()):
        goes_on = str.isalpha if found.isalpha() else str.isdigit
    else:
        return False
    return goes_on(text[end : end + 1]) or (
        goes_on(before[-1:]) and not re.fullmatch(_AFTER_ESCAPE, before)
    )


def _marked(text: str, spans: list[tuple[int, int]]) -> str:
    """Spans that overlap get one mark."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MARK]
        done = max(done, end)
    return "".join(parts) + text[done:]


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
    in_urls = quote(encoded), quote(encoded, safe=""), quote_plus(encoded)
    return {
        secret,
        escaped,
        json.dumps(escaped)[1:-1],  # a JSON body, quoted in a JSON error
        escaped.replace("/", "\\/"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        repr(secret)[1:-1],
        # As a KeyError shows a text that holds both kinds of quote.
        *(repr(f"'\"{text}")[4:-1] for text in (secret, escaped, repr(secret)[1:-1])),
        repr(encoded)[2:-1],
        *in_urls,
        *(re.sub("%..", lambda escape: escape[0].lower(), url) for url in in_urls),
        quote(in_urls[1]),  # a URL in the query of another
        html.escape(secret),
    }
