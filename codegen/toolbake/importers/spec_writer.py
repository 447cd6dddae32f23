"""Writes a source's tools as a spec that compiles, and reports what was left out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..diagnostics import Diagnostic, Mark, has_errors
from ..documents.yaml_writer import yaml_text
from .annotations import warn_of_unannotated
from .definitions import used_by
from .shared_types import with_shared_types
from .source_tools import Place, SourceTool, SourceTools, shown

Check = Callable[[str], Sequence[Diagnostic]]
"""The compiler's verdict on the text of a spec."""

# Real models mis-encode calls, and real servers break their own result schemas.
_DEFAULTS = {"repair": True, "check_returns": "warn"}
_OPTIONAL = ("examples", "returns")  # a tool still works without these


@dataclass(frozen=True)
class Spec:
    document: dict[str, Any]
    text: str
    """The document as YAML."""
    python_classes: dict[str, str]
    """For each name in `$defs` that was read from a Python class, its MODULE:NAME."""
    left_out: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


def write_spec(
    source: SourceTools, check: Check, reserved: Collection[str] = ()
) -> Spec:
    """The spec of the tools that compile, with no type that has a `reserved` name.

    The last call of `check` is with its text.
    """

    def draft(tools: Iterable[SourceTool]) -> Spec:
        defs, entries, classes = with_shared_types(
            {t.name: t.entry for t in tools}, reserved
        )
        head = {
            "description": source.description,
            "closed": source.closes_arguments and "arguments",
            "defaults": _DEFAULTS,
            "$defs": defs,
        }
        document = {
            **{k: value for k, value in head.items() if value},
            "tools": entries,
        }
        return Spec(document, yaml_text(document), classes)

    notes = list(source.notes)
    readable: dict[str, SourceTool] = {}
    for tool in source.tools:
        if tool.name in readable:
            fix = "give each tool its own name"
            problem = Diagnostic("import-bad-tool", "its name is taken", tool.mark, fix)
            notes.append(_left_out(tool, problem))
        elif kept := _without_unreadable_parts(tool, notes):
            readable[tool.name] = kept
    tools, spec = _compilable(list(readable.values()), draft, check, notes)
    warn_of_unannotated(tools, Place(Mark(""), notes))
    given = Counter(tool.name for tool in source.tools)
    left_out = tuple((given - Counter(tool.name for tool in tools)).elements())
    return replace(spec, left_out=left_out, diagnostics=_summarised(notes))


def _without_unreadable_parts(
    tool: SourceTool, notes: list[Diagnostic]
) -> SourceTool | None:
    for side, own in ("parameters", tool.notes), ("returns", tool.result_notes):
        below = used_by([tool.entry.get(side)])
        of_side = [*own, *(note for definition in below for note in definition.notes)]
        errors = [note for note in of_side if note.severity == "error"]
        if errors and side == "parameters":
            notes += [_left_out(tool, error) for error in errors]
            return None
        if errors:
            tool = _without(tool, side, errors[0], notes)
        else:
            notes += of_side
    return tool


def _compilable(
    tools: list[SourceTool],
    draft: Callable[[Iterable[SourceTool]], Spec],
    check: Check,
    notes: list[Diagnostic],
) -> tuple[list[SourceTool], Spec]:
    """The tools that compile together, and their spec."""

    def errors(chosen: list[SourceTool]) -> list[Diagnostic]:
        return [each for each in check(draft(chosen).text) if each.severity == "error"]

    def without_faults(chosen: list[SourceTool]) -> list[SourceTool]:
        # A fault in a shared type names no tool, so the culprits are found by halving.
        if not chosen or not (faults := errors(chosen)):
            return chosen
        if len(chosen) > 1:
            half = len(chosen) // 2
            return without_faults(chosen[:half]) + without_faults(chosen[half:])
        tool = chosen[0]
        bare = {k: v for k, v in tool.entry.items() if k not in _OPTIONAL}
        if faults := errors([replace(tool, entry=bare)]):
            notes.extend(_left_out(tool, f._replace(mark=tool.mark)) for f in faults)
            return []
        for key in (key for key in _OPTIONAL if key in tool.entry):
            if faults := errors([replace(tool, entry={**bare, key: tool.entry[key]})]):
                tool = _without(tool, key, faults[0]._replace(mark=tool.mark), notes)
        return [tool]

    spec = draft(tools)
    if not tools or not has_errors(check(spec.text)):
        return tools, spec
    tools = without_faults(tools)
    while tools and (faults := errors(tools)):  # each is sound, but together they clash
        named = [t for t in tools if faults[0].tool.partition(".")[2] == t.name]
        for tool in named or tools:
            notes.append(_left_out(tool, faults[0]._replace(mark=tool.mark)))
        tools = [tool for tool in tools if named and tool is not named[0]]
    return tools, draft(tools)


def _left_out(tool: SourceTool, error: Diagnostic) -> Diagnostic:
    name = f"tool {shown(tool.name)}" if tool.name else "a tool"
    return error._replace(message=f"left out {name}: {error.message}", tool="")


def _without(
    tool: SourceTool, key: str, error: Diagnostic, notes: list[Diagnostic]
) -> SourceTool:
    message = f'left out "{key}" of tool {shown(tool.name)}: {error.message}'
    Place(error.mark or tool.mark, notes).say("import-incomplete", message, error.fix)
    return replace(tool, entry={k: v for k, v in tool.entry.items() if k != key})


def _summarised(notes: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each message once, at its first place and with a count. Errors are listed last."""
    distinct = list({id(note): note for note in notes}.values())
    counts = Counter(note.message for note in distinct)
    first = {note.message: note for note in reversed(distinct)}
    for message, count in counts.items():
        if count > 1:
            first[message] = first[message]._replace(
                message=f"{message} ({count} places)"
            )
    rank = ("note", "warning", "error").index
    return tuple(sorted(map(first.__getitem__, counts), key=lambda n: rank(n.severity)))
