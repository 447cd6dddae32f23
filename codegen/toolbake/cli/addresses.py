"""Where the toolsets of `call` and `serve` go: by the options, or by config's upstreams.

An address comes whole from one of the two, so that no key goes where it was not meant to.
"""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ..command_lines import VARIABLE, split_command
from ..config import Config, UpstreamSetting, is_http_url
from ..diagnostics import Diagnostic, Failure, Mark, did_you_mean
from .options import from_environment

_KEY = "{key}"
_BEARER = f"Authorization: Bearer {_KEY}"


@dataclass(frozen=True, repr=False)
class Address:
    """One upstream, with the values of its variables. Those are its `secrets`, by name."""

    toolsets: Sequence[str]
    url: str | None
    headers: Mapping[str, str]
    command: Sequence[str]
    environment: Mapping[str, str]
    secrets: Mapping[str, str]
    query: Mapping[str, str] = field(default_factory=dict)
    folder: Path | None = None
    """Where the command runs; by default, the working folder."""
    handshake: bool = False
    mark: Mark | None = None
    """Of its table in config. None if the options gave it."""

    @property
    def name(self) -> str:
        return ", ".join(self.toolsets)


def add_upstream_options(parser: argparse.ArgumentParser) -> None:
    title = "with a TOOLSET, in place of [tool.toolbake.upstream.TOOLSET]"
    add = parser.add_argument_group(title).add_argument
    add("--url", type=_url, help="the API's root, or the MCP server's address")
    add("--command", type=_words, help="the command line that starts the MCP server")
    text = (
        "the variable that holds the key; a --command inherits it (repeat for several)"
    )
    add("--key-env", metavar="VAR", action="append", default=[], help=text)
    text = f"the header that carries the key (default: '{_BEARER}')"
    add("--key-header", metavar="HEADER", type=_header, help=text)
    add("--key-query", metavar="NAME", help="send the key as this query parameter")


def _url(text: str) -> str:
    if not is_http_url(text):
        raise argparse.ArgumentTypeError("give one such as https://api.example.com/v1")
    return text


def _words(text: str) -> list[str]:
    with suppress(ValueError):
        if words := split_command(text):
            return words
    raise argparse.ArgumentTypeError("it is empty, or has a quote that is not closed")


def _header(text: str) -> str:
    """A bare name, such as X-API-Key, holds the key alone."""
    header = text if ":" in text else f"{text}: {_KEY}"
    if not (re.fullmatch(r"[\w-]+:[ -~]*", header, re.ASCII) and _KEY in header):
        raise argparse.ArgumentTypeError(
            f"write it as X-API-Key, or as 'Authorization: token {_KEY}'"
        )
    return header


def names_toolsets(options: argparse.Namespace) -> bool:
    """Whether the command was given toolsets and not a Toolbox. Exits on wrong usage."""
    error = options.parser.error
    placed = [option for option in (options.key_header, options.key_query) if option]
    if ":" in options.toolbox:
        if options.url or options.command or options.key_env or placed:
            error("--url, --command and --key-* are for a TOOLSET, not MODULE:TOOLBOX")
        return False
    if options.key_env and not (options.url or options.command):
        error("--key-env needs --url or --command; in config, write ${VAR}")
    if len(placed) > 1 or (placed and not (options.key_env and options.url)):
        error("give one of --key-header and --key-query, with --key-env and --url")
    if options.url and len(options.key_env) > 1:
        error("--url takes one --key-env")
    return True


def addresses_of(options: argparse.Namespace, config: Config) -> list[Address]:
    """One for each toolset, or the options' one for all. Exits on wrong usage."""
    names, error = list(dict.fromkeys(options.toolbox.split(","))), options.parser.error
    configured = [name for name in names if name in config.upstreams]
    if options.url or options.command:
        if configured and len(names) > 1:
            error(
                f"{configured[0]} has an upstream in config, so --url and --command cannot "
                "be for all these toolsets; give each its own [tool.toolbake.upstream.NAME]"
            )
        return [_from_options(names, options)]
    for name in (name for name in names if name not in configured):
        hint = did_you_mean(name, config.upstreams, "a Toolbox is written MODULE:NAME")
        error(
            f"{name} needs [tool.toolbake.upstream.{name}] in pyproject.toml, or --url or "
            f"--command; {hint}"
        )
    if unset := [p for name in names for p in _unset(name, config.upstreams[name])]:
        raise Failure(*unset)
    return [_from_config(name, config.upstreams[name], config.root) for name in names]


def _from_options(names: list[str], options: argparse.Namespace) -> Address:
    keys = {name: from_environment(name, "--key-env") for name in options.key_env}
    headers, query, secrets = {}, {}, keys
    if options.url and keys:
        [key] = keys.values()
        secrets, key = {"key": key}, key.strip()  # it is a key, whatever its name
        if not _fits_a_header(key):
            message = "the key holds a line break, or a character that is not ASCII"
            raise Failure(Diagnostic("bad-value", message, None, "copy the key again"))
        if options.key_query:
            query[options.key_query] = key
        else:
            name, _, value = (options.key_header or _BEARER).partition(":")
            headers[name] = value.strip().replace(_KEY, key)
    command = options.command or ()
    return Address(names, options.url, headers, command, keys, secrets, query)


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _variables(upstream: UpstreamSetting) -> dict[str, str]:
    """Each variable that it uses, with a key that does."""
    return {
        name: key
        for key, texts in upstream.texts().items()
        for text in texts
        for is_escaped, name in VARIABLE.findall(text)
        if not is_escaped
    }


def _unset(name: str, upstream: UpstreamSetting) -> list[Diagnostic]:
    return [
        Diagnostic(
            "bad-value",
            f'the upstream "{name}" needs the variable {variable}, which is not set',
            upstream.marks[key],
            "export it where toolbake runs",
        )
        for variable, key in _variables(upstream).items()
        if not os.environ.get(variable, "").strip()
    ]


def _from_config(name: str, upstream: UpstreamSetting, root: Path) -> Address:
    def refuse(key: str, fault: str) -> Failure:
        message = f'with its variables filled in, "{key}" of "{name}" {fault}'
        fix = "check their values"
        return Failure(Diagnostic("bad-value", message, upstream.marks[key], fix))

    url = upstream.url and VARIABLE.sub(_in_url, upstream.url)
    if url and not is_http_url(url):
        raise refuse("url", "is no URL")
    headers = {
        header: VARIABLE.sub(lambda found: _value(found).strip(), text).strip()
        for header, text in upstream.headers.items()
    }
    if not all(map(_fits_a_header, headers.values())):
        raise refuse("headers", "holds a line break, or a character that is not ASCII")
    # A value stays within its word, whatever spaces or quotes it holds.
    command = [VARIABLE.sub(_value, word) for word in upstream.command]
    if command and os.path.dirname(command[0]):  # Windows looks in the working folder
        command[0] = os.path.join(root.absolute(), command[0])
    environment = {key: VARIABLE.sub(_value, t) for key, t in upstream.env.items()}
    # Where a variable goes can mark it as a credential, though its own name does not.
    written, filled = {**upstream.headers, **upstream.env}, headers | environment
    secrets = {key: filled[key] for key in filled if filled[key] != written[key]}
    secrets |= {f"${each}": os.environ[each] for each in _variables(upstream)}
    return Address(
        [name],
        url,
        headers,
        command,
        environment,
        secrets,
        folder=root.absolute(),
        handshake=upstream.handshake,
        mark=upstream.mark,
    )


def _value(found: re.Match[str]) -> str:
    return found[0][1:] if found[1] else os.environ[found[2]]


def _in_url(found: re.Match[str]) -> str:
    """In the query or the login a value is escaped. Elsewhere it may be a whole URL."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    is_login = re.search(r"://[^/]*$", before) and re.match(r"[^/?]*@", after)
    value = _value(found).strip()
    return quote(os.fsencode(value), safe="") if "?" in before or is_login else value
