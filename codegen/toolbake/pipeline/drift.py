"""How the output folders differ from a build."""

import difflib
from collections.abc import Iterable, Iterator
from itertools import islice
from os.path import commonprefix
from pathlib import Path

from ..diagnostics import Diagnostic, Mark
from ..output import Output
from ..text import decode_text
from .build import Build

_SHOWN_LINES = 60
_SHOWN_COLUMNS = 200
_COMPARED_LINES = 1000  # difflib takes quadratic time


def drift(build: Build) -> Iterator[tuple[Diagnostic, str]]:
    """Each changed, missing or orphaned file, with the start of its diff."""
    for language, output in build.outputs.items():
        yield from _drift(output, build.files[language])


def _drift(output: Output, wanted: Iterable[str]) -> Iterator[tuple[Diagnostic, str]]:
    for name in (*output.staged(), *output.orphans(wanted)):
        path, staged = output.folder / name, output.staging / name
        if not staged.exists():
            message = "orphaned: no spec gives this file"
        else:
            message = (
                "changed: not what the specs give" if path.is_file() else "missing"
            )
        fix = "run `toolbake generate` and commit the result"
        diagnostic = Diagnostic("stale-output", message, Mark(path.as_posix()), fix)
        yield diagnostic, _diff(_lines(path), _lines(staged), path.as_posix())


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        return []
    return decode_text(path.read_bytes(), "replace").split("\n")


def _diff(old: list[str], new: list[str], name: str) -> str:
    end = len(commonprefix([old, new])) + _COMPARED_LINES
    lines = difflib.unified_diff(
        old[:end], new[:end], f"a/{name}", f"b/{name}", lineterm=""
    )
    shown = [line[:_SHOWN_COLUMNS] for line in islice(lines, _SHOWN_LINES)]
    return "\n".join(shown + ["..."] * any(lines))
