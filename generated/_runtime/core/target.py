"""A target, and a request's `tools` for it, put together from the entries that were compiled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Unpack

from . import calls as public
from .calls import Call, Result
from .json_data import copy_json, value_at
from .package import load, require
from .records import TargetOptions, TargetRecord
from .tool import NO_VALUES, Bound, Given, Tool, compiled
from .toolset import in_namespaces


class CompiledTarget(public.Target):
    """Holds no tool: each is looked up in its own package, under this target's name.

    Targets are equal by value, so a copied or pickled Call equals its original.
    """

    def __init__(self, name: str, wire: str, **options: Unpack[TargetOptions]) -> None:
        self.name = name
        self.base_url = options.get("base_url")
        self.model = options.get("model")
        self.api_key_env = options.get("api_key_env")
        self._wire_name = wire
        self._record: TargetRecord = {"name": name, "wire": wire, **options}

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.name)

    def tools(self, *sources: object) -> list[Any]:
        return _request_value(self._record, sources)

    def calls(self, reply: object) -> list[Call]:
        wire = self._wire("Target.calls")
        turn = load(".agent.wires.streams", "Target.calls").read_turn(wire, reply)
        return [call.as_call(self) for call in turn.runnable_calls]

    def results(self, results: Iterable[Result]) -> list[Any]:
        wire = self._wire("Target.results")
        messages: list[Any] = wire.unmarked(wire.results(results, self.model or ""))
        return messages

    def _wire(self, user: str) -> Any:
        try:
            return load(".agent.wires", user).wire_named(self._wire_name)
        except ValueError:  # the MCP server brings along only its own wire
            require("agent", user)
            raise


def target_record(target: object) -> TargetRecord:
    if not isinstance(target, CompiledTarget):
        raise TypeError(f"expected a target, such as targets.openai, not {target!r}")
    return target._record


class GivenTools(Mapping[str, Tool[Any, Any]]):
    """A Toolbox's tools by name, which carry the host's values to `target.tools`."""

    def __init__(self, tools: Mapping[str, Tool[Any, Any]], given: Given) -> None:
        self._tools = tools
        self._given = given

    def __getitem__(self, name: str) -> Tool[Any, Any]:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return repr(self._tools)


def tools_of(sources: Iterable[object]) -> dict[Tool[Any, Any], Given]:
    """The tools of toolsets, toolboxes, tools and lists of those, each once, with its values."""
    tools: dict[Tool[Any, Any], Given] = {}
    _collect(sources, NO_VALUES, tools)
    return tools


def _collect(
    sources: Iterable[object], given: Given, tools: dict[Tool[Any, Any], Given]
) -> None:
    for source in sources:
        if isinstance(source, Tool):
            tools[source] = tools.get(source) or given
        elif isinstance(source, Bound):
            tools.setdefault(source._tool, given)
        elif isinstance(source, (list, tuple)):
            _collect(source, given, tools)
        else:
            named = getattr(source, "TOOLS", getattr(source, "tools", source))
            if not isinstance(named, Mapping):
                raise TypeError(f"expected a toolset, a Toolbox or a tool: {source!r}")
            own = named._given if isinstance(named, GivenTools) else given
            _collect(named.values(), own, tools)


def _as_offered(sources: Iterable[object], wire: str, own: list[Any]) -> list[object]:
    """The sources with each Toolbox replaced by the tools that it lists. Ours go to `own`."""
    offered: list[object] = []
    for source in sources:
        if isinstance(source, (list, tuple)):
            offered += _as_offered(source, wire, own)
        elif hasattr(source, "_offered"):
            tools, builtin = source._offered(wire)
            offered.append(tools)
            own += builtin
        else:
            offered.append(source)
    return offered


def _request_value(target: TargetRecord, sources: Sequence[object]) -> list[Any]:
    builtin: list[Tool[Any, Any]] = []
    tools = tools_of(_as_offered(sources, target["wire"], builtin))
    for tool in builtin:
        if all(other.name != tool.name for other in tools):
            tools[tool] = NO_VALUES
    listed = []
    owners: dict[str, Tool[Any, Any]] = {}
    spent: Counter[str] = Counter()
    deferred = False
    for tool, given in tools.items():
        record = compiled(tool).on_named(target["name"])
        if record["wire"] != target["wire"]:
            raise ValueError(
                f'{tool!r} was generated for a target "{target["name"]}" on the wire '
                f'"{record["wire"]}", and this one is on "{target["wire"]}"'
            )
        other = owners.setdefault(record["name"], tool)
        if other is not tool:
            raise ValueError(
                f"{other!r} and {tool!r} have one name; "
                "give one of their specs a `prefix`"
            )
        if "cost" in record:
            spent.update(record["cost"])
        deferred = deferred or "deferred" in record
        entry = compiled(tool).entry(target["name"], given)
        listed.append((record["name"], entry, record.get("namespace")))
    spent["tools"] = len(listed)
    _check_limits(target, spent)
    entries = in_namespaces(listed)
    if deferred and "search_tool" in target:
        entries.append(copy_json(target["search_tool"]))
    return [{target["group"]: entries}] if entries and "group" in target else entries


def _check_limits(target: TargetRecord, spent: Counter[str]) -> None:
    over = [
        f"{spent[kind]} {kind} (at most {most})"
        for kind, most in target.get("limits", {}).items()
        if spent[kind] > most
    ]
    if over:
        raise ValueError(
            f"too much for one request to {target['name']}: {', '.join(over)}; "
            "send fewer toolsets, use Toolbox.select or Toolbox.searchable, "
            "or use a target without this limit"
        )


class Declaration(NamedTuple):
    """A tool as a target's model sees it, without the provider's envelope."""

    name: str
    description: str
    schema: dict[str, Any]
    """A copy that the caller may change. Empty if the entry has none."""
    strict: bool


def declaration(
    tool: Tool[Any, Any], target: TargetRecord, given: Given = NO_VALUES
) -> Declaration:
    record = compiled(tool).on_named(target["name"])
    entry = compiled(tool).entry(target["name"], given)
    return Declaration(
        record["name"],
        value_at(entry, record.get("declaration_path", ())).get("description", ""),
        value_at(entry, record["schema_path"]) if "schema_path" in record else {},
        record.get("strict", False),
    )
