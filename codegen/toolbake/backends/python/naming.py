"""The Python names of toolsets, fields and handler methods, and the names that they must avoid."""

import keyword
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ...ir import ToolsetSpec, ToolSpec
from ...names import identifier, module_name, unique

RESERVED_TOOLSETS = frozenset(
    "targets schemas reports integrations stores testing "
    "_builtin _runtime _data _keys".split()
)
# A user's type of such a name ends in `_`. Programs and provider JSON hold the resulting names, so
# the list is fixed, and the generated code's own helpers take a leading underscore.
RESERVED_CLASSES = frozenset(
    "ABSENT Annotated Any Awaitable Bound Field Handlers "
    "Literal Model NotBoolean Number Omittable OnlyBoolean OpenModel OrAbsent "
    "Policy Protocol TOOLS TYPE_CHECKING Tool Toolset TypeAlias TypeAliasType True False "
    "None".split()
)
# A field of such a name would hide a type from its class's annotations, or a part of pydantic.
RESERVED_FIELDS = RESERVED_CLASSES.union(
    keyword.kwlist,
    "bool dict float int list str tuple Config construct copy from_orm json mro "
    "parse_file parse_obj parse_raw register schema schema_json "
    "update_forward_refs validate model_computed_fields model_config "
    "model_construct model_copy model_dump model_dump_json model_extra "
    "model_fields model_fields_set model_json_schema model_parametrized_name "
    "model_post_init model_rebuild model_validate model_validate_json "
    "model_validate_strings".split(),
)


def toolset_problem(name: str) -> str:
    """Why `name` cannot be a toolset's; empty if it can."""
    if name in RESERVED_TOOLSETS or name.startswith("__"):
        return f'"{name}" is reserved in the generated package'
    if keyword.iskeyword(name):
        return f'"{name}" is a Python keyword'
    if name != module_name(name):
        return f'"{name}" is not a lower-case Python name'
    return ""


def toolset_name(text: str) -> str:
    """A name that `toolset_problem` passes, made from any text."""
    name = module_name(text).strip("_") or "tools"
    return f"{name}_tools" if toolset_problem(name) else name


def attribute_names(
    names: Iterable[str], reserved: Collection[str], prefix: str
) -> dict[str, str]:
    """A distinct attribute for each name. One that Python takes as it is keeps its spelling.

    With the prefix "field", `from`, `user-id` and `2fa` give `from_`, `user_id` and `field_2fa`.
    """

    def spelled(name: str) -> str:
        if identifier(name) != name or name[:1] == "_" or not name.isidentifier():
            name = identifier(name).strip("_")
            name = name if name[:1].isidentifier() else f"{prefix}_{name}".rstrip("_")
        return f"{name}_" if keyword.iskeyword(name) or name in reserved else name

    attributes = {name: spelled(name) for name in names}
    if renamed := [name for name in attributes if attributes[name] != name]:
        taken = {*reserved, *attributes.keys() - renamed}
        for name in renamed:
            if attributes[name] in taken:
                attributes[name] = unique(f"{attributes[name]}_", taken, "")
            taken.add(attributes[name])
    return attributes


# A method of such a name would hide what the methods below it are declared with.
_RESERVED_METHODS = {"Awaitable", "abstractmethod", "object"}


class Method(NamedTuple):
    tool: ToolSpec
    name: str
    args: str
    returns: str | None


def methods(toolset: ToolsetSpec) -> list[Method]:
    """The handler method of each tool. The protocol and the skeleton agree through this."""
    types = {p.name for t in toolset.tools for p in (t.parameters, t.returns) if p}
    names = attribute_names(
        (t.key for t in toolset.tools), _RESERVED_METHODS | types, "tool"
    )
    return [
        Method(
            t, names[t.key], t.parameters.name, t.returns.name if t.returns else None
        )
        for t in toolset.tools
    ]
