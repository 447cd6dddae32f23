"""The terms by which `Toolbox.select` finds a toolset's tools. Weights are the runtime's."""

from collections.abc import Iterable, Iterator
from typing import Any

from ... import ir
from ...ir.queries import leaves, resolved
from ...ir.rewrite import nodes
from ...runtime.selection.terms import spaced, terms


def selection_index(toolset: ir.ToolsetSpec) -> dict[str, Any]:
    """Each field is its terms with spaces between, so a changed tool changes only its lines."""
    return {
        "toolset": {
            "keywords": _keywords(toolset.keywords),
            "topic": _distinct((toolset.name, toolset.description)),
            "keyword_text": ", ".join(toolset.keywords),
        },
        "tools": {
            tool.name: {
                "name": _distinct((tool.name, tool.title)),
                "description": " ".join(terms(tool.description)),
                "parameters": _distinct(_words(tool.parameters.shape)),
                "arguments": _arguments(tool.parameters.shape),
            }
            for tool in toolset.tools
        },
    }


def _distinct(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(terms(" ".join(texts))))


def _keywords(keywords: tuple[str, ...]) -> str:
    """One character is a keyword only if it was given alone: 天气 does not match 今天."""
    found = _distinct(keywords).split()
    return " ".join(term for term in found if len(term) > 1 or term in keywords)


def _arguments(shape: ir.Shape) -> str:
    """The names of the top fields, unstemmed, for an embedding model to read."""
    roots = (resolved(leaf, shape.defs) for leaf in leaves(shape.root, shape.defs))
    fields = (f for root in roots if isinstance(root, ir.Object) for f in root.fields)
    return ", ".join(dict.fromkeys(spaced(field.name) for field in fields))


def _words(shape: ir.Shape) -> Iterator[str]:
    """The names, descriptions and listed values of a type, at any depth."""
    for node in nodes(shape):
        yield node.info.description
        if isinstance(node, ir.Object):
            yield from (field.name for field in node.fields)
        elif isinstance(node, ir.Enum):
            yield from (value for value in node.values if isinstance(value, str))
