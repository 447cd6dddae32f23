"""Numbers that a float rounds to a whole one: where an integer is wanted, exact or refused.

For an integer, `9007199254740993.0` becomes 9007199254740993, and `0.99999999999999999999`
is refused. Where any number will do, each stays the nearest float.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from .faults import MAX_FAULTS, Fault, InvalidArguments, Path
from .json_input import DoubtfulFloat

# Each number that is looked at by itself costs a validation of the whole call.
_MOST_LOOKED_AT = 100


def with_exact_numbers(data: Any, accepts: Callable[[Any], bool]) -> Any:
    """`data`, changed in place to hold no DoubtfulFloats.

    `accepts` is the schema's verdict on a whole call.
    """
    top = [data]
    places = list(_doubtful(top, ()))
    numbers = [holder[step] for holder, step, _ in places]
    exact = list(map(_as_written, numbers))

    def put(changes: Iterable[tuple[int, Any]]) -> None:
        for index, value in changes:
            holder, step, _ = places[index]
            holder[step] = value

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
    if not valid_with({}):
        return top[0]  # the validator says what is wrong
    all_floats = takes_fractions(range(len(numbers)))
    settled = list(exact)
    faults: list[Fault] = []
    for index, number in enumerate(numbers):
        if len(faults) > MAX_FAULTS:
            break
        _, step, above = places[index]
        path = (*above, step)[1:]
        looked_at = index < _MOST_LOOKED_AT
        if all_floats or (looked_at and takes_fractions([index])):
            settled[index] = float(number)
        elif isinstance(exact[index], int):
            continue
        elif number.text is not None:
            message = f"{number.text[:40]} is not exactly {int(number)}"
            faults.append(Fault(path, message, "write a whole number as digits alone"))
        elif looked_at and not any(
            valid_with({index: int(number) + n}) for n in (1, -1)
        ):
            settled[index] = float(number)  # as in an enum: nothing near it was meant
        else:
            message = "is too large to be exact with a decimal point or an exponent"
            faults.append(Fault(path, message, "write a whole number as digits alone"))
    if faults:
        raise InvalidArguments(faults)
    put(enumerate(settled))
    return top[0]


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


def _doubtful(holder: Any, path: Path) -> Iterator[tuple[Any, str | int, Path]]:
    """For each DoubtfulFloat: the list or dict that holds it, its place there, and that path."""
    for step, member in holder.items() if type(holder) is dict else enumerate(holder):
        if type(member) is DoubtfulFloat:
            yield holder, step, path
        elif type(member) in (dict, list):
            yield from _doubtful(member, (*path, step))
