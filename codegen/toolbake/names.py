"""Turns users' names into the names of toolsets, of definitions, and on the wire.

Which of these a language reserves is for its back end to say.
"""

import re
import unicodedata
import zlib
from collections.abc import Container
from functools import lru_cache

_MAX_LENGTH = 80


@lru_cache(maxsize=4096)
def identifier(text: str) -> str:
    """`text` with `_` for what a Unicode identifier cannot hold: `a-b` gives `a_b`."""
    text = unicodedata.normalize("NFKC", text[:_MAX_LENGTH])
    if text.isascii():
        return re.sub(r"\W+", "_", text)
    # Unicode 3.2, which every Python carries, so that no name depends on the version.
    kept = (
        (
            c
            if unicodedata.ucd_3_2_0.category(c) != "Cn" and f"a{c}".isidentifier()
            else " "
        )
        for c in text
    )
    return re.sub(" +", "_", "".join(kept))


def _with_lead(name: str, lead: str) -> str:
    return name if name[:1].isidentifier() else f"{lead}{name}".rstrip("_")


def unique(name: str, taken: Container[str], joint: str = "_") -> str:
    """`name`, or else the first of name_2, name_3... that is free."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{joint}{number}"
    return candidate


def module_name(stem: str) -> str:
    """The module of a spec file: `My-Tools.yaml` gives `my_tools`."""
    return _with_lead(identifier(stem.lower()), "tools_")


@lru_cache(maxsize=4096)
def class_part(text: str) -> str:
    """`get_weather` and `getWeather` give `GetWeather`. It may start with a digit."""
    parts = identifier(text).split("_")
    joined = "".join(part[:1].upper() + part[1:] for part in parts)
    return unicodedata.normalize("NFKC", joined)


def class_name(text: str) -> str:
    return _with_lead(class_part(text), "Type")


def portable_name(name: str, lead: str) -> str:
    """A spelling that every provider takes: a letter, then up to 63 of `A-Za-z0-9_`."""
    letters = unicodedata.normalize("NFKD", name)
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    spelling = re.sub(r"[^A-Za-z0-9_]+", "_", letters).strip("_")
    if not spelling or len(spelling) > 64 - len(lead) - 1:
        return distinct_name(spelling or lead, name, lead)
    return spelling if spelling[0].isalpha() else f"{lead}_{spelling}"


def distinct_name(portable: str, name: str, lead: str) -> str:
    """`portable` plus a checksum of `name`, so that no other name decides the spelling."""
    stem = portable if portable[0].isalpha() else f"{lead}_{portable}"
    return f"{stem[:55]}_{zlib.crc32(name.encode()):08x}"


SHORT_NAME = 50
"""Characters. They leave room for a server's name."""


def short_name(name: str) -> str:
    """A long name's start, its end and a checksum. It is SHORT_NAME long."""
    start = portable_name(name, "tool")[:20]
    end = re.sub(r"[^A-Za-z0-9_]+", "_", name)[-20:]
    return f"{start}_{end}_{zlib.crc32(name.encode()):08x}"


def wire_definition(name: str) -> str:
    """A class's name under `$defs`, where a reference must be plain ASCII."""
    return name if name.isascii() else distinct_name("Type", name, "Type")


def definition_pointer(name: str) -> str:
    return f"#/$defs/{wire_definition(name)}"
