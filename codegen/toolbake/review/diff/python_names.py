"""Changes after which old Python code, unedited, reads another field or another value.

For example `_id` is the attribute `id`, until a field `id` is added and takes that name.
"""

from collections.abc import Iterator

from ...backends.python.naming import RESERVED_FIELDS, attribute_names, methods
from ...ir import Defs, Field, Object, Part, ToolsetSpec
from ...ir.queries import kinds, references
from .change import Verdict
from .pairing import pairs


def attribute_changes(old: Part, new: Part, noun: str) -> Iterator[Verdict]:
    """`noun` is "parameter" or "result"."""
    if old.name != new.name and noun == "parameter":
        yield Verdict("breaking-code", f"the class {old.name} is now called {new.name}")
    for pair in pairs(old, new) if old.shape != new.shape else ():
        if not (isinstance(pair.old, Object) and isinstance(pair.new, Object)):
            continue
        before, after = _attributes(pair.old), _attributes(pair.new)
        fields = {field.name: field for field in pair.new.fields}
        for was in (field for field in pair.old.fields if field.name in fields):
            now, name = fields[was.name], f'{noun} "{pair.where(was.name)}"'
            if before[was.name] != after[was.name]:
                message = f"{name}: its Python attribute .{before[was.name]} is now .{after[was.name]}"
                yield Verdict("breaking-code", message, now.type.info.mark)
            absent = _when_left_out(was, old.shape.defs), _when_left_out(
                now, new.shape.defs
            )
            if noun == "parameter" and set(absent) == {"None", "ABSENT"}:
                message = f"{name}: left out, it reads as {absent[1]} in Python, no longer as {absent[0]}"
                yield Verdict("breaking-code", message, now.type.info.mark)


def _attributes(node: Object) -> dict[str, str]:
    reserved = RESERVED_FIELDS.union(references(node))
    return attribute_names((field.name for field in node.fields), reserved, "field")


def _when_left_out(field: Field, defs: Defs) -> str:
    if field.required or "default" in dict(field.type.info.annotations):
        return ""
    return "ABSENT" if "null" in kinds(field.type, defs) else "None"


def module_changes(old: ToolsetSpec, new: ToolsetSpec) -> Iterator[Verdict]:
    """Names of handler methods and of `$defs` classes that went to another tool or type."""
    before, after = ({m.tool.key: m.name for m in methods(each)} for each in (old, new))
    for what, was, now in (
        ("handler method", before, after),
        ("class", old.definitions, new.definitions),
    ):
        for key in (key for key in was if was[key] != now.get(key, was[key])):
            yield Verdict(
                "breaking-code",
                f'the {what} of "{key}" was {was[key]}, and is now {now[key]}',
            )
