"""Builds pydantic's validators on first use: safely among threads, and for any number of models.

pydantic builds all the models that one holds, by recursion, which overflows the stack on the
long chains and large cycles of real APIs. Below some depth a model is built when a value comes.
"""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationInfo,
)
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypeAliasType

from .conversion import JsonContext

_MAX_DEPTH = 12
# pydantic takes a model's validator away while it builds it.
_LOCK = threading.RLock()
_state = threading.local()


def validator_of(annotation: Any) -> Callable[..., Any]:
    with _LOCK:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            annotation.model_rebuild()
            return annotation.__pydantic_validator__.validate_python
        # Under another name, since pydantic takes no config for an annotated dataclass.
        renamed: Any = TypeAliasType
        adapter = TypeAdapter(
            renamed("Value", annotation), config=ConfigDict(strict=True)
        )
        adapter.rebuild()
        return adapter.validator.validate_python


def model_schema(model: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
    depth = getattr(_state, "depth", 0)
    if depth >= _MAX_DEPTH and not _may_be_tagged(model):
        return _deferred(model)
    _state.depth = depth + 1
    try:
        return handler(model)
    finally:
        _state.depth = depth


def _may_be_tagged(model: type[BaseModel]) -> bool:
    """A discriminated union has to see its members' fields."""
    fields = model.__pydantic_fields__.values()
    return any(f.is_required() and get_origin(f.annotation) is Literal for f in fields)


def _deferred(model: type[BaseModel]) -> CoreSchema:
    built = cache(lambda: validator_of(model))

    def validate(value: Any, info: ValidationInfo) -> Any:
        by_name = not isinstance(info.context, JsonContext)
        return built()(value, context=info.context, by_name=by_name)

    return core_schema.with_info_plain_validator_function(validate)
