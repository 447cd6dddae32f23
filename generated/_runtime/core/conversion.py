"""What a Validator and the converters of real_types.py tell each other through pydantic."""

from collections.abc import Iterator
from typing import Any, Final

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .faults import Path

LEAVE_OUT: Final = object()


class JsonContext:
    """The validation context of JSON data, in which None is null and not "left out"."""

    converts = True
    """False while only the shape of a value is checked."""
    converted = False
    """Whether any value has become one of Python's or the user's types."""
    refusals_left = -1
    """Converting stops when this comes to 0, since each refusal keeps a traceback."""
    respells = False
    """Whether the data is a handler's result, in which converters look for `Respelling`s."""


FAIL_FAST: Final = JsonContext()
"""The context of data that needs no converter, and of which only the verdict is wanted."""


class Findings(ValueError):
    """What a converter has to say about places in its value."""

    def __init__(self, findings: list[tuple[Path, Any]]) -> None:
        self.findings = findings


class Refusal(Findings):
    """Each finding is a message for the model."""


class Respelling(Findings):
    """Each finding is the value to put there, or LEAVE_OUT."""


def findings_in(error: ValidationError, data: Any) -> Iterator[tuple[Path, Any]]:
    """The findings of all converters, with their paths from the top of `data`."""
    for detail in error.errors(include_url=False):
        if isinstance(cause := detail.get("ctx", {}).get("error"), Findings):
            start = path_of(detail, data)
            yield from (((*start, *path), finding) for path, finding in cause.findings)


def path_of(detail: ErrorDetails, data: Any) -> Path:
    """An error's place in `data`. pydantic's `loc` also holds the names of a union's members."""
    path = []
    for step in detail["loc"]:
        if data is detail["input"]:
            break
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            path.append(step)
            data = data[step]
    missing = detail["loc"][-1:] if detail["type"] == "missing" else ()
    return (*path, *missing)
