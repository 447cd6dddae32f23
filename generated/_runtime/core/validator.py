"""JSON data to a typed value, in exact agreement with its schema.

The pydantic type never refuses what the schema allows, save a whole number written as 1.0 and a
value that cannot become its real type. Where it could accept more, the schema is checked first.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Final

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .faults import MAX_FAULTS, Fault, InvalidArguments, JsonPath
from .json_data import WrittenFloat, members_of, value_at
from .model import (
    FAIL_FAST,
    JsonContext,
    fail_fast_validator_of,
    remember_written,
    to_data,
    validator_of,
)
from .package import LazyType

REMOVE: Final = object()
_MOST_REFUSALS = 100
_MOST_LOOKED_AT = 100
"""Each number that is looked at by itself costs a validation of the whole call."""
_AS_DIGITS = "write a whole number as digits alone"


class Findings(ValueError):
    """What a converter of real_types.py has to say about places in its value.

    Each is a message for the model or, if the context `respells`, the value to put there or REMOVE.
    """

    def __init__(self, findings: list[tuple[JsonPath, Any]]) -> None:
        self.findings = findings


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
            raise InvalidArguments(self._faults(data))
        context = JsonContext()
        value = self._converted(data, context)
        if context.converted:
            with suppress(ValueError):  # the user's class may hold what is not JSON
                remember_written(value, data, to_data(value))
        return value

    def verify(self, data: Any) -> None:
        """As `check`, for data that need not be typed, so that no validator of the user's runs."""
        if self._exact:
            self.check(data)
        elif not self._is_valid(data):
            raise InvalidArguments(self._faults(data))

    def respelled(self, data: Any) -> Any:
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
                *above, key = 0, *path
                if value is REMOVE:
                    del value_at(top, above)[key]
                else:
                    value_at(top, above)[key] = value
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
    def _faults(self) -> Callable[[Any], list[Fault]]:
        from .explain import Explainer

        return Explainer(self._schema()).faults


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


def findings_in(error: ValidationError, data: Any) -> Iterator[tuple[JsonPath, Any]]:
    """The findings of all converters, with their paths from the top of `data`."""
    for detail in error.errors(include_url=False):
        if isinstance(cause := detail.get("ctx", {}).get("error"), Findings):
            start = path_of(detail, data)
            yield from (((*start, *path), finding) for path, finding in cause.findings)


def path_of(detail: ErrorDetails, data: Any) -> JsonPath:
    """An error's place in `data`. pydantic's `loc` also holds the names of a union's members."""
    path = []
    for key in detail["loc"]:
        if data is detail["input"]:
            break
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            path.append(key)
            data = data[key]
    missing = detail["loc"][-1:] if detail["type"] == "missing" else ()
    return (*path, *missing)


def with_exact_numbers(data: Any, accepts: Callable[[Any], bool]) -> Any:
    """`data`, changed in place to hold no WrittenFloat. `accepts` judges a whole call.

    Where an integer is wanted, `9007199254740993.0` becomes 9007199254740993, and
    `0.99999999999999999999` is refused. Where any number will do, each stays the nearest float.
    """
    top = [data]
    places = list(_written_floats(top, ()))
    numbers = [holder[key] for holder, key, _ in places]
    exact = list(map(_as_written, numbers))

    def put(changes: Iterable[tuple[int, Any]]) -> None:
        for index, value in changes:
            holder, key, _ = places[index]
            holder[key] = value

    def valid_with(changes: Mapping[int, Any]) -> bool:
        put(changes.items())
        valid = accepts(top[0])
        put((index, exact[index]) for index in changes)
        return valid

    def takes_fractions(indexes: Iterable[int]) -> bool:
        return any(
            valid_with({index: _just_beside(exact[index], side) for index in indexes})
            for side in (0, -1)
        )

    put(enumerate(exact))
    if not accepts(top[0]):
        return top[0]  # the validator says what is wrong
    all_floats = takes_fractions(range(len(numbers)))
    floats, faults = [], []
    for index, number in enumerate(numbers):
        _, key, above = places[index]
        path, looked_at = (*above, key)[1:], index < _MOST_LOOKED_AT
        if all_floats or (looked_at and takes_fractions([index])):
            floats.append((index, float(number)))
        elif isinstance(exact[index], int):
            continue
        elif number.text:
            message = f"{number.text[:40]} is not exactly {int(number)}"
            faults.append(Fault(path, message, _AS_DIGITS))
        # If no integer beside it is valid, as in an enum, no other was meant.
        elif not looked_at or any(
            valid_with({index: int(number) + n}) for n in (1, -1)
        ):
            message = "is too large to be exact with a decimal point or an exponent"
            faults.append(Fault(path, message, _AS_DIGITS))
        if len(faults) > MAX_FAULTS:
            break
    if faults:
        raise InvalidArguments(faults)
    put(floats)
    return top[0]


def _as_written(number: WrittenFloat) -> int | float:
    """The integer that was written, if it is known to be one; else the float."""
    try:
        written = Decimal(number.text or "NaN")
    except InvalidOperation:  # an exponent of twenty digits
        return float(number)
    return int(written) if written == written.to_integral_value() else float(number)


def _just_beside(number: float, side: int) -> Decimal:
    """7.000…01 for side 0, and 6.999…99 for side -1."""
    digits = "9" * 30 if side else "0" * 29 + "1"
    whole = abs(int(Decimal(repr(number))))
    sign = "-" if number < 0 or (side and not whole) else ""
    return Decimal(f"{sign}{whole + side}.{digits}" if whole else f"{sign}1e-30")


def _written_floats(holder: Any, path: JsonPath) -> Iterator[tuple[Any, Any, JsonPath]]:
    """For each: the list or dict that holds it, its index or key there, and that holder's path."""
    for key, member in members_of(holder):
        if type(member) is WrittenFloat:
            yield holder, key, path
        elif type(member) in (dict, list):
            yield from _written_floats(member, (*path, key))
