"""OpenAPI's `discriminator`, restated in JSON Schema: each branch requires its own tag."""

from typing import Any

from ..references import References, Referent, pointer_to
from ..source_tools import Place, Schema, list_of, mapping_of, text_of, without


class Discriminators:
    """`schemas` are the description's named schemas, which stand at `pointer`."""

    def __init__(self, references: References, schemas: Schema, pointer: str) -> None:
        self._pointer = pointer
        self._references = references
        self._schemas = schemas
        self._subtypes: dict[int, list[Schema]] = {}
        self._unions: dict[int, Referent] = {}
        self._names = {
            id(self._target(schema)): name
            for name, schema in schemas.items()
            if _is_in_file(schema)
        }
        for name, schema in schemas.items():
            for parent in list_of(self._target(schema), "allOf"):
                subtypes = self._subtypes.setdefault(id(self._target(parent)), [])
                subtypes.append(self._reference(name))

    def rewrite(self, own: Schema, place: Place) -> None:
        union = next((key for key in ("oneOf", "anyOf") if list_of(own, key)), None)
        if union and _tag_name(own):
            own[union] = self._require_tags(own[union], own)
        elif not union and text_of(own, "$ref"):
            if len(place.trail) == 1 and _is_in_file(own):
                return  # only another name for the file's schema
            if place.trail[-2:-1] != ("allOf",):
                self._accept_subtypes(own)
            elif len(place.trail) == 3:
                self._inline_base(own, place.trail[0])

    def _inline_base(self, own: Schema, subtype: str) -> None:
        """Break the circle of a base that lists its subtype: copy it without its `oneOf`."""
        base = self._target(own)
        for union in "oneOf", "anyOf":
            if any(subtype in self._names_of(b) for b in list_of(base, union)):
                del own["$ref"]
                own.update(without(base, (union, "$ref")))
                return

    def _accept_subtypes(self, own: Schema) -> None:
        """`$ref: Pet` becomes a reference to `anyOf: [Cat, Dog]`, where those extend Pet."""
        base = self._target(own)
        if _tag_name(base) and not base.keys() & {"oneOf", "anyOf"}:
            mapped = [self._reference(target) for target in _mapping(base).values()]
            subtypes = [*self._subtypes.get(id(base), []), *mapped]
            if distinct := list({id(self._target(h)): h for h in subtypes}.values()):
                tagged = self._require_tags(distinct, base)
                union = {
                    "anyOf": [b if "allOf" in b else {"allOf": [b]} for b in tagged]
                }
                # One definition for all places, or each would copy every subtype.
                named = Referent(union, f"Any{self._follow(own).name}")
                own["$ref"] = self._unions.setdefault(id(base), named)

    def _require_tags(self, branches: list[Any], holder: Schema) -> list[Any]:
        tag = _tag_name(holder)
        mapped: dict[int, list[str]] = {}
        for value, target in _mapping(holder).items():
            mapped.setdefault(id(self._target(self._reference(target))), []).append(
                value
            )
        tagged = [self._require_tag(branch, tag, mapped) for branch in branches]
        # OpenAPI 3.2: this branch is for a value whose tag is absent, or no other branch's.
        if fallback := text_of(holder["discriminator"], "defaultMapping"):
            target = self._target(self._reference(fallback))
            named = [b for b in branches if self._target(b) is not target]
            values = [value for b in named for value in self._values(b, tag, mapped)]
            other = {"type": "object", "properties": {tag: {"not": {"enum": values}}}}
            default = self._reference(fallback)
            tagged = [self._require_tag(branch, tag, mapped, True) for branch in named]
            tagged.append({"allOf": [default, other]} if values else default)
        return tagged

    def _values(self, branch: Any, tag: str, mapped: dict[int, list[str]]) -> list[Any]:
        """The tags that choose a branch: those that map to it, or else its name."""
        target, name = self._follow(branch)
        if not name or not isinstance(target, dict):
            return []  # it has no name, so no tag can choose it
        values = mapped.get(id(target), [self._names.get(id(target), name)])
        allowed = self._tag_values(target, tag)
        if allowed is None:
            return values
        return [value for value in values if value in allowed] or allowed

    def _require_tag(
        self, branch: Any, tag: str, mapped: dict[int, list[str]], always: bool = False
    ) -> Any:
        values = self._values(branch, tag, mapped)
        if not values:
            return branch
        allowed = self._tag_values(self._target(branch), tag)
        if allowed and len(values) == len(allowed) and not always:
            return branch  # it states its own tag
        field = {"const": values[0]} if len(values) == 1 else {"enum": values}
        requirement = {"type": "object", "required": [tag], "properties": {tag: field}}
        return {"allOf": [branch, requirement]}

    def _tag_values(self, schema: Schema, tag: str) -> list[Any] | None:
        """The values that `schema` or what it extends lists for `tag`, nearest first."""
        todo, seen = [schema], set()
        for node in todo:
            if id(node) in seen:
                continue
            seen.add(id(node))
            field = self._target(mapping_of(node, "properties").get(tag))
            if isinstance(field, dict) and "const" in field:
                return [field["const"]]
            if listed := list_of(field, "enum"):
                return listed
            todo += [self._target(member) for member in list_of(node, "allOf")]
        return None

    def _names_of(self, branch: Any) -> set[str]:
        """A schema in a file of its own has the file's name, and may have one in `schemas`."""
        target, name = self._follow(branch)
        return {
            name,
            self._follow(self._schemas.get(name)).name,
            self._names.get(id(target), ""),
        }

    def _target(self, node: Any) -> Any:
        return self._follow(node).value

    def _follow(self, node: Any) -> Referent:
        """A reference's target. A named schema that only points at a file is that file."""
        first = self._references.follow_quietly(node)
        last = first
        if first and _is_in_file(first.value):
            last = self._references.follow_quietly(first.value)
        return (
            Referent(last.value, first.name) if first and last else Referent(node, "")
        )

    def _reference(self, name: str) -> Schema:
        """A `$ref` for a value of `mapping`, which is a schema's name or a reference."""
        is_name = name in self._schemas
        return {"$ref": pointer_to(name, self._pointer) if is_name else name}


def _is_in_file(node: Any) -> bool:
    return bool(text_of(node, "$ref").partition("#")[0])


def _tag_name(node: Any) -> str:
    return text_of(mapping_of(node, "discriminator"), "propertyName")


def _mapping(node: Schema) -> dict[str, str]:
    given = mapping_of(mapping_of(node, "discriminator"), "mapping")
    return {value: target for value, target in given.items() if isinstance(target, str)}
