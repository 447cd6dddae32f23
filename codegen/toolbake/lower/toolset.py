"""Lowers a toolset for its targets: tool names, result schemas, and the limits on a whole request."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from ..diagnostics import Diagnostic
from ..diagnostics.ids import known
from ..ir import (
    Anything,
    Array,
    Defs,
    Enum,
    Field,
    Info,
    Nothing,
    Object,
    ToolsetSpec,
    ToolSpec,
    Type,
    Union,
)
from ..ir.lowered import Change, LoweredTool, Namespace
from ..ir.queries import kinds, reachable_shape, resolved
from ..ir.rewrite import map_children, rewrite
from ..jsonschema.keywords import COUNTS
from ..names import distinct_name, portable_name, short_name, unique
from ..runtime.core.json_data import literal
from .dialect import ANY_SCHEMA, Dialect
from .dialect_check import name_refusals
from .passes.merging import of_kinds
from .passthrough import describe_custom_formats, repeats_name, tidy_schema
from .printer import Printer
from .targets import ADVISED_TOOLS, ResolvedTarget
from .tool import ToolLowerer

_ABOUT_LENGTH = 200  # each of a toolset's namespaces repeats it


@lru_cache(maxsize=4096)
def _portable_name(name: str) -> str:
    return portable_name(name, "tool")


def contested_names(names: Iterable[str]) -> frozenset[str]:
    """The portable names that several tools would share: "a.b" and "a_b" both give "a_b"."""
    counts = Counter(map(_portable_name, set(names)))
    return frozenset(name for name, count in counts.items() if count > 1)


class Lowerer:
    """Lowers each dialect once, however many targets use it. `contested` covers the whole project."""

    def __init__(self, toolset: ToolsetSpec, contested: Collection[str] = ()) -> None:
        self._toolset = toolset
        self._contested = {*contested, *contested_names(t.name for t in toolset.tools)}
        self._declared = {*toolset.definitions.values(), *toolset.imported}
        self._whole: dict[Dialect, dict[str, LoweredTool]] = {}
        self._outputs: dict[object, dict[str, Any] | None] = {}
        self._namespaces: dict[str, dict[str, Namespace]] = {}
        self._latest: ToolLowerer | None = None
        self._of_latest: dict[Dialect, LoweredTool] = {}

    def tools(self, target: ResolvedTarget) -> list[LoweredTool]:
        self._all(target.dialect)
        return [self.tool(tool, target) for tool in self._toolset.tools]

    def tool(self, tool: ToolSpec, target: ResolvedTarget) -> LoweredTool:
        """One tool. No other is lowered, unless the target's tools share a budget."""
        dialect = target.dialect
        shared = dialect.has_shared_budget
        lowered = self._all(dialect)[tool.name] if shared else self._one(tool, dialect)
        return self._for_wire(tool, lowered, target)

    def surroundings(self, tool: ToolSpec, target: ResolvedTarget) -> tuple[str, ...]:
        """What the other tools decide about this one: its name, its namespace, and whether
        it may be strict."""
        place = self._name(tool, target), *map(str, self._namespace(tool, target) or ())
        if not target.dialect.has_shared_budget:
            return place
        changes = self._all(target.dialect)[tool.name].changes
        return *place, *(c.message for c in changes if c.id == "not-strict")

    def _one(self, tool: ToolSpec, dialect: Dialect) -> LoweredTool:
        if dialect in self._whole:
            return self._whole[dialect][tool.name]
        if self._latest is None or self._latest.tool is not tool:
            self._latest, self._of_latest = ToolLowerer(tool, self._declared), {}
        if dialect not in self._of_latest:
            lowered = self._latest.lower(dialect)
            if dialect.plain and lowered.refusals:
                lowered = self._plain(tool, dialect.plain, lowered.refusals)
            self._of_latest[dialect] = lowered
        return self._of_latest[dialect]

    def _all(self, dialect: Dialect) -> dict[str, LoweredTool]:
        """Every tool, by name. They are strict in spec order, as long as there is room."""
        if dialect in self._whole:
            return self._whole[dialect]
        tools: dict[str, LoweredTool] = {}
        spent: Counter[str] = Counter()

        def excess(cost: Mapping[str, int]) -> list[str]:
            return [
                f"over {most} {what} in one request"
                for what, most in dialect.request_limits.items()
                if spent[what] + cost.get(what, 0) > most
            ]

        for tool in self._toolset.tools:
            if dialect.plain and (
                over := excess({"strict tools": 1})
                or excess(self._one(tool, dialect).cost)
            ):
                tools[tool.name] = self._plain(tool, dialect.plain, over)
            else:
                tools[tool.name] = self._one(tool, dialect)
            spent.update(tools[tool.name].cost)
        self._whole[dialect] = tools
        return tools

    def _plain(self, tool: ToolSpec, plain: Dialect, why: Iterable[str]) -> LoweredTool:
        change = Change("not-strict", "", f"sent plain: {'; '.join(why)}", tool.mark)
        lowered = self._one(tool, plain)
        return replace(lowered, changes=(change, *lowered.changes))

    def _name(self, tool: ToolSpec, target: ResolvedTarget) -> str:
        if target.takes_name(tool.name):
            return tool.name
        name = _portable_name(tool.name)
        if name in self._contested:
            name = distinct_name(name, tool.name, "tool")
        return name if target.takes_name(name) else self._short_names[tool.name]

    @cached_property
    def _short_names(self) -> dict[str, str]:
        names = sorted(tool.name for tool in self._toolset.tools)
        taken, short = {*names, *map(_portable_name, names)}, {}
        for name in names:
            short[name] = unique(short_name(name), taken)
            taken.add(short[name])
        return short

    def _namespace(self, tool: ToolSpec, target: ResolvedTarget) -> Namespace | None:
        if not (tool.defer and target.namespace_size):
            return None
        if (key := target.endpoint.name) not in self._namespaces:
            names = {
                t.name: self._name(t, target) for t in self._toolset.tools if t.defer
            }
            self._namespaces[key] = _namespaces(
                self._toolset, names, target.namespace_size
            )
        return self._namespaces[key][tool.name]

    def _for_wire(
        self, tool: ToolSpec, lowered: LoweredTool, target: ResolvedTarget
    ) -> LoweredTool:
        if namespace := self._namespace(tool, target):
            lowered = replace(lowered, namespace=namespace)
        if target.endpoint.envelope == "mcp" and tool.returns:
            # Tools that return one type share one Part.
            key = id(tool.returns), tool.keep, tool.policy.check_returns
            if key not in self._outputs:
                self._outputs[key] = output_schema(tool)
            lowered = replace(lowered, output=self._outputs[key])
        if (name := self._name(tool, target)) == tool.name:
            return lowered
        change = Change("tool-renamed", "", f'called "{name}"', tool.mark)
        original = (
            "" if repeats_name(name, tool.name) else f"Stands for {literal(tool.name)}."
        )
        return replace(
            lowered,
            name=name,
            description="\n".join(filter(None, (lowered.description, original))),
            changes=(change, *lowered.changes),
            refusals=(*lowered.refusals, *name_refusals(name, target.dialect)),
        )


def _namespaces(
    toolset: ToolsetSpec, wire_names: Mapping[str, str], size: int
) -> dict[str, Namespace]:
    """For each deferred tool, in spec order: `shop_tools`, then `shop_tools_2` and so on.

    A bare toolset's name could be one that OpenAI keeps for itself, such as `file_search`
    (https://github.com/microsoft/vscode/issues/313033). A namespace named as one of its tools
    is reserved too (_tool_identity.py of the openai-agents package).
    """
    about = " ".join(toolset.description.strip().partition("\n\n")[0].split())
    if len(about) > _ABOUT_LENGTH:
        about = f"{about[:_ABOUT_LENGTH].rsplit(' ', 1)[0]}…"
    about += "." * about[-1:].isalnum()
    wanted = f"{_portable_name(toolset.name)[:50]}_tools"
    taken, namespaces, name = set(wire_names.values()), {}, wanted
    for index, tool in enumerate(wire_names):
        if is_first := index % size == 0:
            taken.add(name := unique(wanted, taken))
        namespaces[tool] = Namespace(name, about, is_first)
    return namespaces


def tool_diagnostics(
    toolset: ToolsetSpec, target: ResolvedTarget, tool: ToolSpec, lowered: LoweredTool
) -> Iterator[Diagnostic]:
    name, label = target.endpoint.name, f"{toolset.name}.{tool.key}"
    for reason in lowered.refusals:
        message = f'target "{name}" refuses {reason}'
        fix = "simplify the schema, or drop fewer keywords from the target"
        yield Diagnostic("not-accepted", message, tool.mark, fix, tool=label)
    fix = f"see why with `toolbake show {label} --target {name} --diff`"
    for change in lowered.changes:
        place = f"{tool.key}.{change.where}" if change.where else tool.key
        message, mark = f'target "{name}", {place}: {change.message}', change.mark
        yield Diagnostic(
            change.id, message, mark or tool.mark, fix, known()[change.id], label
        )


def size_diagnostics(
    toolset: ToolsetSpec, target: ResolvedTarget
) -> Iterator[Diagnostic]:
    most, count = target.endpoint.limits.get("tools"), len(toolset.tools)
    if most and count > ADVISED_TOOLS:
        verb = "refuses" if count > most else "may refuse"
        message = f'target "{target.endpoint.name}" {verb} a request with all {count} tools of this file'
        fix = "offer it with Toolbox.searchable or Toolbox.select, or split the toolset"
        yield Diagnostic(
            "too-many-tools", message, toolset.tools[0].mark, fix, "warning"
        )


_KeptPaths = Sequence[tuple[str, ...]]


def output_schema(tool: ToolSpec) -> dict[str, Any] | None:
    """MCP's `outputSchema`. Clients refuse a result that breaks it, so it promises only what is sent.

    None under `check_returns: warn`, which delivers a result that breaks `returns`.
    """
    if tool.returns is None or tool.policy.check_returns == "warn":
        return None
    exact = tool.returns.schema
    if tool.keep:
        shape = rewrite(tool.returns.shape, _without_rules)
        root = _kept(shape.root, tool.keep, shape.defs, ())
        exact = Printer(ANY_SCHEMA).document(reachable_shape(root, shape.defs))
    schema: dict[str, Any] = tidy_schema(exact)
    describe_custom_formats(schema)
    return schema


def _without_rules(node: Type) -> Type:
    """A type holds every value that its rules allow, so dropping them only loosens it."""
    node = replace(node, info=replace(node.info, rules=()))
    return replace(node, exclusive=False) if isinstance(node, Union) else node


def _kept(node: Type, paths: _KeptPaths, defs: Defs, inside: tuple[Type, ...]) -> Type:
    """The type of a trimmed value: `{id, owner: {name, email}}` kept to `owner.name` gives
    `{owner: {name}}`. `inside` holds the lists and unions entered since the last key.
    """
    if () in paths:
        return node
    target = resolved(node, defs)
    info = Info(node.info.description or target.info.description)
    if any(target is outer for outer in inside):  # a list of lists, to any depth
        return Anything(info)
    if isinstance(target, Object):
        listed = {field.name: field for field in target.fields}
        fields = []
        for name in dict.fromkeys(path[0] for path in paths):
            field = listed.get(name) or Field(name, target.rest or Anything(), False)
            below = [path[1:] for path in paths if path[0] == name]
            if not isinstance(field.type, Nothing):
                kept = _kept(field.type, below, defs, ())
                fields.append(Field(name, kept, field.required))
        return Object(tuple(fields), None, info)
    if isinstance(target, (Array, Union)):
        # Trimming keeps a list's length, but can make its items equal.
        counts = tuple(limit for limit in target.info.limits if limit[0] in COUNTS)
        info = replace(info, limits=counts if isinstance(target, Array) else ())
        entered = (*inside, target)
        kept = map_children(target, lambda child: _kept(child, paths, defs, entered))
        return replace(kept, info=info)
    if isinstance(target, Enum) and kinds(target, defs) & {"object", "array"}:
        return of_kinds(kinds(target, defs), info)
    return node
