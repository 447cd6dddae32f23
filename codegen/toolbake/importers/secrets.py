"""Keeps secrets out of a spec's `source`, which is committed.

A part of a URL or command that may be a secret is recorded as `${VARIABLE}`, and read from
the environment at the next update: `server --token abc` becomes `server --token ${SHOP_TOKEN}`.
"""

import os
import re
import shlex

_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")  # `$${X}` is the text `${X}`
_SECRET_NAME = re.compile(
    r"key|token|secret|pass|pwd|auth|bearer|credential|cookie|session|header|dsn|^-[Hkpt]$",
    re.IGNORECASE,
)
_KNOWN_PREFIX = re.compile(
    r"\b(sk|pk|rk|gh[pousr]|github_pat|glpat|xox\w|ntn|secret)[-_]"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_URL = re.compile(r"([\w+.:-]+://)(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(.*)", re.DOTALL)
_SHORTEST_KNOWN = 6  # a shorter value could equal a variable's by chance


class Redactor:
    """Replaces secrets by variables. `invented` lists those that the user must still set."""

    def __init__(self, toolset: str) -> None:
        self._prefix = toolset
        self.invented: list[str] = []
        self._known = {
            value: name
            for name, value in sorted(os.environ.items(), reverse=True)
            if len(value) >= _SHORTEST_KNOWN and re.fullmatch(r"\w+", name)
        }
        self._known_secrets = [
            value
            for value, name in self._known.items()
            if _SECRET_NAME.search(name) and not os.path.exists(value)
        ]

    def header(self, name: str, value: str) -> str:
        scheme = re.match(r"(?i)(bearer|basic|token) +|", value)
        assert scheme
        return scheme[0] + self._variable(name, value[scheme.end() :])

    def url(self, url: str) -> str:
        """Hides the user and password, each value of the query, and a key in the path."""
        parts = _URL.fullmatch(url)
        if not parts:
            return self._if_secret("url", url)
        scheme, login, host, path, query = parts.groups()
        login = f"{self._variable('login', login)}@" if login else ""
        path = "/".join(self._if_secret("path", step) for step in path.split("/"))
        query = re.sub(
            r"([?&#](?:([^=&#]*)=)?)([^&#]+)",
            lambda pair: pair[1] + self._variable(pair[2] or "query", pair[3]),
            query,
        )
        return scheme + login + self._if_secret("host", host) + path + query

    def command(self, command: str) -> str:
        words = split_command(command)
        flags = (word if word[:1] == "-" and "=" not in word else "" for word in words)
        return _join_command(list(map(self._word, words, ["", *flags])))

    def _word(self, word: str, flag: str) -> str:
        """One word of a command. `flag` is the option that comes before it, if one does."""
        if os.path.exists(word) and word not in self._known_secrets:
            return _escaped(word)
        if _URL.fullmatch(word):
            return self.url(word)
        if _SECRET_NAME.search(flag) and not re.match(r"--?[a-z]", word):
            return self._variable(flag, word)
        if pair := re.fullmatch(r"([\w.-]+)(=|: )(.+)", word, re.DOTALL):
            name, sign, value = pair.groups()
            return name + sign + self._word(value, name)
        if re.search(r'[{"]', word) and _SECRET_NAME.search(word):  # settings as JSON
            return self._variable(flag or "argument", word)
        return self._if_secret(flag or "argument", word)

    def _if_secret(self, label: str, text: str) -> str:
        known = any(secret in text for secret in self._known_secrets)
        return (
            self._variable(label, text)
            if known or _looks_random(text)
            else _escaped(text)
        )

    def _variable(self, label: str, value: str) -> str:
        """The variable that holds this value now, or else a new name."""
        if value not in self._known:
            stem = "_".join(re.findall(r"[A-Z0-9]+", f"{self._prefix} {label}".upper()))
            count = sum(name.startswith(stem) for name in self.invented)
            self.invented.append(f"{stem}_{count + 1}" if count else stem)
            self._known[value] = self.invented[-1]
        return f"${{{self._known[value]}}}"


def _looks_random(text: str) -> bool:
    if _KNOWN_PREFIX.search(text) or _UUID.search(text):
        return True
    for run in re.findall(r"[A-Za-z0-9]{12,}", text):
        digits, capitals = len(re.findall("[0-9]", run)), len(re.findall("[A-Z]", run))
        if digits >= 2 or len(run) / 4 < capitals:
            return True
    return False


def _escaped(text: str) -> str:
    return re.sub(r"\$\{\w+\}", r"$\g<0>", text)


def split_command(command: str) -> list[str]:
    return shlex.split(command, posix=os.name != "nt")


def _join_command(words: list[str]) -> str:
    def needs_quotes(word: str) -> bool:
        return os.name != "nt" and (not word or bool(re.search(r"""[\s"'\\]""", word)))

    return " ".join(shlex.quote(word) if needs_quotes(word) else word for word in words)


def expand(text: str) -> str:
    """`text` with each variable's value. Raises KeyError with the name of one that is not set."""
    return _VARIABLE.sub(lambda m: m[0][1:] if m[1] else os.environ[m[2]], text)


def expand_command(command: str) -> str:
    """A variable's value stays within its word, whatever spaces or quotes it holds."""
    return _join_command([expand(word) for word in split_command(command)])
