"""Diagnostics as text, JSON or GitHub annotations, and colour for terminals."""

import argparse
import json
import os
import re
import sys
import unicodedata
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from ..diagnostics import Diagnostic, Failure, Mark

_COLOURS = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "good": "32",
    "bold": "1",
}
_SHOWN_COLUMNS = 120
# Config that does not parse may hold a key all the same.
_SECRET = re.compile(r"(?i)(key|token|secret|password)[\"']?\s*[:=]\s*[\"']")


def add_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=["text", "json", "github"],
        default="text",
        help="text on standard error (the default); JSON or GitHub annotations on standard output",
    )


def paint(text: str, style: str, stream: TextIO) -> str:
    """`text` in the colour of a severity, "good" or "bold", if `stream` is a terminal."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if plain or not stream.isatty():
        return text
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m"


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that none drives the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: repr(m[0])[1:-1], text)


def print_diagnostics(diagnostics: Iterable[Diagnostic], form: str = "text") -> None:
    if form == "json":
        listed = [as_json(found) for found in diagnostics]
        print(json.dumps({"diagnostics": listed}, ensure_ascii=False, indent=2))
        return
    _lines.cache_clear()
    diagnostics = list(diagnostics)
    secret = {d.mark.file for d in diagnostics if d.mark and d.id == "literal-key"}
    for found in diagnostics:
        if form == "github":
            print(_as_annotation(found))
        else:
            print(_as_text(found, secret), file=sys.stderr)


def print_failure(error: Failure | OSError | MemoryError, form: str = "text") -> None:
    if isinstance(error, OSError):
        mark = Mark(os.fsdecode(error.filename)) if error.filename else None
        fix = "check the path, its permissions and the free space on the disk"
        error = Failure(
            Diagnostic("file-error", error.strerror or str(error), mark, fix)
        )
    elif isinstance(error, MemoryError):
        fix = "free some, or split the largest spec"
        error = Failure(Diagnostic("build-failed", "out of memory", None, fix))
    print_diagnostics(error.diagnostics, form)


def as_json(found: Diagnostic) -> dict[str, Any]:
    mark = found.mark or Mark("")
    return {
        "id": found.id,
        "severity": found.severity,
        "message": found.message,
        "fix": found.fix or None,
        "file": mark.file or None,
        "line": mark.line or None,
        "column": mark.column or None,
        "tool": found.tool or None,
    }


def _sentence(found: Diagnostic) -> str:
    return f"{found.message}; {found.fix}" if found.fix else found.message


def _as_text(found: Diagnostic, secret: Container[str]) -> str:
    label = paint(f"{found.severity}[{found.id}]", found.severity, sys.stderr)
    place = f"{printable(str(found.mark))}: " if found.mark else ""
    excerpt = (
        _excerpt(found.mark) if found.mark and found.mark.file not in secret else ""
    )
    return f"{place}{label}: {printable(_sentence(found))}{excerpt}"


def _excerpt(mark: Mark) -> str:
    lines = _lines(mark.file) if mark.line else []
    if not 0 < mark.line <= len(lines):
        return ""
    if mark.file.endswith((".toml", ".json")) and _SECRET.search(lines[mark.line - 1]):
        return ""
    line, column = lines[mark.line - 1].replace("\t", " "), max(mark.column - 1, 0)
    start = max(0, column - _SHOWN_COLUMNS // 2) if len(line) > _SHOWN_COLUMNS else 0
    before = printable(line[start:column])
    width = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in before)
    shown = printable(line[start : start + _SHOWN_COLUMNS])
    return f"\n{mark.line:5} | {shown}\n      | {' ' * width}^"


@cache
def _lines(file: str) -> list[str]:
    try:
        data = Path(file).read_bytes()
        return re.split("\r?\n", data.decode(json.detect_encoding(data), "replace"))
    except (OSError, ValueError):
        return []  # a place that is no file, such as a git revision or a server


def _as_annotation(found: Diagnostic) -> str:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda m: f"%{ord(m[0]):02X}", text)

    mark = found.mark or Mark("")
    fields = {
        "file": mark.file,
        "line": mark.line,
        "col": mark.column,
        "title": found.id,
    }
    listed = ",".join(f"{k}={escaped(str(v), ':,')}" for k, v in fields.items() if v)
    level = "notice" if found.severity == "note" else found.severity
    return f"::{level} {listed}::{escaped(_sentence(found))}"
