"""Numbers that a float rounds to a whole one: where an integer is wanted, exact or refused.

For an integer, `9007199254740993.0` becomes 9007199254740993, and `0.99999999999999999999`
is refused. Where any number will do, each stays the nearest float.
"""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from .faults import Fault, InvalidArguments, Path
from .json_input import DoubtfulFloat

# Each number that is looked at by itself costs a validation of the whole call.
_MOST_LOOKED_AT = 100


def with_exact_numbers(data: Any, accepts: Callable[[Any], bool]) -> Any:
    """`data` without DoubtfulFloats. `accepts` is the schema's verdict on a whole call."""
    numbers = dict(_doubtful(data, ()))
    exact = {path: _as_written(number) for path, number in numbers.items()}

    def valid_with(changes: Mapping[Path, Any]) -> bool:
        return accepts(_replaced(data, {**exact, **changes}, ()))

    def takes_fractions(paths: list[Path]) -> bool:
        return any(
            valid_with({path: _just_beside(exact[path], side) for path in paths})
            for side in (0, -1)
        )

    if not valid_with({}):
        return _replaced(data, exact, ())  # the validator says what is wrong
    all_floats = takes_fractions(list(numbers))
    settled: dict[Path, Any] = {}
    faults = []
    for count, (path, number) in enumerate(numbers.items()):
        looked_at = count < _MOST_LOOKED_AT
        if all_floats or (looked_at and takes_fractions([path])):
            settled[path] = float(number)
        elif isinstance(exact[path], int):
            settled[path] = exact[path]
        elif number.text is not None:
            message = f"{number.text[:40]} is not exactly {int(number)}"
            faults.append(Fault(path, message, "write a whole number as digits alone"))
        elif looked_at and not any(
            valid_with({path: int(number) + n}) for n in (1, -1)
        ):
            settled[path] = float(number)  # as in an enum: nothing near it was meant
        else:
            message = "is too large to be exact with a decimal point or an exponent"
            faults.append(Fault(path, message, "write a whole number as digits alone"))
    if faults:
        raise InvalidArguments(faults)
    return _replaced(data, settled, ())


def _as_written(number: DoubtfulFloat) -> int | float:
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


def _doubtful(value: Any, path: Path) -> Iterator[tuple[Path, DoubtfulFloat]]:
    if isinstance(value, DoubtfulFloat):
        yield path, value
    elif isinstance(value, (dict, list)):
        for step, member in (
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            yield from _doubtful(member, (*path, step))


def _replaced(value: Any, numbers: Mapping[Path, Any], path: Path) -> Any:
    if isinstance(value, dict):
        return {k: _replaced(v, numbers, (*path, k)) for k, v in value.items()}
    if isinstance(value, list):
        return [_replaced(v, numbers, (*path, i)) for i, v in enumerate(value)]
    return numbers[path] if isinstance(value, DoubtfulFloat) else value
