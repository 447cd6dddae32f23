"""Why a target changes a tool, as sentences, and the committed report that lists them.

`toolbake show` and the report page use the same sentences.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import RE_ENCODINGS, Change, LoweredTool, TargetSummary
from ..jsonschema.keywords import NUMBER_LIMITS
from .rendering import render

_IN_WORDS = "is given in words, and checked locally."
_SENTENCES = {
    "not-strict": "The tool is past a limit of strict mode, and is {message}.",
    "tool-renamed": "The provider refuses the tool's name, so it is {message}.",
    "key-renamed": "The provider refuses the field's name, so it is {message}.",
    "null-for-absent": "Strict mode requires every field, so the model writes null to leave one out.",
    "value-wrapped": "Strict mode requires every field, and this one may be null, so {message}.",
    "map-as-pairs": "The provider takes no object with free keys, so a map is written as a list of keys and values.",
    "value-as-text": "The provider cannot express this type, so the value is written as JSON text.",
    "union-flattened": f"The provider takes no union here, so the branches are merged. What tells them apart {_IN_WORDS}",
    "reference-cut": f"The type is recursive, or too large to write out, so it {_IN_WORDS}",
    "constraint-moved": f"The provider cannot take this {{what}}, so it {_IN_WORDS}",
    "annotation-moved": "The provider cannot take this {what}, so it is given in words.",
}
_FAMILIES = {
    **dict.fromkeys(NUMBER_LIMITS, "limit on a number"),
    **dict.fromkeys(("minLength", "maxLength"), "limit on length"),
    **dict.fromkeys(("minItems", "maxItems"), "limit on the number of items"),
    **dict.fromkeys(("minProperties", "maxProperties"), "limit on the number of keys"),
}
_BY_KEYWORD = {
    "": f"What the JSON text must hold {_IN_WORDS}",
    "const": "A choice of constants is sent as one enum, and what each means is given in words.",
    "additionalProperties": f"The provider cannot be told which other keys an object takes, so that {_IN_WORDS}",
}


class Reason(NamedTuple):
    id: str
    """A diagnostic id."""
    sentence: str
    fields: tuple[str, ...]
    """The paths of the fields that it applies to; "" is the tool as a whole."""
    re_encoded: bool
    """Whether a program must decode what the model writes."""


def sentence(change: Change) -> str:
    if change.id.endswith("-moved") and change.keyword in _BY_KEYWORD:
        return _BY_KEYWORD[change.keyword]
    what = _FAMILIES.get(change.keyword, f'"{change.keyword}"')
    return _SENTENCES[change.id].format(message=change.message, what=what)


def grouped(changes: Iterable[Change]) -> list[Reason]:
    """Each reason once, with all its fields. Re-encodings come first."""
    fields: dict[tuple[str, str], dict[str, None]] = {}
    for change in changes:
        fields.setdefault((change.id, sentence(change)), {})[change.where] = None
    reasons = (
        Reason(id, text, tuple(paths), id in RE_ENCODINGS)
        for (id, text), paths in fields.items()
    )
    return sorted(reasons, key=lambda reason: not reason.re_encoded)


Row: TypeAlias = tuple[str, str, str]
"""A reason, its fields and its targets, as Markdown."""
ToolReport: TypeAlias = tuple[str, list[Row]]

_COMMON = 4  # a reason that this many tools share is listed once, and not under each


def tool_report(tool: ToolSpec, by_target: Mapping[str, LoweredTool]) -> ToolReport:
    """A tool's name and rows, as plain data that the build cache can hold."""
    targets: dict[tuple[bool, str, str], list[str]] = {}
    for target, lowered in by_target.items():
        for id, sentence, fields, re_encoded in grouped(lowered.changes):
            why = f"{'**Re-encoded.** ' * re_encoded}{_escaped(sentence)} (`{id}`)"
            paths = ", ".join(_escaped(path) or "the tool" for path in fields)
            targets.setdefault((not re_encoded, why, paths), []).append(target)
    rows = [
        (why, paths, ", ".join(on)) for (_, why, paths), on in sorted(targets.items())
    ]
    return _escaped(tool.name), rows


def toolset_report(
    toolset: ToolsetSpec,
    summaries: Mapping[str, TargetSummary],
    tools: Sequence[ToolReport],
) -> str:
    uses = Counter(why for _, rows in tools for why in {row[0] for row in rows})
    own: dict[str, list[Row]] = {}
    common: dict[str, dict[str, list[str]]] = {}
    for name, rows in tools:
        for why, paths, targets in rows:
            if uses[why] < _COMMON:
                own.setdefault(name, []).append((why, paths, targets))
            else:
                use = name if paths == "the tool" else f"{name} ({paths})"
                common.setdefault(why, {}).setdefault(targets, []).append(use)
    return render(
        "report.md",
        name=_escaped(toolset.name),
        summaries=summaries,
        defers=any(tool.defer for tool in toolset.tools),
        own=own,
        common=sorted(common.items()),
        unchanged=[name for name, rows in tools if not rows],
    )


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    """Users' text in a table cell, with no markup of its own."""
    special = r"[\\`*<>&|~$#]|\[(?!\])|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", re.sub(r"[\x00-\x20\x7f]+", " ", text))
