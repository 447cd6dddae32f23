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
from pydantic_core import CoreSchema, SchemaValidator, core_schema
from typing_extensions import TypeAliasType

from .conversion import FAIL_FAST, JsonContext

_MAX_DEPTH = 12
# pydantic takes a model's validator away while it builds it.
_LOCK = threading.RLock()
_state = threading.local()


def validator_of(annotation: Any) -> Callable[..., Any]:
    return _built(annotation)[1].validate_python  # type: ignore[no-any-return]


def fail_fast_validator_of(annotation: Any) -> Callable[..., Any]:
    """Gives the same values, but leaves each list and map at its first error.

    pydantic otherwise keeps an error for each bad item, and each variant of its union.
    """
    schema, validator = _built(annotation)
    if (changed := _failing_fast(schema)) != schema:
        # A model that is built already would bring its own validator.
        validator = SchemaValidator(changed, {"strict": True}, _use_prebuilt=False)
    return validator.validate_python  # type: ignore[no-any-return]


def _built(annotation: Any) -> tuple[CoreSchema, Any]:
    with _LOCK:
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            annotation.model_rebuild()
            return (
                annotation.__pydantic_core_schema__,
                annotation.__pydantic_validator__,
            )
        # Under another name, since pydantic takes no config for an annotated dataclass.
        renamed: Any = TypeAliasType
        adapter = TypeAdapter(
            renamed("Value", annotation), config=ConfigDict(strict=True)
        )
        adapter.rebuild()
        return adapter.core_schema, adapter.validator


def _failing_fast(part: Any) -> Any:
    """A copy of a part of a core schema, with `fail_fast` on each list and dict."""
    if type(part) in (list, tuple):
        return type(part)(map(_failing_fast, part))
    if type(part) is not dict:
        return part
    kind = part.get("type")
    data = ("default", "metadata") if isinstance(kind, str) else ()
    copy = {k: v if k in data else _failing_fast(v) for k, v in part.items()}
    return {**copy, "fail_fast": True} if kind in ("list", "dict") else copy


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
    built = cache(lambda build: build(model))

    def validate(value: Any, info: ValidationInfo) -> Any:
        context = info.context
        is_json = isinstance(context, JsonContext)
        build = fail_fast_validator_of if context is FAIL_FAST else validator_of
        return built(build)(value, context=context, by_name=not is_json)

    return core_schema.with_info_plain_validator_function(validate)
