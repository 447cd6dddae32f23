"""The terms by which `Toolbox.select` finds a toolset's tools. Weights are the runtime's."""

from collections.abc import Iterable, Iterator
from typing import Any

from .. import ir
from ..ir.rewrite import nodes
from ..runtime.selection.terms import terms


def selection_index(toolset: ir.Toolset) -> dict[str, Any]:
    """Each field is its terms with spaces between, so a changed tool changes only its lines."""
    return {
        "toolset": {
            "keywords": _distinct(toolset.keywords),
            "topic": _distinct((toolset.name, toolset.description)),
        },
        "tools": {
            tool.name: {
                "name": _distinct((tool.name, tool.title)),
                "description": " ".join(terms(tool.description)),
                "parameters": _distinct(_words(tool.parameters.shape)),
            }
            for tool in toolset.tools
        },
    }


def _distinct(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(terms(" ".join(texts))))


def _words(shape: ir.Shape) -> Iterator[str]:
    """The names, descriptions and listed values of a type, at any depth."""
    for node in nodes(shape):
        yield node.info.description
        if isinstance(node, ir.Object):
            yield from (field.name for field in node.fields)
        elif isinstance(node, ir.Enum):
            yield from (value for value in node.values if isinstance(value, str))
