"""A tool that was found in Python, with what its holders and its options say about running it."""

import inspect
import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ..source_tools import Place, Schema, shown
from .partials import innermost

CHOOSE = (
    "choose each caller's tools with `toolbox.only`, as in `toolset(function)`, "
    "and then remove `approval`"
)
CHECK = "move it to the tool's `check` or the Toolbox's `around`, and then remove `approval`"
NARROW = "say which calls with `approval: {when: SCHEMA}`"


class Guard(NamedTuple):
    """Code that could keep a call from running. `what` is as in `a filter may hide it`."""

    what: str
    fix: str
    mark: Mark | None = None


@dataclass(eq=False)
class Found:
    tool: Any
    place: Place
    name: str = ""
    """What its holders call it; empty if it is no framework's tool."""
    policy: Schema = field(default_factory=dict)
    """Keys of a spec's tool."""
    metadata: Schema = field(default_factory=dict)
    """What a filter of pydantic-ai can read."""
    guards: list[Guard] = field(default_factory=list)
    """A spec cannot hold these, so it asks for approval in their place."""
    hidden_by: Guard | None = None
    """What hides it from every caller."""
    runs_alone: bool = False
    has_thread: bool = False
    """Whether its framework keeps it off the event loop."""

    def say(self, id: str, what: str, fix: str, mark: Mark | None = None) -> None:
        place = self.place._replace(mark=mark or self.place.mark)
        place.say(id, f"tool {shown(self.name)}: {what}", fix)


def mark_of(value: Any) -> Mark | None:
    """Where a function or a class is defined, unless that is in a library."""
    try:
        value = innermost(value)
        file = inspect.getsourcefile(value)
        line = inspect.getsourcelines(value)[1]
    except (OSError, TypeError, ValueError):
        return None
    is_own = file and "-packages" not in file
    return Mark(os.path.relpath(file), line, 1) if file and is_own else None
