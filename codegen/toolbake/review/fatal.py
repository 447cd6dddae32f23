"""The errors that stop a review. Others, such as an example that has gone stale, do not."""

from ..diagnostics import Diagnostic
from ..diagnostics.levels import can_lower
from ..pipeline.project import Project


def fatal_errors(project: Project) -> list[Diagnostic]:
    return [error for error in project.diagnostics if not can_lower(error.id)]
