"""JSON data as YAML for people, which YAML 1.1 and YAML 1.2 readers read alike.

PyYAML judges which text can stand without quotes. The layout is done here: its Python
emitter takes seconds for a large API, and its C one escapes emoji and cannot indent a list.
"""

import re
from functools import lru_cache
from typing import Any

import yaml

_WIDTH = 88
_FIRST_FLOW_DEPTH = 3  # the file, `tools` and each tool always have one key to a line
_LONGEST_WORD = 24  # a list of scalars up to this long is wrapped like text
_LONGEST_KEY = 1000  # YAML's limit is 1,024
# Text that only YAML 1.2 takes for a number; PyYAML knows those of YAML 1.1.
_NUMBER = re.compile(r"[-+]?(\.?[0-9][0-9_]*\.?[0-9]*([eE][-+]?[0-9]+)?|0[ox]\w+)")
_NOT_PLAIN = re.compile(r"""\A(?:[-?:,\[\]{}#&*!|>'"%@` ]|\.\.\.|\Z)|[: ]\Z|: | #""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,?:\[\]{}]")
_HOLDERS = dict, list
_SPACE = re.compile(r" (?<!  )(?![ #])")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_RESOLVER: Any = yaml.resolver.Resolver()
_REPRESENTER = yaml.representer.SafeRepresenter()


def yaml_text(value: dict[str, Any] | list[Any], depth: int = 0) -> str:
    """The value at the left margin, laid out as if it stood `depth` levels into a spec."""
    lines: list[str] = []
    _block(value, depth, "", lines)
    return "\n".join(lines) + "\n"


def _block(value: Any, depth: int, indent: str, lines: list[str]) -> None:
    if isinstance(value, list):
        for item in value:
            start = len(lines)
            _member(f"{indent}-", item, "", depth + 1, indent + "  ", lines)
            if lines[start] == f"{indent}-":  # its first line goes beside the dash
                lines[start : start + 2] = [f"{indent}- {lines[start + 1].lstrip(' ')}"]
        return
    for key, member in value.items():
        lead = f"{indent}{_scalar(key, False)}:"
        if len(lead) > _LONGEST_KEY:
            lines.append(f"{indent}? {_scalar(key, False)}")
            lead = f"{indent}:"
        _member(lead, member, key, depth + 1, indent + "  ", lines)


def _member(
    lead: str, value: Any, key: str, depth: int, indent: str, lines: list[str]
) -> None:
    """Adds `lead` and the value. Any further lines of the value start with `indent`."""
    if isinstance(value, _HOLDERS):
        if flow := _flow(value, key, depth, _WIDTH - 2 * depth - len(key)):
            lines.append(f"{lead} {flow}")
        elif isinstance(value, list) and (words := _words(value)):
            lines += _wrapped(
                f"{lead} [", [*(f"{w}," for w in words[:-1]), f"{words[-1]}]"], indent
            )
        else:
            lines.append(lead)
            _block(value, depth, indent, lines)
    elif isinstance(value, str) and _is_literal_block(value):
        lines.append(f"{lead} |" if value.endswith("\n") else f"{lead} |-")
        lines += (line and indent + line for line in value.rstrip("\n").split("\n"))
    elif len(lead) + len(text := _scalar(value, False)) < _WIDTH or text[0] == '"':
        lines.append(f"{lead} {text}")
    else:
        # A line break reads as one space. No line may start like a comment.
        lines += _wrapped(f"{lead} ", _SPACE.split(text), indent)


def _flow(value: Any, key: str, depth: int, room: int) -> str:
    """The value on one line, or "" if it does not fit there or reads better as a block."""
    if not isinstance(value, _HOLDERS):
        is_long = isinstance(value, str) and (
            len(value) > room or _is_literal_block(value)
        )
        return "" if is_long else _scalar(value, True)
    if not value:
        return "{}" if isinstance(value, dict) else "[]"
    parts = []
    if isinstance(value, list):
        for item in value:
            parts.append(_flow(item, "", depth + 1, room))
            if not parts[-1] or (room := room - len(parts[-1]) - 2) < 0:
                return ""
        return f"[{', '.join(parts)}]"
    if depth < _FIRST_FLOW_DEPTH or key == "properties":
        return ""
    for name, member in value.items():
        if member and isinstance(member, dict):
            return ""
        text = _flow(member, name, depth + 1, room)
        parts.append(f"{_scalar(name, True)}: {text}")
        if not text or (room := room - len(parts[-1]) - 2) < 0:
            return ""
    return f"{{{', '.join(parts)}}}"


def _words(items: list[Any]) -> list[str]:
    """The items as text, if all are short scalars."""
    if any(isinstance(item, _HOLDERS) for item in items):
        return []
    words = [_scalar(item, True) for item in items]
    return words if max(map(len, words)) <= _LONGEST_WORD else []


def _wrapped(lead: str, words: list[str], indent: str) -> list[str]:
    lines = [lead + words[0]]
    for word in words[1:]:
        if len(lines[-1]) + len(word) < _WIDTH or len(indent) > _WIDTH // 2:
            lines[-1] += f" {word}"
        else:
            lines.append(indent + word)
    return lines


def _is_literal_block(text: str) -> bool:
    """Whether `|` holds the text exactly, even after an editor trims the ends of lines."""
    return (
        "\n" in text
        and text[0] not in " \n"
        and not text.endswith(("\n\n", " "))
        and " \n" not in text
        and text.replace("\n", "").isprintable()
    )


@lru_cache(maxsize=8192, typed=True)
def _scalar(value: Any, in_flow: bool) -> str:
    if not isinstance(value, str):
        return str(_REPRESENTER.represent_data(value).value)
    if not value.isprintable() or value.startswith("#") or _NUMBER.fullmatch(value):
        return f'"{"".join(map(_escaped, value))}"'
    is_text = _RESOLVER.resolve(yaml.ScalarNode, value, (True, False)).endswith(":str")
    has_syntax = _NOT_PLAIN.search(value) or (
        in_flow and _NOT_PLAIN_IN_FLOW.search(value)
    )
    return value if is_text and not has_syntax else "'" + value.replace("'", "''") + "'"


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    code = ord(character)
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
