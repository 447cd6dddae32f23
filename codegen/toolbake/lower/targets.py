"""Wires and built-in targets as data, and the user's targets resolved against them."""

import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..config import TargetSetting
from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..ir.lowered import Endpoint
from .dialect import ESSENTIAL_KEYWORDS, EVERY_KEYWORD, Dialect
from .dialects import DIALECTS

ADVISED_TOOLS = 128  # the lowest limit that any provider's documents give


@dataclass(frozen=True)
class WireSettings:
    envelope: str
    base_url: str | None = None
    api_key_env: str | None = None
    tool_name: str = r"[a-zA-Z0-9_-]{1,64}"
    max_tools: int | None = None
    search_tool: Mapping[str, Any] | None = None
    """The provider's own tool that finds deferred ones."""
    namespace_size: int | None = None
    """If deferred tools go in namespaces, the most in each."""
    speaks: str | None = None
    """The runtime's wire, if it has another name."""


_GEMINI_URL = "https://generativelanguage.googleapis.com"
WIRES = {
    "openai": WireSettings(
        "responses",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        search_tool={"type": "tool_search"},
        # Outside a namespace, a deferred tool still shows its description. Fewer than ten in
        # each are advised (https://developers.openai.com/api/docs/guides/tools-tool-search).
        namespace_size=9,
    ),
    "openai_chat": WireSettings(
        "chat", "https://api.openai.com/v1", "OPENAI_API_KEY", max_tools=128
    ),
    "anthropic": WireSettings(
        "messages",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        tool_name=r"[a-zA-Z0-9_-]{1,128}",
        search_tool={
            "type": "tool_search_tool_bm25_20251119",
            "name": "tool_search_tool_bm25",
        },
    ),
    "gemini": WireSettings(
        "gemini", _GEMINI_URL, "GEMINI_API_KEY", DIALECTS["gemini"].tool_name
    ),
    "gemini_interactions": WireSettings(
        "interactions",
        _GEMINI_URL,
        "GEMINI_API_KEY",
        DIALECTS["gemini"].tool_name,
        search_tool={"type": "tool_search"},
    ),
    "xai": WireSettings("chat", "https://api.x.ai/v1", "XAI_API_KEY"),
    "mistral": WireSettings("chat", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "ollama": WireSettings("chat", "http://localhost:11434/v1"),
    "deepseek": WireSettings("chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "moonshot": WireSettings("chat", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"),
    "llama_cpp": WireSettings("chat", "http://localhost:8080/v1"),
    "vllm": WireSettings("chat", "http://localhost:8000/v1", speaks="openai_chat"),
    "bedrock": WireSettings("converse", None, "AWS_BEARER_TOKEN_BEDROCK"),
    "cohere": WireSettings("chat", "https://api.cohere.com", "CO_API_KEY"),
    "mcp": WireSettings("mcp", tool_name=r"[A-Za-z0-9._-]{1,128}"),
}
# A dialect with no wire of its name is served on the Chat wire, unless it is listed here.
_WIRE_AND_DIALECT = {
    "openai_strict": ("openai", "openai_strict"),
    "openai_chat": ("openai_chat", "openai"),
    "openai_chat_strict": ("openai_chat", "openai_strict"),
    "anthropic_strict": ("anthropic", "anthropic_strict"),
    "gemini_openapi": ("gemini", "gemini_openapi"),
}
BUILT_IN = {
    name: _WIRE_AND_DIALECT.get(name, (name if name in WIRES else "openai_chat", name))
    for name in (
        *(n for n, dialect in DIALECTS.items() if dialect.sources),
        *_WIRE_AND_DIALECT,
    )
}


@dataclass(frozen=True)
class ResolvedTarget:
    endpoint: Endpoint
    dialect: Dialect

    @property
    def namespace_size(self) -> int | None:
        return WIRES[self.endpoint.wire].namespace_size

    def takes_name(self, name: str) -> bool:
        rules = WIRES[self.endpoint.wire].tool_name, self.dialect.tool_name
        return all(re.fullmatch(rule, name) for rule in rules)


def resolve_targets(settings: Iterable[TargetSetting]) -> tuple[ResolvedTarget, ...]:
    """Each target's wire and dialect. Raises Failure with every problem in the config."""
    settings = list(settings)
    problems = [
        Diagnostic("bad-config", message, setting.mark, fix)
        for setting in settings
        for message, fix in _problems(setting)
    ]
    if problems := problems or [p for s in settings for p in _stray_limits(s)]:
        raise Failure(*problems)
    return tuple(map(_target, settings))


def _problems(setting: TargetSetting) -> Iterator[tuple[str, str]]:
    name, wires = setting.name, ", ".join(sorted(WIRES))
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
        yield f'"{name}" cannot be a target\'s name', "use a-z, 0-9 and _, a letter first, and no Python keyword"
    elif setting.wire is None and name not in BUILT_IN:
        fix = f"give [tool.toolbake.target.{name}] a wire, or use {', '.join(sorted(BUILT_IN))}"
        yield f'unknown target "{name}"', did_you_mean(name, BUILT_IN, fix)
    if setting.wire is not None and setting.wire not in BUILT_IN:
        yield f'unknown wire "{setting.wire}"', did_you_mean(
            setting.wire, WIRES, f"use {wires}"
        )
    if setting.dialect is not None and setting.dialect not in {*DIALECTS, *BUILT_IN}:
        fix = did_you_mean(
            setting.dialect, DIALECTS, f"use {', '.join(sorted(DIALECTS))}"
        )
        yield f'unknown dialect "{setting.dialect}"', fix
    for word in setting.drop:
        if word in ESSENTIAL_KEYWORDS:
            yield f'"{word}" cannot be dropped', "no tool can be described without it"
        elif word not in EVERY_KEYWORD | {"nullable"}:
            yield f'"{word}" is no keyword to drop', did_you_mean(
                word, EVERY_KEYWORD, "remove it"
            )


def _stray_limits(setting: TargetSetting) -> Iterator[Diagnostic]:
    dialect = _named_dialect(setting)
    for limit in setting.limits:
        if limit.counted not in dialect.request_limits:
            message = f'the dialect "{dialect.name}" has no limit on {limit.counted}'
            having = (
                n for n, d in DIALECTS.items() if limit.counted in d.request_limits
            )
            fix = f"remove {limit.key}; it is for {', '.join(having)}"
            yield Diagnostic("bad-config", message, limit.mark, fix)


def _named_dialect(setting: TargetSetting) -> Dialect:
    named = setting.dialect or BUILT_IN[setting.wire or setting.name][1]
    return DIALECTS[named if named in DIALECTS else BUILT_IN[named][1]]


def _target(setting: TargetSetting) -> ResolvedTarget:
    wire_name, _ = BUILT_IN[setting.wire or setting.name]
    dialect = _named_dialect(setting)
    if setting.limits:
        # Limits differ by model: on Anthropic's own API, Opus and Sonnet 5.6 take 256 strict
        # tools with any parameters (`anthropic_max_strict_tools` in pydantic-ai 2.85's
        # profiles/anthropic.py).
        given = {
            **dialect.request_limits,
            **{s.counted: s.most for s in setting.limits},
        }
        kept = {what: most for what, most in given.items() if most is not None}
        dialect = replace(dialect, request_limits=kept)
    if setting.drop:
        dialect = dialect.without(frozenset(setting.drop))
    wire = WIRES[wire_name]
    limits = dict(dialect.request_limits)
    if wire.max_tools:
        limits["tools"] = min(wire.max_tools, limits.get("tools", wire.max_tools))
    # A provider's key is the default for that provider's address only.
    usual_key = None if setting.base_url else wire.api_key_env
    # Gemini has a field of its own for schemas in the OpenAPI style.
    openapi = wire.envelope == "gemini" and dialect.name == "gemini_openapi"
    endpoint = Endpoint(
        name=setting.name,
        wire=wire.speaks or wire_name,
        envelope="gemini_openapi" if openapi else wire.envelope,
        group="functionDeclarations" if wire.envelope == "gemini" else None,
        limits=limits,
        search_tool=wire.search_tool,
        base_url=setting.base_url or wire.base_url,
        model=setting.model,
        api_key_env=setting.api_key_env or usual_key,
    )
    return ResolvedTarget(endpoint, dialect)
