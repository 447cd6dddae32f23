"""The terms by which a search finds a toolset's tools. Weights are the runtime's."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ... import ir
from ...ir.queries import leaves, resolved
from ...ir.rewrite import nodes
from ...runtime.core.records import IndexRecord
from ...runtime.search.actions import action_of_tool
from ...runtime.search.terms import spaced, terms
from .signature import opening, signature

_terms = lru_cache(maxsize=8192)(terms)  # an API's tools share most of their parameters


def index_record(toolset: ir.ToolsetSpec, tool: ir.ToolSpec) -> IndexRecord:
    keywords, topic = _toolset_terms(
        toolset.name, toolset.description, toolset.keywords
    )
    return {
        "name": _distinct((tool.name, tool.title)),
        "summary": _distinct([opening(tool.description, sentences=1)]),
        "description": " ".join(terms(tool.description)),
        "parameters": _distinct(_words(tool.offered.shape)),
        "keywords": keywords,
        "topic": topic,
        "arguments": _arguments(tool.offered.shape),
        "keyword_text": ", ".join(toolset.keywords),
        "action": action_of_tool(tool.name, tool.description, tool.policy.effect),
        "signature": signature(tool),
    }


@lru_cache(maxsize=1)
def _toolset_terms(name: str, text: str, keywords: tuple[str, ...]) -> tuple[str, str]:
    return _keywords(keywords), _distinct((name, text))


def _distinct(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(term for text in texts for term in _terms(text)))


def _keywords(keywords: tuple[str, ...]) -> str:
    """One character is a keyword only if it was given alone: 天气 does not match 今天."""
    words = _distinct(keywords).split()
    return " ".join(term for term in words if len(term) > 1 or term in keywords)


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
