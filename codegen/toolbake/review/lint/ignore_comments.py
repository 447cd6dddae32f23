"""`# toolbake: ignore[id, ...]` and `# toolbake: ignore-file[id, ...]` comments."""

import re
import sys

from ...diagnostics import Diagnostic, Mark, did_you_mean
from ...diagnostics.ids.lint import IDS
from ...documents.spans import Spans

RULES = {*IDS, "unsatisfiable"} - {"bad-ignore"}

_ADDRESSED = re.compile(r"#\s*toolbake:\s*(?=ignore)")
_DIRECTIVE = re.compile(r"ignore(-file)?\[([^\]]+)\]")


class IgnoreComments:
    """Those of one file. `problems` are the comments that cannot be followed."""

    def __init__(self, file: str, spans: Spans) -> None:
        self._lines: dict[str, list[range]] = {}
        self.problems: list[Diagnostic] = []
        for position, comment in spans.comments:
            if not (start := _ADDRESSED.search(comment)):
                continue
            mark = spans.mark(file, position)
            if not (directive := _DIRECTIVE.match(comment, start.end())):
                fix = "write `# toolbake: ignore[ID]` or `# toolbake: ignore-file[ID]`"
                self._report("this comment names no rule", mark, fix)
                continue
            lines = range(sys.maxsize) if directive[1] else spans.lines_under(mark)
            for id in directive[2].replace(",", " ").split():
                self._add(id, lines, mark)

    def _add(self, id: str, lines: range, mark: Mark) -> None:
        if id in RULES:
            self._lines.setdefault(id, []).append(lines)
        else:
            fix = did_you_mean(id, RULES, f"the rules are {', '.join(sorted(RULES))}")
            self._report(f'"{id}" is not a lint rule', mark, fix)

    def _report(self, message: str, mark: Mark, fix: str) -> None:
        self.problems.append(Diagnostic("bad-ignore", message, mark, fix, "warning"))

    def cover(self, id: str, mark: Mark) -> bool:
        return any(mark.line in lines for lines in self._lines.get(id, ()))
