"""Finds a whole value that shows a gap. Both sides' validators confirm each one."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ...runtime.arguments.schema_validator import compile_schema
from .mismatch import Gap, Step
from .samples import Sampler
from .schema_version import Side

_TRIES = 300
_SURROUNDINGS = 3


class Examples:
    """`known` are values of the schema `have`, from which examples borrow their other parts."""

    def __init__(self, side: Side, have: Any, want: Any, known: Sequence[Any]) -> None:
        self._sampler, self._known = Sampler(side), known
        self._have, self._want = compile_schema(have), compile_schema(want)
        self._blamed: set[tuple[str | int, ...]] = set()

    def find(self, gap: Gap) -> tuple[Any, ...]:
        """One example, or none. Ask for sure gaps first: a doubtful one must fail its own way."""
        path = [step.key for step in gap.trail]
        for value in islice(self._candidates(gap), _TRIES):
            if not self._have.is_valid(value):
                continue
            keywords = {
                tuple(error.schema_path)
                for error in self._want.iter_errors(value)
                if all(a == b for a, b in zip(error.instance_path, path, strict=False))
                and (
                    len(error.instance_path) >= len(path)
                    or _is_whole(error.schema_path)
                )
            }
            if keywords if gap.sure else keywords - self._blamed:
                self._blamed |= keywords
                return (value,)
        return ()

    def _candidates(self, gap: Gap) -> Iterator[Any]:
        found = (v for x in gap.leaves for v in self._sampler.values(x, gap.against))
        for value in filter(gap.shows, found):
            for known in (*self._known[:_SURROUNDINGS], None):
                yield from islice(self._placed(value, gap.trail, known), _SURROUNDINGS)
        yield from () if gap.sure else self._known

    def _placed(self, value: Any, trail: tuple[Step, ...], known: Any) -> Iterator[Any]:
        """Values that hold `value` at the end of `trail`, and are otherwise like `known`."""
        if not trail:
            yield value
            return
        holder, key, _ = trail[0]
        fits = (
            known is not None and self._sampler.side.admits(holder, known) is not False
        )
        for around in [known] if fits else self._sampler.values(holder, ()):
            if isinstance(key, str):
                inner = self._placed(
                    value, trail[1:], around.get(key) if fits else None
                )
                yield from ({**around, key: found} for found in islice(inner, 1))
            elif key <= len(around):
                inner = self._placed(value, trail[1:], None)
                for found in islice(inner, 1):
                    yield [*around[:key], found, *around[key + 1 :]]


def _is_whole(keyword: Sequence[str | int]) -> bool:
    """Whether a refusal by this keyword is reported for the value around the fault."""
    return keyword[-1:] not in (["required"], ["additionalProperties"])
