"""Which of a toolset's types are Python's own or the user's, by `[tool.toolbake.python]`.

A mapped type `Order` has three names in its module. `Order` is the user's class, `_SchemaOfOrder`
is the class that would have been generated, and fields use `_MappedOrder`, which joins the two.
"""

from collections.abc import Collection, Iterator

from ...config import MappedType, PythonSettings
from ...diagnostics import Diagnostic, did_you_mean
from ...ir import Part, Ref, Scalar, ToolsetSpec, Type, Union
from ...ir.rewrite import nodes

FORMAT_TYPES = {
    ("string", "date"): "_Date",
    ("string", "date-time"): "_DateTime",
    ("string", "time"): "_Time",
    ("string", "iso-date-time"): "_IsoDateTime",
    ("string", "iso-time"): "_Time",
    ("string", "uuid"): "_UUID",
    ("string", "decimal"): "_Decimal",
    ("number", "decimal"): "_DecimalNumber",
}


def mapped_name(name: str) -> str:
    return f"_Mapped{name}"


def definition_keys(toolset: ToolsetSpec) -> dict[str, str]:
    """What `types` calls each named definition: `{"Order": "common.Order"}`."""
    own = {name: f"{toolset.name}.{key}" for key, name in toolset.definitions.items()}
    return {**own, **toolset.imported_keys}


class RealTypes:
    def __init__(self, toolset: ToolsetSpec, settings: PythonSettings) -> None:
        self._defs, self._formats = toolset.defs, settings.formats
        keys = definition_keys(toolset)
        self.classes: dict[str, MappedType] = {
            name: settings.types[key]
            for name, key in keys.items()
            if key in settings.types
        }
        """The user's class for each mapped definition, those of other files included."""

    def format_type(self, node: Type) -> str | None:
        """The runtime's type for a scalar with a format, such as `_Date`."""
        if self._formats and isinstance(node, Scalar):
            for keyword, value in node.info.limits:
                if keyword == "format" and (node.kind, value) in FORMAT_TYPES:
                    return FORMAT_TYPES[node.kind, value]
        return None

    def field_type(self, name: str) -> str:
        return mapped_name(name) if name in self.classes else name

    def declared_name(self, name: str) -> str:
        return f"_SchemaOf{name}" if name in self.classes else name

    def private_names(self) -> Iterator[str]:
        for name in self.classes:
            yield from (self.field_type(name), self.declared_name(name))

    def converts(self, node: Type) -> bool:
        """Whether a value of this very type, not one inside it, may be converted."""
        if isinstance(node, Ref):
            return node.name in self.classes or self.converts(self._defs[node.name])
        if isinstance(node, Union):
            return any(map(self.converts, node.variants))
        return self.format_type(node) is not None

    def are_in(self, part: Part) -> bool:
        if part.name in self.classes or self.classes.keys() & part.shape.defs:
            return True
        return self._formats and any(map(self.format_type, nodes(part.shape)))


def unknown_toolsets(
    settings: PythonSettings, names: Collection[str]
) -> Iterator[Diagnostic]:
    for key, mapped in settings.types.items():
        if (toolset := key.partition(".")[0]) not in names:
            fix = did_you_mean(toolset, names, "write TOOLSET.NAME")
            message = f'there is no toolset "{toolset}"'
            yield Diagnostic("unknown-mapped-type", message, mapped.mark, fix)


def unknown_definitions(
    settings: PythonSettings, toolset: ToolsetSpec
) -> Iterator[Diagnostic]:
    for key, mapped in settings.types.items():
        module, _, name = key.partition(".")
        if module == toolset.name and name not in toolset.definitions:
            fix = did_you_mean(name, toolset.definitions, "move the type to `$defs`")
            message = f'{toolset.file} has no "{name}" in its $defs'
            yield Diagnostic("unknown-mapped-type", message, mapped.mark, fix)
