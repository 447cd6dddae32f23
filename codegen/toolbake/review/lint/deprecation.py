"""Deprecated tools, and the tools that still send a model to them or to an old name."""

import re
from collections.abc import Iterator, Sequence

from ...diagnostics import Diagnostic
from .parameters import LintedTool


def deprecations(tools: Sequence[LintedTool]) -> Iterator[Diagnostic]:
    # What to write in place of each name.
    fixes = {
        a: f'write "{each.tool.name}"' for each in tools for a in each.tool.aliases
    }
    for linted in (each for each in tools if each.tool.deprecated):
        tool = linted.tool
        fixes[tool.name] = "name what replaces it"
        message = f'"{tool.key}" is deprecated: {tool.deprecated}'
        fix = "every request still pays for it: remove it once nothing calls it"
        yield linted.finding(
            "deprecated-tool", message, tool.marks.get("deprecated"), fix
        )
    for linted in (each for each in tools if fixes and not each.tool.deprecated):
        texts = (
            linted.tool.description,
            *(p.info.description for p in linted.parameters),
        )
        # A name that is also an ordinary word, such as "search", counts only in backquotes.
        words = re.findall(
            r"`([\w.-]+)`|\b([^\W_]+(?:[_.-][^\W_]+)+|[a-z]+[A-Z]\w*)", " ".join(texts)
        )
        for name in sorted(
            fixes.keys() & {*map("".join, words), *linted.tool.policy.after}
        ):
            message = f'"{linted.tool.key}" names "{name}", which is outdated'
            yield linted.finding("outdated-mention", message, None, fixes[name])
