"""Keeps secrets out of an imported spec, which is committed.

Only the parts of a URL or command that are plainly harmless are recorded in `source`. Any other
becomes a `${VARIABLE}`, which the next update reads from the environment: `server --db abc`
becomes `server --db ${SHOP_DB}`.

A running source may also repeat its connection string in a description, or offer its key as a
default. `Echoes` takes those out.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..command_lines import VARIABLE, join_command, split_command
from ..diagnostics import Diagnostic
from ..jsonschema.keywords import words
from ..names import unique
from .openapi.credentials import is_credential_name
from .source_tools import (
    Place,
    SourceTool,
    SourceTools,
    mapping_of,
    nodes_of,
    scalars_in,
    shown,
    text_of,
    used_by,
)

_URL = re.compile(r"([a-z+:]+://)(?:([^/?#]*)@)?([^/?#@]*)([^?#@]*)([^@]*)", re.I)
_LABEL = r"([a-z]{1,15}[0-9]{0,2}|[0-9]{1,3})"
_HOST = re.compile(rf"({_LABEL}([.-]{_LABEL})*|\[[0-9a-f:]+\])(:[0-9]{{1,5}})?")
# A step of a description's path, such as `rest-api`, `2024-01` or `openapi3.json`.
_WORD = r"([A-Za-z][a-z]{0,14}|[0-9]{1,4}|(v|openapi|oas|spec|swagger)[0-9]{1,2}((alpha|beta)[0-9]?)?)"
_STEP = re.compile(rf"\.?{_WORD}([._-]{_WORD}){{0,7}}")
_FORMATS = words("json yaml yml openapi openapi-json")
_FLAG = re.compile(r"--|-[A-Za-z]|--[a-z]{1,20}([-_A-Z][a-z]{1,20})*")
_PACKAGE = re.compile(r"@?[a-z][a-z0-9._/-]*(\[[a-z,-]+\])?((@|:|==)[a-z0-9.-]+)?")
_PLAIN_WORDS = words(
    "mcp sse stdio http streamable-http api v1 v2 v3 serve server start run dlx exec tool "
    "python python3 node true false localhost 127.0.0.1 0.0.0.0 debug info error -it"
)
_TAKE_NUMBERS = words("--port --timeout")
_TAKE_PACKAGES = words("--from --with --package")
_TAKE_VARIABLES = words("-e --env env")
# The programs that run a package, each with its options that take a value.
_LAUNCHERS = {
    **dict.fromkeys(
        words("npx bunx pnpm uv uvx pipx"),
        _TAKE_PACKAGES | words("--directory --project --python --env-file"),
    ),
    **dict.fromkeys(
        words("docker podman"),
        words("-e --env --env-file -v --volume --mount -p --name --network"),
    ),
}
_BEFORE_PACKAGE = re.compile(
    r"run|dlx|exec|tool|-[yiqt]|-it|--(yes|quiet|rm|init|.+=.*)"
)
# Of a variable or an option. A match only hides a value, so this is wider than the patterns in
# openapi/credentials.py, where a match changes what a tool takes or returns.
_SECRET_NAME = re.compile(
    r"key|token(?!s|iz)|secret|pass|pwd|auth(?!or_)|bearer|credential|cookie|session|dsn|^-p$",
    re.I,
)
_SHORTEST = 6  # a shorter value could equal a variable's by chance
# A word such as `postgres`, which prose may hold.
_ORDINARY = re.compile(r"[A-Za-z][a-z]{0,14}")
_PROSE = ("title", "description", "$comment")


def _secrets_of_environment() -> list[str]:
    """The values of the variables whose names mark a secret, and the login of any URL."""
    return [
        secret
        for name, value in os.environ.items()
        for secret in (
            value if _SECRET_NAME.search(name) and not os.path.exists(value) else "",
            *re.findall(r"://([^/@]*:[^/@]*)@", value),
        )
        if len(secret) >= _SHORTEST
    ]


class Redactor:
    """Replaces all that may be secret by variables.

    `withheld` lists the values, and `invented` the variables that the user must still set.
    """

    def __init__(self, toolset: str) -> None:
        self._prefix = toolset
        self.withheld: list[str] = []
        self.invented: list[str] = []
        self._known = {
            value: name
            for name, value in sorted(os.environ.items(), reverse=True)
            if len(value) >= _SHORTEST and re.fullmatch(r"\w+", name)
        }
        self._secrets = _secrets_of_environment()

    def header(self, name: str, value: str) -> str:
        scheme = re.match(r"(?i)(bearer|basic|token) +|", value)
        assert scheme
        return scheme[0] + self._variable(name, value[scheme.end() :])

    def url(self, url: str, is_document: bool = False) -> str:
        """Keeps the scheme, a host of plain words, steps such as `mcp`, and the query's names.

        A document's path is seldom its key, so there every step of plain words is kept.
        """
        parts = _URL.fullmatch(url)
        if not parts:
            return self._variable("url", url)
        scheme, login, host, path, query = parts.groups()
        login = f"{self._variable('login', login)}@" if login else ""
        host = self._part("host", host, bool(_HOST.fullmatch(host)))
        path = "/".join(
            self._part("path", s, s in _PLAIN_WORDS or (is_document and _is_words(s)))
            for s in path.split("/")
        )
        query = re.sub(
            r"([?&#](?:([A-Za-z_-]{1,20})=(?=[^=&#]))?)([^&#]+)",
            lambda pair: pair[1]
            + self._part(
                pair[2] or "query", pair[3], is_document and pair[3] in _FORMATS
            ),
            query,
        )
        return scheme + login + host + path + query

    def command(self, command: str) -> str:
        """Keeps the program, its package, options' names, paths that exist and a few words."""
        given, recorded = split_command(command), []
        package = _package_position(given)
        for at, (before, word) in enumerate(zip(["", *given], given, strict=False)):
            flag, _, value = word.partition("=")
            is_setting = before in _TAKE_VARIABLES and re.fullmatch(r"[A-Z_]+", flag)
            if value and (_FLAG.fullmatch(flag) or is_setting):
                recorded.append(f"{flag}={self._value(flag, value)}")
            elif _FLAG.fullmatch(word) or (is_setting and word in os.environ):
                recorded.append(self._part("argument", word, True))
            elif (at == package and _PACKAGE.fullmatch(word)) or not (at or value):
                recorded.append(self._part("program", word, True))
            else:
                recorded.append(
                    self._value(before if _FLAG.fullmatch(before) else "", word)
                )
        return join_command(recorded)

    def _value(self, flag: str, word: str) -> str:
        """A word of a command. `flag` is the option that it follows, if any."""
        label, is_path = flag or "argument", os.path.exists(word)
        if _SECRET_NAME.search(flag):
            return self._part(label, word, is_path and bool(re.search(r"[./\\]", word)))
        if _URL.fullmatch(word):
            return self.url(word)
        is_plain = (
            is_path
            or word in _PLAIN_WORDS
            or (flag in _TAKE_NUMBERS and word.isdecimal())
            or (flag in _TAKE_PACKAGES and bool(_PACKAGE.fullmatch(word)))
            or _names_python_object(word)
        )
        return self._part(label, word, is_plain)

    def _part(self, label: str, text: str, is_plain: bool) -> str:
        if not text or (is_plain and not any(each in text for each in self._secrets)):
            return _escaped(text)
        return self._variable(label, text)

    def _variable(self, label: str, value: str) -> str:
        """The variable that holds this value now, or else a new name."""
        self.withheld.append(value)
        if value not in self._known:
            stem = "_".join(re.findall(r"[A-Z0-9]+", f"{self._prefix} {label}".upper()))
            self.invented.append(unique(stem, self.invented))
            self._known[value] = self.invented[-1]
        return f"${{{self._known[value]}}}"


def _is_words(step: str) -> bool:
    return bool(_STEP.fullmatch(step)) and not _SECRET_NAME.search(step)


def _package_position(command: list[str]) -> int:
    """Which word names what a launcher or `python -m` runs; 0 if none does."""
    program, at = Path(command[0] if command else "").stem, 1
    if program.startswith("python") and command[1:2] == ["-m"]:
        return 2
    while program in _LAUNCHERS and at < len(command):
        if command[at] in _LAUNCHERS[program]:
            at += 2
        elif _BEFORE_PACKAGE.fullmatch(command[at]):
            at += 1
        else:
            return at + _package_position(command[at:])
    return 0


def _names_python_object(word: str) -> bool:
    """Whether it is MODULE:NAME, and that file defines the name."""
    if not (match := re.fullmatch(r"([\w./]+?)(?:\.py)?:(\w+)", word, re.ASCII)):
        return False
    file = f"{match[1].replace('.', '/')}.py"
    definition = rf"(?m)^(def |async def )?{match[2]}\b".encode()
    return os.path.isfile(file) and bool(re.search(definition, Path(file).read_bytes()))


def _escaped(text: str) -> str:
    return re.sub(r"\$\{\w+\}", r"$\g<0>", text)


def expand(text: str) -> str:
    """`text` with each variable's value. Raises KeyError with the name of one that is not set."""
    return VARIABLE.sub(lambda m: m[0][1:] if m[1] else os.environ[m[2]], text)


def expand_command(command: str) -> str:
    """A variable's value stays within its word, whatever spaces or quotes it holds."""
    return join_command([expand(word) for word in split_command(command)])


class Echoes:
    """Takes secrets out of what a running source says: its tools, and its errors.

    `withheld` are the parts of the source's address and headers that are not recorded.
    """

    def __init__(self, withheld: Iterable[str]) -> None:
        self._values = {*withheld, *_secrets_of_environment()}
        pieces = (p for v in self._values for p in re.split(r"""[\s;=:@&,"']""", v))
        secrets = [
            re.escape(text)
            for text in sorted({*self._values, *pieces}, key=len, reverse=True)
            if len(text) >= _SHORTEST and not _ORDINARY.fullmatch(text)
        ]
        self._secret = re.compile("|".join(secrets) or "(?!)")

    def out_of_notes(self, notes: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        return tuple(note._replace(message=self._text(note.message)) for note in notes)

    def out_of_tools(self, source: SourceTools) -> SourceTools:
        return replace(
            source,
            tools=tuple(map(self._tool, source.tools)),
            notes=self.out_of_notes(source.notes),
            description=self._text(source.description),
            name=self._secret.sub("", source.name),
        )

    def _text(self, text: str) -> str:
        return self._secret.sub("[redacted]", text)

    def _is_secret(self, value: Any) -> bool:
        is_whole = (
            isinstance(value, str) and len(value) >= _SHORTEST and value in self._values
        )
        return is_whole or bool(self._secret.search(str(value)))

    def _tool(self, tool: SourceTool) -> SourceTool:
        place = Place(tool.mark, list(tool.notes))
        for node in tool.entry, *nodes_of(tool.schemas):
            node.update({key: self._text(node[key]) for key in _PROSE if key in node})
            for key in "default", "examples":
                if key in node and any(map(self._is_secret, scalars_in(node[key]))):
                    _leave_out(node, key, f"tool {shown(tool.name)}", place)
            for name, field in mapping_of(node, "properties").items():
                if is_credential_name(name) and text_of(field, "default"):
                    _leave_out(field, "default", shown(name), place)
        for definition in used_by(tool.schemas):
            definition.notes[:] = self.out_of_notes(definition.notes)
        return replace(
            tool,
            notes=self.out_of_notes(place.notes),
            result_notes=self.out_of_notes(tool.result_notes),
        )


def _leave_out(node: dict[str, Any], key: str, owner: str, place: Place) -> None:
    del node[key]
    say_withheld(place, f'left a "{key}" out of {owner}, as it may be a secret')


def say_withheld(place: Place, message: str) -> None:
    fix = "have the host give a secret with `valueFrom`, and write any other value in the spec"
    # With a line in its mark, the warning would quote the code that holds the value.
    place._replace(mark=place.mark._replace(line=0)).say(
        "import-withheld", message, fix
    )
