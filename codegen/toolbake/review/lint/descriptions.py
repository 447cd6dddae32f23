"""Descriptions that are missing or too long."""

import re
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...ir import Enum, Object
from ...jsonschema.keywords import words
from .parameters import LintedTool, Parameter

MAX_DESCRIPTION = 500

_VAGUE = words("arg args data flag info input obj opts options param params val")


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
