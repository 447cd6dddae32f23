"""Names each option of a framework's tool, toolset, agent or server that a spec does not keep.

The options are read from the object's class, so one that a later release adds is named too.
Their values are never shown.
"""

import dataclasses
import inspect
from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from ..source_tools import Place, shown
from .signatures import is_of_framework

_STRICT = "choose a strict target, such as openai_strict"
_FAILURE = "raise ToolError with the text that the model should read"
_AROUND = "do that in the Toolbox's `around`"
# These do not change what a call does.
_MINOR = {
    "max_retries": "it counts the model's attempts; bound those with `max_turns`, or your framework's limits",
    "strict": _STRICT,
    "strict_json_schema": _STRICT,
    "include_return_schema": "say what it returns in its `description`",
    **dict.fromkeys(
        ("metadata", "meta", "tags"), "to group tools, give them `tags` in the spec"
    ),
    **dict.fromkeys(
        ("icons", "version", "verbose"), "say it in the `description`, if it matters"
    ),
}
_FIXES = {
    "instructions": "add them to your system prompt",
    "max_tool_concurrency": "give the Toolbox that `concurrency`",
    "validation_context": "move the validators that read it to the tool's `check`",
    "ui_visibility": "set it on the adapter's toolset with `prepared`, or a UI will show the calls",
    "durable": "set it on the adapter's toolset with `prepared`",
    "return_direct": "end the run in your own loop",
    "tool_use_behavior": "keep it on your agent, or end the run in your own loop",
    "response_format": "return only the content; the model would read the artifact too",
    "handoffs": "keep them on your agent, and import each agent by itself",
    "mcp_servers": "import each server by its command or URL",
    "auth": "check the caller in your own server, before it reaches the Toolbox",
    "lifespan": "give what it makes to your Handlers object",
    "transform_args": "have the handler rename and fill in the arguments",
    "tool_namespace": "give the spec a `prefix`",
    **dict.fromkeys(("callbacks", "hooks", "custom_data_extractor"), _AROUND),
    **dict.fromkeys(
        ("handle_tool_error", "failure_error_function", "timeout_error_function"),
        _FAILURE,
    ),
    "handle_validation_error": "word the faults with `errorMessage`",
    "timeout_behavior": "a timeout becomes a result; raise in the Toolbox's `around`",
}


def name_options(
    value: Any, read: Collection[str], place: Place, tool: str = ""
) -> None:
    """`read` holds the options that are kept, or that have no bearing on a call."""
    held = getattr(value, "__dict__", {})
    for name, default in _defaults(value).items():
        given = held.get(name, held.get(f"_{name}", default))
        if name not in read and _is_set(given, default):
            name_option(name, place, tool)


def name_option(name: str, place: Place, tool: str = "") -> None:
    message = f"a spec cannot hold the option {shown(name)}"
    if name in _MINOR:  # with no tool's name, it is said once for all
        place.say("import-dropped", message, _MINOR[name])
    else:
        message = f"tool {shown(tool)}: {message}" if tool else message
        fix = _FIXES.get(name, "do that in your own code")
        place.say("import-incomplete", message, fix)


def _defaults(value: Any) -> dict[str, Any]:
    cls = type(value)
    defaults: dict[str, Any] = dict.fromkeys(getattr(value, "__dict__", ()))
    for owner in reversed(cls.__mro__):
        if inspect.isfunction(init := vars(owner).get("__init__")):
            for name, each in inspect.signature(init).parameters.items():
                defaults[name] = None if each.default is each.empty else each.default
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            if callable(field.default_factory):
                defaults[field.name] = field.default_factory()
            elif field.default is not dataclasses.MISSING:
                defaults[field.name] = field.default
    if issubclass(cls, BaseModel):
        # A subclass sets an option by giving it another default, so the first one counts.
        for owner in (c for c in cls.__mro__ if issubclass(c, BaseModel)):
            for name, info in owner.model_fields.items():
                default = info.get_default(call_default_factory=True, validated_data={})
                defaults[name] = None if info.is_required() else default
    return {k: default for k, default in defaults.items() if not k.startswith("_")}


def _is_set(given: Any, default: Any) -> bool:
    if inspect.isfunction(given) and is_of_framework(given):  # it stands in for None
        return False
    try:
        return bool((given or default) and given != default)
    except Exception:  # as an array does, which is no default
        return True


def overridden(value: Any, methods: Collection[str]) -> list[Any]:
    """Those of the methods that a class of the user's defines."""
    found = (inspect.getattr_static(value, name, None) for name in methods)
    return [
        each for each in found if inspect.isfunction(each) and not is_of_framework(each)
    ]
