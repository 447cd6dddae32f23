"""Judges a change to a tool's `parameters` or `returns`.

Parameters break if they stop allowing a call; `returns` breaks if it starts allowing a result.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...diagnostics import Mark
from ...ir import Part
from ...ir.queries import canonical_json
from ...ir.rewrite import nodes
from ...jsonschema.keywords import walk
from ...runtime.arguments.faults import short_json
from .change import Change, altered
from .examples import Examples
from .mismatch import Gap
from .remarks import changed_remarks
from .sameness import demands
from .schema_version import Side
from .subtyping import Comparison


@dataclass(frozen=True)
class PartChange:
    tool: str
    mark: Mark
    old: Part
    new: Part
    results: bool = False
    calls: Sequence[Any] = ()
    """Calls that the old parameters allow."""

    def changes(self) -> list[Change]:
        texts = {json.dumps(p.schema, sort_keys=True) for p in (self.old, self.new)}
        if len(texts) == 1:
            return []
        old, new = Side(self.old.shape.defs), Side(self.new.shape.defs)
        reworded = demands(self.old.schema) == demands(self.new.schema)
        found = [] if reworded else list(self._of_meaning(old, new))
        found += self._of_remarks(old, new)
        unsaid = not any(change.kind in ("breaking", "unjudged") for change in found)
        if not self.results and unsaid and _defaults(self.old) - _defaults(self.new):
            found.append(self._change("unjudged-change", "", "a default changed"))
        if found:
            return found
        if reworded:
            return [self._change("wording-change", "", "wording changed")]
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

    def _of_meaning(self, old: Side, new: Side) -> Iterator[Change]:
        sides = [(old, self.old), (new, self.new)]
        (have, ours), (want, theirs) = sides[::-1] if self.results else sides
        roots = ours.shape.root, theirs.shape.root
        gaps = Comparison(have, want, not self.results, self.results).gaps(*roots)
        if _reads_neighbours(theirs) and not gaps:
            message = 'changed around a keyword, such as "unevaluatedProperties", that depends on others'
            leaves = tuple(have.leaves(roots[0])), tuple(want.leaves(roots[1]))
            gaps = [Gap(message, None, False, *leaves)]

        examples = Examples(have, ours.schema, theirs.schema, self.calls)
        breaking = "breaking-result" if self.results else "breaking-call"
        for gap in sorted(gaps, key=lambda gap: not gap.sure):
            example = examples.find(gap)
            id = breaking if gap.sure or example else "unjudged-change"
            yield self._change(id, gap.where, gap.message, gap.mark, example)

        told = {(gap.where, gap.message) for gap in gaps}
        doubted = [gap.labels for gap in gaps if not gap.sure]
        for gap in Comparison(want, have, self.results, self.results).gaps(
            *roots[::-1]
        ):
            in_doubt = any(gap.labels[: len(labels)] == labels for labels in doubted)
            if not in_doubt and (gap.where, gap.message) not in told:
                yield self._change("safe-change", gap.where, gap.message, gap.mark)

    def _of_remarks(self, old: Side, new: Side) -> Iterator[Change]:
        roots = self.old.shape.root, self.new.shape.root
        for where, word, before, after, mark in changed_remarks(old, new, roots):
            if word == "default" and not self.results:
                was, now = (
                    "".join(map(short_json, values)) for values in (before, after)
                )
                message = (
                    f"{altered(word, was, now)}, which alters calls that leave it out"
                )
                yield self._change("unjudged-change", where, message, mark)
            else:
                verb = (
                    "changed" if before and after else "added" if after else "removed"
                )
                yield self._change("wording-change", where, f"{word} {verb}", mark)


def _reads_neighbours(part: Part) -> bool:
    """Whether it has a rule whose meaning its types do not hold."""
    rules = (rule for node in nodes(part.shape) for rule in node.info.rules)
    return not all(rule.standalone for rule in rules)


def _defaults(part: Part) -> set[str]:
    return {canonical_json(s["default"]) for s in walk(part.schema) if "default" in s}
