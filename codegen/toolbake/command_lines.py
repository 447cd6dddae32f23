"""A command line as the user writes it, in config, an option or a spec. No shell runs it."""

import os
import re
import shlex
from collections.abc import Iterable

VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
"""`${X}` stands for a variable, and `$${X}` is the text `${X}`."""

_IS_WINDOWS = os.name == "nt"
_WINDOWS_PIECE = re.compile(r'(\\*)"|.', re.DOTALL)
# An apostrophe elsewhere, as in C:\Users\O'Brien, is part of the word.
_SINGLE_QUOTED = re.compile(r"(?<![^\s=])'([^']*)'(?!\S)")


def split_command(command: str, windows: bool = _IS_WINDOWS) -> list[str]:
    r"""The words. Raises ValueError if a quote is not closed.

    On Windows a backslash is itself, unless it leads up to a double quote:
    `"C:\My Tools\run.exe" --in=C:\notes` gives `C:\My Tools\run.exe` and `--in=C:\notes`.
    Single quotes around a word work there too, since both platforms read one config.
    """
    if not windows:
        return shlex.split(command)
    words: list[list[str]] = [[]]
    at, is_quoted = 0, False
    while piece := _WINDOWS_PIECE.match(command, at):
        if not is_quoted and (single := _SINGLE_QUOTED.match(command, at)):
            piece = single
            words[-1].append(single[1])
        elif piece[1] is not None:
            backslashes, is_escaped = divmod(len(piece[1]), 2)
            words[-1].append("\\" * backslashes + '"' * is_escaped)
            is_quoted ^= not is_escaped
        elif piece[0].isspace() and not is_quoted:
            words.append([])
        else:
            words[-1].append(piece[0])
        at = piece.end()
    if is_quoted:
        raise ValueError("No closing quotation")
    return ["".join(word) for word in words if word]


def join_command(words: Iterable[str], windows: bool = _IS_WINDOWS) -> str:
    """The text that `split_command` turns into these words."""

    def quoted(word: str) -> str:
        if word and not re.search(r"""[\s"']""" if windows else r"""[\s"'\\]""", word):
            return word
        if not windows:
            return shlex.quote(word)
        doubled = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
        return '"' + doubled.replace('"', '\\"') + '"'

    return " ".join(map(quoted, words))
