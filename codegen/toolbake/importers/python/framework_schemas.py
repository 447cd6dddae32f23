"""Completes the schema that a framework gives a tool, from the tool's own types.

A framework decides which arguments the model gives, and how they are described. Its schema
is pydantic's, so it lacks the rules that `schema_generator` adds, and names no class.
"""

from collections.abc import Callable
from typing import Any

from pydantic import PydanticUserError

from ..source_tools import Place, mapping_of
from ..upgrade import Schema
from .descriptions import add_description
from .frameworks import Declared
from .hints import Placeholder, is_record, types_within
from .signatures import Function, from_function, from_model, result_schema, signature_of
from .validators import warn_of_validators

# These come from the type, and a framework may have written them in another form.
_OF_THE_TYPE = (
    "$ref", "type", "anyOf", "oneOf", "allOf", "items", "prefixItems", "properties",
    "patternProperties", "additionalProperties", "required", "discriminator", "title",
    "format", "gt", "ge", "lt", "le", "multiple_of", "max_digits", "decimal_places",
)  # fmt: skip


def completed(declared: Declared, function: Function | None, place: Place) -> Schema:
    """The definition. Where the types do not account for its schema, that stays as it is."""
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
    target = own.get("$defs", {}).get(field.get("$ref", "").rpartition("/")[2], {})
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
