"""Estimates how many tokens a text takes, without a tokenizer."""

import re

# A run of Latin letters (a long one counts as several), up to three digits, a run of
# punctuation, or any one other character: Chinese costs about a token a character.
_PIECE = re.compile(
    r"[A-Za-z]{1,12}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,8}|[\u00c0-\u052f]{1,3}|\s{4,16}|\S"
)


def estimate_tokens(text: str) -> int:
    """The estimate, which is never more than `len(text)`."""
    return _PIECE.subn("", text)[1]
