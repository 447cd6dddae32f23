"""The tools of pydantic-ai, LangChain, the OpenAI Agents SDK and FastMCP.

Each framework is asked for the schema that it would send. None is imported unless the
user's module has imported it.
"""

import asyncio
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pydantic import PydanticUserError

from ..references import type_named
from ..source_tools import Place, Schema, mapping_of
from .annotations import add_description, warn_of_validator, warn_of_validators
from .hints import Placeholder, is_record, types_within
from .signatures import Function, from_function, from_model, result_schema, signature_of

# These come from the type, and a framework may have written them in another form.
_OF_THE_TYPE = (
    "$ref", "type", "anyOf", "oneOf", "allOf", "items", "prefixItems", "properties",
    "patternProperties", "additionalProperties", "required", "discriminator", "title",
    "format", "gt", "ge", "lt", "le", "multiple_of", "max_digits", "decimal_places",
)  # fmt: skip


class Declared(NamedTuple):
    """`definition` has MCP's shape; `policy` holds keys of a spec's tool."""

    definition: Schema
    policy: Schema
    model: Any = None  # validates the arguments in place of the signature


def _is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def members(value: Any) -> list[Any] | None:
    """What an agent, a toolset or a server holds; None for anything else."""
    if _is_a(value, "pydantic_ai", "Agent"):
        return list(value.toolsets)
    if _is_a(value, "pydantic_ai", "FunctionToolset"):
        return list(value.tools.values())
    if _is_a(value, "agents", "Agent"):
        return list(value.tools)
    if _is_a(value, "langchain_core.tools.base", "BaseToolkit"):
        return list(value.get_tools())
    if _is_a(value, "fastmcp.server.server", "FastMCP"):
        return list(asyncio.run(value.list_tools(run_middleware=False)))
    if _is_a(value, "mcp.server.mcpserver", "MCPServer"):
        return list(value._tool_manager.list_tools())  # the public list lacks functions
    return None


def registered(function: Function, neighbours: list[Any]) -> Iterator[Any]:
    """The tools made of `function` by a decorator that gave the function back."""
    for holder in neighbours:
        # Listing these can reach out to other servers, and they cannot hold it.
        if _is_a(holder, "langchain_core.tools.base", "BaseToolkit") or (
            _is_a(holder, "fastmcp.server.server", "FastMCP")
            and not is_fastmcp(function)
        ):
            continue
        for tool in members(holder) or ():
            if function_of(tool) is function:
                yield tool
            yield from registered(function, [tool])


def is_fastmcp(function: Function) -> bool:
    return hasattr(function, "__fastmcp__")


def function_of(tool: Any) -> Function | None:
    attributes = "function", "func", "coroutine", "fn", "__wrapped__"
    candidates: list[Function | None] = [
        getattr(tool, name, None) for name in attributes
    ]
    return next(filter(callable, candidates), None)


def reader_for(tool: Any) -> Callable[[Any, Place], Declared] | None:
    readers = (
        ("pydantic_ai", "Tool", _pydantic_ai),
        ("langchain_core.tools.base", "BaseTool", _langchain),
        ("agents", "FunctionTool", _openai_agents),
        ("fastmcp.tools", "Tool", _fastmcp),
        ("mcp.server.mcpserver.tools", "Tool", _fastmcp),
    )
    return next(
        (read for module, name, read in readers if _is_a(tool, module, name)), None
    )


def is_mcp_tool(tool: Any) -> bool:
    return reader_for(tool) is _fastmcp


def _definition(tool: Any, schema: Schema, **more: Any) -> Schema:
    named = {"name": tool.name, "description": tool.description}
    return {**named, "inputSchema": schema, **more}


def _dumped(hints: Any) -> Any:
    return hints.model_dump(by_alias=True) if hasattr(hints, "model_dump") else hints


def _unsupported(place: Place, what: str) -> None:
    fix = "do that in your own code"
    place.say("import-incomplete", f"a spec cannot hold {what}", fix)


def _pydantic_ai(tool: Any, place: Place) -> Declared:
    if tool.args_validator:
        name = getattr(tool.args_validator, "__name__", "args_validator")
        warn_of_validator(name, place)
    if tool.prepare:
        _unsupported(place, '"prepare", which changes a tool at each step')
    policy = {
        "timeout": tool.timeout,
        "approval": tool.requires_approval,
        "defer": tool.defer_loading,
    }
    hints = _dumped(getattr(tool, "annotations", None))
    schema = tool.tool_def.parameters_json_schema
    return Declared(_definition(tool, schema, annotations=hints), policy)


def _langchain(tool: Any, place: Place) -> Declared:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    if tool.return_direct:
        _unsupported(place, '"return_direct"')
    model = tool.tool_call_schema  # it lacks the injected arguments
    if tool.args_schema and hasattr(model, "model_json_schema"):
        schema = model.model_json_schema()  # the wire form would inline its references
        schema.pop("description", None)
    else:
        schema = convert_to_openai_tool(tool)["function"]["parameters"]
    checked = tool.args_schema if isinstance(tool.args_schema, type) else None
    return Declared(_definition(tool, schema), {}, checked)


def _openai_agents(tool: Any, place: Place) -> Declared:
    from agents.function_schema import function_schema

    for guardrail in tool.tool_input_guardrails or ():
        warn_of_validator(guardrail.get_name(), place)
    if tool.is_enabled is not True:
        _unsupported(place, '"is_enabled"')
    if callable(tool.needs_approval):
        _unsupported(
            place, '"needs_approval" as a function, so every call needs approval'
        )
    schema = tool.params_json_schema
    if function := function_of(tool):
        # The strict form requires every argument. The strict targets make their own.
        schema = function_schema(function, strict_json_schema=False).params_json_schema
    policy = {
        "timeout": tool.timeout_seconds,
        "approval": bool(tool.needs_approval),
        "defer": tool.defer_loading,
    }
    return Declared(
        _definition(tool, schema, outputSchema=tool.output_json_schema), policy
    )


def _fastmcp(tool: Any, place: Place) -> Declared:
    if getattr(tool, "auth", None):
        _unsupported(place, '"auth", which says who may call a tool')
    more = {"title": tool.title, "annotations": _dumped(tool.annotations)}
    definition = _definition(
        tool, tool.parameters, outputSchema=tool.output_schema, **more
    )
    return Declared(definition, {"timeout": getattr(tool, "timeout", None)})


def completed(declared: Declared, function: Function | None, place: Place) -> Schema:
    """The framework's definition, completed from the tool's own types where they account for it.

    A framework decides which arguments the model gives, and how they are described. Its schema
    is pydantic's, so it lacks the rules that `schema_generator` adds, and names no class.
    """
    definition, model = dict(declared.definition), declared.model
    given = mapping_of(definition["inputSchema"], "properties")
    trial = place._replace(notes=[])
    own: Schema = {}
    if function:
        signature = signature_of(function)
        if not _has_unresolved([signature.returns]):  # else the framework knew more
            definition["outputSchema"] = result_schema(signature, place)
        if not model and given.keys() <= signature.parameters.keys():
            signature = signature_of(function, given)
            warn_of_validators(signature.types, place)
            if not _has_unresolved(signature.types):
                own = _attempt(lambda: from_function(function, signature, trial))
        elif not model:
            warn_of_validators(signature.types, place)
            # pydantic-ai offers the fields of a function's only parameter, if it is a model.
            if len(signature.types) == 1 and is_record(signature.types[0]):
                whole = _attempt(lambda: from_function(function, signature, trial))
                for field in mapping_of(whole, "properties").values():
                    place.notes.extend(trial.notes)
                    root = {"$ref": field["$ref"], "$defs": whole["$defs"]}
                    return {**definition, "inputSchema": root}
    if is_record(model):
        warn_of_validators([model], place)
        own = _attempt(lambda: from_model(model, trial))
    if given and given.keys() <= mapping_of(own, "properties").keys():
        place.notes.extend(trial.notes)
        told = definition["description"] or ""
        fields = {k: _field(field, own, k, told) for k, field in given.items()}
        parts = {"properties": fields, "$defs": own.get("$defs", {})}
        definition["inputSchema"] = {**definition["inputSchema"], **parts}
    return definition


def _has_unresolved(types: list[Any]) -> bool:
    return any(isinstance(t, Placeholder) for each in types for t in types_within(each))


def _attempt(read: Callable[[], Schema]) -> Schema:
    """The input schema, or nothing: a framework can allow types that pydantic alone refuses."""
    try:
        schema: Schema = read()["inputSchema"]
    except PydanticUserError:
        return {}
    return schema


def _field(given: Any, own: Schema, name: str, tool_description: str) -> Any:
    """Our schema of an argument, with all that the framework adds to it."""
    if not isinstance(given, dict):
        return given
    field = dict(own["properties"][name])
    target = own.get("$defs", {}).get(type_named(field), {})
    for key, value in given.items():
        is_known = key in field and key != "default" or target.get(key, ...) == value
        if key != "description" and not is_known and key not in _OF_THE_TYPE:
            field[key] = value
    lines = field.pop("description", "").split("\n")
    if given.get("description") != target.get("description"):
        add_description(field, given.get("description"))
    # Some frameworks leave the docstring whole, and it need not be said twice.
    add_description(field, *(line for line in lines if line not in tool_description))
    return field
