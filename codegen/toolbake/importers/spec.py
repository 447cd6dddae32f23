"""A harvest as the text of a spec that compiles, and what had to be left behind."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ..diagnostics import Diagnostic
from .sharing import laid_out, used_by
from .source_tools import SourceTool, SourceTools, shown
from .yaml_text import yaml_text

Check = Callable[[str], Sequence[Diagnostic]]
"""The compiler's verdict on the text of a spec."""

_OPTIONAL = ("examples", "returns")  # a tool still works without these


@dataclass(frozen=True)
class Spec:
    text: str
    tools: tuple[str, ...]
    left_out: int
    diagnostics: tuple[Diagnostic, ...]


def compose(harvest: SourceTools, editor_schema: str, check: Check) -> Spec:
    """`editor_schema` is the path from the spec to `spec.schema.json`."""

    def text(tools: Iterable[SourceTool]) -> str:
        definitions, entries = laid_out({tool.name: tool.entry for tool in tools})
        parts = {"description": harvest.description, "$defs": definitions}
        body = {key: value for key, value in parts.items() if value}
        header = f"# yaml-language-server: $schema={editor_schema}\n"
        return header + yaml_text({**body, "tools": entries})

    said = list(harvest.notes)
    readable: dict[str, SourceTool] = {}
    for tool in harvest.tools:
        if tool.name in readable:
            fix = "give each tool its own name"
            problem = Diagnostic("import-bad-tool", "its name is taken", tool.mark, fix)
            said.append(_cost(tool, problem))
        elif kept := _readable(tool, said):
            readable[tool.name] = kept
    tools, written = _compiling(list(readable.values()), text, check, said)
    names = tuple(tool.name for tool in tools)
    return Spec(written, names, len(harvest.tools) - len(tools), _condensed(said))


def _readable(tool: SourceTool, said: list[Diagnostic]) -> SourceTool | None:
    for side, own in ("parameters", tool.notes), ("returns", tool.result_notes):
        below = used_by([tool.entry.get(side)])
        notes = [*own, *(note for definition in below for note in definition.notes)]
        errors = [note for note in notes if note.severity == "error"]
        if errors and side == "parameters":
            said += [_cost(tool, error) for error in errors]
            return None
        if errors:
            tool = _without(tool, side, errors[0], said)
        else:
            said += notes
    return tool


def _compiling(
    tools: list[SourceTool],
    text: Callable[[Iterable[SourceTool]], str],
    check: Check,
    said: list[Diagnostic],
) -> tuple[list[SourceTool], str]:
    """The tools that compile together, and their spec."""

    def errors(chosen: list[SourceTool]) -> list[Diagnostic]:
        return [found for found in check(text(chosen)) if found.severity == "error"]

    def mended(chosen: list[SourceTool]) -> list[SourceTool]:
        # A fault in a shared type names no tool, so the culprits are found by halving.
        if not chosen or not (found := errors(chosen)):
            return chosen
        if len(chosen) > 1:
            half = len(chosen) // 2
            return mended(chosen[:half]) + mended(chosen[half:])
        tool = chosen[0]
        bare = {k: v for k, v in tool.entry.items() if k not in _OPTIONAL}
        if found := errors([replace(tool, entry=bare)]):
            said.extend(_cost(tool, error._replace(mark=tool.mark)) for error in found)
            return []
        for key in (key for key in _OPTIONAL if key in tool.entry):
            if found := errors([replace(tool, entry={**bare, key: tool.entry[key]})]):
                tool = _without(tool, key, found[0]._replace(mark=tool.mark), said)
        return [tool]

    if not tools:
        return [], ""
    written = text(tools)
    if not any(found.severity == "error" for found in check(written)):
        return tools, written
    tools = mended(tools)
    while tools and (found := errors(tools)):  # each is sound, but together they clash
        blamed = [t for t in tools if found[0].tool.partition(".")[2] == t.name]
        for tool in blamed or tools:
            said.append(_cost(tool, found[0]._replace(mark=tool.mark)))
        tools = [tool for tool in tools if blamed and tool is not blamed[0]]
    return tools, text(tools)


def _cost(tool: SourceTool, error: Diagnostic) -> Diagnostic:
    name = f"tool {shown(tool.name)}" if tool.name else "a tool"
    return error._replace(message=f"left out {name}: {error.message}", tool="")


def _without(
    tool: SourceTool, key: str, error: Diagnostic, said: list[Diagnostic]
) -> SourceTool:
    message = f'left out "{key}" of tool {shown(tool.name)}: {error.message}'
    said.append(
        Diagnostic("import-incomplete", message, error.mark, error.fix, "warning")
    )
    return replace(tool, entry={k: v for k, v in tool.entry.items() if k != key})


def _condensed(said: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each thing said once, at its first place. Errors come last, where they are seen."""
    distinct = list({id(found): found for found in said}.values())
    counts = Counter(found.message for found in distinct)
    first = {found.message: found for found in reversed(distinct)}
    condensed = [
        (
            first[message]._replace(message=f"{message} ({count} places)")
            if count > 1
            else first[message]
        )
        for message, count in counts.items()
    ]
    order = ("note", "warning", "error")
    return tuple(sorted(condensed, key=lambda found: order.index(found.severity)))
