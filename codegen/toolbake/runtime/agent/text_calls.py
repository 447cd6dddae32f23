"""Calls that a model wrote as its text, because its server did not parse them.

Only a text that consists of calls and nothing else counts. These forms are read:

    {"name": "f", "arguments": {...}}       also as a list, or several in a row
    ```json ... ```   <tool_call>...</tool_call>   [TOOL_CALLS]...   <|python_tag|>...
    [TOOL_CALLS]f[ARGS]{...}                Mistral
    <function=f>{...}</function>            Llama
    <function=f><parameter=a>1</parameter></function>        Qwen
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ..core.json_data import DECODER, exact_text

_MARKERS = ("```", "<tool_call>", "</tool_call>", "<|python_tag|>", "[TOOL_CALLS]")
_OPENINGS = (*_MARKERS, "<function=", "{", "[")
_TAGS = "|".join(map(re.escape, _MARKERS[1:]))
_BETWEEN = re.compile(rf"(?:[\s;]+|```(?:json|tool_call)?|{_TAGS})*+")
_NAMED = re.compile(r"<function=([^<>\s]+)>\s*|([\w.-]+)\[ARGS\]\s*")
_PARAMETER = re.compile(r"<parameter=([^<>\s]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
_FUNCTION_END = re.compile(r"\s*</function>")
_CALL_KEYS = {"name", "arguments", "parameters", "type", "id"}


def may_be_call(beginning: str) -> bool:
    """Whether a text that begins like this could turn out to be a call."""
    start = beginning.lstrip()
    return any(start.startswith(o) or o.startswith(start) for o in _OPENINGS)


def calls_in_text(text: str) -> list[tuple[str, str]]:
    """The name and the JSON text of each call; none if the text holds anything else."""
    if not may_be_call(text[:200]):
        return []
    try:
        return list(_read_calls(text))
    except (ValueError, RecursionError):
        return []


def _read_calls(text: str) -> Iterator[tuple[str, str]]:
    position = 0
    while (position := _after(_BETWEEN, text, position)) < len(text):
        named = _NAMED.match(text, position)
        if named is None:
            value, position = DECODER.raw_decode(text, position)
            yield from map(_from_object, value if isinstance(value, list) else [value])
            continue
        arguments, position = _read_arguments(text, named.end())
        if named[1]:
            position = _after(_FUNCTION_END, text, position)
        yield named[1] or named[2], arguments


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    if match is None:
        raise ValueError("not a call")
    return match.end()


def _read_arguments(text: str, position: int) -> tuple[str, int]:
    if text.startswith("{", position):
        _, end = DECODER.raw_decode(text, position)
        return text[position:end], end
    members = []  # every value is text here; `repair` reads numbers and lists from it
    while parameter := _PARAMETER.match(text, position):
        members.append(f"{json.dumps(parameter[1])}:{json.dumps(parameter[2])}")
        position = parameter.end()
    return "{" + ",".join(members) + "}", position


def _from_object(value: Any) -> tuple[str, str]:
    if type(value) is dict and value.keys() - {"type", "id"} == {"function"}:
        value = value["function"]
    if type(value) is not dict or not value.keys() <= _CALL_KEYS:
        raise ValueError("not a call")
    (key,) = value.keys() & {"arguments", "parameters"}
    name, arguments = value.get("name"), value[key]
    if not isinstance(name, str) or not isinstance(arguments, (dict, str)):
        raise ValueError("not a call")
    return name, arguments if isinstance(arguments, str) else exact_text(arguments)


class HeldText:
    """Holds a stream's text back for as long as it may turn out to be a call."""

    def __init__(self, active: bool) -> None:
        self._active = active
        self._pieces: list[str] = []
        self._beginning = ""

    def feed(self, piece: str) -> str:
        """The text that can be shown now."""
        self._pieces.append(piece)
        self._beginning = (self._beginning + piece).lstrip()[:20]
        self._active = self._active and may_be_call(self._beginning)
        return "" if self._active else self.release()

    def release(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return text
