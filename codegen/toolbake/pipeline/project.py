"""A whole project as IR, for the commands that read specs and write no package."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..backends.python.mapped import class_problems
from ..backends.python.naming import RESERVED_CLASSES, toolset_problem
from ..config import Config, load_config
from ..diagnostics import Diagnostic, Failure, Mark
from ..ir import ToolsetSpec
from ..ir.lowered import LoweredTool
from ..lower.targets import ResolvedTarget, resolve_targets
from ..lower.toolset import Lowerer, contested_names
from ..spec.files import SpecFolder
from ..spec.toolset import LoadedToolset, load_toolset
from .cross_toolset import ToolSummary, across_toolsets, tool_summaries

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


def cached_toolset(config: Config, folder: SpecFolder, path: str) -> LoadedToolset:
    """Only `load_toolset`. To be deleted with its call in cli/import_/trial_build.py."""
    return load_toolset(folder, path, RESERVED_CLASSES)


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
    config = load_config(root)
    problems = class_problems(config, load_project(config).toolsets)
    return final_diagnostics(config, problems)
