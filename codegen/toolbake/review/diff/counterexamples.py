"""Finds a whole call that shows a mismatch, such as {"city": "a", "days": 7} once `days` is at most 6.

A validator confirms that one schema takes it and the other refuses it.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ...runtime.core.schema_validator import compile_schema
from .mismatch import Mismatch, Step
from .samples import Sampler
from .schema_version import Leaf, SchemaVersion

_TRIES = 300
_SURROUNDINGS = 3


class Counterexamples:
    """`known` are values of the schema `have`, from which examples borrow their other parts."""

    def __init__(
        self, version: SchemaVersion, have: Any, want: Any, known: Sequence[Any]
    ) -> None:
        self._sampler, self._known = Sampler(version), known
        self._have, self._want = compile_schema(have), compile_schema(want)
        self._keywords_used: set[tuple[str | int, ...]] = set()

    def find(self, mismatch: Mismatch) -> tuple[Any, ...]:
        """One example, or none. Ask for certain mismatches first: the example of an
        uncertain one must fail a keyword that no earlier example failed."""
        path = [step.key for step in mismatch.steps]
        for value in islice(self._candidates(mismatch), _TRIES):
            if not self._have.is_valid(value):
                continue
            keywords = {
                tuple(error.schema_path)
                for error in self._want.iter_errors(value)
                if all(a == b for a, b in zip(error.instance_path, path, strict=False))
                and (
                    len(error.instance_path) >= len(path)
                    or _blames_parent(error.schema_path)
                )
            }
            if keywords if mismatch.certain else keywords - self._keywords_used:
                self._keywords_used |= keywords
                return (value,)
        return ()

    def shared_values(self, leaf: Leaf, steps: tuple[Step, ...]) -> Iterator[Any]:
        """Whole values that both schemas allow, each with a value of `leaf` at `steps`."""
        for value in islice(self._sampler.values(leaf, ()), _TRIES):
            for known in (*self._known[:1], None):
                for whole in islice(self._placed(value, steps, known), 1):
                    if self._have.is_valid(whole) and self._want.is_valid(whole):
                        yield whole

    def _candidates(self, mismatch: Mismatch) -> Iterator[Any]:
        samples = (
            v
            for x in mismatch.leaves
            for v in self._sampler.values(x, mismatch.against)
        )
        for value in filter(mismatch.is_example, samples):
            for known in (*self._known[:_SURROUNDINGS], None):
                yield from islice(
                    self._placed(value, mismatch.steps, known), _SURROUNDINGS
                )
        yield from () if mismatch.certain else self._known

    def _placed(self, value: Any, steps: tuple[Step, ...], known: Any) -> Iterator[Any]:
        """Values that hold `value` at the end of `steps`, and are otherwise like `known`."""
        if not steps:
            yield value
            return
        holder, key, _ = steps[0]
        fits = (
            known is not None
            and self._sampler.version.admits(holder, known) is not False
        )
        for around in [known] if fits else self._sampler.values(holder, ()):
            if isinstance(key, str):
                inner = self._placed(
                    value, steps[1:], around.get(key) if fits else None
                )
                yield from ({**around, key: member} for member in islice(inner, 1))
            elif key <= len(around):
                inner = self._placed(value, steps[1:], None)
                for member in islice(inner, 1):
                    yield [*around[:key], member, *around[key + 1 :]]


def _blames_parent(keyword: Sequence[str | int]) -> bool:
    """Whether a refusal by this keyword is reported for the value around the fault."""
    return keyword[-1:] not in (["required"], ["additionalProperties"])
