"""Finds the tools in agents, toolsets, servers and lists, with what each holder does to them.

A holder may rename a tool, hide it, or ask for approval. Where its code decides that at run
time, the tool gets a guard.
"""

import asyncio
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

from ...diagnostics import Mark
from ..source_tools import Place, shown
from .bodies import RAISE, is_constant, signals_in
from .findings import CHECK, CHOOSE, NARROW, Found, Guard, mark_of
from .frameworks import function_of, is_a, is_fastmcp, reader_for
from .options import name_option, name_options, overridden
from .partials import innermost
from .signatures import is_of_framework

# The options that are kept, that each tool has a copy of, or that have no bearing on a call.
_OF_AN_AGENT = (
    "name", "description", "model", "model_settings", "instructions", "output_type",
    "tools",
)  # fmt: skip
_PYDANTIC_AGENT = (
    *_OF_AN_AGENT, "system_prompt", "deps_type", "toolsets", "defer_model_check",
    "end_strategy", "metadata", "tool_timeout", "max_concurrency", "capabilities",
)  # fmt: skip
_OPENAI_AGENT = (
    *_OF_AN_AGENT, "handoff_description", "prompt", "mcp_config", "input_guardrails",
    "output_guardrails", "reset_tool_choice",
)  # fmt: skip
_FUNCTION_TOOLSET = (
    "tools", "id", "max_retries", "timeout", "durable", "ui_visibility", "strict",
    "docstring_format", "require_parameter_descriptions", "schema_generator", "metadata",
    "sequential", "requires_approval", "defer_loading", "include_return_schema",
    "output_schema",
)  # fmt: skip
_WRAPPER = (
    "wrapped", "toolsets", "prefix", "name_map", "filter_func", "prepare_func", "metadata",
    "approval_required_func", "tool_names", "capability",
)  # fmt: skip
_SERVER = (
    "name", "title", "version", "description", "website_url", "icons", "tools", "resources",
    "middleware", "providers", "transforms", "on_duplicate", "mask_error_details",
    "dereference_schemas", "strict_input_validation", "list_page_size", "settings",
    "resource_security", "client_log_level", "provider_error_strategy", "subscriptions",
    "dependencies",
)  # fmt: skip

_LIST_HOOKS = (
    "prepare_tools", "get_wrapper_toolset", "get_tools", "for_run", "for_run_step",
    "on_list_tools",
)  # fmt: skip
_CALL_HOOKS = (
    "before_tool_validate", "after_tool_validate", "wrap_tool_validate",
    "on_tool_validate_error", "before_tool_execute", "after_tool_execute",
    "wrap_tool_execute", "on_tool_execute_error", "call_tool", "on_call_tool",
    "on_request", "on_message", "__call__",
)  # fmt: skip


class Finder:
    """Searches the values of one module. What it says of a holder goes to `place`."""

    def __init__(self, module: ModuleType, place: Place) -> None:
        self._module, self._place = module, place
        self._open: set[int] = set()

    def tools_in(self, value: Any, mark: Mark) -> list[Found]:
        """`mark` is the place of the nearest holder that has one."""
        if id(value) in self._open:  # a list that holds itself
            return []
        place = self._place._replace(mark=self._assignment_of(value) or mark)
        self._open.add(id(value))
        try:
            if isinstance(value, list | tuple | dict):
                items = value.values() if isinstance(value, dict) else value
                return self._all(items, place)
            if read := self._reader_for(value):
                return read(value, place)
            if inspect.isroutine(value) or isinstance(value, partial):
                return [self._function(value, place)]
            return [_found(value, place)]
        finally:
            self._open.remove(id(value))

    def _all(self, values: Iterable[Any], place: Place) -> list[Found]:
        return [found for each in values for found in self.tools_in(each, place.mark)]

    def _reader_for(self, value: Any) -> Callable[[Any, Place], list[Found]] | None:
        readers = (
            ("pydantic_ai", "Agent", self._pydantic_agent),
            ("pydantic_ai", "AbstractToolset", self._toolset),
            ("agents", "Agent", self._openai_agent),
            ("langchain_core.tools.base", "BaseToolkit", self._toolkit),
            ("fastmcp.server.server", "FastMCP", self._fastmcp),
            ("mcp.server.mcpserver", "MCPServer", self._mcp_server),
        )
        return next(
            (r for module, name, r in readers if is_a(value, module, name)), None
        )

    def _assignment_of(self, value: Any) -> Mark | None:
        names = [
            re.escape(k) for k, held in vars(self._module).items() if held is value
        ]
        with suppress(OSError, TypeError):
            file = os.path.relpath(inspect.getfile(self._module))
            for number, line in enumerate(inspect.getsourcelines(self._module)[0], 1):
                if any(re.match(rf"\s*{name}\s*[:=]", line) for name in names):
                    return Mark(file, number, 1)
        return None

    def _function(self, function: Any, place: Place) -> Found:
        """The tool that was made of it, with the guards that it has anywhere in its module."""
        around = getattr(innermost(function), "__globals__", {})
        quiet = Finder(self._module, place._replace(notes=[]))
        uses = [
            found
            for holder in (*vars(self._module).values(), *around.values())
            if (self._reader_for(holder) or reader_for(holder))
            and _may_hold(holder, function)
            for found in quiet.tools_in(holder, place.mark)
            if function_of(found.tool) == function
        ]
        if not uses and is_fastmcp(
            function
        ):  # FastMCP's decorator that names no server
            from fastmcp.tools import FunctionTool

            return _found(FunctionTool.from_function(function), place)
        first = uses[0] if uses else _found(function, place)
        for other in uses:
            read = reader_for(other.tool)
            if (
                read and other.tool is not first.tool
            ):  # for the guards in its own options
                read(other.tool, other)
            join(first, other)
            if other.hidden_by:  # it was asked for by name, so it is not left out
                first.guards.append(other.hidden_by._replace(fix=CHOOSE))
        first.hidden_by, first.name = None, first.tool.name if uses else ""
        return first

    def _toolkit(self, toolkit: Any, place: Place) -> list[Found]:
        return self._all(toolkit.get_tools(), place)

    def _pydantic_agent(self, agent: Any, place: Place) -> list[Found]:
        tools = self._all(agent.toolsets, place)
        name_options(agent, _PYDANTIC_AGENT, place)
        if getattr(agent, "_max_tool_retries", 1) != 1:
            name_option("max_retries", place)
        settings = (
            agent.model_settings if isinstance(agent.model_settings, dict) else {}
        )
        if (
            settings.get("parallel_tool_calls") is False
            or getattr(agent, "_max_tool_concurrency", None) == 1
        ):
            for found in tools:
                found.runs_alone = True
        for native in getattr(agent, "_cap_native_tools", ()):
            if native.kind != "tool_search":
                message = f"left out {shown(native.kind)}, which the provider defines"
                place.say("import-incomplete", message, "keep it on your agent")
        for capability in _capabilities(agent.root_capability):
            _guard(tools, _hooks_of(capability), place)
        return tools

    def _toolset(self, toolset: Any, place: Place) -> list[Found]:
        if is_a(toolset, "pydantic_ai", "FunctionToolset"):
            tools = self._all(toolset.tools.values(), place)
            name_options(toolset, _FUNCTION_TOOLSET, place)
            for found in tools if toolset.timeout else ():
                found.policy["timeout"] = toolset.timeout
        elif is_a(toolset, "pydantic_ai", "CombinedToolset"):
            tools = self._all(toolset.toolsets, place)
            name_options(toolset, _WRAPPER, place)
        elif is_a(toolset, "pydantic_ai", "WrapperToolset"):
            tools = self.tools_in(toolset.wrapped, place.mark)
            name_options(toolset, _WRAPPER, place)
            _wrap(toolset, tools, place)
        elif is_a(toolset, "pydantic_ai", "ExternalToolset"):
            tools = self._all(toolset.tool_defs, place)
        else:
            mark = mark_of(getattr(toolset, "toolset_func", None)) or place.mark
            return [Found(toolset, Place(mark, []))]
        _guard(tools, _hooks_of(toolset), place)
        return tools

    def _openai_agent(self, agent: Any, place: Place) -> list[Found]:
        tools = self._all(agent.tools, place)
        name_options(agent, _OPENAI_AGENT, place)
        for found in tools:
            found.runs_alone |= agent.model_settings.parallel_tool_calls is False
        return tools

    def _fastmcp(self, server: Any, place: Place) -> list[Found]:
        from fastmcp.server.providers import Provider
        from fastmcp.server.transforms.visibility import is_enabled
        from fastmcp.utilities.versions import version_sort_key

        # The server's own list would lack the tools that are disabled or need a sign-in.
        listed = asyncio.run(Provider.list_tools(server))
        chosen: dict[str, Any] = {}
        for tool in listed:  # a call runs the newest version that is enabled
            rivals = chosen.get(tool.name, tool), tool
            chosen[tool.name] = max(
                rivals, key=lambda each: (is_enabled(each), version_sort_key(each))
            )
        mounted: dict[int, list[Found]] = {}
        for inner in _mounted_on(server):  # one may be mounted twice
            mounted.setdefault(id(inner), []).extend(self.tools_in(inner, place.mark))
        tools = []
        for tool in chosen.values():
            found, origin = _found(tool, place), tool
            while hasattr(origin, "parent_tool"):  # a transform made it
                origin = origin.parent_tool
            held = mounted.get(id(getattr(origin, "_server", None)), [])
            for original in [f for f in held if f.name == origin._original_name][:1]:
                held.remove(original)  # it has the function
                if origin is tool and original.tool.parameters == tool.parameters:
                    found, original.name = original, tool.name
                else:
                    join(found, original)
            if not is_enabled(tool):
                found.hidden_by = Guard("its server has disabled it", "")
            if server.strict_input_validation:
                found.policy["repair"] = False
            tools.append(found)
        _serve(server, tools, place)
        for found in (each for held in mounted.values() for each in held):
            found.hidden_by = Guard("the server that mounts it does not list it", "")
            tools.append(found)
        return tools

    def _mcp_server(self, server: Any, place: Place) -> list[Found]:
        # The public list lacks the functions.
        tools = self._all(server._tool_manager.list_tools(), place)
        for option in "auth", "lifespan":
            if getattr(server.settings, option):
                name_option(option, place)
        _serve(server, tools, place)
        return tools


def join(found: Found, other: Found) -> None:
    """Gives a tool the guards that it has in another place too."""
    found.guards += [each for each in other.guards if each not in found.guards]
    found.policy = {**other.policy, **found.policy}
    found.runs_alone |= other.runs_alone


def _found(tool: Any, place: Place) -> Found:
    mark = mark_of(function_of(tool) or tool) or mark_of(type(tool)) or place.mark
    if not reader_for(tool):
        return Found(tool, Place(mark, []))
    metadata = getattr(tool, "metadata", None) or {}
    return Found(tool, Place(mark, []), tool.name, metadata=dict(metadata))


def _mounted_on(server: Any) -> Iterator[Any]:
    for provider in server.providers:
        while hasattr(provider, "_inner"):  # a namespace or a transform wraps it
            provider = provider._inner
        if is_a(getattr(provider, "server", None), "fastmcp.server.server", "FastMCP"):
            yield provider.server


def _may_hold(holder: Any, function: Any) -> bool:
    """Listing a toolkit or a FastMCP server can reach out to other servers."""
    if is_a(holder, "fastmcp.server.server", "FastMCP"):
        return is_fastmcp(function)
    return not is_a(holder, "langchain_core.tools.base", "BaseToolkit")


def _wrap(toolset: Any, tools: list[Found], place: Place) -> None:
    """Does to the tools what a wrapper toolset of pydantic-ai does."""

    def is_kind(name: str) -> bool:
        return any(cls.__name__ == name for cls in type(toolset).__mro__)

    def guard(what: str, fix: str, function: Any) -> Guard:
        return Guard(what, fix, mark_of(function) or place.mark)

    for found in (each for each in tools if each.name):
        if is_kind("PrefixedToolset"):
            found.name = f"{toolset.prefix}_{found.name}"
        elif is_kind("RenamedToolset"):
            names = {old: new for new, old in toolset.name_map.items()}
            found.name = names.get(found.name, found.name)
        elif is_kind("FilteredToolset"):
            verdict = _verdict(toolset.filter_func, found)
            if verdict is None:
                what = "a filter may hide it"
                found.guards.append(guard(what, CHOOSE, toolset.filter_func))
            elif not verdict:
                found.hidden_by = guard("a filter hides it", "", toolset.filter_func)
        elif is_kind("ApprovalRequiredToolset"):
            function = toolset.approval_required_func
            verdict = _verdict(function, found, _Known())
            if verdict is None:
                what = "a function says which of its calls to ask about"
                found.guards.append(guard(what, NARROW, function))
            elif verdict:
                found.policy["approval"] = True
        elif is_kind("DeferredLoadingToolset"):
            if toolset.tool_names is None or found.name in toolset.tool_names:
                found.policy["defer"] = True
        elif is_kind("SetMetadataToolset"):
            found.metadata |= toolset.metadata
            name_option("metadata", place)
        elif is_kind("IncludeReturnSchemasToolset"):
            name_option("include_return_schema", place)
        elif is_kind("PreparedToolset"):
            what = '"prepared" may hide or change it'
            found.guards.append(guard(what, CHOOSE, toolset.prepare_func))
        elif is_kind("CapabilityOwnedToolset"):
            if toolset.capability.defer_loading:
                found.policy["defer"] = True
        elif is_of_framework(type(toolset)):
            what = f"{type(toolset).__name__} may hide or change it"
            found.guards.append(Guard(what, CHOOSE, place.mark))


class _Unknown(BaseException):
    """The function read what only a run can tell. It must pass the function's own `except`."""


class _Known:
    """An argument that has these attributes, and raises at any other use."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __getattr__(self, _: Any = None) -> Any:
        raise _Unknown

    __getitem__ = __iter__ = __bool__ = __len__ = __eq__ = __repr__ = __getattr__


def _verdict(function: Any, found: Found, *more: Any) -> bool | None:
    """What `function(ctx, tool_def)` says of the tool in every run, or None if that can vary."""
    if not is_constant(function):
        return None
    definition = _Known(
        name=found.name,
        description=found.tool.description,
        metadata=found.metadata or None,
    )
    try:
        verdict = function(_Known(), definition, *more)
        return bool(asyncio.run(verdict) if inspect.iscoroutine(verdict) else verdict)
    except (_Unknown, Exception):
        return None


def _capabilities(capability: Any) -> Iterator[Any]:
    yield capability
    if is_a(capability, "pydantic_ai.capabilities", "CombinedCapability"):
        for each in capability.capabilities:
            yield from _capabilities(each)
    elif is_a(capability, "pydantic_ai.capabilities", "WrapperCapability"):
        yield from _capabilities(capability.wrapped)


def _hooks_of(holder: Any) -> Iterator[tuple[str, Any]]:
    """The user's code that runs when tools are listed or called, by the name of its hook."""
    names = *_LIST_HOOKS, *_CALL_HOOKS
    for name in names:
        yield from ((name, each) for each in overridden(holder, [name]))
    if is_a(holder, "pydantic_ai.capabilities", "Hooks"):
        for name in names:
            yield from ((name, each.func) for each in holder._registry.get(name, ()))
    elif is_a(holder, "pydantic_ai.capabilities", "PrepareTools"):
        yield "prepare_tools", holder.prepare_func
    elif is_a(holder, "pydantic_ai.capabilities", "DynamicCapability"):
        yield "for_run", holder.capability_func
    elif inspect.isfunction(holder):
        yield "middleware", holder


def _guard(tools: list[Found], hooks: Iterable[tuple[str, Any]], place: Place) -> None:
    """A hook that lists tools can hide them, and one that raises can refuse a call."""
    for name, hook in hooks:
        mark = mark_of(hook) or place.mark
        if name in _LIST_HOOKS:
            guard = Guard(f"the hook {shown(name)} may hide it", CHOOSE, mark)
        elif any(use.signal == RAISE for use in signals_in(hook)):
            guard = Guard(f"the hook {shown(name)} may refuse a call", CHECK, mark)
        else:
            message = f"a spec cannot hold the hook {shown(name)}"
            fix = "do that in the Toolbox's `around`"
            place._replace(mark=mark).say("import-incomplete", message, fix)
            continue
        for found in tools:
            found.guards.append(guard)


def _serve(server: Any, tools: list[Found], place: Place) -> None:
    """Reads the options and the middleware of an MCP server."""
    name_options(server, _SERVER, place)
    usual = (
        "DereferenceRefsMiddleware",
        "OpenTelemetryMiddleware",
        "RequestStateBoundary",
    )
    for middleware in server.middleware:
        kind = type(middleware).__name__
        _guard(tools, _hooks_of(middleware), place)
        if kind == "AuthMiddleware":
            for found in tools:
                found.guards.append(Guard(f"{kind} may hide it", CHOOSE, place.mark))
        elif is_of_framework(type(middleware)) and kind not in usual:
            fix = "do that in the Toolbox's `around`"
            place.say("import-incomplete", f"a spec cannot hold {kind}", fix)
