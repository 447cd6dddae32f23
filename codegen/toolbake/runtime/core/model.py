"""The base of every generated model, the building of its validator, and the way back to JSON."""

import dataclasses
import enum
import marshal
import math
import threading
import weakref
from collections.abc import Callable, Generator, Iterator
from functools import cache
from typing import Annotated, Any, Final, Literal, TypeAlias, TypeVar, get_origin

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
    TypeAdapter,
    ValidationInfo,
    model_serializer,
)
from pydantic_core import CoreSchema, SchemaValidator, core_schema, to_jsonable_python
from typing_extensions import TypeAliasType

__all__ = ["ABSENT", "Absent"]

_T = TypeVar("_T")
_AS_THEY_ARE = frozenset([str, int, bool, type(None)])
_MOST_NESTED = 12
"""pydantic builds all the models that one holds, by recursion, which overflows the stack on the
long chains and large cycles of real APIs. Below this depth a model is built when a value comes."""
_BUILDING = threading.RLock()
"""pydantic takes a model's validator away while it builds it."""
_nesting = threading.local()
_SPELLINGS: dict[int, tuple[bytes, Any]] = {}
"""By the id of converted arguments: what was written, and `to_data` of them when they were new."""


class JsonContext:
    """The validation context of JSON data, in which None is null and not "left out".

    Its attributes are what a Validator and the converters of real_types.py tell each other.
    """

    converts = True
    """False while only the shape of a value is checked."""
    converted = False
    """Whether any value has become one of Python's or the user's types."""
    refusals_left = -1
    """Converting stops when this comes to 0, since each refusal keeps a traceback."""
    respells = False
    """Whether the data is a handler's result, for which converters propose other spellings."""


FAIL_FAST: Final = JsonContext()
"""The context of data that needs no converter, and of which only the verdict is wanted."""


class Absent(enum.Enum):
    """The type of ABSENT, which an omitted argument reads as where None would mean null."""

    ABSENT = "ABSENT"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"

    __str__ = __repr__

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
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
    ) -> CoreSchema:
        depth = getattr(_nesting, "depth", 0)
        if depth >= _MOST_NESTED and not _may_be_tagged(source):
            return _deferred(source)
        _nesting.depth = depth + 1
        try:
            return handler(source)
        finally:
            _nesting.depth = depth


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
    with _BUILDING:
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


def to_data(value: Any, defaults: bool = False) -> Any:
    """`value` as JSON data. A model gives the keys that were set and, if asked, its defaults."""
    try:
        data = _to_data(value, defaults)
        if defaults or id(value) not in _SPELLINGS:
            return data
        return _restored(data, _SPELLINGS[id(value)][1], written_data(value))
    except RecursionError:
        raise ValueError("the value is nested too deeply, or holds itself") from None


def _to_data(value: Any, defaults: bool) -> Any:
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is dict:
        data = {}
        for key, member in value.items():
            if type(key) is not str:
                break
            inner = type(member)  # a call for each would double the time
            if inner in _AS_THEY_ARE or (inner is float and math.isfinite(member)):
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


def remember_written(args: object, written: Any, converted: Any) -> None:
    """Keeps what the model wrote beside arguments that were converted, for as long as they live.

    A `datetime` does not know that it was written with `Z`, nor a dataclass which of its keys
    were given.
    """
    if id(args) not in _SPELLINGS:
        try:
            weakref.finalize(args, _SPELLINGS.pop, id(args), None)
        except TypeError:  # a dict, or a dataclass with slots
            return
    _SPELLINGS[id(args)] = marshal.dumps(written), converted


def written_data(args: object) -> Any:
    """The data that `args` was made from; None if nothing in it was converted."""
    return marshal.loads(_SPELLINGS[id(args)][0]) if id(args) in _SPELLINGS else None


def _restored(now: Any, then: Any, written: Any) -> Any:
    """`now`, with each part that has not changed since `then` as it was written."""
    if now == then:
        return written
    kinds = {type(now), type(then), type(written)}
    if kinds == {list} and len(now) == len(then) == len(written):
        return list(map(_restored, now, then, written))
    if kinds != {dict}:
        return now
    data = {
        key: value for key, value in written.items() if key in now or key not in then
    }
    for key, value in now.items():
        if key in then and key in written:
            data[key] = _restored(value, then[key], written[key])
        elif key not in then or value != then[key]:
            data[key] = value
    return data


def plain_data(value: Any) -> Any:
    """A value of the host's as JSON data, which is the same in every process."""
    if isinstance(value, set | frozenset | enum.EnumType):
        return sorted(map(plain_data, value), key=repr)
    return to_data(revealed(value))


def revealed(value: Any) -> Any:
    """The value with each SecretStr unwrapped: as JSON, one would be "**********"."""
    if hasattr(type(value), "get_secret_value"):
        value = value.get_secret_value()
    if isinstance(value, BaseModel) and not isinstance(value, Model):
        value = value.model_dump(by_alias=True)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
        }
    if isinstance(value, dict):
        return {key: revealed(member) for key, member in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [revealed(member) for member in value]
    return value
