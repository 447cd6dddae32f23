"""The gaps between two objects.

Two changes are let pass, though a validator can tell them from none. A new optional parameter is
taken not to be a key that calls already sent undeclared. A new field of a result is taken to be
ignored by its readers. A removed field is a gap even where the validator ignores it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...ir import Field, Nothing, Object, Type
from ...ir.queries import resolved
from ...names import unique
from .mismatch import Gap, Step
from .schema_version import ANY

if TYPE_CHECKING:
    from .subtyping import Comparison


def object_gaps(c: Comparison, have: Object, want: Object, gap: Gap) -> Iterator[Gap]:
    """`gap` is the pattern for those of the object itself."""
    ours = {field.name: field for field in have.fields}
    theirs = {field.name: field for field in want.fields}
    only_ours = [f for f in have.fields if f.name not in theirs]
    only_theirs = [f for f in want.fields if f.name not in ours]

    def inside(key: str, label: str, one: Type, other: Type) -> Iterator[Gap]:
        return (g.behind(Step(have, key, label)) for g in c.gaps(one, other))

    for one, other in _renamed(c, only_ours, only_theirs):
        only_ours.remove(one)
        only_theirs.remove(other)
        yield _rename(c, one, other, gap)
    for name in (name for name in ours if name in theirs):
        one, other = ours[name], theirs[name]
        if other.required and not one.required:
            message = "is now required" if c.forward else "is no longer required"
            yield _missing(
                name, message, replace(gap, mark=c.mark(one.type, other.type))
            )
        yield from inside(name, f".{name}", one.type, other.type)
    for field in only_ours:
        if not c.results and c.have.leaves(field.type):
            found = _one_sided(field, not c.forward, gap)
            yield _present(field.name, found, refused=want.rest is not None)
        elif want.rest is not None and not _is_closed(want, c):
            yield from inside(field.name, f".{field.name}", field.type, want.rest)
    for field in only_theirs:
        if field.required or (c.results and c.want.leaves(field.type)):
            found = _one_sided(field, c.forward, gap)
            yield _missing(field.name, found.message, found, field.required)
        elif have.rest is not None or not c.want.leaves(field.type):
            yield from inside(
                field.name, f".{field.name}", have.rest or ANY, field.type
            )

    key = unique("other", {*ours, *theirs}, "")
    if _is_closed(want, c) and c.have.leaves(have.rest or ANY):
        verb = "no longer allows" if c.forward else "now allows"
        yield replace(
            gap,
            message=f"{verb} keys that it does not list",
            shows=lambda value: bool(value.keys() - ours.keys() - theirs.keys()),
        )
    elif want.rest is not None:
        yield from inside(key, ".*", have.rest or ANY, want.rest)


def _is_closed(want: Object, c: Comparison) -> bool:
    return want.rest is not None and isinstance(
        resolved(want.rest, c.want.defs), Nothing
    )


def _renamed(
    c: Comparison, ours: list[Field], theirs: list[Field]
) -> list[tuple[Field, Field]]:
    """Pairs of one type that have the same description, or are the only ones left."""
    found: list[tuple[Field, Field]] = []
    free = list(theirs)
    for one in ours:
        for other in free:
            text = one.type.info.description
            alike = len(ours) == len(theirs) == 1 or (
                text and text == other.type.info.description
            )
            if alike and c.same.types(one.type, other.type):
                found.append((one, other))
                free.remove(other)
                break
    return found


def _rename(c: Comparison, one: Field, other: Field, gap: Gap) -> Gap:
    old, new = (one, other) if c.forward else (other, one)
    found = replace(
        gap,
        message=f'is renamed to "{new.name}"',
        mark=new.type.info.mark,
        field=old.name,
    )
    return _present(one.name, found, refused=True)


def _one_sided(field: Field, added: bool, gap: Gap) -> Gap:
    if not added:
        return replace(gap, message="is removed", field=field.name)
    message = f"is added, and {'required' if field.required else 'optional'}"
    return replace(gap, message=message, mark=field.type.info.mark, field=field.name)


def _present(name: str, gap: Gap, refused: bool) -> Gap:
    return replace(gap, shows=lambda value: refused and name in value)


def _missing(name: str, message: str, gap: Gap, refused: bool = True) -> Gap:
    return replace(
        gap, message=message, field=name, shows=lambda v: refused and name not in v
    )
