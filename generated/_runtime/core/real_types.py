"""Fields that arrive as dates, UUIDs, decimals or the user's own classes.

The schema has been checked before any of these runs, so a value is refused here only if Python
cannot hold it, such as a leap second, or if the user's class refuses it.
"""

import datetime
import decimal
import json
import math
import re
import uuid
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Annotated, Any, TypeAlias

from pydantic import GetCoreSchemaHandler, TypeAdapter, ValidationError, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from .faults import MAX_FAULTS, JsonPath
from .model import JsonContext
from .validator import REMOVE, Findings, findings_in, path_of

_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_Check: TypeAlias = core_schema.ValidatorFunctionWrapHandler


class _Converter:
    """Checks that a value has the shape of a JSON type, and then converts it.

    The shape is what picks the right member of a union.
    """

    def __init__(self, json_type: Callable[[], Any]) -> None:
        self._json_type = json_type

    def __get_pydantic_core_schema__(
        self, _: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.with_info_wrap_validator_function(
            self._validate,
            handler.generate_schema(self._json_type()),
            serialization=core_schema.simple_ser_schema("any"),
        )

    def _validate(self, value: Any, check: _Check, info: ValidationInfo) -> Any:
        context = info.context
        if not isinstance(context, JsonContext):
            return self._from_python(value, check)
        converts, context.converts = context.converts, False
        try:
            check(value)
        except ValidationError as error:
            if context.respells and (changes := list(_respellings(error, value))):
                raise Findings(changes) from None
            raise
        finally:
            context.converts = converts
        if not converts:
            return value
        context.converted = True
        try:
            return self._from_json(value)
        except Findings:
            context.refusals_left -= 1
            context.converts = context.refusals_left != 0
            raise

    def _from_json(self, data: Any) -> Any:
        raise NotImplementedError

    def _from_python(self, value: Any, check: _Check) -> Any:
        """For a model that the user's code makes, such as a result."""
        raise NotImplementedError


def _respellings(error: ValidationError, data: Any) -> Iterator[tuple[JsonPath, Any]]:
    """pydantic writes every Decimal as text and every None as null, whatever the schema says."""
    yield from findings_in(error, data)
    for detail in error.errors(include_url=False):
        value, path = detail["input"], path_of(detail, data)
        if value is None and path and isinstance(path[-1], str):
            yield path, REMOVE
        elif detail["type"] == "float_type" and _is_number_as_text(value):
            yield path, int(value) if value.lstrip("+-").isdigit() else float(value)


def _is_number_as_text(value: Any) -> bool:
    is_decimal = isinstance(value, str) and _DECIMAL.fullmatch(value)
    return bool(is_decimal) and math.isfinite(float(value))


class _Format(_Converter):
    def __init__(self, kind: type, json_type: Any, parse: Callable[[Any], Any]) -> None:
        super().__init__(lambda: json_type)
        self._kind, self._parse = kind, parse

    def _from_json(self, data: Any) -> Any:
        return self._parse(data)

    def _from_python(self, value: Any, check: _Check) -> Any:
        return value if isinstance(value, self._kind) else self._parse(check(value))


def _text(kind: Any, start: str, parse: Callable[[str], Any]) -> _Format:
    """A string format, which its start tells from the other members of a union."""
    has_start = re.compile(start, re.ASCII).match

    def parsed(text: str) -> Any:
        if not has_start(text):
            raise ValueError(f"is not a {kind.__name__}")
        try:
            return parse(text.upper())  # RFC 3339 allows "t" and "z"
        except ValueError as error:
            message = f"is not a {kind.__name__} that can be used: {error}"
            raise Findings([((), message)]) from None

    return _Format(kind, str, parsed)


def _decimal(value: str | float) -> decimal.Decimal:
    try:
        if _DECIMAL.fullmatch(text := str(value)):
            return decimal.Decimal(text)
    except ArithmeticError:  # an exponent of some twenty digits
        pass
    raise Findings([((), 'must be a decimal number, such as "12.50"')])


_date, _datetime, _time = datetime.date, datetime.datetime, datetime.time
Date: TypeAlias = Annotated[
    datetime.date, _text(_date, r"\d{4}-\d\d-\d\d\Z", _date.fromisoformat)
]
DateTime: TypeAlias = Annotated[
    datetime.datetime, _text(_datetime, r"\d{4}-\d\d-\d\d[Tt]", _datetime.fromisoformat)
]
IsoDateTime: TypeAlias = Annotated[
    datetime.datetime, _text(_datetime, r"\d{4}-\d\d-\d\d", _datetime.fromisoformat)
]
"""A datetime that may lack its zone, or its whole time."""
Time: TypeAlias = Annotated[datetime.time, _text(_time, r"\d\d:", _time.fromisoformat)]
UUID: TypeAlias = Annotated[uuid.UUID, _text(uuid.UUID, r"\w{8}-\w{4}-", uuid.UUID)]
Decimal: TypeAlias = Annotated[decimal.Decimal, _Format(decimal.Decimal, str, _decimal)]
"""A decimal that is written as a JSON string."""
DecimalNumber: TypeAlias = Annotated[
    decimal.Decimal, _Format(decimal.Decimal, int | float, _decimal)
]
"""A decimal that is written as a JSON number."""


class Converted(_Converter):
    """The user's class, made by pydantic from data that has the shape of `json_type()`."""

    def __init__(self, own_type: Any, json_type: Callable[[], Any]) -> None:
        super().__init__(json_type)
        self._own_type = own_type

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._own_type)

    def _from_json(self, data: Any) -> Any:
        try:
            # As text, so that a strict class too takes a string for a date, or a list for a set.
            return self._adapter.validate_json(json.dumps(data))
        except ValidationError as error:
            details = error.errors(include_url=False)[: MAX_FAULTS + 1]
        messages = (d["msg"].removeprefix("Value error, ") for d in details)
        paths = (path_of(detail, data) for detail in details)
        raise Findings(list(zip(paths, messages, strict=True)))

    def _from_python(self, value: Any, check: _Check) -> Any:
        return self._adapter.validate_python(value)
