"""Judges a change to a tool's `parameters` or `returns`, place by place and with examples.

Parameters break if they stop allowing a call; `returns` breaks if it starts allowing a result.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from ...diagnostics import Mark
from ...ir import Array, Object, Part, Type
from ...ir.queries import canonical_json
from ...ir.rewrite import nodes
from ...jsonschema.keywords import located, walk, words
from ...runtime.core.faults import short_json
from ...runtime.core.schema_validator import compile_schema
from .change import Change, as_texts, change_text
from .subtyping import Member, Mismatch, Subtyping, constraints_text
from .values import Leaf, Sampler, SchemaVersion, is_checked, kind_of_leaf

# What stands under these has no place in a type, so `counterparts` does not reach it.
_RULES = words(
    "if then else not dependentSchemas patternProperties contains "
    "unevaluatedProperties unevaluatedItems"
)
_TRIES = 300
_SURROUNDINGS = 3


@dataclass(frozen=True)
class SchemaComparison:
    old: Part
    new: Part
    results: bool = False
    calls: Sequence[Any] = ()
    """Calls that the old parameters allow."""
    of_default: str = "unjudged-change"
    """The id for a change to a parameter's default."""

    def changes(self) -> list[Change]:
        texts = {json.dumps(p.schema, sort_keys=True) for p in (self.old, self.new)}
        if len(texts) == 1:
            return []
        reworded = constraints_text(self.old.schema) == constraints_text(
            self.new.schema
        )
        changes = [] if reworded else list(self.constraint_changes())
        changes += self._annotation_changes()
        told = any(c.kind == "breaking" or c.id == self.of_default for c in changes)
        if not self.results and not told and _unplaced_change(self.old, self.new):
            changes.append(self._change(self.of_default, "", "a default changed"))
        if changes:
            return changes
        if reworded:
            was, now = _wording(self.old), _wording(self.new)
            lost, gained = ("\n".join(sorted(only)) for only in (was - now, now - was))
            change = self._change("wording-change", "", "wording changed")
            return [change._replace(texts=(lost, gained))]
        return [self._change("safe-change", "", "rewritten, with the same meaning")]

    def _change(
        self,
        id: str,
        where: str,
        message: str,
        mark: Mark | None = None,
        example: tuple[Any, ...] = (),
    ) -> Change:
        noun = "result" if self.results else "parameter" if where else "parameters"
        subject = f'{noun} "{where}"' if where else noun
        joint = " " if message.startswith("is ") else ": "
        text = subject + joint + message
        return Change(id, text, mark, example)

    def constraint_changes(self) -> Iterator[Change]:
        ours, theirs = (self.new, self.old) if self.results else (self.old, self.new)
        have, want = SchemaVersion(ours.shape.defs), SchemaVersion(theirs.shape.defs)
        roots = ours.shape.root, theirs.shape.root
        mismatches = Subtyping(have, want, not self.results, self.results).mismatches(
            *roots
        )
        if _has_dependent_rule(theirs) and not mismatches:
            message = 'changed around a keyword, such as "unevaluatedProperties", that depends on others'
            leaves = tuple(have.leaves(roots[0])), tuple(want.leaves(roots[1]))
            mismatches = [Mismatch(message, None, False, *leaves)]

        examples = Counterexamples(have, ours.schema, theirs.schema, self.calls)
        breaking = "breaking-result" if self.results else "breaking-call"
        for mismatch in sorted(mismatches, key=lambda mismatch: not mismatch.certain):
            example = examples.find(mismatch)
            id = breaking if mismatch.certain or example else "unjudged-change"
            yield self._change(
                id, mismatch.where, mismatch.message, mismatch.mark, example
            )

        reported = {(mismatch.where, mismatch.message) for mismatch in mismatches}
        doubted = [mismatch.labels for mismatch in mismatches if not mismatch.certain]
        for mismatch in Subtyping(want, have, self.results, self.results).mismatches(
            *roots[::-1]
        ):
            in_doubt = any(
                mismatch.labels[: len(labels)] == labels for labels in doubted
            )
            if not in_doubt and (mismatch.where, mismatch.message) not in reported:
                change = self._change(
                    "safe-change", mismatch.where, mismatch.message, mismatch.mark
                )
                yield change._replace(texts=("", mismatch.description))

    def _annotation_changes(self) -> Iterator[Change]:
        changes = _changed_annotations(self.old, self.new)
        if self.of_default == "breaking-default":
            changes += _defaults_of_new_fields(self.old, self.new)
        for where, word, before, after, mark in changes:
            if word == "default" and not self.results:
                was, now = ("".join(map(short_json, each)) for each in (before, after))
                message = f"{change_text(word, was, now)}, which alters calls that leave it out"
                yield self._change(self.of_default, where, message, mark)
            else:
                verb = (
                    "changed" if before and after else "added" if after else "removed"
                )
                change = self._change("wording-change", where, f"{word} {verb}", mark)
                values = (each[0] if each else "" for each in (before, after))
                yield change._replace(texts=as_texts(*values))


def _wording(part: Part) -> set[str]:
    """Every text in a schema, with those in rules such as `if`, which have no place in its type."""
    texts = (
        s.get(word)
        for s in walk(part.schema)
        for word in ("description", "errorMessage")
    )
    return set(filter(None, (as_texts("", text)[1] for text in texts)))


def _has_dependent_rule(part: Part) -> bool:
    """Whether a keyword such as `unevaluatedProperties` depends on those beside it."""
    rules = (rule for node in nodes(part.shape) for rule in node.info.rules)
    return not all(rule.standalone for rule in rules)


def _unplaced_change(old: Part, new: Part) -> bool:
    """Whether a default is lost anywhere, or changes in a rule such as `if`."""

    def everywhere(part: Part) -> set[str]:
        return {
            canonical_json(s["default"]) for s in walk(part.schema) if "default" in s
        }

    lost = everywhere(old) - everywhere(new)
    return bool(lost) or _defaults_in_rules(old) != _defaults_in_rules(new)


def _defaults_in_rules(part: Part) -> set[str]:
    """Each with the keywords and names that lead to it, through references too."""
    defs, entered, defaults = part.schema.get("$defs", {}), set(), set()
    todo: list[tuple[tuple[str | int, ...], Any, bool]] = [((), part.schema, False)]
    for steps, schema, in_rule in todo:  # grows meanwhile
        if not isinstance(schema, dict):
            continue
        if in_rule and "default" in schema:
            defaults.add(canonical_json([*steps, schema["default"]]))
        if (name := schema.get("$ref")) and (name, in_rule) not in entered:
            entered.add((name, in_rule))
            todo.append((steps, defs.get(name.rpartition("/")[2]), in_rule))
        rules = _RULES | ({"anyOf", "oneOf"} if "properties" in schema else set())
        for more, child in located(schema):
            if more[0] != "$defs":
                todo.append(((*steps, *more), child, in_rule or more[0] in rules))
    return defaults


class _AnnotationChange(NamedTuple):
    """Of a keyword that checks nothing: a description, title, example or default."""

    where: str
    word: str
    old: list[Any]
    new: list[Any]
    """Each has one value, or none."""
    mark: Mark | None


def _changed_annotations(old: Part, new: Part) -> list[_AnnotationChange]:
    changes: dict[Any, _AnnotationChange] = {}
    for pair in counterparts(old, new):
        before, after = _annotations(pair.old), _annotations(pair.new)
        for word in {**before, **after}:
            was, now = before.get(word, []), after.get(word, [])
            mark = pair.new.info.mark
            if canonical_json(was) != canonical_json(now):
                change = _AnnotationChange(pair.where(), word, was, now, mark)
                changes.setdefault((word, mark), change)
    return list(changes.values())


def _defaults_of_new_fields(old: Part, new: Part) -> list[_AnnotationChange]:
    """An old call leaves such a field out, and so now runs with its default."""
    version, changes = SchemaVersion(new.shape.defs), []
    for pair in counterparts(old, new):
        if isinstance(pair.old, Object) and isinstance(pair.new, Object):
            known = {field.name for field in pair.old.fields}
            for field in (each for each in pair.new.fields if each.name not in known):
                values = (
                    _annotations(x).get("default") for x in version.leaves(field.type)
                )
                if default := next(filter(None, values), None):
                    where, mark = pair.where(field.name), field.type.info.mark
                    changes.append(
                        _AnnotationChange(where, "default", [], default, mark)
                    )
    return changes


def _annotations(leaf: Leaf) -> dict[str, list[Any]]:
    unchecked = (limit for limit in leaf.info.limits if not is_checked(*limit))
    annotations = {
        word: [value] for word, value in (*leaf.info.annotations, *unchecked)
    }
    text = leaf.info.description
    return {"description": [text], **annotations} if text else annotations


class Counterparts(NamedTuple):
    """What one place, such as `filter.tags[]`, was and is."""

    members: tuple[Member, ...]
    old: Leaf
    new: Leaf

    def where(self, field: str | None = None) -> str:
        path = "".join(member.label for member in self.members)
        return (path if field is None else f"{path}.{field}").removeprefix(".")


def counterparts(old_part: Part, new_part: Part) -> Iterator[Counterparts]:
    """Walks both versions side by side, shallow places first. A shared type comes once."""
    old, new = SchemaVersion(old_part.shape.defs), SchemaVersion(new_part.shape.defs)
    todo: list[tuple[tuple[Member, ...], Type, Type]]
    todo, seen = [((), old_part.shape.root, new_part.shape.root)], set()
    for members, one, other in todo:  # grows meanwhile
        if (id(one), id(other)) in seen:
            continue
        seen.add((id(one), id(other)))
        for was, now in _alternatives(old, one, new, other):
            yield Counterparts(members, was, now)
            todo += (((*members, member), a, b) for member, a, b in _children(was, now))


def _alternatives(
    old: SchemaVersion, one: Type, new: SchemaVersion, other: Type
) -> Iterator[tuple[Leaf, Leaf]]:
    """Each old alternative with the new one that is most like it."""

    def traits(version: SchemaVersion, leaf: Leaf) -> set[Any]:
        fields = leaf.fields if isinstance(leaf, Object) else ()
        tags = {(key, v) for key, values in version.tags(leaf).items() for v in values}
        return {(kind_of_leaf(leaf),), *tags, *(field.name for field in fields)}

    free = [(leaf, traits(new, leaf)) for leaf in new.leaves(other)]
    for leaf in old.leaves(one):
        if not free:
            return
        own = traits(old, leaf)
        scores = [len(own & theirs) / len(own | theirs) for _, theirs in free]
        if max(scores) or len(old.leaves(one)) == 1:
            yield leaf, free.pop(scores.index(max(scores)))[0]


def _children(old: Leaf, new: Leaf) -> Iterator[tuple[Member, Type, Type]]:
    if isinstance(old, Object) and isinstance(new, Object):
        types = {field.name: field.type for field in new.fields}
        for field in (field for field in old.fields if field.name in types):
            yield Member(old, field.name, f".{field.name}"), field.type, types[
                field.name
            ]
        if old.rest and new.rest:
            yield Member(old, "other", ".*"), old.rest, new.rest
    if isinstance(old, Array) and isinstance(new, Array):
        for index, (one, other) in enumerate(zip(old.prefix, new.prefix, strict=False)):
            yield Member(old, index, f"[{index}]"), one, other
        yield Member(old, len(old.prefix), "[]"), old.item, new.item


class Counterexamples:
    """Finds a whole call that shows a mismatch: {"city": "a", "days": 7} once `days` is at most 6.

    A validator confirms that one schema takes it and the other refuses it. `known` are values
    of the schema `have`, from which examples borrow their other parts.
    """

    def __init__(
        self, version: SchemaVersion, have: Any, want: Any, known: Sequence[Any]
    ) -> None:
        self._sampler, self._known = Sampler(version), known
        self._have, self._want = compile_schema(have), compile_schema(want)
        self._keywords_used: set[tuple[str | int, ...]] = set()

    def find(self, mismatch: Mismatch) -> tuple[Any, ...]:
        """One example, or none. Ask for certain mismatches first: the example of an
        uncertain one must fail a keyword that no earlier example failed."""
        keys = [member.key for member in mismatch.members]
        for value in islice(self._candidates(mismatch), _TRIES):
            if not self._have.is_valid(value):
                continue
            keywords = {
                tuple(error.schema_path)
                for error in self._want.iter_errors(value)
                if all(a == b for a, b in zip(error.instance_path, keys, strict=False))
                and (
                    len(error.instance_path) >= len(keys)
                    or _blames_parent(error.schema_path)
                )
            }
            if keywords if mismatch.certain else keywords - self._keywords_used:
                self._keywords_used |= keywords
                return (value,)
        return ()

    def shared_values(self, leaf: Leaf, members: tuple[Member, ...]) -> Iterator[Any]:
        """Whole values that both schemas allow, each with a value of `leaf` at `members`."""
        for value in islice(self._sampler.values(leaf, ()), _TRIES):
            for known in (*self._known[:1], None):
                for whole in islice(self._placed(value, members, known), 1):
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
                    self._placed(value, mismatch.members, known), _SURROUNDINGS
                )
        yield from () if mismatch.certain else self._known

    def _placed(
        self, value: Any, members: tuple[Member, ...], known: Any
    ) -> Iterator[Any]:
        """Values that hold `value` at the end of `members`, and are otherwise like `known`."""
        if not members:
            yield value
            return
        holder, key, _ = members[0]
        fits = (
            known is not None
            and self._sampler.version.admits(holder, known) is not False
        )
        inside = known.get(key) if fits and isinstance(key, str) else None
        for member in islice(self._placed(value, members[1:], inside), 1):
            for around in [known] if fits else self._sampler.values(holder, ()):
                if isinstance(key, str):
                    yield {**around, key: member}
                elif key <= len(around):
                    yield [*around[:key], member, *around[key + 1 :]]


def _blames_parent(keyword: Sequence[str | int]) -> bool:
    """Whether a refusal by this keyword is reported for the value around the fault."""
    return keyword[-1:] not in (["required"], ["additionalProperties"])
