"""The records of a tool and of a target. A tool's are made from it alone, so they can be cached."""

from typing import Any, cast

from ...ir import EnumSlot, HostField, ToolsetSpec, ToolSpec
from ...ir.http import request_plan
from ...ir.lowered import Endpoint, LoweredTool
from ...names import SHORT_NAME, portable_name, short_name
from ...runtime.core.records import (
    EnumSlotRecord,
    HostFieldRecord,
    SchemaRecord,
    TargetRecord,
    TargetToolRecord,
    ToolRecord,
)
from .. import envelopes
from .repair_plan import repair_plan


def tool_record(tool: ToolSpec) -> ToolRecord:
    uses = [field.value_from for field in tool.host_fields if field.value_from]
    uses += [slot.name for slot in tool.enum_slots]
    optional = non_empty(
        tags=list(tool.tags),
        aliases=list(tool.aliases),
        deprecated=tool.deprecated,
        keep=[list(path) for path in tool.keep],
        http=tool.http and request_plan(tool.http),
        mcp=tool.mcp and {"name": tool.mcp.name},
        uses=list(dict.fromkeys(uses)),
        host_fields=[_host_field(field) for field in tool.host_fields],
        enum_slots=[_enum_slot(slot) for slot in tool.enum_slots],
    )
    return cast(ToolRecord, {"description": tool.description, **optional})


def _host_field(field: HostField) -> HostFieldRecord:
    record = HostFieldRecord(path=list(field.path))
    if field.value_from is not None:
        record["value_from"], record["schema"] = field.value_from, field.schema
    elif field.default:
        record["default"] = field.default[0]
    return record


def _enum_slot(slot: EnumSlot) -> EnumSlotRecord:
    record = EnumSlotRecord(name=slot.name, kind=slot.kind, pointer=list(slot.pointer))
    if slot.nullable:
        record["nullable"] = True
    return record


def schema_record(tool: ToolSpec) -> SchemaRecord:
    record = SchemaRecord(
        parameters=tool.parameters.schema, repair=repair_plan(tool.offered.shape)
    )
    if tool.offered is not tool.parameters:
        record["offered"] = tool.offered.schema
    if tool.approval_when is not None:
        record["approval_when"] = tool.approval_when
    if tool.returns:
        record["returns"] = dict(tool.returns.schema)
        if tool.returns.shares_definitions:
            del record["returns"]["$defs"]
            record["returns_shares_definitions"] = True
    return record


def shared_definitions(toolset: ToolsetSpec) -> dict[str, Any]:
    """The `$defs` that `schema_record` leaves out, for all of a toolset's tools."""
    definitions: dict[str, Any] = {}
    for tool in toolset.tools:
        if tool.returns and tool.returns.shares_definitions:
            definitions |= tool.returns.schema["$defs"]
    return dict(sorted(definitions.items()))


def target_tool_record(
    tool: ToolSpec, lowered: LoweredTool, endpoint: Endpoint
) -> TargetToolRecord:
    schema_path = envelopes.schema_path(lowered, endpoint) or []
    spellings = [portable_name(alias, "tool") for alias in tool.aliases]
    if endpoint.envelope == "mcp":
        spellings += (
            short_name(name) for name in tool.aliases if len(name) > SHORT_NAME
        )
    optional = non_empty(
        # An envelope that nests the schema has the name and the description one level in.
        declaration_path=schema_path[:1] if len(schema_path) > 1 else [],
        schema_path=schema_path,
        group=endpoint.group,
        aliases=[name for name in spellings if name not in tool.aliases],
        plan=lowered.plan,
        slots=envelopes.slots(lowered, endpoint),
        strict=lowered.strict,
        cost=dict(lowered.cost),
        deferred=envelopes.is_deferred(tool, endpoint),
        has_output_schema=endpoint.envelope == "mcp" and lowered.output is not None,
        wrapped=envelopes.is_wrapped(lowered),
    )
    record = {"name": lowered.name, "wire": endpoint.wire, **optional}
    return cast(TargetToolRecord, record)


def non_empty(**members: Any) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}


def target_record(endpoint: Endpoint) -> TargetRecord:
    record = non_empty(
        name=endpoint.name,
        wire=endpoint.wire,
        envelope=endpoint.envelope,
        group=endpoint.group,
        limits=dict(endpoint.limits),
        search_tool=dict(endpoint.search_tool or {}),
        base_url=endpoint.base_url,
        model=endpoint.model,
        api_key_env=endpoint.api_key_env,
    )
    return cast(TargetRecord, record)
