"""Finds the typo behind a YAML error, such as a merge conflict or a full-width colon."""

import re
from collections.abc import Iterable, Iterator

from ..diagnostics import Diagnostic, Mark
from ..text import decode_text

_TYPOS = {
    r"^(<{7}|>{7})( |$)": "resolve the merge conflict",
    r"^```": "remove the Markdown fence",
    r"\$ref: +(?=#)": 'put the reference in quotes: an unquoted "#" starts a comment',
    r"^[ -]*[\w$]+(?=：)|[{,] *[\w$]+(?=：)": 'write ": " in place of the full-width colon',
    r"^[ -]*([\w$]+:)?(?=[\xa0\u3000])": "replace the no-break or full-width space with a plain one",
}


def with_likely_causes(
    diagnostics: Iterable[Diagnostic], data: bytes
) -> Iterator[Diagnostic]:
    """Point each error at a known typo on or above its line, since the parser notices one late."""
    lines: list[str] = []
    for problem in diagnostics:
        if problem.severity == "error" and problem.mark and problem.mark.line:
            lines = lines or decode_text(data, "replace").split("\n")
            last = min(problem.mark.line, len(lines))
            typos = (
                (Mark(problem.mark.file, number, typo.end() + 1), fix)
                for number in range(1 if problem.id == "syntax" else last, last + 1)
                for pattern, fix in _TYPOS.items()
                if (typo := re.search(pattern, lines[number - 1]))
            )
            mark, fix = next(typos, (problem.mark, problem.fix))
            problem = problem._replace(mark=mark, fix=fix)
        yield problem
