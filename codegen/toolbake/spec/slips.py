"""Slips of typing and pasting that YAML misreads, found in the text behind an error."""

import re
from collections.abc import Iterable, Iterator

from ..diagnostics import Diagnostic, Mark

_SLIPS = {
    r"^(<{7}|>{7})( |$)": "resolve the merge conflict",
    r"^```": "remove the Markdown fence",
    r"\$ref: +(?=#)": 'put the reference in quotes: an unquoted "#" starts a comment',
    r"^[ -]*[\w$]+(?=：)|[{,] *[\w$]+(?=：)": 'write ": " in place of the full-width colon',
    r"^[ -]*([\w$]+:)?(?=[\xa0\u3000])": "replace the no-break or full-width space with a plain one",
}


def with_causes(found: Iterable[Diagnostic], data: bytes) -> Iterator[Diagnostic]:
    """An error on a line with a slip gets that as its fix. The parser notices one only later."""
    lines: list[str] = []
    for problem in found:
        if problem.severity == "error" and problem.mark and problem.mark.line:
            lines = lines or data.decode("utf-8-sig", "replace").split("\n")
            last = min(problem.mark.line, len(lines))
            slips = (
                (Mark(problem.mark.file, number, slip.end() + 1), fix)
                for number in range(1 if problem.id == "syntax" else last, last + 1)
                for pattern, fix in _SLIPS.items()
                if (slip := re.search(pattern, lines[number - 1]))
            )
            mark, fix = next(slips, (problem.mark, problem.fix))
            problem = problem._replace(mark=mark, fix=fix)
        yield problem
