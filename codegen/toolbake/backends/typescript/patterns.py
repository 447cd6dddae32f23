r"""A spec's regexes in the syntax of JavaScript's `u` flag, with the meaning that they have in Python.

Specs may hold more than that flag takes: `(?i)^a\-b$` becomes `(?i:^a\u{2d}b$)`. The compiler has
no JavaScript engine to ask, so a token that is not known to run there is refused. Every pattern
that comes here has passed `jsonschema.formats.is_pattern`, so its brackets are balanced.
"""

import re
from collections.abc import Iterator
from typing import Any

from ...diagnostics import Diagnostic, Failure, Mark
from ...ir import Part, ToolsetSpec, ToolSpec
from ...ir.rewrite import walk
from ...jsonschema import keywords
from .unicode_properties import property_name

_ESCAPE = r"\\(?:[pPxu]\{[^}]*\}|[pPc].|x..|u....|k<\w+>|[0-9]+|.)"
_QUANTIFIER = re.compile(r"(?:[*+?]|\{(?P<least>[0-9]+),?(?P<most>[0-9]*)\})[?+]?")
_FLAGS = re.compile(r"\(\?(?P<on>[imsxuUR]*)-?(?P<off>[imsxuUR]*)(?P<end>[:)])")
_CLASS = r"\[\^?+\]?+(?:\\.|[^\\\]])*\]"
_OTHER_GROUP = r"\(\?P=\w+\)|\(\?<?[=!]|\(\?P?<[^>]+>|\([?*].?"
_TOKEN = re.compile(
    "|".join((_ESCAPE, _QUANTIFIER.pattern, _CLASS, _FLAGS.pattern, _OTHER_GROUP, ".")),
    re.DOTALL,
)
_CLASS_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_SPACE_AND_COMMENTS = re.compile(r"(?:\s|#.*)*")

_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
_WORD = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]"
_OUTSIDE_A_CLASS = {
    r"\A": "(?<![^])",
    r"\z": "(?![^])",
    # JavaScript's own word boundaries know only ASCII.
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    "]": r"\]",
    "}": r"\}",
}
_CONTROLS = {"0": 0, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}


class _NotJavaScript(Exception):
    """Its argument is the part of a pattern that JavaScript has no form for."""


def translated_patterns(
    toolset: ToolsetSpec, shared_definitions: dict[str, Any]
) -> dict[str, str]:
    """The patterns that JavaScript spells otherwise, by the spec's text, which faults quote.

    Slots and plans hold only pieces of `parameters`, so this covers their patterns too.
    Raises Failure if JavaScript cannot run a pattern.
    """
    patterns = set(_patterns_in({"$defs": shared_definitions}))
    for part in (part for tool in toolset.tools for part in _parts(tool)):
        shared: dict[str, Any] = {"$defs": {}} if part.shares_definitions else {}
        patterns.update(_patterns_in(part.schema | shared))
    for tool in toolset.tools:
        patterns.update(_patterns_in(tool.approval_when))
    translated, problems = {}, []
    for pattern in sorted(patterns):
        try:
            if (source := _Translator(pattern).group_content()) != pattern:
                translated[pattern] = source
        except _NotJavaScript as error:
            message = f'the TypeScript output cannot run the "{error}" in this regex'
            fix = "write that part as JavaScript's RegExp takes it with the `u` flag"
            mark = _mark(pattern, toolset)
            problems.append(Diagnostic("bad-pattern", message, mark, fix))
    if problems:
        raise Failure(*problems)
    return translated


def _parts(tool: ToolSpec) -> list[Part]:
    return [tool.parameters, tool.returns] if tool.returns else [tool.parameters]


def _patterns_in(schema: Any) -> Iterator[str]:
    for node in keywords.walk(schema):
        if "pattern" in node:
            yield node["pattern"]
        yield from node.get("patternProperties", ())


def _mark(pattern: str, toolset: ToolsetSpec) -> Mark:
    """Where a type with the pattern stands, or else the first tool that has it."""
    for info in (node.info for node in walk(*toolset.defs.values())):
        in_rules = (p for rule in info.rules for p in _patterns_in(rule.schema))
        if info.mark and (("pattern", pattern) in info.limits or pattern in in_rules):
            return info.mark
    return next(
        tool.mark
        for tool in toolset.tools
        for schema in (tool.approval_when, *(part.schema for part in _parts(tool)))
        if pattern in _patterns_in(schema)
    )


class _Translator:
    """Reads one pattern from left to right. Named groups become numbered ones."""

    def __init__(self, pattern: str) -> None:
        self._pattern, self._position = pattern, 0
        self._group_names: list[str] = []

    def group_content(self, verbose: bool = False) -> str:
        """Up to the `)` of the group that is open, or to the pattern's end."""
        # JavaScript has `(?i:...)` but no `(?i)`, which holds until its group closes.
        flag_groups: list[str] = []
        source = ""
        atom, repeatable = "", False  # the piece that a quantifier would repeat
        while (token := self._next_token(verbose)) not in ("", ")"):
            if _QUANTIFIER.fullmatch(token):
                atom, repeatable = _repeated(atom, repeatable, token), False
                continue
            source, atom = source + atom, ""
            flags = _FLAGS.fullmatch(token)
            if token == "|":
                source += ")" * len(flag_groups) + "|" + "".join(flag_groups)
            elif flags and flags["end"] == ")":
                verbose = _is_verbose(flags, verbose)
                flag_groups.append(_flag_group(flags))
                source += flag_groups[-1]
            else:
                atom = self._atom(token, verbose)
                repeatable = not atom.startswith(("^", "$", *_LOOKAROUNDS))
        return source + atom + ")" * len(flag_groups)

    def _next_token(self, verbose: bool) -> str:
        if verbose:
            self._take(_SPACE_AND_COMMENTS)
        return self._take(_TOKEN)

    def _take(self, regex: re.Pattern[str]) -> str:
        match = regex.match(self._pattern, self._position)
        text = match[0] if match else ""
        self._position += len(text)
        return text

    def _atom(self, token: str, verbose: bool) -> str:
        if flags := _FLAGS.fullmatch(token):
            content = self.group_content(_is_verbose(flags, verbose))
            return f"{_flag_group(flags)}{content})"
        if token in _LOOKAROUNDS:
            return f"{token}{self.group_content(verbose)})"
        if group := re.fullmatch(r"\((?:\?P?<([^>]+)>)?", token):
            self._group_names.append(group[1] or "")
            return f"({self.group_content(verbose)})"
        # A backreference gets a group, so that a digit after it does not join its number.
        if re.fullmatch(r"\\[1-9][0-9]*", token):
            return f"(?:{token})"
        named = re.fullmatch(r"(?:\\k<|\(\?P=)(\w+)[>)]", token)
        if named and self._group_names.count(named[1]) == 1:
            return rf"(?:\{self._group_names.index(named[1]) + 1})"
        if token.startswith(("(", "{")) or token == "[":
            raise _NotJavaScript(token)
        if token.startswith("["):
            return _character_class(token)
        return _OUTSIDE_A_CLASS.get(token) or _character(token)


def _repeated(atom: str, repeatable: bool, quantifier: str) -> str:
    counts = [int(count) for count in re.findall("[0-9]+", quantifier)]
    if not atom or counts != sorted(counts):
        raise _NotJavaScript(quantifier)
    # A possessive `a++` gives nothing back; JavaScript has only the plain form.
    plain = quantifier[0] + quantifier[1:].removesuffix("+")
    return atom + plain if repeatable else f"(?:{atom}){plain}"


def _flag_group(flags: re.Match[str]) -> str:
    """`(?ix)` gives `(?i:`. Of the other flags, `s` does nothing in Python's validator either."""
    off = "".join(flag for flag in "im" if flag in flags["off"])
    on = "".join(flag for flag in "im" if flag in flags["on"] and flag not in off)
    return f"(?{on}-{off}:" if off else f"(?{on}:"


def _is_verbose(flags: re.Match[str], before: bool) -> bool:
    return (before or "x" in flags["on"]) and "x" not in flags["off"]


def _character_class(token: str) -> str:
    source = "[^" if token.startswith("[^") else "["
    for first, last in _CLASS_MEMBER.findall(token[len(source) : -1]):
        source += r"\]" if first == "]" else _character(first)
        if last:
            low, high = _code_point(first), _code_point(last)
            if low is None or high is None or low > high:
                raise _NotJavaScript(f"{first}-{last}")
            source += f"-{_character(last)}"
    return source + "]"


def _character(token: str) -> str:
    r"""A character, or an escape for a set of them: `\-` gives `\u{2d}`, and `\pL` gives `\p{L}`."""
    if re.fullmatch(r"[^\\]|\\[dDsSwWfnrtv^$\\.*+?()[\]{}|/]", token):
        return token
    if token[1] in "pP" and (name := property_name(token[2:].strip("{}"))):
        return f"{token[:2]}{{{name}}}"
    if (point := _code_point(token)) is None:
        raise _NotJavaScript(token)
    return rf"\u{{{point:x}}}"


def _code_point(token: str) -> int | None:
    """None for a token that does not stand for one character."""
    if digits := re.fullmatch(r"\\[xu]\{?([0-9a-fA-F]+)\}?", token):
        return int(digits[1], 16)
    if re.fullmatch(r"\\c[a-zA-Z]", token):
        return ord(token[-1]) % 32
    if re.fullmatch(r".|\\[^a-zA-Z0-9]", token, re.DOTALL):
        return ord(token[-1])
    return _CONTROLS.get(token[1:])
