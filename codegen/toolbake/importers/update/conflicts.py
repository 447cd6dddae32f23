"""The comment that marks a conflict in a spec. The conflict stands until it is deleted.

# CONFLICT at tools.search.description
#| The source now has the following. Take it or keep yours, then delete these lines.
#| description: Search orders.
description: Find an order by its number.
"""

import json
import re

from ...diagnostics import Mark
from ...documents.spans import KeyPath
from ...documents.yaml_writer import yaml_text
from .merge import Conflict
from .values import MISSING

_COMMENT = re.compile(
    r"^ *# CONFLICT at (.*?) *(?:\n|\Z)((?: *#\|.*(?:\n|\Z))*)", re.MULTILINE
)
_THEN = "then delete these lines."


def label(path: KeyPath) -> str:
    """`tools.search.description`. A step that is not a plain word is quoted."""
    steps = (str(step) for step in path)
    return ".".join(s if re.fullmatch(r"[\w$/-]+", s) else json.dumps(s) for s in steps)


def comment_for(conflict: Conflict) -> list[str]:
    if conflict.theirs is MISSING:
        lines = [f"The source no longer has this. Remove it or keep it, {_THEN}"]
    else:
        depth, key = len(conflict.path) - 1, str(conflict.path[-1])
        lines = [f"The source now has the following. Take it or keep yours, {_THEN}"]
        lines += yaml_text({key: conflict.theirs}, depth).rstrip("\n").split("\n")
    heading = f"# CONFLICT at {label(conflict.path)}"
    return [heading, *(f"#| {line}".rstrip() for line in lines)]


def without_comments(text: str) -> tuple[str, set[str]]:
    """The text without its conflict comments, and their labels."""
    return _COMMENT.sub("", text), {comment[1] for comment in _COMMENT.finditer(text)}


def marks_of(text: str, file: str) -> dict[str, Mark]:
    """For each conflict's label, the line below its comment: the user's value."""
    marks, line, position = {}, 1, 0
    for comment in _COMMENT.finditer(text):
        line += text.count("\n", position, comment.end())
        position = comment.end()
        marks[comment[1]] = Mark(file, line, comment[0].index("#") + 1)
    return marks
