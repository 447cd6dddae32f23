"""Two forms of one tool, and what `diff` says of the step between them."""

import json
from pathlib import Path

import yaml

from toolbake.review.diff.tools import tool_changes
from toolbake.spec.files import SpecFolder
from toolbake.spec.toolset import load_toolset


def tool_of(tool):
    """None if it does not compile."""
    tool = yaml.load(tool, yaml.CSafeLoader) if isinstance(tool, str) else tool
    text = json.dumps({"tools": {"t": tool}}, indent=1, ensure_ascii=False).encode()
    folder = SpecFolder(Path("specs"), ["s.yaml"], lambda _: text)
    toolset = load_toolset(folder, "s.yaml").toolset
    return toolset and toolset.tools[0]


def changes_between(old, new):
    """Python's names and defaults are left out: test_meaning_changes.py has those."""
    changes = tool_changes("s.t", old, "s.t", new)
    return [change for change in changes if change.id != "breaking-code"]
