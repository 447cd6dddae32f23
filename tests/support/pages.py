"""The fenced blocks of a Markdown page."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

_FENCE = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2 *$", re.M | re.S)


class Block(NamedTuple):
    language: str
    title: str | None
    text: str
    tested_by: str | None


def blocks(path):
    found = []
    for _, _, language, rest, text in _FENCE.findall(Path(path).read_text("utf-8")):
        options = dict(re.findall(r'([\w-]+)="([^"]*)"', rest))
        title, tester = options.get("title"), options.get("tested-by")
        found.append(Block(language, title, textwrap.dedent(text), tester))
    return found
