"""The record of a target, which a back end writes into its generated code."""

from typing import cast

from ...ir.lowered import Endpoint
from ...runtime.core.records import TargetRecord
from .tools import non_empty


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
