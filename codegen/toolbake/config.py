"""The project's settings: `[tool.toolbake]` in pyproject.toml, and the provider file it names.

Which wires, dialects and built-in targets exist is for `lower.targets` to judge.
"""

import keyword
import os
import re
import tomllib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .command_lines import VARIABLE, split_command
from .diagnostics import Diagnostic, Failure, Mark, did_you_mean
from .diagnostics.ids import known
from .diagnostics.levels import LEVELS, Levels, can_lower
from .locate import CONFIG_FILE, project_root, spec_files
from .names import module_name
from .runtime import LAYERS
from .runtime.core.faults import InvalidArguments
from .runtime.core.json_data import check_depth
from .runtime.core.policy import FLAG, ValueRule
from .text import decode_text

DEFAULT_TARGETS = ("openai", "openai_chat", "anthropic", "gemini", "xai", "mcp")
_TEXT = ValueRule("text that is not empty", type="string", pattern=r"^[^\x00]+$")
_NAMES = ValueRule("a list of names", type="array", items={"type": "string"})
_TABLE = ValueRule("a table", type="object")
_NUMBER = ValueRule("a whole number", type="integer")
_PROJECT_KEYS = {
    "version": _NUMBER,
    "specs": _TEXT,
    "output": _TEXT,
    "targets": _NAMES,
    "providers": _TEXT,
    "target": _TABLE,
    "diagnostics": _TABLE,
    "tool_diagnostics": _TABLE,
    "token_budget": _NUMBER,
    "python": _TABLE,
    "typescript": _TABLE,
    "upstream": _TABLE,
}
_PYTHON_KEYS = {"formats": FLAG, "types": _TABLE, "runtime": _TEXT, "include": _NAMES}
_ENDPOINT_KEYS = {"base_url": _TEXT, "model": _TEXT, "api_key_env": _TEXT}
_LIMIT = ValueRule(
    "a whole number from 0 up, or false for no limit",
    anyOf=[{"type": "integer", "minimum": 0}, {"const": False}],
)
_LIMIT_KEYS = {
    "max_strict_tools": _LIMIT,
    "max_optional_parameters": _LIMIT,
    "max_union_parameters": _LIMIT,
}
_TARGET_KEYS = {
    "wire": _TEXT,
    "dialect": _TEXT,
    "drop": _NAMES,
    **_LIMIT_KEYS,
    **_ENDPOINT_KEYS,
}
_PROVIDER_KEYS = {"schema_policy": _TEXT, **_ENDPOINT_KEYS}
_WORD = {"type": "string", "pattern": r"^[^\x00]*$"}
_TEXTS = ValueRule("a table of texts", type="object", additionalProperties=_WORD)
_COMMAND = ValueRule(
    "a command line, or a list of its words",
    anyOf=[_TEXT.schema, {"type": "array", "items": _WORD}],
)
_UPSTREAM_KEYS = {
    "url": _TEXT,
    "headers": _TEXTS,
    "command": _COMMAND,
    "env": _TEXTS,
    "handshake": FLAG,
}
_FIXES = {
    **{key: f"write {key} = 256, or {key} = false" for key in _LIMIT_KEYS},
    "upstream": "give each toolset a table, [tool.toolbake.upstream.NAME]",
    "headers": 'write headers = { Authorization = "Bearer ${KEY}" }',
    "env": 'write env = { API_KEY = "${KEY}", PORT = "8000" }',
    "targets": 'write targets = ["openai"]; a target of your own is [tool.toolbake.target.NAME]',
    "target": "the list is `targets`; a target of your own is [tool.toolbake.target.NAME]",
}
_POLICIES = ("passthrough", "flatten_union", "strip_unsupported")
_SECRET_NAME = re.compile(r"(?i)(api.?)?key|.*(token|secret|password|authorization)")
_SECRET_IN_URL = re.compile(r"(?i)//[^/]*@|[?&][\w-]*(key|token|secret)=")
_KEEP_KEY_OUT = "put the key in an environment variable, and name that in api_key_env"
_USE_VARIABLE = "put it in an environment variable, and write ${NAME} in its place"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# Beside a credential's name these are settings, as in `--key ./id.pem` and `--auth oauth`.
_SETTING = re.compile(
    r"(?i)([.~]*/|\w:\\|\.+\\).*|.*\.(pem|json|key)|true|false|none|[01]|basic|bearer|oauth2?|"
)
_NAMES_A_PLACE = re.compile(
    r"(?i)--no-.*|.*(file|path|dir|env|var|ur[il]|header|query)"
)


@dataclass(frozen=True)
class LimitSetting:
    """A limit on the strict tools of one request, in place of the dialect's own."""

    key: str
    most: int | None
    """None lifts the limit."""
    mark: Mark

    @property
    def counted(self) -> str:
        """As the dialect names it: "strict tools" for `max_strict_tools`."""
        return self.key.removeprefix("max_").replace("_", " ")


@dataclass(frozen=True)
class TargetSetting:
    """A target as the user wrote it. With no `wire`, the name is a built-in target's."""

    name: str
    mark: Mark
    wire: str | None = None
    dialect: str | None = None
    drop: tuple[str, ...] = ()
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    limits: tuple[LimitSetting, ...] = ()


@dataclass(frozen=True)
class MappedType:
    """A class of the user's, written `support.domain:Order`."""

    module: str
    name: str
    mark: Mark


@dataclass(frozen=True)
class PythonSettings:
    formats: bool = False
    """Whether dates, times, UUIDs and decimals arrive as Python's own types."""
    types: Mapping[str, MappedType] = field(default_factory=dict)
    """By `toolset.Name`, where the name is one of the toolset's `$defs`."""
    runtime: str | None = None
    """`toolbake_runtime`, or the import path of another generated package."""
    include: tuple[str, ...] = tuple(LAYERS)
    """The layers of the runtime to copy, beside its core."""
    mark: Mark | None = None


@dataclass(frozen=True)
class UpstreamSetting:
    """Where a toolset's calls go. Its texts may hold `${VARIABLES}`."""

    mark: Mark
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    handshake: bool = False
    """Whether an MCP server is spoken to in a protocol before 2026-07-28."""
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """Of each key above."""

    def texts(self) -> dict[str, Iterable[str]]:
        """By key."""
        return {
            "url": [self.url or ""],
            "headers": self.headers.values(),
            "command": self.command,
            "env": self.env.values(),
        }


@dataclass(frozen=True)
class Config:
    root: Path
    specs: Path
    output: Path
    targets: tuple[TargetSetting, ...]
    levels: Levels = field(default_factory=Levels)
    token_budget: int = 10_000
    sources: Mapping[str, bytes | None] = field(default_factory=dict)
    """Each file that the settings came from, as it was read; None if it was missing."""
    warnings: tuple[Diagnostic, ...] = ()
    """What a build reports. `import` goes on past these, since it writes the missing spec."""
    python: PythonSettings = field(default_factory=PythonSettings)
    typescript: Path | None = None
    """The folder of the TypeScript output, if there is one."""
    upstreams: Mapping[str, UpstreamSetting] = field(default_factory=dict)
    """By toolset."""


def load_config(root: Path | None = None) -> Config:
    """The settings of the project at `root`, or around the working folder. Raises Failure."""
    root = root or project_root()
    path = root / CONFIG_FILE
    reader = _Reader(path)
    table = reader.checked(reader.table(), _PROJECT_KEYS, "toolbake")
    if table.get("version", 1) != 1:
        reader.report(
            "version", "this toolbake reads config version 1", "upgrade toolbake"
        )

    defined: dict[str, TargetSetting] = {}
    if "providers" in table:
        defined |= reader.providers(root / table["providers"])
    defined |= reader.targets(table.get("target", {}))
    listed = table.get("targets", list(defined) or DEFAULT_TARGETS)
    targets = [defined.get(n) or TargetSetting(n, reader.mark(n)) for n in listed]

    specs = root / table.get("specs", "specs")
    output = root / table.get("output", "generated")
    if any(p.resolve().is_relative_to(output.resolve()) for p in (specs, root)):
        reader.report("output", "the output folder holds the specs", "give it its own")
    python = reader.python(table.get("python", {}))
    typescript = None
    if "typescript" in table:
        typescript = reader.typescript(table["typescript"], root, specs, output)
    by_tool = table.get("tool_diagnostics", {})
    levels = Levels(
        reader.levels(table.get("diagnostics", {}), "diagnostics"),
        {tool: reader.levels(given, tool) for tool, given in by_tool.items()},
    )
    upstreams = {
        name: reader.upstream(name, given)
        for name, given in table.get("upstream", {}).items()
    }
    if reader.problems:
        raise Failure(*reader.problems)
    chosen = tuple({target.name: target for target in targets}.values())
    budget = int(table.get("token_budget", Config.token_budget))
    unused = tuple(
        _unused(target) for target in defined.values() if target not in chosen
    )
    return Config(
        root,
        specs,
        output,
        chosen,
        levels,
        budget,
        reader.sources,
        (*unused, *_stray_upstreams(upstreams, specs)),
        python,
        typescript,
        upstreams,
    )


def _stray_upstreams(
    upstreams: Mapping[str, UpstreamSetting], specs: Path
) -> Iterator[Diagnostic]:
    """An error for each upstream that names no toolset."""
    files = spec_files(specs) if upstreams else []
    toolsets = {module_name(Path(file).stem) for file in files}
    for name in (name for name in upstreams if name not in toolsets):
        fix = f"import it with --name {name}, or remove this table"
        fix = did_you_mean(name, toolsets - upstreams.keys(), fix)
        message = f'the upstream "{name}" names no toolset'
        yield Diagnostic("bad-config", message, upstreams[name].mark, fix)


def is_http_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_web = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return False
    return is_web and bool(parts.hostname) and text.isprintable()


def _unused(target: TargetSetting) -> Diagnostic:
    message = f'nothing is built for "{target.name}"'
    fix = "add it to `targets`, or remove that line to build all that config defines"
    return Diagnostic("unused-target", message, target.mark, fix, "warning")


class _Reader:
    def __init__(self, path: Path) -> None:
        self.file = str(path)
        self.data = path.read_bytes() if path.exists() else b""
        self.text = decode_text(self.data, "replace")
        self.sources = {self.file: self.data if path.exists() else None}
        self.problems: list[Diagnostic] = []

    def table(self) -> Any:
        # TOML has no other encoding, and the other tools that read this file take none.
        if self.text.encode() != self.data.removeprefix(BOM_UTF8):
            problem = "not UTF-8 text", Mark(self.file), "save the file as UTF-8"
            raise Failure(Diagnostic("syntax", *problem))
        try:
            document = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            at = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
            mark = Mark(self.file, *map(int, at.groups())) if at else Mark(self.file)
            message = str(error)[: at.start() if at else None]
            raise Failure(
                Diagnostic("syntax", message, mark, "mend the TOML")
            ) from None
        except ValueError:  # from `int`
            problem = "a number has too many digits", Mark(self.file), "shorten it"
            raise Failure(Diagnostic("too-large", *problem)) from None
        except RecursionError:
            raise self.too_deep() from None
        tool = document.get("tool")
        table = tool.get("toolbake", {}) if isinstance(tool, dict) else {}
        try:
            check_depth(table)  # dotted keys nest without tomllib's recursion
        except InvalidArguments:
            raise self.too_deep() from None
        return table

    def too_deep(self) -> Failure:
        problem = "tables or lists nest too deeply", Mark(self.file), "flatten them"
        return Failure(Diagnostic("too-deep", *problem))

    def mark(self, *words: str) -> Mark:
        """Where the last of `words` stands after the others: tomllib keeps no positions."""
        text = self.text
        at = max(text.find("tool.toolbake"), 0)
        for word in words:
            match = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])").search(
                text, at
            )
            at = match.start() if match else at
        return Mark(
            self.file, text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
        )

    def report(
        self, key: str, message: str, fix: str, within: str = "toolbake"
    ) -> None:
        self.problems.append(
            Diagnostic("bad-config", message, self.mark(within, key), fix)
        )

    def refuse_key(self, key: str, within: str, fix: str) -> None:
        message, mark = f'"{key}" holds a secret', self.mark(within, key)
        self.problems.append(Diagnostic("literal-key", message, mark, fix))

    def checked(
        self,
        table: Any,
        keys: Mapping[str, ValueRule],
        name: str,
        hint: str = "",
        for_secret: str = _KEEP_KEY_OUT,
    ) -> dict[str, Any]:
        """The entries of `table` that are known and of the right kind."""
        if not isinstance(table, dict):
            self.report(name, f'"{name}" must be a table', "give it keys and values")
            return {}
        good = {}
        for key, value in table.items():
            if _holds_secret(key, value):
                self.refuse_key(key, name, for_secret)
            elif key not in keys:
                fix = did_you_mean(key, keys, hint or f"the keys are {_listed(keys)}")
                self.report(key, f'unknown key "{key}"', fix, name)
            elif not keys[key].accepts(value):
                message = f'"{key}" must be {keys[key].wanted}'
                self.report(key, message, _FIXES.get(key, "change it"), name)
            else:
                good[key] = tuple(value) if isinstance(value, list) else value
        return good

    def targets(self, tables: Mapping[str, Any]) -> dict[str, TargetSetting]:
        return {name: self.target(name, table) for name, table in tables.items()}

    def target(self, name: str, table: Any) -> TargetSetting:
        within = f"target.{name}" if f"target.{name}" in self.text else name
        given, limits = self.checked(table, _TARGET_KEYS, within), []
        for key in [key for key in given if key in _LIMIT_KEYS]:
            most, mark = given.pop(key), self.mark(within, key)
            limits.append(LimitSetting(key, None if most is False else int(most), mark))
        mark = self.mark("target", name)
        return TargetSetting(name, mark, **given, limits=tuple(limits))

    def python(self, table: Any) -> PythonSettings:
        given = self.checked(table, _PYTHON_KEYS, "python")
        types = {}
        for key, value in _dotted(given.pop("types", {})).items():
            module, _, name = str(value).partition(":")
            mark = self.mark("python", "types", key)
            if "." in key and _is_import_path(module) and _is_import_path(name):
                types[key] = MappedType(module, name, mark)
            else:
                message = f'"{key}" must be a toolset\'s type, and its value a class'
                fix = 'write "common.Order" = "support.domain:Order"'
                self.problems.append(Diagnostic("bad-config", message, mark, fix))
        if not _is_import_path(given.get("runtime", "generated")):
            message = '"runtime" must be the import path of a runtime'
            fix = 'write "toolbake_runtime", or a package such as "shared.generated"'
            self.report("runtime", message, fix, "python")
        for name in given.get("include", ()):
            if name not in (*LAYERS, "core"):
                fix = did_you_mean(name, LAYERS, f"the layers are {', '.join(LAYERS)}")
                self.report(name, f'unknown layer "{name}"', fix, "include")
        return PythonSettings(**given, types=types, mark=self.mark("python"))

    def typescript(self, table: Any, root: Path, specs: Path, python: Path) -> Path:
        given = self.checked(table, {"output": _TEXT}, "typescript")
        output: Path = root / given.get("output", "")
        folder = output.resolve()
        if "output" not in table:
            fix = 'name its folder: output = "web/tools"'
            self.report("typescript", '"typescript" has no "output"', fix)
        elif "output" in given and (
            any(p.resolve().is_relative_to(folder) for p in (root, specs, python))
            or any(folder.is_relative_to(p.resolve()) for p in (specs, python))
        ):
            message = "the TypeScript folder overlaps the specs or the Python output"
            self.report("output", message, "give it its own", "typescript")
        return output

    def upstream(self, name: str, table: Any) -> UpstreamSetting:
        within = f"upstream.{name}" if f"upstream.{name}" in self.text else name
        mark, before = self.mark(within), len(self.problems)
        fix = "write ${NAME}, for an environment variable, in `headers` or `env`"
        given = self.checked(table, _UPSTREAM_KEYS, within, for_secret=fix)
        if isinstance(given.get("command"), str):
            try:
                given["command"] = tuple(split_command(given["command"]))
            except ValueError:
                given["command"] = ()
        marks = {key: self.mark(within, key) for key in given}
        upstream = UpstreamSetting(mark, **given, marks=marks)
        is_whole = len(self.problems) == before
        for key in _keys_with_secrets(upstream):
            self.refuse_key(key, within, _USE_VARIABLE)
        if is_whole and not given.keys() & {"url", "command"}:
            message = f'the upstream "{name}" has neither "url" nor "command"'
            self.report(name, message, "give it one", within)
        elif is_whole:
            for key, message, fix in _upstream_faults(upstream):
                self.report(key, message, fix, within)
        return upstream

    def providers(self, path: Path) -> dict[str, TargetSetting]:
        from .documents.json_reader import read_json

        if not os.path.isfile(path):  # unlike a Path, it takes a name that is too long
            self.report("providers", f"there is no file {path}", "correct the path")
            return {}
        reader = _Reader(path)
        reader.problems = self.problems
        self.sources |= reader.sources
        document = read_json(reader.data, reader.file)
        entries = document.get("providers") if isinstance(document, dict) else None
        if not isinstance(entries, dict):
            fix = 'write {"providers": {NAME: {"base_url": ...}}}'
            reader.report("providers", "the file lists no providers", fix)
            return {}
        targets = {}
        for name, entry in entries.items():
            given = reader.checked(entry, _PROVIDER_KEYS, name)
            policy = given.pop("schema_policy", _POLICIES[0])
            if policy not in _POLICIES:
                fix = did_you_mean(policy, _POLICIES, f"use {_listed(_POLICIES)}")
                reader.report(policy, f'unknown schema_policy "{policy}"', fix, name)
            mark = reader.mark("providers", name)
            # Any name is taken, since the file may serve other programs too.
            name = re.sub(r"\W", "_", name.lower())
            if name in targets:
                reader.report(
                    "providers", f'two entries give the target "{name}"', "rename one"
                )
            targets[name] = TargetSetting(name, mark, "openai_chat", policy, **given)
        return targets

    def levels(self, table: Any, name: str) -> dict[str, str]:
        ids = dict.fromkeys(known(), _TEXT)
        given = self.checked(
            table, ids, name, 'give a diagnostic id; put "toolset.tool" in quotes'
        )
        for id, level in given.items():
            if level not in LEVELS:
                self.report(
                    id, f'unknown level "{level}"', f"use {_listed(LEVELS)}", name
                )
            elif level != "error" and not can_lower(id):
                message = f'"{id}" stays an error: nothing can be built past it'
                self.report(id, message, "remove this line", name)
        return given


def _upstream_faults(upstream: UpstreamSetting) -> Iterator[tuple[str, str, str]]:
    """The key, the message and the fix of each. No message quotes a value."""
    url, headers, env = upstream.url, upstream.headers, upstream.env
    if url and not (is_http_url(VARIABLE.sub("1", url)) or VARIABLE.match(url)):
        yield "url", '"url" is no URL', "give one such as https://api.example.com/v1"
    if "command" in upstream.marks and not any(upstream.command[:1]):
        message = '"command" is empty, or has a quote that is not closed'
        yield "command", message, "mend it, or write its words as a list"
    if headers and not url:
        yield "headers", '"headers" go only to a "url"', "give a command `env` instead"
    if env and "command" not in upstream.marks:
        yield "env", '"env" goes only to a "command"', "give a URL `headers` instead"
    folded = [name.lower() for name in headers]
    for name, text in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and text.isascii() and text.isprintable()):
            message = "a header has a character that HTTP does not allow"
            yield "headers", message, "keep to ASCII, with no space in its name"
        elif folded.count(name.lower()) > 1:
            yield name, f'the header "{name}" is given twice', "keep one"
    if not all(re.fullmatch(r"[^=\x00]+", name) for name in env):
        yield "env", '"env" has a key that is no variable\'s name', _FIXES["env"]
    for key, texts in upstream.texts().items():
        if any("${" in VARIABLE.sub("", text) for text in texts):
            message = f'"{key}" has a variable that cannot be read'
            yield key, message, "write it as ${NAME}, with no default"


def _keys_with_secrets(upstream: UpstreamSetting) -> Iterator[str]:
    """The keys, of the upstream or of its tables, with a credential that is no variable."""
    words = upstream.command
    flags = [word if word[:1] == "-" and "=" not in word else "" for word in words]
    named = {
        "url": [("", upstream.url or "")],
        "command": [
            (flag * (word[:1] != "-"), word)
            for flag, word in zip(["", *flags], words, strict=False)
        ],
    }
    for name, text in (*upstream.headers.items(), *upstream.env.items()):
        named.setdefault(name, []).append((name, text))
    return (key for key in named if any(_is_literal(*pair) for pair in named[key]))


def _is_literal(name: str, text: str) -> bool:
    """Whether the text holds a credential, by its name, its parts' names or its look."""
    from .runtime.integrations._relaying import is_credential  # slow to import

    text = VARIABLE.sub(lambda found: found[0] if found[1] else "\0", text)
    pairs = [
        ("token" if name.lower() == "cookie" else name, text),
        *re.findall(r"([\w-]+)=([^&;#]*)", text),
        *re.findall(r"^([\w-]+):(?!//) *(.*)", text),
        *(("token", t) for t in re.findall(r"(?i)\b(?:bearer|basic) +(\S+)$", text)),
        *(("password", t) for t in re.findall(r"://[^/:@]*:([^/]{2,})@", text)),
        *(("token", t) for t in re.findall(r"^https?://([^/:@]+)(?::[^\0]?)?@", text)),
    ]
    return any(map(_looks_random, re.findall(r"[A-Za-z0-9]+", text))) or any(
        is_credential(name, value)
        and "\0" not in value
        and not (_SETTING.fullmatch(value) or _NAMES_A_PLACE.fullmatch(name))
        for name, value in pairs
    )


def _looks_random(text: str) -> bool:
    """A name is short, or not a mix of cases and digits."""
    mixed = all(re.search(kind, text) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return mixed and len(text) >= 24


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `common.Order = ...` without quotes as a table. This joins the key again."""
    entries: dict[str, Any] = {}
    for key, value in table.items():
        inner = _dotted(value) if isinstance(value, dict) else None
        entries |= (
            {f"{key}.{k}": v for k, v in inner.items()} if inner else {key: value}
        )
    return entries


def _is_import_path(text: str) -> bool:
    parts = text.split(".")
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in parts)


def _holds_secret(key: str, value: Any) -> bool:
    if not isinstance(value, str):
        return False
    if key == "api_key_env":
        is_name = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value)
        return not is_name or _looks_random(value)
    if key == "base_url":
        return bool(_SECRET_IN_URL.search(value))
    return bool(_SECRET_NAME.fullmatch(key)) and not VARIABLE.search(value)
