"""Proves that the type `want` allows every value of the type `have`, or lists the mismatches.

For `have` = integer up to 7 and `want` = integer up to 6, there is one: "maximum changed from 7
to 6". In doubt it reports one, so none means that no value is lost.

Two changes are let pass, though a validator can tell them from none. A new optional parameter is
taken not to be a key that calls already sent undeclared. A new field of a result is taken to be
ignored by its readers. A removed field is a mismatch even where the validator ignores it.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Field,
    Nothing,
    Object,
    Ref,
    Rule,
    Scalar,
    Type,
    Union,
)
from ...ir.queries import canonical_json, resolved
from ...ir.rewrite import children
from ...jsonschema import keywords as k
from ...names import unique
from ...runtime.core.faults import short_json
from ...runtime.core.json_data import json_type
from ...runtime.core.schema_validator import compile_schema
from .change import change_text
from .values import (
    ANY,
    Leaf,
    SchemaVersion,
    kind_of_leaf,
    listed_values,
    never_overlap,
    size_range,
    unmet_limits,
)

MAX_DEPTH = 64
_WORDING = k.ANNOTATIONS | {"errorMessage"}


class Member(NamedTuple):
    """A field or an item, on the way from the whole value to a place inside it."""

    holder: Object | Array
    key: str | int
    label: str
    """As a path spells it: `.name`, `.*`, `[]` or `[0]`."""


@dataclass(frozen=True)
class Mismatch:
    """A place where one type may allow a value that another refuses."""

    message: str
    """Always worded from old to new: "maximum changed from 7 to 6"."""
    mark: Mark | None
    """In the new spec."""
    certain: bool
    """False if such a value may not exist, as when a pattern changed."""
    leaves: tuple[Leaf, ...]
    """The alternatives that allow the value."""
    against: tuple[Leaf, ...]
    """The alternatives that refuse it."""
    is_example: Callable[[Any], bool] = lambda _: True
    """Whether a value of `leaves` shows this mismatch."""
    field: str | None = None
    """The key that the message is about, if the value is the object around it."""
    members: tuple[Member, ...] = ()
    """The way from the whole value to it."""
    description: str = ""
    """Of a field that is added: new text for the model to obey."""

    @property
    def labels(self) -> list[str]:
        own = [] if self.field is None else [f".{self.field}"]
        return [*(member.label for member in self.members), *own]

    @property
    def where(self) -> str:
        return "".join(self.labels).removeprefix(".")


def _deduplicated(mismatches: Iterable[Mismatch]) -> list[Mismatch]:
    """A change to a shared type is listed once for each field name, at its shortest path."""
    shortest: dict[Any, Mismatch] = {}
    for mismatch in mismatches:
        names = [label for label in mismatch.labels if label.startswith(".")]
        key = mismatch.message, mismatch.mark, *names[-1:]
        if key not in shortest or len(mismatch.members) < len(shortest[key].members):
            shortest[key] = mismatch
    return list(shortest.values())


class Subtyping:
    """`forward` is true if `have` is the old side, and `results` if these are `returns`."""

    def __init__(
        self, have: SchemaVersion, want: SchemaVersion, forward: bool, results: bool
    ) -> None:
        self.have, self.want = have, want
        self.forward, self.results = forward, results
        self.same = _Equivalence(have.defs, want.defs)
        self._assumed: dict[tuple[int, int], None] = {}
        self._failed: dict[tuple[int, int], list[Mismatch]] = {}
        self._depth = 0

    def mismatches(self, have: Type, want: Type) -> list[Mismatch]:
        """A pair that is being compared is assumed to fit, which ends recursion."""
        pair = id(have), id(want)
        if pair in self._failed or pair in self._assumed:
            return self._failed.get(pair, [])
        known = len(self._assumed)
        self._assumed[pair] = None
        self._depth += 1
        result = _deduplicated(self._compare(have, want))
        self._depth -= 1
        if result:
            self._failed[pair] = result
            while len(self._assumed) > known:  # these may rest on this pair
                self._assumed.popitem()
        return result

    def _compare(self, have: Type, want: Type) -> Iterator[Mismatch]:
        ours, theirs = tuple(self.have.leaves(have)), tuple(self.want.leaves(want))
        plain = not any(leaf.info.limits or leaf.info.rules for leaf in theirs)
        if plain and isinstance(resolved(want, self.want.defs), Anything):
            return
        if self.same.types(have, want):
            return
        kinds = self.have.summary(have), self.want.summary(want)
        message = self._change_text("type", *kinds)
        mismatch = Mismatch(message, self._mark(have, want), True, ours, theirs)
        if self._depth > MAX_DEPTH:
            message = f"changed over {MAX_DEPTH} levels down"
            yield replace(mismatch, message=message, certain=False)
            return
        for leaf in ours:
            candidates = self._candidates(leaf, ours, theirs)
            of_leaf = replace(mismatch, leaves=(leaf,))
            if listed_values(leaf) is None and candidates:
                yield from self._closest(leaf, candidates)
            elif listed_values(leaf) is None:
                yield self._unmatched(leaf, of_leaf)
            elif lost := list(self._lost_values(leaf, of_leaf)):
                yield from self._closest(leaf, candidates) if candidates else lost
        if self.want.may_overlap(want):
            message = '"oneOf" changed, and a value may meet two of its branches'
            yield replace(mismatch, message=message, certain=False)

    def _candidates(
        self, leaf: Leaf, ours: tuple[Leaf, ...], theirs: tuple[Leaf, ...]
    ) -> list[Leaf]:
        """The alternatives that may hold the values of `leaf`."""
        if isinstance(leaf, Enum):
            return []
        kind = kind_of_leaf(leaf)
        same_kind = [y for y in theirs if kind_of_leaf(y) in (kind, json_type(kind))]
        if len(same_kind) == 1 == sum(kind_of_leaf(x) == kind for x in ours):
            return same_kind
        tags = self.have.tags(leaf)
        return [
            other
            for other in same_kind
            if all(v & tags.get(key, v) for key, v in self.want.tags(other).items())
        ]

    def _closest(self, leaf: Leaf, candidates: list[Leaf]) -> list[Mismatch]:
        candidates = [
            other for other in candidates if not never_overlap(leaf, other)
        ] or candidates
        tries = []
        for other in candidates:
            if not (mismatches := list(self._compare_leaves(leaf, other))):
                return []
            tries.append(
                (-len(_keys(leaf) & _keys(other)), len(mismatches), mismatches)
            )
        *_, mismatches = min(tries, key=lambda one: one[:2])
        # What one alternative refuses, another may take.
        return [
            replace(mismatch, certain=mismatch.certain and len(candidates) == 1)
            for mismatch in mismatches
        ]

    def _unmatched(self, leaf: Leaf, mismatch: Mismatch) -> Mismatch:
        if any(kind_of_leaf(other) == kind_of_leaf(leaf) for other in mismatch.against):
            tags = self.have.tags(leaf).items()
            tag_text = ", ".join(f"{key} {' or '.join(sorted(v))}" for key, v in tags)
            message = self._change_text("the variant", f"with {tag_text}", "")
            mismatch = replace(mismatch, message=message)
        # Limits may leave just the values that an enum lists.
        finite = leaf.info.limits and any(isinstance(y, Enum) for y in mismatch.against)
        return replace(
            mismatch,
            certain=not finite,
            is_example=lambda v: not any(
                self.want.admits(y, v) for y in mismatch.against
            ),
        )

    def _lost_values(self, leaf: Leaf, mismatch: Mismatch) -> Iterator[Mismatch]:
        lost: dict[bool, list[Any]] = {True: [], False: []}
        for value in listed_values(leaf) or ():
            verdicts = {self.want.admits(other, value) for other in mismatch.against}
            if True not in verdicts and self.have.admits(leaf, value) is not False:
                lost[None not in verdicts].append(value)
        for certain, values in lost.items():
            if not values:
                continue
            narrowed = replace(mismatch, certain=certain, leaves=(Enum(tuple(values)),))
            if isinstance(leaf, Enum) and any(
                isinstance(y, Enum) for y in mismatch.against
            ):
                verb = "no longer" if self.forward else "now"
                message = (
                    f"{verb} allows {short_json(values, 120)[1:].removesuffix(']')}"
                )
                narrowed = replace(narrowed, message=message)
            yield narrowed

    def _compare_leaves(self, have: Leaf, want: Leaf) -> Iterator[Mismatch]:
        """The mismatches between two alternatives of one kind."""
        mismatch = Mismatch("", self._mark(have, want), True, (have,), (want,))
        for word, value in unmet_limits(have, want):
            before = [short_json(v) for w, v in have.info.limits if w == word]
            message = self._change_text(word, " and ".join(before), short_json(value))
            # Whether one pattern or format takes in another, only an example tells.
            certain = word != "pattern" and (word != "format" or not have.info.limits)
            is_example = compile_schema({"not": {word: value}}).is_valid
            yield replace(
                mismatch, message=message, certain=certain, is_example=is_example
            )
        for rule in want.info.rules:
            if not any(self.same.rules(own, rule) for own in have.info.rules):
                word = next(iter(rule.schema))
                message = self._change_text("the rule", "", f'"{word}"')
                if any(word in own.schema for own in have.info.rules):
                    message = f'the rule "{word}" changed'
                yield replace(mismatch, message=message, certain=False)
        if isinstance(have, Object) and isinstance(want, Object):
            yield from self._fields(have, want, mismatch)
        if isinstance(have, Array) and isinstance(want, Array):
            yield from self._items(have, want)

    def _items(self, have: Array, want: Array) -> Iterator[Mismatch]:
        fixed = max(len(have.prefix), len(want.prefix))
        most = min(size_range(have, "Items")[1], size_range(want, "Items")[1])
        for index in range(int(min(fixed + 1, most))):
            ours, theirs = ((*a.prefix, a.item)[: index + 1][-1] for a in (have, want))
            member = Member(have, index, f"[{index}]" if index < fixed else "[]")
            yield from self._within(member, ours, theirs)

    def _within(self, member: Member, have: Type, want: Type) -> list[Mismatch]:
        """The mismatches of a member's types, as seen from the value that holds it."""
        inner = self.mismatches(have, want)
        return [replace(each, members=(member, *each.members)) for each in inner]

    def _fields(
        self, have: Object, want: Object, mismatch: Mismatch
    ) -> Iterator[Mismatch]:
        """`mismatch` is the template for those that concern the object itself."""
        ours = {field.name: field for field in have.fields}
        theirs = {field.name: field for field in want.fields}
        only_ours = [f for f in have.fields if f.name not in theirs]
        only_theirs = [f for f in want.fields if f.name not in ours]
        is_closed = isinstance(resolved(want.rest or ANY, self.want.defs), Nothing)

        def within(name: str, one: Type, other: Type) -> list[Mismatch]:
            return self._within(Member(have, name, f".{name}"), one, other)

        for one, other in self._renamed(only_ours, only_theirs):
            only_ours.remove(one)
            only_theirs.remove(other)
            yield self._rename(one, other, mismatch)
        for name in (name for name in ours if name in theirs):
            one, other = ours[name], theirs[name]
            if other.required and not one.required:
                message = "is now required" if self.forward else "is no longer required"
                mark = self._mark(one.type, other.type)
                change = replace(mismatch, message=message, mark=mark)
                yield _shown_by_absence(name, change, refused=True)
            yield from within(name, one.type, other.type)
        for field in only_ours:
            if not self.results and self.have.leaves(field.type):
                change = _added_or_removed(field, not self.forward, mismatch)
                yield _shown_by_key(field.name, change, refused=want.rest is not None)
            elif want.rest is not None and not is_closed:
                yield from within(field.name, field.type, want.rest)
        for field in only_theirs:
            if field.required or (self.results and self.want.leaves(field.type)):
                change = _added_or_removed(field, self.forward, mismatch)
                yield _shown_by_absence(field.name, change, field.required)
            elif have.rest is not None or not self.want.leaves(field.type):
                yield from within(field.name, have.rest or ANY, field.type)

        key = unique("other", {*ours, *theirs}, "")
        if is_closed and self.have.leaves(have.rest or ANY):
            verb = "no longer allows" if self.forward else "now allows"
            yield replace(
                mismatch,
                message=f"{verb} keys that it does not list",
                is_example=lambda value: bool(
                    value.keys() - ours.keys() - theirs.keys()
                ),
            )
        elif want.rest is not None:
            yield from self._within(
                Member(have, key, ".*"), have.rest or ANY, want.rest
            )

    def _renamed(
        self, ours: list[Field], theirs: list[Field]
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
                if alike and self.same.types(one.type, other.type):
                    pairs.append((one, other))
                    free.remove(other)
                    break
        return pairs

    def _rename(self, one: Field, other: Field, mismatch: Mismatch) -> Mismatch:
        old, new = (one, other) if self.forward else (other, one)
        change = replace(
            mismatch,
            message=f'is renamed to "{new.name}"',
            mark=new.type.info.mark,
            field=old.name,
        )
        return _shown_by_key(one.name, change, refused=True)

    def _mark(self, have: Type, want: Type) -> Mark | None:
        """The place in the new spec."""
        return (want if self.forward else have).info.mark

    def _change_text(self, what: str, have: str, want: str) -> str:
        return change_text(what, *((have, want) if self.forward else (want, have)))


def _keys(leaf: Leaf) -> set[str]:
    return {field.name for field in leaf.fields} if isinstance(leaf, Object) else set()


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


def _shown_by_absence(name: str, mismatch: Mismatch, refused: bool) -> Mismatch:
    return replace(mismatch, field=name, is_example=lambda v: refused and name not in v)


def constraints_text(schema: Any) -> str:
    """Text that is equal for schemas that differ only in wording and in the order of keys."""
    return json.dumps(_unworded(schema), sort_keys=True)


def _unworded(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    kept = {word: value for word, value in schema.items() if word not in _WORDING}
    return k.map_children(kept, _unworded)


class _Equivalence:
    """Whether two types, or two rules, have the same constraints, whatever their wording."""

    def __init__(self, left: Defs, right: Defs) -> None:
        self._left, self._right = left, right

    def types(self, left: Type, right: Type) -> bool:
        return self._all([(left, right)])

    def rules(self, left: Rule, right: Rule) -> bool:
        (text, used), (other_text, other_used) = _rule(left), _rule(right)
        return text == other_text and self._all(
            list(zip(used, other_used, strict=True))
        )

    def _all(self, pairs: list[tuple[Type, Type]]) -> bool:
        seen = set()
        for left, right in pairs:  # grows meanwhile
            left = _dereferenced(left, self._left)
            right = _dereferenced(right, self._right)
            if (id(left), id(right)) in seen:
                continue
            seen.add((id(left), id(right)))
            own, below = _outline(left, self._left)
            other, other_below = _outline(right, self._right)
            if own != other:
                return False
            pairs += zip(below, other_below, strict=True)
        return True


def _dereferenced(node: Type, defs: Defs) -> Type:
    while isinstance(node, Ref) and not (node.info.limits or node.info.rules):
        node = defs[node.name]
    return node


def _rule(rule: Rule) -> tuple[str, list[Type]]:
    """A rule with its references blanked, and what they refer to, in an order of its own."""
    used: list[Type] = []

    def blanked(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        ordered = {
            word: dict(sorted(value.items())) if word in k.BY_NAME else value
            for word, value in sorted(schema.items())
        }
        if "$ref" in ordered:
            used.append(Ref(schema["$ref"]))
            ordered["$ref"] = ""
        return k.map_children(ordered, blanked)

    return constraints_text(blanked(rule.schema)), used


def _outline(node: Type, defs: Defs) -> tuple[Any, list[Type]]:
    """What a node says itself, and the types below it."""
    below = list(children(node))
    own: Any = None
    if isinstance(node, Object):
        fields = sorted(node.fields, key=lambda field: field.name)
        own = [(field.name, field.required) for field in fields], node.rest is None
        below[: len(fields)] = (field.type for field in fields)
    elif isinstance(node, Scalar):
        own = node.kind
    elif isinstance(node, Enum):
        own = set(map(canonical_json, node.values))
    elif isinstance(node, Array | Union):
        own = len(below), isinstance(node, Union) and node.exclusive
    elif isinstance(node, Ref):
        below = [defs[node.name]]
    rules = [_rule(rule) for rule in node.info.rules]
    below += (name for _, used in rules for name in used)
    return (type(node), own, set(node.info.limits), [text for text, _ in rules]), below
