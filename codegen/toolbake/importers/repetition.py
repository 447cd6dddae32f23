"""Drops the titles, and the opening words of descriptions, that only repeat a name.

FastAPI gives the field `flow_run_id` the title "Flow Run Id", and begins the description of
`read_flow_runs_flow_runs_get` with "Read Flow Runs". Neither tells a model anything.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from .source_tools import SIDES, Schema, SourceTool, text_of

# A few words, and then what ends a heading: a blank line, a line, a sentence, a colon or a dash.
_OPENING = re.compile(
    r"\s*(?P<words>[\w ./-]{1,120}?)"
    r"(?:[.:]? *(?P<paragraph>\r?\n\s*\n)|(?:[.:]? *\r?\n|(?P<sentence>\. +))(?![a-z])|: +| [-–—] +)"
    r"(?=\s*\S)"
)
_WORD_START = re.compile(r"[\s_./-]+|(?<=[a-z0-9])(?=[A-Z])")
# What FastAPI and the MCP SDK put around a tool's name, to title its arguments or its result.
_OF_A_SIDE = ("{}", "body{}", "response{}", "{}arguments", "{}output")


@lru_cache(maxsize=4096)
def _letters(text: str) -> str:
    """Only what parts words is ignored, so "Price ($)" says more than `price`."""
    return re.sub(r"[\s_./-]+", "", text).casefold()


def drop_from_tool(tool: SourceTool) -> None:
    """Changes its entry, and the outermost level of its schemas, in place."""
    _drop(tool.entry, tool.name, "tools")
    for side in SIDES:
        _drop(tool.entry.get(side), tool.name, side)


def drop_from_type(name: str, schema: Any) -> None:
    _drop(schema, name, "$defs")


def drop_from_properties(node: Schema) -> None:
    for name, field in node["properties"].items():
        # Most have neither a title nor a text that starts like the name. They are many.
        if isinstance(field, dict) and (
            "title" in field
            or field.get("description", "")[:2].lower() == name[:2].lower()
        ):
            _drop(field, name, "properties")


def _drop(node: Any, name: str, kind: str) -> None:
    """`kind` is the key in a spec that holds the node."""
    if _repeats(text_of(node, "title"), name, kind):
        del node["title"]
    if text := text_of(node, "description"):
        node["description"] = _without_opening(text, name, kind)


def _repeats(title: str, name: str, kind: str) -> bool:
    if kind == "tools":
        # A tool's title is for people, who are shown it in place of the name.
        return False
    forms = _OF_A_SIDE if kind in SIDES else _OF_A_SIDE[:1]
    return bool(title) and any(
        _letters(title) == f.format(_letters(name)) for f in forms
    )


def _without_opening(text: str, name: str, kind: str) -> str:
    """Something is always left."""
    if not (opening := _OPENING.match(text)):
        return text
    said = _letters(opening["words"])
    names = [_letters(name)]
    if kind == "tools" and opening["paragraph"]:
        # A summary repeats a name that has the route after it, or a tag before it.
        words = [word.casefold() for word in _WORD_START.split(name) if word]
        names += ("".join(words[:n]) for n in range(1, len(words)))
        names += ("".join(words[n:]) for n in range(1, len(words) - 1))
    elif kind != "tools" and opening["sentence"]:
        return text  # "Required." is a fact, even of a field that is called `required`
    rest = text[opening.end() :]
    # In "Create app: with a name or none", the rest is no sentence without its opening.
    stands_alone = opening["paragraph"] or opening["words"] == name or rest[0].isupper()
    return rest if said in names and stands_alone else text


def is_only_dropped(path: Sequence[str | int], old: Any, new: Any) -> bool:
    """Whether the value at this path of a spec has lost a repetition, and nothing else."""
    if len(path) < 3 or not isinstance(old, str):
        return False
    kind, name, key = map(str, path[-3:])
    if len(path) == 4 and name in SIDES:
        kind, name = name, kind
    if key == "title":
        return not isinstance(new, str) and _repeats(old, name, kind)
    return key == "description" and new == _without_opening(old, name, kind)
