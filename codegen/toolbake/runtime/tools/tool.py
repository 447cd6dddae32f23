"""One compiled tool: its validator, its ways to and from each target, and its policy."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..arguments.faults import InvalidArguments
from ..arguments.json_input import read_arguments
from ..arguments.model import to_data
from ..arguments.validator import Validator
from .policy import Policy
from .toolset import Toolset

if TYPE_CHECKING:
    from .target import Target

ArgsT = TypeVar("ArgsT")
ReturnT = TypeVar("ReturnT")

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
        self._toolset = toolset

        def validator(part: str, annotation: Any) -> Validator:
            exact = part not in schema_checks
            return Validator(annotation, lambda: toolset.tools[name][part], exact)

        self._args = validator("parameters", args)
        self._returns = None if returns is None else validator("returns", returns)

    def __repr__(self) -> str:
        return f"<Tool {self._toolset.name}.{self.name}>"

    @property
    def description(self) -> str:
        text: str = self._toolset.tools[self.name]["description"]
        return text

    def parse(self, arguments: object, target: Target | None = None) -> ArgsT:
        """JSON data or text, as a model wrote it for `target`, as the typed arguments.

        Raises InvalidArguments, a ValueError that lists each fault.
        """
        data = read_arguments(arguments)
        plan = None if target is None else self._on(target).get("plan")
        args: ArgsT
        if plan is None:
            args = self._args.check(data)
            return args

        from ..arguments.decode import decode, faults_in_wire_terms

        decoded = decode(plan, data)
        try:
            args = self._args.check(decoded)
        except InvalidArguments as error:
            raise InvalidArguments(
                faults_in_wire_terms(plan, data, error.faults)
            ) from None
        return args

    def dump(self, args: ArgsT) -> dict[str, Any]:
        """The arguments as JSON data, with exactly the keys that were given."""
        data: dict[str, Any] = to_data(args)
        return data

    def encode(self, arguments: object, target: Target | None = None) -> dict[str, Any]:
        """A valid call, as JSON data or text, in the form that a model writes for `target`."""
        data: dict[str, Any] = read_arguments(arguments)
        self._args.check(data)
        plan = None if target is None else self._on(target).get("plan")
        if plan is None:
            return data

        from ..arguments.encode import encode

        return encode(plan, data)

    def bind(self, function: Callable[[ArgsT], ReturnT | Awaitable[ReturnT]]) -> Bound:
        """This tool tied to a sync or async function, for a Toolbox."""
        if not callable(function):
            raise TypeError(f"{self.name} needs a function, not {function!r}")
        return Bound(self, function)

    def _on(self, target: Target) -> dict[str, Any]:
        """What was built for this tool on a target; empty where it goes out as it is."""
        if isinstance(target, str):
            raise TypeError(f"give the target itself, such as targets.{target}")
        found: dict[str, Any] = self._toolset.targets[target.name].get(self.name, {})
        return found

    def _name_on(self, target: Target) -> str:
        name: str = self._on(target).get("name", self.name)
        return name

    def _result_data(self, value: object) -> Any:
        """A handler's value as JSON data, checked against `returns`; else a ValueError."""
        data = to_data(value, defaults=True)
        if self._returns is not None:
            self._returns.check(data)
        return data


@dataclass(frozen=True, slots=True)
class Bound:
    """A tool tied to its handler, for a Toolbox. `bind` makes these."""

    _tool: Tool[Any, Any]
    _function: Callable[[Any], Any]
