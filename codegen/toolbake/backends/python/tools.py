"""The source of a toolset's `TOOLS`, `Handlers` and `bind`."""

from collections.abc import Iterator
from dataclasses import fields

from ...ir import Part, ToolsetSpec, ToolSpec
from ...runtime.core.policy import Policy
from ..rendering import render
from .exactness import is_exact
from .formatting import bracketed, by_black, fits
from .keys import has_typed_keys
from .methods import Method, methods
from .models import TypeSource
from .real_types import RealTypes
from .source_text import docstring, import_lines, literal


def tools_source(
    toolset: ToolsetSpec, real: RealTypes, lazy: bool, typed: bool
) -> TypeSource:
    """If `lazy`, the tools name their types and do not import them. If `typed`, they have a `_keys` file."""
    uses = {"_Tool"}
    indent = 8 if typed else 4

    def type_of(part: Part) -> str:
        name = real.field_type(part.name)
        uses.add("_LazyType" if lazy else name)
        if lazy:
            return bracketed(
                "_LazyType(", ["__name__", literal(name)], "),", indent + 4
            )[:-1]
        return name

    def arguments(tool: ToolSpec) -> Iterator[str]:
        given = {"parameters": tool.parameters, "returns": tool.returns}
        parts = {key: part for key, part in given.items() if part}
        yield from ("_TOOLSET", literal(tool.name), *map(type_of, parts.values()))
        if changes := list(_policy_changes(tool.policy)):
            uses.add("_Policy")
            yield bracketed("policy=_Policy(", changes, "),", indent + 4)[:-1]
        loose = (k for k, p in parts.items() if real.are_in(p) or not is_exact(p.shape))
        if checks := tuple(loose):
            yield f"schema_checks={literal(checks)}"

    homes = dict.fromkeys(("_Checks", "_Tools"), f"._keys.{toolset.name}")
    own = [literal(toolset.name), "__file__", "__name__"]
    text = render(
        "tools.py",
        toolset=bracketed("_TOOLSET = _Toolset(", own, ")"),
        entries=[
            bracketed(f"{literal(tool.key)}: _Tool(", arguments(tool), "),", indent)
            for tool in toolset.tools
        ],
        keys=typed and import_lines(homes, homes, 4),
    )
    uses |= {"TYPE_CHECKING" if typed else "Any"}
    uses |= {"_Toolset"} if toolset.tools else set()
    return TypeSource("TOOLS", text.rstrip(), list(uses))


def _policy_changes(policy: Policy) -> Iterator[str]:
    for field in fields(policy):
        if (value := getattr(policy, field.name)) != field.default:
            yield f"{field.name}={literal(value)}"


def handlers_source(toolset: ToolsetSpec) -> TypeSource:
    listed = methods(toolset)
    signatures = [(_signature(m), docstring(m.tool.description, 8)) for m in listed]
    types = [name for m in listed for name in (m.args, m.returns) if name]
    uses = ["Protocol", "abstractmethod", *types]
    uses += ["Awaitable"] * any(method.returns for method in listed)
    return TypeSource(
        "Handlers", render("handlers.py", methods=signatures).rstrip(), uses
    )


def _signature(method: Method) -> str:
    returns = [method.returns, f"Awaitable[{method.returns}]"] if method.returns else []
    end = ":" + " ..." * (not method.tool.description.strip())
    head, parameters = f"def {method.name}(", ["self", f"args: {method.args}", "/"]
    tail = f") -> {' | '.join(returns) or 'object'}{end}"
    text = bracketed(head, parameters, tail, 4)
    if not fits(f"    {tail}"):
        joint = " | " if fits(f"        {' | '.join(returns)}") else "\n        | "
        text = (
            text.removesuffix(tail)
            + f") -> (\n        {joint.join(returns)}\n    ){end}"
        )
    if all(map(fits, f"    {text}".split("\n"))):
        return text
    return by_black(f"    {head}{', '.join(parameters)}{tail}").lstrip()


def bind_source(toolset: ToolsetSpec) -> TypeSource:
    typed = has_typed_keys(toolset)
    names = {literal(method.tool.key): method.name for method in methods(toolset)}
    text = render("bind.py", methods=names, typed=typed).rstrip()
    return TypeSource("bind", text, ["_Bound", "_bind_all", *["Any"] * (not typed)])
