"""Advice on specs that compile. A rule is a function from tools to findings.

This runs every rule over a project, then drops ignored findings and merges repeated ones.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostic, Mark, did_you_mean
from ...diagnostics.ids import LINT_IDS
from ...documents import read_spans
from ...documents.spans import Spans
from ...pipeline.project import Project
from ...text import decode_text
from .parameters import linted_tool
from .strings import risky_string, should_be_enum
from .tools import (
    deep_parameters,
    deprecations,
    long_description,
    missing_description,
    over_token_budget,
    similar_tools,
    undeclared_effect,
)

_TOOL_RULES = (
    missing_description,
    long_description,
    should_be_enum,
    risky_string,
    deep_parameters,
    undeclared_effect,
)
_MAX_ALIKE = 3
_MAX_LINES = 8
_RULES = {*LINT_IDS, "unsatisfiable"} - {"bad-ignore"}
_ADDRESSED = re.compile(r"#\s*toolbake:\s*(?=ignore)")
_DIRECTIVE = re.compile(r"ignore(-file)?\[([^\]]+)\]")


def lint_findings(project: Project) -> list[Diagnostic]:
    """The compiler's errors and the rules' findings, by place, without the silenced."""
    files = [(project.config.specs / ts.file).as_posix() for ts in project.toolsets]
    spans = {f: read_spans(decode_text(Path(f).read_bytes()), f)[1] for f in files}
    ignores = {file: _IgnoreComments(file, spans[file]) for file in files}
    problems = (finding for file in ignores.values() for finding in file.problems)
    own = project.config.levels.apply((*_findings(project), *problems))
    # The compiler's other warnings are for `generate` and `check` to give.
    compiled = (
        d for d in project.diagnostics if d.severity == "error" or d.id in _RULES
    )

    tools = {tool.mark for toolset in project.toolsets for tool in toolset.tools}
    kept: dict[tuple[Mark, str, str], Diagnostic] = {}
    for finding in (*compiled, *own):
        mark = finding.mark or Mark("")
        if finding.id in LINT_IDS and mark.file in spans and mark not in tools:
            mark = spans[mark.file].key_of(mark)
            finding = finding._replace(mark=mark)
        if mark.file in ignores and ignores[mark.file].cover(finding.id, mark):
            continue
        # A shared type is spoken of once, whichever tools use it.
        about = finding.fix if finding.id in LINT_IDS else finding.message
        kept.setdefault((mark, finding.id, about), finding)
    merged = _merged(kept[key] for key in sorted(kept))
    return sorted(merged, key=lambda finding: finding.mark or Mark(""))


def _findings(project: Project) -> Iterator[Diagnostic]:
    tools = [linted_tool(ts.name, tool) for ts in project.toolsets for tool in ts.tools]
    for one in tools:
        for rule in _TOOL_RULES:
            yield from rule(one)
    yield from similar_tools([each for each in tools if not each.tool.deprecated])
    yield from deprecations(tools)
    for toolset in project.toolsets:
        yield from over_token_budget(project, toolset)


def _merged(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Advice that many tools of one file get alike is given once, at the first of them."""
    groups: dict[Any, list[Diagnostic]] = {}
    for finding in diagnostics:
        about = "" if finding.id == "undeclared-effect" else finding.message
        key = finding.mark and finding.mark.file, finding.id, finding.severity, about
        groups.setdefault(
            key if finding.id in LINT_IDS and finding.tool else finding, []
        ).append(finding)
    for first, *others in groups.values():
        if len(others) < _MAX_ALIKE:
            yield from (first, *others)
        else:
            lines = ", ".join(str(o.mark.line) for o in others[:_MAX_LINES] if o.mark)
            more = f"{len(others)} more like it, on lines {lines}{'…' * (len(others) > _MAX_LINES)}"
            yield first._replace(message=f"{first.message} ({more})")


class _IgnoreComments:
    """One file's `# toolbake: ignore[id, ...]` and `# toolbake: ignore-file[id, ...]` comments.

    `problems` are those that cannot be followed.
    """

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
        if id in _RULES:
            self._lines.setdefault(id, []).append(lines)
        else:
            fix = did_you_mean(id, _RULES, f"the rules are {', '.join(sorted(_RULES))}")
            self._report(f'"{id}" is not a lint rule', mark, fix)

    def _report(self, message: str, mark: Mark, fix: str) -> None:
        self.problems.append(Diagnostic("bad-ignore", message, mark, fix, "warning"))

    def cover(self, id: str, mark: Mark) -> bool:
        return any(mark.line in lines for lines in self._lines.get(id, ()))
