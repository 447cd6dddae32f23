"""Containers that remember where their members stood, and the limits on a document."""

import math
from decimal import Context, Decimal
from typing import Any

from ..diagnostics import Diagnostic, Failure, Mark

MAX_BYTES = 64 << 20
MAX_DEPTH = 128
MAX_DIGITS = 400


class Map(dict[str, Any]):
    __slots__ = ("key_marks", "mark", "marks")

    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self.marks: dict[str, Mark] = {}
        self.key_marks: dict[str, Mark] = {}

    def add(self, key: str, key_mark: Mark, value: Any, mark: Mark) -> None:
        if key in self:
            first = self.key_marks[key].line
            message = f'"{key}" is given twice (first on line {first})'
            raise Failure(Diagnostic("duplicate-key", message, key_mark, "remove one"))
        self[key], self.key_marks[key], self.marks[key] = value, key_mark, mark


class Seq(list[Any]):
    __slots__ = ("mark", "marks")

    def __init__(self, mark: Mark) -> None:
        self.mark = mark
        self.marks: list[Mark] = []


def syntax_error(message: str, mark: Mark, fix: str) -> Failure:
    return Failure(Diagnostic("syntax", message, mark, fix))


def too_large(message: str, mark: Mark, fix: str = "split it") -> Failure:
    return Failure(Diagnostic("too-large", message, mark, fix))


def too_deep(mark: Mark) -> Failure:
    message = f"nested more than {MAX_DEPTH} levels deep"
    return Failure(Diagnostic("too-deep", message, mark, "flatten it"))


def number(text: str, mark: Mark, warnings: list[Diagnostic]) -> int | float:
    """The value of a number's text. A whole one that a float would change is an int."""
    whole = text.lstrip("+-").isdigit()
    if len(text) > MAX_DIGITS or not (whole or math.isfinite(float(text))):
        fix = "write a smaller one, or quote it"
        raise syntax_error(f"{text[:20]} is not a number that JSON can hold", mark, fix)
    if whole:
        return int(text)
    exact, value = Context(MAX_DIGITS, traps=[]).create_decimal(text), float(text)
    if exact == Decimal(repr(value)):
        return value
    if exact == int(exact):
        return int(exact)
    message = f"{text[:40]} is read as {value!r}"
    fix = "write that, or make the value a string"
    warnings.append(Diagnostic("rounded-number", message, mark, fix, "warning"))
    return value
