"""Runs every rule over a project, then drops ignored findings and merges repeated ones."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostic, Mark
from ...diagnostics.ids.lint import IDS
from ...documents import read_spans
from ...pipeline.project import Project
from ...text import decode_text
from .deprecation import deprecations
from .descriptions import long_description, missing_description
from .enums import should_be_enum
from .ignore_comments import RULES, IgnoreComments
from .parameters import linted_tool
from .risks import risky_string
from .similar import similar_tools
from .structure import deep_parameters, over_token_budget, undeclared_effect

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


def lint_findings(project: Project) -> list[Diagnostic]:
    """The compiler's errors and the rules' findings, by place, without the silenced."""
    files = [(project.config.specs / ts.file).as_posix() for ts in project.toolsets]
    spans = {f: read_spans(decode_text(Path(f).read_bytes()), f)[1] for f in files}
    ignores = {file: IgnoreComments(file, spans[file]) for file in files}
    problems = (finding for file in ignores.values() for finding in file.problems)
    own = project.config.levels.apply((*_findings(project), *problems))
    # The compiler's other warnings are for `generate` and `check` to give.
    compiled = (
        d for d in project.diagnostics if d.severity == "error" or d.id in RULES
    )

    tools = {tool.mark for toolset in project.toolsets for tool in toolset.tools}
    kept: dict[tuple[Mark, str, str], Diagnostic] = {}
    for finding in (*compiled, *own):
        mark = finding.mark or Mark("")
        if finding.id in IDS and mark.file in spans and mark not in tools:
            mark = spans[mark.file].key_of(mark)
            finding = finding._replace(mark=mark)
        if mark.file in ignores and ignores[mark.file].cover(finding.id, mark):
            continue
        # A shared type is spoken of once, whichever tools use it.
        about = finding.fix if finding.id in IDS else finding.message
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
            key if finding.id in IDS and finding.tool else finding, []
        ).append(finding)
    for first, *others in groups.values():
        if len(others) < _MAX_ALIKE:
            yield from (first, *others)
        else:
            lines = ", ".join(str(o.mark.line) for o in others[:_MAX_LINES] if o.mark)
            more = f"{len(others)} more like it, on lines {lines}{'…' * (len(others) > _MAX_LINES)}"
            yield first._replace(message=f"{first.message} ({more})")
