"""A tool: the public Tool and Bound, and behind them its records and the checking of its calls."""

from __future__ import annotations

import json
import marshal
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from .calls import Target
from .decode import Decoder, encode
from .faults import InvalidArguments, Repair
from .json_data import read_arguments
from .model import to_data
from .policy import Policy
from .records import Schema, SchemaRecord, TargetToolRecord, ToolRecord
from .toolset import BUILTIN, Toolset
from .validator import Validator, with_exact_numbers

if TYPE_CHECKING:
    from .slots import HostSlots

__all__ = ["Bound", "Tool"]

ArgsT = TypeVar("ArgsT")
ReturnT = TypeVar("ReturnT")

Given: TypeAlias = Mapping[str, object]
"""The host's values, by the names that `valueFrom` and `enumFrom` use."""
NO_VALUES: Given = MappingProxyType({})
_DEFAULT_POLICY = Policy()


class Tool(Generic[ArgsT, ReturnT]):
    """A tool of a spec. Generated code makes these; find them in `<toolset>.TOOLS`."""

    def __init__(
        self,
        toolset: Toolset,
        name: str,
        args: Any,
        returns: Any = None,
        policy: Policy = _DEFAULT_POLICY,
        schema_checks: tuple[str, ...] = (),
    ) -> None:
        """`schema_checks` names the parts whose Python type alone accepts too much."""
        self.name = name
        self.policy = policy
        self._compiled = CompiledTool(toolset, name, args, returns, schema_checks)

    def __repr__(self) -> str:
        return f"<Tool {self._compiled.toolset.name}.{self.name}>"

    @property
    def description(self) -> str:
        return self._compiled.record["description"]

    def parse(
        self,
        arguments: object,
        target: Target | None = None,
        *,
        repair: bool = False,
        given: Mapping[str, object] = NO_VALUES,
    ) -> ArgsT:
        """JSON data or text, as a model wrote it for `target`, as the typed arguments.

        Raises InvalidArguments, a ValueError that lists each fault.

        Args:
            repair: Mend an invalid call that has one clear meaning, whatever the policy.
            given: The host's values, for a tool with `valueFrom` or `enumFrom`.
        """
        reads = self.policy.effect == "read"
        args: ArgsT = self._compiled.check(arguments, target, given, repair, reads).args
        return args

    def dump(self, args: ArgsT) -> dict[str, Any]:
        """The arguments as JSON data, with exactly the keys that the model gave.

        A converted value keeps the model's spelling only in the object that `parse` made. A
        copy, a root TypedDict and a root dataclass with slots give equal values instead.
        """
        data = self._compiled.parameters.respelled(to_data(args))
        return self._compiled.without_host_fields(data)

    def encode(self, arguments: object, target: Target | None = None) -> dict[str, Any]:
        """A valid call, as JSON data or text, in the form that a model writes for `target`."""
        data = self._compiled.checked_without_values(arguments)
        encoded: dict[str, Any] = self._compiled.encode(data, target)
        return encoded

    def bind(
        self,
        function: Callable[[ArgsT], ReturnT | Awaitable[ReturnT]],
        check: Callable[[ArgsT], object] | None = None,
    ) -> Bound:
        """This tool tied to a sync or async function, for a Toolbox.

        `check` is given the valid arguments before any approval. Its ValueError makes the
        call invalid, and the model reads the text.
        """
        if not callable(function):
            raise TypeError(f"{self.name} needs a function, not {function!r}")
        if check is not None and not callable(check):
            raise TypeError(f"the check of {self.name} must be a function: {check!r}")
        return Bound(self, function, check)


@dataclass(frozen=True, slots=True)
class Bound:
    """A tool tied to its handler, for a Toolbox. `bind` makes these."""

    _tool: Tool[Any, Any]
    _function: Callable[[Any], Any]
    _check: Callable[[Any], object] | None


def builtin_tools(package: str) -> Mapping[str, Tool[Any, Any]]:
    tools: Mapping[str, Tool[Any, Any]] = import_module(f"{package}.{BUILTIN}").TOOLS
    return tools


def compiled(tool: Tool[Any, Any]) -> CompiledTool:
    return tool._compiled


def bind_all(
    tools: Mapping[str, Tool[Any, Any]],
    methods: Mapping[str, Callable[[Any], Any]],
    checks: Mapping[str, Any] | None,
) -> tuple[Bound, ...]:
    """Ties a toolset's tools to their methods. All three are keyed as `TOOLS` is."""
    checks = {} if checks is None else checks
    if not isinstance(checks, Mapping):
        raise TypeError('give a check for each tool: check={"tool_name": function}')
    if unknown := checks.keys() - tools.keys():
        raise ValueError(f"`check` names no tool of this toolset: {sorted(unknown)}")
    return tuple(tools[key].bind(methods[key], checks.get(key)) for key in tools)


class CheckedCall:
    """A valid call. What a handler does to `args` changes nothing else that this gives."""

    __slots__ = ("_snapshot", "_tool", "args", "repairs")

    def __init__(self, tool: CompiledTool, args: Any, snapshot: bytes) -> None:
        self._tool = tool
        self._snapshot = snapshot
        self.args = args
        self.repairs: tuple[Repair, ...] = ()

    @property
    def full_data(self) -> dict[str, Any]:
        """A copy of the call in the spec's form, with the host's fields."""
        data: dict[str, Any] = marshal.loads(self._snapshot)
        return data

    @property
    def data(self) -> dict[str, Any]:
        """A copy of the call in the spec's form, with only what the model wrote."""
        return self._tool.without_host_fields(self.full_data)

    def fresh_args(self) -> Any:
        return self._tool.parameters.check(self.full_data)


class CompiledTool:
    """What the rest of the runtime knows of a Tool, and reaches by `compiled`.

    Making one reads no file and builds no validator: a toolset may have thousands.
    """

    def __init__(
        self,
        toolset: Toolset,
        name: str,
        args: Any,
        returns: Any,
        schema_checks: tuple[str, ...],
    ) -> None:
        self.toolset = toolset
        self.name = name
        self.has_returns = returns is not None
        self.is_plain = "parameters" not in schema_checks
        """Whether its class alone refuses all that its schema does, and converts nothing."""
        self._args_type, self._returns_type = args, returns
        self._schema_checks = schema_checks
        self._on: dict[str, TargetToolRecord] = {}

    @cached_property
    def record(self) -> ToolRecord:
        return self.toolset.records[self.name]

    @cached_property
    def schemas(self) -> SchemaRecord:
        return self.toolset.schemas[self.name]

    @cached_property
    def parameters(self) -> Validator:
        return Validator(
            self._args_type, lambda: self.schemas["parameters"], self.is_plain
        )

    @cached_property
    def returns(self) -> Validator | None:
        if not self.has_returns:
            return None
        exact = "returns" not in self._schema_checks
        return Validator(self._returns_type, self._returns_schema, exact)

    def _returns_schema(self) -> Schema:
        if "returns_shares_definitions" in self.schemas:
            return {**self.schemas["returns"], "$defs": self.toolset.definitions}
        return self.schemas["returns"]

    @cached_property
    def returns_text(self) -> str:
        return json.dumps(self._returns_schema()) if self.has_returns else ""

    @property
    def offered_schema(self) -> Schema:
        return self.schemas.get("offered", self.schemas["parameters"])

    def offered_schema_with(self, given: Given) -> Schema:
        """With the host's `enumFrom` lists in it."""
        if self.slots is None or "enum_slots" not in self.record:
            return self.offered_schema
        return self.slots.schema(given)

    @cached_property
    def slots(self) -> HostSlots | None:
        if "host_fields" not in self.record and "enum_slots" not in self.record:
            return None

        from .slots import HostSlots

        return HostSlots(self.name, self.record, self.offered_schema)

    @cached_property
    def _offered_accepts(self) -> Callable[[Any], bool]:
        from .schema_validator import compile_schema

        return compile_schema(self.offered_schema).is_valid

    @cached_property
    def matches_approval_when(self) -> Callable[[Any], bool]:
        from .schema_validator import compile_schema

        return compile_schema(self.schemas["approval_when"]).is_valid

    def on(self, target: Target) -> TargetToolRecord:
        if isinstance(target, str):
            raise TypeError(f"give the target itself, such as targets.{target}")
        return self._on.get(target.name) or self.on_named(target.name)

    def on_named(self, target_name: str) -> TargetToolRecord:
        if target_name not in self._on:
            self._on[target_name] = self.toolset.on(target_name)[self.name]
        return self._on[target_name]

    def name_on(self, target: Target) -> str:
        if isinstance(target, str):
            raise TypeError(f"give the target itself, such as targets.{target}")
        return self.toolset.on(target.name).wire_name(self.name)

    def aliases_on(self, target: Target | None) -> list[str]:
        """The tool's old names, as its spec and as the target spelled them."""
        aliases = self.record.get("aliases", [])
        if aliases and target is not None:
            return [*aliases, *self.on(target).get("aliases", ())]
        return aliases

    def entry(self, target_name: str, given: Given = NO_VALUES) -> dict[str, Any]:
        """Its element of a request's `tools`, as a copy that the caller may change."""
        copy = self.toolset.entry(target_name, self.on_named(target_name))
        if self.slots is not None:
            slots = self.on_named(target_name).get("slots", ())
            self.slots.show_lists(copy, slots, given)
        return copy

    def host_values(self, given: Given) -> dict[str, Any]:
        """The values that this tool uses, as JSON data. Raises HostValueError."""
        return {} if self.slots is None else self.slots.values(given)

    def check(
        self,
        arguments: object,
        target: Target | None = None,
        given: Given = NO_VALUES,
        repair: bool = False,
        may_drop: bool = False,
    ) -> CheckedCall:
        """Reads, decodes and validates what a model wrote.

        Raises InvalidArguments for the model's mistake, and HostValueError for the host's.
        `may_drop` lets a repair leave a field out. That is for reads: a write that loses
        its filter changes everything.
        """
        values = NO_VALUES if self.slots is None else self.slots.values(given)
        plan = None if target is None else self.on(target).get("plan")
        decoder = None if plan is None else Decoder(plan)
        try:
            data = read_arguments(arguments)
            data = data if decoder is None else decoder.decode(data)
            return self._validated(data, values, decoder)
        except InvalidArguments:
            if not repair:
                raise

            from .repair import repair_call

            types = self.schemas["repair"]
            if not (repaired := repair_call(arguments, plan, types, values, may_drop)):
                raise
        data, repairs, decoder = repaired
        checked = self._validated(data, values, decoder)
        checked.repairs = repairs
        return checked

    def _validated(
        self, data: Any, values: Given, decoder: Decoder | None
    ) -> CheckedCall:
        """`decoder` is the one that gave `data`, and words its faults as the model wrote it."""
        try:
            data, snapshot = self._exact(data)
            if self.slots is None:
                return CheckedCall(self, self.parameters.check(data), snapshot)
            return self._validated_with(self.slots, data, values)
        except InvalidArguments as error:
            if decoder is None:
                raise
            raise InvalidArguments(decoder.in_wire_terms(error.faults)) from None

    def _validated_with(
        self, slots: HostSlots, data: Any, values: Given
    ) -> CheckedCall:
        slots.check(data, values)
        data = slots.filled(data, values)
        try:
            return CheckedCall(self, self.parameters.check(data), marshal.dumps(data))
        except InvalidArguments as error:
            safe = slots.for_the_model(error, data)
        raise safe  # outside the handler, so that the error that quotes a value is not kept

    def _exact(self, data: Any) -> tuple[Any, bytes]:
        """The data with no WrittenFloat left in it, and a copy of that which nothing can change.

        marshal refuses a subclass of float, so making the copy tells whether there is one. A
        walk of our own would miss the goal for a call's cost.
        """
        try:
            return data, marshal.dumps(data)
        except ValueError:
            pass
        data = with_exact_numbers(data, self._offered_accepts)
        return data, marshal.dumps(data)

    def checked_without_values(self, arguments: object) -> Any:
        """A call in the spec's form as data, checked as far as it can be with no host values."""
        data, _ = self._exact(read_arguments(arguments))
        if self.slots is None:
            self.parameters.verify(data)
        else:
            self.slots.check(data, None)
        return data

    def without_host_fields(self, data: dict[str, Any]) -> dict[str, Any]:
        """Changes `data` itself."""
        if self.slots is not None:
            self.slots.remove_from(data)
        return data

    def encode(self, data: Any, target: Target | None) -> Any:
        """Data in the spec's form, as a model writes it for `target`. Nothing is validated."""
        plan = None if target is None else self.on(target).get("plan")
        return data if plan is None else encode(plan, data)
