"""A whole project as IR, for the commands that read specs and write no package.

It has the checks that span toolsets, and finds the toolset, tool or target that a command names.
"""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..backends.python.naming import RESERVED_CLASSES, toolset_problem
from ..config import Config, TargetSetting, load_config
from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import LoweredTool
from ..locate import CONFIG_FILE
from ..lower.targets import BUILT_IN, ResolvedTarget, resolve_targets
from ..lower.toolset import Lowerer, contested_names
from ..spec.files import SpecFolder, module_of
from ..spec.toolset import load_toolset

# The stages recurse over schemas, whose nesting is capped, a few frames a level.
_RECURSION_LIMIT = 20_000


@dataclass(frozen=True)
class Project:
    config: Config
    targets: tuple[ResolvedTarget, ...]
    toolsets: list[ToolsetSpec]
    """A file with an error is left out."""
    diagnostics: list[Diagnostic]
    _lowerers: dict[str, Lowerer] = field(default_factory=dict)

    def lowered(
        self, toolset: ToolsetSpec, target: ResolvedTarget
    ) -> list[LoweredTool]:
        if not self._lowerers:
            names = (tool.name for each in self.toolsets for tool in each.tools)
            contested = contested_names(names)
            self._lowerers.update(
                {t.name: Lowerer(t, contested) for t in self.toolsets}
            )
        return self._lowerers[toolset.name].tools(target)


def allow_deep_schemas() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))


def spec_folder(config: Config) -> SpecFolder:
    if not config.specs.is_dir():
        fix = "run `toolbake init`, or set `specs` in [tool.toolbake]"
        mark = Mark(str(config.specs))
        raise Failure(Diagnostic("no-specs", "there is no such folder", mark, fix))
    return SpecFolder(config.specs)


def final_diagnostics(
    config: Config, diagnostics: Iterable[Diagnostic]
) -> list[Diagnostic]:
    """The diagnostics without repeats, at their configured levels, in the order of the files."""
    leveled = config.levels.apply(dict.fromkeys(diagnostics))
    return sorted(leveled, key=lambda one: one.mark or Mark(""))


def load_project(config: Config, folder: SpecFolder | None = None) -> Project:
    allow_deep_schemas()
    targets, folder = resolve_targets(config.targets), folder or spec_folder(config)
    loaded = [load_toolset(folder, path, RESERVED_CLASSES) for path in folder.paths]
    diagnostics = list(folder.name_problems(toolset_problem))
    misnamed = {problem.mark for problem in diagnostics}
    toolsets = [
        each.toolset
        for each in loaded
        if each.toolset and folder.mark(each.toolset.file) not in misnamed
    ]
    diagnostics += (problem for each in loaded for problem in each.diagnostics)
    if len(toolsets) == len(loaded):
        members: list[ToolSummary] = [
            m for toolset in toolsets for m in tool_summaries(toolset)
        ]
        diagnostics += across_toolsets(members, config)
    return Project(config, targets, toolsets, final_diagnostics(config, diagnostics))


def mapped_class_problems(root: Path) -> list[Diagnostic]:
    """Where a class of the user's no longer fits its schema. This imports the user's modules."""
    from ..backends.python.mapped import class_problems  # it loads pydantic

    config = load_config(root)
    problems = class_problems(config, load_project(config).toolsets)
    return final_diagnostics(config, problems)


class ToolSummary(NamedTuple):
    toolset: str
    key: str
    name: str
    after: tuple[str, ...]
    mark: Mark
    after_mark: Mark
    aliases: tuple[str, ...]

    @property
    def label(self) -> str:
        return f"{self.toolset}.{self.key}"


def tool_summaries(toolset: ToolsetSpec) -> list[ToolSummary]:
    return [
        ToolSummary(
            toolset.name,
            tool.key,
            tool.name,
            tool.policy.after,
            tool.mark,
            tool.marks.get("after", tool.mark),
            tool.aliases,
        )
        for tool in toolset.tools
    ]


def across_toolsets(
    members: Sequence[ToolSummary], config: Config
) -> Iterator[Diagnostic]:
    """Warnings for tools of one name, and for names that no spec has."""
    yield from config.warnings
    owners: dict[str, ToolSummary] = {}
    for member in members:
        for name in (member.name, *member.aliases):
            first = owners.setdefault(name, member)
            if first is not member:
                what = "a tool" if name == first.name else "an alias"
                message = f'toolset "{first.toolset}" also has {what} "{name}"'
                fix = "to use both in one request, give one file a `prefix`"
                yield Diagnostic(
                    "duplicate-tool", message, member.mark, fix, "warning", member.label
                )
    names = dict.fromkeys(member.name for member in members)
    for member in members:
        for name in (name for name in member.after if name not in names):
            fix = did_you_mean(name, names, "remove it")
            yield _unknown(name, member.after_mark, fix)._replace(tool=member.label)
    known = {name for member in members for name in (member.label, member.key)}
    for name in (name for name in config.levels.by_tool if name not in known):
        fix = did_you_mean(name, known, "remove it from tool_diagnostics")
        yield _unknown(name, Mark(str(config.root / CONFIG_FILE)), fix)


def _unknown(name: str, mark: Mark, fix: str) -> Diagnostic:
    return Diagnostic(
        "unknown-tool", f'no spec has a tool "{name}"', mark, fix, "warning"
    )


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
