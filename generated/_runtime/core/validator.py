"""JSON data to a typed value, in exact agreement with its schema.

The pydantic type never refuses what the schema allows, save a whole number written as 1.0 and a
value that cannot become its real type. Where it could accept more, the schema is checked first.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from .conversion import FAIL_FAST, LEAVE_OUT, JsonContext, findings_in
from .faults import Fault, InvalidArguments, Path
from .lazy_validators import fail_fast_validator_of, validator_of
from .model import to_data
from .package import LazyType
from .spellings import remember

_MOST_REFUSALS = 100


class Validator:
    def __init__(self, annotation: Any, schema: Callable[[], Any], exact: bool) -> None:
        """`exact` says that the type alone refuses all that the schema does, and converts nothing."""
        self._annotation = annotation
        self._schema = schema
        self._exact = exact

    def check(self, data: Any) -> Any:
        """The typed value. Raises InvalidArguments."""
        if self._exact:
            try:
                return self._fail_fast(data, context=FAIL_FAST, by_name=False)
            except ValidationError:
                pass
        if not self._is_valid(data):
            raise self._explained(data)
        context = JsonContext()
        value = self._converted(data, context)
        if context.converted:
            with suppress(ValueError):  # the user's class may hold what is not JSON
                remember(value, data, to_data(value))
        return value

    def verify(self, data: Any) -> None:
        """As `check`, for data that need not be typed, so that no validator of the user's runs."""
        if self._exact:
            self.check(data)
        elif not self._is_valid(data):
            raise self._explained(data)

    def fitted(self, data: Any) -> Any:
        """`to_data` of a handler's value, with real types spelled as the schema wants them.

        A Decimal may have to be a number, and a None in the user's class may have to be left
        out. `data` is changed in place.
        """
        if self._exact or self._is_valid(data):
            return data
        context, top = JsonContext(), [data]
        context.converts, context.respells = False, True
        try:
            self._typed(data, context=context, by_name=False)
        except ValidationError as error:
            for path, value in dict(findings_in(error, data)).items():
                _put(top, (0, *path), value)
        return top[0]

    def _converted(self, data: Any, context: JsonContext) -> Any:
        """The typed value of data that the schema allows."""
        most_refusals, tries_left = _MOST_REFUSALS, 3
        while True:
            context.converts, context.refusals_left = True, most_refusals
            try:
                value = self._typed(data, context=context, by_name=False)
            except ValidationError as error:
                inputs = (detail["input"] for detail in error.errors(include_url=False))
                whole = {id(n) for n in inputs if type(n) is float and n.is_integer()}
                tries_left -= 1
                if not (whole and tries_left):
                    raise _refusal(error, data) from None
                data = _as_ints(data, whole)
            else:
                if context.converts:
                    return value
                most_refusals = -1  # another variant of a union took each refused value

    @cached_property
    def _type(self) -> Any:
        lazy = isinstance(self._annotation, LazyType)
        return self._annotation.load() if lazy else self._annotation

    @cached_property
    def _typed(self) -> Callable[..., Any]:
        return validator_of(self._type)

    @cached_property
    def _fail_fast(self) -> Callable[..., Any]:
        return fail_fast_validator_of(self._type)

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


def _refusal(error: ValidationError, data: Any) -> InvalidArguments:
    faults = [Fault(*finding) for finding in dict.fromkeys(findings_in(error, data))]
    if not faults:  # deeper than pydantic goes
        faults = [Fault((), error.errors()[0]["msg"], "flatten the value")]
    return InvalidArguments(faults)


def _as_ints(data: Any, ids: set[int]) -> Any:
    """`data` with each of these floats as an int: to JSON Schema, 1.0 is the same value as 1."""
    if isinstance(data, dict):
        return {key: _as_ints(value, ids) for key, value in data.items()}
    if isinstance(data, list):
        return [_as_ints(value, ids) for value in data]
    return int(data) if id(data) in ids else data


def _put(data: Any, path: Path, value: Any) -> None:
    for step in path[:-1]:
        data = data[step]
    if value is LEAVE_OUT:
        del data[path[-1]]
    else:
        data[path[-1]] = value
