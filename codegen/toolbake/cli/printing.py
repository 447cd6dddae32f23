"""Diagnostics as text, JSON or GitHub annotations, and colour and progress for terminals."""

import argparse
import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import chdir, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from ..diagnostics import Diagnostic, Failure, Mark
from ..text import decode_text

_COLOURS = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "good": "32",
    "bold": "1",
}
_SHOWN_COLUMNS = 120
_FEW_FILES = 4
_FOLDER = ContextVar("folder", default="")
# Config that does not parse may hold a key all the same.
_SECRET = re.compile(
    r"(?i)(key|token|secret|password)[\"']?\s*[:=]\s*[\"']"
    r"|\b(authorization|cookie|url|headers?|command|env)\b"
)


@contextmanager
def working_in(folder: str) -> Iterator[None]:
    """Change to `folder`. Diagnostics still name files from where the command was started."""
    token = _FOLDER.set(folder)
    try:
        with chdir(folder):
            yield
    finally:
        _FOLDER.reset(token)


def _place(diagnostic: Diagnostic) -> Mark:
    mark = diagnostic.mark or Mark("")
    if not (_FOLDER.get() and os.path.lexists(mark.file.partition("/")[0])):
        return mark  # it may be no file, but a git revision or a server
    return mark._replace(file=Path(_FOLDER.get(), mark.file).as_posix())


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
        listed = [as_json(diagnostic) for diagnostic in diagnostics]
        print(json.dumps({"diagnostics": listed}, ensure_ascii=False, indent=2))
        return
    _lines.cache_clear()
    diagnostics = list(diagnostics)
    secret = {d.mark.file for d in diagnostics if d.mark and d.id == "literal-key"}
    for diagnostic in diagnostics:
        if form == "github":
            print(_as_annotation(diagnostic))
        else:
            print(_as_text(diagnostic, secret), file=sys.stderr)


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


def as_json(diagnostic: Diagnostic) -> dict[str, Any]:
    mark = _place(diagnostic)
    return {
        "id": diagnostic.id,
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "fix": diagnostic.fix or None,
        "file": mark.file or None,
        "line": mark.line or None,
        "column": mark.column or None,
        "tool": diagnostic.tool or None,
    }


def _sentence(diagnostic: Diagnostic) -> str:
    return (
        f"{diagnostic.message}; {diagnostic.fix}"
        if diagnostic.fix
        else diagnostic.message
    )


def _as_text(diagnostic: Diagnostic, secret: Container[str]) -> str:
    label = paint(
        f"{diagnostic.severity}[{diagnostic.id}]", diagnostic.severity, sys.stderr
    )
    place = f"{printable(str(_place(diagnostic)))}: " if diagnostic.mark else ""
    excerpt = (
        _excerpt(diagnostic.mark)
        if diagnostic.mark and diagnostic.mark.file not in secret
        else ""
    )
    return f"{place}{label}: {printable(_sentence(diagnostic))}{excerpt}"


def _excerpt(mark: Mark) -> str:
    lines = _lines(mark.file) if mark.line else []
    if not 0 < mark.line <= len(lines):
        return ""
    line = lines[mark.line - 1].decode("utf-8", "replace").removesuffix("\r")
    if mark.file.endswith((".toml", ".json")) and _SECRET.search(line):
        return ""
    line, column = line.replace("\t", " "), max(mark.column - 1, 0)
    start = max(0, column - _SHOWN_COLUMNS // 2) if len(line) > _SHOWN_COLUMNS else 0
    before = printable(line[start:column])
    width = sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in before)
    shown = printable(line[start : start + _SHOWN_COLUMNS])
    return f"\n{mark.line:5} | {shown}\n      | {' ' * width}^"


@cache
def _lines(file: str) -> list[bytes]:
    """In UTF-8. A large file is slow to decode, and few of its lines are shown."""
    try:
        data = Path(file).read_bytes()
        if json.detect_encoding(data) != "utf-8":
            data = decode_text(data, "replace").encode()
        return data.split(b"\n")
    except (OSError, ValueError):
        return []  # a place that is no file, such as a git revision or a server


def _as_annotation(diagnostic: Diagnostic) -> str:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda m: f"%{ord(m[0]):02X}", text)

    mark = _place(diagnostic)
    fields = {
        "file": mark.file,
        "line": mark.line,
        "col": mark.column,
        "title": diagnostic.id,
    }
    listed = ",".join(f"{k}={escaped(str(v), ':,')}" for k, v in fields.items() if v)
    level = "notice" if diagnostic.severity == "note" else diagnostic.severity
    return f"::{level} {listed}::{escaped(_sentence(diagnostic))}"


@contextmanager
def progress_bar(
    label: str = "Compiling", least: int = _FEW_FILES + 1
) -> Iterator[Callable[[int, int], None]]:
    """It shows on a terminal, for a job of at least `least` steps."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return

    from rich.console import Console
    from rich.progress import Progress

    # No refreshing thread: the build forks its workers meanwhile.
    with Progress(
        console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task(label, visible=False)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, visible=total >= least, refresh=True
        )
