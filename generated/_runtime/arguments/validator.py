"""JSON data to a typed value, in exact agreement with its schema.

The pydantic type never refuses what the schema allows, save a whole number written as 1.0.
Where it could accept more, the schema is checked first. Faults always come from the schema.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from .faults import Fault, InvalidArguments
from .lazy_validators import FROM_JSON, validator_of


class Validator:
    def __init__(self, annotation: Any, schema: Callable[[], Any], exact: bool) -> None:
        self._annotation = annotation
        self._schema = schema
        self._exact = exact

    def check(self, data: Any) -> Any:
        if not self._exact and not self._is_valid(data):
            raise self._explained(data)
        try:
            return self._typed(data, context=FROM_JSON, by_name=False)
        except ValidationError as error:
            if not self._is_valid(data):
                raise self._explained(data) from None
            refused = {id(found["input"]) for found in error.errors(include_url=False)}
        try:
            return self._typed(
                _as_ints(data, refused), context=FROM_JSON, by_name=False
            )
        except ValidationError as error:  # deeper than pydantic goes
            message = error.errors(include_url=False)[0]["msg"]
            raise InvalidArguments([Fault((), message, "flatten the value")]) from None

    @cached_property
    def _typed(self) -> Callable[..., Any]:
        return validator_of(self._annotation)

    @cached_property
    def _is_valid(self) -> Callable[[Any], bool]:
        from .schema_validator import compile_schema

        return compile_schema(self._schema()).is_valid

    @cached_property
    def _explain(self) -> Callable[[Any], list[Fault]]:
        from .explain import Explainer

        return Explainer(self._schema()).faults

    def _explained(self, data: Any) -> InvalidArguments:
        return InvalidArguments(self._explain(data))


def _as_ints(data: Any, refused: set[int]) -> Any:
    """`data` with each refused 1.0 as 1, which JSON Schema holds to be the same value."""
    if isinstance(data, dict):
        return {key: _as_ints(value, refused) for key, value in data.items()}
    if isinstance(data, list):
        return [_as_ints(value, refused) for value in data]
    whole = isinstance(data, float) and data.is_integer()
    return int(data) if whole and id(data) in refused else data
