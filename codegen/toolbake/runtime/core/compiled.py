"""What the rest of the runtime knows of a tool: its records, and how its calls are checked."""

from __future__ import annotations

import json
import marshal
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from importlib import import_module
from types import MappingProxyType
from typing import Any, Protocol, TypeAlias

from .calls import Target
from .decode import Decoder, encode
from .faults import InvalidArguments, Repair
from .json_data import is_inexact, read_arguments
from .records import EntrySlot, Schema, SchemaRecord, TargetToolRecord, ToolRecord
from .toolset import Toolset
from .validator import Validator, with_exact_numbers

Given: TypeAlias = Mapping[str, object]
"""The host's values, by the names that `valueFrom` and `enumFrom` use."""
NO_VALUES: Given = MappingProxyType({})


class Slots(Protocol):
    """One tool's `valueFrom`, `hidden` and `enumFrom`. A project that has none needs no slots.py."""

    def values(self, given: Given) -> dict[str, Any]:
        """The values that this tool uses, validated, as JSON data."""

    def check(self, data: Any, values: Given | None) -> None:
        """Refuses what the model may not write. Without values, no list is enforced."""

    def filled(self, data: Any, values: Given) -> Any:
        """A copy of a valid call, with the host's fields set."""

    def remove_from(self, data: Any) -> None:
        """Takes the host's fields out of a call."""

    def for_the_model(self, error: InvalidArguments, full_data: Any) -> Exception:
        """What to raise when the user's own types refuse a call that holds host values."""

    def show_lists(self, entry: Any, slots: Iterable[EntrySlot], given: Given) -> None:
        """Puts each list into an entry: as an `enum` if the provider takes it, else in words."""


class CheckedCall:
    """A valid call. What a handler does to `args` changes nothing else that this gives."""

    __slots__ = ("_snapshot", "_tool", "args", "repairs")

    def __init__(self, tool: CompiledTool, args: Any, data: Any) -> None:
        self._tool = tool
        self._snapshot = marshal.dumps(data)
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
    """Making one reads no file and builds no validator: a toolset may have thousands."""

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
        self._args_type, self._returns_type = args, returns
        self._schema_checks = schema_checks
        self._on: dict[str, TargetToolRecord] = {}
        self._entries: dict[str, bytes] = {}

    @cached_property
    def record(self) -> ToolRecord:
        return self.toolset.records[self.name]

    @cached_property
    def schemas(self) -> SchemaRecord:
        return self.toolset.schemas[self.name]

    @cached_property
    def parameters(self) -> Validator:
        exact = "parameters" not in self._schema_checks
        return Validator(self._args_type, lambda: self.schemas["parameters"], exact)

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

    @cached_property
    def slots(self) -> Slots | None:
        if "host_fields" not in self.record and "enum_slots" not in self.record:
            return None
        make: Callable[..., Slots] = import_module(".slots", __package__).HostSlots
        return make(self.name, self.record, self.offered_schema)

    @cached_property
    def _offered_accepts(self) -> Callable[[Any], bool]:
        from .schema_validator import compile_schema

        return compile_schema(self.offered_schema).is_valid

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
        if target_name not in self._entries:
            entry = self.on_named(target_name)["entry"]
            self._entries[target_name] = marshal.dumps(entry)
        copy: dict[str, Any] = marshal.loads(self._entries[target_name])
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
            if is_inexact(data):
                data = with_exact_numbers(data, self._offered_accepts)
            if self.slots is None:
                return CheckedCall(self, self.parameters.check(data), data)
            return self._validated_with(self.slots, data, values)
        except InvalidArguments as error:
            if decoder is None:
                raise
            raise InvalidArguments(decoder.in_wire_terms(error.faults)) from None

    def _validated_with(self, slots: Slots, data: Any, values: Given) -> CheckedCall:
        slots.check(data, values)
        data = slots.filled(data, values)
        try:
            return CheckedCall(self, self.parameters.check(data), data)
        except InvalidArguments as error:
            safe = slots.for_the_model(error, data)
        raise safe  # outside the handler, so that the error that quotes a value is not kept

    def checked_without_values(self, arguments: object) -> Any:
        """A call in the spec's form as data, checked as far as it can be with no host values."""
        data = read_arguments(arguments)
        if is_inexact(data):
            data = with_exact_numbers(data, self._offered_accepts)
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
