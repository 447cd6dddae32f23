"""A tool's parameters at every depth, as the rules read them."""

import re
from dataclasses import dataclass

from ...diagnostics import Diagnostic, Mark
from ...diagnostics.ids import LINT_IDS as IDS
from ...ir import Array, Defs, Info, Object, Ref, Scalar, ToolSpec, Type, Union
from ...ir.queries import leaves, resolved
from ...ir.rewrite import merge_info


@dataclass(frozen=True)
class Parameter:
    name: str
    path: str
    depth: int
    """How many objects hold it: 1 for the tool's own parameters."""
    info: Info
    """Its own description and limits, merged with those of the type that it refers to."""
    types: tuple[Type, ...]
    """Its alternatives, without `null`."""
    texts: tuple[Scalar, ...]
    """The strings among them, and among their items."""


@dataclass(frozen=True)
class LintedTool:
    label: str
    """`toolset.tool`."""
    tool: ToolSpec
    parameters: tuple[Parameter, ...]

    def finding(self, id: str, message: str, mark: Mark | None, fix: str) -> Diagnostic:
        at = mark or self.tool.mark
        return Diagnostic(id, message, at, fix, IDS[id][0], self.label)


def words_of(name: str) -> list[str]:
    """The words of a name in any case style, or of a sentence, in lower case."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", spaced.lower())


def linted_tool(toolset: str, tool: ToolSpec) -> LintedTool:
    """Each type's fields are listed once, at the shortest path to it."""
    defs = tool.offered.shape.defs
    parameters: list[Parameter] = []
    level: list[tuple[str, Type]] = [("", tool.offered.shape.root)]
    seen: set[int] = set()
    depth = 0
    while level:
        depth += 1
        below: list[tuple[str, Type]] = []
        for path, type in level:  # grows meanwhile
            for node in _alternatives(type, defs):
                if id(node) in seen:
                    continue
                seen.add(id(node))
                if isinstance(node, Array):
                    level += ((f"{path}[]", item) for item in (*node.prefix, node.item))
                elif isinstance(node, Object):
                    below += [(f"{path}.*", node.rest)] if node.rest else []
                    for field in node.fields:
                        where = f"{path}.{field.name}"
                        below.append((where, field.type))
                        parameters.append(
                            _parameter(field.name, where, depth, field.type, defs)
                        )
        level = below
    return LintedTool(f"{toolset}.{tool.key}", tool, tuple(parameters))


def _alternatives(type: Type, defs: Defs) -> list[Type]:
    types = (resolved(leaf, defs) for leaf in leaves(type, defs))
    return [n for n in types if not (isinstance(n, Scalar) and n.kind == "null")]


def _parameter(name: str, path: str, depth: int, type: Type, defs: Defs) -> Parameter:
    types, info = _alternatives(type, defs), type.info
    while isinstance(type, Ref):
        type = defs[type.name]
        info = merge_info(info, type.info)
    if isinstance(type, Union) and len(types) == 1:
        info = merge_info(info, types[0].info)
    items = [
        a for t in types if isinstance(t, Array) for a in _alternatives(t.item, defs)
    ]
    texts = (
        t for t in (*types, *items) if isinstance(t, Scalar) and t.kind == "string"
    )
    return Parameter(name, path[1:], depth, info, tuple(types), tuple(texts))


def takes_any_string(parameter: Parameter) -> bool:
    """Whether it takes a string that no pattern, format, `enumFrom` or rule restricts."""
    return not parameter.info.rules and any(
        not (text.info.rules or text.info.enum_from)
        and not {"pattern", "format"} & dict(text.info.limits).keys()
        for text in parameter.texts
    )
