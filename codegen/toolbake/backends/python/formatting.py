"""Source in black's style. Short, plain statements are written so already, and skip black."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

WIDTH = 88
_STATEMENT = re.compile(r'^ *"""(?:\\.|[^\\])*?"""$|^[^\n]+$', re.MULTILINE | re.DOTALL)
_EXPONENT = re.compile(r"\de\+")


def formatted(source: str, width: int = WIDTH) -> str:
    import black  # slow to import, and a cache may spare it
    from black.mode import TargetVersion

    mode = black.Mode(target_versions={TargetVersion.PY311}, line_length=width)
    # `format_str` makes a second pass, which takes as long and changes nothing in such code.
    return black._format_str_once(portable(source), mode=mode)


def portable(source: str) -> str:
    """With each invisible character as its escape, whatever Python's Unicode version."""

    def spelled(match: re.Match[str]) -> str:
        invisible = unicodedata.ucd_3_2_0.category(match[0])[0] in "CZ"
        return match[0].encode("unicode_escape").decode() if invisible else match[0]

    return re.sub(r"[^\n -~]", spelled, source)


def statements(source: str) -> list[str]:
    """The lines of `source` that are not blank, with each docstring as one."""
    return _STATEMENT.findall(source)


def formatted_statement(statement: str) -> str:
    """One of `statements`, as black would write it."""
    line = portable(statement)
    if line.lstrip().startswith('"""'):
        plain = "\\" not in line and '""""' not in line
    else:
        if '"' not in line and "\\" not in line:
            line = line.replace("'", '"')
        plain = fits(line) and not (
            "'" in line or "\\" in line or _EXPONENT.search(line)
        )
    return line if plain else by_black(line)


@lru_cache(maxsize=4096)
def by_black(statement: str) -> str:
    """One statement, or the first line of a class or a function, at any indent."""
    indent = " " * (len(statement) - len(statement.lstrip()))
    source = statement.replace(f"\n{indent}", "\n").lstrip()
    body = "\n    pass" * source.endswith(":")
    text = formatted(source + body, WIDTH - len(indent)).rstrip().removesuffix(body)
    return textwrap.indent(text, indent)


def fits(line: str) -> bool:
    if line.isascii():
        return len(line) <= WIDTH
    from black.strings import str_width

    return str_width(line) <= WIDTH


def bracketed(head: str, items: Iterable[str], tail: str, indent: int = 0) -> str:
    """`f(`, `a`, `b` and `)` give `f(a, b)`, broken into lines if that is too long.

    black would break it in the same way, and take far longer.
    """
    items, margin = list(items), " " * indent
    if "\n" not in (joined := ", ".join(items)):
        if fits(f"{margin}{head}{joined}{tail}"):
            return f"{head}{joined}{tail}"
        if (
            head.endswith("(")
            and not head.endswith(" (")
            and fits(f"{margin}    {joined}")
        ):
            return f"{head}\n{margin}    {joined}\n{margin}{tail}"  # a call or a `def`
    body = "".join(f"\n{margin}    {item}," for item in items)
    return f"{head}{body}\n{margin}{tail}"
