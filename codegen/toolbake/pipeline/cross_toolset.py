"""Checks that span toolsets: tools of one name, and names that no spec has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..config import Config
from ..diagnostics import Diagnostic, Mark, did_you_mean
from ..ir import ToolsetSpec
from ..locate import CONFIG_FILE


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
