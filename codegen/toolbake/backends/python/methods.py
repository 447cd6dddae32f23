"""The handler method of each tool: the protocol and the skeleton agree through this."""

from typing import NamedTuple

from ...ir import ToolsetSpec, ToolSpec
from .naming import attribute_names

# A method of such a name would hide what the methods below it are declared with.
_RESERVED = {"Awaitable", "abstractmethod", "object"}


class Method(NamedTuple):
    tool: ToolSpec
    name: str
    args: str
    returns: str | None


def methods(toolset: ToolsetSpec) -> list[Method]:
    types = {p.name for t in toolset.tools for p in (t.parameters, t.returns) if p}
    names = attribute_names((t.key for t in toolset.tools), _RESERVED | types, "tool")
    return [
        Method(
            t, names[t.key], t.parameters.name, t.returns.name if t.returns else None
        )
        for t in toolset.tools
    ]
