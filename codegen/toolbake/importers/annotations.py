"""What MCP's tool annotations mean for a spec's `effect`."""

from collections.abc import Sequence
from typing import Any

from .source_tools import Place, SourceTool, shown

HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint")


def effect_of(annotations: dict[str, Any]) -> str:
    """The effect, or "" if there are no annotations at all.

    A hint that is absent has the protocol's default, and that of `destructiveHint` is
    true: `{readOnlyHint: false}` is "destructive".
    """
    if all(value is None for value in annotations.values()):
        return ""
    if annotations.get("readOnlyHint") is True:
        return "read"
    if annotations.get("destructiveHint") is not False:
        return "destructive"
    return "idempotent" if annotations.get("idempotentHint") is True else "write"


def warn_of_unannotated(tools: Sequence[SourceTool], place: Place) -> None:
    """One warning that names every MCP tool whose effect is unknown."""
    unknown = [tool for tool in tools if tool.is_mcp and "effect" not in tool.entry]
    if not unknown:
        return
    names = ", ".join(shown(tool.name) for tool in unknown)
    forwarded = any("mcp" in tool.entry for tool in unknown)
    rule = "needs approval" if forwarded else "needs no approval"
    message = f'with no annotations, a tool counts as a "write" and {rule}: {names}'
    fix = "give each an `effect` in the spec: read, idempotent, write or destructive"
    place._replace(mark=unknown[0].mark).say("import-no-annotations", message, fix)
