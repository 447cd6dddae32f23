"""Gives a new import the base's layout, so that only changes of meaning are merged.

An import names a type, and moves it to `$defs`, by what else the source holds. One new
operation can so turn `Owner` into `Owner2`, or an inline object into a `$ref`. That would
rename the user's classes and look like a change to every tool that uses the type.
"""

from typing import Any

from ...jsonschema.keywords import ANNOTATIONS, map_children
from ..schema import in_order
from ..source_tools import mapping_of
from .renames import matching_types, paired_children, without_clashes
from .values import (
    DEFS,
    SIDES,
    Document,
    same,
    type_named,
    types_in_use,
    with_types_renamed,
)


def like_base(theirs: Document, base: Document) -> tuple[Document, dict[str, str]]:
    """`theirs` with the same meaning and the base's layout, and each type's new name."""
    names = without_clashes(matching_types(theirs, base), mapping_of(theirs, "$defs"))
    theirs = with_types_renamed(theirs, names)
    return _Placer(theirs, base).document(), names


class _Placer:
    """Puts each type inline or in `$defs`, as the base has it in that position."""

    def __init__(self, theirs: Document, base: Document) -> None:
        self._theirs, self._base = theirs, base
        self._old_defs = mapping_of(base, "$defs")
        self._defs = dict(mapping_of(theirs, "$defs"))  # as they were imported
        self._to_place = list(self._defs)

    def document(self) -> Document:
        tools = {}
        for name, tool in self._theirs["tools"].items():
            old = mapping_of(self._base["tools"], name)
            tools[name] = {
                key: self._placed(value, old.get(key)) if key in SIDES else value
                for key, value in tool.items()
            }
        # Placing one can add another, so the list grows as it is read.
        defs = {
            k: self._placed(self._defs[k], self._old_defs.get(k))
            for k in self._to_place
        }
        used = {k: defs[k] for k in sorted(types_in_use({"tools": tools}, defs))}
        head = {k: v for k, v in self._theirs.items() if k not in ("$defs", "tools")}
        return {**head, **({"$defs": used} if used else {}), "tools": tools}

    def _placed(self, schema: Any, old: Any) -> Any:
        if not isinstance(schema, dict) or not isinstance(old, dict):
            return schema
        name, old_name = type_named(schema), type_named(old)
        if name and not old_name and _is_nameable(old):
            schema = self._written_out(schema, self._defs[name])
        elif old_name in self._old_defs and not name and _is_nameable(schema):
            return self._named(schema, old, old_name)
        return self._with_children_placed(schema, old)

    def _with_children_placed(self, schema: Document, old: Any) -> Document:
        olds = {id(child): other for child, other in paired_children(schema, old)}
        return map_children(schema, lambda c: self._placed(c, olds.get(id(c))))

    def _written_out(self, reference: Document, target: Any) -> Document:
        own = {key: value for key, value in reference.items() if key != "$ref"}
        if not isinstance(target, dict) or "$ref" in target or own.keys() - ANNOTATIONS:
            return reference
        return in_order({**target, **own})

    def _named(self, schema: Document, old: Document, name: str) -> Document:
        """A reference to `name`, unless that is by now another type."""
        old_target = self._old_defs[name]
        in_target = old_target.keys() if isinstance(old_target, dict) else set()
        own_keys = ANNOTATIONS - (in_target - old.keys())
        own = {key: value for key, value in schema.items() if key in own_keys}
        body = {key: value for key, value in schema.items() if key not in own_keys}
        if name not in self._defs:
            self._defs[name] = body
            self._to_place.append(name)
        if same(self._defs[name], body):
            return {"$ref": DEFS + name, **own}
        return self._with_children_placed(schema, old_target)


def _is_nameable(schema: Document) -> bool:
    return "properties" in schema or "enum" in schema


def with_old_tools(theirs: Document, base: Document, names: list[str]) -> Document:
    """`theirs` with the base's version of some tools, which can no longer be imported."""
    kept = {name: base["tools"][name] for name in names}
    old_defs = mapping_of(base, "$defs")
    needed = {
        k: old_defs[k] for k in types_in_use({"tools": kept}, old_defs) if k in old_defs
    }
    defs = dict(sorted({**needed, **mapping_of(theirs, "$defs")}.items()))
    return {
        **theirs,
        **({"$defs": defs} if defs else {}),
        "tools": {**theirs["tools"], **kept},
    }
