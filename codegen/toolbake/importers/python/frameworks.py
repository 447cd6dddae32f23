"""The tools of pydantic-ai, LangChain, the OpenAI Agents SDK and FastMCP.

Each framework is asked for the schema that it would send. None is imported unless the
user's module has imported it.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pydantic import PydanticUserError

from ..references import type_named
from ..source_tools import Place, Schema, mapping_of, shown, without
from .annotations import add_description, warn_of_validator, warn_of_validators
from .findings import CHECK, CHOOSE, NARROW, Found, Guard, mark_of
from .hints import Placeholder, is_record, types_within
from .options import name_option, name_options, overridden
from .partials import innermost, unbound
from .signatures import (
    Function,
    from_function,
    from_model,
    is_of_framework,
    result_schema,
    signature_of,
)

# The options that are kept, or that have no bearing on a call.
_PYDANTIC_AI = (
    "function", "function_schema", "takes_ctx", "name", "description", "prepare",
    "args_validator", "docstring_format", "require_parameter_descriptions", "sequential",
    "requires_approval", "annotations", "timeout", "defer_loading", "kind",
    "parameters_json_schema", "return_schema",
)  # fmt: skip
_LANGCHAIN = ("name", "description", "args_schema", "func", "coroutine", "extras")
_OPENAI_AGENTS = (
    "name", "description", "params_json_schema", "on_invoke_tool", "strict_json_schema",
    "is_enabled", "tool_input_guardrails", "tool_output_guardrails", "needs_approval",
    "timeout_seconds", "defer_loading", "allowed_callers", "output_json_schema",
)  # fmt: skip
_FASTMCP = (
    "name", "title", "description", "parameters", "output_schema", "return_type", "fn",
    "annotations", "auth", "timeout", "run_in_thread", "tags", "meta", "fn_metadata",
    "is_async", "context_kwarg", "resolved_params", "resolver_plans", "parent_tool",
    "forwarding_fn", "server", "original_name",
)  # fmt: skip
_HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
}
# These come from the type, and a framework may have written them in another form.
_OF_THE_TYPE = (
    "$ref", "type", "anyOf", "oneOf", "allOf", "items", "prefixItems", "properties",
    "patternProperties", "additionalProperties", "required", "discriminator", "title",
    "format", "gt", "ge", "lt", "le", "multiple_of", "max_digits", "decimal_places",
)  # fmt: skip


class Declared(NamedTuple):
    definition: Schema  # in MCP's shape
    model: Any = None  # validates the arguments in place of the signature
    hooks: tuple[Any, ...] = ()  # code beside its function that runs for each call


def is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_fastmcp(function: Function) -> bool:
    return hasattr(function, "__fastmcp__")


def function_of(tool: Any) -> Function | None:
    if inspect.isroutine(tool) or isinstance(tool, partial):
        return tool
    attributes = "function", "func", "coroutine", "fn", "__wrapped__"
    candidates: list[Function | None] = [
        getattr(tool, name, None) for name in attributes
    ]
    return next(filter(callable, candidates), None)


def reader_for(tool: Any) -> Callable[[Any, Found], Declared] | None:
    readers = (
        ("pydantic_ai", "Tool", _pydantic_ai),
        ("pydantic_ai", "ToolDefinition", _external),
        ("langchain_core.tools.base", "BaseTool", _langchain),
        ("agents", "FunctionTool", _openai_agents),
        ("fastmcp.tools", "Tool", _fastmcp),
        ("mcp.server.mcpserver.tools", "Tool", _fastmcp),
    )
    return next(
        (read for module, name, read in readers if is_a(tool, module, name)), None
    )


def is_mcp_tool(tool: Any) -> bool:
    return reader_for(tool) is _fastmcp


def _definition(found: Found, schema: Schema, **more: Any) -> Schema:
    description = found.tool.description
    # LangChain and the MCP SDK take the docstring of the class `partial` for the tool's.
    if (description or "").split() == (partial.__doc__ or "").split():
        description = inspect.getdoc(innermost(function_of(found.tool)))
    return {
        "name": found.name,
        "description": description,
        "inputSchema": schema,
        **more,
    }


def _keep(found: Found, **policy: Any) -> None:
    """A tool's own value wins over its holder's."""
    found.policy |= {key: value for key, value in policy.items() if value}


def _is_sync(function: Any) -> bool:
    inner = innermost(function)
    inner = inner if inspect.isroutine(inner) else type(inner).__call__
    return bool(function) and not inspect.iscoroutinefunction(inner)


def _of_tool_def(definition: Any, found: Found) -> Schema:
    name_options(found.tool, _PYDANTIC_AI, found.place, found.name)
    approval = definition.kind == "unapproved"
    _keep(found, timeout=definition.timeout, approval=approval)
    _keep(found, defer=definition.defer_loading)
    found.runs_alone |= definition.sequential
    given = getattr(definition.annotations, "__dict__", {})
    hints = {_HINTS.get(key, key): value for key, value in given.items()}
    return _definition(found, definition.parameters_json_schema, annotations=hints)


def _pydantic_ai(tool: Any, found: Found) -> Declared:
    if tool.args_validator:
        name = getattr(tool.args_validator, "__name__", "args_validator")
        warn_of_validator(name, found.place)
    for prepare in filter(
        None, [tool.prepare, *overridden(tool, ["prepare_tool_def"])]
    ):
        what = '"prepare" may hide or change it'
        found.guards.append(Guard(what, CHOOSE, mark_of(prepare)))
    found.has_thread = not tool.function_schema.is_async
    hooks = (tool.args_validator,) if tool.args_validator else ()
    return Declared(_of_tool_def(tool.tool_def, found), hooks=hooks)


def _external(tool: Any, found: Found) -> Declared:
    fix = "write a handler; under pydantic-ai, it may raise CallDeferred"
    found.say("import-incomplete", "it has no function, as it runs elsewhere", fix)
    return Declared(_of_tool_def(tool, found))


def _langchain(tool: Any, found: Found) -> Declared:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    name_options(tool, _LANGCHAIN, found.place, found.name)
    extras = dict(tool.extras or {})
    _keep(found, defer=extras.pop("defer_loading", None))
    for key in extras:
        name_option(f"extras.{key}", found.place, found.name)
    model = tool.tool_call_schema  # it lacks the injected arguments
    if tool.args_schema and hasattr(model, "model_json_schema"):
        schema = model.model_json_schema()  # the wire form would inline its references
        schema.pop("description", None)
    else:
        schema = convert_to_openai_tool(tool)["function"]["parameters"]
    checked = tool.args_schema if isinstance(tool.args_schema, type) else None
    methods = overridden(tool, ["_run", "_arun", "run", "arun", "invoke", "ainvoke"])
    code = [getattr(tool, "func", None), getattr(tool, "coroutine", None)]
    code += (each.__get__(tool) for each in methods)
    found.has_thread = all(map(_is_sync, filter(None, code)))
    return Declared(_definition(found, schema), checked, tuple(filter(None, code)))


def _openai_agents(tool: Any, found: Found) -> Declared:
    from agents.function_schema import function_schema

    name_options(tool, _OPENAI_AGENTS, found.place, found.name)
    has_usual_failure = tool._use_default_failure_error_function or is_of_framework(
        tool._failure_error_function
    )
    for option, is_set in (
        ("strict_json_schema", tool.strict_json_schema),
        ("failure_error_function", not has_usual_failure),
        ("tool_namespace", tool._tool_namespace),
    ):
        if is_set:
            name_option(option, found.place, found.name)
    for each in *(tool.tool_input_guardrails or ()), *(
        tool.tool_output_guardrails or ()
    ):
        what = f"a spec cannot hold its guardrail {shown(each.get_name())}"
        found.guards.append(Guard(what, CHECK, mark_of(each.guardrail_function)))
    if callable(tool.is_enabled):
        what = '"is_enabled" may hide it'
        found.guards.append(Guard(what, CHOOSE, mark_of(tool.is_enabled)))
    elif not tool.is_enabled:
        found.hidden_by = Guard('"is_enabled" is false', "")
    if "direct" not in (tool.allowed_callers or ["direct"]):
        what = '"allowed_callers" keeps the model from calling it directly'
        found.guards.append(Guard(what, "if the model may, remove `approval`"))
    if callable(tool.needs_approval):
        what = '"needs_approval" is a function'
        found.guards.append(Guard(what, NARROW, mark_of(tool.needs_approval)))
    _keep(found, timeout=tool.timeout_seconds, approval=bool(tool.needs_approval))
    _keep(found, defer=tool.defer_loading)
    schema = tool.params_json_schema
    if function := function_of(tool):
        # The strict form requires every argument. The strict targets make their own.
        inner = unbound(function).function
        schema = function_schema(inner, strict_json_schema=False).params_json_schema
        found.has_thread = _is_sync(function)
    definition = _definition(found, schema, outputSchema=tool.output_json_schema)
    return Declared(definition, hooks=() if function else (tool.on_invoke_tool,))


def _fastmcp(tool: Any, found: Found) -> Declared:
    name_options(tool, _FASTMCP, found.place, found.name)
    if without(tool.meta or {}, ["fastmcp"]):
        name_option("meta", found.place, found.name)
    if getattr(tool, "auth", None):
        what = '"auth" says who may call it'
        found.guards.append(Guard(what, CHOOSE, mark_of(tool.auth)))
    for name in getattr(tool, "resolved_params", ()):
        what = f"a resolver gives {shown(name)}, and may ask the user"
        found.guards.append(Guard(what, CHECK))
    _keep(found, timeout=getattr(tool, "timeout", None))
    _keep(found, tags=sorted(getattr(tool, "tags", ())))
    parent = function_of(getattr(tool, "parent_tool", None))
    found.has_thread = _is_sync(parent or function_of(tool))
    if found.has_thread and not getattr(tool, "run_in_thread", True):
        found.policy["timeout"] = None
    hints = tool.annotations and tool.annotations.model_dump(by_alias=True)
    more = {
        "title": tool.title,
        "annotations": hints,
        "outputSchema": tool.output_schema,
    }
    definition = _definition(found, tool.parameters, **more)
    return Declared(definition, hooks=(parent,) if parent else ())


def _without_arguments(schema: Schema, names: tuple[str, ...]) -> Schema:
    if not names or "properties" not in schema:
        return schema
    required = [name for name in schema.get("required", ()) if name not in names]
    fields = without(schema["properties"], names)
    return {**schema, "properties": fields, "required": required}


def completed(declared: Declared, function: Function | None, place: Place) -> Schema:
    """The framework's definition, completed from the tool's own types where they account for it.

    A framework decides which arguments the model gives, and how they are described. Its schema
    is pydantic's, so it lacks the rules that `schema_generator` adds, and names no class.
    """
    definition, model = dict(declared.definition), declared.model
    # A framework offers the model what a partial binds, with the bound value as its default.
    bound = unbound(function).bound
    definition["inputSchema"] = _without_arguments(definition["inputSchema"], bound)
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
    elif given:
        message = "calls will be held to the framework's schema, which it may not have checked"
        place.say(
            "import-changed", message, "see that it allows every call that you want"
        )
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
