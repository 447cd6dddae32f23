"""The base of every generated model, the types its fields use, and the way back to JSON."""

import enum
import math
from collections.abc import Generator, Iterator
from typing import Annotated, Any, Final, Literal, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetPydanticSchema,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    model_serializer,
)
from pydantic_core import core_schema, to_jsonable_python

from .conversion import JsonContext
from .lazy_validators import model_schema, validator_of
from .spellings import as_written

__all__ = ["ABSENT", "Absent"]

_T = TypeVar("_T")


class Absent(enum.Enum):
    """The type of ABSENT, which an omitted argument reads as where None would mean null."""

    ABSENT = "ABSENT"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"

    __str__ = __repr__

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        never = core_schema.plain_serializer_function_ser_schema(lambda value: value)
        return core_schema.json_or_python_schema(
            core_schema.none_schema(),
            core_schema.is_instance_schema(cls),
            serialization=never,
        )


ABSENT: Final = Absent.ABSENT


def _refuse_null(value: _T, info: ValidationInfo) -> _T:
    if value is None and isinstance(info.context, JsonContext):
        raise ValueError("may be left out, but not null")
    return value


def _is_none(value: object) -> bool:
    return value is None


def _is_absent(value: object) -> bool:
    return value is ABSENT


def _drop_default(schema: dict[str, Any]) -> None:
    schema.pop("default", None)


def _boolean(wanted: bool) -> BeforeValidator:
    def check(value: _T) -> _T:
        if isinstance(value, bool) is not wanted:
            raise ValueError("true and false are not 1 and 0")
        return value

    return BeforeValidator(check)


Omittable: TypeAlias = Annotated[
    _T | None, AfterValidator(_refuse_null), Field(exclude_if=_is_none)
]
"""A field that may be left out, and then reads as None, but that is never null."""

OrAbsent: TypeAlias = Annotated[
    _T | Absent, Field(exclude_if=_is_absent, json_schema_extra=_drop_default)
]
"""A field that may be null, and reads as ABSENT if it is left out."""

Number: TypeAlias = Annotated[
    float, GetPydanticSchema(lambda _, handler: handler(int | float))
]
"""A JSON number. A whole one stays an int: `float` would turn 7 into 7.0, and round big ids."""

# pydantic's Literal[1] takes True, and Literal[True] takes 1.
NotBoolean = _boolean(False)
OnlyBoolean = _boolean(True)


class Model(BaseModel):
    """An object that has only its listed keys."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        defer_build=True,
        protected_namespaces=(),
        serialize_by_alias=True,
        validate_by_name=True,
    )

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> core_schema.CoreSchema:
        return model_schema(source, handler)


class OpenModel(Model):
    """An object that may have other keys too, which `model_extra` holds."""

    model_config = ConfigDict(extra="allow")


class AliasedModel(OpenModel):
    """An open object in which a key is not its field's attribute, as `file-path` is `file_path`.

    The other key `file_path` is then unchecked. Wherever keys are attributes it is left out, so
    that it cannot stand in for the checked one.
    """

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        yield from self.__dict__.items()
        yield from self._distinct_extra().items()

    @model_serializer(mode="wrap")
    def _serialize(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo):  # type: ignore[no-untyped-def]  # a return type would replace the JSON schema
        if info.by_alias is not False:
            return dump(self)
        copy = self.model_copy()
        object.__setattr__(copy, "__pydantic_extra__", self._distinct_extra())
        return dump(copy)

    def _distinct_extra(self) -> dict[str, Any]:
        extra = (self.__pydantic_extra__ or {}).items()
        return {key: value for key, value in extra if key not in self.__dict__}


def to_data(value: Any, defaults: bool = False) -> Any:
    """`value` as JSON data. A model gives the keys that were set and, if asked, its defaults."""
    try:
        data = _to_data(value, defaults)
        return data if defaults else as_written(value, data)
    except RecursionError:
        raise ValueError("the value is nested too deeply, or holds itself") from None


_AS_THEY_ARE = frozenset([str, int, bool, type(None)])


def _to_data(value: Any, defaults: bool) -> Any:
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is dict:
        data = {}
        for key, member in value.items():
            if type(key) is not str:
                break
            if type(member) in _AS_THEY_ARE:  # a call for each would double the time
                data[key] = member
            elif member is not ABSENT:
                data[key] = _to_data(member, defaults)
        else:
            return data
    elif kind is float:
        if not math.isfinite(value):
            raise ValueError(f"{value} is not a JSON number")
        return value
    elif kind is list or kind is tuple:
        return [_to_data(item, defaults) for item in value]
    elif isinstance(value, Model):
        return _model_data(value, defaults)
    elif value is ABSENT:
        raise ValueError("ABSENT is not JSON data; leave it out, or use None")
    elif isinstance(value, Iterator):  # its code would run outside the tool's timeout
        raise ValueError(f"a {kind.__name__} is not JSON data; make it a list")
    return _to_data(to_jsonable_python(value, by_alias=True), defaults)


def _model_data(model: Model, defaults: bool) -> dict[str, Any]:
    # A class that was built only as part of another may still hold forward references.
    kind = type(model)
    if not (kind.__pydantic_complete__ or kind.__pydantic_fields_complete__):
        validator_of(kind)
    data = {}
    given, values = model.__pydantic_fields_set__, model.__dict__
    extra = model.__pydantic_extra__ or {}
    for name, field in model.__pydantic_fields__.items():
        value = values[name]
        if value is ABSENT or (value is None and field.exclude_if is _is_none):
            continue
        # An extra key "from_" marks as set the field that stands for "from".
        if defaults or (
            name in given
            and (name not in extra or _to_data(value, False) != field.default)
        ):
            data[name if field.alias is None else field.alias] = _to_data(
                value, defaults
            )
    for name, value in extra.items():
        data[name] = _to_data(value, defaults)
    return data
