"""Judges a change to a tool's `parameters` or `returns`.

Parameters break if they stop allowing a call; `returns` breaks if it starts allowing a result.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...diagnostics import Mark
from ...ir import Part
from ...ir.queries import canonical_json
from ...ir.rewrite import nodes
from ...jsonschema.keywords import located, walk, words
from ...runtime.core.faults import short_json
from .annotations import changed_annotations, defaults_of_new_fields
from .change import Change, as_texts, change_text
from .counterexamples import Counterexamples
from .equivalence import constraints_text
from .mismatch import Mismatch
from .schema_version import SchemaVersion
from .subtyping import Subtyping

# What stands under these has no place in a type, so `pairs` does not reach it.
_RULES = words(
    "if then else not dependentSchemas patternProperties contains "
    "unevaluatedProperties unevaluatedItems"
)


@dataclass(frozen=True)
class SchemaComparison:
    tool: str
    mark: Mark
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
        old, new = SchemaVersion(self.old.shape.defs), SchemaVersion(
            self.new.shape.defs
        )
        reworded = constraints_text(self.old.schema) == constraints_text(
            self.new.schema
        )
        changes = [] if reworded else list(self._constraint_changes(old, new))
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
            return [replace(change, texts=(lost, gained))]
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
        return Change(id, self.tool, text, mark or self.mark, example)

    def _constraint_changes(
        self, old: SchemaVersion, new: SchemaVersion
    ) -> Iterator[Change]:
        sides = [(old, self.old), (new, self.new)]
        (have, ours), (want, theirs) = sides[::-1] if self.results else sides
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
                yield replace(change, texts=("", mismatch.description))

    def _annotation_changes(self) -> Iterator[Change]:
        changes = changed_annotations(self.old, self.new)
        if self.of_default == "breaking-default":
            changes += defaults_of_new_fields(self.old, self.new)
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
                yield replace(
                    change,
                    texts=as_texts(
                        *(each[0] if each else "" for each in (before, after))
                    ),
                )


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
