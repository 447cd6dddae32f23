"""OpenAPI's `discriminator`, restated in JSON Schema: each branch requires its own tag."""

from typing import Any
from urllib.parse import quote

from ..references import Dangling, References
from ..source_tools import Place, mapping_of, text_of
from ..upgrade import Schema


class Discriminators:
    """`schemas` is the document's `components.schemas`."""

    def __init__(self, references: References, schemas: Schema) -> None:
        self._references = references
        self._schemas = schemas
        self._subtypes: dict[int, list[Schema]] = {}
        for name, schema in schemas.items():
            for parent in _members(schema, "allOf"):
                subtypes = self._subtypes.setdefault(id(self._target(parent)), [])
                subtypes.append(self._reference(name))

    def rewrite(self, own: Schema, place: Place) -> None:
        union = next((key for key in ("oneOf", "anyOf") if _members(own, key)), None)
        if union and _tag_name(own):
            own[union] = self._require_tags(own[union], own)
        elif not union and text_of(own, "$ref"):
            if place.trail[-2:-1] != ("allOf",):
                self._accept_subtypes(own)
            elif len(place.trail) == 3 and place.trail[0] in self._schemas:
                self._inline_base(own, self._schemas[place.trail[0]])

    def _inline_base(self, own: Schema, subtype: Any) -> None:
        """Break the circle of a base that lists its subtype: copy it without its `oneOf`."""
        base = self._target(own)
        for union in "oneOf", "anyOf":
            if any(self._target(branch) is subtype for branch in _members(base, union)):
                del own["$ref"]
                own.update({k: v for k, v in base.items() if k not in (union, "$ref")})
                return

    def _accept_subtypes(self, own: Schema) -> None:
        """`$ref: Pet` becomes `anyOf: [Cat, Dog]`, where those extend Pet by `allOf`."""
        base = self._target(own)
        if _tag_name(base) and not base.keys() & {"oneOf", "anyOf"}:
            mapped = [self._reference(target) for target in _mapping(base).values()]
            subtypes = [*self._subtypes.get(id(base), []), *mapped]
            if distinct := list({id(self._target(h)): h for h in subtypes}.values()):
                del own["$ref"]
                tagged = self._require_tags(distinct, base)
                own["anyOf"] = [b if "allOf" in b else {"allOf": [b]} for b in tagged]

    def _require_tags(self, branches: list[Any], holder: Schema) -> list[Any]:
        tag = _tag_name(holder)
        mapped: dict[int, list[str]] = {}
        for value, target in _mapping(holder).items():
            mapped.setdefault(id(self._target(self._reference(target))), []).append(
                value
            )
        return [self._require_tag(branch, tag, mapped) for branch in branches]

    def _require_tag(self, branch: Any, tag: str, mapped: dict[int, list[str]]) -> Any:
        target = self._target(branch)
        if not text_of(branch, "$ref") or not isinstance(target, dict):
            return branch  # it has no name, so no tag can choose it
        values = mapped.get(id(target), [branch["$ref"].rpartition("/")[2]])
        allowed = self._tag_values(target, tag)
        if allowed is not None:
            values = [value for value in values if value in allowed]
            if len(values) in (0, len(allowed)):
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
            if listed := _members(field, "enum"):
                return listed
            todo += [self._target(member) for member in _members(node, "allOf")]
        return None

    def _target(self, node: Any) -> Any:
        try:
            reference = text_of(node, "$ref")
            return self._references.follow(node, reference).value if reference else node
        except Dangling:
            return node  # reported when the schema is read

    def _reference(self, name: str) -> Schema:
        """A `$ref` for a value of `mapping`, which is a schema's name or a reference."""
        if name not in self._schemas:
            return {"$ref": name}
        step = quote(name.replace("~", "~0").replace("/", "~1"))
        return {"$ref": f"#/components/schemas/{step}"}


def _members(node: Any, key: str) -> list[Any]:
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, list) else []


def _tag_name(node: Any) -> str:
    return text_of(mapping_of(node, "discriminator"), "propertyName")


def _mapping(node: Schema) -> dict[str, str]:
    given = mapping_of(mapping_of(node, "discriminator"), "mapping")
    return {value: target for value, target in given.items() if isinstance(target, str)}
