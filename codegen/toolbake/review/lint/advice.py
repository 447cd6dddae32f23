"""Runs every rule over a project, and keeps what is worth saying."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostic, Mark
from ...diagnostics.ids.lint import IDS
from ...pipeline.project import Project
from ..source import Source
from .enums import should_be_enum
from .parameters import subject
from .risks import risky_string
from .silence import RULES, Silences
from .similar import similar_tools
from .structure import deep_parameters, over_token_budget, undeclared_effect
from .wording import long_description, missing_description

_OF_A_TOOL = (
    missing_description,
    long_description,
    should_be_enum,
    risky_string,
    deep_parameters,
    undeclared_effect,
)
_MAX_ALIKE = 3
_MAX_LINES = 8


def advice(project: Project) -> list[Diagnostic]:
    """The compiler's errors and the rules' findings, by place, without the silenced."""
    files = [(project.config.specs / ts.file).as_posix() for ts in project.toolsets]
    sources = {file: Source(Path(file).read_bytes()) for file in files}
    silences = {file: Silences(file, source) for file, source in sources.items()}
    problems = (found for file in silences.values() for found in file.problems)
    own = project.config.levels.apply((*_findings(project), *problems))
    # The compiler's other warnings are for `generate` and `check` to give.
    compiled = (
        d for d in project.diagnostics if d.severity == "error" or d.id in RULES
    )

    tools = {tool.mark for toolset in project.toolsets for tool in toolset.tools}
    kept: dict[tuple[Mark, str, str], Diagnostic] = {}
    for found in (*compiled, *own):
        mark = found.mark or Mark("")
        if found.id in IDS and mark.file in sources and mark not in tools:
            mark = sources[mark.file].key_of(mark)
            found = found._replace(mark=mark)
        if mark.file in silences and silences[mark.file].cover(found.id, mark):
            continue
        # A shared type is spoken of once, whichever tools use it.
        about = found.fix if found.id in IDS else found.message
        kept.setdefault((mark, found.id, about), found)
    merged = _merged(kept[key] for key in sorted(kept))
    return sorted(merged, key=lambda found: found.mark or Mark(""))


def _findings(project: Project) -> Iterator[Diagnostic]:
    subjects = [subject(ts.name, tool) for ts in project.toolsets for tool in ts.tools]
    for one in subjects:
        for rule in _OF_A_TOOL:
            yield from rule(one)
    yield from similar_tools(subjects)
    for toolset in project.toolsets:
        yield from over_token_budget(project, toolset)


def _merged(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Advice that many tools of one file get alike is given once, at the first of them."""
    groups: dict[Any, list[Diagnostic]] = {}
    for found in diagnostics:
        about = "" if found.id == "undeclared-effect" else found.message
        key = found.mark and found.mark.file, found.id, found.severity, about
        groups.setdefault(key if found.id in IDS and found.tool else found, []).append(
            found
        )
    for first, *others in groups.values():
        if len(others) < _MAX_ALIKE:
            yield from (first, *others)
        else:
            lines = ", ".join(str(o.mark.line) for o in others[:_MAX_LINES] if o.mark)
            more = f"{len(others)} more like it, on lines {lines}{'…' * (len(others) > _MAX_LINES)}"
            yield first._replace(message=f"{first.message} ({more})")
