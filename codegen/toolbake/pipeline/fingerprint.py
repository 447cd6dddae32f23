"""Text that stands for all that a tool means, which stays the same when the tool only moves in its file."""

from dataclasses import fields

from ..cache import digest
from ..ir import Part, ToolSpec

_POSITIONS = ("mark", "marks")
_FIELDS = [field.name for field in fields(ToolSpec) if field.name not in _POSITIONS]


class Fingerprints:
    """For the tools of one toolset. What they share is digested once."""

    def __init__(self) -> None:
        self._by_id: dict[int, str] = {}

    def of(self, tool: ToolSpec, *context: object) -> str:
        values = [getattr(tool, name) for name in _FIELDS]
        values = [self._part(v) if isinstance(v, Part) else v for v in values]
        return repr((values, list(tool.marks), context))

    def _part(self, part: Part) -> object:
        defs = [(name, self._shared(type)) for name, type in part.shape.defs.items()]
        if not part.shares_definitions:
            return part.name, defs, self._shared(part.schema)
        shared = {name: self._shared(one) for name, one in part.schema["$defs"].items()}
        return part.name, defs, {**part.schema, "$defs": shared}

    def _shared(self, value: object) -> str:
        if id(value) not in self._by_id:
            self._by_id[id(value)] = _digest(value)
        return self._by_id[id(value)]


def _digest(value: object) -> str:
    return digest(repr(value).encode())
