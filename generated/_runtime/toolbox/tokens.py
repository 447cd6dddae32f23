"""Estimates how many tokens a text takes, without a tokenizer."""

import re

# A run of Latin letters (a long one counts as several), up to three digits, a run of
# punctuation, or any one other character: Chinese costs about a token a character.
_PIECE = re.compile(
    r"[A-Za-z]{1,12}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,8}|[\u00c0-\u052f]{1,3}|\s{4,16}|\S"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}")
_SAME_KIND = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def estimate_tokens(text: str) -> int:
    """The estimate, which is never more than `len(text)`."""
    count = _PIECE.subn("", text)[1]
    for run in _LONG_RUN.findall(text):
        # Base64 changes case every second letter, and a tokenizer knows no words in it.
        if 3 * _SAME_KIND.subn("", run)[1] > len(run):
            count += max(len(run) * 7 // 10 - _PIECE.subn("", run)[1], 0)
    return count
