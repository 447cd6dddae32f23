"""Finds what a command's arguments name, or says what there is."""

import os
from collections.abc import Collection
from pathlib import Path

from ..config import Config, TargetSetting
from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from ..ir import ToolsetSpec, ToolSpec
from ..lower.targets import BUILT_IN, ResolvedTarget, resolve_targets
from ..spec.files import module_of
from .project import Project

_LISTED = 20


def find_toolset(project: Project, name: str) -> ToolsetSpec:
    toolsets = {toolset.name: toolset for toolset in project.toolsets if toolset.tools}
    if module_of(name) not in toolsets:
        raise _not_found(project, "toolset with tools", name, toolsets)
    return toolsets[module_of(name)]


def find_tool(project: Project, name: str) -> tuple[ToolsetSpec, ToolSpec]:
    """By its name, its key in the spec, or `toolset.key`."""
    by_label = {f"{s.name}.{t.key}": (s, t) for s in project.toolsets for t in s.tools}
    labels = [label for label, (_, t) in by_label.items() if name in (t.name, t.key)]
    if name in by_label or len(labels) == 1:
        return by_label.get(name) or by_label[labels[0]]
    if labels:
        message, fix = (
            f'several tools are called "{name}"',
            f"name {' or '.join(labels)}",
        )
        raise Failure(Diagnostic("not-found", message, None, fix))
    raise _not_found(
        project, "tool", name, [tool.name for _, tool in by_label.values()]
    )


def find_target(project: Project, name: str) -> ResolvedTarget:
    """One of the project's, or else a built-in one, to try before adding it."""
    own = {target.endpoint.name: target for target in project.targets}
    if name in own:
        return own[name]
    if name not in BUILT_IN:
        raise _not_found(project, "target", name, {*own, *BUILT_IN})
    return resolve_targets([TargetSetting(name, Mark(""))])[0]


def package_path(config: Config) -> str:
    """The output folder as it is imported from the project's root, or from its `src`."""
    parts = Path(os.path.relpath(config.output, config.root)).parts
    parts = parts[1:] if parts[0] == "src" and parts[1:] else parts
    return ".".join(parts if all(map(str.isidentifier, parts)) else parts[-1:])


def _not_found(
    project: Project, kind: str, name: str, known: Collection[str]
) -> Failure:
    """If a spec has errors, report those instead: the name may be in that file."""
    listed = ", ".join(sorted(known)[:_LISTED]) + ", ..." * (len(known) > _LISTED)
    fix = did_you_mean(name, known, listed and f"there are {listed}")
    errors = [problem for problem in project.diagnostics if problem.severity == "error"]
    missing = Diagnostic("not-found", f'there is no {kind} "{name}"', None, fix)
    return Failure(*(errors or [missing]))
