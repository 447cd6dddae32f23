"""The public Tool and Bound. The runtime reaches what is behind them by `compiled` and `binding`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, NamedTuple, TypeVar

from .calls import Target
from .compiled import NO_VALUES, CompiledTool
from .model import to_data
from .policy import Policy
from .toolset import Toolset

__all__ = ["Bound", "Tool"]

ArgsT = TypeVar("ArgsT")
ReturnT = TypeVar("ReturnT")

_DEFAULT_POLICY = Policy()

BUILTIN = "_builtin"
"""The toolset that every package has, whose tools a Toolbox answers itself."""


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
        """The arguments as JSON data, with exactly the keys that the model gave."""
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
        return Bound(Binding(self, function, check))


class Binding(NamedTuple):
    tool: Tool[Any, Any]
    function: Callable[[Any], Any]
    check: Callable[[Any], object] | None


@dataclass(frozen=True, slots=True)
class Bound:
    """A tool tied to its handler, for a Toolbox. `bind` makes these."""

    _binding: Binding


def builtin_tools(package: str) -> Mapping[str, Tool[Any, Any]]:
    tools: Mapping[str, Tool[Any, Any]] = import_module(f"{package}.{BUILTIN}").TOOLS
    return tools


def compiled(tool: Tool[Any, Any]) -> CompiledTool:
    return tool._compiled


def binding(bound: Bound) -> Binding:
    return bound._binding
