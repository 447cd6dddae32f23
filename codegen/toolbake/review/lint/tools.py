"""The rules on a tool as a whole: its descriptions, nesting, effect, cost, age and look-alikes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...diagnostics import Diagnostic, Mark
from ...ir import Enum, Object, ToolsetSpec
from ...jsonschema.keywords import words
from ...pipeline.project import Project
from ..project import tools_on_target
from .parameters import LintedTool, Parameter, words_of

MAX_DESCRIPTION = 500
MAX_NESTING = 3

_VAGUE = words("arg args data flag info input obj opts options param params val")
_FILLER = words(
    "a an the of for to in on at by with from and or this that its their your it is are be "
    "use used using tool given specific specified about"
)
_SYNONYMS = {
    word: group.split()[0]
    for group in (
        "get fetch retrieve read return obtain load lookup",
        "search find query",
        "create make",
        "delete remove erase",
        "update edit modify change",
        "info information detail data",
        "run execute",
    )
    for word in group.split()
}
_TELLING = words("all multiple not only without")
_SHARED_WORDS = 0.75  # of two descriptions, of which one only adds words to the other


def missing_description(linted: LintedTool) -> Iterator[Diagnostic]:
    tool = linted.tool
    if not tool.description.strip():
        message = f'"{tool.key}" has no description'
        fix = "say what it does, and when to use it"
        yield linted.finding("missing-description", message, tool.mark, fix)
    for parameter in linted.parameters:
        vague = parameter.name.lower() in _VAGUE or (
            len(parameter.name) == 1 and parameter.name.isascii()
        )
        if vague and parameter.depth == 1 and not _is_explained(parameter, linted):
            message = f'"{parameter.name}" has no description, and its name says little'
            fix = "say what it holds"
            yield linted.finding(
                "missing-description", message, parameter.info.mark, fix
            )


def _is_explained(parameter: Parameter, linted: LintedTool) -> bool:
    mention = rf"(?<!\w){re.escape(parameter.name)}(?!\w)"
    return bool(
        parameter.info.description.strip()
        or re.search(mention, linted.tool.description)
        or any(type.info.description for type in parameter.types)
        or all(
            isinstance(t, Enum) or isinstance(t, Object) and t.fields
            for t in parameter.types
        )
    )


def long_description(linted: LintedTool) -> Iterator[Diagnostic]:
    tool = linted.tool
    for name, text, mark in (
        (tool.key, tool.description, tool.marks.get("description")),
        *((p.path, p.info.description, p.info.mark) for p in linted.parameters),
    ):
        if (length := len(text.strip())) > MAX_DESCRIPTION:
            message = f'the description of "{name}" has {length:,} characters'
            fix = f"every request pays for it: cut it to {MAX_DESCRIPTION}"
            yield linted.finding("long-description", message, mark, fix)


def deep_parameters(linted: LintedTool) -> Iterator[Diagnostic]:
    deep = [p for p in linted.parameters if p.depth > MAX_NESTING]
    if deep:
        message = f'"{deep[-1].path}" is nested {deep[-1].depth} objects deep'
        fix = f"flatten it to {MAX_NESTING}, or split the tool"
        yield linted.finding("deep-parameters", message, deep[-1].info.mark, fix)


def undeclared_effect(linted: LintedTool) -> Iterator[Diagnostic]:
    tool = linted.tool
    if "effect" not in tool.marks:
        message = f'"{tool.key}" has no effect, so runs as a write'
        fix = "add `effect: read`, `idempotent`, `write` or `destructive`, here or under `defaults`"
        yield linted.finding("undeclared-effect", message, tool.mark, fix)


def over_token_budget(project: Project, toolset: ToolsetSpec) -> Iterator[Diagnostic]:
    """On the target where it costs most. A deferred tool costs little or nothing yet."""
    costs = {
        target.endpoint.name: {
            each.tool.key: each.tokens
            for each in tools_on_target(project, toolset, target)
        }
        for target in project.targets
    }
    name = max(costs, key=lambda name: sum(costs[name].values()), default="")
    tools, budget = costs.get(name, {}), project.config.token_budget
    if tools and (total := sum(tools.values())) > budget:
        largest = sorted(tools, key=lambda key: -tools[key])[:3]
        listed = ", ".join(f"{key} {tools[key]:,}" for key in largest)
        message = (
            f'"{toolset.name}" costs about {total:,} tokens on {name}, '
            f"over the budget of {budget:,} (most: {listed})"
        )
        fix = "shorten those, split the toolset, or raise token_budget"
        mark = Mark(toolset.tools[0].mark.file, 1, 1)
        yield Diagnostic("over-token-budget", message, mark, fix, "warning")


def deprecations(tools: Sequence[LintedTool]) -> Iterator[Diagnostic]:
    """Deprecated tools, and the tools that still send a model to them or to an old name."""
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


class _Wording(NamedTuple):
    """The words of a tool's name and description, with synonyms made one."""

    linted: LintedTool
    name: frozenset[str]
    text: frozenset[str]
    direction: list[str]
    """The word after each "to" or "from": A to B is not B to A."""


def similar_tools(tools: Sequence[LintedTool]) -> Iterator[Diagnostic]:
    """Tools whose names and descriptions are so alike that a model may mix them up.

    Tools of two files count if their descriptions are the same: a Toolbox may hold both.
    """
    groups: dict[Any, list[_Wording]] = defaultdict(list)
    for linted in tools:
        tool, toolset = linted.tool, linted.label.partition(".")[0]
        wording = _wording(linted)
        arguments = frozenset(p.name for p in linted.parameters if p.depth == 1)
        near = (
            groups["text", wording.text],
            groups[toolset, "name", wording.name],
            groups[toolset, "arguments", arguments],
        )
        if other := next((o for g in near for o in g if _confusable(o, wording)), None):
            name = other.linted.label.removeprefix(f"{toolset}.")
            message = f'"{tool.key}" reads much like "{name}"'
            fix = "merge them, or say in each description when to use it and not the other"
            yield linted.finding("similar-tools", message, tool.mark, fix)
        for group in near:
            group.append(wording)


def _confusable(one: _Wording, other: _Wording) -> bool:
    a, b = one.linted.tool, other.linted.tool
    if (
        a.name == b.name
        or not (one.text and other.text)
        or one.direction != other.direction
    ):
        return False  # the first two have diagnostics of their own
    if one.text == other.text:
        return True
    shared = len(one.text & other.text) / len(one.text | other.text)
    if one.name == other.name:
        return shared >= 0.5
    nested = one.text < other.text or other.text < one.text
    # Words that one description adds are no help if the names do not stress them too.
    starts = tuple(_stem(word)[:5] for word in one.name ^ other.name)
    stressed = any(w in _TELLING or w.startswith(starts) for w in one.text ^ other.text)
    return nested and shared >= _SHARED_WORDS and not stressed


def _wording(linted: LintedTool) -> _Wording:
    tool = linted.tool
    name = [word for word in words_of(tool.name) if word not in _FILLER]
    text = [w for w in words_of(tool.description) if w not in ("a", "an", "the")]
    return _Wording(
        linted,
        frozenset(_SYNONYMS.get(word, word) for word in name),  # a plural tells much
        frozenset(_stem(word) for word in text if word not in _FILLER),
        [_stem(b) for a, b in pairwise(text) if a in ("to", "into", "from")],
    )


def _stem(word: str) -> str:
    if word.endswith(("ches", "shes")):
        word = word[:-2]
    word = word.removesuffix("s")
    return _SYNONYMS.get(word, word)
