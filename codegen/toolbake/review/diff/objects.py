"""The mismatches between two objects.

Two changes are let pass, though a validator can tell them from none. A new optional parameter is
taken not to be a key that calls already sent undeclared. A new field of a result is taken to be
ignored by its readers. A removed field is a mismatch even where the validator ignores it.
"""

from collections.abc import Iterator
from dataclasses import replace

from ...ir import Field, Nothing, Object, Type
from ...ir.queries import resolved
from ...names import unique
from .comparison import Comparison
from .mismatch import Mismatch, Step
from .schema_version import ANY


def object_mismatches(
    c: Comparison, have: Object, want: Object, mismatch: Mismatch
) -> Iterator[Mismatch]:
    """`mismatch` is the template for those that concern the object itself."""
    ours = {field.name: field for field in have.fields}
    theirs = {field.name: field for field in want.fields}
    only_ours = [f for f in have.fields if f.name not in theirs]
    only_theirs = [f for f in want.fields if f.name not in ours]

    def member(key: str, label: str, one: Type, other: Type) -> Iterator[Mismatch]:
        return (g.inside(Step(have, key, label)) for g in c.mismatches(one, other))

    for one, other in _renamed(c, only_ours, only_theirs):
        only_ours.remove(one)
        only_theirs.remove(other)
        yield _rename(c, one, other, mismatch)
    for name in (name for name in ours if name in theirs):
        one, other = ours[name], theirs[name]
        if other.required and not one.required:
            message = "is now required" if c.forward else "is no longer required"
            yield _shown_by_absence(
                name, message, replace(mismatch, mark=c.mark(one.type, other.type))
            )
        yield from member(name, f".{name}", one.type, other.type)
    for field in only_ours:
        if not c.results and c.have.leaves(field.type):
            change = _added_or_removed(field, not c.forward, mismatch)
            yield _shown_by_key(field.name, change, refused=want.rest is not None)
        elif want.rest is not None and not _is_closed(want, c):
            yield from member(field.name, f".{field.name}", field.type, want.rest)
    for field in only_theirs:
        if field.required or (c.results and c.want.leaves(field.type)):
            change = _added_or_removed(field, c.forward, mismatch)
            yield _shown_by_absence(field.name, change.message, change, field.required)
        elif have.rest is not None or not c.want.leaves(field.type):
            yield from member(
                field.name, f".{field.name}", have.rest or ANY, field.type
            )

    key = unique("other", {*ours, *theirs}, "")
    if _is_closed(want, c) and c.have.leaves(have.rest or ANY):
        verb = "no longer allows" if c.forward else "now allows"
        yield replace(
            mismatch,
            message=f"{verb} keys that it does not list",
            is_example=lambda value: bool(value.keys() - ours.keys() - theirs.keys()),
        )
    elif want.rest is not None:
        yield from member(key, ".*", have.rest or ANY, want.rest)


def _is_closed(want: Object, c: Comparison) -> bool:
    return want.rest is not None and isinstance(
        resolved(want.rest, c.want.defs), Nothing
    )


def _renamed(
    c: Comparison, ours: list[Field], theirs: list[Field]
) -> list[tuple[Field, Field]]:
    """Pairs of one type that have the same description, or are the only ones left."""
    pairs: list[tuple[Field, Field]] = []
    free = list(theirs)
    for one in ours:
        for other in free:
            text = one.type.info.description
            alike = len(ours) == len(theirs) == 1 or (
                text and text == other.type.info.description
            )
            if alike and c.same.types(one.type, other.type):
                pairs.append((one, other))
                free.remove(other)
                break
    return pairs


def _rename(c: Comparison, one: Field, other: Field, mismatch: Mismatch) -> Mismatch:
    old, new = (one, other) if c.forward else (other, one)
    change = replace(
        mismatch,
        message=f'is renamed to "{new.name}"',
        mark=new.type.info.mark,
        field=old.name,
    )
    return _shown_by_key(one.name, change, refused=True)


def _added_or_removed(field: Field, added: bool, mismatch: Mismatch) -> Mismatch:
    if not added:
        return replace(mismatch, message="is removed", field=field.name)
    message = f"is added, and {'required' if field.required else 'optional'}"
    info = field.type.info
    return replace(
        mismatch,
        message=message,
        mark=info.mark,
        field=field.name,
        description=info.description,
    )


def _shown_by_key(name: str, mismatch: Mismatch, refused: bool) -> Mismatch:
    return replace(mismatch, is_example=lambda value: refused and name in value)


def _shown_by_absence(
    name: str, message: str, mismatch: Mismatch, refused: bool = True
) -> Mismatch:
    return replace(
        mismatch,
        message=message,
        field=name,
        is_example=lambda v: refused and name not in v,
    )
