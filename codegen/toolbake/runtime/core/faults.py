"""What is wrong with a call's arguments, in a form that a model can act on."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeAlias

__all__ = ["InvalidArguments"]

JsonPath: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

MAX_FAULTS = 20
LEAVE_OUT = "leave it out"
"""This advice is reworded for a target on which every key must be written."""
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_TYPE = "(?:string|integer|number|boolean|array|object|null)"
_WRONG_TYPE = re.compile(f"must be {_TYPE}(?: or {_TYPE})*, not ")


@dataclass(frozen=True, slots=True)
class Fault:
    path: JsonPath
    message: str
    suggestion: str = ""

    @property
    def field(self) -> str:
        """The path as text, such as `steps[2].op`; empty for the arguments as a whole."""
        return _path_text(self.path)

    def __str__(self) -> str:
        text = f"{self.field}: {self.message}" if self.path else self.message
        return f"{text} ({self.suggestion})" if self.suggestion else text


MORE_FAULTS = Fault((), "there are more faults than these")
"""Ends the faults of a value that has over MAX_FAULTS. The rest are not looked for."""


@dataclass(frozen=True, slots=True)
class Repair:
    """One thing that was mended in a call. It holds none of the call's values."""

    path: JsonPath
    kind: Literal["text", "name", "absent", "list", "parsed", "case"]
    message: str

    @property
    def field(self) -> str:
        """The path as text, such as `steps[2].op`; empty for the call as a whole."""
        return _path_text(self.path)

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.path else self.message


def dropped_by(repairs: Iterable[Repair]) -> list[str]:
    """The fields that these repairs left out of a call."""
    return [repair.field for repair in repairs if repair.kind == "absent"]


def _path_text(path: JsonPath) -> str:
    steps = (f"[{s}]" if isinstance(s, int) else f".{s[:100]}" for s in path)
    return "".join(steps).removeprefix(".")


class HostValueError(ValueError):
    """A value of `toolbox.given` is missing or wrong. The text never holds the value."""


class InvalidArguments(ValueError):
    """A value that its schema forbids. `faults` lists what is wrong."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = first_faults(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "; ".join(map(str, self.faults))


def first_faults(faults: Iterable[Fault]) -> tuple[Fault, ...]:
    """Up to MAX_FAULTS of them, and then MORE_FAULTS if there is another."""
    found = tuple(islice(faults, MAX_FAULTS + 1))
    return found if len(found) <= MAX_FAULTS else (*found[:-1], MORE_FAULTS)


def is_type_fault(fault: Fault) -> bool:
    return bool(_WRONG_TYPE.match(fault.message))


def refusal(path: JsonPath, message: str, suggestion: str = "") -> InvalidArguments:
    return InvalidArguments([Fault(path, message, suggestion)])


def short_json(value: object, limit: int = 60) -> str:
    """A value as short JSON, for a message."""
    text = ""
    start = value[:limit] if isinstance(value, str) else value
    for piece in _ENCODER.iterencode(start):  # lazily, since the value may be huge
        text += piece
        if len(text) > limit:
            return f"{text[:limit]}…"
    return text
