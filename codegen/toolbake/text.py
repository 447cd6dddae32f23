"""A user's file as text."""

import json


def decode_text(data: bytes | bytearray, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 or UTF-32 as Windows tools write them, without a byte order mark."""
    return data.decode(json.detect_encoding(data), errors)
